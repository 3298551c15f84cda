"""Gives rotations to the bones of a person of whom only the joints' positions are known.

Each rotation is the identity in a T-pose that faces +x with z up. Positions do not show the head's turn, so it goes
with the neck; nor, without fingers, the wrist's, which stays straight.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation as Rotations

from ik_node.geometry.rotations import FORWARD, LEFT, UP, Array, Vector, directions, from_rotation_vector, swing
from ik_node.model.bone_axes import Poses
from ik_node.model.roles import FINGERS, OUTWARD, SIDES
from ik_node.model.skeleton import Humanoid

_TRUNK = ("pelvis", "spine", "chest", "neck", "head")
_ARM, _LEG = ("collar", "shoulder", "elbow", "wrist"), ("hip", "knee", "ankle", "toe")
_PELVIS, _SPINE, _CHEST, _NECK, _HEAD = range(len(_TRUNK))
# A collar is the joint before its shoulder, and a toe the one after its ankle.
BODY = Humanoid(_PELVIS, _CHEST, _HEAD, arms=((6, 7, 8), (14, 15, 16)), legs=((9, 10, 11), (17, 18, 19)))
_BODY_JOINTS = len(_TRUNK) + len(SIDES) * len(_ARM + _LEG)
FINGER_JOINTS = 3

_BENDS = (0.25, 0.7)  # radians: that of a straight limb's own build, and one that clearly shows the hinge's axis
_FOOT_ANGLES = (0.6, 0.9)  # likewise from the shin to the toes, as a pointed foot also turns in or out
_AGREEING = (-0.5, 0.2)  # cosines between a knee and its foot: when it is overstretched, and when it is bent
_ANKLE_ROLL = 0.45  # radians by which a foot may roll from its shin to lie level
_SOLE_DOWN = (0.3, 0.7)  # cosines of a foot's tilt: at which it cannot be stood on, and at which it can
_FAINTLY = 1e-3  # a weight that counts only beside a vector of no length
_LAST_BEND = 2 / 3  # of a finger's middle joint; one tendon bends both


class Build(NamedTuple):
    """Radians by which a skeleton's bones lean forward, and its toes point outward, when it stands straight."""

    pelvis_lean: float = 0.0  # from between the hips to the spine's first joint
    chest_lean: float = 0.0
    neck_lean: float = 0.0
    toe_out: float = 0.0


def names_and_parents(has_fingers: bool) -> tuple[list[str], list[int]]:
    """The figure's joints, in order."""
    chains = [(-1, list(_TRUNK))]
    chains += [
        (root, [f"{side}_{name}" for name in limb]) for side in SIDES for root, limb in ((_CHEST, _ARM), (0, _LEG))
    ]
    for side, arm in zip(SIDES, BODY.arms, strict=True) if has_fingers else ():
        chains += [(arm[2], [f"{side}_{finger}{joint + 1}" for joint in range(FINGER_JOINTS)]) for finger in FINGERS]
    names, parents = list[str](), list[int]()
    for root, chain in chains:
        parents += [root, *range(len(names), len(names) + len(chain) - 1)]
        names += chain
    return names, parents


class StickFigure:
    """`points` is (frames, joints, 3), in the order of `names_and_parents`. `up` is in their axes."""

    def __init__(self, points: Array, build: Build, up: Vector) -> None:
        self._points = points
        self._build = build
        self._up = up
        # A straight limb does not show how it is twisted, but the frames before and after do.
        pelvis, chest = self._pelvis_and_chest(points)
        self._arm_twists = [_arm_twist(points, chest, side) for side in range(len(SIDES))]
        self._leg_twists = [_leg_twist(points, pelvis, side, build.toe_out) for side in range(len(SIDES))]

    def poses(self, frames: Array) -> Poses:
        """The poses in the frames with these numbers. The toes are moved to straight ahead of the ankles."""
        points = self._points[frames]
        poses = Poses(points, np.empty((*points.shape, 3)))
        turns = poses.rotations.swapaxes(0, 1)  # a view, by bone
        turns[_PELVIS], turns[_CHEST] = self._pelvis_and_chest(points)
        turns[_SPINE] = _swung(turns[_PELVIS], UP, poses.vector(_SPINE, _CHEST))
        neck = from_rotation_vector(self._build.neck_lean * LEFT) @ UP
        turns[_NECK] = turns[_HEAD] = _swung(turns[_CHEST], neck, poses.vector(_NECK, _HEAD))
        for side, (shoulder, elbow, wrist) in enumerate(BODY.arms):
            along = OUTWARD[side] * LEFT
            turns[shoulder - 1] = turns[_CHEST]
            turns[shoulder] = _upper_arm(points, turns[_CHEST], side) @ _about(along, self._arm_twists[side][frames])
            turns[elbow] = turns[wrist] = _swung(turns[shoulder], along, poses.vector(elbow, wrist))
            if points.shape[1] > _BODY_JOINTS:
                _turn_hand(poses, side)
        for side, (hip, knee, ankle) in enumerate(BODY.legs):
            turns[hip] = _thigh(points, turns[_PELVIS], side) @ _about(-UP, self._leg_twists[side][frames])
            turns[knee] = _swung(turns[hip], -UP, poses.vector(knee, ankle))
            self._turn_foot(poses, side)
        return poses

    def _pelvis_and_chest(self, points: Array) -> tuple[Array, Array]:
        """Each is rigid with the three joints that it carries. Where those coincide, the next ones decide."""
        left_hip, right_hip = (points[:, leg[0]] for leg in BODY.legs)
        left, right = (points[:, arm[0] - 1] + _FAINTLY * points[:, arm[0]] for arm in BODY.arms)
        hips = (left_hip + right_hip) / 2
        trunk = _FAINTLY * (points[:, _NECK] - hips)
        pelvis = _from_y_and_z(left_hip - right_hip, points[:, _SPINE] - hips + trunk)
        chest = _from_y_and_z(left - right, points[:, _NECK] - points[:, _CHEST] + trunk)
        leans = self._build.pelvis_lean, self._build.chest_lean
        return pelvis @ from_rotation_vector(-leans[0] * LEFT), chest @ from_rotation_vector(-leans[1] * LEFT)

    def _turn_foot(self, poses: Poses, side: int) -> None:
        """It points at its toe. Its roll does not show, so it is as level as the ankle allows."""
        _, knee, ankle = BODY.legs[side]
        toes, shin = poses.vector(ankle, ankle + 1), poses.rotations[:, knee]
        ahead = from_rotation_vector(OUTWARD[side] * self._build.toe_out * UP) @ FORWARD
        foot = _swung(shin, ahead, toes)
        up = self._up @ foot  # in the foot's axes
        roll = np.arctan2(-up[:, 1], up[:, 2]).clip(-_ANKLE_ROLL, _ANKLE_ROLL) * _share(up[:, 2], _SOLE_DOWN)
        poses.rotations[:, ankle] = poses.rotations[:, ankle + 1] = foot = foot @ _about(ahead, roll)
        poses.positions[:, ankle + 1] += np.linalg.norm(toes, axis=1, keepdims=True) * (foot @ (FORWARD - ahead))


def _upper_arm(points: Array, chest: Array, side: int) -> Array:
    """Untwisted. It swings from the middle of its range, so that the direction where a swing flips is out of reach."""
    (shoulder, elbow, _), along = BODY.arms[side], OUTWARD[side] * LEFT
    return _swung(chest @ swing(along, along + FORWARD - UP), along, points[:, elbow] - points[:, shoulder])


def _thigh(points: Array, pelvis: Array, side: int) -> Array:
    """Likewise."""
    hip, knee, _ = BODY.legs[side]
    return _swung(pelvis @ swing(-UP, FORWARD - UP), -UP, points[:, knee] - points[:, hip])


def _arm_twist(points: Array, chest: Array, side: int) -> Array:
    """An elbow bends forward."""
    _, elbow, wrist = BODY.arms[side]
    forearm = points[:, wrist] - points[:, elbow]
    return _filled(*_twist_toward(_upper_arm(points, chest, side), OUTWARD[side] * LEFT, forearm))


def _leg_twist(points: Array, pelvis: Array, side: int, toe_out: float) -> Array:
    """A knee bends backward, and a straight leg faces as its foot does."""
    (_, knee, ankle), thigh = BODY.legs[side], _thigh(points, pelvis, side)
    shin = _swung(thigh, -UP, points[:, ankle] - points[:, knee])
    toes = points[:, ankle + 1] - points[:, ankle]
    by_foot = _filled(*_twist_toward(shin, -UP, toes, _FOOT_ANGLES)) + OUTWARD[side] * toe_out
    by_knee, trust = _twist_toward(thigh, -UP, points[:, knee] - points[:, ankle])
    return _blended(by_foot, by_knee, trust * _share(np.cos(by_knee - by_foot), _AGREEING))


def _twist_toward(
    rotations: Array, axis: Vector, vectors: Array, bends: tuple[float, float] = _BENDS
) -> tuple[Array, Array]:
    """The angle about a bone's own axis that turns its x toward each vector, and from 0 to 1 how clearly it shows."""
    local = np.einsum("fij,fi->fj", rotations, directions(vectors))
    ahead, aside = local @ FORWARD, local @ np.cross(axis, FORWARD)
    return np.arctan2(aside, ahead), _share(np.hypot(ahead, aside), np.sin(bends))


def _filled(angles: Array, trust: Array) -> Array:
    """Where an angle is not trusted, it goes evenly from the last that is to the next."""
    known = np.flatnonzero(trust == 1)
    between = np.interp(np.arange(len(angles)), known, np.unwrap(angles[known])) if len(known) else 0 * angles
    return _blended(between, angles, trust)


def _blended(start: Array, end: Array, share: Array) -> Array:
    """Between two angles. As directions they pass through no jump where they are opposite and the share is small."""
    return np.asarray(np.angle((1 - share) * np.exp(1j * start) + share * np.exp(1j * end)))


def _turn_hand(poses: Poses, side: int) -> None:
    wrist, along = BODY.arms[side][2], OUTWARD[side] * LEFT
    knuckles = [_BODY_JOINTS + FINGER_JOINTS * (side * len(FINGERS) + finger) for finger in range(len(FINGERS))]
    _, index, middle, _, little = knuckles
    leftward = OUTWARD[side] * poses.vector(wrist, middle)
    hand = poses.rotations[:, wrist] = _from_y_and_z(leftward, np.cross(poses.vector(little, index), leftward))
    for first in knuckles:
        near = poses.rotations[:, first] = _swung(hand, along, poses.vector(first, first + 1))
        far = poses.rotations[:, first + 1] = _swung(near, along, poses.vector(first + 1, first + 2))
        bend = Rotations.from_matrix(near.swapaxes(1, 2) @ far).as_rotvec()
        poses.rotations[:, first + 2] = far @ Rotations.from_rotvec(_LAST_BEND * bend).as_matrix()


def _swung(rotations: Array, axis: Vector, vectors: Array) -> Array:
    """Each rotation, turned the shortest way until its own `axis` lies along the vector."""
    local = np.einsum("fij,fi->fj", rotations, vectors)
    normals = np.cross(axis, local)
    angles = np.arctan2(np.linalg.norm(normals, axis=1), local @ axis)
    return np.asarray(rotations @ _about(directions(normals), angles))


def _about(axes: Array, angles: Array) -> Array:
    return np.asarray(Rotations.from_rotvec(axes * angles[:, None]).as_matrix())


def _from_y_and_z(y: Array, z: Array) -> Array:
    y, x = directions(y), directions(np.cross(y, z))
    return np.stack((x, y, np.cross(x, y)), axis=-1)


def _share(values: Array, ends: Array | tuple[float, float]) -> Array:
    return np.asarray(np.interp(values, ends, (0, 1)))
