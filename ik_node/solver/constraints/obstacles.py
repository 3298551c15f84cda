"""Keeps a model's capsules clear of planes, boxes and capsules that stand in the world."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array, from_roll_pitch_yaw
from ik_node.model.capsules import Capsules
from ik_node.model.kinematics import Kinematics
from ik_node.schema import ANGLE, setting
from ik_node.solver.constraints.self_collision import NEAR

_SPACING = 0.02  # metres between the spheres that stand for a capsule
_THICKEST, _TALLEST, _FURTHEST = 10.0, 50.0, 250.0  # metres; a hall is within these, and a table in millimetres is not


@dataclass(frozen=True)
class Obstacle:
    """A plane, a box or a capsule that stands in the world, in metres and radians."""

    shape: str = setting("box", "A plane keeps the body on its +z side.", choices=("plane", "box", "capsule"))
    position: tuple[float, ...] = setting((0, 0, 0), "The position of its centre, in the solver's frame.", lengths=(3,))
    turn: tuple[float, ...] = setting((0, 0, 0), "Roll, pitch and yaw.", within=ANGLE, lengths=(3,))
    size: tuple[float, ...] = setting((1, 1, 1), "A box's sides.", within=(0, 1e6), lengths=(3,), only=("shape", "box"))
    radius: float = setting(0.1, "A capsule's radius.", within=(0, 1e6), only=("shape", "capsule"))
    length: float = setting(
        1.0, "A capsule's length along z, between the centres of its ends.", within=(0, 1e6), only=("shape", "capsule")
    )

    def __post_init__(self) -> None:
        if (
            max(min(self.size), 2 * self.radius) > _THICKEST
            or max(self.size[2], self.length, 2 * abs(self.position[2])) > _TALLEST
            or max(max(self.size) / 2, *map(abs, self.position)) > _FURTHEST
        ):
            raise ValueError("in metres (it looks like millimetres or centimetres)")

    @cached_property
    def pose(self) -> Pose:
        """Of its centre, in the world."""
        return Pose(np.array(self.position, float), from_roll_pitch_yaw(*self.turn))

    @property
    def drawn_sides(self) -> Array:
        """Of a box, or of as much of a plane as is shown."""
        return np.array((4.0, 4.0, 0.002) if self.shape == "plane" else self.size)

    def distances(self, points: Array) -> tuple[Array, Array]:
        """From its surface to each point, negative inside, and the directions in which those grow."""
        local = (points - self.pose.position).dot(self.pose.rotation)
        if self.shape == "plane":
            return local[:, 2], np.broadcast_to(self.pose.rotation[:, 2], points.shape)
        # A capsule is a box with no width, grown by a radius.
        half, radius = (np.divide(self.size, 2), 0.0) if self.shape == "box" else (UP * self.length / 2, self.radius)
        excess = np.abs(local) - half
        outside = np.maximum(excess, 0)
        distances = np.linalg.norm(outside, axis=1)
        ways = np.where(distances[:, None] > 0, outside / (distances[:, None] + 1e-12), np.eye(3)[excess.argmax(1)])
        return distances + np.minimum(excess.max(1), 0) - radius, np.copysign(ways, local).dot(self.pose.rotation.T)


class Spheres:
    """Rows of spheres, at most `spacing` metres apart, that hold a model's capsules."""

    def __init__(self, capsules: Capsules, spacing: float) -> None:
        counts = np.ceil(np.linalg.norm(capsules.ends[:, 1] - capsules.ends[:, 0], axis=1) / spacing).astype(int) + 1
        self._capsules = capsules
        self._owners = np.repeat(np.arange(len(counts)), counts)
        self._shares = np.concatenate([np.linspace(0, 1, count) for count in counts])[:, None]
        self.bodies = capsules.bodies[self._owners]
        self.radii = np.hypot(capsules.radii[self._owners], spacing / 2)  # which covers the gaps between

    def centres(self, kinematics: Kinematics) -> Array:
        """(n, 3), in the world."""
        ends = self._capsules.in_world(kinematics.body_poses())[self._owners]
        return np.asarray(ends[:, 0] + self._shares * (ends[:, 1] - ends[:, 0]))


class Obstacles:
    """Keeps spheres along a model's capsules `margin` metres clear of the obstacles."""

    def __init__(self, capsules: Capsules, obstacles: Sequence[Obstacle], margin: float) -> None:
        self._obstacles = obstacles
        self._spheres = Spheres(capsules, _SPACING)
        self._radii = self._spheres.radii + margin

    def linearise(self, kinematics: Kinematics) -> tuple[Array, Array]:
        """clearance = distance - radius - margin, in metres, for every sphere within `NEAR` of an obstacle."""
        centres = self._spheres.centres(kinematics)
        distances, normals = map(np.array, zip(*(each.distances(centres) for each in self._obstacles), strict=True))
        clearances = distances - self._radii
        near = np.nonzero(clearances < NEAR)
        bodies = self._spheres.bodies[near[1]]
        return clearances[near], kinematics.rates_along(normals[near], centres[near[1]], bodies, 0 * bodies)
