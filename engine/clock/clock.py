"""Fixed-step clock: turns frame time into whole simulation steps.

Never reads the wall clock. The window, a test or a replay passes time in.
"""

import math
from typing import Any

from stepframe.engine import checks
from stepframe.engine.errors import StateError

# In steps. Frame times that add up to a step fall short of it by rounding, about half the time.
_EARLY = 1e-6

_STATE = (
    *("_dropped_steps", "_fraction", "_frame_dt", "_hz"),
    *("_paused", "_scale", "_stepped_by_hand", "_tick"),
)


class Clock:
    """`world.time`."""

    __slots__ = (
        "_dropped_steps", "_fraction", "_frame_dt", "_hz", "_is_shared", "_max_steps", "_paused",
        "_scale", "_stepped_by_hand", "_tick",
    )  # fmt: skip

    def __init__(self, hz: float = 60, max_steps: int = 8) -> None:
        self._hz = checks.number(hz, "hz", 0, above=True)
        self._max_steps = checks.integer(max_steps, "max_steps", 1)
        self._tick = self._dropped_steps = 0
        self._fraction = self._frame_dt = 0.0
        self._scale = 1.0
        self._paused = self._stepped_by_hand = False
        self._is_shared = False
        """Whether the world is in a match, which then decides how time passes."""

    @property
    def dt(self) -> float:
        """Seconds in a step. It never changes."""
        return 1 / self._hz

    @property
    def tick(self) -> int:
        """The number of the running or latest step, from 1."""
        return self._tick

    @property
    def elapsed(self) -> float:
        """Simulated seconds: `tick * dt`."""
        return self._tick * self.dt

    @property
    def alpha(self) -> float:
        """How far the frame lies between the last two steps. After `world.step`, 1."""
        return 1.0 if self._stepped_by_hand else max(self._fraction, 0.0)

    @property
    def frame_dt(self) -> float:
        """The seconds given to the latest `advance`, whatever `scale` and `paused` are."""
        return self._frame_dt

    @property
    def dropped(self) -> float:
        """Seconds that were never simulated, because a frame had more than `max_steps` due."""
        return self._dropped_steps / self._hz

    @property
    def scale(self) -> float:
        """How fast time passes. It changes how often steps run, never `dt`."""
        return self._scale

    @scale.setter
    def scale(self, value: float) -> None:
        scale = checks.number(value, "time.scale", 0)
        if scale != 1 and self._is_shared:
            raise StateError(
                "time.scale stays 1 in an online game, since all machines keep one clock. For slow "
                "motion, have the systems multiply time.dt by a resource of your own."
            )
        self._scale = scale

    @property
    def paused(self) -> bool:
        """While true, `advance` runs frame systems and no step."""
        return self._paused

    @paused.setter
    def paused(self, value: bool) -> None:
        paused = checks.flag(value, "time.paused")
        if paused and self._is_shared:
            raise StateError(
                "An online game cannot be paused by time.paused, since all machines keep one "
                "clock. To pause for everyone, have a step push a State with frozen=True."
            )
        self._paused = paused

    def _share(self) -> None:
        self._paused, self._scale, self._is_shared = False, 1.0, True

    def _capture(self) -> dict[str, Any]:
        return {name[1:]: getattr(self, name) for name in _STATE}

    def _resume(self, state: dict[str, Any]) -> None:
        """Take up a capture, which may come from a file."""
        self._hz = checks.number(state["hz"], "hz", 0, above=True)
        self._tick = checks.integer(state["tick"], "The tick", 0, 2**62)
        self._dropped_steps = checks.integer(state["dropped_steps"], "The dropped steps", 0)
        self._fraction = checks.number(state["fraction"], "The clock's fraction", -1, 1)
        self._frame_dt = checks.number(state["frame_dt"], "frame_dt", 0)
        self._stepped_by_hand = checks.flag(state["stepped_by_hand"], "stepped_by_hand")
        self.scale, self.paused = state["scale"], state["paused"]

    def _steps_due(self, seconds: float) -> float:
        if not (type(seconds) is float and 0 <= seconds < math.inf):
            seconds = checks.number(seconds, "The time to advance by, in seconds,", 0)
        due = self._fraction + seconds * self._scale * self._hz
        return due if math.isfinite(due) else checks.number(due, "The steps due")

    def _pass(self, seconds: float, due: float) -> int:
        """Take in a frame's time and its `_steps_due`, and return how many steps to run for it."""
        self._frame_dt = float(seconds)
        if self._paused:
            return 0
        steps = math.floor(due + _EARLY)
        self._fraction, self._stepped_by_hand = due - steps, False
        self._dropped_steps += max(steps - self._max_steps, 0)
        return min(steps, self._max_steps)

    def _set_frame(self, seconds: float, fraction: float) -> None:
        """In place of `_pass`, once a match has run the frame's steps."""
        self._frame_dt, self._fraction, self._stepped_by_hand = float(seconds), fraction, False
