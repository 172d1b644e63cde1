"""How far one load is: as a number, and as a line on the terminal. Logs and pipes get nothing."""

import sys
import threading
import time

from stepframe.engine.assets import pacing

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class Share:
    """A guess at how much of a file has been read, from 0 to 1. It never falls."""

    def __init__(self) -> None:
        self.value = 0.0
        self._starts: dict[str, float] = {}

    def note(self, things: str, done: int, total: int) -> None:
        """Nobody knows how many kinds of thing are to come, so each gets half of what is left."""
        start = self._starts.setdefault(things, self.value)
        self.value = max(self.value, start + (1 - start) / 2 * min(done / max(total, 1), 1))


class _Listener(threading.local):
    share: Share | None = None


listener = _Listener()
"""A thread that gives this a `share` is told of its loads there, and not on the terminal."""


class Progress:
    def __init__(self, name: str) -> None:
        self._name = name
        self._share = listener.share
        # There is no stderr under pythonw.
        usable = sys.stderr is not None and not getattr(sys.stderr, "closed", False)
        self._on_terminal = usable and sys.stderr.isatty()
        self._due = time.monotonic() + QUIET_SECONDS
        self._width = 0

    def show(self, things: str, done: int, total: int) -> None:
        if self._share is not None:
            self._share.note(things, done, total)
            pacing.breathe()
        elif self._on_terminal and time.monotonic() >= self._due:
            self._due = time.monotonic() + REDRAW_SECONDS
            line = f"Loading {self._name}: {things} {done:,} of {total:,}".ljust(self._width)
            self._width = len(line)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
