"""A pose as versioned YAML."""

import math
from pathlib import Path

import yaml

from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.io.output import whole_file
from ik_node.io.yaml_file import read_yaml
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model

VERSION = 1


def save_pose(configuration: Configuration, model: Model, path: Path) -> None:
    q = configuration.q.round(7).tolist()
    with whole_file(path) as file:
        yaml.safe_dump(
            {"version": VERSION, "base": q[:7], "joints": dict(zip(model.joint_names, q[7:], strict=True))},
            file,
            sort_keys=False,
        )


def load_pose(path: Path, model: Model) -> Configuration:
    """A joint that it does not name is at zero."""
    content, positions = read_yaml(path), model.neutral().positions.copy()
    try:
        if content["version"] != VERSION:
            raise ValueError(f"its version is {content['version']!r}, and this release reads {VERSION}")
        for name, position in content["joints"].items():
            positions[model.joint_index(str(name))] = float(position)
        base = Pose.from_values([float(value) for value in content["base"]])
        if base is None or not math.isfinite(positions.sum()):
            raise ValueError("it needs finite numbers, and a unit quaternion in its base")
    except KeyError as error:
        raise InputError(f"{path} is not a whole pose: it has no {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is not a usable pose: {error}") from None
    return Configuration.of(base, model.limits.clipped(positions))
