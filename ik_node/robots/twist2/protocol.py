"""What TWIST2 reads and writes: JSON lists of numbers, each in a Redis key. The figures are from its deploy_real."""

import json
import math
from collections.abc import Sequence

import numpy as np

from ik_node.command.imitation import NECK, PELVIS
from ik_node.errors import ModelError
from ik_node.geometry.rotations import Array
from ik_node.model.model import Model
from ik_node.model.roles import OUTWARD, SIDES
from ik_node.robots.unitree.hands import DEX3_JOINTS
from ik_node.robots.unitree.motors import G1_JOINTS

BODY = (*PELVIS, *G1_JOINTS)
_PARTS = {"body": BODY, **{f"hand_{side}": DEX3_JOINTS[side] for side in SIDES}, "neck": NECK}
CHANNELS = tuple(name for names in _PARTS.values() for name in names)  # a message is an array of these
ACTION_KEYS = tuple(f"action_{part}_unitree_g1_with_hands" for part in _PARTS)
STATE_KEYS = tuple(f"state_{part}_unitree_g1_with_hands" for part in list(_PARTS)[:3])
ACTION_TIME, STATE_TIME = "t_action", "t_state"  # in ms. Only its simulator writes the second.
STATE_SIZES = 5 + len(G1_JOINTS), *map(len, DEX3_JOINTS.values())  # the body's has the gyroscope, roll and pitch first

_LEG, _HEIGHT = (-0.2, 0, 0, 0.4, -0.2, 0), 0.8  # radians and metres
_ARMS = [angle for outward in OUTWARD for angle in (0, 0.4 * outward, 0, 1.2, 0, 0, 0)]
DEFAULT_POSE = np.array([*_LEG, *_LEG, 0, 0, 0, *_ARMS])  # of the joints. It starts in this, and acts about it.
STAND = np.concatenate(([0, 0, _HEIGHT, 0, 0, 0], DEFAULT_POSE, np.zeros(len(CHANNELS) - len(BODY))))
FIRST_ARM = len(BODY) - len(_ARMS)  # in a message

_SIGNS = np.where(np.isin(CHANNELS, NECK), -1, 1)  # its neck counts to the right and up
_ENDS = np.cumsum([len(names) for names in _PARTS.values()])[:-1]
LARGEST = 50.0  # no angle, height or rate of turn of a G1 is beyond this


def encoded(message: Array) -> dict[str, str]:
    """The value of each action key."""
    parts = np.split(message * _SIGNS + 0.0, _ENDS)
    return {key: json.dumps(part.tolist()) for key, part in zip(ACTION_KEYS, parts, strict=True)}


def decoded(values: Sequence[bytes | None], otherwise: Array) -> Array:
    """The message in the action keys' values. A part that is missing or unusable is taken from `otherwise`."""
    parts = zip(values, np.split(otherwise * _SIGNS, _ENDS), strict=True)
    return np.asarray(np.concatenate([numbers(value, len(usual)) or usual for value, usual in parts]) * _SIGNS)


def numbers(value: bytes | None, count: int) -> list[float] | None:
    """None unless a key's value is a list of that many plausible numbers."""
    try:
        found = json.loads(value or b"")
        is_usable = isinstance(found, list) and len(found) == count and all(math.fabs(one) < LARGEST for one in found)
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    return list(map(float, found)) if is_usable else None


def require_g1(model: Model) -> None:
    """Raises a ModelError unless the model has the joints that TWIST2 was trained for."""
    if missing := [name for name in G1_JOINTS if name not in model.joint_names]:
        raise ModelError(
            f"TWIST2 drives a G1 with 29 joints, and {model.name} has no {missing[0]}: give Unitree's URDF"
        )
