"""Solves one recording into one file."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from ik_node.checking.summary import Solving, Summary
from ik_node.config.settings import Settings
from ik_node.errors import InputError
from ik_node.extras import require_extra
from ik_node.formats.calibration_file import save_calibration
from ik_node.formats.output import refuse_to_overwrite
from ik_node.formats.write.samples import Sample
from ik_node.formats.write.writing import rate_of, write_motion
from ik_node.frame import Frame
from ik_node.inputs import frames_for, pipeline_for
from ik_node.model.gltf.gltf import SUFFIXES, Gltf
from ik_node.model.mjcf import mjcf_files
from ik_node.model.model import Model
from ik_node.pipeline import Pipeline
from ik_node.session import Session, run
from ik_node.trajectory.keep_out import KeepOut


def retarget_file(
    source: str | Path, output: str | Path, model: Model, settings: Settings | None = None, *, force: bool = False
) -> Summary:
    """Solves a recording into a motion file, as `ik-node solve` does. `force` replaces any file but an input."""
    settings = settings or Settings()
    refuse_to_overwrite([Path(source), *files_read(model, settings)], [Path(output)])
    return solve_clip(model, settings, Path(source), Path(output), None, quiet=True, force=force)


def session_for(pipeline: Pipeline, scene: str | None) -> Session:
    """A session on the pipeline. It runs physics after each step if `scene`, the value of --simulate, is given."""
    if scene is None:
        return Session(pipeline)
    require_extra("simulation", "mujoco")
    from ik_node.robots.mujoco.loop import SimulatedSession

    return SimulatedSession(pipeline, scene)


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
    session = session_for(pipeline, scene)

    def samples(frames: Iterable[Frame]) -> Iterator[Sample]:
        for result in run(frames, session):
            solving.add(result)
            yield Sample(result.time, result.configuration, (0 in result.planted, 1 in result.planted))
        if not solving.followed:
            raise InputError(f"{source} holds no valid pose: every quaternion is empty, zero or far from unit length")
        if calibration:
            save_calibration(result.calibration, calibration, force)

    frames: Iterable[Frame] = recording if quiet else tqdm(recording, unit=" frames", disable=None, leave=False)
    if settings.output.layout != "none" and recording.calibration:
        frames = _thinned(frames, rate_of(output, settings.output))
    clearance = pipeline.safeguards.clearance.fresh()
    keep_out = KeepOut(clearance.from_itself if pipeline.profile.avoids_itself else (), clearance.from_obstacles)
    model, world = pipeline.model, settings.node.world_frame
    written = write_motion(output, samples(frames), model, settings.output, world, keep_out=keep_out, force=force)
    return Summary(solving, written, settings)


def files_read(model: Model, settings: Settings, scene: str | None = None) -> list[Path]:
    """Every file that a result depends on, but for the recording itself."""
    layer = Path(settings.input.layer)
    named = [Path(settings.calibration), layer, Path(settings.rig.terrain.file), Path(scene or "")]
    files = [*model.files, *filter(Path.is_file, named)]
    if layer in files and layer.suffix.lower() in SUFFIXES:
        files += Gltf(layer).files
    if scene and Path(scene) in files:
        files += mjcf_files(Path(scene))
    return files


def _thinned(frames: Iterable[Frame], rate: float | None) -> Iterator[Frame]:
    """Every nth frame of a capture, with n as large as leaves `rate` Hz. Most of AMASS is at 120 Hz."""
    opening = list(islice(rest := iter(frames), 2))
    stride = 1.001 / (rate * (opening[1].time - opening[0].time)) if rate and len(opening) > 1 else 1
    return islice(chain(opening, rest), 0, None, max(int(stride), 1))
