"""A table with things to pick up, sized to a humanoid that stands before it: fixed, or else a few steps away."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ik_node.errors import ModelError
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import to_roll_pitch_yaw
from ik_node.model.anatomy import Anatomy
from ik_node.model.hands import hands_of
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.shapes import Shape

_ELBOW_BEND = 1.7  # radians, at rest, which holds the hands over the table
_BELOW_ELBOWS, _NEAR_EDGE = 0.11, 0.17  # metres: of the top, and of its edge from the shoulders
_WALK_UP = 0.5  # metres that a robot on its own feet starts from its place at the table
_TOP, _LEG = np.array([0.6, 1.1, 0.03]), 0.04  # metres
GIVE = 0.025  # metres by which the solver's table is lower. Hands are fatter to it than they are, and must get close.
_CUBE, _CAN, _MAT = np.full(3, 0.045), np.array([0.02, 0.02, 0.09]), np.array([0.11, 0.11, 0.001])
_WOOD, _RED, _GREEN, _BLUE = (0.72, 0.58, 0.42, 1), (0.85, 0.1, 0.1, 1), (0.15, 0.6, 0.25, 1), (0.15, 0.3, 0.85, 1)


class Table(NamedTuple):
    """In the frame of a fixed base, or else in the world."""

    floor: float  # its height
    fixed: list[Shape]  # the top is the first
    loose: dict[str, Shape]


def table_for(model: Model) -> Table:
    """The cube and the mat are within the right hand's reach, and the can within the left's."""
    anatomy, size = _anatomy(model), measure(model)
    chest = model.kinematics(model.neutral()).pose(anatomy.chest).position
    surface = Pose(chest, anatomy.facing) @ Pose(np.array([0, 0, -size.upper_arm - _BELOW_ELBOWS]))
    height = size.hip_height + size.trunk - size.upper_arm - _BELOW_ELBOWS
    if model.floating:  # it starts with its arms down, which must clear the table as they rise
        surface = Pose(np.array([_WALK_UP, 0, height]))
    reach = size.forearm + float(np.linalg.norm(next(iter(hands_of(model).values())).grasp))

    def shape(kind: str, sides: np.ndarray, x: float, y: float, bottom: float, colour: tuple[float, ...]) -> Shape:
        return Shape(kind, sides, surface @ Pose(np.array([x, y, bottom + sides[2] / 2])), colour)

    middle, leg = _NEAR_EDGE + _TOP[0] / 2, np.array([_LEG, _LEG, height - _TOP[2]])
    corners = [(_TOP[:2] / 2 - _LEG) * (x, y) for x in (-1, 1) for y in (-1, 1)]
    fixed = [
        shape("box", _TOP, middle, 0, -_TOP[2], _WOOD),
        shape("box", _MAT, reach, -0.15 * size.shoulder, 0, _GREEN),
    ]
    fixed += [shape("box", leg, middle + x, y, -height, _WOOD) for x, y in corners]
    cube, can = (
        shape("box", _CUBE, reach, -size.shoulder, 0, _RED),
        shape("cylinder", _CAN, reach, size.shoulder, 0, _BLUE),
    )
    return Table(float(surface.position[2] - height), fixed, {"cube": cube, "can": can})


def table_values(model: Model) -> dict[str, Any]:
    """The settings with which the arms rest over the table and keep out of it, by dotted name."""
    top = table_for(model).fixed[0]
    top = replace(top, origin=top.origin @ Pose(np.array([0, 0, -GIVE])))
    obstacle = {"position": top.origin.position.tolist(), "size": top.size.tolist()}
    obstacle["turn"] = to_roll_pitch_yaw(top.origin.rotation).tolist()
    values: dict[str, Any] = {f"collision.obstacles.table.{name}": value for name, value in obstacle.items()}
    for arm in _anatomy(model).arms:
        bent = np.clip(arm.straight + arm.flexion * _ELBOW_BEND, *(ends[arm.hinge] for ends in model.limits.stated))
        values[f"model.joints.{model.joint_names[arm.hinge]}.preferred"] = float(bent)
    return values | {"model.base": "fixed"}


def _anatomy(model: Model) -> Anatomy:
    if not (model.anatomy and model.anatomy.arms and hands_of(model)):
        raise ModelError(f"the table needs a humanoid with a hand or a gripper that closes, and {model.name} has none")
    if not any(len(model.tree.surface(body)) for hand in hands_of(model).values() for body in hand.bodies):
        raise ModelError(
            f"the fingers of {model.name} have no shapes, or their meshes were not found, so they could hold nothing"
        )
    return model.anatomy
