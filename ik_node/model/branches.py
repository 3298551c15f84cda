"""Finds a model's arms and legs: long branches of the tree that come in mirrored pairs."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ik_node.geometry.rotations import UP, Vector, length, unit
from ik_node.model.kinematics import Kinematics
from ik_node.model.tree import Tree

_FEWEST_JOINTS = 3
_HAND_SHARE = 0.17  # of a branch's length, per prong; a fork nearer its end than this is fingers or toes
_HANGING = 0.9  # a cosine, which allows for legs that are drawn 25 degrees apart from upright
SAME_POINT = 1e-4  # metres; joints this near to each other are one ball joint
SLIGHT = 1 / 3  # of a link's mass or inertia; beside it, so little is a rod, a gear, a jaw or a sensor
LEG_WORDS = re.compile("hip|knee|leg|ankle|foot|thigh|shin|calf|coxa|femur|tibia", re.IGNORECASE)
_HEAD_WORDS = re.compile("head|neck|skull", re.IGNORECASE)
_THE_HEAD = re.compile("(?<![a-z])head(_?link)?$", re.IGNORECASE)
_FACE_WORDS = re.compile("jaw|eye", re.IGNORECASE)
_SENSOR_WORDS = re.compile("cam|lidar|laser|sens", re.IGNORECASE)
_ROD_WORDS = re.compile("(?<![a-z])(?:push|tie|con)?rod|crank|loop|linkage", re.IGNORECASE)
DIGIT_WORDS = re.compile("grip|finger|jaw|claw|thumb|index", re.IGNORECASE)

Chain = list[int]  # bodies, from the trunk outward


@dataclass(frozen=True)
class Pair:
    """Two mirrored branches of the tree. Points are in the world, and `length` is in metres."""

    chains: tuple[Chain, Chain]  # left and right are not known yet
    centre: Vector  # between their first joints
    sideways: Vector  # unit, from the second chain to the first
    length: float


def has_named_legs(tree: Tree) -> bool:
    """Whether any joint, or the link that it moves, is named as part of a leg."""
    return any(LEG_WORDS.search(f"{joint.name} {joint.child}") for joint in tree.joints)


class Branches:
    """Searches a tree for limbs and a neck, by where its joints are in `kinematics`."""

    def __init__(self, tree: Tree, kinematics: Kinematics) -> None:
        self._tree = tree
        bodies = tree.moving_bodies
        self._points = {body: kinematics.body_pose(body).position for body in bodies}
        self._masses = {body: float(tree.pinocchio.inertias[body].mass) or 1e-9 for body in bodies}
        self._centres = {body: kinematics.body_pose(body).apply(tree.pinocchio.inertias[body].lever) for body in bodies}
        self._children = {body: tree.children(body) for body in bodies}
        self._reach = dict.fromkeys(bodies, 0.0)  # the longest distance from a body's joint to a leaf
        for body in reversed(bodies):
            self._reach[body] = max(map(self._reach_through, self._children[body]), default=0.0)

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
        if pairs and self._mentions(pairs[0].chains[0], LEG_WORDS):
            return None, pairs[0]
        return (pairs[0] if pairs else None), None

    def plainly_stands(self) -> bool:
        """Whether it has arms above legs that hang straight down, and only those are named as legs."""
        arms, legs = self.arms_and_legs()
        if not (arms and legs) or self._mentions(arms.chains[0][:_FEWEST_JOINTS], LEG_WORDS):
            return False
        leg = legs.chains[0]
        hangs = float(unit(self._points[leg[0]] - self._points[leg[-1]]) @ UP) > _HANGING
        return hangs and self._mentions(leg, LEG_WORDS)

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
        named = list(filter(self.is_named_neck, chains))
        high = [chain for chain in chains if self._points[chain[-1]][2] >= shoulder_height]
        neck = max(named or high, key=lambda chain: float(self._points[chain[-1]][2]), default=[])
        while len(neck) > 1 and self._rides_on_the_head(neck):
            neck = neck[:-1]
        return neck

    def is_named_neck(self, chain: Chain) -> bool:
        """Whether any of its joints or links is named for a neck or a head."""
        return self._mentions(chain, _HEAD_WORDS)

    def forks(self, chain: Chain) -> bool:
        """Whether several branches could carry this chain on, and are not named as fingers."""
        return len(prongs := self._prongs(chain)) > 1 and not self._mentions(prongs, DIGIT_WORDS)

    def _rides_on_the_head(self, neck: Chain) -> bool:
        """Whether the last body is a jaw, an eye or a sensor, and not the head itself."""
        *before, last = neck
        joint = self._tree.joint_of(last)
        if _FACE_WORDS.search(joint.name):
            return True
        if _HEAD_WORDS.search(joint.child) and not _SENSOR_WORDS.search(joint.child):
            return False
        follows_head = any(_THE_HEAD.search(self._tree.joint_of(body).child) for body in before)
        return follows_head or self._masses[last] < SLIGHT * max(self._masses[body] for body in before)

    def _mirrored_pairs(self) -> list[Pair]:
        pairs = []
        for body in self._points:
            chains = [chain for chain in map(self._follow, self._children[body]) if len(chain) >= _FEWEST_JOINTS]
            for one, other in combinations(chains, 2):
                pair = self._pair(one, other)
                if self._are_alike(one, other) and length(pair.sideways) and abs(pair.sideways @ UP) < 0.2:
                    pairs.append(pair)
        return pairs

    def _are_alike(self, one: Chain, other: Chain) -> bool:
        """Of about one length; or the very same as far as the shorter goes, as when only one arm has a wrist."""
        short, long = sorted(map(self._length, (one, other)))
        shared = min(len(one), len(other))
        gap = abs(self._length(one[:shared]) - self._length(other[:shared]))
        is_same = shared > _FEWEST_JOINTS and gap < SAME_POINT < short
        return is_same or (abs(len(one) - len(other)) <= 2 and short > 0.7 * long)

    def _pair(self, one: Chain, other: Chain) -> Pair:
        # The first joints may share an axis and an origin, so look at the first two; or past collars that start as one.
        for count in range(2, max(len(one), 2) + 1):
            first, second = (np.mean([self._points[body] for body in chain[:count]], 0) for chain in (one, other))
            if length(first - second) > SAME_POINT:
                break
        return Pair((one, other), (first + second) / 2, unit(first - second), self._length(one))

    def _follow(self, body: int, stop_at_any_fork: bool = False) -> Chain:
        chain = [body]
        while children := self._prongs(chain):
            near_the_end = self._reach[chain[-1]] < _HAND_SHARE * len(self._children[chain[-1]]) * self._reach[body]
            if len(children) > 1 and (near_the_end or stop_at_any_fork):
                break
            chain.append(max(children, key=self._reach_through))
        return chain

    def _prongs(self, chain: Chain) -> list[int]:
        """The children of a chain's last body, without the loose rods and gears of a linkage that a URDF cannot close.

        Those are named so, or lead back up the limb, or have slight inertia beside the branch that they drive, or start
        part of the way along a long bone.
        """
        start, fork, children = self._points[chain[0]], self._points[chain[-1]], self._children[chain[-1]]
        if sum(self._mentions([child], DIGIT_WORDS) for child in children) > 1:
            return children
        inertias = {}
        for child in children:
            bodies = list(self._tree.pinocchio.subtrees[child])
            furthest = max(length(self._centres[body] - start) for body in bodies)
            leads_back = furthest < (1 - _HAND_SHARE / 2) * length(fork - start) and len(bodies) < _FEWEST_JOINTS
            is_named = all(self._mentions([body], _ROD_WORDS) for body in bodies if not self._children[body])
            if not (leads_back or self._mentions([child], _ROD_WORDS)):
                inertia = sum(self._masses[body] * length(self._centres[body] - fork) ** 2 for body in bodies)
                inertias[child] = 0.0 if is_named else inertia
        heavy = [child for child, inertia in inertias.items() if inertia >= SLIGHT * max(inertias.values())]
        bones = {child: length(self._points[child] - fork) for child in heavy}
        shortest = max(bones.values(), default=0) - _HAND_SHARE * self._reach[chain[0]]
        return [child for child in heavy if bones[child] >= shortest]

    def _reach_through(self, child: int) -> float:
        return length(self._points[child] - self._points[self._tree.parent(child)]) + self._reach[child]

    def _length(self, chain: Chain) -> float:
        return float(np.linalg.norm(np.diff([self._points[body] for body in chain], axis=0), axis=1).sum())

    def _mentions(self, chain: Chain, words: re.Pattern[str]) -> bool:
        return any(words.search(f"{joint.name} {joint.child}") for joint in map(self._tree.joint_of, chain))
