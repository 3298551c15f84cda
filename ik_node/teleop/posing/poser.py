"""Handles on a model. Whatever is let go stays as it is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.formats.pose_file import is_pose_of, load_pose, save_pose
from ik_node.frame import BASE_NAMES, LINK_PREFIX, RIG_PREFIX, Frame
from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import cross, length, unit
from ik_node.goals import TargetSettings
from ik_node.model.hands import hands_of
from ik_node.model.kinematics import Configuration
from ik_node.model.tree import Site, body_moved_by
from ik_node.motion.clearance import capsules_of
from ik_node.motion.rest import rest_configuration
from ik_node.operator.estimation.limbs import BEND_AXES
from ik_node.outcome import Outcome
from ik_node.rig.poles import poled_limbs
from ik_node.session import Session
from ik_node.teleop.posing.blend import blend

_POLE_DISTANCE = 0.6  # limb lengths
_SETTLE_TIMES = 0.3, 5.0  # seconds for which a link that is let go is still drawn to its place: at rest, and moving
_MOVING = 0.05  # rad/s
_BALL = 0.022  # of the model's size
_MOST_HANDLES = 200
_POINT = TargetSettings(orientation_weights=(0.0,), level=2)
# A hand's position can still draw the trunk after it, but its orientation cannot.
_HELD = TargetSettings((30.0,), (30.0,), level=3)


@dataclass(frozen=True)
class Handle:
    """Something that the user can drag."""

    kind: str  # an `end` turns too, and stays pinned; a `pole` stays pinned; a `link` is only dragged
    site: Site
    radius: float  # of a ball that stands clear of the model's surface


class Poser:
    """Turns dragged handles into link targets, over the last pose as an authored one."""

    def __init__(self, session: Session) -> None:
        pipeline = session.pipeline
        self._session, self._model = session, pipeline.model
        self._folder, self._poled = Path(pipeline.settings.node.poses), poled_limbs(pipeline.model.anatomy)
        self._zero = self._model.kinematics(self._model.neutral())
        self.size = max(float(np.ptp(self._zero.body_poses()[1:, :3, 3], axis=0).max()), 0.3)
        self.handles = self._find_handles()
        self._pinned: dict[str, Pose] = {}
        self._settling: dict[str, float] = {}  # by handle, when it was let go
        self._moved = ""  # the handle that was dragged last
        self._pose, self._held = rest_configuration(self._model), dict[str, Pose]()  # the trunk, while an arm is posed
        points = {
            name.removeprefix(LINK_PREFIX): _POINT for name, handle in self.handles.items() if handle.kind == "link"
        }
        if self._model.anatomy and self._model.anatomy.head:  # or it would share a level with the resting pelvis
            points[self._model.anatomy.head.link] = TargetSettings(level=2)
        self._defaults = points
        self.configure(pipeline.settings.targets)
        self.result = self.step(Frame(0.0, {}))

    def configure(self, given: Mapping[str, TargetSettings]) -> None:
        """The user's settings for link targets. What they leave unset is as the link's handle needs it."""
        unset, targets = vars(TargetSettings()), dict(self._defaults)
        for link, chosen in given.items():
            # By identity, so that weights which were given count even when they equal the usual ones.
            changes = {key: value for key, value in vars(chosen).items() if value is not unset[key]}
            targets[link] = replace(targets.get(link, chosen), **changes)
        self._targets = targets

    @property
    def pinned(self) -> list[str]:
        """The names of the handles that have a target."""
        return list(self._pinned)

    def step(self, frame: Frame) -> Outcome:
        """Solve a frame together with the handles that are pinned."""
        joints = dict(zip((*BASE_NAMES, *self._model.joint_names), self._pose.q.tolist(), strict=True))
        held = {name: pose for name, pose in self._held.items() if name not in self._pinned and not frame.poses}
        self._session.targets = self._targets | {name.removeprefix(LINK_PREFIX): _HELD for name in held}
        self.result = self._session.step(
            replace(frame, poses={**frame.poses, **held, **self._pinned}, joints={**joints, **frame.joints})
        )
        wait = _SETTLE_TIMES[bool(np.abs(self.result.velocities).max() > _MOVING)]
        for name in [name for name, since in self._settling.items() if abs(frame.time - since) > wait]:
            del self._settling[name]
            self._pose = self.result.configuration
            if self.handles[name].kind == "link":
                del self._pinned[name]
            elif self.handles[name].kind == "end" and self._is_on_arm(name):  # or it would go on wringing the body
                self._pinned[name] = Pose(
                    self._pinned[name].position, self.result.link_pose(self.handles[name].site.link).rotation
                )
            if not self._settling and name == self._moved:
                self._held = {}
        return self.result

    def where(self, name: str) -> Pose:
        """Its target, or else where its link is."""
        if name in self._pinned:
            return self._pinned[name]
        kinematics, handle = self.result.solution.kinematics, self.handles[name]
        pose = kinematics.pose(handle.site)
        if handle.kind != "pole":
            return pose
        limb, place = self._poled[name.removeprefix(RIG_PREFIX)]
        reach = kinematics.pose(limb.end).position - kinematics.pose(limb.root).position
        return Pose(pose.position + _POLE_DISTANCE * limb.length * unit(cross(reach, pose.rotation @ BEND_AXES[place])))

    def drag(self, name: str, pose: Pose) -> None:
        """Pin a handle at a pose in the world."""
        if not (self._model.anatomy and self._is_on_arm(name)):
            self._held = {}
        elif not self._held:
            self._held = {LINK_PREFIX + (link := self._model.anatomy.chest.link): self.result.link_pose(link)}
        self._pinned[name], self._moved = pose, name
        self._settling.pop(name, None)

    def let_go(self, name: str) -> None:
        """The user has stopped dragging this handle."""
        if name in self._pinned:
            self._settling[name] = self.result.time

    def unpin(self, name: str = "") -> None:
        """One handle, or all."""
        self._pose, self._held = self.result.configuration, {}
        self._pinned = {other: pose for other, pose in self._pinned.items() if name not in ("", other)}
        self._settling = {other: since for other, since in self._settling.items() if other in self._pinned}

    def rest(self) -> None:
        """Go back to the rest pose."""
        self._take(rest_configuration(self._model), places_pelvis=False)

    def saved(self) -> list[str]:
        """The names of this model's poses in the folder."""
        return sorted(path.stem for path in self._folder.glob("*.yaml") if is_pose_of(path, self._model))

    def save(self, name: str = "") -> str:
        """Under a new name, which is made up if none is given."""
        name = name or next(each for number in range(1, 10**6) if not self._path(each := f"pose{number}").exists())
        if (path := self._path(name)).exists():
            raise InputError(f"{path} exists, and a pose is never written over")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write in {self._folder}: {error.strerror}") from None
        save_pose(self.result.configuration, self._model, path)
        return name

    def load(self, name: str, share: float = 1.0, start: str = "") -> None:
        """Go that share of the way to a saved pose, from another or from the present one."""
        if not 0 <= share <= 1:
            raise InputError(f"a blend goes from 0 to 1, not {share}")
        first = load_pose(self._path(start), self._model) if start else self.result.configuration
        self._take(blend(self._model, first, load_pose(self._path(name), self._model), share), places_pelvis=True)

    def _take(self, pose: Configuration, places_pelvis: bool) -> None:
        """A robot that balances owns its feet, so they are given targets. The pose is taken where it now stands."""
        self.unpin()
        self._pose, anatomy = pose, self._model.anatomy
        if not (anatomy and anatomy.legs and self._session.pipeline.rig.is_balanced and self.result.planted):
            return
        there = self._model.kinematics(pose)
        side = min(self.result.planted, key=lambda side: there.pose(anatomy.legs[side].end).position[2])
        here, saved = (
            Place.below(each).pose() for each in (self.result.planted[side], there.pose(anatomy.legs[side].end))
        )
        for site in [leg.end for leg in anatomy.legs] + [anatomy.pelvis] * places_pelvis:
            self._pinned[LINK_PREFIX + site.link] = here @ saved.inverse() @ there.pose(self._model.site(site.link))

    def _is_on_arm(self, name: str) -> bool:
        arms, above = (
            self._model.anatomy.arms if self._model.anatomy else (),
            self._model.tree.ancestry(self.handles[name].site.body),
        )
        return any(body_moved_by(arm.joints[0]) in above for arm in arms)

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"\w[\w .-]{0,99}", name):
            raise InputError(f"a pose's name may have letters, digits, spaces, dots and dashes, not {name!r}")
        return self._folder / f"{name}.yaml"

    def _handle(self, kind: str, site: Site) -> Handle:
        capsules = capsules_of(self._model)
        girth = capsules.radii[np.isin(capsules.bodies, (site.body, self._model.tree.parent(site.body)))].max(initial=0)
        return Handle(kind, site, float(np.clip(1.25 * girth, _BALL * self.size, 4 * _BALL * self.size)))

    def _find_handles(self) -> dict[str, Handle]:
        model, tree = self._model, self._model.tree
        if anatomy := model.anatomy:
            parts = [limb.end for limb in anatomy.arms + anatomy.legs] + [anatomy.pelvis] * model.floating
            ends = [site.link for site in (*parts, *filter(None, [anatomy.head]))]
        else:
            leaves = [body for body in tree.moving_bodies[1:] if not tree.children(body)]
            hands = {tree.parent(hand.bodies[0]): hand.bodies for hand in hands_of(model).values()}
            bodies = [*hands, *(body for body in leaves if not any(body in fingers for fingers in hands.values()))]
            ends = [tree.links_of(body)[-1] for body in bodies if tree.links_of(body)] + [
                tree.base_link
            ] * model.floating
        handles = {LINK_PREFIX + link: self._handle("end", model.site(link)) for link in ends}
        handles |= {
            RIG_PREFIX + name: Handle("pole", limb.middle, _BALL * self.size) for name, (limb, _) in self._poled.items()
        }
        zero = self._zero
        for link in reversed(tree.links):  # of links at one place, the outermost
            site = tree.site(link)
            taken = (
                zero.pose(each.site).position - zero.pose(site).position
                for each in handles.values()
                if each.kind != "pole"
            )
            if (
                site.body > (not model.floating)
                and len(handles) < _MOST_HANDLES
                and min(map(length, taken), default=1) > 1e-3
            ):
                handles[LINK_PREFIX + link] = self._handle("link", site)
        return handles
