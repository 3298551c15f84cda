"""Which motor is which joint, its gains, and the G1's variants.

The figures are from unitree_sdk2, xr_teleoperate, and the table in unitree_ros's g1_description.
"""

from dataclasses import dataclass

from ik_node.errors import ModelError
from ik_node.model.model import Model
from ik_node.model.roles import SIDES

MOTOR_COUNT = 35
_LEG_MOTORS = 12
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
_G1_HIPS, _G1_WAIST = ("pitch", "roll", "yaw"), ["waist_yaw", "waist_roll", "waist_pitch"]
_OLDER_NAMES = {"elbow_pitch_joint": "elbow_joint", "elbow_roll_joint": "wrist_roll_joint"}  # in some H1-2 URDFs
_WAIST_TILT = frozenset({"waist_roll", "waist_pitch"})
_WRIST_BEND = frozenset(f"{side}_wrist_{axis}" for side in SIDES for axis in ("pitch", "yaw"))
# By `mode_machine`: what that G1 is, and the joints that it cannot move.
_G1_VARIANTS = {
    **dict.fromkeys((2, 5, 11, 13, 15), ("29 joints", frozenset[str]())),
    **dict.fromkeys((3, 6, 12, 14, 16), ("a locked waist", _WAIST_TILT)),
    **dict.fromkeys((1, 4, 10), ("23 joints", _WAIST_TILT | _WRIST_BEND)),
}


def _parts(hips: tuple[str, ...], waist: list[str]) -> list[str]:
    """In the order of the motors."""
    leg = [*(f"hip_{axis}" for axis in hips), "knee", "ankle_pitch", "ankle_roll"]
    legs, arms = ([f"{side}_{part}" for side in SIDES for part in limb] for limb in (leg, _ARM))
    return legs + waist + arms


G1_JOINTS = tuple(f"{part}_joint" for part in _parts(_G1_HIPS, _G1_WAIST))


@dataclass(frozen=True)
class Motor:
    """One entry of Unitree's messages."""

    index: int
    part: str  # Unitree's name for its joint, such as left_elbow
    joint: int | None  # in the model; None if the URDF has no such joint that moves
    gains: tuple[float, float] | None  # Nm/rad and Nms/rad. None for a leg's, which is only read.

    @property
    def is_waist(self) -> bool:
        """Whether it belongs to neither side of the body."""
        return not self.part.startswith(SIDES)


@dataclass(frozen=True)
class Layout:
    """Every motor that a robot of this family can have, in Unitree's order."""

    name: str
    motors: list[Motor]

    @property
    def weight_index(self) -> int:
        """Of the first unused motor, whose position is the blend weight."""
        return len(self.motors)


def layout_of(model: Model) -> Layout:
    """The G1's or the H1-2's, by the URDF's joint names."""
    joints = {_usual_name(name): index for index, name in enumerate(model.joint_names)}
    hips: tuple[str, ...]
    if {"waist_yaw_joint", "left_wrist_roll_joint", "left_ankle_roll_joint"} <= joints.keys():
        name, hips, waist = "G1", _G1_HIPS, _G1_WAIST
        upper = [(300.0, 3.0)] * 3 + ([(80.0, 3.0)] * 4 + [(40.0, 1.5)] * 3) * 2
    elif {"torso_joint", "left_wrist_yaw_joint", "left_ankle_roll_joint"} <= joints.keys():
        name, hips, waist = "H1-2", ("yaw", "pitch", "roll"), ["torso"]
        upper = [(200.0, 2.0)] + ([(120.0, 2.0)] * 2 + [(80.0, 1.5)] + [(50.0, 1.0)] * 4) * 2
    else:
        raise ModelError(f"{model.name} has the joints of neither Unitree's G1 nor its H1-2: give Unitree's own URDF")
    parts = zip(_parts(hips, waist), [*[None] * _LEG_MOTORS, *upper], strict=True)
    return Layout(name, [Motor(i, part, joints.get(f"{part}_joint"), gains) for i, (part, gains) in enumerate(parts)])


def check_variant(model: Model, layout: Layout, mode_machine: int) -> None:
    """Raises a ModelError unless the URDF moves just the joints that a G1 with this `mode_machine` does.

    Unitree lists no such numbers for the H1-2, which has one set of joints.
    """
    if layout.name != "G1":
        return
    if mode_machine not in _G1_VARIANTS:
        raise ModelError(
            f"the robot's mode_machine is {mode_machine}, which is no G1 that this release knows."
            f" If the URDF is this robot's own, set unitree.mode_machine to {mode_machine}"
        )
    kind, immobile = _G1_VARIANTS[mode_machine]
    for motor in layout.motors:
        robot = f"the robot is a G1 with {kind} (mode_machine {mode_machine}), and its {motor.part}"
        if motor.part not in immobile and motor.joint is None:
            raise ModelError(f"{robot} moves, but not in the URDF: give the URDF of that variant")
        if motor.part in immobile and motor.joint in model.limits.free.tolist():
            raise ModelError(f"{robot} cannot move, but does in the URDF: give the URDF of that variant")


def _usual_name(name: str) -> str:
    side, _, part = name.partition("_")
    return f"{side}_{_OLDER_NAMES.get(part, part)}"
