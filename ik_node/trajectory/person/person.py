"""A person's whole motion as arrays, from a capture or from a body that has followed their trackers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from ik_node.errors import InputError
from ik_node.frame import Frame
from ik_node.geometry.rotations import LEFT, UP, Array, directions
from ik_node.model.proportions import TYPICAL, measure
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, KNEES, OUTWARD, PELVIS, ROLES
from ik_node.trajectory.resampling import frames_within
from ik_node.trajectory.series import PerFrame, turned
from ik_node.trajectory.trajectory import PIECE, Trajectory, continuous

MIDDLES, ENDS = [*ELBOWS, *KNEES], [*HANDS, *FEET]  # of the limbs: both arms, then both legs
ALONG_LIMBS = np.array([LEFT, -LEFT, -UP, -UP])  # in a T-pose
_PALM = 0.08  # metres from the wrist to the middle of the hand
# Each part's share of the body's mass, gathered at the joints. After Dempster's table of segments.
_MASSES = {"head": 0.08, "chest": 0.24, "pelvis": 0.40, "elbow": 0.022, "hand": 0.013, "knee": 0.07, "foot": 0.035}
_LONGEST_SPLINE = 2000  # frames that are fitted at a time
_SPLINE_MARGIN = 10  # frames, beyond which a sample moves a cubic spline by a millionth of its own change


@dataclass(frozen=True, eq=False)
class Person(PerFrame):
    """By role, in metres, with the legs of a typical person and the floor at z = 0."""

    rate: float  # frames a second
    hip: float  # from the midline
    positions: Array  # (frames, roles, 3)
    rotations: Array  # (frames, roles, 3, 3), which are the identity in a T-pose that faces +x
    upper_bones: Array  # (frames, limbs, 3): the directions of the upper arms and the thighs

    def __len__(self) -> int:
        return len(self.positions)

    def point(self, role: int, offset: Array) -> Array:
        """(frames, 3): the point at that offset from a joint, in a T-pose's axes."""
        return np.asarray(self.positions[:, role] + self.rotations[:, role] @ offset)

    def palm(self, side: int) -> Array:
        """(frames, 3): the middle of a hand."""
        return self.point(HANDS[side], _PALM * OUTWARD[side] * LEFT)

    @property
    def lower_bones(self) -> Array:
        """(frames, limbs, 3): the directions of the forearms and the shins."""
        return directions(self.positions[:, ENDS] - self.positions[:, MIDDLES])

    @property
    def joints(self) -> Array:
        """(frames, 14, 3): the roots of the limbs, their middles, their ends, the pelvis and the chest."""
        lengths = np.repeat([TYPICAL.upper_arm, TYPICAL.thigh], 2)[:, None]
        roots = self.positions[:, MIDDLES] - lengths * self.upper_bones
        return np.concatenate([roots, self.positions[:, [*MIDDLES, *ENDS, PELVIS, CHEST]]], 1)

    @property
    def centre_of_mass(self) -> Array:
        """(frames, 3)."""
        return np.asarray(np.array([_MASSES[role.rpartition("_")[2]] for role in ROLES]) @ self.positions)


def captured(frames: Iterable[Frame], rate: float, hip: float) -> Person:
    """From a capture's frames, which have every role. They are resampled at `rate` Hz."""
    times, positions, quaternions = [], [], []
    for piece in _pieces(iter(frames)):
        poses = [pose for frame in piece for role in ROLES if (pose := frame.poses[role])]
        times += [frame.time for frame in piece]
        positions.append(np.array([pose.position for pose in poses]).reshape(-1, len(ROLES), 3))
        turns = Rotation.from_matrix(np.array([pose.rotation for pose in poses]))
        quaternions.append(turns.as_quat().reshape(-1, len(ROLES), 4))
    if not times:
        raise InputError("the motion has no frames")
    given = np.subtract(times, times[0])
    wanted = np.arange(frames_within(given[-1], rate)) / rate
    points = interpolated(given, np.concatenate(positions), wanted)
    rotations = interpolated_rotations(given, np.concatenate(quaternions), wanted)
    return Person(rate, hip, points, rotations, turned(rotations[:, MIDDLES], ALONG_LIMBS))


def person_like(motion: Trajectory, rate: float) -> Person:
    """The person who moves as this humanoid does. Its motion has that steady rate."""
    anatomy, shape = motion.model.anatomy, measure(motion.model)
    assert anatomy
    parts = {"head": anatomy.chest} | anatomy.parts()
    sites = [parts[role] for role in ROLES] + [limb.root for limb in anatomy.arms + anatomy.legs]
    poses = motion.derived(lambda piece: {"poses": piece.poses(sites)[..., :3, :]})["poses"]
    joints, roots = np.split(poses[..., 3], [len(ROLES)], 1)
    scale = TYPICAL.leg / shape.leg
    positions = scale * joints + UP * (TYPICAL.ankle - scale * shape.ankle)
    rotations = poses[:, : len(ROLES), :, :3]
    return Person(rate, scale * shape.hip, positions, rotations, directions(joints[:, MIDDLES] - roots))


def interpolated(times: Array, values: Array, wanted: Array) -> Array:
    """By a cubic spline, as straight lines between the frames would make the acceleration a row of spikes."""
    result = np.empty((len(wanted), *values.shape[1:]))
    for start in range(0, len(wanted), _LONGEST_SPLINE):
        piece = wanted[start : start + _LONGEST_SPLINE].clip(times[0], times[-1])
        first, last = np.searchsorted(times, piece[[0, -1]])
        known = slice(max(first - _SPLINE_MARGIN, 0), last + _SPLINE_MARGIN)
        spline = make_interp_spline(times[known], values[known], k=min(3, len(times[known]) - 1))
        result[start : start + _LONGEST_SPLINE] = spline(piece)
    return result


def interpolated_rotations(times: Array, quaternions: Array, wanted: Array) -> Array:
    """As `interpolated`, from x, y, z, w quaternions to matrices."""
    between = interpolated(times, continuous(quaternions), wanted)
    return np.asarray(Rotation.from_quat(between.reshape(-1, 4)).as_matrix().reshape(*between.shape[:-1], 3, 3))


def _pieces(frames: Iterator[Frame]) -> Iterator[list[Frame]]:
    while piece := list(islice(frames, PIECE)):
        yield piece
