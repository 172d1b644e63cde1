"""`world.rng`: numpy's generator, with the same numbers on every machine.

Its bits, and so `random`, `integers`, `choice` and shuffling, are the same already. But numpy's
compiler fuses `low + span * x` into one operation on ARM64, and the far tails of two distributions
come from the system's logarithm.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.maths import portable

_NORMAL_TAIL, _EXPONENTIAL_TAIL = 3.6541, 7.6971
"""Where numpy stops using its tables. One draw in 3,900 lies beyond the first."""
_NUMBERS = frozenset({float, int})


class PortableGenerator(np.random.Generator):
    """It uses the bits that numpy would. Arguments that numpy refuses are passed on to it."""

    __slots__ = ()

    def __reduce__(self) -> Any:
        return type(self), (self.bit_generator,)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        start, end = _floats(low), _floats(high)
        span = end - start
        if not _is_scale(span):
            return super().uniform(low, high, size)
        return start + span * self.random(_shape(size, span))

    def standard_normal(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        return _with_short_tail(super().standard_normal(size, dtype, out), _NORMAL_TAIL)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        mean, spread = _floats(loc), _floats(scale)
        if not _is_scale(spread):
            return super().normal(loc, scale, size)
        return mean + spread * self.standard_normal(_shape(size, mean, spread))

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        return portable.exp(self.normal(mean, sigma, size))

    def standard_exponential(
        self, size: Any = None, dtype: Any = np.float64, method: Any = "zig", out: Any = None
    ) -> Any:
        drawn = super().standard_exponential(size, dtype, method, out)
        return _with_short_tail(drawn, _EXPONENTIAL_TAIL)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        mean = _floats(scale)
        if not _is_scale(mean):
            return super().exponential(scale, size)
        return mean * self.standard_exponential(_shape(size, mean))


def _floats(value: Any) -> Any:
    """A float, or a float64 array with at least one axis."""
    if type(value) in _NUMBERS:
        return float(value)
    array = np.asarray(value).astype(np.float64, casting="same_kind", copy=False)
    return array if array.ndim else float(array)


def _is_scale(value: Any) -> bool:
    if type(value) is float:
        return 0 <= value < math.inf
    return bool(((value >= 0) & (value < math.inf)).all())


def _shape(size: Any, first: Any, second: Any = 0.0) -> Any:
    """How many to draw for these parameters."""
    if type(first) is float and type(second) is float:
        return size
    shape = np.broadcast(first, second).shape
    if size is not None and np.broadcast_shapes(size, shape) != np.broadcast_shapes(size):
        raise ValueError(f"Parameters of shape {shape} do not fit the size {size}.")
    return shape if size is None else size


def _with_short_tail(drawn: Any, tail: float) -> Any:
    """Rounds draws beyond `tail` to float32, which drops the bits in which systems differ."""
    if type(drawn) is float:
        return drawn if abs(drawn) < tail else float(np.float32(drawn))
    far = np.abs(drawn) >= tail
    drawn[far] = drawn[far].astype(np.float32)
    return drawn
