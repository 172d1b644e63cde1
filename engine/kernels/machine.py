"""Instructions that CPUs have and numba has no name for. No index is checked."""

from typing import Any

from stepframe.engine.arrays import Array, Bytes
from stepframe.engine.kernels.jit import instruction


@instruction
def where_equal(array: Bytes, at: Any, value: Any) -> Any:
    """A bit for each of the 64 bytes from `at` on that equals `value`, the first lowest."""


@instruction
def any_bits_in_256(array: Bytes, at: Any, bits: Any) -> Any:
    """Whether any of the 256 bytes from `at` on has one of `bits`."""


@instruction
def lowest_bit(bits: Any) -> Any:
    """The number of the lowest set bit. There must be one."""


@instruction
def prefetch(array: Array, at: Any) -> None:
    """Start to bring `array.flat[at]` into the cache."""
