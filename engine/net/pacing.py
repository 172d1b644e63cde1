"""When a peer runs its ticks, and how far ahead it sends its input."""

import math

from stepframe.engine.net.timeline import WINDOW

MOST_DELAY = 30
"""Ticks."""

_USUAL_ROLLBACK = WINDOW - 4
"""Delay covers what a trip takes beyond this. The rest of the window is for lost packets."""
_DELAYED_SHARE = 1 / 3
"""Of a shorter trip. Less delay feels better, but makes corrections larger."""
_STEADY_TICKS = 0.75
"""The delay stays until it is wrong by this much, since a player gets used to it."""

_EARLY = 1e-6
"""In ticks. Frame times that add up to a tick fall short of it by rounding, half the time."""
_IN_STEP = 0.4
"""Ticks of error that a guest's clock ignores, so that most frames run one step each."""
_DRIFTING = 2.0
"""Ticks of error up to which its speed changes too little to be seen."""
_LOST = 10.0
"""Ticks of error from which it jumps, or stops."""


def input_delay(present: int, trip: float) -> int:
    """The delay to use after `present`, if input takes `trip` ticks to the farthest player."""
    wanted = min(max(trip * _DELAYED_SHARE, trip - _USUAL_ROLLBACK), MOST_DELAY)
    return present if abs(wanted - present) < _STEADY_TICKS else round(wanted)


class MatchClock:
    """Counts ticks. The host's follows real time, and a guest's follows the host's."""

    def __init__(self, tick: int) -> None:
        self.position = float(tick)
        self.is_moving = False
        self._has_heard = self._may_jump = False
        self._behind = 0.0
        """The host's position less ours, with the jitter smoothed out."""

    @property
    def tick(self) -> int:
        return math.floor(self.position + _EARLY)

    def hear(self, position: float) -> None:
        """Take one estimate of where the host's clock is now."""
        if not self._has_heard:
            self._behind, self._has_heard, self._may_jump = position - self.position, True, True
        surprise = position - self.position - self._behind
        self._behind += surprise * (0.5 if abs(surprise) > 2 * _DRIFTING else 0.1)

    def run(self, ticks: float, limit: int) -> None:
        """Let time pass, but not beyond the tick `limit`."""
        wanted = self.position + ticks + self._correction(ticks)
        reached = max(min(wanted, limit), self.position)
        if self._behind:
            self._behind += self.position + ticks - reached
        self.position, self.is_moving = reached, wanted <= limit
        self._may_jump &= not self.is_moving

    def _correction(self, ticks: float) -> float:
        error = abs(self._behind)
        if error < _IN_STEP:
            return 0.0
        if error >= _LOST or self._may_jump:
            return self._behind
        most = ticks * (0.03 if error < _DRIFTING else 0.3)
        return math.copysign(min(error, most), self._behind)
