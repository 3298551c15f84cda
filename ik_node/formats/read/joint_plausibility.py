"""Refuses a joint table that is in other units than it is being read in. Its result would be silently wrong."""

import math
from itertools import islice

import numpy as np

from ik_node.formats.read.joint_table import JointTable
from ik_node.formats.read.plausibility import FRAMES, HIGHEST, LENGTH_ADVICE, refuse, size_of, time_problem
from ik_node.formats.read.recording import InputSettings
from ik_node.frame import BASE_NAMES
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import LARGEST_NUMBER
from ik_node.model.model import Model

_FAR_OUT = 0.5  # radians or metres past a range, which no rounding or careless pose explains
_NEAREST = 0.04  # model sizes from the origin, of a base


def check_joints(table: JointTable, model: Model, settings: InputSettings) -> None:
    """Raises an InputError that names the setting to change. A joint that is merely out of range passes."""
    if opening := list(islice(table, FRAMES)):
        values = np.nan_to_num([list(frame.joints.values()) for frame in opening], posinf=0, neginf=0)
        columns = dict(zip(table.columns, np.clip(values, -LARGEST_NUMBER, LARGEST_NUMBER).T, strict=True))
        problem = time_problem(opening, settings.time) or _joint_problem(columns, model)
        refuse(str(table.path), problem or _base_problem(columns, table, model))


def _joint_problem(columns: dict[str, Array], model: Model) -> str:
    """It goes by the upper quartile of each joint, so that a few bad rows are left for `check` to place."""
    revolute, far_out = 0, {}
    for joint in model.tree.joints:
        if joint.name not in columns or not (values := columns[joint.name]).any():
            continue
        excess = float(np.percentile(np.maximum(joint.lower - values, values - joint.upper).clip(0), 75))
        peak = float(values[np.abs(values).argmax()])
        if joint.kind == "prismatic":
            if excess > max(_FAR_OUT, 2 * (joint.upper - joint.lower)):
                return f"{joint.name} is at {peak:g} m, far outside its range. {LENGTH_ADVICE}"
        else:
            revolute += 1
            if excess > _FAR_OUT:
                far_out[joint.name] = peak
    worst = max(far_out, key=lambda name: abs(far_out[name]), default="")
    if worst and (abs(far_out[worst]) > math.tau or len(far_out) > max(revolute / 3, 2)):
        advice = "If it is in degrees, set input.angle to deg"
        return f"{worst} is at {far_out[worst]:g} radians, far outside its range. {advice}"
    return ""


def _base_problem(columns: dict[str, Array], table: JointTable, model: Model) -> str:
    if BASE_NAMES[0] not in columns:
        return ""
    size, height = size_of(model), float(np.median(columns["base.z"]))
    if abs(height) > HIGHEST * size:
        return f"its base is {height:.0f} m high. {LENGTH_ADVICE}"
    # The setting may be meant for the trackers, with a layer in metres beside them.
    if model.floating and 0 < height < _NEAREST * size < height / table.factors["base.z"] < 2 * size:
        return f"its base is {height:.2g} m high. If it is in metres, name its columns as `base.z (m)`"
    return ""
