"""When a robot in static balance steps after its operator."""

from ik_node.geometry.place import Place
from ik_node.model.roles import FEET, OUTWARD, ROLES
from ik_node.motion.feet.destination import Settling
from ik_node.motion.feet.footsteps import FootstepPlanner, Strides
from ik_node.motion.feet.stepping import Stepper
from ik_node.motion.humanoid import HumanoidGoals

# These are in leg lengths.
_STRIDE, _SIDE_STRIDE, _FOOT_GAP = 0.25, 0.1, 0.16
_NEAR, _LEFT_BEHIND = 0.17, 0.8

_TURN_PER_STEP = 0.35  # radians


class StaticGait:
    """A step takes seconds and the whole trunk, so it starts one only when the operator has gone far and stayed."""

    def __init__(self, humanoid: HumanoidGoals) -> None:
        self._shape, self._soles, leg = humanoid.shape, humanoid.anatomy.soles, humanoid.shape.leg
        left, right = (Place.below(humanoid.at_rest[ROLES[foot]]) for foot in FEET)
        # The narrower it walks, the less far its weight has to shift.
        inward = -sum((outward * sole.outline[:, 1]).min() for sole, outward in zip(self._soles, OUTWARD, strict=True))
        width = min(abs(left.point - right.point), _FOOT_GAP * leg + float(inward))
        self._planner = FootstepPlanner(
            leg, width, Strides(_STRIDE * leg, _STRIDE * leg, _SIDE_STRIDE * leg, _TURN_PER_STEP), _NEAR
        )
        self._is_walking = False

    def follow(self, stepper: Stepper, operator: Settling) -> None:
        """Tells the stepper where to put a foot next, if anywhere."""
        if not ((goal := operator.place) and stepper.is_ready):
            return
        is_due = operator.is_calm or abs(goal.point - stepper.place.point) > _LEFT_BEHIND * self._shape.leg
        feet = [Place.below(ankle) for ankle in stepper.ankles] if is_due else []
        side = self._planner.foot_to_move(feet, goal, self._is_walking) if is_due else None
        self._is_walking = side is not None
        if side is not None:
            stepper.step_to(side, self._planner.next_step(feet[1 - side], side, goal).pose(self._soles[side].depth))
