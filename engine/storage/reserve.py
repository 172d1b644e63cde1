"""Arrays that never move: each reserves its greatest size in address space from the start.

Memory is taken only as pages are written, and it starts as zeros.
"""

import ctypes
import mmap
import sys
import weakref
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from stepframe.engine.arrays import Array
from stepframe.engine.errors import PlatformError
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.kernels.rows import COLUMN

MAX_ROWS = 1 << 23
# Without it, Linux counts the reservation against a fork(). Python names it from 3.13.
_NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000) if sys.platform == "linux" else 0
_MEM_COMMIT, _MEM_RESERVE, _MEM_RELEASE, _PAGE_READWRITE = 0x1000, 0x2000, 0x8000, 4


class _Mapping(mmap.mmap):
    """Marks memory as a column's."""

    def commit(self, size: int) -> None:
        """Nothing to do: the system commits pages as they are written."""


class WindowsMapping:
    """Windows charges a whole mmap to the page file, so reserve and commit are called apart."""

    def __init__(self, size: int, kernel32: Any) -> None:
        pointer, length, word = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32
        self._allocate = kernel32.VirtualAlloc
        self._allocate.argtypes, self._allocate.restype = (pointer, length, word, word), pointer
        kernel32.VirtualFree.argtypes = pointer, length, word
        self._address = self._allocate(None, size, _MEM_RESERVE, _PAGE_READWRITE)
        if not self._address:
            raise OSError("VirtualAlloc failed")
        weakref.finalize(self, kernel32.VirtualFree, self._address, 0, _MEM_RELEASE).atexit = False
        self.__array_interface__ = {
            "data": (self._address, False),
            "shape": (size,),
            "typestr": "|u1",
        }

    def commit(self, size: int) -> None:
        if not self._allocate(self._address, size, _MEM_COMMIT, _PAGE_READWRITE):
            raise PlatformError("Windows is out of memory for entities. Enlarge the page file.")


def _reserve(size: int) -> tuple[_Mapping | WindowsMapping, Any]:
    """The memory's owner, and a buffer over it."""
    if sys.platform == "win32":
        reservation = WindowsMapping(size, ctypes.WinDLL("kernel32"))
        return reservation, np.asarray(reservation)
    mapping = _Mapping(-1, size, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE)
    return mapping, mapping


class Column:
    """A reserved array. Only rows that were committed may be used."""

    def __init__(self, dtype: DTypeLike, shape: tuple[int, ...] = (), fill: Any = 0) -> None:
        self.fill = fill
        """What a row that is not in use holds."""
        self.row_bytes = np.dtype(dtype).itemsize * prod(shape)
        try:
            self._mapping, buffer = _reserve(MAX_ROWS * self.row_bytes)
        except OSError as error:
            raise PlatformError(
                f"Cannot reserve address space for a world's columns ({error}). Use a 64-bit "
                "Python, lift `ulimit -v`, or keep fewer worlds alive."
            ) from None
        self.array: Array = np.ndarray((MAX_ROWS, *shape), dtype, buffer)
        self.memory = memoryview(buffer)
        """Its bytes, which are quicker to slice, compare and copy than an array's."""

    @cached_property
    def bundle(self) -> Bundle:
        """For the kernels that move rows. `fill` must not change afterwards."""
        memory = np.frombuffer(self.memory, np.uint8)
        blank = np.full((1, *self.array.shape[1:]), self.fill, self.array.dtype)
        words = memory.view(np.uint32)
        return Bundle(COLUMN, bytes=memory, words=words, blank=blank.ravel().view(np.uint8))

    def commit(self, rows: int) -> None:
        self._mapping.commit(max(rows, 1) * self.row_bytes)


def is_column_view(array: Array) -> bool:
    """Whether writing to `array` would write to some world's storage."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    return isinstance(owner, (_Mapping, WindowsMapping))
