"""Chooses a format by its extension."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ik_node.errors import InputError, SettingsError
from ik_node.extras import require_extra
from ik_node.io.output import Kind, atomic_path
from ik_node.io.write.glb import is_our_glb, write_glb
from ik_node.io.write.gmr import is_our_gmr, write_gmr
from ik_node.io.write.joint_table import is_our_table, write_table
from ik_node.io.write.npz import is_our_npz, write_npz
from ik_node.io.write.samples import Sample, at_rate
from ik_node.model.model import Model
from ik_node.schema import setting

FORMATS = ("csv", "tsv", "npz", "pkl", "mcap", "db3", "glb")
_KINDS = dict.fromkeys((".csv", ".tsv", ".txt", ""), Kind("a joint table", is_our_table))
_KINDS |= {".npz": Kind("a motion", is_our_npz), ".pkl": Kind("a motion", is_our_gmr)}
_KINDS[".glb"] = Kind("an animation", is_our_glb)


@dataclass(frozen=True)
class OutputSettings:
    """The `output.*` settings: which joints to write, at what rate, and where to stream them."""

    rate: float | None = setting(
        None, "Write this many samples a second. The default is one for each frame.", within=(1, 2000)
    )
    joints: tuple[str, ...] = setting(
        (), "Write these joints, in this order. The default is all, from the root outward."
    )
    vmc: str = setting("", "Stream a character's pose to this HOST or HOST:PORT, from the node and the viewer.")


def write_motion(
    path: Path,
    samples: Iterable[Sample],
    model: Model,
    settings: OutputSettings,
    world: str = "world",
    *,
    force: bool = False,
) -> None:
    """Writes the samples in the format of the path's extension. An error from `samples` leaves what was there.

    Without `force`, it replaces only an earlier motion of the same format.
    """
    kind, suffix, joints = kind_of(path), path.suffix.lower(), chosen_joints(model, settings)
    if settings.rate:
        samples = at_rate(samples, settings.rate, model)
    with atomic_path(path, None if force else kind) as draft:
        if suffix in (".mcap", ".db3"):
            from ik_node.io.write.bag import write_bag

            try:
                write_bag(draft, samples, model, joints, world)
            except sqlite3.Error as error:
                raise InputError(f"cannot write {path}: {error}") from None
        elif suffix == ".glb":
            write_glb(draft, samples, model)
        elif suffix == ".pkl":
            write_gmr(draft, samples, model, joints, settings.rate)
        else:
            (write_npz if suffix == ".npz" else write_table)(draft, samples, model, joints)


def kind_of(path: Path) -> Kind:
    """The kind of output that a name asks for. Raises if there is no such format."""
    if (suffix := path.suffix.lower()) in (".mcap", ".db3"):
        require_extra("bags", "rosbags")
        from ik_node.io.write.bag import is_our_bag

        return Kind("a bag", is_our_bag)
    if suffix not in _KINDS:
        raise InputError(f"cannot write {path}: {path.suffix} is not one of the formats {', '.join(FORMATS)}")
    return _KINDS[suffix]


def chosen_joints(model: Model, settings: OutputSettings) -> list[int]:
    """The indices of the joints in `output.joints`, in that order, or of all."""
    if repeated := [name for name in settings.joints if settings.joints.count(name) > 1]:
        raise SettingsError(f"output.joints has {repeated[0]} twice")
    return list(map(model.joint_index, settings.joints or model.joint_names))
