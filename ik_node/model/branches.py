"""Finds a model's arms and legs: long branches of the tree that come in mirrored pairs."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ik_node.geometry.rotations import UP, Vector, length, unit
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import BASE_BODY, Tree

_FEWEST_JOINTS = 3
_HAND_SHARE = 0.17  # of a branch's length, per prong; a fork nearer its end than this is fingers or toes
_LEG_WORDS = re.compile("hip|knee|leg|ankle|foot|thigh|shin", re.IGNORECASE)
_HEAD_WORDS = re.compile("head|neck|skull", re.IGNORECASE)

Chain = list[int]  # bodies, from the trunk outward


@dataclass(frozen=True)
class Pair:
    """Two mirrored branches of the tree. Points are in the world, and `length` is in metres."""

    chains: tuple[Chain, Chain]  # left and right are not known yet
    centre: Vector  # between their first joints
    sideways: Vector  # unit, from the second chain to the first
    length: float


class Branches:
    """Searches a tree for limbs and a neck, by where its joints are in `kinematics`."""

    def __init__(self, tree: Tree, kinematics: Kinematics) -> None:
        self._tree = tree
        bodies = range(BASE_BODY, len(tree.joints) + 2)
        self._points = {body: kinematics.body_pose(body).position for body in bodies}
        self._children: dict[int, list[int]] = {body: [] for body in (0, *bodies)}
        self._reach = dict.fromkeys(bodies, 0.0)  # the longest distance from a body's joint to a leaf
        for body in reversed(bodies):
            self._reach[body] = max(map(self._reach_through, self._children[body]), default=0.0)
            self._children[tree.parent(body)].insert(0, body)

    def arms_and_legs(self) -> tuple[Pair | None, Pair | None]:
        """The two longest mirrored pairs, of which the upper is the arms. A lone pair is legs only by its names."""
        pairs: list[Pair] = []
        for pair in sorted(self._mirrored_pairs(), key=lambda pair: -pair.length):
            taken = {chain[0] for other in pairs for chain in other.chains}
            is_apart = all(taken.isdisjoint(self._tree.ancestry(chain[0])) for chain in pair.chains)
            if is_apart and len(pairs) < 2 and (not pairs or pair.length > 0.15 * pairs[0].length):
                pairs.append(pair)
        if len(pairs) == 2:
            legs, arms = sorted(pairs, key=lambda pair: float(pair.centre[2]))
            is_upright = unit(arms.centre - legs.centre) @ UP > 0.7  # a quadruped's pairs are level
            return (arms, legs) if is_upright else (None, None)
        if pairs and self._mentions(pairs[0].chains[0], _LEG_WORDS):
            return None, pairs[0]
        return (pairs[0] if pairs else None), None

    def pair_ending_at(self, first: int, second: int) -> Pair | None:
        """The two branches from where the paths to these bodies part."""
        paths = self._tree.ancestry(first), self._tree.ancestry(second)
        one, other = ([body for body in path if body not in paths[0] or body not in paths[1]] for path in paths)
        return self._pair(one, other) if min(len(one), len(other)) >= 2 else None

    def neck(self, chest: int, limbs: list[Chain], shoulder_height: float) -> Chain:
        """The branch of the chest that carries the head, if any does."""
        limb_bodies = {body for chain in limbs for body in self._tree.ancestry(chain[0])}
        chains = [self._follow(child, stop_at_any_fork=True) for child in self._children[chest]]
        chains = [chain for chain in chains if chain[0] not in limb_bodies]
        named = [chain for chain in chains if self._mentions(chain, _HEAD_WORDS)]
        high = [chain for chain in chains if self._points[chain[-1]][2] >= shoulder_height]
        neck = max(named or high, key=lambda chain: float(self._points[chain[-1]][2]), default=[])
        while len(neck) > 1 and re.search("jaw|eye", self._tree.joint_of(neck[-1]).name, re.IGNORECASE):
            neck = neck[:-1]
        return neck

    def _mirrored_pairs(self) -> list[Pair]:
        pairs = []
        for body in self._points:
            chains = [chain for chain in map(self._follow, self._children[body]) if len(chain) >= _FEWEST_JOINTS]
            for one, other in combinations(chains, 2):
                pair, lengths = self._pair(one, other), (self._length(one), self._length(other))
                is_alike = abs(len(one) - len(other)) <= 2 and min(lengths) > 0.7 * max(lengths)
                if is_alike and length(pair.sideways) and abs(pair.sideways @ UP) < 0.2:
                    pairs.append(pair)
        return pairs

    def _pair(self, one: Chain, other: Chain) -> Pair:
        # The first joints may share an axis and an origin, so look at the first two.
        first, second = (np.mean([self._points[body] for body in chain[:2]], 0) for chain in (one, other))
        return Pair((one, other), (first + second) / 2, unit(first - second), self._length(one))

    def _follow(self, body: int, stop_at_any_fork: bool = False) -> Chain:
        chain = [body]
        while children := self._children[chain[-1]]:
            near_the_end = self._reach[chain[-1]] < _HAND_SHARE * len(children) * self._reach[body]
            if len(children) > 1 and (near_the_end or stop_at_any_fork):
                break
            chain.append(max(children, key=self._reach_through))
        return chain

    def _reach_through(self, child: int) -> float:
        return length(self._points[child] - self._points[self._tree.parent(child)]) + self._reach[child]

    def _length(self, chain: Chain) -> float:
        return float(np.linalg.norm(np.diff([self._points[body] for body in chain], axis=0), axis=1).sum())

    def _mentions(self, chain: Chain, words: re.Pattern[str]) -> bool:
        return any(words.search(f"{joint.name} {joint.child}") for joint in map(self._tree.joint_of, chain))
