"""Link targets: poses for a link's own frame, taken as given."""

from collections.abc import Mapping

import numpy as np

from ik_node.control import Reach
from ik_node.frame import LINK_PREFIX
from ik_node.geometry.pose import Pose
from ik_node.goals import Goal, Goals, Owner, Priority, TargetSettings
from ik_node.model.model import Model
from ik_node.model.roles import FEET, HANDS, ROLES
from ik_node.model.tree import Site, from_se3
from ik_node.operator.tracking.tracker import COAST
from ik_node.solver.tasks.task import Level

_POSITION_ONLY = TargetSettings(orientation_weights=(0.0,))


class LinkTargets:
    """Keeps each link's latest target, in the world, and gives it the priority of the body part that it is on."""

    def __init__(self, model: Model, settings: Mapping[str, TargetSettings]) -> None:
        self._model = model
        self.poses: dict[str, Pose] = {}
        self._unseen: dict[str, float] = {}
        parts = model.anatomy.parts() if model.anatomy else {}
        # Later roles give way: a torso that is both pelvis and chest counts as the pelvis.
        self._parts = {role: parts[name] for role, name in reversed(list(enumerate(ROLES))) if name in parts}
        self._roles = {site.body: role for role, site in self._parts.items()}
        self._trunk = {body for site in self._parts.values() for body in model.tree.ancestry(site.body)}
        self._usual: Mapping[str, TargetSettings] = {model.site(link).link: each for link, each in settings.items()}
        self._settings: Mapping[str, TargetSettings] = self._usual
        self._trims: Mapping[str, tuple[float, ...]] = {}

    def update(
        self, poses: Mapping[str, Pose | None], settings: Mapping[str, TargetSettings] | None, reach: Reach, dt: float
    ) -> None:
        """A lost sample keeps the last pose for a moment. A link that is left out is released."""
        self._settings = self._usual if settings is None else settings
        self._trims = reach.trims
        if reach.poses:
            poses = {**poses, **{link: Pose.from_values((*each, 0, 0, 0, 1)[:7]) for link, each in reach.poses.items()}}
            free = {link: _POSITION_ONLY if len(each) == 3 else TargetSettings() for link, each in reach.poses.items()}
            self._settings = {**self._settings, **free}
        self._unseen = {link: 0 if pose else self._unseen.get(link, 0) + dt for link, pose in poses.items()}
        kept = {link: pose or self.poses.get(link) for link, pose in poses.items() if self._unseen[link] <= COAST}
        self.poses = {self._model.site(link).link: pose for link, pose in kept.items() if pose}

    @property
    def bodies(self) -> set[int]:
        """The rigid bodies that have a target."""
        return {self._model.site(link).body for link in self.poses}

    def placed(self, others: Mapping[str, Pose]) -> dict[int, Pose]:
        """By role, where the targets and these other poses of links put the body parts that they are on."""
        placed = {}
        for link, pose in (*others.items(), *self.poses.items()):
            site = self._model.site(link)
            if (role := self._roles.get(site.body)) is not None:
                placed[role] = pose @ from_se3(site.placement.inverse() * self._parts[role].placement)
        return placed

    def add_goals(self, goals: Goals) -> None:
        """One for each target."""
        for link, pose in self.poses.items():
            site, chosen = self._model.site(link), self._settings.get(link) or TargetSettings()
            position, orientation = (chosen.level or level for level in self._levels(site))
            priority = Priority(position, chosen.position_weights, chosen.orientation_weights, orientation)
            target = Pose(np.array(self._trims[link])) @ pose if link in self._trims else pose
            goals.poses.append(Goal(LINK_PREFIX + link, site, target, priority, Owner.TARGET))

    def _levels(self, site: Site) -> tuple[int, int]:
        """Of the position and of the orientation."""
        roles = [self._roles.get(body) for body in self._model.tree.ancestry(site.body)]
        if any(role in FEET for role in roles):
            return Level.CONTACT, Level.CONTACT
        if site.body in self._trunk and not any(role in HANDS for role in roles):
            return Level.SHAPE, Level.SHAPE
        return Level.REACH, Level.SHAPE
