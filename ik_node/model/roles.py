"""The eleven places where a person can be tracked. Their order is that of every array over roles."""

import re

SIDES = ("left", "right")
_SIX_POINTS = ("head", "left_hand", "right_hand", "pelvis", "left_foot", "right_foot")
ROLES = (*_SIX_POINTS, "chest", "left_elbow", "right_elbow", "left_knee", "right_knee")
HEAD, PELVIS, CHEST = (ROLES.index(role) for role in ("head", "pelvis", "chest"))
HANDS, FEET, ELBOWS, KNEES = (
    (ROLES.index(f"left_{part}"), ROLES.index(f"right_{part}")) for part in ("hand", "foot", "elbow", "knee")
)
HAND_ROLES = tuple(ROLES[hand] for hand in HANDS)
OUTWARD = (1.0, -1.0)  # the sign of y on each side
FINGERS = ("thumb", "index", "middle", "ring", "little")
FINGER_WORDS = {name: re.compile(name.replace("little", "little|pinky"), re.IGNORECASE) for name in FINGERS}
# Poses of a tracked hand, with x along the last bone. They move fingers, and are no roles of the body.
FINGERTIPS = {f"{side}_{finger}_tip": (side, finger) for side in SIDES for finger in FINGERS}
_SIDE_WORDS = [
    re.compile(
        rf"(?i:{side}|(^|[_.:\- ]){side[0]}($|[_.\- \d]))"
        rf"|^{side[0].upper()}[A-Z][a-z]|^{side[0]}[A-Z]|[a-z]{side[0].upper()}$"
    )
    for side in SIDES
]


def leftness(names: list[str]) -> int:
    """How many more of these links or bones are named as left, such as `l_hip` or `HandL`, than as right."""
    left, right = (sum(bool(words.search(name)) for name in names) for words in _SIDE_WORDS)
    return left - right
