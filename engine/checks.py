"""Argument checks. Each returns the value in its plain form, or raises an error naming `what`."""

import math
import operator
from collections.abc import Collection, Iterable
from typing import Any, TypeGuard, TypeVar

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.errors import BadTypeError, BadValueError, describe

T = TypeVar("T")

ALL_LAYERS = 0xFFFFFFFF
"""The mask with all 32 layers."""


def number(
    value: Any, what: str, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number in [low, high], or in (low, high] with `above`."""
    if type(value) is float and low < value < high:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, (float, int, np.floating, np.integer)):
        raise BadTypeError(f"{what} must be a number, not {describe(value)}.")
    result = math.inf if isinstance(value, int) and value.bit_length() > 1000 else float(value)
    if not (low <= result <= high and math.isfinite(result)) or (above and result == low):
        wanted = f"a finite number{_span(low, high, above)}"
        raise BadValueError(f"{what} must be {wanted}, not {describe(value)}.")
    return result


def integer(value: Any, what: str, low: float = -math.inf, high: float = math.inf) -> int:
    """An integer in [low, high], numpy's too."""
    if type(value) is int and low <= value <= high:
        return value
    try:
        if isinstance(value, (bool, np.bool_)):
            raise TypeError
        result = operator.index(value)
    except TypeError:
        raise BadTypeError(f"{what} must be an integer, not {describe(value)}.") from None
    if not low <= result <= high:
        raise BadValueError(f"{what} must be an integer{_span(low, high, False)}, not {result}.")
    return result


def _span(low: float, high: float, above: bool) -> str:
    lower = f"above {low:.10g}" if above else f"of at least {low:.10g}"
    if high == math.inf:
        return "" if low == -math.inf else f" {lower}"
    return f" {lower} and at most {high:.10g}"


def flag(value: object, what: str) -> bool:
    """True or False."""
    if not isinstance(value, (bool, np.bool_)):
        raise BadTypeError(f"{what} must be True or False, not {describe(value)}.")
    return bool(value)


def choice(value: object, what: str, options: Collection[str]) -> str:
    """One of some strings."""
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(map(repr, options))
        raise BadValueError(f"{what} must be one of {listed}, not {describe(value)}.")
    return value


def instance(value: object, kind: type[T], what: str) -> T:
    """An instance of `kind`."""
    if not isinstance(value, kind):
        raise BadTypeError(f"{what} must be a {kind.__name__}, not {describe(value)}.")
    return value


def layer_mask(value: Any, what: str = "layer_mask") -> int:
    """A 32-bit mask, from an integer or from anything with `__index__`, such as `Layers`."""
    mask = integer(value, what)
    if mask < 0:
        raise BadValueError(
            f"{what} is {mask}, but a mask cannot be negative. "
            "To invert one, write ALL_LAYERS & ~mask."
        )
    if mask > ALL_LAYERS:
        raise BadValueError(f"{what} is {mask:#x}, but a mask has 32 bits: at most 0xffffffff.")
    return mask


def numbers(value: Any, what: str, kinds: str = "fiu") -> Array:
    """`value` as an array of one of the dtype `kinds`. May share memory with `value`."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        raise BadValueError(
            f"{what} must have rows of one length, not {describe(value)}."
        ) from None
    if array.dtype.kind not in kinds and array.size:
        wanted = "numbers" if "f" in kinds else "integers" if "i" in kinds else "True or False"
        raise BadTypeError(f"{what} must hold {wanted}, not {describe(value)}.")
    return array


def finite_floats(value: Any, what: str, *shape: int | None) -> Array:
    """A new, finite float32 array of `shape`, in which None stands for any length."""
    if type(value) is tuple and shape == (len(value),) and all(map(_fits_float32, value)):
        return np.array(value, np.float32)  # The checks below cost ten times as much.
    array = numbers(value, what)
    if array.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        layout = ", ".join("n" if length is None else str(length) for length in shape)
        raise BadValueError(f"{what} must have shape ({layout}), not {array.shape}.")
    with np.errstate(over="ignore", invalid="ignore"):
        array = np.array(array, np.float32, order="C")
    if not np.isfinite(array).all():
        raise BadValueError(f"{what} holds NaN or infinity. Give finite numbers.")
    return array


def _fits_float32(value: object) -> bool:
    return type(value) is float and -1e38 < value < 1e38


def alpha(value: Any) -> float:
    """A blend between two steps: clamped to [0, 1], with NaN as 0."""
    if isinstance(value, (float, np.floating)) and not math.isfinite(value):
        return 1.0 if value > 0 else 0.0
    return min(max(number(value, "alpha"), 0.0), 1.0)


def size(value: Any, what: str = "size", least: int = 0) -> tuple[int, int]:
    """A (width, height) in whole pixels."""
    try:
        width, height = value
    except (TypeError, ValueError):
        raise BadTypeError(f"{what} must be (width, height), not {describe(value)}.") from None
    return integer(width, f"{what}'s width", least), integer(height, f"{what}'s height", least)


def is_iterable(value: Any) -> TypeGuard[Iterable[Any]]:
    """A numpy array of no dimensions claims to be, and is not."""
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) != 0


def entity_id(entity: Any) -> int:
    if type(entity) is int:
        return entity
    if isinstance(entity, (bool, np.bool_)) or not isinstance(entity, (int, np.integer)):
        hint = " To look up a name, use world.find." if isinstance(entity, str) else ""
        raise BadTypeError(f"An entity is an integer, not {describe(entity)}.{hint}")
    return operator.index(entity)
