"""Stands a character up facing +x, and straightens it into a T-pose, whatever its rest pose and its bones' rolls."""

import numpy as np

from ik_node.geometry.rotations import (
    FORWARD,
    IDENTITY,
    LEFT,
    UP,
    Array,
    Rotation,
    Vector,
    across,
    angle_about,
    cross,
    from_rotation_vector,
    length,
    swing,
    unit,
)
from ik_node.model.avatar.body_map import BodyMap
from ik_node.model.roles import OUTWARD

FROM_GLTF = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])  # there, a model faces +z, with +y up
_BENT = 0.25  # the sine of a bend that shows which way an elbow folds


def facing(points: Array, body: BodyMap) -> Rotation:
    """From the file's axes to forward, left and up."""
    (left_hip, _, left_ankle), (right_hip, _, right_ankle) = body.legs
    height = points[body.neck[-1]] - (points[left_ankle] + points[right_ankle]) / 2
    up = np.where(np.arange(3) == np.abs(height).argmax(), np.sign(height), 0)
    left = unit(across(points[left_hip] - points[right_hip] + points[body.arms[0][0]] - points[body.arms[1][0]], up))
    return np.array([cross(left, up), left, up])


def t_pose(points: Array, parents: list[int], body: BodyMap | None, is_t_pose: bool) -> tuple[Array, Array]:
    """How each bone must turn from rest, and where its joint then is. `is_t_pose` trusts the rest pose's rolls."""
    chosen = _limb_turns(points, body, is_t_pose) if body else {}
    turns, places = np.tile(IDENTITY, (len(points), 1, 1)), points.copy()
    for bone, parent in enumerate(parents[1:], 1):
        turns[bone] = chosen.get(bone, turns[parent])
        places[bone] = places[parent] + turns[parent] @ (points[bone] - points[parent])
    return turns, places


def _limb_turns(points: Array, body: BodyMap, is_t_pose: bool) -> dict[int, Rotation]:
    turns = {}
    for outward, arm, leg, fingers in zip(OUTWARD, body.arms, body.legs, body.fingers, strict=True):
        along = outward * LEFT
        upper, lower = _directions(points, arm)
        turn = swing(upper, along)
        if not is_t_pose and length(cross(upper, lower)) > _BENT:
            turn = _rolled(turn, along, lower)
        turns[arm[0]] = turn
        turns[arm[1]] = turn = swing(turn @ lower, along) @ turn
        knuckles = points[[bones[0] for name, bones in fingers.items() if name != "thumb"]]
        if not is_t_pose and len(knuckles) > 1:
            turn = _rolled(turn, along, knuckles[0] - knuckles[-1])
            turns[arm[2]] = swing(across(turn @ (knuckles.mean(0) - points[arm[2]]), FORWARD), along) @ turn

        upper, lower = _directions(points, leg)
        turns[leg[0]] = turn = swing(upper, -UP)
        turns[leg[1]], turns[leg[2]] = swing(turn @ lower, -UP) @ turn, IDENTITY  # a foot is drawn flat
    return turns


def _directions(points: Array, limb: tuple[int, int, int]) -> tuple[Vector, Vector]:
    upper, lower = np.diff(points[list(limb)], axis=0)
    if min(length(upper), length(lower)) < 1e-4:
        raise ValueError("one of its limbs has no length")
    return unit(upper), unit(lower)


def _rolled(turn: Rotation, axis: Vector, way: Vector) -> Rotation:
    """Turned further about the axis, until this way of the rest pose points forward."""
    return np.asarray(from_rotation_vector(axis * angle_about(axis, turn @ way, FORWARD)) @ turn)
