"""Opens a recording of any kind, and makes the pipeline that it calls for."""

import logging
from itertools import islice
from pathlib import Path

from ik_node.config.resolve import Purpose, resolve
from ik_node.config.settings import Settings
from ik_node.devices.performer import Performer
from ik_node.errors import CalibrationError, InputError, unknown
from ik_node.extras import require_extra
from ik_node.formats.read.capture import CAPTURES, Capture
from ik_node.formats.read.gltf_capture import holds_animation
from ik_node.formats.read.gltf_motion import GltfMotion
from ik_node.formats.read.layered import Layered
from ik_node.formats.read.motion import is_motion, open_motion
from ik_node.formats.read.person import (
    floor_problem,
    low_head_warning,
    person_problem,
    quaternion_problem,
    usual_devices,
)
from ik_node.formats.read.plausibility import FRAMES, length_problem, refuse, size_of, time_problem, up_problem
from ik_node.formats.read.positions import TENSORS, holds_positions
from ik_node.formats.read.recording import Recording, Selection
from ik_node.formats.read.tensor_file import converting_command
from ik_node.formats.read.tracker_table import TrackerTable
from ik_node.formats.tabular.text import refuse_pipe
from ik_node.frame import LINK_PREFIX, TARGET_PREFIXES
from ik_node.geometry.axes import to_ros
from ik_node.model.gltf.gltf import SUFFIXES, refuse_vrm_animation
from ik_node.model.model import Model
from ik_node.model.roles import FINGERTIPS
from ik_node.motion.rest import rest_configuration
from ik_node.operator.tracking.calibration import Calibration, standard_mounts
from ik_node.operator.tracking.t_pose import TPoseCalibrator
from ik_node.pipeline import Pipeline

BAGS = (".mcap", ".db3")
RECORDINGS = (".csv", ".tsv", ".bvh", ".npz", ".vrma", *BAGS)
_T_POSE_WITHIN = 15.0  # seconds from a recording's start
_SAVE_AS_NPZ = "If it holds SMPL parameters, save them with numpy.savez as a .npz file of poses, trans and fps"
# Files in which other tools keep a person's motion. Only joint positions are read from them.
OTHER_MOTIONS = {
    ".npy": f"it is one NumPy array, and not of joint positions as (frames, joints, 3). {_SAVE_AS_NPZ}",
    **dict.fromkeys(TENSORS, f"it is a PyTorch file, and not one plain tensor of joint positions. {_SAVE_AS_NPZ}"),
    ".pkl": f"a pickle can run code, so none is ever loaded. {_SAVE_AS_NPZ}",
}
_SAMPLES = 100  # frames whose poses are judged
_log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    """Whether the path is a ROS 2 bag: a folder with a metadata.yaml, or a lone .mcap or .db3 file."""
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix.lower() in BAGS


def is_recording(path: Path) -> bool:
    """Whether a file or a bag in a folder of inputs is one of them."""
    if not path.is_file():
        return is_bag(path)
    return path.suffix.lower() in RECORDINGS or holds_positions(path) or holds_animation(path)


def unread_motion(path: Path) -> str:
    """For a file in which another tool keeps a motion, why it is not read and what to do. Otherwise empty."""
    if (suffix := path.suffix.lower()) not in OTHER_MOTIONS or not path.is_file() or holds_positions(path):
        return ""
    remedy = f". Its pickle is never loaded; a tensor converts with: {converting_command(path)}"
    return OTHER_MOTIONS[suffix] + remedy * (suffix in TENSORS)


def open_recording(path: str | Path, settings: Settings | None = None) -> Recording:
    """A tracker table, a capture, or a ROS 2 bag, by its extension."""
    path, settings = Path(path), settings or Settings()
    recording: Recording
    refuse_pipe(path)
    if reason := "it is from ROS 1" if path.suffix.lower() == ".bag" else unread_motion(path):
        raise InputError(f"{path} cannot be an input: {reason}")
    if path.suffix.lower() == ".npz" and is_motion(path):
        raise InputError(f"{path} is a solved motion, and holds no trackers: look at it with `view` or `check`")
    if is_bag(path):
        require_extra("bags", "rosbags")
        from ik_node.formats.read.tracker_bag import TrackerBag

        recording = TrackerBag(path, settings.trackers, settings.axes, settings.node.world_frame)
    elif path.suffix.lower() in CAPTURES:
        recording = Capture(path, settings.input)
    else:
        recording = TrackerTable(path, settings.input.length, settings.input.time)
    for name in set(settings.input.trackers) - set(recording.names):
        raise InputError(f"{path}: {unknown('tracker', name, recording.names)}")
    return Selection(recording, settings.input.trackers) if settings.input.trackers else recording


def frames_for(path: str | Path | None, settings: Settings, model: Model) -> Recording:
    """A recording, the authored motion in `input.layer`, one over the other, or else the performer."""
    recording = open_recording(path, settings) if path else None
    if (layer := Path(settings.input.layer)).suffix.lower() in SUFFIXES:
        return Layered(GltfMotion(layer, settings.input.animation, model), recording)
    if settings.input.layer:
        refuse_vrm_animation(layer)
        return Layered(open_motion(layer, model, settings.input), recording)
    return Performer() if recording is None else recording


def pipeline_for(model: Model, settings: Settings, recording: Recording, label: str = "the recording") -> Pipeline:
    """The pipeline for a recording, after checking its names, units and axes, and reading its T-pose if asked.

    Where the root link has a target, the pipeline's `model` is this one with a floating base.
    """
    profile = resolve(settings, model, Purpose(recording=recording))
    pipeline = Pipeline(profile, calibration=recording.calibration if settings.calibration == "auto" else None)
    for name in recording.names:
        pipeline.check_name(name)
    trackers = recording.targets if isinstance(recording, Layered) else recording
    if settings.input.check and trackers is not None and not trackers.calibration:
        _check_trackers(trackers, pipeline, label)
    devices = [name for name in recording.names if not name.startswith(TARGET_PREFIXES) and name not in FINGERTIPS]
    if settings.calibration == "t-pose" and devices:
        return Pipeline(profile, calibration=_opening_t_pose(pipeline, recording, devices))
    return pipeline


def _check_trackers(recording: Recording, pipeline: Pipeline, label: str) -> None:
    model, settings, opening = pipeline.model, pipeline.settings, list(islice(recording, FRAMES))
    sampled, size = opening[:: max(len(opening) // _SAMPLES, 1)], size_of(model)
    samples = [{name: pose for name, pose in frame.poses.items() if pose} for frame in sampled]
    refuse(label, time_problem(opening, settings.input.time))
    if names := ", ".join(sorted(recording.never_oriented())):
        refuse(label, f"{names} has a position but never a unit quaternion. Mend it, or leave it out with --trackers")
    refuse(label, length_problem(samples, [frame.time for frame in sampled], size))
    refuse(label, up_problem(samples, settings.axes, _standing_heights(model, recording), size))
    setup = pipeline.operator.tracking.setup
    if settings.calibration == "t-pose":  # the T-pose itself shows swapped hands, and where the floor is
        usual = Calibration(pipeline.operator.shape, standard_mounts(0))
        refuse(label, "" if setup.unoriented else quaternion_problem(samples, settings.axes, usual))
    elif model.anatomy:
        calibration, is_auto = pipeline.operator.tracking.calibration, settings.calibration == "auto"
        refuse(label, person_problem(samples, settings.axes, calibration, setup))
        samples = usual_devices(samples, settings.axes, setup)
        # A seat or a fixed base may be at any height.
        if opening and not settings.seated and (model.floating or not calibration.exact):
            seconds = opening[-1].time - opening[0].time
            refuse(label, floor_problem(samples, seconds, settings.axes, calibration, is_auto))
        if is_auto and not settings.seated and (warning := low_head_warning(samples, settings.axes, calibration)):
            _log.warning("%s: %s", label, warning)
    lost = [name for name in recording.names if not any(frame.poses.get(name) for frame in opening)]
    if 0 < len(lost) < len(recording.names):
        _log.warning("%s: %s is lost in all of the first %d rows", label, ", ".join(lost), len(opening))


def _standing_heights(model: Model, recording: Recording) -> dict[str, float]:
    links = {name: name.removeprefix(LINK_PREFIX) for name in recording.names if name.startswith(LINK_PREFIX)}
    if not (links and model.floating and model.anatomy):
        return {}
    rest = model.kinematics(rest_configuration(model))
    return {name: float(rest.pose(model.site(link)).position[2]) for name, link in links.items()}


def _opening_t_pose(pipeline: Pipeline, recording: Recording, devices: list[str]) -> Calibration:
    calibrator, start = TPoseCalibrator(pipeline.operator.shape, pipeline.operator.tracking.setup), None
    for frame in recording:
        start = frame.time if start is None else start
        if frame.time - start > _T_POSE_WITHIN:
            break
        poses = {name: to_ros(pose, pipeline.settings.axes) for name in devices if (pose := frame.poses.get(name))}
        if calibration := calibrator.update(frame.time, poses):
            return calibration
    raise CalibrationError(f"no T-pose in the first {_T_POSE_WITHIN:.0f} s: {calibrator.problem}")
