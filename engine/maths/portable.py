"""`sf.maths`: `kernels.elementary` for numbers and arrays, and a matrix product."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError
from stepframe.engine.kernels import functions
from stepframe.engine.kernels.functions import evaluate_each, evaluate_one

_NUMBERS = frozenset({float, int, np.float64})


def _evaluate(name: str, function: int, x: Any, y: Any = 0.0) -> Any:
    if type(x) is float and type(y) is float:
        return evaluate_one(function, x, y)
    if type(x) in _NUMBERS and type(y) in _NUMBERS:
        return evaluate_one(function, _as_float(x), _as_float(y))
    first, second = (checks.numbers(each, f"What {name} is given") for each in (x, y))
    if not first.ndim and not second.ndim:
        return evaluate_one(function, float(first), float(second))
    try:
        out = np.empty(np.broadcast(first, second).shape)
    except ValueError:
        raise BadValueError(
            f"{name} got arrays of shapes {first.shape} and {second.shape}, which do not "
            "broadcast. Give them one shape, or give a number for one."
        ) from None
    out[...] = first
    others = np.empty(out.shape if second.ndim else 1)
    others[...] = second
    evaluate_each(function, out.reshape(-1), others.reshape(-1))
    if all(each.dtype == np.float32 for each in (first, second) if each.ndim):
        with np.errstate(over="ignore"):
            return out.astype(np.float32)
    return out


def _as_float(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return np.inf if number > 0 else -np.inf


def sin(angle: ArrayLike) -> Any:
    """The sine of an angle in radians."""
    return _evaluate("sin", functions.SIN, angle)


def cos(angle: ArrayLike) -> Any:
    """The cosine of an angle in radians."""
    return _evaluate("cos", functions.COS, angle)


def tan(angle: ArrayLike) -> Any:
    """The tangent of an angle in radians."""
    return _evaluate("tan", functions.TAN, angle)


def asin(x: ArrayLike) -> Any:
    """The angle from -pi / 2 to pi / 2 whose sine is `x`."""
    return _evaluate("asin", functions.ASIN, x)


def acos(x: ArrayLike) -> Any:
    """The angle from 0 to pi whose cosine is `x`."""
    return _evaluate("acos", functions.ACOS, x)


def atan(x: ArrayLike) -> Any:
    """The angle from -pi / 2 to pi / 2 whose tangent is `x`."""
    return _evaluate("atan", functions.ATAN2, x, 1.0)


def atan2(y: ArrayLike, x: ArrayLike) -> Any:
    """The angle of the point (x, y), from -pi to pi."""
    return _evaluate("atan2", functions.ATAN2, y, x)


def tanh(x: ArrayLike) -> Any:
    """The hyperbolic tangent."""
    return _evaluate("tanh", functions.TANH, x)


def exp(x: ArrayLike) -> Any:
    """e to the power `x`."""
    return _evaluate("exp", functions.EXP, x)


def expm1(x: ArrayLike) -> Any:
    """`exp(x) - 1`, without losing digits near 0."""
    return _evaluate("expm1", functions.EXPM1, x)


def log(x: ArrayLike) -> Any:
    """The natural logarithm."""
    return _evaluate("log", functions.LOG, x)


def log2(x: ArrayLike) -> Any:
    """The logarithm to base 2."""
    return _evaluate("log2", functions.LOG2, x)


def log10(x: ArrayLike) -> Any:
    """The logarithm to base 10."""
    return _evaluate("log10", functions.LOG10, x)


def log1p(x: ArrayLike) -> Any:
    """`log(1 + x)`, without losing digits near 0."""
    return _evaluate("log1p", functions.LOG1P, x)


def pow(x: ArrayLike, y: ArrayLike) -> Any:
    """`x` to the power `y`. Python's `**` and numpy's call the system for this."""
    return _evaluate("pow", functions.POW, x, y)


def cbrt(x: ArrayLike) -> Any:
    """The cube root."""
    return _evaluate("cbrt", functions.CBRT, x)


def hypot(x: ArrayLike, y: ArrayLike) -> Any:
    """The length of (x, y)."""
    return _evaluate("hypot", functions.HYPOT, x, y)


def matmul(a: ArrayLike, b: ArrayLike) -> Any:
    """`a @ b` for vectors, small matrices and stacks of them. numpy's depends on the processor."""
    left, right = (checks.numbers(each, "What matmul is given") for each in (a, b))
    if left.shape == right.shape == (3,):  # The commonest, a dot product, is worth a short way.
        x, y, z = left * right
        return x + y + z
    rows = left[None] if left.ndim == 1 else left
    columns = right[:, None] if right.ndim == 1 else right
    try:
        if not left.ndim or not right.ndim or rows.shape[-1] != columns.shape[-2]:
            raise ValueError
        total = (rows[..., :1, None] * columns[..., None, :1, :]).sum(axis=-2)
    except ValueError:
        raise BadValueError(
            f"Arrays of shapes {left.shape} and {right.shape} have no matrix product. The last "
            "length of the first must be the number of rows of the second."
        ) from None
    for k in range(1, rows.shape[-1]):
        total += rows[..., k : k + 1] * columns[..., k : k + 1, :]
    if left.ndim == 1:
        total = total[..., 0, :]
    return (total[..., 0] if right.ndim == 1 else total)[()]
