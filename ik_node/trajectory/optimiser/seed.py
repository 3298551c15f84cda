"""A first guess of every pose, from a person's bones.

A shoulder, a hip or a wrist can point its bone one way with several sets of angles, and the nearest now may
lead into a joint's limit later. So each limb's path through a grid of those angles is chosen by dynamic programming:

    minimise  sum over frames of  miss(angles_t) + smoothness |angles_t - angles_t-1|^2
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import IDENTITY, Array
from ik_node.model.model import Model
from ik_node.model.roles import CHEST, HANDS, PELVIS
from ik_node.model.tree import Site
from ik_node.motion.rest import rest_configuration
from ik_node.operator.estimation.limbs import BEND_AXES
from ik_node.trajectory.optimiser.targets import Targets
from ik_node.trajectory.person.person import ALONG_LIMBS, MIDDLES
from ik_node.trajectory.series import dots, smoothed
from ik_node.trajectory.trajectory import Trajectory, continuous

_STEP = 0.1  # seconds between the frames that are searched
_FINEST = 0.4  # radians between a grid's angles, which one iteration of the optimiser makes up for
_MOST_ANGLES = 2000  # in a grid
_SMOOTHNESS = 0.1  # per square radian in a step, where a miss is 1 - cos
_STRAIGHT_TWIST = 0.1  # how much a straight limb's twist counts, beside its direction
_HOMING = 0.005  # per square radian from rest, which decides between equally good angles
_KEPT, _FORESEEN = 600, 100  # steps that are decided at a time, and the further ones that they are decided by


def seed_of(model: Model, targets: Targets, given: Mapping[int, Array]) -> Array:
    """(frames, 7 + joints) configurations, in which the joints that are `given` have those positions."""
    anatomy, rest, limits = model.anatomy, rest_configuration(model), model.limits
    assert anatomy
    q = np.tile(rest.q, (len(targets.pelvis), 1))
    offset = model.kinematics(rest).pose(anatomy.pelvis).inverse() @ rest.base
    q[:, :3] = targets.pelvis + targets.rotations[:, PELVIS] @ offset.position
    q[:, 3:7] = continuous(Rotation.from_matrix(targets.rotations[:, PELVIS] @ offset.rotation).as_quat())
    positions, stride = q[:, 7:], max(round(_STEP * targets.rate), 1)
    rotations = targets.rotations[::stride]

    def follow(grid: _Grid, frame: Array, axes: Array) -> None:
        """Turns the grid's joints so that its two axes point these ways, as seen from a link with these rotations."""
        for joint, path in zip(grid.joints, grid.best_path((axes @ frame).reshape(len(axes), -1)).T, strict=True):
            between = np.interp(np.arange(len(q)), stride * np.arange(len(path)), path)
            positions[:, joint] = smoothed(between, stride / 2)

    bends = np.arccos(dots(targets.bones[:, :4], targets.bones[:, 4:8]).clip(-1, 1))
    trunks = [(anatomy.chest, CHEST)] * 2 + [(anatomy.pelvis, PELVIS)] * 2
    for index, (limb, (trunk, role)) in enumerate(zip(anatomy.arms + anatomy.legs, trunks, strict=True)):
        positions[:, limb.hinge] = limb.straight + limb.flexion * bends[:, index]
        twists = _STRAIGHT_TWIST + np.sin(bends[::stride, index, None]) ** 2
        axes = np.stack([targets.bones[::stride, index], twists * (rotations[:, MIDDLES[index]] @ BEND_AXES[index])], 1)
        own_axes = np.array([ALONG_LIMBS[index], BEND_AXES[index]])
        follow(_Grid(model, limb.root_joints, trunk, limb.middle, own_axes), rotations[:, role], axes)
    for arm, role in zip(anatomy.arms, HANDS, strict=True):
        if arm.end_joints:
            forearm = model.site(model.tree.joints[arm.end_joints[0]].parent)
            in_chest = _turns(model, q[::stride], anatomy.chest, forearm)
            grid = _Grid(model, arm.end_joints, forearm, arm.end, IDENTITY[:2])
            follow(grid, rotations[:, CHEST] @ in_chest, rotations[:, role].swapaxes(1, 2)[:, :2])
    for joint, path in given.items():
        positions[:, joint] = path
    q[:, 7:] = positions.clip(limits.lower, limits.upper)[:, limits.free] @ limits.coupling.T + limits.offsets
    return q


def _turns(model: Model, q: Array, seen_from: Site, site: Site) -> Array:
    """For each configuration, the site's rotation in the other's axes."""

    def of(piece: Array) -> Array:
        first, second = Trajectory.of_poses(model, piece).poses([seen_from, site])[..., :3, :3].swapaxes(0, 1)
        return np.asarray(first.swapaxes(1, 2) @ second)

    return np.concatenate([of(q[start : start + _KEPT]) for start in range(0, len(q), _KEPT)])


class _Grid:
    """Angles of a few joints, and which way each set of them turns two axes of a site, as seen from another."""

    def __init__(self, model: Model, moved: Sequence[int], seen_from: Site, site: Site, axes: Array) -> None:
        self.joints = joints = list(moved)
        rest = rest_configuration(model)
        lower = np.maximum(model.limits.lower, rest.positions - np.pi)[joints]
        upper = np.minimum(model.limits.upper, rest.positions + np.pi)[joints]
        spans = (upper - lower)[upper > lower]
        spacing = max((spans.prod() / _MOST_ANGLES) ** (1 / max(len(spans), 1)), _FINEST)
        counts = np.maximum((upper - lower) / spacing, 1).astype(int)
        self._ticks = [a + (b - a) * (np.arange(n) + 0.5) / n for a, b, n in zip(lower, upper, counts, strict=True)]
        self._angles = np.stack(np.meshgrid(*self._ticks, indexing="ij"), -1).reshape(-1, len(joints))
        q = np.tile(rest.q, (len(self._angles), 1))
        q[:, 7:][:, joints] = self._angles
        self._axes = (axes @ _turns(model, q, seen_from, site).swapaxes(1, 2)).reshape(len(q), -1)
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
