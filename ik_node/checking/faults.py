"""Looks for what is wrong with a motion, frame by frame."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import QhullError

from ik_node.checking.meters import TOUCHING, FloorMeter, FootSlipMeter, PenetrationMeter
from ik_node.geometry.polygon import Polygon
from ik_node.geometry.rotations import Array, angle_between
from ik_node.geometry.smoothing import clamp
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.motion.wheels import footprint

_SLIP_TIME = 0.25  # seconds over which slip is averaged, so that a foot that lands is no fault
_USUAL_STEP, _LONGEST_STEP = 1 / 60, 0.25


@dataclass(frozen=True)
class Check:
    """One kind of fault. A frame has it when its value, in `unit`, is above `bound`."""

    unit: str
    scale: float  # to that unit, from metres or radians
    bound: float
    meaning: str


CHECKS = {
    "limits": Check("deg", 57.29578, 0.1, "past a joint's range"),
    "speed": Check("x", 1, 1.02, "of a joint's top speed"),
    "flips": Check("deg", 57.29578, 10, "that a knee or elbow is bent backward, or a link turns beyond 60 in a frame"),
    "jumps": Check("cm", 100, 8, "that a link is from where its last motion led"),
    "slip": Check("cm/s", 100, 30, "of a foot that is down"),
    "floor": Check("mm", 1000, 10, "of a link below the floor"),
    "self": Check("mm", 1000, 30, "of one part in another"),
    "balance": Check("mm", 1000, 0, "of the centre of mass outside the feet or the wheels"),
    "lean": Check("deg", 57.29578, 35, "of the trunk from upright, on wheels or a fixed base"),
}
_ROBOTS_ONLY = ("speed", "balance")  # a person who runs fails both


def usual_bounds(model: Model, profile: str) -> dict[str, float]:
    """By check. One that is not judged has no finite bound."""
    unjudged = set(() if profile == "robot" else _ROBOTS_ONLY) - ({"balance"} if footprint(model) else set())
    return {name: math.inf if name in unjudged else check.bound for name, check in CHECKS.items()}


class MotionChecker:
    """Measures each of `CHECKS` on the frames of a motion, which must be given in order."""

    def __init__(self, model: Model) -> None:
        self._model, self._kinematics = model, model.kinematics(model.neutral())
        self._feet, self._floor, self._overlaps = FootSlipMeter(model), FloorMeter(model), PenetrationMeter(model)
        self._links = [next(iter(model.tree.links_of(body)), "") for body in range(len(model.joint_names) + 2)]
        self._last: tuple[float, Configuration, Array] | None = None
        self._velocities: Array | None = None
        self._slip = 0.0

    def measures(self, time: float, configuration: Configuration) -> dict[str, tuple[float, str]]:
        """For each check, this frame's worst value in the check's unit, and the joint or link that has it."""
        self._kinematics.update(configuration)
        poses, dt = self._kinematics.body_poses(), time - self._last[0] if self._last else 0.0
        found = dict.fromkeys(CHECKS, (0.0, ""))
        if 0 < dt <= _LONGEST_STEP:
            measured = [*self._of_pose(configuration, dt), *self._of_motion(configuration, poses, dt)]
        else:  # a gap, across which speeds mean nothing
            measured, self._velocities = list(self._of_pose(configuration, 0.0)), None
        for name, value, where in measured:
            found[name] = max(found[name], (float(value) * CHECKS[name].scale, where))
        self._last = time, configuration, poses
        return found

    def _of_pose(self, configuration: Configuration, dt: float) -> Iterator[tuple[str, float, str]]:
        model, positions = self._model, configuration.positions
        excess = np.maximum(model.limits.lower - positions, positions - model.limits.upper)
        yield "limits", excess.max(), model.joint_names[excess.argmax()]
        for limb in model.anatomy.arms + model.anatomy.legs if model.anatomy else ():
            yield "flips", (limb.straight - positions[limb.hinge]) * limb.flexion, model.joint_names[limb.hinge]
        if (depths := self._overlaps.depths(self._kinematics)).size:
            bodies = self._overlaps.capsules.bodies[self._overlaps.capsules.pairs[:, depths.argmax()]]
            yield "self", depths.max(), " and ".join(self._links[body] for body in bodies)
        slips = self._feet.slips(self._kinematics, dt)
        self._slip += (max(slips, default=0.0) - self._slip) * min(dt / _SLIP_TIME, 1)
        yield from (("slip", self._slip, ""), ("floor", *self._floor.deepest(self._kinematics)))
        if self._feet.corners and model.tree.mass:
            yield "balance", self._imbalance(), ""
        if model.anatomy and not model.floating:
            to_base = configuration.base.inverse()
            yield (
                "lean",
                math.acos(clamp((to_base @ self._kinematics.pose(model.anatomy.chest)).rotation[2, 2], -1, 1)),
                "",
            )
            if wheels := footprint(model):
                yield "balance", -wheels.depth(to_base.apply(self._kinematics.centre_of_mass())), ""

    def _of_motion(self, configuration: Configuration, poses: Array, dt: float) -> Iterator[tuple[str, float, str]]:
        assert self._last
        _, before, last_poses = self._last
        speed_ratios = np.abs(configuration.positions - before.positions) / dt / self._model.limits.speed
        yield "speed", speed_ratios.max(), self._model.joint_names[speed_ratios.argmax()]
        frames = max(dt / _USUAL_STEP, 1)  # slow recordings move further between theirs
        angles = [angle_between(now[:3, :3], was[:3, :3]) for now, was in zip(poses, last_poses, strict=True)]
        yield "flips", max(angles) - math.radians(60) * math.sqrt(frames), self._links[int(np.argmax(angles))]
        velocities = (poses - last_poses)[:, :3, 3] / dt
        if self._velocities is not None:
            prediction_errors = np.linalg.norm(velocities - self._velocities, axis=1) * dt / frames
            yield "jumps", prediction_errors.max(), self._links[prediction_errors.argmax()]
        self._velocities = velocities

    def _imbalance(self) -> float:
        corners, centre = np.vstack(self._feet.corners), self._kinematics.centre_of_mass()
        down = corners[corners[:, 2] < max(TOUCHING, corners[:, 2].min() + 1e-9)]
        try:
            return -Polygon.around(down).depth(centre)
        except (QhullError, ValueError):  # on a point or an edge
            return float(np.linalg.norm(down[:, :2] - centre[:2], axis=1).min())
