"""Which bones of a character take which of a person's joints."""

import re
from dataclasses import dataclass

import numpy as np

from ik_node.geometry.rotations import Vector, length, unit
from ik_node.model.roles import FINGER_WORDS, FINGERS, SIDES
from ik_node.model.skeleton import Humanoid, Limb, Skeleton

ARM, LEG = ("UpperArm", "LowerArm", "Hand"), ("UpperLeg", "LowerLeg", "Foot")
_PHALANGES = ("Metacarpal", "Proximal", "Intermediate", "Distal")
LAST_PHALANX = 0.8  # of the length of the one before it
_UPRIGHT = 0.6  # the cosine between a biped's legs and its trunk


@dataclass(frozen=True)
class BodyMap:
    """Bones by their index. Pairs are (left, right)."""

    base: int  # the nearest bone above the legs and the trunk
    spine: list[int]  # one or two that bend
    neck: list[int]  # the head, after its neck if it has one
    collars: list[int | None]
    arms: tuple[Limb, Limb]
    legs: tuple[Limb, Limb]
    fingers: list[dict[str, list[int]]]  # up to three bones each


def map_body(skeleton: Skeleton, vrm: dict[str, int], is_weighted: list[bool]) -> BodyMap | None:
    """By VRM's map where there is one, and else by shape. None for what does not stand on two legs."""
    body = _from_vrm(skeleton, vrm) if vrm else skeleton.humanoid()
    if body is None or not (vrm or _is_upright(skeleton, body)):
        return None
    base = skeleton.common_ancestor([body.chest, *(leg[0] for leg in body.legs)])
    trunk = _between(skeleton, base, skeleton.common_ancestor([body.chest, body.head]))
    fork = (trunk or [base])[-1]
    neck = [bone for bone in _between(skeleton, fork, body.head) if bone not in skeleton.ancestry(body.chest)]
    collars = [_between(skeleton, body.chest, arm[0])[:-1] for arm in body.arms]
    ahead = np.cross(skeleton.across(body.arms), _trunk(skeleton, body))
    fingers = [
        _vrm_fingers(vrm, side) if vrm else find_fingers(skeleton, arm[2], ahead, is_weighted)
        for side, arm in zip(SIDES, body.arms, strict=True)
    ]
    spine, neck = sorted({*trunk[:1], *trunk[len(trunk) // 2 :][:1]}), sorted({*neck[:1], body.head})
    return BodyMap(base, spine, neck, [bones[0] if bones else None for bones in collars], body.arms, body.legs, fingers)


def _from_vrm(skeleton: Skeleton, vrm: dict[str, int]) -> Humanoid:
    arms, legs = (
        [(vrm[side + root], vrm[side + middle], vrm[side + end]) for side in SIDES] for root, middle, end in (ARM, LEG)
    )
    for root, middle, end in arms + legs:
        if root not in skeleton.ancestry(middle)[:-1] or middle not in skeleton.ancestry(end)[:-1]:
            raise ValueError(f"its humanoid map has {skeleton.names[end]!r} on no limb")
    chest = skeleton.common_ancestor([arm[0] for arm in arms])
    return Humanoid(vrm["hips"], chest, vrm["head"], (arms[0], arms[1]), (legs[0], legs[1]))


def _vrm_fingers(vrm: dict[str, int], side: str) -> dict[str, list[int]]:
    found = {name: [vrm.get(side + name.title() + part, 0) for part in _PHALANGES] for name in FINGERS}
    return {name: list(filter(None, bones))[:3] for name, bones in found.items() if any(bones)}


def find_fingers(skeleton: Skeleton, hand: int, ahead: Vector, is_weighted: list[bool]) -> dict[str, list[int]]:
    """The runs of bones that end the hand. One with no skin is only a tip, and a fourth is in the palm."""
    runs = []
    for tip in (bone for bone in skeleton.below(hand) if not skeleton.children[bone]):
        run = [tip]
        while (above := skeleton.parents[run[0]]) != hand and len(skeleton.children[above]) == 1:
            run.insert(0, above)
        is_tip = not is_weighted[tip] or re.search("leaf|end|tip|nub|4", skeleton.names[tip], re.IGNORECASE)
        if len(run) > 1:
            runs.append(run[: -1 if is_tip else None][-3:])
    named = {name: run for run in runs for name, words in FINGER_WORDS.items() if words.search(skeleton.names[run[0]])}
    if len(named) > 1 or len(runs) < 2:
        return {name: named[name] for name in FINGERS if name in named and len(named) > 1}
    thumb = min(runs, key=lambda run: length(skeleton.points[run[0]] - skeleton.points[hand]))
    others = sorted((run for run in runs if run is not thumb), key=lambda run: -float(skeleton.points[run[0]] @ ahead))
    return dict(zip(FINGERS, [thumb, *others], strict=False))


def _is_upright(skeleton: Skeleton, body: Humanoid) -> bool:
    legs = [unit(skeleton.points[hip] - skeleton.points[ankle]) for hip, _, ankle in body.legs]
    return bool(max(leg @ unit(_trunk(skeleton, body)) for leg in legs) > _UPRIGHT)


def _trunk(skeleton: Skeleton, body: Humanoid) -> Vector:
    shoulders, hips = (skeleton.points[[limb[0] for limb in pair]].mean(0) for pair in (body.arms, body.legs))
    return np.asarray(shoulders - hips)


def _between(skeleton: Skeleton, above: int, last: int) -> list[int]:
    return skeleton.ancestry(last)[len(skeleton.ancestry(above)) :]
