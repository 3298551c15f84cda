"""Solves one recording into one file."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from ik_node.checking.summary import Solving, Summary
from ik_node.cli.options import session_for
from ik_node.errors import InputError
from ik_node.frame import Frame
from ik_node.io.calibration_file import save_calibration
from ik_node.io.write.samples import Sample
from ik_node.io.write.writing import rate_of, write_motion
from ik_node.model.mjcf import mjcf_files
from ik_node.model.model import Model
from ik_node.recordings import frames_for, pipeline_for
from ik_node.settings import Settings


def solve_clip(
    model: Model,
    settings: Settings,
    source: Path | None,
    output: Path,
    scene: str | None,
    calibration: Path | None = None,
    *,
    quiet: bool = False,
    force: bool = False,
) -> Summary:
    """Solves `source` into `output`, and saves the calibration if given a file. `force` replaces any file."""
    recording = frames_for(source, settings, model)
    pipeline = pipeline_for(model, settings, recording, str(source or settings.input.layer))
    solving = Solving()
    step = session_for(pipeline, scene).step

    def samples(frames: Iterable[Frame]) -> Iterator[Sample]:
        for frame in frames:
            solving.add(result := step(frame))
            yield Sample(frame.time, result.configuration, (0 in result.planted, 1 in result.planted))
        if not solving.followed:
            raise InputError(f"{source} holds no valid pose: every quaternion is empty, zero or far from unit length")
        if calibration:
            save_calibration(result.calibration, calibration, force)

    frames: Iterable[Frame] = recording if quiet else tqdm(recording, unit=" frames", disable=None, leave=False)
    if settings.output.layout != "none" and recording.calibration:
        frames = _thinned(frames, rate_of(output, settings.output))
    safeguards = pipeline.safeguards
    clearance = safeguards.clearance.fresh().from_itself if safeguards.avoids_itself else []
    world = settings.node.world_frame
    written = write_motion(
        output, samples(frames), pipeline.model, settings.output, world, clearance=clearance, force=force
    )
    return Summary(solving, written, settings)


def files_read(model: Model, settings: Settings, scene: str | None = None) -> list[Path]:
    """Every file that a result depends on, but for the recording itself."""
    named = [
        Path(name) for name in (settings.calibration, settings.input.layer, settings.rig.terrain.file, scene) if name
    ]
    files = [path for path in named if path.is_file()]
    return [*model.files, *files, *(mjcf_files(Path(scene)) if scene and Path(scene) in files else ())]


def _thinned(frames: Iterable[Frame], rate: float | None) -> Iterator[Frame]:
    """Every nth frame of a capture, with n as large as leaves `rate` Hz. Most of AMASS is at 120 Hz."""
    opening = list(islice(rest := iter(frames), 2))
    stride = 1.001 / (rate * (opening[1].time - opening[0].time)) if rate and len(opening) > 1 else 1
    return islice(chain(opening, rest), 0, None, max(int(stride), 1))
