"""Reads files on a thread of its own, into the cache that `load_model` and the others look in."""

import logging  # noqa: F401 (see the end of the file)
import os
import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from stepframe.engine.assets import pacing, paths, progress
from stepframe.engine.errors import AssetError

Loader = Callable[[Path], object]

_OVERHEAD_BYTES = 1 << 16
"""What any file is taken to cost besides its size, as progress is worked out."""
_THREAD_NAME = "stepframe loading"


@dataclass
class File:
    """One file of a load. When it has ended, it has an `asset` or a `failure`."""

    path: Path
    load: Loader
    weight: int = _OVERHEAD_BYTES
    share: progress.Share = field(default_factory=progress.Share)
    asset: object = None
    failure: Exception | None = None

    @property
    def has_ended(self) -> bool:
        return self.asset is not None or self.failure is not None

    def read(self) -> None:
        try:
            self.asset = self.load(self.path)
        except Exception as error:  # The game's thread shows it, or raises it.
            self.failure = error


class Job:
    """It holds what it has read. If it is dropped, its thread stops after the present file."""

    def __init__(self, loaders: Mapping[str, Loader]) -> None:
        """`loaders` is by path. Paths are looked for now, while the game's file is on the stack."""
        self._queue: deque[File] = deque()
        self.files = {name: _located(name, load) for name, load in loaders.items()}
        self._queue.extend(each for each in self.files.values() if not each.has_ended)
        self._thread = threading.Thread(
            target=_work, args=(self._queue,), name=_THREAD_NAME, daemon=True
        )
        self._thread.start()

    def __del__(self) -> None:
        self._queue.clear()

    @property
    def has_ended(self) -> bool:
        return all(each.has_ended for each in self.files.values())

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        files = self.files.values()
        read = sum(each.weight * (1 if each.has_ended else each.share.value) for each in files)
        return read / sum(each.weight for each in files) if files else 1.0

    def finish(self) -> None:
        """Block until every file has ended."""
        if self.has_ended:
            return
        with pacing.hurrying():
            self._thread.join()
        for each in self.files.values():
            if not each.has_ended:  # In a forked process, which the thread did not come to.
                each.read()


def _located(name: str, load: Loader) -> File:
    try:
        path = paths.locate(name)
        return File(path, load, _OVERHEAD_BYTES + os.path.getsize(path))
    except AssetError as error:
        # With its traceback, the error would keep the caller's frames, and so a world, alive.
        return File(Path(name), load, failure=error.with_traceback(None))
    except OSError:  # Its loader says what is wrong.
        return File(path, load)


def _work(queue: deque[File]) -> None:
    pacing.pace_this_thread()
    while True:
        try:
            file = queue.popleft()
        except IndexError:
            return
        progress.listener.share = file.share
        file.read()


def _finish_before_fork() -> None:
    """A forked process has no loading thread, and would keep whatever that had left half done.

    Readers import their modules as they first need them, so that may be half of an import.
    """
    if pacing.is_background():  # A reader that forks cannot wait for itself.
        return
    with pacing.hurrying():
        for thread in threading.enumerate():
            if thread.name == _THREAD_NAME and thread.is_alive():
                thread.join()


# The latest hook runs first. This one must come before logging's, which takes a lock that Pillow
# needs.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_before_fork)
