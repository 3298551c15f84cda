"""Adds a rig's chains, contacts and terrain to whatever else a model is asked to do."""

from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.interpolate import PchipInterpolator

from ik_node import schema
from ik_node.errors import InputError, SettingsError, unknown
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.motion.figure import joint_stiffness
from ik_node.motion.plan import Plan
from ik_node.rig.chain import RigChain
from ik_node.rig.contacts import Contacts
from ik_node.rig.grounding import Grounding, feet_of
from ik_node.rig.layer import Layer
from ik_node.rig.poles import pole_tasks, poled_limbs
from ik_node.rig.settings import LIVE, DrivenSettings, RigSettings
from ik_node.rig.terrain import Terrain
from ik_node.solver.constraints.box import Box
from ik_node.solver.constraints.floor import Floor
from ik_node.solver.solver import Solver
from ik_node.solver.stack import row_weights
from ik_node.solver.tasks.driven import DrivenTask
from ik_node.solver.tasks.frame import PoseTask
from ik_node.solver.tasks.posture import PostureTask
from ik_node.solver.tasks.task import Level, Task

_ABOVE_CONTACTS = 0


class Rig:
    def __init__(self, solver: Solver, settings: RigSettings, rest: Configuration, is_balanced: bool) -> None:
        """A body that `is_balanced` keeps its own feet and base, and takes an authored motion only as its posture."""
        self._solver, self._settings, self._rest, self._is_balanced = solver, settings, rest, is_balanced
        self._model = model = solver.model
        self._feet, self._poled = feet_of(model, settings.feet, solver.kinematics), poled_limbs(model.anatomy)
        self._stiffness = joint_stiffness(model, np.ones(len(model.joint_names)))
        self._driven: dict[int, DrivenTask] = {}
        for joint, driven in settings.driven.items():
            self.drive(joint, driven.driver, _curve(joint, driven))
        self.terrain: Terrain | None = None
        self.reset()
        if settings.terrain.file:
            self.stand_on(Terrain.load(settings.terrain))

    def reset(self) -> None:
        settings, model = self._settings, self._model
        self.chains = {name: RigChain(model, name, chain, settings.fade) for name, chain in settings.chains.items()}
        self.layer, self._contacts = (
            Layer(model, self._rest),
            Contacts(model, list(settings.surfaces.values()), settings.fade),
        )
        for chain in self.chains.values():
            for end in chain.ends:
                self._check_is_no_leg(end.link)
        self._poses: Mapping[str, Pose] = {}
        self._grounding = Grounding(self._feet, self.terrain) if self.terrain else None
        self._anchor: Pose | None = None
        self._chain_tasks: list[Task] = []

    @property
    def names(self) -> list[str]:
        """Of its targets."""
        return [*(name for chain in self.chains.values() for name in chain.controls), *self._poled]

    @property
    def has_input(self) -> bool:
        return bool(
            self._poses
            or self.layer.is_given
            or self._contacts
            or any(chain.is_active for chain in self.chains.values())
        )

    def parent_of(self, target: str) -> str:
        return next((chain.settings.parent for chain in self.chains.values() if target in chain.controls), "")

    def check_name(self, name: str) -> None:
        if name not in self.names:
            raise InputError(unknown("rig target", name, self.names))

    def set(self, chain: str, **values: Any) -> None:
        """Change a chain's blend, parent, roll, twist or pole angle while it runs. The change outlasts a reset."""
        if chain not in self.chains:
            raise SettingsError(unknown("chain", chain, self.chains))
        for name in values.keys() - LIVE:
            raise SettingsError(f"a chain's {name} cannot change while it runs, only its {', '.join(LIVE)}")
        changed = schema.updated(self.chains[chain].settings, values)
        self.chains[chain].configure(changed, self._solver.kinematics, self.layer)
        self._settings = replace(self._settings, chains=self._settings.chains | {chain: changed})

    def drive(self, joint: str, driver: str, function: Callable[[float], float]) -> None:
        indices = self._model.joint_index(joint), self._model.joint_index(driver)
        if indices[0] not in self._model.limits.free or joint == driver:
            raise SettingsError(f"{joint} cannot be driven: it is locked, a mimic, or its own driver")
        self._driven[indices[0]] = DrivenTask(*indices, function, name=f"driven:{joint}", level=_ABOVE_CONTACTS)

    def stand_on(self, terrain: Terrain) -> None:
        if self._is_balanced or not (self._feet and self._model.floating):
            raise SettingsError(
                "terrain needs the avatar profile, a floating base and feet: see model.base and rig.feet"
            )
        self.terrain, self._grounding = terrain, Grounding(self._feet, terrain)

    def grab(self, link: str) -> Pose:
        """Hold a link on the nearest surface until it is released. Gives the point, with z as the normal."""
        self._check_is_no_leg(link)
        return self._contacts.grab(link, self._solver.kinematics, self.terrain)

    def tie(self, link: str, other: str) -> None:
        """Hold two links as they now are to each other, as on one prop."""
        self._check_is_no_leg(link)
        self._check_is_no_leg(other)
        self._contacts.tie(link, other, self._solver.kinematics)

    def release(self, link: str = "") -> None:
        self._contacts.release(link)

    def update(self, poses: Mapping[str, Pose | None], joints: Mapping[str, float], dt: float, is_first: bool) -> None:
        """A lost sample keeps the last pose. A target that is left out is released."""
        for name in poses.keys() - self._poses.keys():
            self.check_name(name)
        self._poses = {name: kept for name, pose in poses.items() if (kept := pose or self._poses.get(name))}
        self.layer.update(joints)
        for chain in self.chains.values():
            chain.update(self._poses, dt, is_first, self._contacts.bodies)

    def solve_chains(self) -> dict[str, Pose]:
        """Gives where they put their end links."""
        if not self.chains:
            return {}
        expected = self.layer.expected(self._solver.configuration)
        self._chain_tasks = [task for chain in self.chains.values() for task in chain.tasks(expected, self.layer)]
        return {link: pose for chain in self.chains.values() for link, pose in chain.placed.items()}

    def narrowed(self, ranges: tuple[Array, Array], dt: float) -> tuple[Array, Array]:
        positions = {joint: position for chain in self.chains.values() for joint, position in chain.positions.items()}
        if not (positions or self._contacts):
            return ranges
        lower, upper = ranges[0].copy(), ranges[1].copy()
        lower[list(positions)] = upper[list(positions)] = list(positions.values())
        self._contacts.narrow(lower, upper, self._solver.configuration.positions, dt)
        return lower, upper

    def authored_plan(self) -> Plan | None:
        """In place of a behaviour's. Feet that the motion has on the floor stay there, whatever the chains do."""
        if not self.layer.is_given or self._is_balanced:
            return None
        plan, authored = Plan([self._posture()]), self.layer.kinematics
        if self._model.floating:
            base = self._model.site(self._model.tree.base_link)
            plan.tasks.append(PoseTask(base, authored.pose(base), level=Level.SHAPE))
            for side, foot in enumerate(self._feet):
                pose, turn = authored.pose(foot.site), 0.3 * (len(foot.sole) > 1)
                if foot.is_down(pose) or self.terrain:
                    plan.tasks.append(
                        PoseTask(
                            foot.site,
                            pose,
                            1.0,
                            turn,
                            name=foot.site.link,
                            level=Level.CONTACT if foot.is_down(pose) else Level.REACH,
                        )
                    )
                if foot.is_down(pose) and not self._settings.feet:
                    plan.contacts[side] = pose
        return plan

    def amend(self, plan: Plan, taken: Set[int], dt: float) -> None:
        """`taken` has the bodies that link targets are on."""
        if not (self.has_input or self._driven or self._grounding or self._settings.root != "free"):
            return
        kinematics = self._solver.kinematics
        if self._grounding:
            plan.tasks = self._grounding.grounded(plan.tasks, dt)
            plan.constraints = [each for each in plan.constraints if not isinstance(each, Floor)]
            plan.contacts = {
                side: kinematics.pose(self._feet[side].site) for side in plan.contacts if not self._settings.feet
            }
        self._hold_root(plan)
        poles = pole_tasks(self._poled, self._poses, kinematics)
        taken = {*taken, *self._contacts.bodies, *(task.site.body for task in poles)}
        for chain in filter(lambda chain: chain.is_active, self.chains.values()):
            taken |= {*(end.body for end in chain.ends), *(() if chain.is_whole else chain.bones.bodies)}
        if self._is_balanced:  # nothing may take a balancing robot's feet from under it
            taken -= {foot.site.body for foot in self._feet}
            plan.tasks = [
                replace(task, preferred=self.layer.configuration.positions)
                if isinstance(task, PostureTask) and self.layer.is_given
                else task
                for task in plan.tasks
            ]
        plan.tasks = [
            self._freed(task) if isinstance(task, PostureTask) and self._driven else task for task in plan.tasks
        ]
        plan.tasks = [task for task in plan.tasks if not (hasattr(task, "site") and task.site.body in taken)]
        plan.tasks += [*self._chain_tasks, *poles, *self._contacts.tasks(dt), *self._driven.values()]

    def _check_is_no_leg(self, link: str) -> None:
        legs = self._model.anatomy.legs if self._is_balanced and self._model.anatomy else ()
        above = self._model.tree.ancestry(self._model.site(link).body)  # so that a toe counts too
        if any(body - 2 in leg.joints for leg in legs for body in above):
            raise SettingsError(
                f"{link} is on a leg that balances the robot: give the foot a link target, which it steps to"
            )

    def _freed(self, posture: PostureTask) -> PostureTask:
        """A driven joint that had a posture of its own would hold its driver back."""
        weights = row_weights(posture.rows()[0])
        return replace(
            posture, stiffness=tuple(0.0 if joint in self._driven else weight for joint, weight in enumerate(weights))
        )

    def _posture(self) -> Task:
        return PostureTask(self.layer.configuration.positions, self._stiffness, half_life=0)

    def _hold_root(self, plan: Plan) -> None:
        """Where the motion has it, or else where it first was."""
        if self._settings.root == "free" or not self._model.floating:
            return
        base = self._model.site(self._model.tree.base_link)
        wanted = [task.target for task in plan.tasks if isinstance(task, PoseTask) and task.site is base]
        self._anchor = wanted[0] if wanted else self._anchor or self._solver.configuration.base
        if self._settings.root == "pinned":
            plan.tasks.append(PoseTask(base, self._anchor, level=Level.CONTACT))
        else:
            plan.constraints.append(Box(base, Pose(self._anchor.position), np.array(self._settings.root_bounds)))


def _curve(joint: str, settings: DrivenSettings) -> Callable[[float], float]:
    x, y = np.reshape(settings.curve, (-1, 2)).T
    if (np.diff(x) < 1e-9).any():
        raise SettingsError(f"rig.driven.{joint}.curve must have its x in rising order")
    curve = PchipInterpolator(x, y)

    def driven(value: float) -> float:
        inside = min(max(value, x[0]), x[-1])
        return float(curve(inside) + curve(inside, 1) * (value - inside))

    return driven
