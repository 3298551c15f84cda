"""Whether commands may go to TWIST2, and the robot that takes them there. Only that needs Redis's client."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from ik_node.config.profile import Legs, Profile
from ik_node.errors import SettingsError
from ik_node.extras import require_extra
from ik_node.model.commanded import TWIST2, commanded_joints
from ik_node.robots.twist2.protocol import CHANNELS, require_g1
from ik_node.robots.unitree.hands import hand_buses
from ik_node.robots.unitree.motors import G1_JOINTS

if TYPE_CHECKING:
    from ik_node.robots.twist2.robot import Twist2Robot


def check_link(profile: Profile) -> None:
    """Raises an IkError unless `command.message` can carry just what this profile commands."""
    settings = profile.settings
    if settings.command.message == TWIST2:
        _check_twist2(profile)
    elif profile.legs is Legs.LEARNED and not (settings.simulation.policy and settings.command.simulated):
        raise SettingsError("servos alone would not balance the policy profile's pose: set command.message to twist2")


def _check_twist2(profile: Profile) -> None:
    model, settings = profile.model, profile.settings
    require_extra("policy", "redis")
    require_g1(model)
    if profile.legs is not Legs.LEARNED:
        raise SettingsError("TWIST2 needs `profile: policy`")
    if settings.unitree.hands == "inspire" or settings.command.hands:
        raise SettingsError("TWIST2 drives only Dex3 hands: set unitree.hands to dex3, and no command.hands")
    hand_buses(model, settings.unitree.hands)
    commanded = {model.joint_names[joint] for joint in commanded_joints(model, settings.command)}
    if odd := sorted(set(G1_JOINTS).difference(commanded) | commanded.difference(CHANNELS)):
        raise SettingsError(f"command.joints must be the G1's 29 and perhaps its hands, which {odd[0]} does not fit")


def open_twist2(profile: Profile, now: Callable[[], float] = time.monotonic) -> "Twist2Robot":
    """Starts the adapter. `now` is the session's clock. The caller closes it."""
    _check_twist2(profile)
    from ik_node.robots.twist2.robot import Twist2Robot

    return Twist2Robot(profile, now)
