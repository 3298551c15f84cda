"""A pose as versioned YAML."""

import math
from pathlib import Path

import yaml

from ik_node.errors import IkError, InputError
from ik_node.formats.output import atomic_open
from ik_node.formats.yaml_file import versioned_yaml
from ik_node.geometry.pose import Pose
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model

VERSION = 1


def save_pose(configuration: Configuration, model: Model, path: Path) -> None:
    """Writes the base as x, y, z, qx, qy, qz, qw in the world, and each joint by name, in radians or metres."""
    q = configuration.q.round(7).tolist()
    content = {"version": VERSION, "base": q[:7], "joints": dict(zip(model.joint_names, q[7:], strict=True))}
    with atomic_open(path) as file:
        yaml.safe_dump(content, file, sort_keys=False)


def load_pose(path: Path, model: Model) -> Configuration:
    """Reads a file of `save_pose`, clipped to the joints' ranges. A joint that it does not name is at zero."""
    positions = model.neutral().positions.copy()
    with versioned_yaml(path, "pose", VERSION, InputError) as content:
        for name, position in content["joints"].items():
            positions[model.joint_index(str(name))] = float(position)
        base = Pose.from_values([float(value) for value in content["base"]])
        if base is None or not math.isfinite(positions.sum()):
            raise ValueError("it needs finite numbers, and a unit quaternion in its base")
    return Configuration.of(base, model.limits.clipped(positions))


def is_pose_of(path: Path, model: Model) -> bool:
    """Whether the file is a pose that names only joints of this model."""
    try:
        load_pose(path, model)
    except IkError:
        return False
    return True
