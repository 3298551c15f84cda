"""The body stage: fills in whatever is not tracked. A tracked part always overrides the estimate."""

from functools import partial

import numpy as np

from ik_node.geometry.pose import Pose
from ik_node.geometry.rotations import Array, from_heading, from_x_and_z, heading, length, unit
from ik_node.geometry.smoothing import TrackingFilter
from ik_node.model.roles import CHEST, FEET, HEAD, PELVIS
from ik_node.operator.body import Body
from ik_node.operator.estimation import features
from ik_node.operator.estimation.contact import Contact
from ik_node.operator.estimation.features import DELAYS, PARTS
from ik_node.operator.estimation.head import guess_head
from ik_node.operator.estimation.history import History
from ik_node.operator.estimation.limbs import BendEstimator
from ik_node.operator.estimation.network import run_network
from ik_node.operator.estimation.orientations import Orientations
from ik_node.operator.tracking.tracked import Tracked

_BANDWIDTH = 20.0  # rad/s, of the filter on the network's answers
_CHORD_LOSS = 0.17  # a spine that is bent in two places spans about 1 - 0.17 (1 - cos bend) of its length
_NECK_SHARE = 0.65  # of the way from the shoulders to the skull; the rest is the top of the chest


class BodyEstimator:
    """Estimates the pelvis, chest, feet, elbows and knees from whichever parts are tracked."""

    def __init__(self, unoriented: frozenset[str] = frozenset()) -> None:
        """`unoriented` are the roles whose trackers give only a position."""
        self._bends = BendEstimator()
        self._orientations = Orientations(unoriented) if unoriented else None
        self._contacts = Contact(), Contact()
        self._history: History | None = None
        self._head: Pose | None = None
        self._stood: complex | None = None
        self._parts = np.zeros((PARTS, 3, 3))
        self._estimate: Array | None = None
        self._follower = TrackingFilter(np.zeros((PARTS - 1, 3, 3)))

    def update(self, given: Tracked, dt: float) -> Body:
        """The whole body in the world, at the operator's own size, `dt` seconds after the last."""
        tracked = self._orientations.upright(given, dt) if self._orientations else given
        operator, weights, poses = tracked.calibration.operator, tracked.weights, list(tracked.poses)
        if weights[HEAD] < 1:
            poses[HEAD] = guess_head(tracked, self._head, dt)
        head = self._head = poses[HEAD]
        if self._orientations:
            self._orientations.guess_from_head(poses, operator)
        estimate, contact_odds = self._infer(poses, [1.0, *weights[1:PARTS]], operator.head_height, dt)
        for role, (position, x, z) in enumerate(estimate.tolist(), start=1):
            if weights[role] < 1:
                guess = Pose(np.array(position), from_x_and_z(x, z))
                poses[role] = guess.toward(poses[role], weights[role]) if weights[role] else guess

        chest = poses[CHEST].rotation
        neck = unit(head.rotation[:, 2] + chest[:, 2]) * _NECK_SHARE + chest[:, 2] * (1 - _NECK_SHARE)
        poses[CHEST] = Pose(head.position - neck * operator.neck, chest)
        if weights[PELVIS] < 1:
            poses[PELVIS] = _at_spine_length(poses[PELVIS], poses[CHEST], operator.trunk, 1 - weights[PELVIS])
        contacts = tuple(
            contact.from_tracker(poses[foot], operator.sole, dt) if weights[foot] > 0.5 else contact.from_estimate(odds)
            for contact, foot, odds in zip(self._contacts, FEET, contact_odds, strict=True)
        )
        axes = self._bends.axes(poses, tracked)
        if self._orientations:
            self._orientations.align_limbs(poses, axes, given)
        shares = [*weights[:PARTS], *given.weights[PARTS:]]
        return Body(poses, axes, shares, contacts, tracked.calibration.exact, contact_odds=tuple(contact_odds))

    def _infer(self, poses: list[Pose], weights: list[float], size: float, dt: float) -> tuple[Array, list[float]]:
        """Every part but the head, in the world, and the log odds of each foot's contact."""
        if min(weights) == 1:
            self._history = self._estimate = self._stood = None
            return self._parts[:0], [0.0, 0.0]
        for role, weight in enumerate(weights):
            if weight:
                self._parts[role, 0], self._parts[role, 1:] = poses[role].position, poses[role].rotation.T[::2]
        self._history = self._history or History(self._parts, DELAYS)
        past = self._history.advance(self._parts, dt)
        past[:, :, 0] /= size
        facing = from_heading(heading(poses[HEAD].rotation))
        x, y, height = past[0, HEAD, 0].tolist()
        before = complex(x, y) if self._stood is None else self._stood / size
        self._stood = features.last_stood(before, complex(x, y), height, dt) * size
        stood = np.array([self._stood.real / size - x, self._stood.imag / size - y, 0.0])
        inputs = features.trunk_inputs(past, stood, np.array(weights), facing)
        outputs = features.evenly(partial(run_network, "trunk"), inputs)
        parts = outputs[:-2].reshape(-1, 3).dot(facing.T).reshape(-1, 3, 3)
        parts[:, 0] = parts[:, 0] * size + features.trunk_origins(poses[HEAD].position)
        self._parts[1:] = estimate = self._smoothed(parts, dt)  # so that a tracker which joins has a past
        return estimate, outputs[-2:].tolist()

    def _smoothed(self, parts: Array, dt: float) -> Array:
        if self._estimate is not None:
            predicted = self._estimate + self._follower.rate * dt
            parts = predicted + self._follower.correction(parts - predicted, _BANDWIDTH, dt)
        self._estimate = parts
        return parts


def _at_spine_length(pelvis: Pose, chest: Pose, trunk: float, share: float) -> Pose:
    """A network hedges, and puts the pelvis too near the chest. That would buckle the spine."""
    spine = pelvis.position - chest.position
    chord = trunk * (1 - _CHORD_LOSS * (1 - float(pelvis.rotation[:, 2].dot(chest.rotation[:, 2]))))
    return Pose(pelvis.position + spine * (share * (chord / max(length(spine), 1e-6) - 1)), pelvis.rotation)
