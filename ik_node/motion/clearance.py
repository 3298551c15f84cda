"""What a model keeps clear of: itself, and the user's obstacles."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ik_node.errors import ModelError
from ik_node.model.capsules import Capsules, fit_capsules
from ik_node.model.hulls import close_pairs
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.schema import setting
from ik_node.solver.constraints.close_links import CloseLinks
from ik_node.solver.constraints.constraint import Constraint
from ik_node.solver.constraints.obstacles import Obstacle, Obstacles
from ik_node.solver.constraints.self_collision import SelfCollision


@dataclass(frozen=True)
class CollisionSettings:
    margin: float = setting(0.006, "Metres kept between capsules, and from obstacles.", within=(0, 0.5))
    obstacles: dict[str, Obstacle] = setting({}, "")


class Clearance:
    """Capsules take a moment to fit, so that waits until they are needed."""

    def __init__(self, model: Model, rest: Configuration, settings: CollisionSettings) -> None:
        self._model, self._rest, self._margin = model, rest, settings.margin
        self.obstacles: Mapping[str, Obstacle] = settings.obstacles

    @cached_property
    def capsules(self) -> Capsules:
        return fit_capsules(self._model, self._rest)

    @cached_property
    def from_itself(self) -> list[Constraint]:
        constraints: list[Constraint] = [SelfCollision(self.capsules, self._margin)] if self.capsules.pairs.size else []
        if pairs := close_pairs(self._model, self._rest):
            constraints.append(CloseLinks(pairs, len(self._model.joint_names)))
        return constraints

    @cached_property
    def from_obstacles(self) -> list[Constraint]:
        if not self.obstacles:
            return []
        if not len(self.capsules.radii):
            raise ModelError("obstacles need a URDF with collision shapes, visual shapes or real inertias")
        return [Obstacles(self.capsules, list(self.obstacles.values()), self._margin)]
