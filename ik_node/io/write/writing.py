"""Chooses a format by its extension."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ik_node.errors import InputError, SettingsError
from ik_node.extras import require_extra
from ik_node.geometry.rotations import Array
from ik_node.io.output import Kind, atomic_path
from ik_node.io.write.flight import with_ballistic_flight
from ik_node.io.write.glb import is_our_glb, write_glb
from ik_node.io.write.gmr import is_our_gmr, write_gmr
from ik_node.io.write.joint_table import is_our_table, write_table
from ik_node.io.write.layouts import LAYOUTS, write_arrays, write_bare_table
from ik_node.io.write.npz import is_our_npz, write_npz
from ik_node.io.write.samples import Sample, at_rate
from ik_node.io.write.trajectory import Trajectory
from ik_node.model.kinematics import Configuration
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
    layout: str = setting("none", "Write a trainer's arrays, at its rate and in its order.", choices=("none", *LAYOUTS))
    ballistic: bool = setting(True, "Whether a layout's flights are made to obey gravity.")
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
    if rate := rate_of(path, settings):
        samples = at_rate(samples, rate, model)
    with atomic_path(path, None if force else kind) as draft:
        if rate and settings.layout != "none":
            _write_layout(draft, np.array([sample.configuration.q for sample in samples]), model, settings, rate)
        elif suffix in (".mcap", ".db3"):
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


def _write_layout(path: Path, configurations: Array, model: Model, settings: OutputSettings, rate: float) -> None:
    layout, joints = LAYOUTS[settings.layout], chosen_joints(model, settings)
    if settings.ballistic:
        configurations = with_ballistic_flight(model, rate, configurations)
    motion = Trajectory(model, rate, configurations)
    if layout.arrays is None:
        write_gmr(path, (Sample(0.0, Configuration(q)) for q in configurations), model, joints, rate)
    elif path.suffix.lower() == ".csv":
        write_bare_table(path, np.hstack((motion.base, motion.positions[:, joints])))
    else:
        joints = layout.order(model) if layout.order and not settings.joints else joints
        write_arrays(path, settings.layout, layout.arrays(motion, joints))


def rate_of(path: Path, settings: OutputSettings) -> float | None:
    """The samples a second of this output, or None for one for each frame. Raises if its layout has no such file."""
    if settings.layout == "none":
        return settings.rate
    rates = LAYOUTS[settings.layout].rates
    if (rate := rates.get(path.suffix.lower()[1:])) is None:
        raise InputError(f"cannot write {path}: the {settings.layout} layout is a .{' or a .'.join(rates)} file")
    return settings.rate or rate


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
