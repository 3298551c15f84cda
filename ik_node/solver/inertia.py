"""A floating base has no joint to limit it, so without this a strict task could throw the body anywhere in one step."""

from typing import NamedTuple

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, angle_between, distance, to_rotation_vector
from ik_node.geometry.smoothing import clamp
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Site
from ik_node.solver.tasks.frame import PoseTask

# Beyond the goal's own motion: m/s along the world's axes, and then rad/s about them. It is a brisk sway of the hips.
_TOP_SPEEDS = (0.5,) * 3 + (4.0,) * 3
_RISE_TIME = 0.05  # seconds to reach those from rest, which takes an acceleration of about gravity's
_CUT = 0.6, 1.5  # metres and radians from the goal: further than any build or any one step of a motion leaves a body


class Reachable(NamedTuple):
    """The poses in which a site may end one step: a box about a target, in metres and radians of the world's axes."""

    centre: PoseTask
    lower: Array
    upper: Array


class Inertia:
    """Lets a site go along with its goal, however that moves, but lets its offset from the goal change only gradually.

    With u the offset's last velocity, its next one is within

        min(u, 0) - a dt  <=  u'  <=  max(u, 0) + a dt,    |u'| <= top speed,    a = top speed / rise time

    So a real jump is followed at once. The offset may always stop, as a contact can stop a body, and never overshoots.

    At a cut in the motion, as when a clip loops, the body is far from its goal. It is then free until it has caught up.
    """

    def __init__(self, site: Site) -> None:
        self.site = site
        self.start(None)

    def start(self, goal: Pose | None) -> None:
        """Go on from rest. `goal` is the pose that the site was last asked to take, if any."""
        self._goal = goal
        self._centre: Pose | None = None  # where the last step would have ended, had the offset not changed
        self._dt = 1.0
        self._is_catching_up = False

    def reachable(self, goal: Pose | None, kinematics: Kinematics, dt: float) -> Reachable | None:
        """For the step of `dt` seconds toward `goal` that starts at `kinematics`."""
        if not (goal and self._goal):
            self.start(goal)
            return None
        position, rotation = kinematics.pose(self.site)
        last = self._centre or Pose(position, rotation)
        changes = (position - last.position).tolist() + to_rotation_vector(rotation.dot(last.rotation.T)).tolist()
        if self._is_catching_up:
            self._is_catching_up = bool((np.abs(changes) > np.multiply(_TOP_SPEEDS, self._dt)).any())
        if distance(position, goal.position) > _CUT[0] or angle_between(rotation, goal.rotation) > _CUT[1]:
            self._is_catching_up = True
        lower, upper = [], []
        for change, top in zip(changes, _TOP_SPEEDS, strict=True):
            velocity, gain = change / self._dt, top * dt / _RISE_TIME
            lower.append(clamp(velocity - gain, -top, -min(gain, top)) * dt)
            upper.append(clamp(velocity + gain, min(gain, top), top) * dt)
        turn = goal.rotation.dot(self._goal.rotation.T)
        self._centre = Pose(position + goal.position - self._goal.position, turn.dot(rotation))
        self._goal = goal
        self._dt = dt
        if self._is_catching_up:
            return None
        return Reachable(PoseTask(self.site, self._centre), np.array(lower), np.array(upper))
