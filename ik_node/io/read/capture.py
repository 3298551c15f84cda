"""A BVH or AMASS file as a performer who wears every tracker: upright, of a typical size, and on the floor."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ik_node.errors import InputError
from ik_node.frame import Frame
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, Vector, any_normal, from_x_and_z, length
from ik_node.io.read.amass import AmassFile
from ik_node.io.read.bvh import BvhFile
from ik_node.io.read.recording import Recording
from ik_node.model.bone_axes import Poses, is_a_pose, t_pose_frames
from ik_node.model.proportions import TYPICAL, Proportions
from ik_node.model.roles import FEET, ROLES, SIDES
from ik_node.model.skeleton import Skeleton
from ik_node.operator.tracking.calibration import AT_JOINT, Calibration, Mount

_log = logging.getLogger(__name__)

CAPTURES = (".bvh", ".npz")
_SURVEYED = 100  # frames at least, spread over the file
_AXES = np.vstack((np.eye(3), -np.eye(3)))
_USUAL_UPS = {"y": _AXES[1], "z": _AXES[2]}
_TOUCHING = (-0.1, 0.2)  # leg lengths above a floor at zero, of the lowest joint
_LYING = 0.35  # leg lengths above the lowest joint, of the hips of someone who lies or sits on the floor
_ON_FLOOR = 0.15  # the share of frames in which the lower foot is at least as low as the floor is put
_LEAST_WALK, _STEEPEST = 0.25, 0.035  # metres within which no slope shows, and the most that is levelled
_JUMP = 0.2  # metres by which the first frame must be further from the second than that is from the third


class Capture(Recording):
    """Frames with all eleven roles at their joint centres, in metres and ROS axes, scaled to a typical leg.

    They have the fingertips too, if the file does.
    """

    def __init__(self, path: str | Path, up_axis: str = "auto") -> None:
        self.path = Path(path)
        self._file = file = AmassFile(self.path) if self.path.suffix.lower() == ".npz" else BvhFile(self.path)
        self.names, rest = (*ROLES, *file.fingertips), file.rest()
        up_axis = file.up_axis if up_axis == "auto" else up_axis
        motion = file.poses(np.vstack(list(file.chunks(max(file.frame_count // _SURVEYED, 1)))))
        skeleton = Skeleton(file.names, file.parents, motion.positions[len(motion.positions) // 2])
        if (body := skeleton.humanoid()) is None:
            raise InputError(f"{path} holds no humanoid: two arms, two legs and a head were not found")
        self._body = body
        ends = body.head, *(limb[2] for limb in body.arms + body.legs), *file.fingertips.values()
        self._needed = {bone for end in ends for bone in skeleton.ancestry(end)}
        own = self._measured(motion)
        up = self._up(rest, motion, own.leg) if up_axis == "auto" else _USUAL_UPS[up_axis]
        self._frames = t_pose_frames(skeleton, body, rest, motion, up)
        for name, tip in file.fingertips.items():  # with x along the last bone
            along = rest.vector(file.parents[tip], tip)[0]
            self._frames[name] = tip, from_x_and_z(along.tolist(), any_normal(along).tolist())
        # A y-up file faces +z. A z-up file keeps its axes.
        self._to_ros = from_x_and_z([1, 0, 0] if up[2] else [0, 0, 1], up.tolist()).T
        self._scale, self._floor = TYPICAL.leg / own.leg, np.zeros(3)
        self._floor = _floor_under(self._points(motion)[:, FEET])
        person = replace(own.with_head_height(own.head_height * self._scale), ankle=TYPICAL.ankle)
        self.calibration = Calibration(person, {role: Mount(role, AT_JOINT) for role in ROLES}, trusted=True)

    def __len__(self) -> int:
        return max(self._file.frame_count, 0)

    def __iter__(self) -> Iterator[Frame]:
        count = 0
        for rows in self._file.chunks():
            motion = self._file.poses(rows, self._needed)
            points = self._points(motion)
            frames = map(self._frames.__getitem__, self.names)
            rotations = np.stack([self._to_ros @ motion.rotations[:, bone] @ frame for bone, frame in frames], 1)
            if not count and len(rows) > 2 and _opens_with_t_pose(points):
                points[0], rotations[0] = points[1], rotations[1]
            for parts in zip(points, rotations, strict=True):
                yield Frame(
                    round(count * self._file.frame_time, 9), dict(zip(self.names, map(Pose, *parts), strict=True))
                )
                count += 1

    def _up(self, rest: Poses, motion: Poses, leg: float) -> Vector:
        """The axis along which the body stands, unless it lies on a floor at y = 0 or z = 0. Warns if unsure."""
        body = self._body

        def lengthwise(poses: Poses) -> Vector:
            return np.asarray(_AXES[(_AXES @ (poses.middle(body.arms) - poses.middle(body.legs, 2)).mean(0)).argmax()])

        def lowest(up: Vector) -> Array:
            return np.asarray((motion.positions @ up).min(1) / leg)

        def has_floor(up: Vector) -> bool:
            low, high = np.quantile(lowest(up), [0.1, 0.7])
            return bool(_TOUCHING[0] < low and high < _TOUCHING[1])

        def lies_across(up: Vector) -> bool:
            return bool(np.median(motion.middle(body.legs) @ up / leg - lowest(up)) < _LYING)

        standing = lengthwise(motion)
        if is_a_pose(rest, body):
            return min(standing, lengthwise(rest), key=lambda up: float(np.abs(lowest(up)).mean()))
        usual = _USUAL_UPS.values()
        likely = list(filter(has_floor, usual)) or [up for up in usual if up @ standing > 0 or lies_across(up)]
        best = max(likely, key=lambda up: bool(up @ standing > 0), default=standing)
        may_stand_on_a_ledge = standing[1:].max() > 0 and best @ standing < 1
        if len(likely) != 1 or may_stand_on_a_ledge:
            _log.warning("%s: %s is taken as up, which is a guess; set input.up", self.path, "xyz"[abs(best).argmax()])
        return best

    def _points(self, motion: Poses) -> Array:
        """(frames, names, 3)."""
        body = self._body
        points = {"pelvis": motion.middle(body.legs), "chest": motion.middle(body.arms)}
        points |= {
            name: motion.positions[:, bone] for name, bone in ({"head": body.head} | self._file.fingertips).items()
        }
        for side, arm, leg in zip(SIDES, body.arms, body.legs, strict=True):
            for part, bone in zip(("elbow", "hand", "knee", "foot"), arm[1:] + leg[1:], strict=True):
                points[f"{side}_{part}"] = motion.positions[:, bone]
        found: Array = np.stack([points[name] for name in self.names], 1) @ self._to_ros.T * self._scale
        found[..., 2] -= found[..., :2] @ self._floor[:2] + self._floor[2]
        return found

    def _measured(self, motion: Poses) -> Proportions:
        """In the file's units. It says nothing of the ankle's height."""
        body = self._body

        def size(*vectors: Array) -> float:
            """At about its longest, as a spine bends."""
            return max(float(np.quantile(np.linalg.norm(vectors, axis=-1).mean(0), 0.8)), 1e-6)

        thigh, shin = (size(*(motion.vector(*leg[i : i + 2]) for leg in body.legs)) for i in (0, 1))
        upper_arm, forearm = (size(*(motion.vector(*arm[i : i + 2]) for arm in body.arms)) for i in (0, 1))
        hip, shoulder = (size(motion.vector(left[0], right[0])) / 2 for left, right in (body.legs, body.arms))
        chest = motion.middle(body.arms)
        trunk, neck = size(chest - motion.middle(body.legs)), size(motion.positions[:, body.head] - chest)
        return Proportions(0.0, shin, thigh, trunk, neck, hip, shoulder, upper_arm, forearm)


def _floor_under(ankles: Array) -> Vector:
    """Its slope along x and y, and its height. A studio's floor is often a degree off level; stairs are more."""
    lower = ankles[np.arange(len(ankles)), ankles[..., 2].argmin(1)]
    slope, heights = np.zeros(2), lower[:, 2]
    for _ in range(3):
        down = lower[heights <= np.quantile(heights, 0.6)]
        centred = down - down.mean(0)
        xy, z = centred[:, :2], centred[:, 2]
        slope = np.linalg.solve(xy.T @ xy / len(down) + _LEAST_WALK**2 * np.eye(2), z @ xy / len(down))  # ridge fit
        heights = lower[:, 2] - lower[:, :2] @ slope
    slope *= length(slope) < _STEEPEST
    return np.append(slope, np.quantile(lower[:, 2] - lower[:, :2] @ slope, _ON_FLOOR) - TYPICAL.ankle)


def _opens_with_t_pose(points: Array) -> bool:
    """Whether the first frame is far from the second. Converters put a T-pose before the motion."""
    first, second = np.linalg.norm(np.diff(points[:3], axis=0), axis=-1).max(1)
    return bool(first > _JUMP + 2 * second)
