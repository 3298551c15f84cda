"""Solves a clip by Gauss-Newton over all its frames, a window at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation

from ik_node.geometry.rotations import Array, directions
from ik_node.model.model import Model
from ik_node.model.proportions import measure
from ik_node.motion.rest import unflipped_ranges
from ik_node.trajectory.optimiser import dynamics
from ik_node.trajectory.optimiser.clearance import from_solid, self_clearance
from ik_node.trajectory.optimiser.imitation import Imitation
from ik_node.trajectory.optimiser.least_squares import Between, Bound, Clearances, Cost, Differences, best_step
from ik_node.trajectory.optimiser.linearised import TRANSLATION, Coordinates, Linearised
from ik_node.trajectory.optimiser.surface import surface_of
from ik_node.trajectory.optimiser.targets import Targets
from ik_node.trajectory.optimiser.touching import Touching
from ik_node.trajectory.scene import FLOOR, Solid
from ik_node.trajectory.series import norms, smoothed
from ik_node.trajectory.trajectory import Trajectory

_WINDOW = 250  # frames that are decided at a time, which bounds the memory
_FORESIGHT = 1.0  # seconds beyond those that they are decided by
_HISTORY = 2  # frames that an acceleration looks back
_ITERATIONS = 12  # at most
_SETTLED = 0.04  # radians or leg lengths; a frame whose step is smaller is left alone
_FREE_FALL = 0.5  # m/s2 within which a flight is settled
_GIVE = 0.2  # seconds around an unsettled frame that move with it
_DAMPING = 0.15  # the weight of a step itself, which grows with each iteration so that the steps must end
_DAMPING_GROWTH = 1.4
_LARGEST_STEP = 0.6  # radians, beyond which a linearisation means nothing
_LIMIT = 100.0  # the weight of a range, a speed or a clearance, per radian or leg length
# A first guess may have a hand deep in a thigh, where its rows push every way. Soft ones average out, and find the way.
_FIRST_CLEARANCE, _CLEARANCE_GROWTH = 3.0, 3.0
_GUIDED = 2  # the last iteration in which links part to the side that the person's are on
_FIRST_ROUNDS, _MOST_ROUNDS = 1, 5  # of finding which bounds bind. That matters little while they are soft.
_GRAZING = 0.002  # leg lengths by which a clearance may be broken
_NEAR = 0.03  # leg lengths of clearance, beyond which no row is needed
_SPEED_SHARE = 0.98  # of a joint's top speed, as a penalty gives a little
_NOISE_TIME = 0.025  # seconds over which the base's path is smoothed, as a capture's accelerations are mostly noise


@dataclass(frozen=True)
class Rules:
    """What a motion must keep to, besides its joints' ranges and the scene."""

    speeds: Array | float = np.inf  # rad/s, by joint
    self_margin: float | None = None  # metres between its links; None for a body that may touch itself
    obstacles: Sequence[Solid] = ()
    obstacle_margin: float = 0.0
    is_ballistic: bool = True


class Misses(NamedTuple):
    """What is left of the targets in each frame."""

    bones: Array  # radians, the mean of the limbs' bones
    gaps: Array  # (frames, parts): metres from the support that a part should touch
    flight: Array  # m/s2 from free fall
    depths: Array  # metres in the terrain, the object or an obstacle


class Optimiser:
    """Holds a model's terms. Their sum is minimised over every frame's pose."""

    def __init__(self, model: Model, rules: Rules) -> None:
        anatomy = model.anatomy
        assert anatomy
        self._model = model
        self._rules = rules
        self._leg = measure(model).leg
        self._coordinates = coordinates = Coordinates(model)
        self._imitation = Imitation(model, coordinates)
        self._touching = Touching(model)
        self._itself = None if rules.self_margin is None else self_clearance(model, rules.self_margin)
        ranges = unflipped_ranges(model, dict.fromkeys(anatomy.arms + anatomy.legs, 0.0))
        self._lower, self._upper = np.clip(ranges, model.limits.lower, model.limits.upper)[:, coordinates.joints]
        self._speeds = np.broadcast_to(rules.speeds, len(model.joint_names))[coordinates.joints]
        self._units = np.ones(coordinates.size)  # of a step's coordinates, in radians or leg lengths
        self._units[TRANSLATION] = 1 / self._leg
        self._largest = _LARGEST_STEP / self._units

    def solve(self, q: Array, targets: Targets, advance: Callable[[int], object]) -> Misses:
        """Changes the first guess `q` into the solution, and tells `advance` of each number of frames that is done.

        A window starts from the last two frames of the one before, and fades in over what that one foresaw.
        """
        path = smoothed(q[:, :3], _NOISE_TIME * targets.rate)
        foresight = int(np.clip(_FORESIGHT * targets.rate, _HISTORY, _WINDOW))
        misses = []
        for start in range(0, len(q), _WINDOW):
            own, fading = slice(start, min(start + _WINDOW, len(q))), slice(start, start + foresight // 2 * bool(start))
            frames = np.arange(max(start - _HISTORY, 0), min(own.stop + foresight, len(q)))
            foreseen = q[fading].copy()
            self._settle(q, targets, path, frames, frames >= start)
            q[fading] = _faded(foreseen, q[fading])
            self._keep_limits(q, own, targets.rate)
            misses.append(self._misses(q, targets, own))
            advance(own.stop - own.start)
        return Misses(*map(np.concatenate, zip(*misses, strict=True)))

    def _settle(self, q: Array, targets: Targets, path: Array, window: Array, may_move: Array) -> None:
        """Each iteration takes only the stretches that still move, end to end, with pinned frames between them."""
        is_moving = may_move
        for iteration in range(_ITERATIONS):
            is_taken = binary_dilation(is_moving, iterations=_HISTORY)
            frames = window[is_taken]
            now, wanted = self._linearised(q[frames]), targets[frames]
            costs = [*self._costs(now, wanted, path[frames]), self._damping(now, iteration)]
            clearances = self._clearances(now, wanted, iteration)
            weight = min(_FIRST_CLEARANCE * _CLEARANCE_GROWTH**iteration, _LIMIT)
            bounds: list[Bound] = [*self._limits(now, targets.rate), clearances.times(weight / self._leg)]
            rounds = min(_FIRST_ROUNDS + iteration, _MOST_ROUNDS)
            step = best_step(costs, bounds, ~is_moving[is_taken], self._coordinates.size, rounds)
            sizes = np.abs(step * self._units).max(1)
            q[frames] = self._coordinates.advanced(q[frames], step.clip(-self._largest, self._largest))
            is_wrong = (sizes > _SETTLED) | (self._flight_errors(now, wanted) > _FREE_FALL) | (iteration == 0)
            is_wrong[clearances.frames[clearances.after(step) < -_GRAZING * self._leg]] = True
            is_unsettled = np.isin(window, frames[is_wrong & is_moving[is_taken]])
            if not is_unsettled.any():
                break
            is_moving = may_move & binary_dilation(is_unsettled, iterations=max(round(_GIVE * targets.rate), 1))

    def _costs(self, now: Linearised, targets: Targets, path: Array) -> Iterator[Cost]:
        yield from self._imitation.costs(now, targets)
        yield from self._touching.costs(now, targets.contacts, targets.rate)
        if len(now) > _HISTORY:
            yield dynamics.smoothness(now, path, targets.rate, self._leg)
            if self._rules.is_ballistic and targets.is_flying.any():
                yield dynamics.gravity(now, targets.is_flying, targets.rate, self._leg)

    def _limits(self, now: Linearised, rate: float) -> Iterator[Between]:
        """lower <= q <= upper, and |q'| <= speed."""
        free, values = np.full(6, np.inf), np.pad(now.joints, ((0, 0), (6, 0)))
        yield Between(0, values, np.append(-free, self._lower), np.append(free, self._upper), _LIMIT)
        reach = np.append(free, _SPEED_SHARE * self._speeds / rate)
        yield Between(1, np.diff(values, axis=0), -reach, reach, _LIMIT)

    def _clearances(self, now: Linearised, targets: Targets, iteration: int) -> Clearances:
        surface, near, margin = surface_of(self._model), _NEAR * self._leg, self._rules.obstacle_margin
        lifts = targets.contacts.lifts @ self._touching.members
        if not iteration:  # the first guess is rough, and may have a limb on the wrong side of anything else
            return Clearances.joined([from_solid(now, surface, FLOOR, near, lifts)])
        rows = [from_solid(now, surface, solid, near, lifts) for solid in targets.scene.solids.values()]
        rows += [from_solid(now, surface, each, near, 0 * lifts + margin) for each in self._rules.obstacles]
        if self._itself:
            rows += self._itself.rows(now, near, targets.joints if iteration <= _GUIDED else None)
        return Clearances.joined(rows)

    def _damping(self, now: Linearised, iteration: int) -> Differences:
        weights = _DAMPING * _DAMPING_GROWTH**iteration * self._units
        return Differences(0, np.zeros((len(now), self._coordinates.size)), weights)

    def _keep_limits(self, q: Array, frames: slice, rate: float) -> None:
        """Takes off the little by which the penalties have let a joint pass its range or its speed."""
        columns, reach = 7 + self._coordinates.joints, self._speeds / rate
        first = max(frames.start - 1, 0)
        solved = q[first : frames.stop, columns]
        kept = solved.clip(self._lower, self._upper)
        if (np.abs(np.diff(kept, axis=0)) > reach).any():
            for frame in range(1, len(kept)):
                kept[frame] = kept[frame].clip(kept[frame - 1] - reach, kept[frame - 1] + reach)
        q[first : frames.stop, 7:] += (kept - solved) @ self._coordinates.coupling.T

    def _misses(self, q: Array, targets: Targets, frames: slice) -> Misses:
        around = slice(max(frames.start - 1, 0), frames.stop + 1)  # for the accelerations
        own = slice(frames.start - around.start, frames.stop - around.start)
        now, wanted = self._linearised(q[around]), targets[around]
        depths, margins = np.zeros(len(now)), np.zeros(now.motion.body_poses.shape[:2])
        for solid in [*list(wanted.scene.solids.values())[1:], *self._rules.obstacles]:
            inside = from_solid(now, surface_of(self._model), solid, 0.0, margins)
            np.maximum.at(depths, inside.frames, -inside.values)
        bones, gaps = self._imitation.bone_errors(now, wanted).mean(1), self._touching.gaps(now, wanted.contacts)
        return Misses(bones[own], gaps[own], self._flight_errors(now, wanted)[own], depths[own])

    def _flight_errors(self, now: Linearised, targets: Targets) -> Array:
        errors = np.zeros(len(now))
        if self._rules.is_ballistic and targets.is_flying.any():
            errors[1:-1] = norms(dynamics.flight_errors(now, targets.rate)) * targets.is_flying[1:-1]
        return errors

    def _linearised(self, q: Array) -> Linearised:
        return Linearised(Trajectory.of_poses(self._model, q), self._coordinates)


def _faded(first: Array, second: Array) -> Array:
    """From the first configurations to the second, which are close to them, with no jump in velocity."""
    shares = np.sin(np.linspace(0, np.pi / 2, len(first) + 2)[1:-1, None]) ** 2
    q = first + shares * (second - first)
    q[:, 3:7] = directions(q[:, 3:7])
    return np.asarray(q)
