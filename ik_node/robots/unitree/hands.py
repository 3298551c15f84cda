"""Which motor of a Dex3 or an Inspire hand is which joint, and what it is sent.

The orders are those in which xr_teleoperate sends them. The Inspire's ranges are from Unitree's URDF for it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ik_node.config.settings import Settings
from ik_node.errors import SettingsError
from ik_node.geometry.smoothing import clamp
from ik_node.model.commanded import commanded_joints
from ik_node.model.model import Model
from ik_node.model.roles import SIDES
from ik_node.robots.unitree.arm_sdk import MotorCommand

_DEX3 = ("thumb_0", "thumb_1", "thumb_2", "middle_0", "middle_1", "index_0", "index_1")  # on both sides
DEX3_JOINTS = {side: tuple(f"{side}_hand_{part}_joint" for part in _DEX3) for side in SIDES}
_DEX3_GAINS, _DEX3_ENABLED = {"kp": 1.5, "kd": 0.2}, 1 << 4
# Radians when open, which its motor calls 1, and when closed, which is 0.
_INSPIRE = {f"{finger}_proximal": (0.0, 1.7) for finger in ("pinky", "ring", "middle", "index")}
_INSPIRE |= {"thumb_proximal_pitch": (-0.1, 0.6), "thumb_proximal_yaw": (-0.1, 1.3)}


class HandMotor(NamedTuple):
    """Its joint is at `offset + scale * q`, for the q in Unitree's messages."""

    joint: str
    offset: float = 0.0
    scale: float = 1.0


def _motors_by_topic(kind: str) -> dict[str, list[HandMotor]]:
    if kind == "dex3":
        return {f"/dex3/{side}": list(map(HandMotor, joints)) for side, joints in DEX3_JOINTS.items()}
    parts = [(f"{side}_{part}_joint", *ends) for side in "RL" for part, ends in _INSPIRE.items()]
    return {"/inspire": [HandMotor(joint, closed, opened - closed) for joint, opened, closed in parts]}


class HandBus:
    """The motors that share one message. A motor that is not commanded is held where it was found."""

    def __init__(self, model: Model, kind: str, motors: list[HandMotor]) -> None:
        self._kind, self._motors = kind, motors
        joints = [model.joint_index(motor.joint) for motor in motors]
        self._ranges = list(zip(*(ends[joints].tolist() for ends in model.limits.stated), strict=True))
        self._measured: dict[str, float] = {}
        self._wanted: dict[str, float] = {}
        self._lost = [0] * len(motors)

    def observe(self, readings: Sequence[float], lost: Sequence[int] = ()) -> dict[str, float]:
        """Takes each motor's q. Gives the positions in radians of the joints that were read.

        When Unitree's service cannot read an Inspire hand, it repeats the last q and counts that in `lost`.
        """
        if len(readings) < len(self._motors) or not all(map(math.isfinite, readings)):
            return {}
        before, self._lost = self._lost, list(lost) or self._lost
        fresh = {
            motor.joint: motor.offset + motor.scale * q
            for motor, q, count, last_count in zip(self._motors, readings, self._lost, before, strict=False)
            if count == last_count
        }
        self._measured |= fresh
        return fresh

    def commands(self, names: Sequence[str], positions: Sequence[float]) -> list[MotorCommand]:
        """For every motor. There are none until the hand has been heard, or if nothing usable is asked of it."""
        wanted = {name: position for name, position in zip(names, positions, strict=False) if name in self._measured}
        if len(self._measured) < len(self._motors) or not wanted or not all(map(math.isfinite, wanted.values())):
            return []
        self._wanted = self._measured | self._wanted | wanted
        commands = []
        for index, (motor, ends) in enumerate(zip(self._motors, self._ranges, strict=True)):
            q = (clamp(self._wanted[motor.joint], *ends) - motor.offset) / motor.scale
            is_dex3 = self._kind == "dex3"
            commands.append(
                MotorCommand(index | _DEX3_ENABLED, q, **_DEX3_GAINS) if is_dex3 else MotorCommand(q=clamp(q, 0, 1))
            )
        return commands


def hand_buses(model: Model, kind: str) -> dict[str, HandBus]:
    """By the start of their topics' names. Raises a SettingsError unless the URDF has these hands."""
    topics = {} if kind == "none" else _motors_by_topic(kind)
    for motor in (motor for motors in topics.values() for motor in motors if motor.joint not in model.joint_names):
        raise SettingsError(
            f"unitree.hands is {kind}, but the URDF has no {motor.joint}: give Unitree's with those hands"
        )
    return {topic: HandBus(model, kind, motors) for topic, motors in topics.items()}


def with_hands(model: Model, settings: Settings) -> list[str]:
    """`command.joints`, with the hands that the adapter drives added."""
    hand_buses(model, settings.unitree.hands)
    if settings.command.hands:
        raise SettingsError("give unitree.hands or command.hands, not both")
    names = [model.joint_names[joint] for joint in commanded_joints(model, settings.command)]
    motors = (motor for each in _motors_by_topic(settings.unitree.hands).values() for motor in each)
    return names + [motor.joint for motor in motors if motor.joint not in names]
