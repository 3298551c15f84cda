"""An MJCF's equalities and tendons, as the ranges and mimic joints that a URDF can have."""

from typing import Any

import numpy as np
from numpy.polynomial import Polynomial

from ik_node.errors import ModelError
from ik_node.model.description import Mimic

# MuJoCo's numbers.
_JOINT_EQUALITY, _TENDON_EQUALITY = 2, 3
_WRAPS_JOINT = 1
_SAMPLES = 50  # of a leader's range, to which a line is fitted
_NAMED = 4  # in one warning

_Sum = dict[int, float]  # by joint, the coefficients of a weighted sum of positions


def joint_name(physics: Any, joint: int) -> str:
    """Its name in the `mujoco.MjModel`, or one made from its number."""
    return str(physics.joint(joint).name or f"joint_{joint}")


class Couplings:
    """The `ranges` and `mimics` of a robot's joints, by MuJoCo's numbers. `losses` names all that those do not keep."""

    def __init__(self, physics: Any, joints: list[int]) -> None:
        self._physics, self._joints = physics, set(joints)
        self._drawn = physics.qpos0[physics.jnt_qposadr]
        self.ranges = {joint: tuple(physics.jnt_range[joint]) for joint in joints if physics.jnt_limited[joint]}
        self.mimics: dict[int, Mimic] = {}
        self._leaders: dict[int, int] = {}
        self._curved: dict[str, float] = {}  # by follower, the most that its line misses its curve by
        equalities = map(physics.eq, np.flatnonzero(physics.eq_active0))
        lost_equalities = [each.name or f"number {each.id}" for each in equalities if not self._keep_equality(each)]
        tendons = map(physics.tendon, range(physics.ntendon))
        lost_tendons = [each.name or f"number {each.id}" for each in tendons if not self._keep_tendon(each.id)]
        worst_first = sorted(self._curved.items(), key=lambda each: -each[1])
        losses = {
            "closes loops or ties joints by equalities, which inverse kinematics leaves open": lost_equalities,
            "ties joints by tendons, which inverse kinematics leaves out, so those joints move apart": lost_tendons,
            "couples joints by polynomial equalities, and each follows the nearest straight line instead": [
                f"{name} is up to {miss:.2g} rad or m off" for name, miss in worst_first
            ],
        }
        self.losses = [f"it {loss}: {_some(names)}" for loss, names in losses.items() if names]

    def _keep_equality(self, equality: Any) -> bool:
        """Between joints or tendons, with y and x measured from where they are drawn: y = a0 + a1 x + ... + a4 x^4."""
        if equality.type[0] not in (_JOINT_EQUALITY, _TENDON_EQUALITY):
            return False
        sum_of = self._tendon_sum if equality.type[0] == _TENDON_EQUALITY else lambda joint: {joint: 1.0}
        y = sum_of(int(equality.obj1id[0]))
        x = sum_of(int(equality.obj2id[0])) if equality.obj2id[0] >= 0 else {}
        if y is None or x is None:
            return False
        if self._joints.isdisjoint(y | x):
            return True
        curve = Polynomial(equality.data[:5])
        offset, slope = curve.coef[:2]
        if x and curve.coef[2:].any():
            if len(x) > 1 or len(y) > 1:
                return False
            ((leader, scale),), (follower,) = x.items(), y
            lower, upper = self.ranges.get(leader, (-np.pi, np.pi))
            travel = scale * (np.linspace(lower, upper, _SAMPLES) - self._drawn[leader])
            offset, slope = np.linalg.lstsq(np.vander(travel, 2, increasing=True), curve(travel), rcond=None)[0]
            miss = np.abs(curve(travel) - offset - slope * travel).max() / abs(y[follower])
            self._curved[joint_name(self._physics, follower)] = float(miss)
        tied = {joint: y.get(joint, 0.0) - slope * x.get(joint, 0.0) for joint in y | x}
        total = offset + sum(weight * self._drawn[joint] for joint, weight in tied.items())
        return self._keep(tied, total, total)

    def _keep_tendon(self, tendon: int) -> bool:
        physics, tied = self._physics, self._tendon_sum(tendon)
        if tied is None:  # one that is routed through space, as a muscle is, binds only by its range
            return not physics.tendon_limited[tendon]
        if self._joints.isdisjoint(tied):
            return True
        if physics.tendon_limited[tendon]:
            return self._keep(tied, *physics.tendon_range[tendon])
        return len(self._of_leaders(tied)[0]) <= 1

    def _tendon_sum(self, tendon: int) -> _Sum | None:
        """The length of a fixed tendon. None for any other."""
        physics, start = self._physics, self._physics.tendon_adr[tendon]
        wraps = range(start, start + physics.tendon_num[tendon])
        if physics.wrap_type[start] != _WRAPS_JOINT:
            return None
        return {int(physics.wrap_objid[wrap]): float(physics.wrap_prm[wrap]) for wrap in wraps}

    def _of_leaders(self, tied: _Sum) -> tuple[_Sum, float]:
        """The same sum over joints that follow no other, and the constant that is left."""
        free, constant = dict[int, float](), 0.0
        for joint, weight in tied.items():
            while mimic := self.mimics.get(joint):
                constant += weight * mimic.offset
                joint, weight = self._leaders[joint], weight * mimic.multiplier
            free[joint] = free.get(joint, 0.0) + weight
        return {joint: weight for joint, weight in free.items() if abs(weight) > 1e-12}, constant

    def _keep(self, tied: _Sum, least: float, most: float) -> bool:
        """Keeps a sum between these values if it can: by one joint's range, or by making one of two a mimic."""
        tied, constant = self._of_leaders(tied)
        least, most = least - constant, most - constant
        if not self._joints.issuperset(tied):
            return False
        match list(tied.items()):
            case []:
                return True
            case [(joint, weight)]:
                lower, upper = sorted((least / weight, most / weight))
                stated = self.ranges.get(joint, (lower, upper))
                if lower > stated[1] + 1e-9 or upper < stated[0] - 1e-9:
                    name = joint_name(self._physics, joint)
                    raise ModelError(f"an equality or a tendon holds joint {name!r} outside its range")
                self.ranges[joint] = tuple(np.clip((lower, upper), *stated))
                return True
            case [(follower, weight), (leader, other)] if least == most:
                self._leaders[follower] = leader
                self.mimics[follower] = Mimic(joint_name(self._physics, leader), -other / weight, least / weight)
                return True
        return False


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + f" and {len(names) - _NAMED} more" * (len(names) > _NAMED)
