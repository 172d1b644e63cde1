"""Helpers for kernels: vectors, quaternions and 3 x 4 matrices as tuples of float32.

Each part may be lanes instead of a number, and a row may be several: see `lanes`. A matrix is its
three rows, end to end. Literals are float32, since one Python float would turn
a whole expression into float64.
"""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Floats
from stepframe.engine.kernels import lanes
from stepframe.engine.kernels.jit import helper
from stepframe.engine.kernels.lanes import any_of, pick, root

Parts = tuple[Any, ...]

load3, load4 = lanes.load3, lanes.load4
store3 = store4 = lanes.store

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
IDENTITY = (ONE, ZERO, ZERO, ZERO, ZERO, ONE, ZERO, ZERO, ZERO, ZERO, ONE, ZERO)
_NEARLY_PARALLEL = np.float32(0.9)
"""Above this cosine, `short_weight` puts a slerp within 5e-6 rad, with no trigonometry."""
_THIRD, _TENTH, _FOUR = np.float32(1 / 3), np.float32(1 / 10), np.float32(4)
_UNIT_ENOUGH = np.float32(1e-5)


@helper
def index(value: Any) -> Any:
    """Unsigned, so that numba does not look whether it counts from the end."""
    return np.uint32(value)


@helper
def single(value: Any) -> Any:
    return np.float32(value)


@helper
def load_matrix(array: Floats, row: Any) -> Parts:
    matrix: Parts = load4(array, row, 0) + load4(array, row, 4) + load4(array, row, 8)
    return matrix


@helper
def store_matrix(array: Floats, row: Any, m: Parts) -> None:
    lanes.store(array, row, 0, m)


@helper
def dot4(a: Parts, b: Parts) -> Any:
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])


@helper
def scale4(q: Parts, s: Any) -> Parts:
    return q[0] * s, q[1] * s, q[2] * s, q[3] * s


@helper
def unit4(q: Parts) -> Parts:
    return scale4(q, ONE / root(dot4(q, q)))


@helper
def short_weight(t: Any, cosine: Any) -> Any:
    """sin(t * angle) / sin(angle), by its series in 1 - cos(angle), to the second order."""
    gap, square = ONE - cosine, t * t
    second = ONE + gap * ((_FOUR - square) * _TENTH)
    return t + gap * second * (t * (ONE - square) * _THIRD)


@helper
def slerp(a: Parts, b: Parts, t: Any) -> Parts:
    """Along the short arc. The result is of about unit length: `trs` normalises it anyway."""
    stretched = (abs(dot4(a, a) - ONE) > _UNIT_ENOUGH) | (abs(dot4(b, b) - ONE) > _UNIT_ENOUGH)
    if any_of(stretched):
        a, b = pick(stretched, unit4(a), a), pick(stretched, unit4(b), b)
    cosine = dot4(a, b)
    b, cosine = scale4(b, pick(cosine < ZERO, -ONE, ONE)), abs(cosine)
    share = pick(cosine < ZERO, t, t)  # As wide as the rest.
    wide = cosine < _NEARLY_PARALLEL
    while any_of(wide):  # Keep the half of the arc that holds the answer. Twice is enough.
        middle = unit4((a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]))
        late = wide & (share + share > ONE)
        a, b = pick(late, middle, a), pick(wide & ~late, middle, b)
        share = pick(wide, share + share, share) - pick(late, ONE, ZERO)
        cosine = pick(wide, root((ONE + cosine) / TWO), cosine)
        wide = cosine < _NEARLY_PARALLEL
    u, v = short_weight(ONE - share, cosine), short_weight(share, cosine)
    return a[0] * u + b[0] * v, a[1] * u + b[1] * v, a[2] * u + b[2] * v, a[3] * u + b[3] * v


@helper
def quaternion_product(a: Parts, b: Parts) -> Parts:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] - a[0] * b[2] + a[1] * b[3] + a[2] * b[0],
        a[3] * b[2] + a[0] * b[1] - a[1] * b[0] + a[2] * b[3],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@helper
def trs(p: Parts, q: Parts, s: Parts) -> Parts:
    """The matrix that scales, rotates and then translates. `q` need not be of unit length."""
    x, y, z, w = q
    x2, y2, z2, _ = scale4(q, TWO / dot4(q, q))
    xx, yy, zz, xy, xz, yz = x * x2, y * y2, z * z2, x * y2, x * z2, y * z2
    wx, wy, wz = w * x2, w * y2, w * z2
    return (
        (ONE - (yy + zz)) * s[0], (xy - wz) * s[1], (xz + wy) * s[2], p[0],
        (xy + wz) * s[0], (ONE - (xx + zz)) * s[1], (yz - wx) * s[2], p[1],
        (xz - wy) * s[0], (yz + wx) * s[1], (ONE - (xx + yy)) * s[2], p[2],
    )  # fmt: skip


@helper
def _row_times(x: Any, y: Any, z: Any, w: Any, b: Parts) -> Parts:
    return (
        x * b[0] + y * b[4] + z * b[8],
        x * b[1] + y * b[5] + z * b[9],
        x * b[2] + y * b[6] + z * b[10],
        x * b[3] + y * b[7] + z * b[11] + w,
    )


@helper
def product(a: Parts, b: Parts) -> Parts:
    return (
        _row_times(a[0], a[1], a[2], a[3], b)
        + _row_times(a[4], a[5], a[6], a[7], b)
        + _row_times(a[8], a[9], a[10], a[11], b)
    )


@helper
def multiply_into(left: Floats, i: Any, right: Floats, j: Any, out: Floats, k: Any) -> None:
    """`out[k] = left[i] @ right[j]`, for one matrix, a row at a time. `out[k]` may be either."""
    x, y, z = lanes.across4(right, j, 0), lanes.across4(right, j, 4), lanes.across4(right, j, 8)
    for at in range(0, 12, 4):
        a, b, c, d = load4(left, i, at)
        lanes.store_across(out, k, at, (a * x + b * y) + (c * z + lanes.only_last(d)))


@helper
def apply_to_vector(m: Parts, v: Parts) -> Parts:
    return (
        m[0] * v[0] + m[1] * v[1] + m[2] * v[2],
        m[4] * v[0] + m[5] * v[1] + m[6] * v[2],
        m[8] * v[0] + m[9] * v[1] + m[10] * v[2],
    )


@helper
def apply_to_point(m: Parts, v: Parts) -> Parts:
    x, y, z = apply_to_vector(m, v)
    return x + m[3], y + m[7], z + m[11]


@helper
def determinant(m: Parts) -> Any:
    return (
        m[0] * (m[5] * m[10] - m[6] * m[9])
        - m[1] * (m[4] * m[10] - m[6] * m[8])
        + m[2] * (m[4] * m[9] - m[5] * m[8])
    )


@helper
def stretch(m: Parts) -> Any:
    """At least the most that `m` lengthens a vector, and exactly that when it has no shear."""
    xx = m[0] * m[0] + m[4] * m[4] + m[8] * m[8]
    yy = m[1] * m[1] + m[5] * m[5] + m[9] * m[9]
    zz = m[2] * m[2] + m[6] * m[6] + m[10] * m[10]
    xy = abs(m[0] * m[1] + m[4] * m[5] + m[8] * m[9])
    xz = abs(m[0] * m[2] + m[4] * m[6] + m[8] * m[10])
    yz = abs(m[1] * m[2] + m[5] * m[6] + m[9] * m[10])
    # Gershgorin's bound on the largest eigenvalue of the matrix's transpose times itself.
    x, y, z = xx + xy + xz, yy + xy + yz, zz + xz + yz
    larger = pick(x > y, x, y)
    return root(pick(larger > z, larger, z))


@helper
def is_finite(m: Parts) -> Any:
    upper = (m[0] + m[1]) + (m[2] + m[3]) + (m[4] + m[5])
    lower = (m[6] + m[7]) + (m[8] + m[9]) + (m[10] + m[11])
    return (upper + lower) * ZERO == ZERO
