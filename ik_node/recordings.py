"""Opens a recording of any kind, and makes the pipeline that it calls for."""

from pathlib import Path
from typing import Any

import numpy as np

from ik_node.errors import CalibrationError, InputError, unknown
from ik_node.extras import require_extra
from ik_node.formats.bvh.capture import BvhCapture
from ik_node.formats.gltf_motion import GltfMotion
from ik_node.formats.joint_table import JointTable
from ik_node.formats.layered import Layered
from ik_node.formats.plausibility import check_plausible
from ik_node.formats.recording import Recording, Selection
from ik_node.formats.tracker_table import TrackerTable
from ik_node.geometry.axes import to_ros
from ik_node.model.model import Model
from ik_node.model.roles import FINGERTIPS
from ik_node.motion.stance import rest_configuration
from ik_node.pipeline import Pipeline
from ik_node.settings import Settings
from ik_node.skin.gltf import SUFFIXES
from ik_node.sources.performer import Performer
from ik_node.tracking.calibration import Calibration
from ik_node.tracking.frame import LINK_PREFIX, RIG_PREFIX, TARGET_PREFIXES
from ik_node.tracking.t_pose import TPoseCalibrator

BAGS = (".mcap", ".db3")
RECORDINGS = (".csv", ".tsv", ".bvh", *BAGS)
_T_POSE_WITHIN = 15.0  # seconds from a recording's start
_NOT_READ = {
    ".pkl": "a pickle can run code, so none is ever loaded",
    ".npz": "it holds no trackers",
    ".glb": "give an animation as --layer, and a character as --robot",
    ".bag": "it is from ROS 1",
}


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() if path.is_dir() else path.suffix.lower() in BAGS


def open_recording(path: str | Path, settings: Settings | None = None) -> Recording:
    """A tracker table, a BVH file or a ROS 2 bag, by its extension."""
    path, settings = Path(path), settings or Settings()
    recording: Recording
    if reason := _NOT_READ.get(path.suffix.lower()):
        raise InputError(f"{path} cannot be an input: {reason}")
    if is_bag(path):
        require_extra("bags", "rosbags")
        from ik_node.formats.tracker_bag import TrackerBag

        recording = TrackerBag(path, settings.trackers, settings.axes, settings.node.world_frame)
    elif path.suffix.lower() == ".bvh":
        recording = BvhCapture(path)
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
        return Layered(JointTable(layer, model.joint_names), recording)
    return Performer() if recording is None else recording


def values_for(recording: Recording, settings: Settings) -> dict[str, Any]:
    """The settings that follow from what it is."""
    sections = {
        LINK_PREFIX + link: f"targets.{link}"
        for link in (name.removeprefix(LINK_PREFIX) for name in recording.unoriented)
    }
    sections |= {RIG_PREFIX + chain: f"rig.chains.{chain}" for chain in settings.rig.chains}
    values = {f"{sections[name]}.orientation_weights": 0.0 for name in recording.unoriented if name in sections}
    return values | ({"axes": "ros"} if recording.calibration else {})


def pipeline_for(model: Model, settings: Settings, recording: Recording, label: str = "the recording") -> Pipeline:
    """Its names, units and axes are checked, and its opening T-pose is read if that was asked for."""
    settings = settings.updated(values_for(recording, settings))
    pipeline = Pipeline(model, settings, recording.calibration if settings.calibration == "auto" else None)
    for name in recording.names:
        pipeline.check_name(name)
    if settings.input.check and not recording.calibration:
        size = max(float(np.ptp(model.kinematics(model.neutral()).body_poses()[:, :3, 3], axis=0).max()), 0.5)
        mounts = None if settings.calibration == "t-pose" else pipeline.tracking.calibration
        check_plausible(recording, label, settings.axes, size, mounts, _standing_heights(model, recording))
    devices = [name for name in recording.names if not name.startswith(TARGET_PREFIXES) and name not in FINGERTIPS]
    if settings.calibration == "t-pose" and devices:
        return Pipeline(model, settings, _opening_t_pose(pipeline, recording, devices))
    return pipeline


def _standing_heights(model: Model, recording: Recording) -> dict[str, float]:
    links = {name: name.removeprefix(LINK_PREFIX) for name in recording.names if name.startswith(LINK_PREFIX)}
    if not (links and model.floating and model.anatomy):
        return {}
    rest = model.kinematics(rest_configuration(model))
    return {name: float(rest.pose(model.site(link)).position[2]) for name, link in links.items()}


def _opening_t_pose(pipeline: Pipeline, recording: Recording, devices: list[str]) -> Calibration:
    calibrator, start = TPoseCalibrator(pipeline.operator_shape), None
    for frame in recording:
        start = frame.time if start is None else start
        if frame.time - start > _T_POSE_WITHIN:
            break
        poses = {name: to_ros(pose, pipeline.settings.axes) for name in devices if (pose := frame.poses.get(name))}
        if calibration := calibrator.update(frame.time, poses):
            return calibration
    raise CalibrationError(f"no T-pose in the first {_T_POSE_WITHIN:.0f} s: {calibrator.problem}")
