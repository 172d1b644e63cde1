"""Finding the space of an observation, and making a value a member of a space."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from stepframe.engine import checks
from stepframe.engine.arrays import Array
from stepframe.engine.errors import BadTypeError, BadValueError, describe

OBSERVATION = "The observation"

_LARGEST = float(np.finfo(np.float32).max)
"""In place of infinity, of which Gymnasium's checker warns."""
_ARRAY_SPACES = spaces.Box, spaces.Discrete, spaces.MultiBinary, spaces.MultiDiscrete


def space_of(value: Any, what: str = OBSERVATION, batch: tuple[int, ...] = ()) -> spaces.Space[Any]:
    """A `Dict` for a dict, and else a `Box`: of bytes for bytes, and of float32 for other numbers.

    `batch` is the leading shape of a value that is for many agents. The space is of one.
    """
    if isinstance(value, Mapping) and value:
        parts = [(key, space_of(part, f"{what}[{key!r}]", batch)) for key, part in value.items()]
        return spaces.Dict(parts)
    array = _array(value, what)
    if array.shape[: len(batch)] != batch or not array.size:
        rows = f"a row for each of the {batch[0]} agents" if batch else "at least one number"
        raise BadValueError(f"{what} has shape {array.shape}, but it needs {rows}.")
    shape = array.shape[len(batch) :] or (1,)
    if array.dtype == np.uint8:
        return spaces.Box(0, 255, shape, np.uint8)
    return spaces.Box(-_LARGEST, _LARGEST, shape, np.float32)


def check_space(space: Any, what: str) -> spaces.Space[Any]:
    if not isinstance(space, spaces.Space):
        raise BadTypeError(f"{what} must be one of gymnasium.spaces, not {describe(space)}.")
    return space


def fitted(
    value: Any, space: spaces.Space[Any], what: str = OBSERVATION, batch: tuple[int, ...] = ()
) -> Any:
    """A finite copy of `value`, with the space's shape and dtype. Bounds are not checked.

    It must be a copy, since `observe` may return a view of a column, which the next step changes.
    """
    if isinstance(space, _ARRAY_SPACES):
        return _fitted_array(value, space, what, batch)
    if isinstance(space, spaces.Dict):
        if not isinstance(value, Mapping) or value.keys() != space.spaces.keys():
            got = list(value) if isinstance(value, Mapping) else describe(value)
            raise BadValueError(f"{what} must be a dict with the keys {list(space)}, not {got}.")
        return {key: fitted(value[key], space[key], f"{what}[{key!r}]", batch) for key in space}
    if isinstance(space, spaces.Tuple):
        if not isinstance(value, (list, tuple)) or len(value) != len(space):
            raise BadValueError(f"{what} must have {len(space)} parts, not {describe(value)}.")
        return tuple(fitted(part, space[i], f"{what}[{i}]", batch) for i, part in enumerate(value))
    return value


def _array(value: Any, what: str) -> Array:
    try:
        return checks.numbers(value, what, "fiub")
    except BadValueError:
        raise BadValueError(
            f"{what} has parts of different shapes. Join them with np.hstack, or give a dict."
        ) from None


def _fitted_array(value: Any, space: Any, what: str, batch: tuple[int, ...]) -> Any:
    given, shape = _array(value, what), batch + space.shape
    if given.shape != shape and (given.shape, space.shape) != (batch, (1,)):
        raise BadValueError(f"{what} has shape {given.shape}, but its space needs {shape}.")
    if given.dtype == space.dtype:
        array = given.copy()
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            array = given.astype(space.dtype)
    if array.dtype.kind == "f":
        check_finite(array, what)
    elif given.dtype != space.dtype and not np.array_equal(array, given):
        raise BadValueError(f"{what} must hold whole numbers that fit {space.dtype}, as its space.")
    return array.reshape(shape)[()]


def check_finite(array: Array, what: str) -> None:
    finite = np.isfinite(array)
    if np.count_nonzero(finite) != array.size:
        index = np.argwhere(~finite)[0].tolist()
        if np.isnan(array[tuple(index)]):
            raise BadValueError(f"{what} has NaN at {index}. Look for a division by zero.")
        raise BadValueError(
            f"{what} has infinity at {index}. Clip it. A ray that misses is infinitely long, "
            "except in RayFan.fractions."
        )
