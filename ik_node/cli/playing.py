"""What `view` plays: a recording as it is solved, or motions that were solved before."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import tee
from pathlib import Path

from ik_node.checking.faults import has_terrain
from ik_node.checking.report import Entry, read_report
from ik_node.config.settings import Settings
from ik_node.errors import IkError, InputError
from ik_node.formats.output import printable
from ik_node.formats.read.arrays import Arrays
from ik_node.formats.read.motion import configuration_of, is_motion, open_motion
from ik_node.formats.read.recording import Recording, trimmed
from ik_node.formats.tabular.text import lines_of
from ik_node.frame import Frame
from ik_node.model.feet import feet_of
from ik_node.pipeline import Pipeline
from ik_node.session import Session, run
from ik_node.viewer.clip import Clip, Moment

_MOST_FRAMES = 100_000  # all are kept, for scrubbing


def solved_clip(frames: Recording, name: str, settings: Settings, *sessions: Session) -> Clip:
    """The `sessions` are the model's, and that of any which stands beside it."""
    count = sum(1 for _ in trimmed(frames, settings.output, name)) if settings.output.trims else len(frames)
    outcomes = map(run, tee(trimmed(frames, settings.output, name), len(sessions)), sessions)
    return Clip(map(Moment, *outcomes), _checked(count, name), settings.profile, has_terrain(settings))


def motion_clip(path: Path, pipeline: Pipeline, entry: Entry | None = None) -> Clip:
    """The joints as the file has them, with nothing solved."""
    model, rest = pipeline.model, pipeline.step(Frame(0.0, {}))
    motion, feet = open_motion(path, model, pipeline.settings.input), feet_of(model, ()) if model.floating else []

    def moments() -> Iterator[Moment]:
        for frame in motion:
            solution = replace(rest.solution, configuration=configuration_of(frame, model, rest.base))
            ankles = [solution.kinematics.pose(foot.site) for foot in feet]
            planted = {side: ankle for side, ankle in enumerate(ankles) if feet[side].is_down(ankle)}
            yield Moment(replace(rest, time=frame.time, solution=solution, planted=planted))

    settings = pipeline.settings
    return Clip(moments(), _checked(len(motion), str(path)), settings.profile, has_terrain(settings), entry)


def motion_clips(given: Path, pipeline: Pipeline) -> dict[str, Callable[[], Clip]]:
    """A way to open a file's motion, or each of a folder's, by name. Failed and damaged ones come first.

    The rest of a batch's come in its report's order, which has the worst first.
    """
    if not given.is_dir():
        return {printable(given.name): partial(motion_clip, given, pipeline)}
    report = read_report(given)
    clips: dict[str, Callable[[], Clip]] = {
        f"failed: {entry.name}": partial(_refuse, entry.reason) for entry in report if not entry.output
    }
    entries: dict[Path, Entry | None] = {entry.output: entry for entry in report if entry.output}
    for path in sorted(given.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(given).parts)
        if path not in entries and path.is_file() and not is_hidden and (is_motion(path) or _is_unreadable(path)):
            entries[path] = None
    damaged = set(filter(_is_unreadable, entries))
    for path in sorted(entries, key=lambda path: path not in damaged):
        name = "damaged: " * (path in damaged) + printable(str(path.relative_to(given)))
        clips[name] = partial(motion_clip, path, pipeline, entries[path])
    if not clips:
        raise InputError(
            f"{given} has no solved motion as .csv or .npz: give one recording, or run `ik-node solve` first"
        )
    return clips


def _is_unreadable(path: Path) -> bool:
    """Whether it is named as a motion is, but is empty or is no such file at all."""
    try:
        if path.suffix.lower() == ".npz":
            Arrays(path)
        return path.suffix.lower() == ".csv" and not next(lines_of(path), "")
    except IkError:
        return True


def _refuse(reason: str) -> Clip:
    raise InputError(reason)


def _checked(count: int, name: str) -> int:
    if not 0 < count <= _MOST_FRAMES:
        raise InputError(f"{name} has {count} frames, and the viewer takes 1 to {_MOST_FRAMES}")
    return count
