"""Kinds of column that particles, sprites and bodies have."""

import math
from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.color import linear_rgba
from stepframe.engine.storage.fields import (
    Family,
    Field,
    FloatField,
    IntField,
    VectorField,
    extremes,
)
from stepframe.engine.storage.pooled import RaggedField, SharedField

LARGE = 1e9
_FEW = 16
"""Up to this many numbers are quicker to check in Python than with numpy."""


def within(array: Array, what: str, low: float, high: float = LARGE) -> Array:
    """`array`, if every number in it is in [low, high]."""
    if array.size <= _FEW and all(low <= each <= high for each in array.ravel().tolist()):
        return array
    for extreme in extremes(array):
        checks.number(extreme, what, low, high)
    return array


def index_among(names: tuple[str, ...], value: Any, what: str) -> Any:
    """For a column that holds a choice. `value` is a name, or indices, as a save has them."""
    if isinstance(value, str):
        return names.index(value)
    return within(np.asarray(value), f"The index of {what}", 0, len(names) - 1)


class DoubleField(FloatField):
    dtype = np.float64


class LimitField(DoubleField):
    """Seconds, or None for no limit, which is kept as infinity."""

    def __init__(self) -> None:
        super().__init__(None, 0)

    def parse(self, value: Any) -> Array:
        array = checks.numbers(math.inf if value is None else value, self.label)
        within(array[array != math.inf], self.label, 0)
        return array


class CountField(IntField):
    """An integer with limits. None, where it is allowed, is kept as -1."""

    has_limits = True

    def __init__(self, default: int | None, high: int = 2**63 - 1, low: int = 0) -> None:
        super().__init__(default)
        self.low, self.high = -1 if default is None else low, high

    def parse(self, value: Any) -> Array:
        array = super().parse(-1 if value is None and self.low == -1 else value)
        for extreme in extremes(array):
            checks.integer(extreme, self.label, self.low, self.high)
        return array


class FiniteVectorField(VectorField):
    def own(self, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.shape == (3,) and value.dtype.kind == "f":
            x, y, z = value.tolist()
            if abs(x) + abs(y) + abs(z) <= LARGE:  # A direction that differs with each emitter.
                return np.array(value, np.float32).view(self.view)
        return super().own(value)

    def parse(self, value: Any) -> Array:
        return within(super().parse(value), f"Each part of {self.label}", -LARGE)


class PairField(Field):
    """Two numbers, or one for both."""

    shape = (2,)
    has_limits = True

    def __init__(self, default: Any, low: float = -LARGE) -> None:
        super().__init__(default)
        self.low = low

    def parse(self, value: Any) -> Array:
        array = within(super().parse(value), self.label, self.low)
        return np.repeat(array, 2) if array.ndim == 0 else array


def _colors(value: Any, what: str) -> Array:
    """(4,) for one colour, or (n, 4) for several."""
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[1] == 4:
        within(checks.numbers(value, what), f"Each part of {what}", 0, 1e30)
        within(value[:, 3], f"The alpha of {what}", 0, 1)
        return value
    parts = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(parts, (tuple, list)) and all(hasattr(each, "__len__") for each in parts):
        return np.array([linear_rgba(each, what) for each in parts])
    return np.array(linear_rgba(value, what))


class RgbaField(Field):
    """Linear red, green, blue and alpha. Also takes a name or a hex string, or a list of them."""

    shape = (4,)
    has_limits = True

    def parse(self, value: Any) -> Array:
        return _colors(value, self.label)


class CurveField(RaggedField):
    """Numbers of at least 0, evenly spaced over a life. One number stands for a level curve."""

    has_limits = True

    def __init__(self, default: Any) -> None:
        super().__init__(np.float32, default)

    def parse(self, value: Any) -> Array:
        array = within(np.atleast_1d(super().parse(value)), self.label, 0)
        if not array.size:
            raise BadValueError(f"{self.label} is empty. Give it at least one value.")
        return array


class GradientField(CurveField):
    """Colours, evenly spaced over a life. It reads as (n, 4), and the pool holds it flat."""

    item_shape = (4,)

    def convert(self, value: Any, count: int | None = None) -> Any:
        return super().parse(_colors(value, self.label).ravel()).reshape(-1, 4)


class OptionalField(SharedField):
    """A shared object or None, which is number 0."""

    def convert(self, value: Any, count: int | None = None) -> Any:
        return None if value is None else super().convert(value)

    def read(self, family: Family, at: Any) -> Any:
        return family.pools[self.index].values[family.arrays[self.index][self._one_row(at)]]

    def _write_row(self, family: Family, row: int, value: Any) -> None:
        number = 0 if value is None else family.pools[self.index].acquire(value)
        family.arrays[self.index][row] = number

    def release(self, family: Family, row: int) -> None:
        if family.arrays[self.index][row]:
            super().release(family, row)
