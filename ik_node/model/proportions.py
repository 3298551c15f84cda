"""A body's dimensions, in a form that fits an operator and a model alike."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.model.model import Model

_HUMAN_SPREAD = 0.035  # of the head's height; no bone of a person is further than this from the typical


@dataclass(frozen=True)
class Proportions:
    """Metres between joint centres, in a T-pose."""

    ankle: float  # above the floor
    shin: float
    thigh: float
    trunk: float  # from between the hips to between the shoulders
    neck: float  # from there to the skull's base
    hip: float  # from the midline
    shoulder: float
    upper_arm: float
    forearm: float

    @property
    def leg(self) -> float:
        """From the hip to the ankle."""
        return self.shin + self.thigh

    @property
    def arm(self) -> float:
        """From the shoulder to the wrist."""
        return self.upper_arm + self.forearm

    @property
    def hip_height(self) -> float:
        """Above the floor, standing."""
        return self.ankle + self.leg

    @property
    def head_height(self) -> float:
        """Of the skull's base above the floor, standing."""
        return self.hip_height + self.trunk + self.neck

    @property
    def sole(self) -> Array:
        """A person's heel and ball, from the ankle."""
        return np.array([[along * self.head_height, 0, -self.ankle] for along in (-0.039, 0.084)])

    def with_head_height(self, metres: float) -> "Proportions":
        """The same shape, scaled so that `head_height` is this."""
        factor = metres / self.head_height
        return Proportions(*(factor * size for size in vars(self).values()))

    def with_wrist_span(self, metres: float) -> "Proportions":
        """With the shoulders and arms scaled so that the wrists are this far apart in a T-pose."""
        factor = metres / (2 * (self.shoulder + self.arm))
        return replace(self, **{name: factor * getattr(self, name) for name in ("shoulder", "upper_arm", "forearm")})

    def is_like(self, other: "Proportions", tolerance: float) -> bool:
        """In shape, whatever its size. The tolerance is a share of the head's height."""
        pairs = zip(vars(self).values(), vars(other.with_head_height(self.head_height)).values(), strict=True)
        return bool(max(abs(own - theirs) for own, theirs in pairs) < tolerance * self.head_height)


# An adult of 1.75 m: the mean shape of the people that the estimator was trained on.
TYPICAL = Proportions(0.080, 0.448, 0.395, 0.498, 0.149, 0.091, 0.181, 0.291, 0.261)
SKULL_BASE_SHARE = TYPICAL.head_height / 1.75  # of a person's height


@lru_cache(maxsize=8)
def measure(model: Model) -> Proportions:
    """A humanoid's own dimensions. Parts that it lacks get typical ones, at its size."""
    anatomy = model.anatomy
    if anatomy is None:
        raise ValueError("only a humanoid has proportions")
    kinematics = model.kinematics(model.neutral())
    points = {part: kinematics.pose(site).position @ anatomy.facing for part, site in anatomy.parts().items()}
    sizes: dict[str, float] = {}
    if anatomy.legs:
        leg, hip = anatomy.legs[0], (points["left_hip"] - points["right_hip"])[1] / 2
        sizes |= {"ankle": anatomy.soles[0].depth, "shin": leg.lower, "thigh": leg.upper, "hip": hip}
    if anatomy.arms:
        arm, shoulder = anatomy.arms[0], (points["left_shoulder"] - points["right_shoulder"])[1] / 2
        sizes |= {"upper_arm": arm.upper, "forearm": arm.lower, "shoulder": shoulder}
    if anatomy.arms and anatomy.legs:
        sizes["trunk"] = (points["chest"] - points["pelvis"])[2]
    if anatomy.head:
        sizes["neck"] = (points["head"] - points["chest"])[2]
    factor = sum(sizes.values()) / sum(getattr(TYPICAL, name) for name in sizes)
    typical = TYPICAL.with_head_height(factor * TYPICAL.head_height)
    return replace(typical, **{name: float(size) for name, size in sizes.items()})


@lru_cache(maxsize=8)
def has_human_build(model: Model) -> bool:
    """Only a body with a person's proportions, spine and neck can put its head and hands where a person's are."""
    anatomy = model.anatomy
    if not (anatomy and anatomy.arms and anatomy.legs):
        return False
    is_flexible = min(len(anatomy.spine_joints), len(anatomy.neck_joints)) >= 3
    return is_flexible and measure(model).is_like(TYPICAL, _HUMAN_SPREAD)
