"""What a model keeps clear of: itself, and the user's obstacles."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ik_node.errors import InputError, ModelError
from ik_node.geometry.rotations import Array
from ik_node.model.capsules import Capsules, fit_capsules
from ik_node.model.hulls import HullPair, close_pairs
from ik_node.model.kinematics import Kinematics
from ik_node.model.model import Model
from ik_node.motion.rest import rest_configuration
from ik_node.schema import changes, setting, updated
from ik_node.solver.constraints.close_links import CloseLinks
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.extrapolated import Extrapolated
from ik_node.solver.constraints.obstacles import Obstacle, Obstacles
from ik_node.solver.constraints.self_collision import NEAR, SelfCollision
from ik_node.solver.lever_arms import lever_arms, relative_lever_arms

_HUMAN_REACH = 1.5  # metres; a longer machine sweeps further between measurements
_TOUCHING = 0.005  # metres
_MOST_OBSTACLES = 64
_NO_SHAPES = "obstacles need a URDF with collision shapes, visual shapes or real inertias"
_PER_METRE = 2.0  # radians of a hip that a metre of a sliding joint counts as


@dataclass(frozen=True)
class CollisionSettings:
    """The clearance to keep, and the obstacles to keep it from."""

    margin: float = setting(0.006, "Metres kept between capsules, and from obstacles.", within=(0, 0.5))
    obstacles: dict[str, Obstacle] = setting({}, "")


@lru_cache(maxsize=8)
def capsules_of(model: Model) -> Capsules:
    """The capsules that stand for a model's links. They are fitted once for each model."""
    return fit_capsules(model, rest_configuration(model))


@lru_cache(maxsize=8)
def _close_pairs_of(model: Model) -> list[HullPair]:
    return close_pairs(model, rest_configuration(model))


class Clearance:
    """Capsules take a moment to fit, so that waits until they are needed."""

    def __init__(self, model: Model, settings: CollisionSettings, remeasure_after: float) -> None:
        """`remeasure_after` is the radians that a hip may move before self-collision is measured again."""
        self._model, self._margin, self._radius = model, settings.margin, remeasure_after
        self.obstacles: Mapping[str, Obstacle] = settings.obstacles
        self.releases = 0  # how often an obstacle that held the body back has moved or gone

    def fresh(self) -> "Clearance":
        """The same, with constraints of its own."""
        return Clearance(self._model, CollisionSettings(self._margin, dict(self.obstacles)), self._radius)

    @property
    def capsules(self) -> Capsules:
        """Those of this model."""
        return capsules_of(self._model)

    @cached_property
    def from_itself(self) -> list[Constraint]:
        """The constraints that keep the model's links apart."""
        reaches, constraints = self._reaches(), list[Constraint]()
        slides = [joint.kind == "prismatic" for joint in self._model.tree.joints]
        radii = self._radius / np.where(slides, _PER_METRE, relative_lever_arms(reaches))
        if self.capsules.pairs.size:
            near = NEAR * max(reaches.max() / _HUMAN_REACH, 1)
            constraints.append(SelfCollision(self.capsules, self._margin, near))
        if pairs := _close_pairs_of(self._model):
            constraints.append(CloseLinks(pairs, radii))
        return [Extrapolated(constraints, radii)] if constraints else []

    @cached_property
    def from_obstacles(self) -> list[Constraint]:
        """The constraints that keep its links out of the obstacles."""
        if not self.obstacles:
            return []
        if not len(self.capsules.radii):
            raise ModelError(_NO_SHAPES)
        return [Obstacles(self.capsules, list(self.obstacles.values()), self._margin)]

    def from_each(self) -> dict[str, Constraint]:
        """One for each obstacle, by its name."""
        return {name: Obstacles(self.capsules, [each], self._margin) for name, each in self.obstacles.items()}

    def checked(self, obstacles: Mapping[str, Obstacle]) -> dict[str, Obstacle]:
        """A copy, with plain numbers. Raises an IkError if the model could not keep clear of them."""
        if len(obstacles) > _MOST_OBSTACLES:
            raise InputError(f"{len(obstacles)} obstacles are more than the {_MOST_OBSTACLES} that a step has time for")
        if obstacles and not len(self.capsules.radii):
            raise ModelError(_NO_SHAPES)
        return {name: updated(Obstacle(), changes(each), f"obstacle {name}.") for name, each in obstacles.items()}

    def place(self, obstacles: Mapping[str, Obstacle], kinematics: Kinematics) -> None:
        """From now on, these are the obstacles. `kinematics` has the body's pose."""
        if obstacles != self.obstacles:
            if gone := [each for name, each in self.obstacles.items() if obstacles.get(name) != each]:
                clearances, _ = Obstacles(self.capsules, gone, self._margin).linearise(kinematics)
                self.releases += bool((clearances < _TOUCHING).any())
            self.obstacles = obstacles
            vars(self).pop("from_obstacles", None)

    def _reaches(self) -> Array:
        tree, capsules = self._model.tree, self.capsules
        extents = np.zeros(tree.pinocchio.njoints)
        np.maximum.at(extents, capsules.bodies, np.linalg.norm(capsules.ends, axis=2).max(1) + capsules.radii)
        return lever_arms(self._model, extents)
