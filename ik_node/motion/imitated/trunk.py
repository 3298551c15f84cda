"""The height and the lean of a body that is imitated."""

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rate_limiter import RateLimiter
from ik_node.geometry.rotations import (
    LEVEL,
    UP,
    Rotation,
    Vector,
    from_heading,
    from_rotation_vector,
    heading,
    to_rotation_vector,
    wrap_angle,
)
from ik_node.geometry.smoothing import clamp, smoothstep
from ik_node.model.envelope import Envelope

_CROUCH_PACE = 3.5, 28.0  # speed and acceleration, in deepest crouches
_LEAN_PACE = 3.0, 30.0  # in radians
_SMOOTHING = 0.03  # seconds
# These are in radians.
_WAIST_BEND, _WAIST_TWIST = 0.5, 1.0
_CROUCHED_LEAN = 0.3  # at least, in the deepest crouch. An upright one needs more than any ankle can bend.
_HIP_SHARE = 0.6  # of a twist over the feet
# Raised arms topple a body that is bent. Between these arm lengths above the shoulders, both take away its lean, and
# either takes away its crouch, down to the least share of the envelope.
_RAISED, _OVERHEAD, _LEAST_SHARE = (-0.4, 0.4), (0.2, 0.7), 0.25


class Trunk:
    """Follows the operator's pelvis and chest smoothly, and stays a little inside the envelope."""

    def __init__(self, envelope: Envelope, pelvis: Pose, chest: Pose) -> None:
        """It starts at these poses, at rest."""
        self._envelope = envelope
        speed, acceleration = (each * (envelope.highest - envelope.lowest) for each in _CROUCH_PACE)
        self._height = RateLimiter(speed, acceleration, pelvis.position[2:])
        facing = heading(pelvis.rotation)
        self._leans = [RateLimiter(*_LEAN_PACE, _lean(pose.rotation, facing)) for pose in (pelvis, chest)]

    @property
    def depth(self) -> float:
        """Of the crouch, from 0 to 1."""
        return smoothstep(self._height.positions[0], self._envelope.highest, self._envelope.lowest)

    def follow(
        self, pelvis: Pose, chest: Pose, twist: float, highest: float, rises: list[float], dt: float
    ) -> tuple[Pose, Pose]:
        """Gives both above the origin, for feet that face +x. The operator has turned by `twist` radians from those.

        `rises` are the hands' heights above the shoulders, in arm lengths.
        """
        envelope, facing, depth = self._envelope, heading(pelvis.rotation), self.depth
        share = _share_left(sum(rises) / 2, _RAISED)
        lowest = envelope.shrunk(_share_left(max(rises), _OVERHEAD)).lowest
        height = clamp(pelvis.position[2], lowest, max(highest, lowest))
        position = UP * self._height.follow(np.array([height]), dt, catch_up=_SMOOTHING)[0]
        tilt = share * envelope.tilt
        backward = min(-tilt + depth * (tilt + _CROUCHED_LEAN), envelope.lean)
        tilt *= 1 - depth / 2
        rotations = []
        parts = zip(self._leans, (pelvis, chest), (0.0, _WAIST_BEND), (_HIP_SHARE, 1.0), strict=True)
        for limiter, pose, bend, twisted in parts:
            lean = _lean(pose.rotation, facing) + UP * (twisted * twist)
            forward = max(share * (envelope.lean + bend), backward)
            lean = np.clip(lean, (-tilt, backward, -_WAIST_TWIST), (tilt, forward, _WAIST_TWIST))
            lean = limiter.follow(lean, dt, catch_up=_SMOOTHING)
            rotations.append(from_heading(lean[2]).dot(from_rotation_vector(lean * LEVEL)))
        spine = (chest.position - pelvis.position).dot(chest.rotation)
        return Pose(position, rotations[0]), Pose(position + rotations[1].dot(spine), rotations[1])


def _share_left(rise: float, between: tuple[float, float]) -> float:
    return 1 - (1 - _LEAST_SHARE) * smoothstep(rise, *between)


def _lean(rotation: Rotation, facing: float) -> Vector:
    """Roll and pitch as it faces itself, and its turn from `facing`, in radians."""
    own = heading(rotation)
    roll, pitch, _ = to_rotation_vector(from_heading(-own).dot(rotation)).tolist()
    return np.array((roll, pitch, wrap_angle(own - facing)))
