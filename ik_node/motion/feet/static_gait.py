"""When a robot in static balance steps after its operator."""

from ik_node.geometry.place import Place
from ik_node.geometry.rotations import wrap_angle
from ik_node.geometry.smoothing import decay_factor
from ik_node.model.roles import CHEST, FEET, OUTWARD, PELVIS, ROLES
from ik_node.motion.feet.footsteps import FootstepPlanner, Strides
from ik_node.motion.feet.stepping import Stepper
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.operator.body import Body

# These are in leg lengths.
_STRIDE, _SIDE_STRIDE, _FOOT_GAP = 0.25, 0.1, 0.16
_SETTLED, _LEFT_BEHIND = 0.12, 0.8
# These are in radians.
_TURN_PER_STEP, _SETTLED_TURN = 0.35, 0.15

_PLACE_HALF_LIFE = 1.0  # the operator sways, and only a move that lasts is worth a step
_CALM_TIME, _UPRIGHT, _STANDING = 2.0, 0.95, 0.9  # seconds; the cosine of a lean; a share of the hips' height


class StaticGait:
    """A step takes seconds and the whole trunk, so it starts one only when the operator has gone far and stayed."""

    def __init__(self, humanoid: HumanoidGoals) -> None:
        self._shape, self._soles, leg = humanoid.shape, humanoid.anatomy.soles, humanoid.shape.leg
        left, right = (Place.below(humanoid.at_rest[ROLES[foot]]) for foot in FEET)
        # The narrower it walks, the less far its weight has to shift.
        inward = -sum((outward * sole.outline[:, 1]).min() for sole, outward in zip(self._soles, OUTWARD, strict=True))
        width = min(abs(left.point - right.point), _FOOT_GAP * leg + float(inward))
        self._planner = FootstepPlanner(
            leg, width, Strides(_STRIDE * leg, _STRIDE * leg, _SIDE_STRIDE * leg, _TURN_PER_STEP)
        )
        self._goal: Place | None = None
        self._is_walking, self._calm_for = False, 0.0

    def follow(self, stepper: Stepper, body: Body, destination: Place, dt: float) -> None:
        """Tells the stepper where to put a foot next, if anywhere."""
        goal, feet = self._watch(body, destination, dt), [Place.below(ankle) for ankle in stepper.ankles]
        if not stepper.is_ready:
            return
        lead = abs(goal.point - feet[0].midway(feet[1]).point)
        is_due = self._calm_for > _CALM_TIME or lead > _LEFT_BEHIND * self._shape.leg
        side = self._planner.foot_to_move(feet, goal, self._is_walking) if is_due else None
        self._is_walking = side is not None
        if side is not None:
            stepper.step_to(side, self._planner.next_step(feet[1 - side], side, goal).pose(self._soles[side].depth))

    def _watch(self, body: Body, now: Place, dt: float) -> Place:
        """Gives the destination, smoothed."""
        goal, kept = self._goal or now, decay_factor(_PLACE_HALF_LIFE, dt)
        lag, lag_turn = (goal.point - now.point) * kept, wrap_angle(goal.heading - now.heading) * kept
        is_low = body.poses[PELVIS].position[2] < _STANDING * self._shape.hip_height
        is_moving = abs(lag) > _SETTLED * self._shape.leg or abs(lag_turn) > _SETTLED_TURN
        is_busy = is_low or is_moving or body.poses[CHEST].rotation[2, 2] < _UPRIGHT
        self._calm_for = 0.0 if is_busy else self._calm_for + dt
        self._goal = Place(now.point + lag, now.heading + lag_turn)
        return self._goal
