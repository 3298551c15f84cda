"""What the pipeline's reference asks of the legs. The reference itself only stands."""

from typing import NamedTuple

from ik_node.command.reference import Reference
from ik_node.command.walking.gait import MovingGoal
from ik_node.geometry.leeway import Leeway
from ik_node.geometry.place import Place
from ik_node.geometry.rotations import Vector, from_heading, heading, to_rotation_vector, wrap_angle
from ik_node.geometry.smoothing import spring
from ik_node.model.kinematics import Kinematics
from ik_node.motion.feet.biped import Biped

_HALF_LIFE = 0.2  # seconds over which the operator's own steps are smoothed out
_PELVIS_LAG, _WEIGHT_LAG = 0.18, 1.4  # seconds; time constants of the pendulum


class StandingPose(NamedTuple):
    """How the reference stands."""

    place: Place  # between its ankles
    height: float  # of the pelvis
    lean: Vector  # of the pelvis: roll, pitch, and heading from the feet's
    centre: complex  # of mass, from the middle of the soles

    def ahead(self, last: "StandingPose", dt: float, time_constant: float) -> "StandingPose":
        """Extrapolated from the one `dt` seconds before, by as long as the pelvis and the weight take to follow."""
        pelvis, weight = _PELVIS_LAG / dt, _WEIGHT_LAG * time_constant / dt
        height, lean = self.height + pelvis * (self.height - last.height), self.lean + pelvis * (self.lean - last.lean)
        return StandingPose(self.place, height, lean, self.centre + weight * (self.centre - last.centre))


def posture_of(biped: Biped, reference: Reference, kinematics: Kinematics) -> StandingPose:
    """Of a reference with both feet on the floor. `kinematics` is moved to its pose."""
    kinematics.update(reference.configuration)
    place, (position, rotation) = Place.between(*reference.planted.values()), kinematics.pose(biped.anatomy.pelvis)
    lean = to_rotation_vector(from_heading(-(facing := heading(rotation))).dot(rotation))
    lean[2] = wrap_angle(facing - place.heading)
    centre = place.offset_to(complex(*kinematics.centre_of_mass().tolist()[:2])) - sum(biped.sole_centres) / 2
    return StandingPose(place, float(position[2]), lean, centre)


class GoalFilter:
    """Smooths the destination, and finds its velocity."""

    def __init__(self, biped: Biped, start: Place) -> None:
        self._centre = sum(biped.sole_centres) / 2
        self._goal = MovingGoal(start, Place())

    def update(self, destination: Place, leeway: Leeway | None, dt: float) -> MovingGoal:
        """`destination` is for the middle of the ankles."""
        place, velocity = self._goal[:2]
        lag, speed = spring(place.point - destination.point, velocity.point, _HALF_LIFE, dt)
        lag_turn, turning = spring(wrap_angle(place.heading - destination.heading), velocity.heading, _HALF_LIFE, dt)
        self._goal = MovingGoal(Place(destination.point + lag, destination.heading + lag_turn), Place(speed, turning))
        return MovingGoal(self._goal.place.moved(self._centre), self._goal.velocity, leeway, -self._centre)
