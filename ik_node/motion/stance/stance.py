"""Decides when an avatar's untracked foot steps, and where to."""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector, from_heading, length
from ik_node.geometry.smoothing import clamp, decay_factor, smoothstep
from ik_node.model.anatomy import Anatomy
from ik_node.model.proportions import Proportions
from ik_node.model.roles import FEET, OUTWARD, PELVIS
from ik_node.motion.stance.counterbalance import Counterbalance, hip_twist
from ik_node.motion.stance.places import beyond, forward_of, on_floor
from ik_node.motion.stance.planting import PlantedFoot
from ik_node.motion.stance.swing import Swing
from ik_node.operator.body import Body, limb_roots

# Lengths are in legs. Each of these alone makes a need of 1, which lifts a foot.
_FALL = (0.135, 0.095)  # from the line between the feet to the weight, ahead and aside: a sole is long and narrow
_OVERREACH = 0.17  # by which the leg is too short, so that the heel must rise
_HIP_TWIST = (0.85, 1.15)  # radians: under an estimated pelvis, which turns less than a real one, and a tracked one
_LASTING_TWIST, _LASTING_REACH, _LASTING_HALF_LIFE = 0.56, 0.018, 1.5  # radians and legs, averaged over these seconds
_CROWDED = (0.14, 0.1)  # from the ankle of a tracked foot, which will not go round
_STRAY = 3.2  # from the foot to its aim; this mostly decides which foot goes
# The estimate's wish to lift a foot: at even odds of contact, for each unit of log odds, and for a leg's length astray.
_WISH, _WISH_PER_ODDS, _WISH_PER_STRAY = 0.68, -0.36, 1.75
_SUREST = 3.0  # the most log odds of contact that count
_CLOSING = 0.17  # from its aim, at which a walk ends with one more step, however sure the estimate is of the contact
_URGENT = 1.7  # a need that cannot wait for the other foot

_SETTLING_TIME, _UNSETTLING_TRAVEL = 2.5, 0.77  # seconds on both feet, or off them; and legs walked
_TAKE_OFF = 0.3  # legs a second, upward
_CATCH = (0.55, 1.4)  # of the way by which the estimate would miss the weight: on the move, and settled
_PASSING, _PASSED, _EASING = 0.07, 0.42, 0.12  # between the ankles: abreast, and in line; and over which that sets in
_KNEE_TWIST = 0.8  # the share of a foot's twist that its knee follows


class Stance:
    """Both feet, and the weight over them. A foot stays where it is until balance, reach or a turn needs it:

        need = fall / FALL + overreach / OVERREACH + discomfort + crowding + stray / STRAY + (1 - settled) wish

    `settled` grows while both feet stand, and goes as they travel. So someone who boxes keeps their stance, and
    the feet of someone who walks, runs or dances follow the estimate's `wish`.
    """

    def __init__(self, anatomy: Anatomy, shape: Proportions) -> None:
        self._shape = shape
        self.feet = [PlantedFoot(sole, leg.length) for leg, sole in zip(anatomy.legs, anatomy.soles, strict=True)]
        self.climb = 0.0  # leg lengths a second that the hips rise
        self._swings = Swing(), Swing()
        self._weight = Counterbalance(shape, self.feet[0].ahead)
        self._settled = 1.0
        self._hip_height = 0.0
        self._lasting = [(0.0, 0.0)] * 2  # each leg's twist and needless reach, averaged since its foot came down

    def update(self, body: Body, dt: float) -> Body:
        """The body with its feet as they stand or step, and its trunk and knees to match."""
        feet, tracked = self.feet, [body.tracked[role] for role in FEET]
        is_started, height = feet[0].is_started, body.poses[PELVIS].position.item(2)
        self.climb = (height - self._hip_height) / (self._shape.leg * dt) if is_started else 0.0
        self._hip_height = height
        is_guessed = is_started and min(tracked) < 1
        if is_guessed:
            self._settle(dt)
            twist = (feet[0].twist + feet[1].twist) / 2
            body = self._weight.update(body, [foot.centre for foot in feet], twist, self._settled, dt)
        poses, axes = list(body.poses), body.bend_axes.copy()
        if is_guessed:
            self._lift_or_land(body, dt)
            for side, role in enumerate(FEET):
                poses[role] = self._aim(body, side)
        for side, (role, foot, swing) in enumerate(zip(FEET, feet, self._swings, strict=True)):
            if tracked[side] > 0.5:
                swing.is_down = body.contacts[side]
            poses[role] = foot.update(poses[role], swing.is_down, tracked[side], dt)
            if foot.twist:
                axes[2 + side] = from_heading(_KNEE_TWIST * foot.twist).dot(axes[2 + side])
        return body._replace(poses=poses, bend_axes=axes)

    def _settle(self, dt: float) -> None:
        settling = (1 if self._swings[0].is_down and self._swings[1].is_down else -1) / _SETTLING_TIME
        travel = abs(self.feet[0].velocity + self.feet[1].velocity) / (2 * self._shape.leg)
        self._settled = clamp(self._settled + (settling - travel / _UNSETTLING_TRAVEL) * dt, 0, 1)

    def _lift_or_land(self, body: Body, dt: float) -> None:
        """The needier foot goes first, once the other bears the weight. Both go only if the estimate says so."""
        fall, hips = self._fall(body), limb_roots(body.poses, self._shape)[2:]
        needs = [fall + self._strain(body, side, hips[side], dt) + self._urge(body, side) for side in (0, 1)]
        is_flying = max(body.contact_odds) < 0
        is_jumping = is_flying and self._hip_height > self._shape.hip_height and self.climb > _TAKE_OFF
        for side, other in ((0, 1), (1, 0)) if needs[0] > needs[1] else ((1, 0), (0, 1)):
            swing, odds = self._swings[side], body.contact_odds[side]
            was_down, has_other = swing.is_down, self._swings[other].is_down
            swing.update(odds, has_other, has_other and needs[other] > _URGENT, dt)
            cannot_wait = needs[side] > _URGENT or odds < 0
            is_free = self.feet[side].is_planted and has_other and (self.feet[other].is_planted or cannot_wait)
            if was_down and (needs[side] > 1 or is_jumping) and (is_free or (is_flying and swing.odds.rate < 0)):
                swing.lift()

    def _fall(self, body: Body) -> float:
        """The need of both feet, from where the weight is."""
        way = beyond(self.feet[0].centre, self.feet[1].centre, self._weight.centre)
        off = way * forward_of(body.poses[PELVIS]).conjugate() / self._shape.leg
        return self._weight.on_feet * math.hypot(off.real / _FALL[0], off.imag / _FALL[1])

    def _strain(self, body: Body, side: int, hip: Vector, dt: float) -> float:
        """The need of one leg, from overreach, discomfort and crowding."""
        foot, leg, ankle = self.feet[side], self._shape.leg, self._shape.ankle
        span = length(hip - (foot.ankle.real, foot.ankle.imag, ankle)) / leg
        twist = hip_twist(foot.twist, body.tracked[PELVIS])
        # What is borne for a moment is not borne for long: a wrung hip, or a heel that a nearer place would lower.
        needless_reach = max(span - max((hip.item(2) - ankle) / leg, 1), 0.0)
        kept, (twisted, reached) = decay_factor(_LASTING_HALF_LIFE, dt), self._lasting[side]
        twisted = twist + (twisted - twist) * kept
        reached = needless_reach + (reached - needless_reach) * kept
        self._lasting[side] = (twisted, reached) if self._swings[side].is_down else (0.0, 0.0)
        most = _HIP_TWIST[0] + body.tracked[PELVIS] * (_HIP_TWIST[1] - _HIP_TWIST[0])
        discomfort = max(abs(twist) / most, math.hypot(twisted / _LASTING_TWIST, reached / _LASTING_REACH)) ** 4
        apart = abs(foot.ankle - self.feet[1 - side].ankle) / leg
        crowding = body.tracked[FEET[1 - side]] * smoothstep(apart, *_CROWDED)
        return max(span - 1, 0.0) / _OVERREACH + discomfort + crowding

    def _urge(self, body: Body, side: int) -> float:
        """The need of one foot, from what the estimate does with it."""
        stray = self.feet[side].stray / self._shape.leg
        wish = _WISH + _WISH_PER_ODDS * min(body.contact_odds[side], _SUREST) + _WISH_PER_STRAY * stray
        return stray / _STRAY + smoothstep(1 - self._settled * self._weight.on_feet) * max(wish, stray / _CLOSING)

    def _aim(self, body: Body, side: int) -> Pose:
        """The estimated foot, moved to where it catches the weight, and round the other leg."""
        leg, weight, other = self._shape.leg, self._weight, self.feet[1 - side]
        estimate, forward = body.poses[FEET[side]], forward_of(body.poses[PELVIS])
        ankle = on_floor(estimate)
        missed = beyond(ankle + forward * self.feet[side].ahead, other.centre, weight.centre)
        shift = missed * weight.on_feet * (_CATCH[0] + self._settled * (_CATCH[1] - _CATCH[0]))
        apart = (ankle + shift - other.ankle) * forward.conjugate() / leg
        width = max(_PASSING, _CROWDED[0] * body.tracked[FEET[1 - side]])
        lack = width * (1 - (apart.real / _PASSED) ** 2) - OUTWARD[side] * apart.imag
        shift += 1j * forward * OUTWARD[side] * leg * (lack + math.hypot(lack, _EASING)) / 2
        shift *= 1 - body.tracked[FEET[side]]
        return Pose(estimate.position + np.array((shift.real, shift.imag, 0.0)), estimate.rotation)
