"""Moves an estimated pelvis so that the weight stays over the feet."""

import math

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Vector, cross, from_heading, from_rotation_vector
from ik_node.geometry.smoothing import smoothstep, spring
from ik_node.model.proportions import Proportions
from ik_node.model.roles import CHEST, FEET, HANDS, HEAD, PELVIS
from ik_node.motion.stance.hip_thrust import HipThrust
from ik_node.motion.stance.places import beyond, forward_of, on_floor
from ik_node.operator.body import Body

# Shares of a person's mass, with each segment's split between the joints at its ends. A pair's is for both.
_HEAD, _SHOULDERS, _HANDS, _HIPS, _KNEES, _ANKLES = 0.07, 0.29, 0.05, 0.37, 0.15, 0.07
_CARRIED = _HIPS + _KNEES / 2  # how far the centre of mass moves for each metre that the hips do
_CORRECTED = 0.55  # of the weight's way from between the feet. The rest is the sway that people allow themselves.
_AT_EASE = (0.03, 0.16)  # leg lengths, over which the correction sets in. A weight well within the soles needs none.
_ON_THE_MOVE = 0.36  # the share of that correction for someone who is not settled
_ONTO_ONE_FOOT = 0.28  # of a shift along the line between the feet, which needs no correcting
_HALF_LIFE = 0.035  # seconds
# The hips can only be left behind by leaning, which lowers the shoulders.
_UPRIGHT_ROOM, _MOST_ROOM, _ROOM_PER_DROP = 0.07, 0.46, 3.0  # leg lengths, leg lengths, and metres for each metre
_ON_FEET = (0.35, 0.2)  # leg lengths from the estimated feet to the weight. Any further, and a seat bears it.
_HELD_TWIST = {PELVIS: 0.5, CHEST: 0.15}  # the shares of the planted feet's twist that turn these back


class Counterbalance:
    """A headset hardly shows whether its wearer leans or sets off, so the estimate hedges, and its hips follow.

    People who stand keep their weight over their feet. So the trunk is swung about the shoulders, which the headset
    places, to bring the centre of mass back toward them, as far as the shoulders' height allows.
    """

    def __init__(self, shape: Proportions, sole_ahead: float) -> None:
        """The centre of the model's sole is `sole_ahead` metres from its ankle."""
        self._shape = shape
        self._shorter_foot = float(shape.sole[:, 0].mean()) - sole_ahead  # than a person's, who leans that much more
        self.centre = 0j  # of mass, once the hips have moved
        self.on_feet = 1.0  # from 0, for someone who sits, kneels or lies
        self._thrust = HipThrust(shape.leg)
        self._sway = np.zeros(3)
        self._sway_rate = np.zeros(3)

    def update(self, body: Body, soles: list[complex], twist: float, settled: float, dt: float) -> Body:
        """`soles` are the centres of the feet as they stand, `twist` radians from the estimate's.

        The hips are left more to the estimate as `settled` goes from 1 to 0: a walker's weight is ahead of their feet.
        """
        shape, middle = self._shape, (soles[0] + soles[1]) / 2
        centre = self._centre_of_mass(body, middle)
        astray = beyond(on_floor(body.poses[FEET[0]]), on_floor(body.poses[FEET[1]]), centre)
        self.on_feet = smoothstep(abs(astray) / shape.leg, *_ON_FEET)
        unseen = 1 - min(body.tracked[foot] for foot in FEET)  # an estimate that sees both feet has balanced already
        freedom = self.on_feet * unseen * (1 - body.tracked[PELVIS])

        along = centre - beyond(soles[0], soles[1], centre) - middle
        way = middle + _ONTO_ONE_FOOT * along - centre
        pull = way * smoothstep(abs(way) / shape.leg, *_AT_EASE) * _CORRECTED / _CARRIED
        drop = max(shape.hip_height + shape.trunk - body.poses[CHEST].position.item(2), 0.0)
        room = min(_UPRIGHT_ROOM * shape.leg + _ROOM_PER_DROP * drop, _MOST_ROOM * shape.leg)
        pull *= room / math.hypot(room, abs(pull)) * freedom
        pull *= _ON_THE_MOVE + (1 - _ON_THE_MOVE) * smoothstep(settled)
        sway = np.array((pull.real, pull.imag, self._rise(body, pull)))
        lag, self._sway_rate = spring(self._sway - sway, self._sway_rate, _HALF_LIFE, dt)
        self._sway = sway + lag
        self.centre = centre + _CARRIED * complex(self._sway.item(0), self._sway.item(1))

        thrust = self._thrust.update(self.centre, soles, dt) * freedom
        sway = self._sway + np.array((thrust.real, thrust.imag, 0.0))
        return body._replace(poses=self._swung(body, sway, twist * self.on_feet)) if body.tracked[PELVIS] < 1 else body

    def _centre_of_mass(self, body: Body, ankles: complex) -> complex:
        """Of a person in this pose. A model's own masses may be missing, and it is the operator who must not fall."""
        shape, poses = self._shape, body.poses
        hips, height = on_floor(poses[PELVIS]), poses[PELVIS].position.item(2) - shape.ankle
        span = math.hypot(abs(hips - ankles), height, 1e-6)
        bulge = math.sqrt(max(shape.leg**2 - span**2, 0.0) + (0.1 * shape.leg) ** 2) / 2  # smooth at a straight knee
        forward = forward_of(poses[PELVIS])
        knees: complex = (hips + ankles) / 2 + forward * bulge * height / span
        hands = (on_floor(poses[HANDS[0]]) + on_floor(poses[HANDS[1]])) / 2
        above = _HEAD * on_floor(poses[HEAD]) + _SHOULDERS * on_floor(poses[CHEST]) + _HANDS * hands
        return above + _HIPS * hips + _KNEES * knees + _ANKLES * ankles - forward * self._shorter_foot

    def _rise(self, body: Body, pull: complex) -> float:
        """Metres that the hips rise as they swing about the shoulders. Once the legs are straight, the back rounds."""
        pelvis = body.poses[PELVIS].position
        x, y, z = (pelvis - body.poses[CHEST].position).tolist()
        rise = (abs(complex(x, y) + pull) ** 2 - x * x - y * y) / (2 * max(-z, self._shape.trunk / 2))
        return min(rise, max(self._shape.hip_height - pelvis.item(2), 0.0))

    def _swung(self, body: Body, sway: Vector, twist: float) -> list[Pose]:
        """The poses, with the hips moved by `sway`, and the trunk turned by a share of the feet's `twist`."""
        poses = list(body.poses)
        pelvis, chest = poses[PELVIS].position, poses[CHEST].position
        swing = cross(pelvis - chest, sway) / self._shape.trunk**2
        for role, position in ((PELVIS, pelvis + sway), (CHEST, chest)):
            guessed = (1 - body.tracked[role]) * (1 - body.tracked[PELVIS])
            turn = from_rotation_vector(swing * guessed).dot(from_heading(twist * _HELD_TWIST[role] * guessed))
            poses[role] = Pose(position, turn.dot(poses[role].rotation))
        return poses


def hip_twist(twist: float, pelvis_tracked: float) -> float:
    """The radians of a foot's twist that are left to its hip, once the pelvis has turned back."""
    return twist * (1 - _HELD_TWIST[PELVIS] * (1 - pelvis_tracked))
