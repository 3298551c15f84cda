"""From our commands to what /arm_sdk is sent. It reads no clock: time is passed in."""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ik_node.command.limiter import JointLimiter
from ik_node.geometry.pose import Pose
from ik_node.geometry.smoothing import move_toward, smoothstep
from ik_node.model.commanded import CommandSettings, commanded_joints
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.robots.unitree.motors import MOTOR_COUNT, layout_of

RATE = 50.0  # commands a second, as in Unitree's examples
RAMP_IN, RAMP_OUT = 1.0, 4.0  # seconds. Launch kills a node that takes five to stop.
_STALE, _SILENT = 0.1, 1.0  # seconds without a command: after which its speed is dropped, and the arms are given back
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class MotorCommand(NamedTuple):
    """One motor's servo: torque = kp (q - position) + kd (dq - velocity) + tau, in radians and newton metres."""

    mode: int = 0
    q: float = 0.0
    dq: float = 0.0
    tau: float = 0.0
    kp: float = 0.0
    kd: float = 0.0


class ArmSdk:
    """Takes the upper body from Unitree's controller, drives it, and hands it back.

    While it has the upper body, each of its motors is either driven or held where it was found. None is left limp.
    """

    def __init__(self, model: Model, settings: CommandSettings) -> None:
        """The waist is driven only if `settings.joints` names it: Unitree's controller balances on the legs alone."""
        self._model, self.layout = model, layout_of(model)
        self.modelled = {motor.index: motor.joint for motor in self.layout.motors if motor.joint is not None}
        asked = commanded_joints(model, settings) if settings.joints else []
        self._driven = {
            model.joint_names[motor.joint]: motor.joint
            for motor in self.layout.motors
            if motor.gains and motor.joint is not None and (motor.joint in asked or not motor.is_waist)
        }
        self._dynamics = model.tree.pinocchio.createData()
        self._limiter = JointLimiter(model.limits, model.limits.stated, list(range(len(model.joint_names))))
        self._efforts = np.array([joint.effort or np.inf for joint in model.tree.joints])
        self._goal, self._velocities = np.zeros((2, len(model.joint_names)))
        self._measured, self._found = [0.0] * MOTOR_COUNT, [0.0] * MOTOR_COUNT  # by motor: now, and on taking over
        self._since_command = self._since_state = np.inf
        self._blend = 0.0

    @property
    def has_the_arms(self) -> bool:
        """Whether Unitree's own controller has given up any share of them."""
        return self._blend > 0

    def observe(self, motor_positions: Sequence[float]) -> None:
        """Take the measured positions, in radians by motor."""
        if np.isfinite(motor_positions[: len(self.layout.motors)]).all():
            self._measured, self._since_state = list(motor_positions), 0.0

    def command(self, names: Sequence[str], positions: Sequence[float], velocities: Sequence[float]) -> None:
        """Joints that it does not drive are passed over. One that is never named stays where it was found."""
        speeds = dict(zip(names, velocities, strict=False))
        wanted = {name: position for name, position in zip(names, positions, strict=False) if name in self._driven}
        if not wanted or not np.isfinite([*wanted.values(), *speeds.values()]).all():
            return
        if not self.has_the_arms:
            if self._since_state > _STALE:
                return
            self._found, self._velocities = self._measured, 0 * self._velocities
            self._goal[list(self.modelled.values())] = [self._found[index] for index in self.modelled]
            self._limiter.start_at(self._goal)
        for name, position in wanted.items():
            self._goal[self._driven[name]], self._velocities[self._driven[name]] = position, speeds.get(name, 0.0)
        self._since_command = 0.0

    def let_go(self) -> None:
        """Start to hand the upper body back."""
        self._since_command = np.inf

    def step(self, dt: float) -> list[MotorCommand] | None:
        """A command for every motor. None while Unitree's controller has the arms."""
        self._since_command, self._since_state = self._since_command + dt, self._since_state + dt
        is_wanted = self._since_command < _SILENT
        if not (is_wanted or self.has_the_arms):
            return None
        self._blend = move_toward(self._blend, is_wanted, dt / (RAMP_IN if is_wanted else RAMP_OUT))
        sent = self._limiter.follow(self._goal, dt, self._velocities * (self._since_command < _STALE))
        upright = Configuration.of(Pose(), sent).q
        gravity = pin.computeGeneralizedGravity(self._model.tree.pinocchio, self._dynamics, upright)[6:]
        by_joint = np.column_stack((sent, np.clip(gravity, -self._efforts, self._efforts))).tolist()
        commands = [MotorCommand()] * MOTOR_COUNT
        for motor in self.layout.motors:
            if motor.gains:
                q, tau = (self._found[motor.index], 0.0) if motor.joint is None else by_joint[motor.joint]
                # Unitree's own programs all send a dq of zero, so the gains have been tried only with that.
                commands[motor.index] = MotorCommand(1, q, 0.0, tau, *motor.gains)
        commands[self.layout.weight_index] = MotorCommand(q=float(smoothstep(self._blend)))
        return commands


def checksum(machine: int, commands: Sequence[MotorCommand]) -> int:
    """Of a LowCmd as C lays it out: CRC-32/MPEG-2, a word at a time. That is zlib's with every bit mirrored."""
    packed = struct.pack("<xB2x", machine) + b"".join(struct.pack("<B3x5f4x", *each) for each in commands) + bytes(16)
    mirrored = np.frombuffer(packed, "<u4").astype(">u4").tobytes().translate(_REVERSED_BITS)
    return int(f"{zlib.crc32(mirrored) ^ 0xFFFFFFFF:032b}"[::-1], 2)
