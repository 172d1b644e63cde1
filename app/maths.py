"""Trigonometry and powers with the same bits on every machine, which `math` and numpy do not give.

Each function takes numbers, and gives a float, or takes arrays, and gives a new one. As in numpy,
float32 gives float32, and an argument with no answer gives NaN. Results are within one unit in the
last place. `math.sqrt`, `np.sqrt`, `abs`, `round` and `%` are the same everywhere already.
"""

from stepframe.engine.maths.portable import (
    acos,
    asin,
    atan,
    atan2,
    cbrt,
    cos,
    exp,
    expm1,
    hypot,
    log,
    log1p,
    log2,
    log10,
    matmul,
    pow,
    sin,
    tan,
    tanh,
)

__all__ = [
    "acos",
    "asin",
    "atan",
    "atan2",
    "cbrt",
    "cos",
    "exp",
    "expm1",
    "hypot",
    "log",
    "log1p",
    "log2",
    "log10",
    "matmul",
    "pow",
    "sin",
    "tan",
    "tanh",
]
