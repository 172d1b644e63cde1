"""Many arrays behind one number, for kernels that share more state than arguments can carry.

Each array argument costs a call between subroutines seven registers. A bundle costs what an integer
does:

    GRID = Layout()
    cells = GRID.array("cells", np.int32)

    @kernel
    def first_cell(grid: int) -> int:
        return cells(grid)[0]

    bundle = Bundle(GRID, cells=np.zeros(8, np.int32))
    first_cell(bundle.address)
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from stepframe.engine.arrays import Array

WORDS_EACH = 2
"""In a bundle's header: an array's address and its length."""


def record_type(**fields: str) -> np.dtype[Any]:
    """A structured dtype whose fields are aligned, as kernels need."""
    return np.dtype(list(fields.items()), align=True)


class Member:
    """The function by which kernels get one array of a bundle. engine/compiler has its body."""

    def __init__(
        self, layout: "Layout", dtype: Any, shape: tuple[int, ...], is_record: bool
    ) -> None:
        self.number = len(layout.members)
        self.wraps = layout.wraps
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.shape = shape
        """Of one row."""
        self.is_record = is_record


class Layout:
    """The arrays of a kind of bundle. Each call gives the function that kernels get one by.

    With `wraps=False`, kernels promise that no index of a row is negative. Not testing each makes
    a kernel that goes from index to index about a tenth faster.
    """

    def __init__(self, *, wraps: bool = True) -> None:
        self.members: dict[str, Member] = {}
        self.wraps = wraps

    def array(self, name: str, dtype: Any, *shape: int) -> Callable[[int], Array]:
        self.members[name] = Member(self, dtype, shape, is_record=False)
        return cast(Callable[[int], Any], self.members[name])

    def record(self, name: str, dtype: Any) -> Callable[[int], Any]:
        """For an array of one record. Kernels get that record."""
        self.members[name] = Member(self, dtype, (), is_record=True)
        return cast(Callable[[int], Any], self.members[name])


class Bundle:
    """It keeps its arrays alive. One that it has not been given is empty."""

    def __init__(self, layout: Layout, **arrays: Array) -> None:
        self._members = layout.members
        self._arrays: dict[str, Array] = {}
        self._header = np.zeros((len(layout.members), WORDS_EACH), np.int64)
        self.address: int = self._header.ctypes.data
        for name, array in arrays.items():
            self[name] = array

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            member = self._members[name]
            return np.zeros((0, *member.shape), member.dtype)
        return self._arrays[name]

    def __setitem__(self, name: str, array: Array) -> None:
        member = self._members[name]
        dtype, shape = member.dtype, member.shape
        if array.dtype != dtype or array.shape[1:] != shape or not array.flags.c_contiguous:
            raise TypeError(f"The bundle's {name} must be contiguous rows of {dtype} {shape}.")
        # The old array outlives the header's reference to it, even if this is interrupted.
        self._arrays["replaced"] = self._arrays.get(name, array)
        self._arrays[name] = array
        self._header[member.number] = array.ctypes.data, len(array)
        del self._arrays["replaced"]

    def __reduce__(self) -> Any:
        raise TypeError("A bundle holds addresses, so it cannot be copied or pickled.")

    def make_room(self, name: str, length: int) -> Array:
        """See that an array has `length` rows. It keeps its values, and new rows are zeros."""
        old = self[name]
        if len(old) < length:
            larger = np.zeros((length + length // 2, *old.shape[1:]), old.dtype)
            larger.view(np.uint8)[: old.view(np.uint8).shape[0]] = old.view(np.uint8)
            self[name] = larger
        return self[name]
