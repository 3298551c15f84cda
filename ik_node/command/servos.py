"""What is known of a robot's position servos: torque = stiffness (target - position) - damping velocity."""

import numpy as np

from ik_node.errors import SettingsError
from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import clip
from ik_node.model.commanded import CommandSettings
from ik_node.model.model import Model

_DELAY = 1.5  # periods: a command takes one to arrive, and is then held for another
_COMPENSATED = 0.9  # of a servo's lag. More than all of it would drive the joint on by itself.


class Servos:
    """Arrays are over all joints. One that is not commanded counts as rigid."""

    def __init__(self, model: Model, joints: list[int], settings: CommandSettings, walks: bool = False) -> None:
        count = len(model.joint_names)
        self.stiffness, damping = np.full(count, np.inf), np.zeros(count)
        self.stiffness[joints] = _gains("commanding the legs", "stiffness", settings.stiffness, len(joints))
        if walks:
            damping[joints] = _gains("walking", "damping", settings.damping, len(joints))
        self._damping = damping
        self._lag = _COMPENSATED * (damping / self.stiffness + _DELAY * settings.period)
        self._efforts = np.array([joint.effort or np.inf for joint in model.tree.joints])

    def targets(self, positions: Array, velocities: Array, torques: Array) -> Array:
        """Those at which the servos give these torques, within the URDF's efforts, as they pass these positions."""
        torques = clip(torques, -self._efforts, self._efforts)
        return np.asarray(positions + self._lag * velocities + torques / self.stiffness)

    def torques(self, joints: Array, targets: Array, positions: Array, velocities: Array) -> Array:
        """Those that the servos of these commanded `joints` give."""
        torques = self.stiffness[joints] * (targets - positions)[joints] - (self._damping * velocities)[joints]
        return clip(torques, -self._efforts[joints], self._efforts[joints])


def _gains(purpose: str, name: str, values: tuple[float, ...], count: int) -> tuple[float, ...]:
    if len(values) not in (1, count):
        raise SettingsError(f"{purpose} needs command.{name}: one value, or {count}")
    return values
