"""Solves one recording into one file."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from tqdm import tqdm

from ik_node.checking.summary import Solving, Summary
from ik_node.config.profile import Legs, Profile
from ik_node.config.settings import Settings
from ik_node.errors import InputError, SettingsError
from ik_node.extras import one_blas_thread, require_extra
from ik_node.formats.calibration_file import save_calibration
from ik_node.formats.output import refuse_to_overwrite
from ik_node.formats.read.capture import Capture
from ik_node.formats.read.recording import Recording, trimmed
from ik_node.formats.read.scene_file import with_scene
from ik_node.formats.read.scene_settings import SceneSettings, scene_files
from ik_node.formats.write.object_table import object_table, object_table_of
from ik_node.formats.write.samples import Sample, collected
from ik_node.formats.write.writing import rate_of, write_motion, write_trajectory
from ik_node.frame import TARGET_PREFIXES, Frame
from ik_node.inputs import frames_for, pipeline_for
from ik_node.model.gltf.gltf import SUFFIXES, Gltf
from ik_node.model.mjcf import mjcf_files
from ik_node.model.model import Model
from ik_node.pipeline import Pipeline
from ik_node.rig.settings import RigSettings
from ik_node.session import Session, run
from ik_node.trajectory.keep_out import NOTHING, KeepOut
from ik_node.trajectory.optimiser.optimiser import Rules
from ik_node.trajectory.resampling import in_order, resampled, whole_rate
from ik_node.trajectory.scene import Fixed
from ik_node.trajectory.trajectory import USUAL_STEP, Trajectory
from ik_node.trajectory.whole import Clip, captured_clip, followed_clip, problem_of, solve_whole


def retarget_file(
    source: str | Path, output: str | Path, model: Model, settings: Settings | None = None, *, force: bool = False
) -> Summary:
    """Solves a recording into a motion file, as `ik-node solve` does. `force` replaces any file but an input."""
    settings = settings or Settings()
    inputs = [Path(source), *files_read(model, settings), *scene_files(settings.scene, Path(source))]
    refuse_to_overwrite(inputs, [Path(output)])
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
    name = str(source or settings.input.layer)
    pipeline = pipeline_for(model, settings, recording, name)
    model = pipeline.model  # whose base may have been freed
    is_whole = _is_solved_whole(pipeline.profile, recording, scene)
    rate = rate_of(output, settings.output)
    world = settings.node.world_frame
    solving = Solving()

    def frames() -> Iterator[Frame]:
        shown: Iterable[Frame] = recording if quiet else tqdm(recording, unit=" frames", disable=None, leave=False)
        is_resampled = recording.calibration and (is_whole or settings.output.layout != "none")
        return _thinned(trimmed(shown, settings.output, name), rate if is_resampled else None)

    def samples() -> Iterator[Sample]:
        with ExitStack() as stack:
            add_objects = None
            for result in run(frames(), session_for(pipeline, scene)):
                solving.add(result)
                if result.objects and not add_objects:
                    add_objects = stack.enter_context(object_table(object_table_of(output), [*result.objects], force))
                if add_objects:
                    add_objects(result.time, result.objects)
                yield Sample(result.time, result.configuration, (0 in result.planted, 1 in result.planted))
        if not solving.followed:
            raise InputError(f"{source} holds no valid pose: every quaternion is empty, zero or far from unit length")
        if calibration:
            save_calibration(result.calibration, calibration, force)

    if not is_whole:
        clearance = pipeline.safeguards.clearance.fresh()
        keep_out = KeepOut(clearance.from_itself if pipeline.profile.avoids_itself else (), clearance.from_obstacles)
        motion = write_motion(output, samples(), model, settings.output, world, keep_out=keep_out, force=force)
        return Summary(solving, motion, settings)

    misses = []

    def solved(folder: Path) -> Trajectory:
        if isinstance(recording, Capture) and _needs_no_first_pass(settings):
            problem = problem_of(model, _captured(recording, frames(), pipeline.profile, rate))
        else:
            problem = problem_of(model, _followed(in_order(collected(samples(), model, folder)), rate))
        with tqdm(desc="solving", total=len(problem.guess), unit=" frames", disable=quiet or None, leave=False) as bar:
            motion, left = solve_whole(problem, _rules(pipeline.profile), bar.update)
        misses.append(left)
        return replace(motion, folder=folder)

    with one_blas_thread():
        motion = write_trajectory(output, solved, model, settings.output, world, force=force)
    return Summary(solving, motion, settings, *misses)


def files_read(model: Model, settings: Settings, scene: str | None = None) -> list[Path]:
    """Every file that a result depends on, but for the recording itself."""
    layer = Path(settings.input.layer)
    named = [Path(settings.calibration), layer, Path(settings.rig.terrain.file), Path(scene or "")]
    named.append(Path(settings.simulation.policy))
    files = [*model.files, *filter(Path.is_file, named)]
    if layer in files and layer.suffix.lower() in SUFFIXES:
        files += Gltf(layer).files
    if scene and Path(scene) in files:
        files += mjcf_files(Path(scene))
    return files


def _is_solved_whole(profile: Profile, recording: Recording, simulated: str | None) -> bool:
    """Raises if the settings need that, and it cannot be."""
    settings = profile.settings
    has_scene = settings.scene != SceneSettings()
    if has_scene and not (isinstance(recording, Capture) and _needs_no_first_pass(settings)):
        raise SettingsError("a scene needs a motion capture, with all its trackers and its own calibration")
    lack = _lack(profile, recording, simulated)
    is_asked = has_scene or settings.output.solve == "whole"
    if lack and is_asked:
        raise SettingsError(f"{'a scene' if has_scene else 'solving a clip whole'} needs {lack}")
    return not lack and (is_asked or settings.output.layout != "none")


def _lack(profile: Profile, recording: Recording, simulated: str | None) -> str:
    """What the optimiser would need, or nothing. It has no terms for balance, physics or a user's own goals."""
    settings, anatomy = profile.settings, profile.model.anatomy
    if not (settings.profile == "avatar" and profile.legs is Legs.FREE and anatomy and anatomy.arms):
        return "a humanoid with arms, legs and a free base, under the avatar profile"
    if simulated is not None:
        return "a motion that is not simulated"
    has_targets = any(name.startswith(TARGET_PREFIXES) for name in recording.names)
    if settings.input.layer or settings.rig != RigSettings() or has_targets:
        return "a person alone, with no layer, rig or link target"
    return "an output.solve other than causal" if settings.output.solve == "causal" else ""


def _needs_no_first_pass(settings: Settings) -> bool:
    """Whether a capture's poses are taken as they are, which no stage of the pipeline would change."""
    return settings.calibration == "auto" and not (settings.seated or settings.one_to_one or settings.trackers)


def _captured(capture: Capture, frames: Iterator[Frame], profile: Profile, rate: float | None) -> Clip:
    opening = [frame.time for frame in islice(capture, 2)]
    own_rate = 1 / (opening[1] - opening[0]) if len(opening) > 1 else 1 / USUAL_STEP
    first = next(frames)
    shape = capture.calibration.operator
    clip = captured_clip(profile.model, chain([first], frames), shape, rate or whole_rate(own_rate))
    return with_scene(clip, capture, profile.settings.scene, first.time, own_rate)


def _followed(first_pass: Trajectory, rate: float | None) -> Clip:
    rate = rate or whole_rate(first_pass.rate)
    return followed_clip(resampled(first_pass, rate, NOTHING), rate)


def _rules(profile: Profile) -> Rules:
    collision = profile.settings.collision
    return Rules(
        speeds=math.inf if profile.stated_speeds is None else profile.stated_speeds,
        self_margin=collision.margin if profile.avoids_itself else None,
        obstacles=[Fixed(obstacle.distances) for obstacle in collision.obstacles.values()],
        obstacle_margin=collision.margin,
        is_ballistic=profile.settings.output.ballistic,
    )


def _thinned(frames: Iterable[Frame], rate: float | None) -> Iterator[Frame]:
    """Every nth frame of a capture, with n as large as leaves `rate` Hz. Most of AMASS is at 120 Hz."""
    opening = list(islice(rest := iter(frames), 2))
    stride = 1.001 / (rate * (opening[1].time - opening[0].time)) if rate and len(opening) > 1 else 1
    return islice(chain(opening, rest), 0, None, max(int(stride), 1))
