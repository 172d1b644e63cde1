"""How a thread that loads files shares Python's lock, and its files, with the game's thread.

A frame lets go of the lock at each of its hundreds of GL calls. If another thread runs Python,
each call then waits 5 ms to get the lock back. So a loading thread works in short bursts and rests
between them, and the frame runs at full speed while it rests.
"""

import os
import threading
import weakref
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from time import perf_counter, sleep
from typing import Any

_WORK_SECONDS = 0.001
_REST_SECONDS = 0.002


class _Thread(threading.local):
    rest_at: float | None = None
    """When its next rest is due. None unless it loads in the background."""


_thread = _Thread()
_waiting: list[None] = []
"""An item for each thread that can do nothing until a load ends."""
_file_locks: weakref.WeakValueDictionary[Hashable, Any] = weakref.WeakValueDictionary()
_table_lock = threading.Lock()


def pace_this_thread() -> None:
    _thread.rest_at = perf_counter() + _WORK_SECONDS


def is_background() -> bool:
    return _thread.rest_at is not None


def breathe() -> None:
    """Readers call this often. In the background it rests when that is due."""
    rest_at = _thread.rest_at
    if rest_at is not None and not _waiting and perf_counter() >= rest_at:
        sleep(_REST_SECONDS)
        pace_this_thread()


@contextmanager
def hurrying() -> Iterator[None]:
    """For a thread that waits for a load. It draws no frame, so the load need not rest."""
    _waiting.append(None)
    try:
        yield
    finally:
        _waiting.pop()


@contextmanager
def only_reader_of(key: Hashable) -> Iterator[None]:
    """Wait for any other thread that is reading the same file, so that both get one asset."""
    with _table_lock:
        lock = _file_locks.setdefault(key, threading.RLock())
    if not lock.acquire(blocking=False):
        with hurrying():
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _forget_other_threads() -> None:
    """A forked process has none of them, so it would wait for their locks for ever."""
    global _table_lock
    _table_lock = threading.Lock()
    _file_locks.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
