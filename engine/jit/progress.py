"""Showing how far the compiling of kernels has got."""

import sys
import time
from collections.abc import Callable
from typing import ClassVar, TextIO

Show = Callable[[float], object]
"""It is given the fraction done, several times a second. It may raise, to stop the work."""

HEADLINE = "Compiling kernels, for this first start only"
_BAR = 24
_SECONDS_BETWEEN_LOGS = 10


class Terminal:
    """A bar that redraws itself. A log or a pipe gets a line now and then."""

    stream: ClassVar[TextIO | None] = None
    """In place of stderr, for when that is being captured."""

    def __init__(self) -> None:
        out = self.stream or sys.stderr
        self._out = None if getattr(out, "closed", True) else out  # pythonw has no stderr.
        self._due = 0.0
        self._width = 0

    def show(self, done: float) -> None:
        if self._out is None:
            return
        if self._out.isatty():
            bar = ("#" * int(done * _BAR)).ljust(_BAR, ".")
            line = f"{HEADLINE} [{bar}] {done:4.0%}"
            self._width = len(line)
            print(f"\r{line}", end="", file=self._out, flush=True)
        elif time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_LOGS
            print(f"stepframe: {HEADLINE}: {done:.0%}", file=self._out, flush=True)

    def erase(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=self._out, flush=True)
