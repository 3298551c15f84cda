"""Writes numpy arrays. docs/files.md has their conventions."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pinocchio as pin

from ik_node.io.write.samples import Sample, with_velocities
from ik_node.io.write.spool import spooled
from ik_node.model.model import Model
from ik_node.model.roles import SIDES


def write_npz(path: Path, samples: Iterable[Sample], model: Model, joints: list[int]) -> None:
    """Writes the base, these joints, every link and the foot contacts over time, in SI units and the world frame."""
    names: dict[str, Any] = {"joint_names": np.array([model.joint_names[joint] for joint in joints], str)}
    names |= {"link_names": model.tree.links, "contact_names": [f"{side}_foot" for side in SIDES]}
    with spooled(_rows(samples, model, joints), path.parent) as arrays, path.open("wb") as file:
        names |= arrays
        np.savez(file, **names)


def is_our_npz(path: Path) -> bool:
    """Whether `write_npz` or a layout wrote it, by the names of its first arrays."""
    with ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
    return names[:4] == ["joint_names", "link_names", "contact_names", "time"] or names[0] == "ik_node_layout"


def _rows(samples: Iterable[Sample], model: Model, joints: list[int]) -> Iterator[dict[str, Any]]:
    kinematics, sites = model.kinematics(model.neutral()), list(map(model.site, model.tree.links))
    for (time, configuration, contacts), velocity in with_velocities(samples, model):
        kinematics.update(configuration)
        links = np.array([pin.SE3ToXYZQUAT(kinematics.placement(site)) for site in sites])
        yield {
            "time": float(time),
            "base_position": configuration.q[:3],
            "base_quaternion": configuration.q[3:7],
            "base_velocity": velocity[:6],
            "joint_positions": configuration.positions[joints],
            "joint_velocities": velocity[6:][joints],
            "link_positions": links[:, :3],
            "link_quaternions": links[:, 3:],
            "contacts": contacts,
        }
