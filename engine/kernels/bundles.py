"""Many arrays behind one number, for kernels that share more state than arguments can carry.

Each array argument costs a call from Python 0.1 us or more, and a call between subroutines seven
registers. A bundle costs what an integer does:

    GRID = Layout()
    cells = GRID.array("cells", np.int32)

    @kernel
    def first_cell(grid):
        return cells(grid)[0]

    bundle = Bundle(GRID, cells=np.zeros(8, np.int32))
    first_cell(bundle.address)
"""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from stepframe.engine.arrays import Array

_WORD = ir.IntType(64)
_WORDS_EACH = 2  # An array's address and its length.


class Layout:
    """The arrays of a kind of bundle. Each call gives the function that kernels get one by."""

    def __init__(self) -> None:
        self.fields: dict[str, tuple[int, np.dtype[Any], tuple[int, ...]]] = {}
        """By name: an array's number, its dtype, and the shape of one of its rows."""

    def array(self, name: str, dtype: Any, *shape: int) -> Callable[[int], Array]:
        number = self._add(name, dtype, shape)
        kind = types.Array(numba.from_dtype(np.dtype(dtype)), 1 + len(shape), "C")
        size = np.dtype(dtype).itemsize
        strides = [size * int(np.prod(shape[axis:])) for axis in range(len(shape) + 1)]

        def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            made = context.make_array(kind)(context, builder)
            start = _load(builder, arguments[0], _WORDS_EACH * number)
            length = _load(builder, arguments[0], _WORDS_EACH * number + 1)
            populate_array(
                made,
                data=builder.inttoptr(start, made.data.type),
                shape=cgutils.pack_array(builder, [length, *map(_WORD, shape)]),
                strides=cgutils.pack_array(builder, list(map(_WORD, strides))),
                itemsize=_WORD(size),
                meminfo=None,
            )
            return made._getvalue()

        return _getter(kind, build)

    def record(self, name: str, dtype: Any) -> Callable[[int], Any]:
        """For an array of one record. Kernels get that record."""
        number = self._add(name, dtype, ())
        kind = numba.from_dtype(np.dtype(dtype))

        def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            start = _load(builder, arguments[0], _WORDS_EACH * number)
            return builder.inttoptr(start, context.get_value_type(kind))

        return _getter(kind, build)

    def _add(self, name: str, dtype: Any, shape: tuple[int, ...]) -> int:
        self.fields[name] = len(self.fields), np.dtype(dtype), shape
        return len(self.fields) - 1


def _load(builder: Any, address: Any, word: int) -> Any:
    words = builder.inttoptr(address, _WORD.as_pointer())
    loaded = builder.load(builder.gep(words, [_WORD(word)]))
    # Only Python writes a bundle's header, so LLVM may keep this in a register.
    loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
    return loaded


def _getter(kind: Any, build: Callable[..., Any]) -> Callable[[int], Any]:
    def typed(typing: Any, address: Any) -> Any:
        return kind(types.int64), build

    return cast(Callable[[int], Any], intrinsic(typed))


class Bundle:
    """It keeps its arrays alive. One that it has not been given is empty."""

    def __init__(self, layout: Layout, **arrays: Array) -> None:
        self._fields = layout.fields
        self._arrays: dict[str, Array] = {}
        self._header = np.zeros((len(layout.fields), _WORDS_EACH), np.int64)
        self.address: int = self._header.ctypes.data
        for name, array in arrays.items():
            self[name] = array

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            _, dtype, shape = self._fields[name]
            return np.zeros((0, *shape), dtype)
        return self._arrays[name]

    def __setitem__(self, name: str, array: Array) -> None:
        number, dtype, shape = self._fields[name]
        if array.dtype != dtype or array.shape[1:] != shape or not array.flags.c_contiguous:
            raise TypeError(f"The bundle's {name} must be contiguous rows of {dtype} {shape}.")
        # The old array outlives the header's reference to it, even if this is interrupted.
        self._arrays["replaced"] = self._arrays.get(name, array)
        self._arrays[name] = array
        self._header[number] = array.ctypes.data, len(array)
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
