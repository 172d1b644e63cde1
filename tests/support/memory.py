"""Readings of this process's memory that are steady enough to show a leak of a few bytes."""

import ctypes
import functools
import gc
import mmap
import sys
import tracemalloc
import weakref
from contextlib import contextmanager
from pathlib import Path

from stepframe.engine.storage import remembered

_LRU_CACHE = type(functools.lru_cache(len))
_WEAK_TABLES = weakref.WeakKeyDictionary, weakref.WeakValueDictionary
_frozen = []
"""The caches and tables that `gc.get_objects` no longer lists."""


class _MallocInfo(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _names = "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost"
    _fields_ = tuple((name, ctypes.c_size_t) for name in _names.split())


_mallinfo2 = getattr(ctypes.CDLL(None), "mallinfo2", None) if sys.platform == "linux" else None
CAN_READ_HEAP = _mallinfo2 is not None
if CAN_READ_HEAP:
    _mallinfo2.restype = _MallocInfo


def heap_bytes():
    """What `malloc` has handed out: to numpy, the GL driver, rapier and the like. Needs glibc."""
    info = _mallinfo2()
    return info.uordblks + info.hblkhd


def resident_bytes():
    """All the pages in use, those of a world's columns too. Needs Linux."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@contextmanager
def tracing():
    """Make what is to be measured inside this: an older array that is replaced reads as growth."""
    # CPython keeps thousands of freed tuples to use again. One from before the tracing is not
    # counted while it lives, so its successor would read as growth. A collection frees them all.
    gc.collect()
    tracemalloc.start()
    try:
        yield
    finally:
        tracemalloc.stop()


def traced_bytes():
    """What Python and numpy have allocated since `tracing` began, and still hold."""
    return tracemalloc.get_traced_memory()[0]


def freeze_what_is_loaded():
    """Spare each later collection a walk over all the modules and tests: a tenth of the suite."""
    gc.collect()
    _frozen[:] = _all_of(_LRU_CACHE, *_WEAK_TABLES)
    gc.freeze()


def _all_of(*kinds):
    return [each for each in gc.get_objects() + _frozen if type(each) in kinds]


def settle():
    """Free garbage, and whatever only a cache with a limit keeps. Call it before a reading.

    Such a cache looks like a leak until it is full. One with no limit is left alone: it is a leak.
    """
    remembered._known.clear()
    for each in _all_of(_LRU_CACHE):
        if each.cache_parameters()["maxsize"] is not None:
            each.cache_clear()
    gc.collect()
    _renew_weak_tables()
    gc.collect()  # It also empties CPython's lists of free dicts, which count as allocated.
    # CPython's cache of attribute lookups keeps up to 4,096 names alive, in places chosen by their
    # addresses. numba makes a new string, "_fields", for each named tuple that a kernel is given.
    # So that cache gains some 170 KB over a thousand frames, at a pace that differs in every run.
    if sys.version_info >= (3, 13):
        sys._clear_internal_caches()
    else:
        sys._clear_type_cache()


def _renew_weak_tables():
    """As entries come and go, a dict now and then replaces its table, whose size depends on what
    other tests still hold. A fresh table at each reading counts only the living.

    All are made before any is dropped, or one might reuse memory from before the tracing.
    """
    places = [(each, "data") for each in _all_of(*_WEAK_TABLES)]
    places.append((weakref.finalize, "_registry"))
    tables = [dict(getattr(holder, name).items()) for holder, name in places]
    for (holder, name), table in zip(places, tables, strict=True):
        setattr(holder, name, table)


def read(gauges):
    """The value of each gauge, a function, by its name."""
    settle()
    return {name: gauge() for name, gauge in gauges.items()}


def excess(readings, allowed):
    """By name, each rise above the first reading that is more than `allowed[name]`.

    The highest reading counts, so a leak cannot hide by pausing, or by being freed now and then.
    """
    first, *later = readings
    rises = {name: max(each[name] for each in later) - first[name] for name in first}
    return {name: rise for name, rise in rises.items() if rise > allowed[name]}
