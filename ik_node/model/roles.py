"""The eleven places where a person can be tracked. Their order is that of every array over roles."""

SIDES = ("left", "right")
ROLES = (
    "head",
    "left_hand",
    "right_hand",
    "pelvis",
    "left_foot",
    "right_foot",
    "chest",
    "left_elbow",
    "right_elbow",
    "left_knee",
    "right_knee",
)
HEAD, PELVIS, CHEST = (ROLES.index(role) for role in ("head", "pelvis", "chest"))
HANDS, FEET, ELBOWS, KNEES = (
    (ROLES.index(f"left_{part}"), ROLES.index(f"right_{part}")) for part in ("hand", "foot", "elbow", "knee")
)
OUTWARD = (1.0, -1.0)  # the sign of y on each side
