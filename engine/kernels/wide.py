"""Numbers of about 106 bits, each a float64 and a much smaller one that is added to it.

They let `elementary` round only once, at the end. Nothing here needs a fused multiply-add.
"""

from typing import Any

from stepframe.engine.kernels.jit import helper

Wide = tuple[Any, Any]

_SPLITTER = 134217729.0  # 2 to the 27th, plus 1.


@helper
def exact_sum(a: float, b: float) -> Wide:
    """By Knuth's method."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


@helper
def halves(a: float) -> Wide:
    """Two numbers of 26 bits that add up to `a`, which must be below 1e300."""
    spread = a * _SPLITTER
    upper = spread - (spread - a)
    return upper, a - upper


@helper
def exact_product(a: float, b: float) -> Wide:
    """By Dekker's method."""
    a1, a2 = halves(a)
    b1, b2 = halves(b)
    rounded = a * b
    return rounded, ((a1 * b1 - rounded) + a1 * b2 + a2 * b1) + a2 * b2


@helper
def add(a: Wide, b: Wide) -> Wide:
    high, low = exact_sum(a[0], b[0])
    return exact_sum(high, low + (a[1] + b[1]))


@helper
def multiply(a: Wide, b: Wide) -> Wide:
    high, low = exact_product(a[0], b[0])
    return exact_sum(high, low + (a[0] * b[1] + a[1] * b[0]))


@helper
def divide(a: Wide, b: Wide) -> Wide:
    rough = a[0] / b[0]
    high, low = exact_product(rough, b[0])
    left_over = ((a[0] - high) - low) + (a[1] - rough * b[1])
    return exact_sum(rough, left_over / b[0])


@helper
def negated(a: Wide) -> Wide:
    return -a[0], -a[1]
