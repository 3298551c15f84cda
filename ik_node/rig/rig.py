"""A rig's chains, holds, driven joints and authored motion, as goals."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator

from ik_node import schema
from ik_node.errors import InputError, SettingsError, unknown
from ik_node.frame import RIG_PREFIX
from ik_node.geometry.pose import Pose
from ik_node.goals import Goal, Goals, Owner, Posture, Priority, joint_stiffness
from ik_node.model.feet import feet_of
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model
from ik_node.model.tree import joint_moving
from ik_node.rig.chain import RigChain
from ik_node.rig.contacts import Contacts
from ik_node.rig.layer import Layer
from ik_node.rig.poles import pole_goals, poled_limbs
from ik_node.rig.settings import LIVE, DrivenSettings, RigSettings
from ik_node.rig.terrain import Terrain
from ik_node.solver.constraints.box import Box
from ik_node.solver.tasks.driven import DrivenTask
from ik_node.solver.tasks.frame import PoseTask
from ik_node.solver.tasks.task import HINT, Level

LAYER = "the authored motion"  # among a rig's inputs
_ABOVE_CONTACTS = 0


class Rig:
    """An animator's controls on a model. Its public methods may be called between any two steps."""

    def __init__(
        self, model: Model, settings: RigSettings, rest: Configuration, now: Callable[[], Kinematics], is_balanced: bool
    ) -> None:
        """`now` gives the present pose. A body that `is_balanced` keeps its own feet and base."""
        self._model = model
        self._settings = settings
        self._rest = rest
        self._now = now
        self.is_balanced = is_balanced
        self.feet = feet_of(model, settings.feet)
        self._poled = poled_limbs(model.anatomy)
        self._base = model.site(model.tree.base_link)
        self._posture = Posture(joint_stiffness(model, 1), Level.POSTURE, 0)
        # It hears each call that succeeds, by the method's name and its arguments, so that a take can replay it.
        self.on_call: Callable[[str, dict[str, Any]], None] = lambda method, arguments: None
        self.driven: dict[int, DrivenTask] = {}  # by joint
        for joint, driven in settings.driven.items():
            self.drive(joint, driven.driver, _curve(joint, driven))
        self.terrain: Terrain | None = None
        self.reset()

    def reset(self) -> None:
        """Forget every target, hold and authored pose."""
        settings, model = self._settings, self._model
        self.chains = {name: RigChain(model, name, chain, settings.fade) for name, chain in settings.chains.items()}
        self.layer = Layer(model, self._rest)
        self._contacts = Contacts(model, list(settings.surfaces.values()), settings.fade)
        self._check_are_no_legs(*(end.link for chain in self.chains.values() for end in chain.ends))
        self._poses: Mapping[str, Pose] = {}
        self._anchor: Pose | None = None

    @property
    def names(self) -> list[str]:
        """Of its targets."""
        return [*(name for chain in self.chains.values() for name in chain.controls), *self._poled]

    @property
    def inputs(self) -> frozenset[str]:
        """The names of all that it is now following."""
        names = [*self._poses, *(name for name, chain in self.chains.items() if chain.is_active), *self._contacts.names]
        return frozenset([RIG_PREFIX + name for name in names] + [LAYER] * self.layer.is_given)

    def parent_of(self, target: str) -> str:
        """The frame that a rig target's poses are given in, or an empty name for the world."""
        return next((chain.settings.parent for chain in self.chains.values() if target in chain.controls), "")

    def check_name(self, name: str) -> None:
        """Raises an InputError that lists the rig's targets, if this is none of them."""
        if name not in self.names:
            raise InputError(unknown("rig target", name, self.names))

    def set(self, chain: str, **values: Any) -> None:
        """Change a chain's blend, parent, roll, twist or pole angle while it runs. The change outlasts a reset."""
        if chain not in self.chains:
            raise SettingsError(unknown("chain", chain, self.chains))
        for name in values.keys() - LIVE:
            raise SettingsError(f"a chain's {name} cannot change while it runs, only its {', '.join(LIVE)}")
        changed = schema.updated(self.chains[chain].settings, values)
        self.chains[chain].configure(changed, self._now(), self.layer)
        self._settings = replace(self._settings, chains=self._settings.chains | {chain: changed})
        self.on_call("set", {"chain": chain, **values})

    def drive(self, joint: str, driver: str, function: Callable[[float], float]) -> None:
        """Make one joint's position a function of another's, both in radians or metres."""
        indices = self._model.joint_index(joint), self._model.joint_index(driver)
        if indices[0] not in self._model.limits.free or joint == driver:
            raise SettingsError(f"{joint} cannot be driven: it is locked, a mimic, or its own driver")
        self.driven[indices[0]] = DrivenTask(*indices, function, name=f"driven:{joint}", level=_ABOVE_CONTACTS)
        self.on_call("drive", {"joint": joint, "driver": driver, "function": function})

    def stand_on(self, terrain: Terrain) -> None:
        """Put the feet on this ground in place of z = 0."""
        if self.is_balanced or not (self.feet and self._model.floating):
            raise SettingsError(
                "terrain needs the avatar profile, a floating base and feet: see model.base and rig.feet"
            )
        self.terrain = terrain

    def grab(self, link: str) -> Pose:
        """Hold a link on the nearest surface until it is released. Gives the point, with z as the normal."""
        self._check_are_no_legs(link)
        point = self._contacts.grab(link, self._now(), self.terrain)
        self.on_call("grab", {"link": link})
        return point

    def tie(self, link: str, other: str) -> None:
        """Hold two links as they now are to each other, as on one prop."""
        self._check_are_no_legs(link, other)
        self._contacts.tie(link, other, self._now())
        self.on_call("tie", {"link": link, "other": other})

    def release(self, link: str = "") -> None:
        """End this link's hold, or every hold."""
        self._contacts.release(link)
        self.on_call("release", {"link": link})

    def update(self, poses: Mapping[str, Pose | None], joints: Mapping[str, float], dt: float, is_first: bool) -> None:
        """A lost sample keeps the last pose. A target that is left out is released."""
        for name in poses.keys() - self._poses.keys():
            self.check_name(name)
        self._poses = {name: kept for name, pose in poses.items() if (kept := pose or self._poses.get(name))}
        self.layer.update(joints)
        for chain in self.chains.values():
            chain.update(self._poses, dt, is_first, self._contacts.bodies)

    def add_goals(self, goals: Goals, dt: float) -> dict[str, Pose]:
        """Those of its chains, poles, holds and driven joints. Gives where the chains put their end links."""
        placed = dict[str, Pose]()
        if self.chains:
            expected = self.layer.expected(self._now().configuration)
            for chain in self.chains.values():
                placed |= chain.add_goals(goals, expected, self.layer)
        if self._poses:
            goals.poses += pole_goals(self._poled, self._poses, self._now())
        if self._contacts.names:
            self._contacts.add_goals(goals, self._now().configuration.positions, dt)
        goals.tasks += self.driven.values()
        return placed

    def add_authored_goals(self, goals: Goals) -> None:
        """In place of a behaviour's. Feet that the motion has on the floor stay there, whatever the chains do."""
        goals.posture, authored = self._posture, self.layer.kinematics
        if not self._model.floating:
            return
        goals.poses.append(Goal("", self._base, authored.pose(self._base), Priority(Level.SHAPE, tolerance=HINT)))
        for side, foot in enumerate(self.feet):
            is_down = foot.is_down(pose := authored.pose(foot.site))
            if is_down or self.terrain:
                priority = Priority(Level.CONTACT if is_down else Level.REACH, 1.0, 0.3 * (len(foot.sole) > 1))
                goals.poses.append(Goal(foot.site.link, foot.site, pose, priority))
            if is_down and not self._settings.feet:
                goals.contacts[side] = pose

    def hold_root(self, goals: Goals) -> None:
        """Pins or bounds a floating base where the authored motion has it, or else where it first was."""
        if self._settings.root == "free" or not self._model.floating:
            return
        wanted = [goal.target for goal in goals.poses if goal.site is self._base and goal.owner is Owner.OPERATOR]
        self._anchor = wanted[0] if wanted else self._anchor or self._now().configuration.base
        if self._settings.root == "pinned":
            goals.tasks.append(PoseTask(self._base, self._anchor, level=Level.CONTACT))
        else:
            goals.constraints.append(Box(self._base, Pose(self._anchor.position), np.array(self._settings.root_bounds)))

    def _check_are_no_legs(self, *links: str) -> None:
        legs = self._model.anatomy.legs if self.is_balanced and self._model.anatomy else ()
        for link in links:
            above = self._model.tree.ancestry(self._model.site(link).body)  # so that a toe counts too
            if any(joint_moving(body) in leg.joints for leg in legs for body in above):
                raise SettingsError(
                    f"{link} is on a leg that balances the robot: give the foot a link target, which it steps to"
                )


def _curve(joint: str, settings: DrivenSettings) -> Callable[[float], float]:
    x, y = np.reshape(settings.curve, (-1, 2)).T
    if (np.diff(x) < 1e-9).any():
        raise SettingsError(f"rig.driven.{joint}.curve must have its x in rising order")
    curve = PchipInterpolator(x, y)

    def driven(value: float) -> float:
        inside = min(max(value, x[0]), x[-1])
        return float(curve(inside) + curve(inside, 1) * (value - inside))

    return driven
