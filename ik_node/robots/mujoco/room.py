"""A room for a humanoid that walks: a box on the floor ahead, a low table to its left, and the practice table."""

from dataclasses import replace
from typing import Any

import numpy as np

from ik_node.geometry.place import Place
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.model.shapes import Shape
from ik_node.robots.mujoco.table import GIVE, Table, table_for

_TABLE, _LOW_TABLE = Place(0.6 - 0.6j, -np.pi / 2), Place(0.6 + 0.6j, np.pi / 2)  # from which each is seen ahead
_LOWER = 0.5  # leg lengths
_BOX_AHEAD, _BOX = 1.1, np.array([0.16, 0.22, 0.24])  # metres
_CARDBOARD = 0.85, 0.62, 0.2, 1


def room_for(model: Model) -> Table:
    """In the world. The robot starts at its origin."""
    table, drop = table_for(model.with_base("floating")), _LOWER * measure(model).leg
    top, _, *legs = table.fixed
    low = [_moved(top, Pose(-UP * drop))]
    low += [replace(_moved(leg, Pose(-UP * drop / 2)), size=leg.size - UP * drop) for leg in legs]
    fixed = [_moved(shape, _TABLE.pose()) for shape in table.fixed] + [_moved(each, _LOW_TABLE.pose()) for each in low]
    box = Shape("box", _BOX, Pose(np.array([_BOX_AHEAD, 0, _BOX[2] / 2])), _CARDBOARD)
    return Table(0.0, fixed, {name: _moved(shape, _TABLE.pose()) for name, shape in table.loose.items()} | {"box": box})


def room_values(model: Model) -> dict[str, Any]:
    """The settings that declare each table as an obstacle, from the floor up, by dotted name."""
    values: dict[str, Any] = {}
    fixed = room_for(model).fixed
    tops = [shape for shape in fixed if np.array_equal(shape.size, fixed[0].size)]
    for name, top in zip(("table", "low_table"), tops, strict=True):
        x, y, z = top.origin.position.tolist()
        long, wide, thick = np.abs(top.origin.rotation @ top.size).tolist()
        height = z + thick / 2 - GIVE
        values[f"collision.obstacles.{name}.position"] = [x, y, height / 2]
        values[f"collision.obstacles.{name}.size"] = [long, wide, height]
    return values


def _moved(shape: Shape, motion: Pose) -> Shape:
    return replace(shape, origin=motion @ shape.origin)
