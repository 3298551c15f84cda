"""Random examples for the two networks, as imperfect trackers would have seen them."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ik_node.geometry.rotations import Array
from ik_node.model.roles import CHEST, ELBOWS, FEET, HANDS, HEAD, KNEES, PELVIS
from ik_node.operator.estimation import features
from ik_node.operator.estimation.features import DELAYS, PARTS
from ik_node.operator.estimation.limbs import BEND_AXES
from training.augment import HIPS, SHOULDERS
from training.clips import RATE, Clip

PAIR_GAP = 4  # frames between the two halves of an example, whose difference teaches velocity
_TOUCHING, _RESTING = 0.016, 0.2  # head heights, and head heights a second
_NOISE = np.array([[0.002], [0.015], [0.015]], np.float32)  # peak to peak, in a position and in each axis
_SETUPS = {  # which of head, hands, pelvis, feet and chest are tracked, and how often
    (1, 1, 1, 0, 0, 0, 0): 0.52,
    (1, 1, 1, 1, 0, 0, 0): 0.08,
    (1, 1, 1, 0, 1, 1, 0): 0.08,
    (1, 1, 1, 1, 1, 1, 0): 0.28,
    (1, 0, 0, 0, 0, 0, 0): 0.04,
}


class TrunkBatches:
    def __init__(self, clips: list[Clip], random: Generator) -> None:
        self._random = random
        self._parts = np.concatenate([_part_vectors(clip) for clip in clips], dtype=np.float32)
        self._contacts = np.concatenate([_contacts(clip) for clip in clips])
        self._stood = np.concatenate([_way_to_last_stood(clip) for clip in clips])
        lengths = np.array([len(clip) for clip in clips])
        self._starts = np.repeat(np.cumsum(lengths) - lengths, lengths)

    def draw(self, size: int) -> tuple[Array, Array, Array, Array]:
        """Inputs, true parts, true contacts and tracking weights. Each has the axes (2, size, ...)."""
        random = self._random
        later = random.integers(len(self._parts), size=size)
        frames = np.maximum(
            np.stack([later - PAIR_GAP, later])[..., None] - np.rint(DELAYS * RATE).astype(int),
            self._starts[later, None],
        )
        weights = self._weights(size)
        history = self._displaced(self._parts[frames], weights)
        truth = history[:, :, 0, 1:].copy()
        is_unsure = (weights[:, FEET].min(1) == 1) & (random.random(size) < 0.5)  # they may be climbing
        stood = (
            self._stood[frames[..., 0]] + random.normal(0, 1, (size, 3)) * [1, 1, 0] * (0.02 + 0.2 * is_unsure)[:, None]
        )
        history = self._trembling(self._mismounted(history))
        x_axis, z_axis = history[:, :, 0, HEAD, 1], history[:, :, 0, HEAD, 2]
        y_axis = np.cross(z_axis, x_axis)
        heading = np.arctan2(x_axis[..., 1] - y_axis[..., 0], x_axis[..., 0] + y_axis[..., 1])
        facing = _rotations(heading[..., None] * [0, 0, 1])
        truth[..., 0, :] -= features.trunk_origins(history[:, :, 0, HEAD, 0])
        weights = np.stack([weights] * 2)
        inputs = features.trunk_inputs(history, stood, weights, facing)
        return inputs, truth @ facing[:, :, None], self._contacts[frames[..., 0]], weights

    def _weights(self, size: int) -> Array:
        random = self._random
        weights = np.array(list(_SETUPS), np.float32)[random.choice(len(_SETUPS), size, p=list(_SETUPS.values()))]
        changed = random.random(weights.shape)
        weights = np.where(changed < 0.03, 1 - weights, weights)
        weights = np.where(changed > 0.98, random.random(weights.shape, np.float32), weights)  # joining or leaving
        weights[:, HEAD] = 1
        return weights

    def _displaced(self, history: Array, weights: Array) -> Array:
        """With the feet tracked, the person may be up a ladder, or lying or hanging at any angle."""
        random, size = self._random, len(weights)
        is_free = (weights[:, FEET].min(1) == 1) & (random.random(size) < 0.4)
        tilt = random.normal(0, 0.4, (size, 3)) * (is_free * weights[:, PELVIS] * random.exponential(1, size))[:, None]
        history = (history.reshape(2, size, -1, 3) @ _rotations(tilt)).reshape(history.shape)
        head_height = history[1, :, 0, HEAD, 0, 2]
        history[..., 0, 2] += (is_free * (random.uniform(0.2, 2.2, size) - head_height))[:, None, None]
        return history

    def _mismounted(self, history: Array) -> Array:
        random, size = self._random, history.shape[1]
        care = random.uniform(0, 1, (size, 1, 1))
        spread = np.full((PARTS, 3), 0.08)
        spread[HEAD, 1] = 0.2  # a headset sits higher or lower on the face
        spread[list(HANDS)] = 0.3  # captures and controllers disagree most about the wrist
        mounts = _rotations(random.normal(0, 1, (size, PARTS, 3)) * spread * care)[:, None]
        x_axis, z_axis = history[..., 1, :], history[..., 2, :]
        axes = np.stack([x_axis, np.cross(z_axis, x_axis), z_axis], -2)
        worn = np.empty_like(history)
        worn[..., 1:, :] = mounts[..., ::2, :] @ axes
        worn[..., 0, :] = history[..., 0, :] + (random.normal(0, 0.008, (size, PARTS, 3)) * care)[:, None]
        return worn

    def _trembling(self, history: Array) -> Array:
        """Noise that differs between the halves of a pair, so that passing it on costs as a wrong velocity."""
        return np.asarray(history + (self._random.random(history.shape, np.float32) - 0.5) * _NOISE)


class LimbBatches:
    def __init__(self, clips: list[Clip], random: Generator) -> None:
        self._random = random
        ends, roots = [*HANDS, *FEET], [*SHOULDERS, *HIPS]
        lengths = np.concatenate([np.tile(np.repeat([c.person.arm, c.person.leg], 2), (len(c), 1)) for c in clips])
        positions, rotations = (np.concatenate([getattr(c, key) for c in clips]) for key in ("positions", "rotations"))
        self._reaches = (positions[:, ends] - positions[:, roots]) / lengths[..., None]
        self._ends, self._trunks = rotations[:, ends], rotations[:, [CHEST, CHEST, PELVIS, PELVIS]]
        self._axes = (rotations[:, [*ELBOWS, *KNEES]] @ BEND_AXES[..., None])[..., 0]

    def draw(self, size: int) -> tuple[Array, Array]:
        random = self._random
        frames, care = random.integers(len(self._axes), size=size), random.uniform(0, 1, (size, 1, 1))

        def noise(arms: float, legs: float) -> Array:
            return random.normal(0, 1, (size, 4, 3)) * care * np.repeat([arms, legs], 2)[:, None]

        trunks = self._trunks[frames] @ _rotations(noise(0.25, 0.15))
        ends = self._ends[frames] @ _rotations(noise(0.35, 0.1))
        up = _rotations(noise(0.8, 0.8))[..., 2]
        vectors = np.stack([self._reaches[frames] + noise(0.05, 0.03), ends[..., 0], ends[..., 2], up], -2)
        return features.limb_inputs(vectors, trunks), features.limb_outputs(self._axes[frames], trunks)


def _part_vectors(clip: Clip) -> Array:
    return np.stack([clip.positions, clip.rotations[..., 0], clip.rotations[..., 2]], 2)[:, :PARTS]


def _way_to_last_stood(clip: Clip) -> Array:
    heads = clip.positions[:, HEAD].tolist()
    stood, ways = complex(*heads[0][:2]), []
    for x, y, height in heads:
        stood = features.last_stood(stood, complex(x, y), height, 1 / RATE)
        ways.append((stood.real - x, stood.imag - y, 0))
    return np.array(ways)


def _contacts(clip: Clip) -> Array:
    feet = list(FEET)
    points = clip.positions[:, feet, None] + clip.person.sole @ clip.rotations[:, feet].swapaxes(-1, -2)
    speeds = np.linalg.norm(np.gradient(points, axis=0), axis=-1) * RATE
    return np.asarray(((points[..., 2] < _TOUCHING) & (speeds < _RESTING)).any(-1), np.float32)


def _rotations(vectors: Array) -> Array:
    matrices = Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix()
    return np.asarray(matrices.reshape(*vectors.shape, 3), np.float32)
