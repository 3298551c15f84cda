"""The one mechanism that keeps a foot from sliding."""

import math

_SOFT_SOLE = 0.01  # leg lengths; sole points within this of the lowest share the load


class FootLock:
    """The loaded part of a sole is a mass on a critically damped spring toward where it is wanted.

        x'' = freedom (w^2 (wanted - x) + 2 w wanted') - 2 w x'

    Contact takes the freedom to zero, which leaves only the damper. So a foot starts and stops smoothly, and rolls over
    its heel and its ball. Places on the floor are complex numbers, x + iy, in metres.
    """

    def __init__(self, leg: float) -> None:
        self._softness = _SOFT_SOLE * leg
        self._last: list[complex] = []
        self.offset = self.velocity = 0j  # from where the foot is wanted to where it is kept; and its speed

    def update(self, corners: list[tuple[float, float, float]], freedom: float, bandwidth: float, dt: float) -> None:
        """`corners` are the sole's wanted x, y, z, and `bandwidth` is w in rad/s. The step is implicit, so stable."""
        outline, lowest = [complex(x, y) for x, y, _ in corners], min([z for _, _, z in corners])
        if self._last:
            shift, load = 0j, 0.0
            for now, before, (_, _, z) in zip(outline, self._last, corners, strict=True):
                pressure = math.exp((lowest - z) / self._softness)
                shift, load = shift + pressure * (now - before), load + pressure
            shift, turn = shift / load, bandwidth * dt
            pull = freedom * bandwidth * (2 * shift + turn * (shift - self.offset))
            self.velocity = (self.velocity + pull) / (1 + 2 * turn + freedom * turn**2)
            self.offset += self.velocity * dt - shift
        self._last = outline
