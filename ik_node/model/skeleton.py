"""Which bone of an animator's skeleton is which body part. Shape decides, and names only break ties.

A bone is only a point, so an elbow is where two long bones meet. That fails on a robot, whose joints' origins lie
anywhere on their axes. `branches.py` goes by axes, ranges and inertias instead, which a skeleton does not have.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ik_node.geometry.rotations import Array, Vector, cross, length, unit
from ik_node.model.roles import leftness

_LIMB_WORDS = re.compile("arm|hand|wrist|elbow|leg|thigh|knee|foot|ankle|calf|shin", re.IGNORECASE)
_HELPER_WORDS = re.compile(r"hair|skirt|tail|cape|cloth|wing|ribbon|pole|target|(^|[^a-z])ik([^a-z]|$)", re.IGNORECASE)
TWIST_WORDS = re.compile("twist|roll", re.IGNORECASE)
_HEAD_WORDS = re.compile("head(?!.*(end|top|nub|tip))|skull", re.IGNORECASE)
_COINCIDENT = 0.02  # of a limb's length
_OUTER_BIAS = 1.15  # a collar can be as long as a forearm, but no hand is
_ALIKE = 0.7  # the least ratio of a pair's bones; a fitted skeleton's sides differ, but less than an arm and a leg
_DIGIT = 0.2  # of the other pair's bones; a pair that is shorter is fingers or toes
_LONGEST_LIMB = 16  # bones, down to its end
_MOST_BRANCHES = 12  # of one bone, that are looked at

Limb = tuple[int, int, int]  # the bones that start at the shoulder, elbow and wrist, or the hip, knee and ankle


@dataclass(frozen=True)
class Humanoid:
    """Bones by their index. Limbs are (left, right)."""

    pelvis: int
    chest: int
    head: int
    arms: tuple[Limb, Limb]
    legs: tuple[Limb, Limb]


class Skeleton:
    """A tree of bones, parents before children; a root's parent is -1. `points` are the joints in any one pose."""

    def __init__(self, names: Sequence[str], parents: Sequence[int], points: Array) -> None:
        self.names = names
        self.parents = parents
        self.points = points
        self.children: list[list[int]] = [[] for _ in names]
        self._reach = [0.0] * len(names)  # from the parent's joint to the furthest tip
        for bone in reversed(range(len(names))):
            self.children[bone].sort(key=lambda child: -self._reach[child])
            self._reach[bone] = self._reach[self.children[bone][0]] if self.children[bone] else 0.0
            if parents[bone] >= 0:
                self._reach[bone] += length(points[bone] - points[parents[bone]])
                self.children[parents[bone]].append(bone)

    def ancestry(self, bone: int) -> list[int]:
        """From the root down to this bone."""
        bones = [bone]
        while self.parents[bones[-1]] >= 0:
            bones.append(self.parents[bones[-1]])
        return bones[::-1]

    def common_ancestor(self, bones: Iterable[int]) -> int:
        """The lowest bone that is, or is above, each of these."""
        return max(set.intersection(*(set(self.ancestry(bone)) for bone in bones)))

    def chain(self, bone: int) -> list[int]:
        """From this bone to its furthest tip."""
        bones = [bone]
        while self.children[bones[-1]]:
            bones.append(self.children[bones[-1]][0])
        return bones

    def below(self, bone: int) -> list[int]:
        """All of a bone's descendants, breadth first."""
        bones = list(self.children[bone])
        for each in bones:
            bones += self.children[each]
        return bones

    def humanoid(self) -> Humanoid | None:
        """Finds the trunk, head and limbs by their shape. None unless it has two arms, two legs and a head."""
        pairs = self._limb_pairs()
        if len(pairs) < 2:
            return None
        (pelvis, legs), (chest, arms) = sorted(pairs, key=lambda pair: len(self.ancestry(pair[0])))
        head = self._head(chest, {bone for limb in arms + legs for bone in self.ancestry(limb[0])})
        if head is None:
            return None
        left = self._leftward(arms, legs)
        arms, legs = (pair if self.across(pair) @ left > 0 else (pair[1], pair[0]) for pair in (arms, legs))
        return Humanoid(pelvis, chest, head, arms, legs)

    def _limb_pairs(self) -> list[tuple[int, tuple[Limb, Limb]]]:
        """The two likeliest pairs of like branches, each with the bone that they hang from."""
        scored = []
        for bone, children in enumerate(self.children):
            chains = [self.chain(child) for child in children[:_MOST_BRANCHES]] if len(children) > 1 else []
            limbs = [(chain, limb) for chain in chains if (limb := self._limb(chain))]
            for (chain, one), (other_chain, other) in combinations(limbs, 2):
                sizes = np.array([self._bones(one), self._bones(other)])
                reaches = sorted((self._reach[chain[0]], self._reach[other_chain[0]]))
                likeness = min(*(sizes.min(0) / sizes.max(0)), reaches[0] / reaches[1])
                if likeness > _ALIKE:
                    words = " ".join(self.names[each] for each in one + other)
                    hint = 0.1 if _HELPER_WORDS.search(words) else 3 if _LIMB_WORDS.search(words) else 1
                    scored.append((hint * likeness * sizes.min(), bone, (one, other)))
        pairs: list[tuple[int, tuple[Limb, Limb]]] = []
        for _, bone, pair in sorted(scored, reverse=True):
            taken = {limb[0] for _, limbs in pairs for limb in limbs}
            is_digit = any(sum(self._bones(pair[0])) < _DIGIT * sum(self._bones(limbs[0])) for _, limbs in pairs)
            if len(pairs) < 2 and not is_digit and all(taken.isdisjoint(self.ancestry(limb[2])) for limb in pair):
                pairs.append((bone, pair))
        return pairs

    def _limb(self, chain: list[int]) -> Limb | None:
        """The two long bones that follow each other. Twist bones, and bones of no length, are passed over."""
        joints, near = [self.parents[chain[0]]], _COINCIDENT * self._reach[chain[0]]
        for bone in chain[:_LONGEST_LIMB]:
            if not TWIST_WORDS.search(self.names[bone]) and length(self.points[bone] - self.points[joints[-1]]) > near:
                joints.append(bone)
        limbs = list(zip(joints[1:], joints[2:], joints[3:], strict=False))
        return max(limbs, key=lambda limb: min(self._bones(limb)) * _OUTER_BIAS ** limbs.index(limb), default=None)

    def _bones(self, limb: Limb) -> tuple[float, float]:
        root, middle, end = self.points[list(limb)]
        return length(middle - root), length(end - middle)

    def _head(self, chest: int, toward_limbs: set[int]) -> int | None:
        for trunk in self.ancestry(chest)[:-3:-1]:  # the neck may leave the spine just below the collars
            necks = [self.chain(child) for child in self.children[trunk] if child not in toward_limbs]
            if named := [bone for neck in necks for bone in neck if _HEAD_WORDS.search(self.names[bone])]:
                return named[0]
            up = self.points[chest] - self.points[self.ancestry(chest)[-3:][0]]
            if neck := max(necks, key=lambda neck: float(self.points[neck[:2][-1]] @ up), default=None):
                forks = [bone for bone in neck if len(self.children[bone]) > 1]
                return forks[0] if forks else neck[-2 if len(neck) > 2 else -1]
        return None

    def _leftward(self, arms: tuple[Limb, Limb], legs: tuple[Limb, Limb]) -> Vector:
        """By the names, or else by the toes and knees, which point forward."""
        across = unit(self.across(legs))
        for pair in (legs, arms):
            if named := leftness([self.names[bone] for bone in pair[0]]):
                return np.asarray(across * np.sign(named) * np.sign(self.across(pair) @ across))
        ahead = np.zeros(3)
        for hip, knee, ankle in legs:
            ahead += self.points[self.chain(ankle)[-1]] - self.points[ankle]
            ahead += self.points[knee] - (self.points[hip] + self.points[ankle]) / 2
        up = np.sum([self.points[arm[0]] - self.points[leg[0]] for arm, leg in zip(arms, legs, strict=True)], 0)
        return cross(up, ahead)

    def across(self, pair: tuple[Limb, Limb]) -> Vector:
        """The vector from the second limb's first joint to the first limb's."""
        return np.asarray(self.points[pair[0][0]] - self.points[pair[1][0]])
