"""The authored motion that IK works over."""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pinocchio as pin

from ik_node.frame import BASE_NAMES
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration, Kinematics
from ik_node.model.model import Model


class Layer:
    """Until a motion is given, it is the rest pose. A joint that is not named keeps its last position."""

    def __init__(self, model: Model, rest: Configuration) -> None:
        self._model = model
        self._indices = {name: index for index, name in enumerate(model.joint_names)}
        self._given, self._offsets = rest.positions.copy(), np.zeros(len(rest.positions))
        self.configuration = self._before = rest
        self.is_given = False

    @cached_property
    def _kinematics(self) -> Kinematics:
        """It takes megabytes, and most runs have no authored motion."""
        return self._model.kinematics(self.configuration)

    @property
    def kinematics(self) -> Kinematics:
        """Of the model in the authored pose."""
        return self._kinematics.at(self.configuration)

    def update(self, joints: Mapping[str, float]) -> None:
        """Takes joint positions by name. A joint that is left out keeps its last one."""
        self._before = self.configuration
        if not joints:
            return
        for name, position in joints.items():
            if name not in BASE_NAMES and math.isfinite(position):
                self._given[self._indices[name] if name in self._indices else self._model.joint_index(name)] = position
        base = Pose.from_values([joints.get(name, math.nan) for name in BASE_NAMES]) if self._model.floating else None
        self.configuration = Configuration.of(
            base or self.configuration.base, self._model.limits.clipped(self._given + self._offsets)
        )
        self._before, self.is_given = self._before if self.is_given else self.configuration, True

    def snap(self, joints: list[int], positions: Array) -> None:
        """Bring these joints to a pose. Their authored motion goes on from there."""
        self._offsets[joints] = (positions - self._given)[joints]
        self.configuration = self._before = Configuration.of(
            self.configuration.base, self._model.limits.clipped(self._given + self._offsets)
        )

    def last_step(self) -> Array | None:
        """As the solver takes one. None while there is no motion."""
        if not self.is_given:
            return None
        model = self._model
        change = pin.difference(model.tree.pinocchio, self._before.q, self.configuration.q)
        return np.concatenate((change[: model.base_size], change[6:][model.limits.free]))

    def expected(self, now: Configuration) -> Configuration:
        """Where the model will be, if it moves as the layer just has."""
        before, after = self._before, self.configuration
        if before is after:
            return now
        return Configuration.of(
            after.base @ before.base.inverse() @ now.base, now.positions + after.positions - before.positions
        )
