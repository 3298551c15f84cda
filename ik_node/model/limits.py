"""Joint ranges and speeds, after the user's settings and mimic couplings."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ik_node.errors import ModelError, SettingsError, unknown
from ik_node.geometry.rotations import Array
from ik_node.geometry.units import WHOLE_TURN
from ik_node.model.description import Joint
from ik_node.schema import setting

CAREFUL_SPEED = {"revolute": 3.0, "continuous": 3.0, "prismatic": 0.2}  # rad/s or m/s
_USUAL_ACCELERATION = {"revolute": 80.0, "continuous": 80.0, "prismatic": 5.0}
_PLACEHOLDER_SPEED = 100.0  # no real joint is this fast, so the URDF's author did not know
# Settings above these are plainly in degrees or millimetres. The quickest motors in humanoids do 37 rad/s.
_FAST = {"radians": 4 * math.pi, "metres": 5.0}  # a second, where the URDF states less
_FASTEST = {"radians": 40.0, "metres": 10.0}  # a second, where it states nothing
_HARDEST = {"radians": 1000.0, "metres": 100.0}  # a second squared
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JointSettings:
    """The `model.joints.NAME.*` settings, in radians or metres."""

    lock: float | None = setting(None, "Hold the joint at this position, in radians or metres.")
    lower: float | None = setting(None, "Narrow the range from below. It can never be widened.")
    upper: float | None = setting(None, "Narrow the range from above.")
    speed: float | None = setting(
        None,
        "Top rad/s or m/s under the robot profile. It lowers the URDF's, or replaces a placeholder.",
        within=(1e-3, 1e4),
    )
    acceleration: float | None = setting(
        None, "Top acceleration under the robot profile. The default is 80 rad/s2, or 5 m/s2.", within=(1e-2, 1e4)
    )
    stiffness: float = setting(
        1.0, "How strongly the joint keeps to its preferred position, relative to others.", within=(1e-3, 1e3)
    )
    preferred: float | None = setting(None, "The position that the joint returns to when it is free.")


class Limits:
    """Arrays over all movable joints. The free ones decide the rest: `coupling @ free + offsets`."""

    def __init__(
        self, joints: list[Joint], settings: Mapping[str, JointSettings], unstated_speed: float | None
    ) -> None:
        """`unstated_speed` is for the turning joints whose file gives none."""
        if unstated_speed:
            joints = [
                each if each.speed or each.kind == "prismatic" else replace(each, speed=unstated_speed)
                for each in joints
            ]
        index = {joint.name: i for i, joint in enumerate(joints)}
        for name in settings.keys() - index.keys():
            raise SettingsError(unknown("joint", name, index))
        chosen = [settings.get(joint.name, JointSettings()) for joint in joints]
        for joint, own in zip(joints, chosen, strict=True):
            _check_units(joint, own)
        self.lower, self.upper = np.reshape(list(map(_range, joints, chosen)), (-1, 2)).T.copy()
        # As the URDF has them, before the settings narrow them.
        self.stated = np.array([joint.lower for joint in joints]), np.array([joint.upper for joint in joints])
        self.speed = np.array(list(map(_speed, joints, chosen)))
        is_stated = [0 < (own.speed or one.speed) < _PLACEHOLDER_SPEED for one, own in zip(joints, chosen, strict=True)]
        usual = [_USUAL_ACCELERATION[joint.kind] for joint in joints]
        self.acceleration = np.array([own.acceleration or each for own, each in zip(chosen, usual, strict=True)])

        leaders = [_leader(joint, joints, index) for joint in joints]
        for follower, (leader, multiplier, offset) in enumerate(leaders):
            if follower != leader and multiplier:
                ends = sorted((bound[follower] - offset) / multiplier for bound in (self.lower, self.upper))
                lower, upper = max(self.lower[leader], ends[0]), min(self.upper[leader], ends[1])
                if lower > upper + 1e-9:
                    names = f"{joints[follower].name!r} mimics {joints[leader].name!r}"
                    raise ModelError(f"joint {names}, but no position is inside both of their ranges")
                if upper - lower < 1e-9 and ends[0] < ends[1] and self.lower[leader] < self.upper[leader]:
                    # Its range has the wrong sign, as in the PR2's grippers, and would lock the joint with the motor.
                    _log.warning("the range of %s contradicts its mimic, and is not kept", joints[follower].name)
                    lower, upper = self.lower[leader], self.upper[leader]
                    followed = sorted(multiplier * end + offset for end in (lower, upper))
                    self.lower[follower], self.upper[follower] = followed
                self.lower[leader], self.upper[leader] = min(lower, upper), upper
                self.speed[leader] = min(self.speed[leader], self.speed[follower] / abs(multiplier))

        self.stated_speed = np.where(is_stated, self.speed, np.inf)  # infinite where `speed` is only our careful guess

        is_free = [leader == i and self.lower[i] < self.upper[i] for i, (leader, _, _) in enumerate(leaders)]
        self.free = np.flatnonzero(is_free)
        self.coupling = np.zeros((len(joints), len(self.free)))
        self.offsets = np.zeros(len(joints))
        for follower, (leader, multiplier, offset) in enumerate(leaders):
            self.coupling[follower, self.free == leader] = multiplier
            self.offsets[follower] = offset + (0 if is_free[leader] else multiplier * self.lower[leader])

    def coupled(self, positions: Array) -> Array:
        """These positions, with locked and mimic joints where they must be."""
        return np.asarray(self.coupling @ positions[self.free] + self.offsets)

    def clipped(self, positions: Array) -> Array:
        """These positions within every range, and then `coupled`."""
        return self.coupled(np.clip(positions, self.lower, self.upper))


def _check_units(joint: Joint, chosen: JointSettings) -> None:
    """Refuses a value in degrees or millimetres, which would limit nothing."""
    unit, mistaken = ("metres", "millimetres") if joint.kind == "prismatic" else ("radians", "degrees")
    fastest = max(joint.speed, _FAST[unit]) if 0 < joint.speed < _PLACEHOLDER_SPEED else _FASTEST[unit]
    highest = {"speed": (fastest, " a second"), "acceleration": (_HARDEST[unit], " a second squared")}
    for key in ("lock", "lower", "upper", "preferred", *highest):
        value, (most, per) = getattr(chosen, key), highest.get(key, (None, ""))
        if value is not None and (_is_no_position(joint, value) if most is None else value > most):
            name = f"model.joints.{joint.name}.{key}"
            raise SettingsError(f"setting {name} must be in {unit}{per}, and {value:g} looks like {mistaken}{per}")


def _is_no_position(joint: Joint, value: float) -> bool:
    """Whether it is far outside the joint's range. Past half a turn, a whole number is degrees, and 6.28 is not."""
    size, reach = abs(value), max(abs(joint.lower), abs(joint.upper))
    if joint.kind == "prismatic":
        return size > max(1.0, 3 * reach)
    if joint.kind == "continuous":
        return size > (WHOLE_TURN if size % 1 == 0 else 2 * WHOLE_TURN)
    return size > max(reach, math.pi if size % 1 == 0 else WHOLE_TURN)


def _range(joint: Joint, chosen: JointSettings) -> tuple[float, float]:
    least, most = max(joint.lower, joint.soft[0]), min(joint.upper, joint.soft[1])
    lower = max(value for value in (least, chosen.lower, chosen.lock) if value is not None)
    upper = min(value for value in (most, chosen.upper, chosen.lock) if value is not None)
    if lower > upper:
        stated = f"{least:g} to {most:g}"
        raise SettingsError(f"the settings of joint {joint.name!r} leave nothing of its range, {stated}")
    return lower, upper


def _speed(joint: Joint, chosen: JointSettings) -> float:
    if 0 < joint.speed < _PLACEHOLDER_SPEED:
        return min(joint.speed, chosen.speed or math.inf)
    return chosen.speed or CAREFUL_SPEED[joint.kind]


def _leader(joint: Joint, joints: list[Joint], index: Mapping[str, int]) -> tuple[int, float, float]:
    """The joint at the top of a chain of mimics, and the multiplier and offset from it."""
    multiplier, offset = 1.0, 0.0
    for _ in joints:
        if joint.mimic is None:
            return index[joint.name], multiplier, offset
        if joint.mimic.leader not in index:
            raise ModelError(f"joint {joint.name!r} mimics an {unknown('movable joint', joint.mimic.leader, index)}")
        multiplier, offset = multiplier * joint.mimic.multiplier, multiplier * joint.mimic.offset + offset
        joint = joints[index[joint.mimic.leader]]
    raise ModelError(f"joint {joint.name!r} mimics itself, through other joints or directly")
