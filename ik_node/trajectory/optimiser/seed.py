"""A first guess of every pose, from a person's bones.

A shoulder or a hip can point its bone one way with several sets of angles, and the one that is nearest now may lead
into a joint's limit later. So each limb's path through a grid of those angles is chosen by dynamic programming:

    minimise  sum over frames of  miss(angles_t) + smoothness |angles_t - angles_t-1|^2
"""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import Array
from ik_node.model.limb import Limb
from ik_node.model.model import Model
from ik_node.model.roles import CHEST, PELVIS
from ik_node.model.tree import Site
from ik_node.motion.rest import rest_configuration
from ik_node.operator.estimation.limbs import BEND_AXES
from ik_node.trajectory.optimiser.targets import Targets
from ik_node.trajectory.person.person import ALONG_LIMBS, MIDDLES
from ik_node.trajectory.series import dots, smoothed, turned
from ik_node.trajectory.trajectory import Trajectory

_STEP = 0.1  # seconds between the frames that are searched
_MOST_ANGLES = 2000  # in a limb's grid, which spaces those of three joints about 0.4 rad apart
_SMOOTHNESS = 0.1  # per square radian in a step, where a miss is 1 - cos
_STRAIGHT_TWIST = 0.1  # how much a straight limb's twist counts, beside its direction
_HOMING = 0.005  # per square radian from rest, which decides between equally good angles
_KEPT, _FORESEEN = 600, 100  # steps that are decided at a time, and the further ones that they are decided by


def seed_of(model: Model, targets: Targets, given: Mapping[int, Array]) -> Array:
    """(frames, 7 + joints) configurations, in which the joints that are `given` have those positions."""
    anatomy, rest = model.anatomy, rest_configuration(model)
    assert anatomy
    q = np.tile(rest.q, (len(targets.pelvis), 1))
    offset = model.kinematics(rest).pose(anatomy.pelvis).inverse() @ rest.base
    q[:, :3] = targets.pelvis + targets.rotations[:, PELVIS] @ offset.position
    q[:, 3:7] = Rotation.from_matrix(targets.rotations[:, PELVIS] @ offset.rotation).as_quat()
    positions, stride = q[:, 7:], max(round(_STEP * targets.rate), 1)
    bends = np.arccos(dots(targets.bones[:, :4], targets.bones[:, 4:8]).clip(-1, 1))
    trunks = [(anatomy.chest, CHEST)] * 2 + [(anatomy.pelvis, PELVIS)] * 2
    for index, (limb, (site, role)) in enumerate(zip(anatomy.arms + anatomy.legs, trunks, strict=True)):
        positions[:, limb.hinge] = limb.straight + limb.flexion * bends[:, index]
        to_trunk = targets.rotations[::stride, role].swapaxes(1, 2)
        bones = turned(to_trunk, targets.bones[::stride, index])
        hinges = turned(to_trunk, targets.rotations[::stride, MIDDLES[index]] @ BEND_AXES[index])
        twists = _STRAIGHT_TWIST + np.sin(bends[::stride, index, None]) ** 2
        grid = _Grid(model, limb, site, np.array([ALONG_LIMBS[index], BEND_AXES[index]]))
        for joint, path in zip(limb.root_joints, grid.best_path(np.hstack([bones, twists * hinges])).T, strict=True):
            between = np.interp(np.arange(len(targets.pelvis)), stride * np.arange(len(path)), path)
            positions[:, joint] = smoothed(between, stride / 2)
    for joint, path in given.items():
        positions[:, joint] = path
    q[:, 7:] = _clipped(model, positions)
    return q


def _clipped(model: Model, positions: Array) -> Array:
    limits = model.limits
    return np.asarray(positions.clip(limits.lower, limits.upper)[:, limits.free] @ limits.coupling.T + limits.offsets)


class _Grid:
    """Angles of a shoulder's or a hip's joints, and where each set of them turns two axes of the upper bone."""

    def __init__(self, model: Model, limb: Limb, trunk: Site, axes: Array) -> None:
        joints, rest = list(limb.root_joints), rest_configuration(model)
        lower = np.maximum(model.limits.lower, rest.positions - np.pi)[joints]
        upper = np.minimum(model.limits.upper, rest.positions + np.pi)[joints]
        spans = (upper - lower)[upper > lower]
        spacing = max((spans.prod() / _MOST_ANGLES) ** (1 / max(len(spans), 1)), _STEP)
        counts = np.maximum((upper - lower) / spacing, 1).astype(int)
        self._ticks = [a + (b - a) * (np.arange(n) + 0.5) / n for a, b, n in zip(lower, upper, counts, strict=True)]
        self._angles = np.stack(np.meshgrid(*self._ticks, indexing="ij"), -1).reshape(-1, len(joints))
        q = np.tile(rest.q, (len(self._angles), 1))
        q[:, 7:][:, joints] = self._angles
        poses = Trajectory(model, np.zeros(len(q)), q, np.zeros((len(q), 2), bool)).poses([trunk, limb.middle])
        in_trunk = poses[:, 0, :3, :3].swapaxes(1, 2) @ poses[:, 1, :3, :3]
        self._axes = (axes @ in_trunk.swapaxes(1, 2)).reshape(len(q), -1)
        self._from_rest = ((self._angles - rest.positions[joints]) ** 2).sum(1)

    def best_path(self, wanted: Array) -> Array:
        """(steps, joints), for the two axes in each step. The length of a wanted axis is its weight."""
        path = np.zeros(len(wanted), int)
        moves = [(_SMOOTHNESS * (ticks[:, None] - ticks) ** 2).astype(np.float32)[..., None] for ticks in self._ticks]
        for start in range(0, len(wanted), _KEPT):
            costs = (_HOMING * self._from_rest - wanted[start : start + _KEPT + _FORESEEN] @ self._axes.T).astype("f4")
            costs[0] += self._moves_to(path[start - 1]) if start else 0
            for step in range(1, len(costs)):
                cheapest = costs[step - 1] - costs[step - 1].min()
                for move in moves:  # a sum of squares can be minimised over one joint at a time
                    cheapest = (cheapest.reshape(len(move), 1, -1) + move).min(0).T
                costs[step] += cheapest.ravel()
            ahead: Array | float = 0.0
            for step in reversed(range(len(costs))):
                path[start + step] = (costs[step] + ahead).argmin()
                ahead = self._moves_to(path[start + step])
        return np.asarray(self._angles[path])

    def _moves_to(self, index: int) -> Array:
        changes = self._angles - self._angles[index]
        return _SMOOTHNESS * dots(changes, changes)
