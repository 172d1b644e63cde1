"""Names for the array types that the engine passes around, and two helpers for reusing them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Masks = NDArray[np.uint32]
Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]

A = TypeVar("A", bound=Array)


def grown(array: A, length: int) -> A:
    """`array` if it has `length` rows, else a longer copy with zeros behind it."""
    if len(array) >= length:
        return array
    larger: Any = np.zeros((length + length // 2, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger  # type: ignore[no-any-return]


def frozen(array: A) -> A:
    """`array`, made read-only."""
    array.flags.writeable = False
    return array
