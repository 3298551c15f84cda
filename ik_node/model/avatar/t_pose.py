"""Stands a character up facing +x, and straightens it into a T-pose, whatever its rest pose and its bones' rolls."""

import numpy as np

from ik_node.geometry import rotations
from ik_node.geometry.rotations import FORWARD, LEFT, UP, Array, Rotation, Vector, across, cross, length, swing, unit
from ik_node.model.avatar.body_map import BodyMap
from ik_node.model.roles import OUTWARD

FROM_GLTF = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])  # there, a model faces +z, with +y up
_BENT = 0.25  # the sine of a bend that shows which way an elbow folds


def facing(points: Array, body: BodyMap) -> Rotation:
    """The rotation from the file's axes to forward, left and up, judged from the joints' `points` at rest."""
    (left_hip, _, left_ankle), (right_hip, _, right_ankle) = body.legs
    up = rotations.nearest_axis(points[body.neck[-1]] - (points[left_ankle] + points[right_ankle]) / 2)
    left = unit(across(points[left_hip] - points[right_hip] + points[body.arms[0][0]] - points[body.arms[1][0]], up))
    return np.array([cross(left, up), left, up])


def t_pose(points: Array, parents: list[int], body: BodyMap | None, is_t_pose: bool) -> tuple[Array, Array]:
    """Each bone's rotation from rest to a T-pose, and where its joint then is. `is_t_pose` trusts the rest rolls."""
    chosen = _limb_rotations(points, body, is_t_pose) if body else {}
    to_t_pose, moved = np.tile(np.eye(3), (len(points), 1, 1)), points.copy()
    for bone, parent in enumerate(parents[1:], 1):
        to_t_pose[bone] = chosen.get(bone, to_t_pose[parent])
        moved[bone] = moved[parent] + to_t_pose[parent] @ (points[bone] - points[parent])
    return to_t_pose, moved


def _limb_rotations(points: Array, body: BodyMap, is_t_pose: bool) -> dict[int, Rotation]:
    to_t_pose = {}
    for outward, arm, leg, fingers in zip(OUTWARD, body.arms, body.legs, body.fingers, strict=True):
        along = outward * LEFT
        upper, lower = _directions(points, arm)
        rotation = swing(upper, along)
        if not is_t_pose and length(cross(upper, lower)) > _BENT:
            rotation = _rolled(rotation, along, lower)
        to_t_pose[arm[0]] = rotation
        to_t_pose[arm[1]] = rotation = swing(rotation @ lower, along) @ rotation
        knuckles = points[[bones[0] for name, bones in fingers.items() if name != "thumb"]]
        if not is_t_pose and len(knuckles) > 1:
            rotation = _rolled(rotation, along, knuckles[0] - knuckles[-1])
            to_t_pose[arm[2]] = swing(across(rotation @ (knuckles.mean(0) - points[arm[2]]), FORWARD), along) @ rotation

        upper, lower = _directions(points, leg)
        to_t_pose[leg[0]] = rotation = swing(upper, -UP)
        to_t_pose[leg[1]] = swing(rotation @ lower, -UP) @ rotation
        to_t_pose[leg[2]] = np.eye(3)  # a foot is drawn flat
    return to_t_pose


def _directions(points: Array, limb: tuple[int, int, int]) -> tuple[Vector, Vector]:
    upper, lower = np.diff(points[list(limb)], axis=0)
    if min(length(upper), length(lower)) < 1e-4:
        raise ValueError("one of its limbs has no length")
    return unit(upper), unit(lower)


def _rolled(rotation: Rotation, axis: Vector, direction: Vector) -> Rotation:
    """The rotation, continued about the axis until this direction of the rest pose points forward."""
    angle = rotations.angle_about(axis, rotation @ direction, FORWARD)
    return np.asarray(rotations.from_rotation_vector(axis * angle) @ rotation)
