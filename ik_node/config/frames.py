"""The names of a robot's TF frames."""

from ik_node.config.profile import Profile

_ODOMETRY = "ik_node_odom"


class Frames:
    """Each of its own has `node.frame_prefix`. The world is shared with other robots."""

    def __init__(self, profile: Profile) -> None:
        settings = profile.settings
        self._prefix = settings.node.frame_prefix
        self._links = profile.model.tree.description.links
        self.world = settings.node.world_frame
        self.base = self.of(profile.model.tree.base_link)
        self.has_odometry = settings.command.is_on and profile.legs.balances
        # That which results are in. A robot on its own legs knows the world only by its odometry.
        self.solved = self.of(_ODOMETRY if self.has_odometry else profile.frame)

    def of(self, link: str) -> str:
        """A link's frame."""
        return link if link == self.world else self._prefix + link

    def link(self, frame: str) -> str:
        """The link that has this frame, or nothing. The prefix may be left out."""
        link = frame.removeprefix(self._prefix)
        return link if link in self._links and link != self.world else ""
