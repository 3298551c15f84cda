"""What the two networks see and say. Training uses these same functions, with leading batch axes.

A part is three vectors: its position, and its x and z axes. Lengths are in heights of the operator's
head, and directions are relative to the head's heading, so size, place and facing do not matter.
"""

from collections.abc import Callable

import numpy as np

from ik_node.geometry.rotations import Array
from ik_node.geometry.smoothing import decay_factor, smoothstep
from ik_node.model.roles import CHEST, FEET, HANDS, HEAD

PARTS = 7  # the first roles: head, hands, pelvis, feet and chest
DELAYS = np.array([0, 2, 4, 8, 13, 21, 33, 48]) / 60  # seconds back at which the parts are seen

# Takes the parts at each delay to those of now, and their changes since. Short and long changes come to one size.
_CHANGES = np.diag([1, *(0.5 / DELAYS[1:] ** 0.7)])
_CHANGES[1:, 0] = -_CHANGES.diagonal()[1:]
_SEEN = np.zeros((len(DELAYS), PARTS, 3), bool)
_SEEN[:, [HEAD, *HANDS]] = _SEEN[[0, 2, 4]] = True  # only the upper body's past says much about the rest
_SEEN[:, CHEST, 0] = False  # a chest tracker may be anywhere on the chest
_SEEN_VECTORS = np.flatnonzero(_SEEN)
_SEEN_PARTS = np.nonzero(_SEEN)[1].repeat(3)  # the part that each of their numbers is of
_STANDING_HALF_LIFE = 0.5  # seconds
_FROM_HEAD = np.ones((PARTS - 1, 3))
_FROM_HEAD[np.subtract(FEET, 1), 2] = 0  # a foot's height is told from the floor

# The limbs are left arm, right arm, left leg, right leg. Right ones are mirrored to look like left ones.
_AXIS_MIRROR = np.array([[1.0, 1, 1], [-1, 1, -1]] * 2)
# An arm's twelve numbers go in the first half of the inputs, and a leg's in the second.
_LIMB_SIGNS = np.kron(np.eye(2), np.tile([[1.0, 1, 1], [1, -1, 1]], 4))


def _mirroring(vectors: Array, others: Array) -> tuple[Array, Array]:
    """The order and the signs that mirror a row of vectors and then other numbers, given where each one's twin is."""
    order = np.concatenate(((3 * vectors[:, None] + np.arange(3)).ravel(), 3 * len(vectors) + others))
    return order, np.concatenate((np.tile([1.0, -1, 1], len(vectors)), np.ones(len(others))))


_TWINS = np.arange(PARTS)
_TWINS[[*HANDS, *FEET]] = *HANDS[::-1], *FEET[::-1]
_TWIN_VECTORS = np.arange(_SEEN.size).reshape(_SEEN.shape)[:, _TWINS]
_INPUT_MIRROR = _mirroring(np.searchsorted(_SEEN_VECTORS, _TWIN_VECTORS[_SEEN]), np.append(_TWINS, PARTS))
_OUTPUT_MIRROR = _mirroring(_TWIN_VECTORS[0, 1:].ravel() - 3, np.array([1, 0]))


def evenly(network: Callable[[Array], Array], inputs: Array) -> Array:
    """The mean of the trunk network's answers for this body and for its mirror image, so that it favours no side."""
    own, mirrored = network(np.array([inputs, inputs[_INPUT_MIRROR[0]] * _INPUT_MIRROR[1]]))
    return np.asarray((own + mirrored[_OUTPUT_MIRROR[0]] * _OUTPUT_MIRROR[1]) / 2)


def last_stood(before: complex, head: complex, height: float, dt: float) -> complex:
    """Where the head last stood upright, as x + iy.

    Sitting, squatting and kneeling hold the head alike, but leave it behind, above or ahead of that place.
    """
    away = (before - head) * decay_factor(_STANDING_HALF_LIFE, dt * smoothstep(height, 0.86, 0.96))
    farthest = max(1.15 - height, 0.2)
    return head + (away if abs(away) <= farthest else away * farthest / abs(away))


def trunk_inputs(history: Array, stood: Array, weights: Array, facing: Array) -> Array:
    """From the parts at each delay (delays, parts, 3, 3), the way from the head to `last_stood` (3,),
    how far each part is tracked, and the heading's rotation."""
    batch = history.shape[:-4]
    head = history[..., 0, HEAD, 0, :]
    parts = (_CHANGES @ history.reshape(*batch, len(DELAYS), -1)).reshape(history.shape)
    parts[..., 0, :, 0, :] -= head[..., None, :]
    parts[..., 0, HEAD, 0, :] = 4.0 * stood  # in place of the head's position from itself
    turned = parts.reshape(*batch, -1, 3).take(_SEEN_VECTORS, -2) @ facing
    return np.concatenate((turned.reshape(*batch, -1) * weights.take(_SEEN_PARTS, -1), weights, head[..., 2:]), -1)


def trunk_origins(head: Array) -> Array:
    """The points from which the network tells the position of each part but the head."""
    return np.asarray(head[..., None, :] * _FROM_HEAD)


def limb_inputs(vectors: Array, trunks: Array) -> Array:
    """From each limb's reach in limb lengths, its end's x and z axes and the vertical (4, 4, 3), and its trunk."""
    local = (vectors @ trunks).reshape(*vectors.shape[:-2], 12)
    return np.asarray(np.concatenate((local, local), -1) * _LIMB_SIGNS)


def limb_axes(outputs: Array, trunks: Array) -> Array:
    """The network's answers as each limb's bend axis in the world."""
    return np.asarray((trunks @ (outputs * _AXIS_MIRROR)[..., None])[..., 0])


def limb_outputs(axes: Array, trunks: Array) -> Array:
    """The inverse of `limb_axes`."""
    return np.asarray((axes[..., None, :] @ trunks)[..., 0, :] * _AXIS_MIRROR)
