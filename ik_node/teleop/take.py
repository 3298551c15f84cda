"""A take: every input of the pipeline and the commander, as lines of JSON. It replays to the same commands."""

import atexit
import json
import logging
from collections.abc import Callable, Iterator
from dataclasses import asdict
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np

from ik_node import schema
from ik_node.command.commander import Command, Commander
from ik_node.command.reference import Reference
from ik_node.command.watchdog import Measured
from ik_node.control import Control, Engagement, Phase, Reach, Walk
from ik_node.errors import InputError, os_errors_as
from ik_node.formats.tabular.text import lines_of
from ik_node.frame import Frame
from ik_node.geometry.pose import Pose
from ik_node.goals import TargetSettings
from ik_node.model.proportions import Proportions
from ik_node.operator.tracking.calibration import Calibration, Mount
from ik_node.pipeline import Pipeline
from ik_node.recording.recorder import LONGEST_WAIT, TOO_SLOW, Recorder
from ik_node.rig.rig import Rig
from ik_node.solver.constraints.obstacles import Obstacle

VERSION = 5
_RIG_CALLS: dict[str, Callable[..., object]] = {
    "set": Rig.set,
    "grab": Rig.grab,
    "tie": Rig.tie,
    "release": Rig.release,
}
_log = logging.getLogger(__name__)


class TakeWriter(Recorder[str]):
    """Writes a new file as it goes."""

    def __init__(self, path: Path, pipeline: Pipeline) -> None:
        """It listens to the pipeline's rig. Steps and ticks must be added."""
        with os_errors_as(f"cannot write the take {path}"):
            self._file = path.open("x", encoding="utf-8")
        self.path = path
        self._control: dict[str, Any] = {}
        super().__init__()
        atexit.register(self.close)
        pipeline.rig.on_call = self._add_rig_call
        settings = schema.changes(pipeline.settings)
        self._write({"version": VERSION, "settings": settings, "calibration": pipeline.given_calibration})

    def close(self) -> None:
        """Waits for the disk, unless that hangs. It is also called when the program ends."""
        atexit.unregister(self.close)
        self._end()
        if not self.wait(LONGEST_WAIT):
            self._end(TOO_SLOW)

    def add_step(self, frame: Frame, control: Control) -> None:
        """The inputs of `Pipeline.step`."""
        poses = {name: pose and [part.tolist() for part in pose] for name, pose in frame.poses.items()}
        self._write({"step": [frame.time, poses, frame.grips, frame.joints], "control": self._changes(control)})

    def add_tick(self, now: float, control: Control, measured: Measured | None) -> None:
        """The inputs of `Commander.step`, whose reference is the last step's result."""
        self._write({"tick": [now, measured], "control": self._changes(control)})

    def _changes(self, control: Control) -> dict[str, Any]:
        before, self._control = self._control, vars(control)
        return {name: value for name, value in self._control.items() if name not in before or value != before[name]}

    def _add_rig_call(self, method: str, arguments: dict[str, Any]) -> None:
        if method in _RIG_CALLS:
            self._write({"rig": [method, arguments]})
        else:
            self._end(f"rig.{method} was given a function, which cannot be recorded")

    def _write(self, line: dict[str, Any]) -> None:
        self._put(json.dumps(line, default=_plain) + "\n")

    def _write_all(self) -> None:
        with self._file as file:
            lines: list[str | None] = []
            while None not in lines:
                lines = self._take()
                file.write("".join(filter(None, lines)))
                file.flush()

    def _end(self, cause: str = "") -> None:
        if cause and not self.cause:
            _log.warning("the take %s was cut short: %s", self.path, cause)
        super()._end(cause)


def take_settings(path: Path) -> dict[str, Any]:
    """Those that it was recorded with, by dotted name."""
    header = next(_lines(path), {})
    if header.get("version") not in range(1, VERSION + 1):
        raise InputError(f"{path} is no take of version 1 to {VERSION}, which are what this release reads")
    # Version 1 has too little of the robot's state for walking, so its robot stands.
    return dict(header["settings"]) | ({"command.steps": False} if header["version"] == 1 else {})


def replay(path: Path, pipeline: Pipeline) -> Iterator[tuple[float, Command, Reference]]:
    """Each command with its time and its reference, from a new pipeline that has the take's settings."""
    commander = Commander(pipeline.profile)
    reference: Reference | None = None
    fields: dict[str, Any] = {}  # of the Control
    try:
        for line in _lines(path):
            fields |= line.get("control", {})
            if line.get("calibration") and pipeline.settings.calibration == line["settings"].get("calibration", "auto"):
                pipeline = Pipeline(pipeline.profile, calibration=_calibration(**line["calibration"]))
            elif "step" in line:
                time, poses, grips, joints = line["step"]
                poses = {name: parts and Pose(*map(np.array, parts)) for name, parts in poses.items()}
                reference = Reference.of(pipeline.step(Frame(time, poses, grips, joints), _control(**fields)))
            elif "rig" in line:
                method, arguments = line["rig"]
                _RIG_CALLS[method](pipeline.rig, **arguments)
            elif "tick" in line:
                now, sensed = line["tick"]
                command = commander.step(now, reference, _control(**fields), sensed and _measured(now, sensed))
                if command and reference:
                    yield now, command, reference
    except (ValueError, TypeError, AttributeError, LookupError, AssertionError) as error:
        raise InputError(f"{path} is not a usable take: {error}") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Obstacle):
        return asdict(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else vars(value)


def _calibration(operator: dict[str, float], mounts: dict[str, Any], **others: Any) -> Calibration:
    mounts = {name: Mount(**each | {"joint": Pose(*map(np.array, each["joint"]))}) for name, each in mounts.items()}
    return Calibration(Proportions(**operator), mounts, **others)


def _measured(now: float, sensed: Any) -> Measured:
    """Version 1 has only the gyroscope's reading."""
    fields = sensed if isinstance(sensed, dict) else {"time": now, "positions": [], "gyroscope": sensed}
    arrays: dict[str, Any] = {name: np.array(value) for name, value in fields.items() if isinstance(value, list)}
    return Measured(**fields | arrays)


def _control(phase: str, engagement: dict[str, Any] | None, targets: dict[str, Any] | None, **others: Any) -> Control:
    targets = targets and {link: schema.updated(TargetSettings(), values) for link, values in targets.items()}
    before_version_4 = {name: others.pop(name) for name in vars(Walk()) if name in others}
    walk = Walk(**others.pop("walk", before_version_4))
    others["reach"] = Reach(**others.get("reach", {}))
    if obstacles := others.get("obstacles"):
        others["obstacles"] = {name: Obstacle(**values) for name, values in obstacles.items()}
    return Control(Phase(phase), Engagement(**engagement) if engagement else None, targets=targets, walk=walk, **others)


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    """A last line that was cut short, as by a full disk, is left out."""
    for number, text in enumerate(lines_of(path), 1):
        try:
            yield from [dict(json.loads(text))] if text.endswith("\n") and text.strip() else ()
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{path}, line {number}: this is no line of a take") from None
