"""The files that trainers of motion-tracking controllers read. docs/training-data.md says how each was checked."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import numpy as np

from ik_node.geometry.rotations import W_FIRST, W_LAST, Array
from ik_node.model.model import Model
from ik_node.model.tree import BASE_BODY, joint_moving
from ik_node.trajectory.trajectory import Trajectory, continuous, quaternions_of


def _tracking(motion: Trajectory, rate: float, joints: list[int], links: list[str], at_centres: bool) -> dict[str, Any]:
    """With `at_centres`, a link's linear velocity is that of the centre of mass of its rigid body."""
    sites = list(map(motion.model.site, links))

    def of_bodies(piece: Trajectory) -> dict[str, Array]:
        poses = piece.poses(sites)
        moving = piece.body_centres[:, [site.body for site in sites]] if at_centres else poses[..., :3, 3]
        arrays = {
            "body_pos_w": poses[..., :3, 3],
            "body_quat_w": quaternions_of(poses)[..., W_FIRST],
            "body_lin_vel_w": piece.rate_of(moving),
            "body_ang_vel_w": piece.angular_velocity(poses[..., :3, :3]),
        }
        return {key: each.astype(np.float32) for key, each in arrays.items()}

    bodies = motion.derived(of_bodies)
    for quaternions in bodies["body_quat_w"].swapaxes(0, 1):
        quaternions[:] = continuous(quaternions[:, W_LAST])[:, W_FIRST]
    return {
        "fps": [round(rate) if rate % 1 == 0 else rate],
        "joint_pos": motion.positions[:, joints],
        "joint_vel": motion.velocities[:, joints],
        **bodies,
        "joint_names": [motion.model.joint_names[joint] for joint in joints],
        "body_names": links,
        **motion.beside,
    }


def _beyondmimic(motion: Trajectory, rate: float, joints: list[int]) -> dict[str, Any]:
    """Isaac Lab merges fixed links, and gives the velocity of each body's centre of mass."""
    tree = motion.model.tree
    links = [tree.base_link, *(tree.joints[joint].child for joint in joints)]
    return _tracking(motion, rate, joints, links, at_centres=True)


def _mjlab(motion: Trajectory, rate: float, joints: list[int]) -> dict[str, Any]:
    return _tracking(motion, rate, joints, motion.model.tree.bodies, at_centres=False)


def _holosoma(motion: Trajectory, rate: float, joints: list[int]) -> dict[str, Any]:
    """It finds bodies by name, so it gets every link. Its joints' arrays are MuJoCo's qpos and qvel."""
    tree = motion.model.tree
    arrays = _tracking(motion, rate, joints, [link for link in tree.links if tree.site(link).body], at_centres=True)
    twists = motion.derived(lambda piece: {"base": _base_twists(piece)})["base"]
    arrays["joint_pos"] = np.hstack((motion.q[:, :3], _base_quaternions(motion), arrays["joint_pos"]))
    return arrays | {"joint_vel": np.hstack((twists, arrays["joint_vel"]))}


def _base_twists(motion: Trajectory) -> Array:
    linear, angular = motion.base_velocity
    return np.hstack((linear, motion.in_base(angular)))


def _protomotions(motion: Trajectory, rate: float, joints: list[int]) -> dict[str, Any]:
    base = {"base_frame_pos": motion.q[:, :3], "base_frame_wxyz": _base_quaternions(motion)}
    names = [motion.model.joint_names[joint] for joint in joints]
    return {"fps": rate, **base, "joint_angles": motion.positions[:, joints], "joint_names": names, **motion.beside}


def _base_quaternions(motion: Trajectory) -> Array:
    return continuous(motion.q[:, 3:7])[:, W_FIRST]


def _breadth_first(model: Model) -> list[int]:
    """Isaac Lab's order: by depth, with a body's children in the order of their joints' names."""
    tree, bodies = model.tree, [BASE_BODY]
    for body in bodies:
        bodies += sorted(tree.children(body), key=lambda child: tree.joint_of(child).name)
    return list(map(joint_moving, bodies[1:]))


class TrainerLayout(NamedTuple):
    """What a trainer reads. One that has no `arrays` is GMR's pickle."""

    rates: dict[str, float]  # Hz, by extension. The first is the usual one.
    arrays: Callable[[Trajectory, float, list[int]], dict[str, Any]] | None = None
    order: Callable[[Model], list[int]] | None = None  # of the joints in its arrays, where that is not the model's


LAYOUTS = {
    "beyondmimic": TrainerLayout({"npz": 50.0, "csv": 30.0}, _beyondmimic, _breadth_first),
    "mjlab": TrainerLayout({"npz": 50.0, "csv": 30.0}, _mjlab),
    "holosoma": TrainerLayout({"npz": 50.0}, _holosoma),
    "protomotions": TrainerLayout({"npz": 30.0}, _protomotions),
    "gmr": TrainerLayout({"pkl": 30.0}),
}


def write_arrays(path: Path, name: str, arrays: dict[str, Any]) -> None:
    """In single precision, as trainers use them. The first array names the layout, and marks the file as ours.

    Each is taken out of `arrays` as it is written, so that those of a long clip are not all in memory at once.
    """
    with ZipFile(path, "w") as archive:
        for key in ("ik_node_layout", *arrays):
            each = arrays.pop(key, name)
            is_double = isinstance(each, np.ndarray) and each.dtype == float
            with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                np.save(file, np.asarray(each, np.float32 if is_double else None))
