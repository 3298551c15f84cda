"""How many Gauss-Newton iterations a step takes, and how far each may go."""

import math
from typing import NamedTuple


class Iterations(NamedTuple):
    """One of the two schedules below."""

    error_clamps: tuple[float, ...]  # metres or radians that each group of errors is clamped to, in each iteration
    extra_dt: float  # without speed limits, a step may take a further iteration for each of these seconds
    linear: float  # radians from the linearisation point within which a step needs no further iteration
    sudden: float  # weighted metres of any task from that point, past which the constraints are checked at the result
    shortcut: float  # radians within which higher levels that were demanded without damping are trusted
    damping: float  # the share of the usual
    converging: float  # a further iteration is taken while the last left less than this fraction of the error


# For targets that must be met, or may be far out of reach. The last only corrects what the others disturbed.
CONVERGED = Iterations((0.1, 0.1, 0.005), 0.006, 0.025, math.inf, 0.1, 1.0, 0.8)
# For a body that makes a person's motion at its own size. Its goals are all near, and each step goes on from the last.
# So one lightly damped iteration does as well as several, and a joint that chatters raises its own damping.
REAL_TIME = Iterations((0.5, 0.5), 0.05, 0.6, 0.05, math.inf, 0.1, 0.0)
