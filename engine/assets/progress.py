"""A line on the terminal while a long load runs. Logs and pipes get nothing."""

import sys
import time

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1


class Progress:
    def __init__(self, name: str) -> None:
        self._name = name
        # There is no stderr under pythonw.
        usable = sys.stderr is not None and not getattr(sys.stderr, "closed", False)
        self._on_terminal = usable and sys.stderr.isatty()
        self._due = time.monotonic() + QUIET_SECONDS
        self._width = 0

    def show(self, things: str, done: int, total: int) -> None:
        if self._on_terminal and time.monotonic() >= self._due:
            self._due = time.monotonic() + REDRAW_SECONDS
            line = f"Loading {self._name}: {things} {done:,} of {total:,}".ljust(self._width)
            self._width = len(line)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
