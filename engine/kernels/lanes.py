"""SIMD for kernels. numba vectorises no loop over rows of ten or twelve floats, so we spell it out.

`Lanes` is a vector of float32 with the usual operators, whose comparisons give a `Mask`. Where a
function here takes a row, it also takes `WIDTH` of them, from `rows_at` or `rows_from`, and then
gives lanes in place of numbers. So one helper serves for one entity and for many. Each lane gets
exactly the result that a number would: nothing is fused or reordered.

LLVM splits the vectors to fit whatever the CPU has. No index is checked, or wrapped if negative.
"""

from typing import Any

from stepframe.engine.arrays import Array
from stepframe.engine.jit import target
from stepframe.engine.kernels.jit import instruction

WIDTH = target.compiled_for().lanes
"""For kernels only: this process may run code that was compiled for another."""


@instruction
def root(value: Any) -> Any:
    """The square root."""


@instruction
def any_of(mask: Any) -> Any:
    """Whether any lane is set."""


@instruction
def bits_of(mask: Any) -> Any:
    """A bit for each lane that is set, the first lowest."""


@instruction
def multiply_add(lanes: Any, factor: Any, addend: Any) -> Any:
    """`lanes * factor + addend`. Some CPUs round only once, so it is not for simulation state."""


@instruction
def spread(value: Any) -> Any:
    """A number in every lane."""


@instruction
def least(lanes: Any) -> Any:
    """The least of the lanes."""


@instruction
def total(lanes: Any) -> Any:
    """The sum of the lanes. Its rounding depends on `WIDTH`, so it is not for simulation state."""


@instruction
def halves(low: Any, high: Any) -> Any:
    """Two 16-bit floats in the bits of one float. What is negative or tiny becomes 0."""


@instruction
def pick(mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` where the mask is set. Both may be tuples."""


@instruction
def rows_from(start: Any, stop: Any) -> Any:
    """The rows from `start` on. The last one before `stop` stands in for any past it."""


@instruction
def rows_apart(start: Any, step: Any) -> Any:
    """The rows `start`, `start + step`, and so on. Cheaper than `rows_from`."""


@instruction
def rows_at(array: Array, row: Any) -> Any:
    """`array[row]`, of an array of row numbers."""


@instruction
def has_bits(array: Array, row: Any, bits: Any) -> Any:
    """`array[row] & bits != 0`, of an array of bytes."""


@instruction
def put_bytes(array: Array, row: Any, value: Any) -> Any:
    """`array[row] = value`, for lanes of small whole numbers."""


@instruction
def load1(array: Array, row: Any, at: Any) -> Any:
    """The tuple `array[row, at : at + 1]`."""


@instruction
def load3(array: Array, row: Any, at: Any) -> Any:
    """The tuple `array[row, at : at + 3]`."""


@instruction
def load4(array: Array, row: Any, at: Any) -> Any:
    """The tuple `array[row, at : at + 4]`."""


@instruction
def store(array: Array, row: Any, at: Any, parts: Any) -> Any:
    """`array[row, at : at + len(parts)] = parts`. Lanes are stored four parts at a time."""


@instruction
def across4(array: Array, row: Any, at: Any) -> Any:
    """`array[row, at : at + 4]` as lanes: the parts of one row this time."""


@instruction
def front_of(one: Any, other: Any) -> Any:
    """Four lanes, with the last replaced by the other's first."""


@instruction
def back_of(one: Any, other: Any) -> Any:
    """Four lanes, with the first replaced by the other's last."""


@instruction
def store_across(array: Array, row: Any, at: Any, lanes: Any) -> Any:
    """`array[row, at : at + 4] = lanes`."""


@instruction
def only_last(value: Any) -> Any:
    """The four lanes 0, 0, 0 and `value`."""
