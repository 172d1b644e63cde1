"""Trigonometry, exponentials and logarithms in float64, with the same bits on every machine.

The system's versions differ in their last bits. These use only +, -, *, / and the square root,
which IEEE 754 fixes. Each brings its argument into a short range and sums a Taylor series there.
Zeros, infinities and NaN give what they give in C. Changing any result changes checksums.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.kernels import wide
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.kernels.wide import Wide, exact_product, exact_sum

_QUARTER_TURN = 1.5707963267948966, 6.123233995736766e-17
_HALF_TURN = 2 * _QUARTER_TURN[0], 2 * _QUARTER_TURN[1]
# The same in four parts. The first three have 33 bits, so their multiples are exact below _FAR.
_QUARTERS = 1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32
_FAR = 1e6
_TWO_OVER_PI = (
    "a2f9836e4e441529fc2757d1f534ddc0db6295993c439041fe5163abdebbc561b7246e3a424dd2e006492eea09d1"
    "921cfe1deb1cb129a73ee88235f52ebb4484e99c7026b45f7e413991d639835339f49c845f8bbdf9283b1ff897ff"
    "de05980fef2f118b5a0a6d1f6d367ecf27cb09b74f463f669e5fea2d7527bac7ebe5f17b3d0739f78a5292ea6bfb"
    "5fb11f8d5d0856033046fc7b"
)
"""The first 1,200 bits after the point."""
_DIGITS = np.array([int(_TWO_OVER_PI[at : at + 6], 16) for at in range(0, 300, 6)], np.float64)
_DIGIT = float(1 << 24)

_LN_2 = 0.6931471805601177, -1.7239444525614835e-13  # The first has 40 bits, for exact multiples.
OVER_LN_2 = 1.4426950408889634, 2.0355273740931033e-17
OVER_LN_10 = 0.4342944819032518, 1.098319650216765e-17
_TWO_THIRDS = 0.6666666666666666, 3.700743415417188e-17
_ANGLE_OF_EIGHTHS = np.array(
    [
        (0.0, 0.0),
        (0.12435499454676144, -3.1253241424539383e-18),
        (0.24497866312686414, 1.0698755618734451e-17),
        (0.35877067027057225, -2.4623815582638635e-17),
        (0.4636476090008061, 2.2698777452961687e-17),
        (0.5585993153435624, -5.4556305485916264e-18),
        (0.6435011087932844, 1.5834785051444286e-17),
        (0.7188299996216245, -2.1478388444456983e-17),
        (0.7853981633974483, 3.061616997868383e-17),
    ]
)
"""atan(k / 8), as wide numbers."""

_TINY = 1e-9
"""Below this, an odd function such as the sine rounds to its argument."""
_SCALE_BITS = 600
_SCALE = float(1 << _SCALE_BITS)
"""It brings a number from either end of the range to where its square fits."""
_LARGE, _SMALL = 1e140, 1e-140

# The later coefficients of each series, the last first.
_SINE = tuple((1 if n % 4 == 1 else -1) / math.factorial(n) for n in range(17, 2, -2))
_COSINE = tuple((1 if n % 4 == 0 else -1) / math.factorial(n) for n in range(18, 3, -2))
_ARCTANGENT = tuple((1 if n % 4 == 1 else -1) / n for n in range(15, 2, -2))
_EXPONENTIAL = tuple(1 / math.factorial(n) for n in range(14, 2, -1))
_LOGARITHM = tuple(2 / n for n in range(27, 4, -2))


@helper
def _series(x: float, coefficients: Any) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


@helper
def _two_to_the(power: int) -> Any:
    """For powers from -1022 to 1023."""
    return np.int64((power + 1023) << 52).view(np.float64)


@helper
def _is_negative(x: float) -> Any:
    """Also true of -0.0."""
    return np.float64(x).view(np.int64) < 0


@subroutine
def _far_quarters(angle: float) -> tuple[Any, Any, Any]:
    """`_quarters` for a large angle: its product with 2 / pi, a digit at a time and modulo 4."""
    total = 0.0, 0.0
    for digit in _DIGITS:
        angle /= _DIGIT
        if abs(angle) < _LARGE:  # Otherwise the product is a multiple of 4.
            for half in wide.halves(angle):
                part = half * digit
                total = wide.add(total, (part - 4 * np.rint(part / 4), 0.0))
    count = np.rint(total[0])
    rest = wide.multiply(exact_sum(total[0] - count, total[1]), _QUARTER_TURN)
    return int(count), rest[0], rest[1]


@helper
def _quarters(angle: float) -> tuple[Any, Any, Any]:
    """The nearest whole number of quarter turns, and the two parts of what is left."""
    if abs(angle) > _FAR:
        return _far_quarters(angle)
    count = np.rint(angle * (2 / math.pi))
    high, first = exact_sum(angle - count * _QUARTERS[0], -count * _QUARTERS[1])
    high, second = exact_sum(high, -count * _QUARTERS[2])
    high, low = exact_sum(high, (first + second) - count * _QUARTERS[3])
    return int(count), high, low


@subroutine
def _sine_and_cosine(angle: float) -> tuple[Wide, Wide]:
    if abs(angle) < _TINY:
        return (angle, 0.0), (1.0, 0.0)
    if not abs(angle) < math.inf:
        return (math.nan, 0.0), (math.nan, 0.0)
    count, x, low = _quarters(angle)
    square = x * x
    rough = 1 - square / 2
    sine = exact_sum(x, x * square * _series(square, _SINE) + low * rough)
    later_terms = square * square * _series(square, _COSINE) - x * low
    cosine = exact_sum(rough, ((1 - rough) - square / 2) + later_terms)
    if count & 1:
        sine, cosine = cosine, wide.negated(sine)
    if count & 2:
        sine, cosine = wide.negated(sine), wide.negated(cosine)
    return sine, cosine


@helper
def sin_and_cos(angle: float) -> tuple[float, float]:
    sine, cosine = _sine_and_cosine(np.float64(angle))
    return sine[0], cosine[0]


@helper
def tan(angle: float) -> Any:
    sine, cosine = _sine_and_cosine(angle)
    return sine[0] if abs(angle) < _TINY else wide.divide(sine, cosine)[0]


@subroutine
def _direction(y: Wide, x: Wide, backwards: bool) -> Any:
    """The angle of (x, y), or of (-x, y) if `backwards`. Neither is negative, nor are both 0."""
    steep = y[0] > x[0]
    slope = wide.divide(x, y) if steep else wide.divide(y, x)
    eighths = int(slope[0] * 8 + 0.5)
    # The tangent of the angle from that many eighths to the slope is at most 1 / 16.
    above = exact_sum(slope[0] - eighths / 8, slope[1])
    rest, low = wide.divide(above, exact_sum(1.0, slope[0] * (eighths / 8)))
    low += rest * (rest * rest) * _series(rest * rest, _ARCTANGENT)
    angle = wide.add((_ANGLE_OF_EIGHTHS[eighths, 0], _ANGLE_OF_EIGHTHS[eighths, 1]), (rest, low))
    if steep:
        angle = wide.add(_QUARTER_TURN, wide.negated(angle))
    if backwards:
        angle = wide.add(_HALF_TURN, wide.negated(angle))
    return angle[0]


@subroutine
def atan2(y: float, x: float) -> Any:
    if x != x or y != y:
        return math.nan
    up, along = abs(y), abs(x)
    larger = max(up, along)
    if larger == math.inf:
        up, along = 1.0 * (up == larger), 1.0 * (along == larger)
    elif larger == 0:
        along = 1.0
    if up < along * _TINY and not _is_negative(x):
        angle = up / along
    else:
        scale = 1 / _SCALE if _LARGE < larger < math.inf else _SCALE if larger < _SMALL else 1.0
        angle = _direction((up * scale, 0.0), (along * scale, 0.0), _is_negative(x))
    return -angle if _is_negative(y) else angle


@subroutine
def _other_side(x: float) -> Wide:
    """The square root of 1 - x x."""
    square = wide.add((1.0, 0.0), wide.negated(exact_product(x, x)))
    root = np.sqrt(square[0])
    high, low = exact_product(root, root)
    return root, ((square[0] - high) - low + square[1]) / (2 * root) if root else 0.0


@helper
def asin(x: float) -> Any:
    if not _TINY < abs(x) <= 1:
        return x if abs(x) < 1 else math.nan
    angle = _direction((abs(x), 0.0), _other_side(x), False)
    return -angle if x < 0 else angle


@helper
def acos(x: float) -> Any:
    return _direction(_other_side(x), (abs(x), 0.0), x < 0) if abs(x) <= 1 else math.nan


@helper
def _doublings(x: Wide) -> tuple[int, Wide]:
    """k and m such that the exponential of x is (1 + m) times 2 to the k. |x| is at most 750."""
    count = np.rint(x[0] * OVER_LN_2[0])
    rest, low = exact_sum(x[0] - count * _LN_2[0], x[1] - count * _LN_2[1])
    square = rest * rest
    later_terms = square * rest * _series(rest, _EXPONENTIAL) + low * (1 + rest)
    high, low = exact_sum(rest, square / 2)
    return int(count), (high, low + later_terms)


@subroutine
def _exp(x: Wide) -> Any:
    if not abs(x[0]) < 750:
        return math.inf if x[0] > 0 else 0.0 if x[0] < 0 else math.nan
    count, excess = _doublings(x)
    high, low = exact_sum(1.0, excess[0])
    # In two steps, since the result may fit where 2 to the count does not.
    return (high + (low + excess[1])) * _two_to_the(count >> 1) * _two_to_the(count - (count >> 1))


@helper
def exp(x: float) -> Any:
    return _exp((x, 0.0))


@subroutine
def _expm1(x: float) -> Wide:
    count, excess = _doublings((x, 0.0))
    scale = _two_to_the(count)
    return wide.add(exact_sum(scale, -1.0), (excess[0] * scale, excess[1] * scale))


@helper
def expm1(x: float) -> Any:
    if not abs(x) < 50:
        return exp(x) - 1
    return _expm1(x)[0] if x else x


@helper
def tanh(x: float) -> Any:
    if not _TINY < abs(x) < 25:
        return 1.0 if x > 1 else -1.0 if x < -1 else x
    excess = _expm1(2 * x)
    return wide.divide(excess, wide.add(excess, (2.0, 0.0)))[0]


@subroutine
def _log(x: float) -> Wide:
    """Of a finite number above 0, to about 64 bits, which `power` needs."""
    exponent = 0
    if x < _SMALL:  # It may be subnormal.
        x *= _SCALE
        exponent = -_SCALE_BITS
    bits = np.float64(x).view(np.int64)
    exponent += (bits >> 52) - 1023
    fraction = np.int64((bits & ((1 << 52) - 1)) | (1023 << 52)).view(np.float64)
    if fraction > 1.4142:
        fraction /= 2
        exponent += 1
    # The logarithm of (1 + s) / (1 - s) is twice the sum of the odd powers of s, each over its own.
    s = wide.divide((fraction - 1, 0.0), exact_sum(fraction, 1.0))
    square = wide.multiply(s, s)
    factor = wide.add(_TWO_THIRDS, (square[0] * _series(square[0], _LOGARITHM), 0.0))
    total = wide.multiply(s, wide.add((2.0, 0.0), wide.multiply(square, factor)))
    return wide.add(exact_sum(exponent * _LN_2[0], exponent * _LN_2[1]), total)


@subroutine
def log_times(x: float, factor: Wide) -> Any:
    if not 0 < x < math.inf:
        return -math.inf if x == 0 else x if x > 0 else math.nan
    return wide.multiply(_log(x), factor)[0]


@helper
def log1p(x: float) -> Any:
    high, low = exact_sum(1.0, x)
    if not 0 < high < math.inf:
        return log_times(high, (1.0, 0.0))
    share = low / high
    return wide.add(_log(high), (share, -share * share / 2))[0] if x else x


@subroutine
def power(x: float, y: float) -> Any:
    if y == 0 or x == 1:
        return 1.0
    size = abs(x)
    is_whole = np.rint(y) == y
    if x != x or y != y or (-math.inf < x < 0 and not is_whole):
        return math.nan
    if size == 1:
        result = 1.0
    elif size == 0 or size == math.inf or abs(y) > _LARGE:
        result = math.inf if (size > 1) == (y > 0) else 0.0
    elif y == 2:
        result = size * size
    else:
        result = _exp(wide.multiply(_log(size), (y, 0.0)))
    is_odd = is_whole and np.rint(y / 2) != y / 2
    return -result if is_odd and _is_negative(x) else result


@helper
def cbrt(x: float) -> Any:
    if not 0 < abs(x) < math.inf:
        return x
    root = _exp(wide.multiply(_log(abs(x)), (_TWO_THIRDS[0] / 2, _TWO_THIRDS[1] / 2)))
    return -root if x < 0 else root


@helper
def hypot(x: float, y: float) -> Any:
    if abs(x) == math.inf or abs(y) == math.inf:
        return math.inf
    larger = max(abs(x), abs(y))
    scale = 1 / _SCALE if larger > _LARGE else _SCALE if larger < _SMALL else 1.0
    x *= scale
    y *= scale
    return np.sqrt(wide.add(exact_product(x, x), exact_product(y, y))[0]) / scale
