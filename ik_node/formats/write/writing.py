"""Takes solved poses to a file, in the format of its extension."""

import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path

from ik_node.errors import InputError, SettingsError
from ik_node.extras import require_extra
from ik_node.formats.output import Kind, atomic_path
from ik_node.formats.output_settings import OutputSettings
from ik_node.formats.write.bvh import is_our_bvh, write_bvh
from ik_node.formats.write.glb import is_our_glb, skin_of, write_glb
from ik_node.formats.write.gmr import is_our_gmr, write_gmr
from ik_node.formats.write.joint_table import is_our_table, write_bare_table, write_table
from ik_node.formats.write.layouts import LAYOUTS, write_arrays
from ik_node.formats.write.npz import is_our_npz, write_npz
from ik_node.formats.write.samples import Sample, collected
from ik_node.formats.write.vrma import is_our_vrma, write_vrma
from ik_node.model.human.of_model import human_skeleton
from ik_node.model.model import Model
from ik_node.trajectory.keep_out import NOTHING, KeepOut
from ik_node.trajectory.resampling import in_order, resampled, whole_rate
from ik_node.trajectory.trajectory import Trajectory

FORMATS = ("csv", "tsv", "npz", "pkl", "mcap", "db3", "glb", "bvh", "vrma")
_TABLES = ".csv", ".tsv", ".txt", ""
_KINDS = dict.fromkeys(_TABLES, Kind("a joint table", is_our_table))
_KINDS |= {".npz": Kind("a motion", is_our_npz), ".pkl": Kind("a motion", is_our_gmr)}
_KINDS |= {".glb": Kind("an animation", is_our_glb), ".bvh": Kind("an animation", is_our_bvh)}
_KINDS[".vrma"] = Kind("an animation", is_our_vrma)
_EVENLY_TIMED = ".pkl", ".bvh"  # they state a rate, and no times


def write_motion(
    path: Path,
    samples: Iterable[Sample],
    model: Model,
    settings: OutputSettings,
    world: str = "world",
    *,
    keep_out: KeepOut = NOTHING,
    force: bool = False,
) -> Trajectory:
    """Collects the samples, times them as the format needs, and writes them. An error leaves what was there.

    Without `force`, it replaces only an earlier motion of the same format.
    """

    def timed(folder: Path) -> Trajectory:
        motion, rate, suffix = collected(samples, model, folder), rate_of(path, settings), path.suffix.lower()
        if rate or suffix not in _TABLES:
            motion = in_order(motion)
        if suffix in _EVENLY_TIMED:
            rate = rate or whole_rate(motion.rate)
        return resampled(motion, rate, keep_out) if rate else motion

    return write_trajectory(path, timed, model, settings, world, force=force)


def write_trajectory(
    path: Path, make: Callable[[Path], Trajectory], model: Model, settings: OutputSettings, world: str, *, force: bool
) -> Trajectory:
    """Checks that it can write, and only then calls `make`, with a folder for the motion's arrays.

    The motion must have the timing that the format and the settings ask for. It is written as it is.
    """
    kind, suffix = kind_of(path), path.suffix.lower()
    joints, rate = chosen_joints(model, settings), rate_of(path, settings)
    if suffix == ".glb":
        skin_of(model)
    elif suffix in (".bvh", ".vrma"):
        human_skeleton(model, f"a {suffix}")
    with atomic_path(path, None if force else kind) as draft:
        motion = make(draft.parent.parent)
        if suffix in _EVENLY_TIMED:
            rate = rate or whole_rate(motion.rate)
        try:
            _write(draft, motion, joints, rate, settings, world)
        except sqlite3.Error as error:
            raise InputError(f"cannot write {path}: {error}") from None
    return motion


def _write(
    path: Path, motion: Trajectory, joints: list[int], rate: float | None, settings: OutputSettings, world: str
) -> None:
    suffix, layout = path.suffix.lower(), LAYOUTS.get(settings.layout)
    if suffix in _TABLES:
        (write_bare_table if layout else write_table)(path, motion, joints)
    elif suffix == ".pkl" and rate:
        write_gmr(path, motion, joints, rate)
    elif layout and layout.arrays and rate:
        joints = layout.order(motion.model) if layout.order and not settings.joints else joints
        write_arrays(path, settings.layout, layout.arrays(motion, rate, joints))
    elif suffix == ".npz":
        write_npz(path, motion, joints)
    elif suffix == ".glb":
        write_glb(path, motion)
    elif suffix == ".bvh" and rate:
        write_bvh(path, motion, rate)
    elif suffix == ".vrma":
        write_vrma(path, motion)
    else:
        from ik_node.formats.write.bag import write_bag

        write_bag(path, motion, joints, world)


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
        from ik_node.formats.write.bag import is_our_bag

        return Kind("a bag", is_our_bag)
    if suffix not in _KINDS:
        raise InputError(f"cannot write {path}: {path.suffix} is not one of the formats {', '.join(FORMATS)}")
    return _KINDS[suffix]


def chosen_joints(model: Model, settings: OutputSettings) -> list[int]:
    """The indices of the joints in `output.joints`, in that order, or of all."""
    if repeated := [name for name in settings.joints if settings.joints.count(name) > 1]:
        raise SettingsError(f"output.joints has {repeated[0]} twice")
    return list(map(model.joint_index, settings.joints or model.joint_names))
