"""Finds the outline on which a foot stands."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ik_node.geometry.polygon import Polygon, simplified
from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Kinematics
from ik_node.model.limb import Limb
from ik_node.model.tree import Tree

_MOST_CORNERS = 6
_FLAT = 0.002  # metres above the lowest point that still count as the underside
_LEAST_WIDTH = 0.01  # metres, for a foot that touches along a line or at a point
# Shares of the leg's length, smaller than most feet so that a guess errs toward balance.
_GUESSED_OUTLINE = np.array([[0.13, 0.04], [-0.06, 0.04], [-0.06, -0.04], [0.13, -0.04]])
_GUESSED_DEPTH = 0.07
_UNDERSIDE = 0.7  # of the box that has a foot's inertia; makers' soles are down to 0.7 of its length
_TOE_WORDS = re.compile("toe|ball", re.IGNORECASE)
_SOLE_WORDS = re.compile("sole|contact", re.IGNORECASE)


@dataclass(frozen=True)
class Sole:
    """The polygon on which a foot stands, in metres."""

    outline: Array  # (n, 3), in the frame of the leg's end site
    source: str  # where it came from, for the user to judge
    is_guess: bool = False

    @cached_property
    def depth(self) -> float:
        """Metres below the ankle."""
        return -float(self.outline[:, 2].min())

    @cached_property
    def centre(self) -> Array:
        """The middle of the outline's bounding box, in the same frame."""
        return np.asarray((self.outline.min(0) + self.outline.max(0)) / 2)


def find_sole(tree: Tree, kinematics: Kinematics, leg: Limb) -> Sole:
    """The underside of the foot's shapes, as up to six corners. For a foot without shapes, a rectangle."""
    from_world = kinematics.pose(leg.end).inverse()
    below = [link for link in tree.links if leg.end.body in tree.ancestry(tree.site(link).body)]
    frames = {link: from_world.apply(kinematics.pose(tree.site(link)).position) for link in below}
    foot = from_world @ kinematics.body_pose(leg.end.body)
    points = foot.apply(tree.surface(leg.end.body))
    if len(points):
        floor = points[:, 2].min()
        outline, source = points[points[:, 2] < floor + _FLAT, :2], "its shapes"
    else:
        named = [-point[2] for link, point in frames.items() if _SOLE_WORDS.search(link) and point[2] < 0]
        outline, depth = _guess(tree.pinocchio.inertias[leg.end.body], foot, leg.length)
        floor, source = -max(named, default=depth), "a guess, as the foot has no shapes"
    # Toes bend, so a sole that has them ends at the ball.
    toes = [point[0] for link, point in frames.items() if _TOE_WORDS.search(link) and point[0] > 0.05 * leg.length]
    if toes:
        outline = np.minimum(outline, [min(toes), np.inf])
    if np.linalg.svd(outline - outline.mean(0), compute_uv=False)[-1] < 1e-3 or len(outline) < 3:
        outline = np.vstack([outline + corner for corner in np.sign(_GUESSED_OUTLINE) * _LEAST_WIDTH / 2])
    corners = simplified(Polygon.around(outline.round(5)).corners, _MOST_CORNERS)
    return Sole(np.column_stack([corners, np.full(len(corners), floor)]), source, not len(points))


def _guess(inertia: Any, foot: Pose, leg: float) -> tuple[Array, float]:
    """A rectangle and its depth, in metres from the ankle. `foot` is the frame of the `pin.Inertia`, seen from there.

    They go by the leg's length. But a small robot's feet are far larger than that gives, and go by their inertia: a
    solid box with half-sides h has I_xx = m (h_y^2 + h_z^2) / 3, and so on.
    """
    centre, outline = foot.apply(inertia.lever), _GUESSED_OUTLINE * leg
    moments = np.diag(foot.rotation @ inertia.inertia @ foot.rotation.T) / (inertia.mass or 1)
    half = np.sqrt(3 * np.maximum(moments.sum() / 2 - moments, 0))
    is_flat = half[0] > 1.5 * half[2] > 0  # a placeholder inertia is a cube's
    if is_flat and np.ptp(outline[:, 0]) < half[0] < leg / 2 and centre[2] < half[2]:
        return centre[:2] + np.sign(outline) * _UNDERSIDE * half[:2], float(half[2] - centre[2])
    return outline, max(_GUESSED_DEPTH * leg, -1.4 * centre[2])
