"""Chooses a format by its extension."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ik_node.errors import InputError, SettingsError, unknown
from ik_node.export.glb import write_glb
from ik_node.export.gmr import write_gmr
from ik_node.export.joint_table import write_table
from ik_node.export.npz import write_npz
from ik_node.export.samples import Sample, at_rate
from ik_node.extras import require_extra
from ik_node.formats.output import draft_of
from ik_node.model.model import Model
from ik_node.schema import setting

FORMATS = ("csv", "npz", "pkl", "mcap", "db3", "glb")
# Any other name gets a table, but under one of these it would be taken for something else.
_MISLEADING = ("bag", "pickle", "npy", "json", "bvh", "fbx", "xlsx", "h5", "gltf", "vrm")


@dataclass(frozen=True)
class OutputSettings:
    rate: float | None = setting(
        None, "Write this many samples a second. The default is one for each frame.", within=(1, 2000)
    )
    joints: tuple[str, ...] = setting(
        (), "Write these joints, in this order. The default is all, from the root outward."
    )
    vmc: str = setting("", "Stream a character's pose to this HOST or HOST:PORT, from the node and the viewer.")


def write_motion(
    path: Path, samples: Iterable[Sample], model: Model, settings: OutputSettings, world: str = "world"
) -> None:
    """Whole or not at all: an error raised by `samples` leaves what was there."""
    kind, joints = path.suffix.lower().lstrip("."), chosen_joints(model, settings)
    if kind in _MISLEADING:
        raise InputError(f"cannot write {path}: {unknown('format', kind, FORMATS)}")
    if settings.rate:
        samples = at_rate(samples, settings.rate, model)
    with draft_of(path) as draft:
        if kind in ("mcap", "db3"):
            require_extra("bags", "rosbags")
            from ik_node.export.bag import write_bag

            write_bag(draft, samples, model, joints, world)
        elif kind == "glb":
            write_glb(draft, samples, model)
        elif kind == "pkl":
            write_gmr(draft, samples, model, joints, settings.rate)
        else:
            (write_npz if kind == "npz" else write_table)(draft, samples, model, joints)


def chosen_joints(model: Model, settings: OutputSettings) -> list[int]:
    if repeated := [name for name in settings.joints if settings.joints.count(name) > 1]:
        raise SettingsError(f"output.joints has {repeated[0]} twice")
    return list(map(model.joint_index, settings.joints or model.joint_names))
