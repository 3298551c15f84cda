"""A floating base has no joint to limit it, so without this a strict task could throw the body anywhere in one step."""

from dataclasses import dataclass

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.tasks.frame import PoseTask

# Beyond the goal's own motion: m/s along the world's axes, and then rad/s about them. It is a brisk sway of the hips.
_TOP_SPEEDS = np.repeat([0.5, 4.0], 3)
_RISE_TIME = 0.05  # seconds to reach those from rest, which takes an acceleration of about gravity's


@dataclass(frozen=True)
class Reachable:
    """The poses in which a site may end one step: a box about a target, in metres and radians of the world's axes."""

    centre: PoseTask
    lower: Array
    upper: Array

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array, Array]:
        """The Jacobian (6, 6 + joints) of the site's pose, and the least and the most that this may change by."""
        error, jacobian = self.centre.linearise(kinematics)
        return jacobian, error + self.lower, error + self.upper


class Inertia:
    """Lets a site go along with its goal, however that moves, but lets its offset from the goal change only gradually.

    With u the offset's last velocity, its next one is within

        min(u, 0) - a dt  <=  u'  <=  max(u, 0) + a dt,    |u'| <= top speed,    a = top speed / rise time

    So a real jump is followed at once. The offset may always stop, as a contact can stop a body, and never overshoots.
    """

    def __init__(self, site: Site, goal: Pose) -> None:
        """`goal` is the pose that the site was last asked to take."""
        self._site = site
        self._goal = goal
        self._centre: PoseTask | None = None  # where the last step would have ended, had the offset not changed
        self._dt = 1.0

    def reachable(self, goal: Pose, kinematics: Kinematics, dt: float) -> Reachable:
        """For the step of `dt` seconds toward `goal` that starts at `kinematics`."""
        velocity = self._centre.linearise(kinematics)[0] / -self._dt if self._centre else np.zeros(6)
        position, rotation = kinematics.pose(self._site)
        turn = goal.rotation.dot(self._goal.rotation.T)
        self._centre = PoseTask(self._site, Pose(position + goal.position - self._goal.position, turn.dot(rotation)))
        self._goal = goal
        self._dt = dt
        gain = _TOP_SPEEDS * (dt / _RISE_TIME)
        lower = np.maximum(np.minimum(velocity, 0) - gain, -_TOP_SPEEDS)
        upper = np.minimum(np.maximum(velocity, 0) + gain, _TOP_SPEEDS)
        return Reachable(self._centre, lower * dt, upper * dt)
