"""Compiling a pack's kernels, in a process for each core. This process never imports numba."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from stepframe.engine.jit import packs
from stepframe.engine.jit.cache import CORE
from stepframe.engine.jit.loading import CannotLoadError
from stepframe.engine.jit.packs import Piece
from stepframe.engine.jit.progress import Show
from stepframe.engine.jit.target import WORKER_VARIABLE, Target

MOST_WORKERS = 8
"""Past this, the largest module decides the time. Each takes a few hundred MB."""
SECONDS_BETWEEN_SHOWS = 0.2


class BuildError(CannotLoadError):
    """The compiler could not be run, or did not finish."""


def build(target: Target, show: Show, pack: str = CORE) -> list[Piece]:
    count = min(_cores(), MOST_WORKERS)
    show(0)
    try:
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            ExitStack() as stack,
        ):
            workers = [_Worker(target, Path(folder), n, count, pack, stack) for n in range(count)]
            while not all([worker.has_finished() for worker in workers]):  # noqa: C419 (ask each)
                show(sum(worker.done for worker in workers))
                time.sleep(SECONDS_BETWEEN_SHOWS)
            return [piece for worker in workers for piece in worker.pieces()]
    except OSError as error:
        raise BuildError(str(error)) from error


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


class _Worker:
    """A run of engine/compiler/__main__.py. It ends when `stack` does, or this process."""

    def __init__(
        self, target: Target, folder: Path, share: int, of: int, pack: str, stack: ExitStack
    ) -> None:
        self._result = folder / f"{share}.kernels"
        self._errors = folder / f"{share}.errors"
        # The game's folder may have a types.py, and its numba settings are for its own kernels.
        settings = {name: value for name, value in os.environ.items() if "NUMBA_" not in name}
        settings |= {WORKER_VARIABLE: target.cpu, "PYTHONPATH": _import_path()}
        settings |= {"OPENBLAS_NUM_THREADS": "1", "NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING": "1"}
        module = "stepframe.engine.compiler"
        self._process = subprocess.Popen(
            [sys.executable or "python", "-P", "-m", module, str(share), str(of), folder, pack],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context(self._errors.open("wb")),
            env=settings,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        stack.enter_context(self._process)
        self.done = 0.0
        """Its part of the whole work, so far."""
        listener = threading.Thread(target=self._listen, daemon=True)
        listener.start()
        stack.callback(listener.join)
        stack.callback(self._process.kill)

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            with suppress(ValueError):  # A library may print too.
                self.done += float(line)

    def has_finished(self) -> bool:
        status = self._process.poll()
        if status:
            said = self._errors.read_text("utf-8", "replace").strip()
            raise BuildError(said or f"the compiler ended with status {status}")
        return status == 0

    def pieces(self) -> list[Piece]:
        pieces = packs.read("", self._result)
        if pieces is None:
            raise BuildError("the compiler left no result")
        return pieces


def _import_path() -> str:
    """Where this process finds the engine and its libraries."""
    from importlib.util import find_spec

    found = (find_spec(name) for name in ("stepframe", "numpy", "numba", "llvmlite"))
    homes = {Path(spec.origin).parent.parent for spec in found if spec and spec.origin}
    return os.pathsep.join(entry for entry in sys.path if Path(entry).absolute() in homes)
