"""Which motor is which joint, and its gains. The figures are from unitree_sdk2's and xr_teleoperate's sources."""

from dataclasses import dataclass

from ik_node.errors import ModelError
from ik_node.model.model import Model
from ik_node.model.roles import SIDES

MOTOR_COUNT = 35
_FIRST_OF_UPPER_BODY = 12
_ARM = ("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_roll", "wrist_pitch", "wrist_yaw")
_OLDER_NAMES = {"elbow_pitch_joint": "elbow_joint", "elbow_roll_joint": "wrist_roll_joint"}  # in some H1-2 URDFs


@dataclass(frozen=True)
class Motor:
    index: int
    joint: int
    gains: tuple[float, float] | None  # Nm/rad and Nms/rad. None for a leg's, which is only read.


@dataclass(frozen=True)
class Layout:
    name: str
    motors: list[Motor]
    weight_index: int  # of the unused motor whose position is the blend weight


def layout_of(model: Model) -> Layout:
    """Joints that a variant lacks, such as the 23-joint G1's wrists, are left out."""
    joints = {_usual_name(name): index for index, name in enumerate(model.joint_names)}
    hips: tuple[str, ...]
    if {"waist_yaw_joint", "left_wrist_roll_joint", "left_ankle_roll_joint"} <= joints.keys():
        name, hips, waist = "G1", ("pitch", "roll", "yaw"), ["waist_yaw", "waist_roll", "waist_pitch"]
        gains = [(300.0, 3.0)] * 3 + ([(80.0, 3.0)] * 4 + [(40.0, 1.5)] * 3) * 2
    elif {"torso_joint", "left_wrist_yaw_joint", "left_ankle_roll_joint"} <= joints.keys():
        name, hips, waist = "H1-2", ("yaw", "pitch", "roll"), ["torso"]
        gains = [(200.0, 2.0)] + ([(120.0, 2.0)] * 2 + [(80.0, 1.5)] + [(50.0, 1.0)] * 4) * 2
    else:
        raise ModelError(f"{model.name} has the joints of neither Unitree's G1 nor its H1-2: give Unitree's own URDF")
    leg = [*(f"hip_{axis}" for axis in hips), "knee", "ankle_pitch", "ankle_roll"]
    order = (
        [f"{side}_{part}" for side in SIDES for part in leg]
        + waist
        + [f"{side}_{part}" for side in SIDES for part in _ARM]
    )
    motors = [
        Motor(
            index,
            joints[f"{part}_joint"],
            gains[index - _FIRST_OF_UPPER_BODY] if index >= _FIRST_OF_UPPER_BODY else None,
        )
        for index, part in enumerate(order)
        if f"{part}_joint" in joints
    ]
    return Layout(name, motors, len(order))


def _usual_name(name: str) -> str:
    side, _, part = name.partition("_")
    return f"{side}_{_OLDER_NAMES.get(part, part)}"
