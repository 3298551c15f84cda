"""A calibration as versioned YAML."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from ik_node.errors import CalibrationError, unknown
from ik_node.formats.output import Kind, atomic_open
from ik_node.formats.read.capture import CAPTURES, Capture
from ik_node.formats.yaml_file import read_yaml, versioned_yaml
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import length
from ik_node.model.proportions import Proportions
from ik_node.model.roles import ROLES
from ik_node.operator.tracking.calibration import Calibration, Mount, exact_calibration

VERSION = 1
_BONES = (0.01, 1.0)  # metres
_FARTHEST_FLOOR = 100.0
CALIBRATION = Kind("a calibration", lambda path: read_yaml(path).keys() == {"version", "floor", "operator", "devices"})


def save_calibration(calibration: Calibration, path: str | Path, force: bool = False) -> None:
    """Writes it in metres. Without `force`, it replaces only an earlier calibration."""
    devices = {}
    for name, mount in calibration.mounts.items():
        joint = [round(value, 6) for value in mount.joint.values()]
        devices[name] = {"role": mount.role, "joint": joint, "on_shin": mount.on_shin}
    operator = {name: round(float(size), 6) for name, size in asdict(calibration.operator).items()}
    content = {"version": VERSION, "floor": round(calibration.floor, 6), "operator": operator, "devices": devices}
    with atomic_open(Path(path), None if force else CALIBRATION) as file:
        yaml.safe_dump(content, file, sort_keys=False, default_flow_style=None, width=120)


def calibration_named(name: str, shape: Proportions) -> Calibration | None:
    """What the `calibration` setting stands for. None for one that is still to be measured."""
    if name in ("auto", "t-pose"):
        return None
    if name == "exact":
        return exact_calibration(shape)
    return Capture(name).calibration if name.lower().endswith(CAPTURES) else load_calibration(name)


def load_calibration(path: str | Path) -> Calibration:
    """Reads a file of `save_calibration`. Raises a CalibrationError if it is incomplete, or not in metres."""
    if not Path(path).exists():
        raise CalibrationError(f"calibration {str(path)!r} is neither auto, t-pose, exact, nor a file")
    with versioned_yaml(Path(path), "calibration", VERSION, CalibrationError) as content:
        return _calibration(content)


def _calibration(content: dict[str, Any]) -> Calibration:
    sizes, floor = {name: float(size) for name, size in content["operator"].items()}, float(content["floor"])
    for name, size in sizes.items():
        if not _BONES[0] <= size <= _BONES[1]:
            raise ValueError(f"operator.{name} is {size:g}, which is no length of a person in metres")
    if not abs(floor) < _FARTHEST_FLOOR:
        raise ValueError(f"floor is {floor:g}")
    mounts: dict[str, Mount] = {}
    for name, device in content["devices"].items():
        role, values = device["role"], [float(value) for value in device["joint"]]
        if role not in ROLES:
            raise ValueError(unknown("role", str(role), ROLES))
        for other, mount in mounts.items():
            if mount.role == role:
                raise ValueError(f"devices {other!r} and {name!r} both have the role {role}")
        joint = Pose.from_values(values) if len(values) == 7 else None
        if joint is None or length(joint.position) > _BONES[1]:
            raise ValueError(f"the joint of {name!r} should be x, y, z in metres and a unit quaternion")
        mounts[str(name)] = Mount(role, joint, device["on_shin"] is True)
    return Calibration(Proportions(**sizes), mounts, floor)
