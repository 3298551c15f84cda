"""Writes numpy arrays. docs/files.md has their conventions."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.roles import SIDES
from ik_node.trajectory.trajectory import Trajectory, quaternions_of


def write_npz(path: Path, motion: Trajectory, joints: list[int]) -> None:
    """Writes the base, these joints, every link and the foot contacts over time, in SI units and the world frame."""
    model = motion.model
    named: dict[str, Any] = {"joint_names": np.array([model.joint_names[joint] for joint in joints], str)}
    named |= {"link_names": model.tree.links, "contact_names": [f"{side}_foot" for side in SIDES]}
    named |= motion.derived(lambda piece: _arrays(piece, joints))
    named |= motion.beside
    with path.open("wb") as file:
        np.savez(file, **named)


def is_our_npz(path: Path) -> bool:
    """Whether `write_npz` or a layout wrote it, by the names of its first arrays."""
    with ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
    return names[:4] == ["joint_names", "link_names", "contact_names", "time"] or names[0] == "ik_node_layout"


def _arrays(motion: Trajectory, joints: list[int]) -> dict[str, Array]:
    links = motion.poses(list(map(motion.model.site, motion.model.tree.links)))
    return {
        "time": motion.times,
        "base_position": motion.q[:, :3],
        "base_quaternion": motion.q[:, 3:7],
        "base_velocity": np.hstack(list(map(motion.in_base, motion.base_velocity))),
        "joint_positions": motion.positions[:, joints],
        "joint_velocities": motion.velocities[:, joints],
        "link_positions": links[..., :3, 3],
        "link_quaternions": quaternions_of(links),
        "contacts": motion.contacts,
    }
