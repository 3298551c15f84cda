"""The operator stage: from device poses to a whole body, at the person's size and at the model's."""

from collections.abc import Mapping
from typing import NamedTuple

from ik_node.errors import InputError
from ik_node.geometry.pose import Pose
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.proportions import TYPICAL, Proportions, has_human_build, measure
from ik_node.operator.body import Body
from ik_node.operator.estimation.estimator import BodyEstimator
from ik_node.operator.retargeting import Retargeter
from ik_node.operator.tracking.calibration import Calibration, Setup
from ik_node.operator.tracking.tracker import Handover
from ik_node.operator.tracking.tracking import Tracking


class OperatorPose(NamedTuple):
    """One pose of the operator, in the trackers' world, but with their floor at z = 0."""

    own: Body  # at their own size
    size: Proportions
    scaled: Body  # at the model's
    arm_scale: float  # metres that the model's hands move for each metre of theirs
    floor: float  # metres; the trackers' z at the bodies' z = 0
    is_skeleton: bool  # the devices are at the joint centres, and are no headset or controllers


class Operator:
    """Cleans the trackers, estimates the parts that have none, and scales the result to the model."""

    def __init__(
        self,
        model: Model,
        rest: Configuration,
        calibration: Calibration | None,
        setup: Setup,
        handover: Handover,
        one_to_one: bool,
    ) -> None:
        self._one_to_one = one_to_one
        self._model, self._rest = model, model.kinematics(rest) if model.anatomy else None
        # An avatar of human build is taken for the operator's likeness, so that one scale fits all of it.
        self.shape = measure(model) if has_human_build(model) else TYPICAL
        self.tracking = Tracking(self.shape, calibration, setup, handover)
        self._stages: tuple[BodyEstimator, Retargeter] | None = None

    def reset(self) -> None:
        """Forget the operator, but not a T-pose's calibration."""
        self.tracking.reset()
        self._stages = None

    def check_name(self, name: str) -> None:
        """Raises an InputError if no tracker may have this name."""
        if self._model.anatomy is None:
            raise InputError(f"{self._model.name} is no humanoid, so it takes only link targets, not {name!r}")
        self.tracking.check_name(name)

    def update(self, time: float, devices: Mapping[str, Pose], dt: float) -> OperatorPose | None:
        """None until a tracker has been seen, and while a T-pose is required."""
        if not (self._model.anatomy and self._rest):
            for name in devices:
                self.check_name(name)
            return None
        if (tracked := self.tracking.update(time, devices, dt)) is None:
            self._stages = None
            return None
        self._stages = self._stages or (
            BodyEstimator(self.tracking.setup.unoriented),
            Retargeter(
                self._model.anatomy,
                measure(self._model),
                self._rest,
                not has_human_build(self._model),
                self._one_to_one,
            ),
        )
        (estimator, retargeter), size = self._stages, tracked.calibration.operator
        body, floor = estimator.update(tracked, dt), tracked.calibration.floor
        body = body._replace(has_jumped=True) if self.tracking.has_jumped else body
        scaled, arm_scale = retargeter.scaled(body, size), retargeter.arm_scale(size)
        return OperatorPose(body, size, scaled, arm_scale, floor, tracked.calibration.trusted)
