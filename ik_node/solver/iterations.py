"""How many Gauss-Newton iterations a step takes, and how far each may go."""

import math
from typing import NamedTuple


class Iterations(NamedTuple):
    """One of the two schedules below."""

    error_clamps: tuple[float, ...]  # metres or radians that each group of errors is clamped to, in each iteration
    extra_dt: float  # without speed limits, a step may take a further iteration for each of these seconds
    linear: float  # radians from the linearisation point within which a step needs no further iteration
    shortcut: float  # and within which higher levels that were demanded without damping are trusted
    least_damping: float  # the share of it that is left in a long step
    converging: float  # a further iteration is taken while the last left less than this fraction of the error


# For targets that must be met, or may be far out of reach. The last only corrects what the others disturbed.
CONVERGED = Iterations((0.1, 0.1, 0.005), 0.006, 0.025, 0.1, 1.0, 0.8)
# For a body that makes a person's motion at its own size. Its goals are all near, and each step goes on from the last.
# So one iteration does, and the damping of a long step is cut until it makes a second's progress in a second.
REAL_TIME = Iterations((0.5, 0.5), 0.05, 0.6, math.inf, 0.1, 0.0)
