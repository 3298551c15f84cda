"""A take: every input of the pipeline and the commander, as lines of JSON. It replays to the same commands."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ik_node import schema
from ik_node.command.commander import Command, Commander
from ik_node.command.watchdog import Measured
from ik_node.control import Control, Engagement, Phase
from ik_node.errors import InputError
from ik_node.frame import Frame
from ik_node.geometry.pose import Pose
from ik_node.goals import TargetSettings
from ik_node.io.tabular.text import lines_of
from ik_node.pipeline import Pipeline
from ik_node.result import Result
from ik_node.settings import Settings

VERSION = 2


class TakeWriter:
    """Writes a new file, line by line, so that it keeps what it has however it is stopped."""

    def __init__(self, path: Path, settings: Settings) -> None:
        try:
            self._file = path.open("x", buffering=1, encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write the take {path}: {error.strerror}") from None
        self._control: dict[str, Any] = {}
        self._write({"version": VERSION, "settings": schema.changes(settings)})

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

    def _write(self, line: dict[str, Any]) -> None:
        self._file.write(json.dumps(line, default=_plain) + "\n")


def take_settings(path: Path) -> dict[str, Any]:
    """Those that it was recorded with, by dotted name."""
    header = next(_lines(path), {})
    if header.get("version") not in (1, VERSION):
        raise InputError(f"{path} is no take of version 1 or {VERSION}, which are what this release reads")
    # Version 1 has too little of the robot's state for walking, so its robot stands.
    return dict(header["settings"]) | ({"command.steps": False} if header["version"] == 1 else {})


def replay(path: Path, pipeline: Pipeline) -> Iterator[tuple[float, Command, Result]]:
    """Each command with its time and its reference, from a new pipeline that has the take's settings."""
    commander, reference, fields = Commander(pipeline.model, pipeline.settings), None, dict[str, Any]()
    try:
        for line in _lines(path):
            fields |= line.get("control", {})
            if "step" in line:
                time, poses, grips, joints = line["step"]
                poses = {name: parts and Pose(*map(np.array, parts)) for name, parts in poses.items()}
                reference = pipeline.step(Frame(time, poses, grips, joints), _control(**fields))
            elif "tick" in line:
                now, sensed = line["tick"]
                command = commander.step(now, reference, _control(**fields), sensed and _measured(now, sensed))
                if command and reference:
                    yield now, command, reference
    except (ValueError, TypeError, AttributeError, IndexError, AssertionError) as error:
        raise InputError(f"{path} is not a usable take: {error}") from None


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, Phase) else value.tolist() if isinstance(value, np.ndarray) else vars(value)


def _measured(now: float, sensed: Any) -> Measured:
    """Version 1 has only the gyroscope's reading."""
    fields = sensed if isinstance(sensed, dict) else {"time": now, "positions": [], "gyroscope": sensed}
    arrays: dict[str, Any] = {name: np.array(value) for name, value in fields.items() if isinstance(value, list)}
    return Measured(**fields | arrays)


def _control(phase: str, engagement: dict[str, Any] | None, targets: dict[str, Any] | None, **others: Any) -> Control:
    targets = targets and {link: schema.updated(TargetSettings(), values) for link, values in targets.items()}
    return Control(Phase(phase), Engagement(**engagement) if engagement else None, targets=targets, **others)


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    """A last line that was cut short, as by a full disk, is left out."""
    for number, text in enumerate(lines_of(path), 1):
        try:
            yield from [dict(json.loads(text))] if text.endswith("\n") and text.strip() else ()
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{path}, line {number}: this is no line of a take") from None
