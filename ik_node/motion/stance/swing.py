"""Times one untracked foot's stay in the air."""

from ik_node.geometry.smoothing import SmoothedRate

_SHORTEST, _LONGEST = 0.22, 0.7  # seconds
_LEAD = 0.23  # seconds; a foot takes about this long to stop and grip
_ON_ONE_LEG = -3.0  # log odds; the estimate is sure that it is held up, and would only lift it again
_SINKING = -7.0  # log odds a second; the estimate is still lifting it
_RATE_HALF_LIFE = 0.04  # seconds


class Swing:
    """A lifted foot comes down just before the estimate's log odds of its contact are even."""

    def __init__(self) -> None:
        self.is_down = True
        self.odds = SmoothedRate(_RATE_HALF_LIFE, 0.0)
        self._seconds = 0.0

    def lift(self) -> None:
        """Starts a step."""
        self.is_down = False
        self._seconds = 0.0

    def update(self, odds: float, has_other: bool, is_needed: bool, dt: float) -> None:
        """It may stay up if it `has_other` foot to stand on, and comes down sooner if it `is_needed` to take over."""
        rate = self.odds.update(odds, dt)
        self._seconds += dt
        is_due = odds + _LEAD * rate > 0 and rate > _SINKING
        is_overdue = self._seconds > _LONGEST and not (has_other and odds < _ON_ONE_LEG)
        self.is_down |= is_overdue or (self._seconds > _SHORTEST and (is_due or is_needed))
