"""Keeps a human avatar's estimated elbow, and its forearm, out of its trunk."""

from scipy.optimize import brentq

from ik_node.chains.two_bone import upper_bone
from ik_node.geometry.rotations import Vector, angle_about, from_rotation_vector, length, unit
from ik_node.geometry.smoothing import clamp
from ik_node.model.limb import Limb


def clear_bend_axis(arm: Limb, reach: Vector, axis: Vector, trunk: tuple[Vector, Vector], radius: float) -> Vector:
    """The bend `axis`, swivelled about the `reach` by the least that takes the arm `radius` metres from the spine.

    `trunk` is the spine's two ends, from the shoulder. People touch themselves, so the hand is left where it is.
    """
    start, spine, line = trunk[0], trunk[1] - trunk[0], unit(reach)
    elbow = upper_bone(reach, axis, arm.upper, arm.lower)[:, 2] * arm.upper

    def from_spine(point: Vector) -> Vector:
        return point - start - spine * clamp(float((point - start).dot(spine) / spine.dot(spine)), 0, 1)

    def clearance(swivel: float) -> float:
        place = from_rotation_vector(line * swivel).dot(elbow) if swivel else elbow
        return min(length(from_spine(place)), length(from_spine((place + reach) / 2))) - radius

    if clearance(0.0) >= 0:
        return axis
    outward = angle_about(line, elbow, from_spine(reach / 2))
    swivel = brentq(clearance, 0.0, outward, xtol=1e-4) if clearance(outward) > 0 else outward
    return from_rotation_vector(line * swivel).dot(axis)
