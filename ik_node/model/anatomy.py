"""A humanoid's body parts, and the settings that correct them."""

from dataclasses import dataclass

from ik_node.geometry.rotations import FORWARD, LEFT, UP, Rotation
from ik_node.model.limb import Limb
from ik_node.model.roles import SIDES
from ik_node.model.soles import Sole
from ik_node.model.tree import Site
from ik_node.schema import ANGLE, setting

ARM = {"root": "shoulder", "middle": "elbow", "end": "hand"}
LEG = {"root": "hip", "middle": "knee", "end": "foot"}
PARTS = ("pelvis", "chest", "head", *(f"{side}_{part}" for side in SIDES for part in (*ARM.values(), *LEG.values())))
DIRECTIONS = {"+x": FORWARD, "-x": -FORWARD, "+y": LEFT, "-y": -LEFT, "+z": UP, "-z": -UP}


@dataclass(frozen=True)
class PartSettings:
    """The `model.anatomy.parts.NAME.*` settings, which correct one body part."""

    link: str = setting("", "The link that is this part. NAME is a part as `ik-node inspect` lists them.")
    offset: tuple[float, ...] = setting(
        (0, 0, 0), "Move the part's point: forward, left, up in a T-pose.", within=(-5, 5), lengths=(3,)
    )
    turn: tuple[float, ...] = setting(
        (0, 0, 0), "Turn the part's T-pose frame: roll, pitch, yaw.", within=ANGLE, lengths=(3,)
    )


@dataclass(frozen=True)
class AnatomySettings:
    """The `model.anatomy.*` settings, for a model whose body parts are found wrongly."""

    forward: str = setting("auto", "The way that the root link faces.", choices=("auto", *DIRECTIONS))
    parts: dict[str, PartSettings] = setting({}, "")
    soles: dict[str, tuple[float, ...]] = setting(
        {},
        "The `left` or `right` sole's corners, as x, y, z, x, ... in the foot link.",
        within=(-5, 5),
        lengths=range(9, 49, 3),
    )


@dataclass(frozen=True)
class Anatomy:
    """A humanoid's parts. Limbs and soles are (left, right), or empty where the model has none."""

    facing: Rotation  # forward, left and up, as columns in the base link's frame
    pelvis: Site  # between the hips
    chest: Site  # between the shoulders
    head: Site | None
    arms: tuple[Limb, ...]
    legs: tuple[Limb, ...]
    soles: tuple[Sole, ...]
    spine_joints: tuple[int, ...]
    neck_joints: tuple[int, ...]
    doubts: tuple[str, ...]  # what was only guessed, each with the setting that decides it

    @property
    def spare_joints(self) -> list[int]:
        """The joints of its elbows and knees other than their hinges."""
        return [joint for limb in self.arms + self.legs for joint in limb.middle_joints if joint != limb.hinge]

    def parts(self) -> dict[str, Site]:
        """The site of each part that the model has, by its name in `PARTS`."""
        parts = {"pelvis": self.pelvis, "chest": self.chest} | ({"head": self.head} if self.head else {})
        for limbs, names in ((self.arms, ARM), (self.legs, LEG)):
            for side, limb in zip(SIDES, limbs, strict=False):
                parts |= {f"{side}_{name}": getattr(limb, place) for place, name in names.items()}
        return parts
