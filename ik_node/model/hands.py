"""Finds grippers and hands, and the joint positions at which they are open and closed."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import least_squares

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import UP, Array, Vector, length, unit
from ik_node.model.branches import DIGIT_WORDS
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.model.roles import FINGER_WORDS, FINGERS, SIDES
from ik_node.model.tree import Site, joint_moving

_CURL = {True: 0.6, False: 0.8}  # of its range, for a thumb and for a finger: a fist that does not crush itself
_FLEXES = 0.4  # the cosine between a tip's motion and its closing direction
_FINGER_WIDTH = 0.015  # metres
_NEAR_SEED = 0.002  # metres that a radian from a natural pinch is worth


@dataclass(frozen=True)
class Finger:
    """The joints that move one fingertip, and the site at that tip."""

    joints: list[int]  # places in the hand's `joints`
    tip: Site


class Hand:
    """A gripper only opens and closes. A hand also has `fingers`, by name, that move apart from each other."""

    def __init__(self, model: Model, side: str, palm: Site, bodies: list[int]) -> None:
        self._model, self._kinematics, self._palm = model, model.kinematics(model.neutral()), palm
        self.side, self.bodies = side, bodies
        self.joints = [joint for joint in map(joint_moving, bodies) if joint in model.limits.free]
        tips = [_tip(model, body) for body in bodies if not model.tree.children(body)]
        self._tips = [tip for tip in tips if len(tips) == 1 or self._moves(tip)]
        self._lower: Array = np.clip(model.limits.lower[self.joints], -np.pi, np.pi)
        self._upper: Array = np.clip(model.limits.upper[self.joints], -np.pi, np.pi)
        self.fingers = self._fingers()
        self.opened, self.closed = self._hand_ends() if self.fingers else self._gripper_ends()

    @cached_property
    def grasp(self) -> Vector:
        """Where it holds a thing, in the wrist's T-pose frame."""
        return np.asarray(self._points(self.at(0.5), self._tips).mean(0))

    @cached_property
    def pinches(self) -> dict[str, Array]:
        """By finger, the positions at which its tip meets the thumb's."""
        return {name: self._pinch(finger) for name, finger in self.fingers.items() if name != "thumb"}

    def at(self, closure: float | Array) -> Array:
        """The positions of `joints` at a closure from 0, open, to 1: opened + closure * (closed - opened)."""
        return np.asarray(self.opened + closure * (self.closed - self.opened))

    def closure(self, positions: Array) -> float:
        """The closure whose `at` is nearest to these positions of `joints`, by least squares. It is not clipped."""
        travel = self.closed - self.opened
        return float((positions - self.opened) @ travel / max(travel @ travel, 1e-12))

    def _points(self, positions: Array, sites: list[Site]) -> Array:
        whole = self._model.neutral().positions.copy()
        whole[self.joints] = positions
        self._kinematics.update(Configuration.of(Pose(), self._model.limits.coupled(whole)))
        from_world = self._kinematics.pose(self._palm).inverse()
        return from_world.apply(np.array([self._kinematics.pose(site).position for site in sites]))

    def _moves(self, site: Site) -> list[int]:
        """Which of `joints` do, themselves or through a mimic."""
        limits = self._model.limits
        above = [joint_moving(body) for body in self._model.tree.ancestry(site.body) if body in self.bodies]
        driving = limits.free[limits.coupling[above].any(0)]
        return [self.joints.index(joint) for joint in driving if joint in self.joints]

    def _fingers(self) -> dict[str, Finger]:
        fingers = list({tuple(self._moves(tip)): Finger(self._moves(tip), tip) for tip in self._tips}.values())
        is_revolute = all(self._model.tree.joints[joint].kind != "prismatic" for joint in self.joints)
        if len(fingers) < 2 or len(self.joints) < 3 or not is_revolute or self._model.anatomy is None:
            return {}
        named = {name: each for each in fingers for name, words in FINGER_WORDS.items() if words.search(each.tip.link)}
        if len(named) == len(fingers) and "thumb" in named:
            return {name: named[name] for name in FINGERS if name in named}
        # The thumb starts nearest to the wrist, and the index finger is on its side.
        roots = [self._model.site(self._model.tree.joints[self.joints[each.joints[0]]].child) for each in fingers]
        points = self._points(np.clip(0, self._lower, self._upper), roots)
        thumb = int(np.abs(points[:, 1]).argmin())
        order = [thumb, *(index for index in np.argsort(-points[:, 0]) if index != thumb)]
        return {name: fingers[index] for name, index in zip(FINGERS, order, strict=False)}

    def _gripper_ends(self) -> tuple[Array, Array]:
        """Each joint closes toward the end at which the tips are nearer to each other; or a lone jaw's, to zero."""
        middle, closes_up = (self._lower + self._upper) / 2, []
        for is_moved in np.eye(len(self.joints), dtype=bool):
            ends = [np.where(is_moved, end, middle) for end in (self._lower, self._upper)]
            spreads = [
                float(self._points(end, self._tips).var(0).sum() if len(self._tips) > 1 else abs(end @ is_moved))
                for end in ends
            ]
            closes_up.append(spreads[1] < spreads[0])
        return np.where(closes_up, self._lower, self._upper), np.where(closes_up, self._upper, self._lower)

    def _hand_ends(self) -> tuple[Array, Array]:
        """Fingers close toward the palm, and the thumb toward them. Joints that only spread them stay at zero."""
        zero = np.clip(0, self._lower, self._upper)
        opened, closed = zero.copy(), zero.copy()
        others = [finger.tip for name, finger in self.fingers.items() if name != "thumb"]
        for name, finger in reversed(self.fingers.items()):
            goal, (tip,) = self._points((opened + closed) / 2, others).mean(0), self._points(zero, [finger.tip])
            for joint in finger.joints:
                nudged = zero + 1e-3 * (np.arange(len(zero)) == joint)
                motion = self._points(nudged, [finger.tip])[0] - tip
                closing = float(unit(motion) @ (unit(goal - tip) if name == "thumb" else -UP)) * (length(motion) > 1e-5)
                if abs(closing) > _FLEXES:
                    start, end = (self._lower[joint], self._upper[joint])[:: 1 if closing > 0 else -1]
                    opened[joint] = zero[joint] if abs(end - zero[joint]) > 0.3 * abs(end - start) else start
                    closed[joint] = opened[joint] + _CURL[name == "thumb"] * (end - opened[joint])
        thumb = self.fingers["thumb"]
        if closed[swing := thumb.joints[0]] == opened[swing]:
            closed[swing] = self._opposition(swing, (opened + closed) / 2, thumb.tip, others[:2])
        return opened, closed

    def _opposition(self, joint: int, positions: Array, thumb: Site, fingers: list[Site]) -> float:
        """Where this joint swings the thumb across from the fingers. It stays, unless that gains a finger's width."""
        choices, gaps = np.append(positions[joint], np.linspace(self._lower[joint], self._upper[joint], 21)), []
        for choice in choices:
            tip, *others = self._points(
                np.where(np.arange(len(positions)) == joint, choice, positions), [thumb, *fingers]
            )
            gaps.append(length(tip - np.mean(others, 0)))
        return float(choices[np.argmin(gaps) if min(gaps) < gaps[0] - _FINGER_WIDTH else 0])

    def _pinch(self, finger: Finger) -> Array:
        thumb, seed = self.fingers["thumb"], self.at(0.5)
        moved = sorted({*thumb.joints, *finger.joints})

        def with_moved(values: Array) -> Array:
            positions = seed.copy()
            positions[moved] = values
            return positions

        def errors(values: Array) -> Array:
            one, other = self._points(with_moved(values), [thumb.tip, finger.tip])
            return np.concatenate((one - other, _NEAR_SEED * (values - seed[moved])))

        return with_moved(least_squares(errors, seed[moved], bounds=(self._lower[moved], self._upper[moved])).x)


@lru_cache(maxsize=8)
def hands_of(model: Model) -> dict[str, Hand]:
    """By side. The one gripper of a model that is no humanoid is the right hand."""
    tree = model.tree
    bodies = tree.moving_bodies[1:]
    named = [body for body in bodies if DIGIT_WORDS.search(tree.joint_of(body).name)]
    if model.anatomy:
        palms = {side: arm.end for side, arm in zip(SIDES, model.anatomy.arms, strict=False)}
    else:
        palms = {"right": tree.site(tree.joint_of(named[0]).parent)} if named else {}
    hands = {}
    for side, palm in palms.items():
        # A hand begins where the arm forks, or at a joint that is named for one.
        below = [body for body in bodies if palm.body in tree.ancestry(body)[:-1]]
        starts = {body for body in below if body in named or len(tree.children(tree.parent(body))) > 1}
        own = [body for body in below if not starts.isdisjoint(tree.ancestry(body))]
        if any(joint_moving(body) in model.limits.free for body in own):
            hands[side] = Hand(model, side, palm, own)
    return hands


def _furthest_link(model: Model, body: int) -> Site:
    return max(map(model.site, model.tree.links_of(body)), key=lambda site: length(site.placement.translation))


def _tip(model: Model, body: int) -> Site:
    """At a frame that is fixed to its end; or as far as its shapes go; or twice as far as its centre of mass."""
    tree = model.tree
    furthest = _furthest_link(model, body)
    if length(furthest.placement.translation) > 1e-3:
        return furthest
    centre, surface = tree.pinocchio.inertias[body].lever, tree.surface(body)
    axis = unit(surface.mean(0) if len(surface) else centre)
    return tree.site(tree.links_of(body)[0]).moved(Pose(axis * (surface @ axis).max() if len(surface) else 2 * centre))


def palm_sites(model: Model) -> list[Site]:
    """The centre of mass of each of a humanoid's hands, which a flick of the wrist moves too."""
    ends, inertias = [arm.end for arm in model.anatomy.arms] if model.anatomy else [], model.tree.pinocchio.inertias
    return [end.moved(Pose(np.array(end.placement.actInv(inertias[end.body].lever)))) for end in ends]


def hand_sites(model: Model) -> list[Site]:
    """A humanoid's wrists. For any other model, the far end of each of its branches."""
    if model.anatomy and model.anatomy.arms:
        return [arm.end for arm in model.anatomy.arms]
    return [_furthest_link(model, body) for body in model.tree.moving_bodies if not model.tree.children(body)]
