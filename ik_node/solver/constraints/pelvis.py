"""Keeps a pelvis inside an envelope of height, tilt, speed and turning."""

import math

import numpy as np

from ik_node.geometry.rotations import Array, heading, wrap_angle
from ik_node.model.envelope import Envelope
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.bounds import APPROACH

_FACES = 12  # of the polygon that stands in for the circle of the top speed
_ANGLES = np.arange(_FACES) * math.tau / _FACES
_OUTWARD = np.column_stack((np.cos(_ANGLES), np.sin(_ANGLES)))
_MARGIN = 0.98  # of the top speeds. The rest is for what a linear step does not see.


class PelvisEnvelope:
    """For the step of `dt` seconds that starts at `kinematics`."""

    def __init__(self, envelope: Envelope, hips: Site, link: Site, kinematics: Kinematics, dt: float) -> None:
        """`hips` is the site between them, and `link` the pelvis's own frame, whose speed a controller is told."""
        self._envelope = envelope
        self._hips = hips
        self._link = link
        self._start = kinematics.pose(link).position[:2]
        self._heading = heading(kinematics.pose(hips).rotation)
        self._time = _MARGIN * dt / APPROACH  # the solver covers only a share of any clearance in a step

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """With z the height of the hips, and f, l and u the pelvis's forward, leftward and upward axes:

        lowest <= z,    -sin(lean) <= f_z <= sin(tilt),    |l_z| <= sin(tilt) cos(pitch),
        |step in x and y| <= speed dt,    |step in heading| <= turning dt
        """
        envelope = self._envelope
        (position, rotation), jacobian = kinematics.pose(self._hips), kinematics.jacobian(self._hips)
        forward, left, up = rotation.T
        rises = np.array([[forward[1], -forward[0]], [left[1], -left[0]]]).dot(jacobian[3:5])
        tilt = math.sin(envelope.tilt)
        roll = tilt * math.sqrt(max(1 - forward[2] ** 2, 0))
        clearances = [position[2] - envelope.lowest, math.sin(envelope.lean) + forward[2], tilt - forward[2]]
        clearances += [roll + left[2], roll - left[2]]
        rows = [jacobian[2], rises[0], -rises[0], rises[1], -rises[1]]

        turned, turn = wrap_angle(heading(rotation) - self._heading), envelope.turning * self._time
        turning = jacobian[5] + up[:2].dot(jacobian[3:5]) / (1 + up[2])
        moved = _OUTWARD.dot(kinematics.placement(self._link).translation[:2] - self._start)
        room = envelope.speed * self._time * math.cos(math.pi / _FACES)
        return (
            np.concatenate((clearances, (turn - turned, turn + turned), room - moved)),
            np.vstack((*rows, -turning, turning, -_OUTWARD.dot(kinematics.jacobian(self._link)[:2]))),
        )
