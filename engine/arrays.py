"""Names for the array types that the engine passes around, and two helpers for reusing them."""

from typing import Annotated, Any, TypeVar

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

# A kernel is compiled for the annotations of its parameters. There, the names above mean one
# dimension, and these say how many.
Floats2 = Annotated[Floats, 2]
Doubles2 = Annotated[Doubles, 2]
Doubles3 = Annotated[Doubles, 3]
Ints2 = Annotated[Ints, 2]
Ints3 = Annotated[Ints, 3]
Longs2 = Annotated[Longs, 2]
Longs3 = Annotated[Longs, 3]
Masks2 = Annotated[Masks, 2]
Bools2 = Annotated[Bools, 2]

_T = TypeVar("_T")
READ_ONLY = "read only"
ReadOnly = Annotated[_T, READ_ONLY]
"""An array that a kernel only reads, and so takes even if it cannot be written."""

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
