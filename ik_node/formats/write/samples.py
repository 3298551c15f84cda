"""A stream of solved poses, and the trajectory that it makes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ik_node.errors import InputError
from ik_node.model.kinematics import Configuration
from ik_node.model.model import Model
from ik_node.trajectory.trajectory import PIECE, Trajectory


class Sample(NamedTuple):
    """One solved pose, at a time in seconds."""

    time: float
    configuration: Configuration
    contacts: tuple[bool, bool] = (False, False)  # of the left and the right foot


def stacked(samples: Sequence[Sample], model: Model) -> Trajectory:
    """A few samples as a trajectory in memory."""
    times, configurations, contacts = zip(*samples, strict=True)
    return Trajectory(model, np.array(times, float), np.array([each.q for each in configurations]), np.array(contacts))


def collected(samples: Iterable[Sample], model: Model, folder: Path | None = None) -> Trajectory:
    """Any number of samples as a trajectory on disk, in this folder."""

    def pieces(rest: Iterator[Sample]) -> Iterator[Trajectory]:
        if not (piece := list(islice(rest, PIECE))):
            raise InputError("the motion has no frames")
        while piece:
            yield stacked(piece, model)
            piece = list(islice(rest, PIECE))

    return Trajectory.joined(model, pieces(iter(samples)), folder)
