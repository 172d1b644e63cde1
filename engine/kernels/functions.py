"""The functions of `elementary`, for Python to call by number."""

from typing import Any

from stepframe.engine.arrays import Doubles
from stepframe.engine.kernels import elementary
from stepframe.engine.kernels.jit import kernel, subroutine

SIN, COS, TAN, ASIN, ACOS, ATAN2, TANH, EXP, EXPM1 = range(9)
LOG, LOG2, LOG10, LOG1P, POW, CBRT, HYPOT = range(9, 16)


@subroutine
def _value(function: int, x: float, y: float) -> Any:
    if function == SIN:
        return elementary.sin_and_cos(x)[0]
    if function == COS:
        return elementary.sin_and_cos(x)[1]
    if function == TAN:
        return elementary.tan(x)
    if function == ASIN:
        return elementary.asin(x)
    if function == ACOS:
        return elementary.acos(x)
    if function == ATAN2:
        return elementary.atan2(x, y)
    if function == TANH:
        return elementary.tanh(x)
    if function == EXP:
        return elementary.exp(x)
    if function == EXPM1:
        return elementary.expm1(x)
    if function == LOG:
        return elementary.log_times(x, (1.0, 0.0))
    if function == LOG2:
        return elementary.log_times(x, elementary.OVER_LN_2)
    if function == LOG10:
        return elementary.log_times(x, elementary.OVER_LN_10)
    if function == LOG1P:
        return elementary.log1p(x)
    if function == POW:
        return elementary.power(x, y)
    if function == CBRT:
        return elementary.cbrt(x)
    return elementary.hypot(x, y)


@kernel
def evaluate_one(function: int, x: float, y: float) -> float:
    """A function of one argument ignores `y`."""
    value: float = _value(function, x, y)
    return value


@kernel
def evaluate_each(function: int, x: Doubles, y: Doubles) -> None:
    """In place in `x`. `y` has one number, or one for each."""
    stride = 1 if len(y) == len(x) else 0
    for i in range(len(x)):
        x[i] = _value(function, x[i], y[i * stride])
