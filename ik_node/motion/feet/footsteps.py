"""Chooses a robot's steps, so that it comes to stand where the operator does. Places on the floor are x + iy."""

import cmath

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import angle_between, from_heading, heading, length, wrap_angle
from ik_node.geometry.smoothing import clamp, decay_factor
from ik_node.model.roles import CHEST, FEET, OUTWARD, PELVIS, ROLES
from ik_node.motion.feet.stepping import Stepper
from ik_node.motion.humanoid import HumanoidGoals
from ik_node.motion.standing import flat_on_floor, midway, upright_at
from ik_node.operator.body import Body

# These are in leg lengths.
_STEP_WHEN, _SETTLE_WHEN = 0.17, 0.03  # how far the operator is from the feet before the first step, and the last
_STRIDE, _SIDE_STRIDE, _FOOT_GAP = 0.25, 0.1, 0.08
_SETTLED, _LEFT_BEHIND = 0.12, 0.8
_FARTHEST_BEHIND = 1.5  # any further, and the operator's lead is forgotten
# These are in radians.
_TURN_WHEN, _TURN_SETTLE_WHEN, _TURN_PER_STEP = 0.3, 0.08, 0.35
_SETTLED_TURN = 0.15

_PLACE_HALF_LIFE = 1.0  # the operator sways, and only a move that lasts is worth a step
_CALM_TIME, _UPRIGHT, _STANDING = 2.0, 0.95, 0.9  # seconds; the cosine of a lean; a share of the hips' height


class FootstepPlanner:
    """Starts a step whenever the operator has gone far enough, and has stayed there."""

    def __init__(self, humanoid: HumanoidGoals) -> None:
        anatomy, self._shape = humanoid.anatomy, humanoid.shape
        feet = [flat_on_floor(anatomy, side, humanoid.at_rest[ROLES[foot]]) for side, foot in enumerate(FEET)]
        self._stance = [midway(feet).inverse() @ ankle for ankle in feet]
        for ankle, sole, outward in zip(self._stance, anatomy.soles, OUTWARD, strict=True):
            # The narrower it walks, the less far its weight has to shift.
            narrow = _FOOT_GAP * self._shape.leg - (outward * sole.outline[:, 1]).min()
            ankle.position[1] = outward * min(abs(ankle.position[1]), narrow)
        self._to_robot: tuple[complex, float] | None = None  # the shift and the turn from the operator's world
        self._place, self._facing = 0j, 0.0  # the operator's, smoothed, in the robot's world
        self._is_walking, self._calm_for = False, 0.0

    def start_here(self) -> None:
        """Wherever the operator is next seen is where the robot stands."""
        self._to_robot = None

    def follow(self, stepper: Stepper, body: Body, dt: float) -> None:
        """Tells the stepper where to put a foot next, if the operator has walked or turned far enough."""
        leg, facing = self._shape.leg, heading(stepper.ankles[0].rotation + stepper.ankles[1].rotation)
        lead = self._watch(body, _between(stepper.ankles), facing, dt)
        if not stepper.is_ready:
            return
        # A step takes seconds and the whole trunk, so it waits while the operator is busy near by.
        is_due = self._calm_for > _CALM_TIME or lead > _LEFT_BEHIND * leg
        is_far = lead > _STEP_WHEN * leg or abs(wrap_angle(self._facing - facing)) > _TURN_WHEN
        if not (is_due and (is_far or self._is_walking)):
            self._is_walking = False
            return
        there = Pose(np.array([self._place.real, self._place.imag, 0.0]), from_heading(self._facing))
        steps = [self._next_step(stepper.ankles, side, there) for side in (0, 1)]
        near, turned = (_SETTLE_WHEN, _TURN_SETTLE_WHEN) if self._is_walking else (_STEP_WHEN, _TURN_WHEN)
        gains = [
            max(
                length(step.position - now.position) / (near * leg), angle_between(step.rotation, now.rotation) / turned
            )
            for step, now in zip(steps, stepper.ankles, strict=True)
        ]
        self._is_walking = max(gains) > 1 or not self._is_walking
        if self._is_walking:
            side = int(np.argmax(gains))
            stepper.step_to(side, steps[side])

    def _watch(self, body: Body, here: complex, facing: float, dt: float) -> float:
        """Gives how far the operator is from the robot."""
        leg, pelvis = self._shape.leg, body.poses[PELVIS]
        seen, seen_facing = _between([body.poses[foot] for foot in FEET]), heading(pelvis.rotation)
        if self._to_robot is None:
            self._place, self._facing = here, facing
            self._to_robot = here - seen * cmath.rect(1, facing - seen_facing), facing - seen_facing
        (shift, turn), kept = self._to_robot, decay_factor(_PLACE_HALF_LIFE, dt)
        now, now_facing = shift + seen * cmath.rect(1, turn), seen_facing + turn
        lag, lag_turn = (self._place - now) * kept, wrap_angle(self._facing - now_facing) * kept
        is_bent = body.poses[CHEST].rotation[2, 2] < _UPRIGHT or pelvis.position[2] < _STANDING * self._shape.hip_height
        is_busy = is_bent or abs(lag) > _SETTLED * leg or abs(lag_turn) > _SETTLED_TURN
        self._calm_for = 0.0 if is_busy else self._calm_for + dt
        lead = now + lag - here
        forgotten = lead * (1 - _FARTHEST_BEHIND * leg / max(abs(lead), _FARTHEST_BEHIND * leg))
        self._place, self._facing = now + lag - forgotten, now_facing + lag_turn
        self._to_robot = shift - forgotten, turn
        return abs(lead - forgotten)

    def _next_step(self, ankles: list[Pose], side: int, there: Pose) -> Pose:
        """As near to its place at `there` as one step can get, without closing on the other foot."""
        leg, outward = self._shape.leg, OUTWARD[side]
        beside = ankles[1 - side] @ self._stance[1 - side].inverse() @ self._stance[side]
        (ahead, aside, _), turn = beside.inverse() @ there @ self._stance[side]
        opening = clamp(outward * heading(turn), 0, _TURN_PER_STEP)
        ahead = clamp(ahead, -_STRIDE * leg, _STRIDE * leg)
        aside = clamp(outward * aside, 0, _SIDE_STRIDE * leg)
        return beside @ Pose(np.array([ahead, outward * aside, 0]), from_heading(outward * opening))


def place_of(body: Body) -> Pose:
    """Between the operator's feet, facing as their hips do."""
    left, right = (body.poses[foot].position for foot in FEET)
    return upright_at(Pose(0.5 * (left + right), body.poses[PELVIS].rotation))


def _between(feet: list[Pose]) -> complex:
    x, y, _ = (feet[0].position + feet[1].position).tolist()
    return complex(x, y) / 2
