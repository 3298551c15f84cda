"""TWIST2's policy, from its ONNX file."""

from collections import deque
from pathlib import Path

import numpy as np
import onnxruntime

from ik_node.command.watchdog import Measured
from ik_node.errors import ModelError
from ik_node.geometry.rotations import Array, to_roll_pitch_yaw
from ik_node.robots.twist2.protocol import BODY, DEFAULT_POSE
from ik_node.robots.unitree.motors import G1_JOINTS

PERIOD = 0.02  # seconds
# Nm/rad and Nm s/rad, by a word in the joint's name, as on a real robot.
_GAINS = {"hip": (100, 2), "knee": (150, 4), "ankle": (40, 2), "waist": (150, 4), "wrist": (20, 1), "": (40, 5)}
GAINS = {name: next(gains for word, gains in _GAINS.items() if word in name) for name in G1_JOINTS}

_GYROSCOPE_SCALE, _ACTION_SCALE, _LARGEST_ACTION = 0.25, 0.5, 10.0
_SPEED_SCALES = np.array([0.0 if "ankle" in name else 0.05 for name in G1_JOINTS])  # it never saw an ankle's speed
_REMEMBERED = 10  # ticks
_TICK_SIZE = len(BODY) + 5 + 3 * len(G1_JOINTS)
_SIZES = (_REMEMBERED + 1) * _TICK_SIZE + len(BODY), len(G1_JOINTS)  # of its input and its output


class Network:
    """It sees this tick, the ten before, and the reference again. A tick has the reference, sensors and last action."""

    def __init__(self, path: str) -> None:
        """Raises a ModelError unless the file is a network of TWIST2's shape."""
        if not Path(path).is_file():
            raise ModelError(f"the policy {path} is no file: docs/policy.md says where to get TWIST2's")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would only spin, and take cores from the solver
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # its errors have no base class of their own
            raise ModelError(f"{path} is no ONNX file: {' '.join(str(error).split())[-120:]}") from None
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()[:1]
        fits = [(each.type, each.shape[1:]) for each in inputs + outputs] == [("tensor(float)", [n]) for n in _SIZES]
        if not fits or (isinstance(rows := inputs[0].shape[0], int) and rows != 1):
            taken, given = (" and ".join(f"{one.type} {one.shape}" for one in each) for each in (inputs, outputs))
            raise ModelError(
                f"{path} takes {taken} and gives {given}, but TWIST2's policy takes {_SIZES[0]} floats and gives "
                f"{_SIZES[1]}"
            )
        self._input = inputs[0].name
        self.forget()

    def forget(self) -> None:
        """It starts with no past."""
        self._past = deque([np.zeros(_TICK_SIZE)] * _REMEMBERED, _REMEMBERED)
        self._action = np.zeros(len(G1_JOINTS))

    def targets(self, message: Array, sensed: Measured, joints: list[int]) -> Array:
        """For the servos, in radians. `joints` are the model's indices of the G1's. Call it once in each PERIOD."""
        assert sensed.gyroscope is not None and sensed.attitude is not None and sensed.velocities is not None
        reference = message[: len(BODY)]
        trunk = _GYROSCOPE_SCALE * sensed.gyroscope, to_roll_pitch_yaw(sensed.attitude)[:2]
        limbs = sensed.positions[joints] - DEFAULT_POSE, _SPEED_SCALES * sensed.velocities[joints]
        tick = np.concatenate((reference, *trunk, *limbs, self._action))
        seen = np.concatenate((tick, *self._past, reference), dtype=np.float32)
        self._past.append(tick)
        self._action = self._session.run(None, {self._input: seen[None]})[0][0]
        return np.asarray(DEFAULT_POSE + _ACTION_SCALE * np.clip(self._action, -_LARGEST_ACTION, _LARGEST_ACTION))
