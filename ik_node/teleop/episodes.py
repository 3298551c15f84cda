"""Records demonstrations: what the robot saw, sensed and was told, and what the operator did, on one clock."""

import math
from collections.abc import Callable, Mapping
from datetime import datetime
from pathlib import Path

from ik_node import schema
from ik_node.command.commander import Command
from ik_node.command.watchdog import Measured
from ik_node.config.settings import Settings
from ik_node.devices.camera import Picture
from ik_node.errors import CommandError
from ik_node.geometry.pose import POSE_FIELDS, Pose
from ik_node.geometry.rotations import to_quaternion
from ik_node.model.model import Model
from ik_node.operator.gamepad import AXIS_COUNT, BUTTON_COUNT, Gamepad
from ik_node.recording.episode import CAMERA
from ik_node.recording.folder import HEAD_CAMERA, episodes_in
from ik_node.recording.writer import Ending, EpisodeWriter

_SILENT_AFTER = 0.5  # seconds without a picture
_CONTROLS = (*(f"axis_{n}" for n in range(AXIS_COUNT)), *(f"button_{n}" for n in range(BUTTON_COUNT)))
_KEPT = "All but its last second is kept."


class EpisodeRecorder:
    """Everything may be added at any time. It is dropped unless an episode is open."""

    def __init__(self, model: Model, settings: Settings, commanded: list[str]) -> None:
        self.task, self._folder = settings.episodes.task, Path(settings.episodes.folder)
        self._joints, self._commanded = model.joint_names, commanded
        has_head_camera = bool(settings.camera.topic or settings.simulation.camera)
        self._pictured = dict.fromkeys([HEAD_CAMERA] * has_head_camera + list(settings.episodes.cameras), -math.inf)
        self._facts = {"robot": model.name, "cameras": list(self._pictured), "stereo": settings.camera.stereo}
        self._facts["settings"] = schema.changes(settings)
        self._writer: EpisodeWriter | None = None
        self._start = self._now = self._measured_at = 0.0
        self._is_commanding = False
        self.has_followed = False  # whether the robot has followed the operator since the last episode started
        self._at_start = "not recording"
        self._next_number = 1
        for number, is_saved, _ in episodes_in(self._folder)[-1:]:
            self._next_number = number + 1
            self._at_start = f"episode {number} {'saved' if is_saved else f'was cut short. {_KEPT}'}"

    @property
    def is_recording(self) -> bool:
        """Whether an episode is open."""
        return bool(self._writer and self._writer.is_open)

    @property
    def seconds(self) -> float:
        """The length of the open episode."""
        return self._now - self._start

    @property
    def silent_cameras(self) -> list[str]:
        """Those that should be recorded, and give no pictures."""
        return [name for name, time in self._pictured.items() if abs(self._now - time) > _SILENT_AFTER]

    @property
    def state(self) -> str:
        """The open episode, or what became of the last."""
        if not (writer := self._writer):
            return self._at_start
        if writer.ending is Ending.CUT_SHORT and not writer.has_file:
            return f"episode {writer.number} was not recorded: {writer.cause}"
        if writer.ending is Ending.CUT_SHORT:
            return f"episode {writer.number} was cut short: {writer.cause}. {_KEPT}"
        if writer.ending is Ending.SAVED and not self.has_followed:
            return f"episode {writer.number} saved, but the robot never followed in it"
        if writer.ending:
            return f"episode {writer.number} {writer.ending.value}"
        if writer.is_open:
            return f"recording episode {writer.number}"
        return f"closing episode {writer.number}" + f": {writer.cause}" * bool(writer.cause)

    def start(self) -> str:
        """Gives the state, or raises an IkError that says why not."""
        if self._writer and not self._writer.ending:
            raise CommandError(f"episode {self._writer.number} is still open")
        if not self._is_commanding:
            raise CommandError("engage before you record")
        for name in self.silent_cameras:
            raise CommandError(f"cannot record, as no picture comes from the {name} camera")
        began = datetime.now().astimezone().isoformat(timespec="seconds")
        if self._writer:
            self._next_number = self._writer.number + (self._writer.ending is not Ending.DISCARDED)
        self._writer = EpisodeWriter(self._folder, {"task": self.task, "date": began} | self._facts, self._next_number)
        self._start = self._now
        self.has_followed = False
        return self.state

    def end(self, ending: Ending) -> str:
        """Save or discard the open episode. `state` says when that is done."""
        if not (self._writer and self._writer.is_open):
            raise CommandError(f"no episode is open: {self.state}")
        self._writer.end(ending)
        return self.state

    def close(self) -> str:
        """Waits for the disk. An open episode is kept as unfinished. Gives the state."""
        if self._writer:
            self._writer.end(Ending.CUT_SHORT, "ik_node was stopped")
            self._writer.wait()
        return self.state

    def add_tick(self, now: float, measured: Measured | None, command: Command | None, is_following: bool) -> None:
        """Call it on every tick, which is this recorder's clock."""
        has_gone_back, self._now, self._is_commanding = now < self._now, now, command is not None
        if not (writer := self._open()):
            return
        if has_gone_back:
            writer.end(Ending.CUT_SHORT, "the clock has jumped")
            return
        self.has_followed |= is_following
        writer.add("following", now, ["following"], [is_following])
        if command:
            writer.add("command", now, self._commanded, command.positions)
        if command and command.channels:
            writer.add("channels", now, list(command.channels), list(command.channels.values()))
        if measured and measured.time != self._measured_at:
            self._measured_at = measured.time
            writer.add("state", measured.time, self._joints, measured.positions)
            if measured.velocities is not None:
                writer.add("velocity", measured.time, self._joints, measured.velocities)
            if measured.attitude is not None and measured.gyroscope is not None:
                imu = [*to_quaternion(measured.attitude), *measured.gyroscope]
                writer.add("imu", measured.imu_time, (*POSE_FIELDS[3:], "wx", "wy", "wz"), imu)

    def add_drive(self, now: float, velocity: tuple[float, ...]) -> None:
        """The base's commanded velocity."""
        if writer := self._open():
            writer.add("drive", now, ("base.forward", "base.leftward", "base.turning"), velocity)

    def add_controls(self, now: float, gamepad: Gamepad) -> None:
        """The operator's sticks, triggers and buttons."""
        if writer := self._open():
            values = [*map(gamepad.axis, range(AXIS_COUNT)), *map(gamepad.is_down, range(BUTTON_COUNT))]
            writer.add("controls", now, _CONTROLS, values)

    def add_poses(self, kind: str, now: float, poses: Mapping[str, Pose | None]) -> None:
        """`kind` is `tracker` or `object`."""
        if writer := self._open():
            for name, pose in poses.items():
                if pose and pose.is_valid():
                    writer.add(f"{kind}.{name}", now, POSE_FIELDS, pose.values())

    def add_picture(self, camera: str, now: float, make: Callable[[], Picture]) -> None:
        """`make` is called only if the picture is needed, and in another thread."""
        self._pictured[camera] = now
        if writer := self._open():
            writer.add_picture(CAMERA + camera, now, make)

    def _open(self) -> EpisodeWriter | None:
        return self._writer if self.is_recording else None
