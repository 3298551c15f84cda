"""What `view` plays: a recording as it is solved, or motions that were solved before."""

import csv
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ik_node.cli.batch import REPORT
from ik_node.errors import IkError, InputError
from ik_node.frame import Frame
from ik_node.io.read.motion import configuration_of, is_motion, open_motion
from ik_node.io.read.recording import Recording
from ik_node.io.tabular.text import lines_of
from ik_node.model.feet import feet_of
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.viewer.clip import Clip, Moment

_MOST_FRAMES = 100_000  # all are kept, for scrubbing


def solved_clip(frames: Recording, name: str, profile: str, *steps: Callable[[Frame], Result]) -> Clip:
    """`steps` solve a frame for the model, and for any that stands beside it."""
    return Clip((Moment(*(step(frame) for step in steps)) for frame in frames), _count(frames, name), profile)


def motion_clip(path: Path, pipeline: Pipeline) -> Clip:
    """The joints as the file has them, with nothing solved."""
    model, rest = pipeline.model, pipeline.step(Frame(0.0, {}))
    motion, feet = open_motion(path, model, pipeline.settings.input), feet_of(model, ()) if model.floating else []

    def moments() -> Iterator[Moment]:
        for frame in motion:
            solution = replace(rest.solution, configuration=configuration_of(frame, model, rest.base))
            ankles = [solution.kinematics.pose(foot.site) for foot in feet]
            planted = {side: ankle for side, ankle in enumerate(ankles) if feet[side].is_down(ankle)}
            yield Moment(replace(rest, time=frame.time, solution=solution, planted=planted))

    return Clip(moments(), _count(motion, str(path)), pipeline.settings.profile)


def motions_in(folder: Path) -> list[Path]:
    """Those of a batch come in its report's order, which has the worst first."""
    found = [path for path in sorted(folder.rglob("*")) if path.is_file() and is_motion(path)]
    if not found:
        raise InputError(
            f"{folder} has no solved motion as .csv or .npz: give one recording, or run `ik-node solve` first"
        )
    with suppress(IkError, KeyError, TypeError, csv.Error):
        # The report names outputs from wherever the batch was run, so they are known by their ends.
        outputs = [Path(row["output"]).parts for row in csv.DictReader(lines_of(folder / REPORT))]
        ranks = {parts[start:]: rank for rank, parts in enumerate(outputs) for start in range(len(parts))}
        found.sort(key=lambda path: ranks.get(path.relative_to(folder).parts, len(outputs)))
    return found


def _count(frames: Recording, name: str) -> int:
    if not 0 < (count := len(frames)) <= _MOST_FRAMES:
        raise InputError(f"{name} has {count} frames, and the viewer takes 1 to {_MOST_FRAMES}")
    return count
