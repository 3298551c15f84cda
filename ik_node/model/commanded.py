"""The settings for commanding a robot, and the joints of a model that they choose."""

from dataclasses import dataclass

from ik_node.errors import SettingsError, unknown
from ik_node.model.hands import hands_of
from ik_node.model.model import Model
from ik_node.model.roles import SIDES
from ik_node.schema import setting

MESSAGES = ("none", "array", "trajectory", "joint_state")
TWIST2 = "twist2"
_UPPER_BODY = ("spine", "neck", "arms")


@dataclass(frozen=True)
class HandCommandSettings:
    """The `command.hands.NAME.*` settings, for a hand that has a controller of its own."""

    topic: str = setting("", "Command the `left` or `right` hand here. The default is `NAME_hand_commands`.")
    message: str = setting("joint_state", "The type of that hand's commands.", choices=MESSAGES[1:])


@dataclass(frozen=True)
class CommandSettings:
    """The `command.*` settings: what is sent to a robot's controllers, and the safety limits on it."""

    message: str = setting(
        "none",
        "Send commands as a Float64MultiArray, a JointTrajectory or a JointState, or to TWIST2's Redis server.",
        choices=(*MESSAGES, TWIST2),
    )
    topic: str = setting("joint_commands", "Where commands go.")
    joints: tuple[str, ...] = setting(
        (),
        "Joints, or `arms`, `neck`, `spine`, `hands` and `legs`, in order. The default is the first three, "
        "and under the policy profile the legs too.",
    )
    hands: dict[str, HandCommandSettings] = setting({}, "")
    steps: bool = setting(False, "Whether commanded legs walk. This has been tried only in simulation.")
    walk_speed: float | None = setting(
        None,
        "Top speed of walking in m/s. The default is 0.4, or in simulation all that the legs can do.",
        within=(0.05, 3),
    )
    simulated: bool = setting(
        False,
        "Whether the robot is simulated. That allows full walking speed and guessed soles. Our simulator sets it.",
    )
    rate: float | None = setting(
        None, "Commands a second. The default is 100; 250 for walking; 50 where any is a trajectory.", within=(20, 1000)
    )
    blend: float = setting(2.0, "Seconds of slow approach after engaging.", within=(0.5, 30))
    following_error: float = setting(
        0.5, "The lag in radians that causes a hold. A sliding joint gets a tenth as many metres.", within=(0.01, 3)
    )
    state_timeout: float = setting(
        0.2,
        "Seconds after which joint states are stale. Commanded legs and their IMU get ten ticks at most.",
        within=(0.01, 2),
    )
    dead_man: int = setting(-1, "The `Joy` button that must be held. -1 is the right grip.", within=(-1, 63))
    waive_dead_man: bool = setting(
        False, "Let `~/engage` move the robot with no button held. A button that `dead_man` names is still needed."
    )
    take: str = setting(
        "", "A new file in which the node records all that `ik-node replay` needs to give the same commands."
    )
    stiffness: tuple[float, ...] = setting(
        (), "The servos' gain in Nm/rad, for commanding the legs: one, or one for each joint.", within=(1e-3, 1e7)
    )
    damping: tuple[float, ...] = setting(
        (), "The servos' gain in Nm s/rad, for walking: one, or one for each joint.", within=(0, 1e6)
    )

    @property
    def is_on(self) -> bool:
        """Whether any commands are sent."""
        return self.message != "none"

    @property
    def period(self) -> float:
        """Seconds between commands.

        Humble's trajectory controller stands still in the cycle in which a trajectory arrives. At its usual 100 Hz, it
        needs a second cycle for each.
        """
        has_trajectory = "trajectory" in (self.message, *(hand.message for hand in self.hands.values()))
        return 1 / (self.rate or (250 if self.steps else 50 if has_trajectory else 100))

    @property
    def needs_dead_man(self) -> bool:
        """Whether the robot moves only while a button is held."""
        return self.dead_man >= 0 or not self.waive_dead_man

    @property
    def hand_topics(self) -> dict[str, str]:
        """The topic of each hand that has its own, by side."""
        return {side: hand.topic or f"{side}_hand_commands" for side, hand in self.hands.items()}


def commanded_joints(model: Model, settings: CommandSettings) -> list[int]:
    """The indices of the commanded joints, in the order that they are sent. Hands with own topics come last."""
    groups = _groups(model)
    if not settings.joints:
        joints = sorted({joint for name in _UPPER_BODY for joint in groups[name]}) if model.anatomy else _driven(model)
    else:
        for name in set(settings.joints) - {*groups, *model.joint_names}:
            raise SettingsError(f"command.joints: {unknown('joint', name, (*groups, *model.joint_names))}")
        single = {name: [index] for index, name in enumerate(model.joint_names)}
        joints = [joint for name in settings.joints for joint in groups.get(name) or single.get(name, [])]
    own = [joint for joints in hand_joints(model, settings).values() for joint in joints]
    joints = [joint for joint in joints if joint not in own] + own
    if repeated := [joint for joint in joints if joints.count(joint) > 1]:
        raise SettingsError(f"command.joints has {model.joint_names[repeated[0]]} twice")
    if not joints:
        raise SettingsError("command.joints chooses no joint of this model")
    missing = [model.joint_names[joint] for joint in groups["legs"] if joint not in joints]
    if 0 < len(missing) < len(groups["legs"]):
        raise SettingsError(f"command.joints has only part of the legs, which cannot balance: {missing[0]} is missing")
    return joints


def hand_joints(model: Model, settings: CommandSettings) -> dict[str, list[int]]:
    """The joint indices of each hand that has a topic of its own, by side."""
    for side in settings.hands.keys() - hands_of(model).keys():
        raise SettingsError(f"command.hands.{side}: no such hand was found. `ik-node inspect` lists them")
    return {side: hands_of(model)[side].joints for side in SIDES if side in settings.hands}


def commands_legs(model: Model, settings: CommandSettings) -> bool:
    """Whether the commanded joints include the legs, which makes balance this package's job."""
    return not set(_groups(model)["legs"]).isdisjoint(commanded_joints(model, settings))


def balancing_joints(model: Model) -> list[int]:
    """The legs' motors, if a commanded model stands on them."""
    return _groups(model)["legs"] if model.floating else []


def _driven(model: Model) -> list[int]:
    """Mimic joints have no motor. A locked joint has, and is held at its lock."""
    return [index for index, joint in enumerate(model.tree.joints) if joint.mimic is None]


def _groups(model: Model) -> dict[str, list[int]]:
    driven, hands = _driven(model), [joint for hand in hands_of(model).values() for joint in hand.joints]
    if (anatomy := model.anatomy) is None:
        return {"legs": [], "hands": hands}
    arms, legs = ([joint for limb in limbs for joint in limb.joints] for limbs in (anatomy.arms, anatomy.legs))
    groups = {"hands": hands, "spine": anatomy.spine_joints, "neck": anatomy.neck_joints, "arms": arms, "legs": legs}
    return {name: [joint for joint in joints if joint in driven] for name, joints in groups.items()}
