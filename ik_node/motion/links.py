"""Link targets: poses for a link's own frame, taken as given."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ik_node.geometry.pose import Pose
from ik_node.model.model import Model
from ik_node.model.roles import FEET, HANDS, ROLES
from ik_node.model.tree import Site, from_se3
from ik_node.schema import setting
from ik_node.solver.tasks.frame import PoseTask
from ik_node.solver.tasks.task import Level, Task
from ik_node.tracking.frame import LINK_PREFIX
from ik_node.tracking.tracker import COAST


@dataclass(frozen=True)
class WeightSettings:
    position_weights: tuple[float, ...] = setting(
        (1.0,), "One weight, or one for each of the world's axes. Zero frees an axis.", within=(0, 1e6), lengths=(1, 3)
    )
    orientation_weights: tuple[float, ...] = setting(
        (0.3,), "The same, for orientation.", within=(0, 1e6), lengths=(1, 3)
    )


@dataclass(frozen=True)
class TargetSettings(WeightSettings):
    level: int = setting(0, "The link target's priority, 1 being the highest. 0 takes its body part's.", within=(0, 4))


_UNSET = TargetSettings()


class LinkTargets:
    """The poses that links are asked to take, and their tasks. `defaults` stand in for what settings leave unset."""

    def __init__(self, model: Model, settings: Mapping[str, TargetSettings]) -> None:
        self._model = model
        self.poses: dict[str, Pose] = {}
        self.defaults: dict[str, TargetSettings] = {}
        self._unseen: dict[str, float] = {}
        parts = model.anatomy.parts() if model.anatomy else {}
        # Later roles give way: a torso that is both pelvis and chest counts as the pelvis.
        self._parts = {role: parts[name] for role, name in reversed(list(enumerate(ROLES))) if name in parts}
        self._roles = {site.body: role for role, site in self._parts.items()}
        self._trunk = {body for site in self._parts.values() for body in model.tree.ancestry(site.body)}
        self.configure(settings)

    def configure(self, settings: Mapping[str, TargetSettings]) -> None:
        for link in settings:
            self._model.site(link)
        self._settings = settings

    def update(self, poses: Mapping[str, Pose | None], dt: float) -> None:
        """A lost sample keeps the last pose for a moment. A link that is left out is released."""
        self._unseen = {link: 0 if pose else self._unseen.get(link, 0) + dt for link, pose in poses.items()}
        kept = {link: pose or self.poses.get(link) for link, pose in poses.items() if self._unseen[link] <= COAST}
        self.poses = {self._model.site(link).link: pose for link, pose in kept.items() if pose}

    @property
    def bodies(self) -> set[int]:
        return {self._model.site(link).body for link in self.poses}

    def placed(self, others: Mapping[str, Pose]) -> dict[int, Pose]:
        """By role, where the targets and these other poses of links put the body parts that they are on."""
        placed = {}
        for link, pose in (*others.items(), *self.poses.items()):
            site = self._model.site(link)
            if (role := self._roles.get(site.body)) is not None:
                placed[role] = pose @ from_se3(site.placement.inverse() * self._parts[role].placement)
        return placed

    def tasks(self, without: tuple[int, ...] = ()) -> list[Task]:
        """`without` has the roles whose targets a behaviour follows in its own way."""
        tasks: list[Task] = []
        for link, pose in self.poses.items():
            site, chosen, name = self._model.site(link), self._chosen(link), LINK_PREFIX + link
            if self._roles.get(site.body) not in without:
                position, orientation = (chosen.level or level for level in self._levels(site))
                weights = chosen.position_weights, chosen.orientation_weights
                tasks.append(PoseTask(site, pose, *weights, orientation, name=name, level=position))
        return tasks

    def _chosen(self, link: str) -> TargetSettings:
        given = self._settings.get(link, _UNSET)
        if link not in self.defaults:
            return given
        # By identity, so that weights which were given count even when they equal the usual ones.
        changes = {key: value for key, value in vars(given).items() if value is not getattr(_UNSET, key)}
        return replace(self.defaults[link], **changes)

    def _levels(self, site: Site) -> tuple[int, int]:
        """Of the position and of the orientation."""
        roles = [self._roles.get(body) for body in self._model.tree.ancestry(site.body)]
        if any(role in FEET for role in roles):
            return Level.CONTACT, Level.CONTACT
        if site.body in self._trunk and not any(role in HANDS for role in roles):
            return Level.SHAPE, Level.SHAPE
        return Level.REACH, Level.SHAPE
