"""A stream of solved poses, and the timing that a file needs of it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from ik_node.geometry.rotations import Array
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model

_USUAL_STEP, _LONGEST_GAP = 1 / 60, 10.0  # seconds
_SURVEYED = 200  # samples


class Sample(NamedTuple):
    """One solved pose, at a time in seconds."""

    time: float
    configuration: Configuration
    contacts: tuple[bool, bool] = (False, False)  # of the left and the right foot


def monotonic(samples: Iterable[Sample]) -> Iterator[Sample]:
    """The samples with times that rise from zero. A repeated time is dropped, and a clock jump counts as a step."""
    last, time, step = None, 0.0, _USUAL_STEP
    for sample in samples:
        if sample.time != last:
            if last is not None:
                step = sample.time - last if 0 < sample.time - last < _LONGEST_GAP else step
                time += step
            last = sample.time
            yield sample._replace(time=time)


def own_rate(samples: Iterable[Sample]) -> tuple[float, Iterator[Sample]]:
    """The usual number of samples in a second, rounded; and all of the samples still."""
    rest = iter(samples)
    opening = list(islice(rest, _SURVEYED))
    steps = np.diff([sample.time for sample in monotonic(opening)])
    return float(max(round(1 / np.median(steps if len(steps) else _USUAL_STEP)), 1)), chain(opening, rest)


def at_rate(samples: Iterable[Sample], rate: float, model: Model) -> Iterator[Sample]:
    """Resamples at `rate` Hz from time zero, interpolating on the configuration manifold."""
    count, before = 0, None
    for after in monotonic(samples):
        while (time := count / rate) <= after.time + 0.1 / rate:  # files round their frame times
            if before is None or time >= after.time:
                yield after._replace(time=time)
            else:
                share = (time - before.time) / (after.time - before.time)
                q = pin.interpolate(model.tree.pinocchio, before.configuration.q, after.configuration.q, share)
                yield Sample(time, Configuration(q), (after if share > 0.5 else before).contacts)
            count += 1
        before = after


def with_velocities(samples: Iterable[Sample], model: Model) -> Iterator[tuple[Sample, Array]]:
    """Each sample with its forward difference: the base's twist in its own frame, then the joints' velocities."""
    velocity = np.zeros(model.tree.pinocchio.nv)  # the last sample keeps that of the one before
    for sample, following in pairwise(chain(monotonic(samples), [None])):
        assert sample
        if following:
            change = pin.difference(model.tree.pinocchio, sample.configuration.q, following.configuration.q)
            velocity = change / (following.time - sample.time)
        yield sample, velocity
