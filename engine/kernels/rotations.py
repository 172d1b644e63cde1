"""Batches of quaternions. An input with one row stands for every row of the output."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Floats2
from stepframe.engine.kernels import affine, lanes
from stepframe.engine.kernels.affine import ONE, TWO, ZERO, Parts
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.lanes import pick

NO_AXIS, TOO_FAR = 1, 2
"""Why `turn_rotations` has done nothing."""

_MOST_ANGLE = np.float32(1e4)
_HALF, _OVER_PI = np.float32(0.5), np.float32(1 / np.pi)
# Pi in three parts, the first two so short that a multiple of them is exact.
_PI_A, _PI_B = np.float32(3.140625), np.float32(9.67502593994140625e-4)
_PI_C = np.float32(np.pi - 3.140625 - 9.67502593994140625e-4)
_ROUNDER = np.float32(3 * 2**22)  # Adding it leaves no bits for a fraction.
# Each term of a Taylor series over the term before it, without the angle's square. Last first.
_SINE = tuple(np.float32(-1 / (n * (n + 1))) for n in (12, 10, 8, 6, 4, 2))
_COSINE = tuple(np.float32(-1 / (n * (n + 1))) for n in (11, 9, 7, 5, 3, 1))


@helper
def _series(square: Any, c: Parts) -> Any:
    tail = ONE + square * c[2] * (ONE + square * c[1] * (ONE + square * c[0]))
    return ONE + square * c[5] * (ONE + square * c[4] * (ONE + square * c[3] * tail))


@helper
def _sine_and_cosine(angle: Any) -> Parts:
    """By Taylor series, which run on lanes and give the same bits on every CPU."""
    turns = (angle * _OVER_PI + _ROUNDER) - _ROUNDER  # The nearest whole number of half turns.
    rest = ((angle - turns * _PI_A) - turns * _PI_B) - turns * _PI_C
    is_even = turns == ((turns * _HALF + _ROUNDER) - _ROUNDER) * TWO
    sign = pick(is_even, ONE, -ONE)
    return sign * rest * _series(rest * rest, _SINE), sign * _series(rest * rest, _COSINE)


@kernel
def compose_rotations(left: Floats2, right: Floats2, out: Floats2) -> None:
    """`out = left @ right`, normalised so that repeated turns do not drift. May be in place."""
    for start in range(0, len(out), lanes.WIDTH):
        a = lanes.load4(left, lanes.rows_from(start, len(left)), 0)
        b = lanes.load4(right, lanes.rows_from(start, len(right)), 0)
        product = affine.unit4(affine.quaternion_product(a, b))
        lanes.store(out, lanes.rows_from(start, len(out)), 0, product)


@kernel
def turn_rotations(axes: Floats2, angles: Floats2, rotations: Floats2) -> int:
    """Turn `rotations` in place by `angles`, (n, 1), about `axes` of any length.

    Returns 0, or else `NO_AXIS` or `TOO_FAR`.
    """
    axis_step, angle_step = int(len(axes) > 1), int(len(angles) > 1)
    for turning in range(2):  # The first pass only checks, so that a refusal changes nothing.
        at = 0
        stop = len(rotations) if turning else max(len(axes), len(angles))
        while at < stop:
            step = int(at + lanes.WIDTH <= stop)  # The last few go one by one, in every lane.
            x, y, z = lanes.load3(axes, lanes.rows_apart(at * axis_step, step * axis_step), 0)
            (angle,) = lanes.load1(angles, lanes.rows_apart(at * angle_step, step * angle_step), 0)
            square = x * x + y * y + z * z
            if turning:
                sine, cosine = _sine_and_cosine(angle * _HALF)
                share = pick(angle == ZERO, ZERO, sine / lanes.root(square))
                turn = x * share, y * share, z * share, cosine
                rows = lanes.rows_apart(at, step)
                turned = affine.quaternion_product(turn, lanes.load4(rotations, rows, 0))
                lanes.store(rotations, rows, 0, affine.unit4(turned))
            elif lanes.any_of((square == ZERO) & (abs(angle) > ZERO)):
                return NO_AXIS
            elif lanes.any_of(abs(angle) > _MOST_ANGLE):
                return TOO_FAR
            at += lanes.WIDTH if step else 1
    return 0


@kernel
def rotate_vectors(rotations: Floats2, vectors: Floats2, out: Floats2) -> bool:
    """Returns False if a rotation is zero."""
    for i in range(len(out)):
        q = affine.load4(rotations, min(i, len(rotations) - 1), 0)
        if affine.dot4(q, q) == ZERO:
            return False
        matrix = affine.trs((ZERO, ZERO, ZERO), q, (ONE, ONE, ONE))
        vector = affine.load3(vectors, min(i, len(vectors) - 1), 0)
        affine.store3(out, i, 0, affine.apply_to_vector(matrix, vector))
    return True


@helper
def _cross(a: Parts, b: Parts) -> Parts:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def _unit_or(x: float, y: float, z: float, fallback: Parts) -> Parts:
    length = np.sqrt(x * x + y * y + z * z)
    return (x / length, y / length, z / length) if length > 1e-9 else fallback


@helper
def _any_perpendicular(back: Parts) -> Parts:
    """A unit vector across the unit vector `back`: as near to +X as can be, or else to -Z."""
    wanted = (1.0, 0.0, 0.0) if abs(back[0]) < 0.9 else (0.0, 0.0, -1.0)
    x, y, z = _cross(back, _cross(wanted, back))
    return _unit_or(x, y, z, back)


@helper
def _quaternion_of_axes(right: Parts, up: Parts, back: Parts) -> Parts:
    """The unit quaternion of the rotation matrix that has these columns."""
    xx, yx, zx = right
    xy, yy, zy = up
    xz, yz, zz = back
    # Each case is the quaternion times one of its own parts. The longest is the most exact.
    if xx + yy + zz > 0:
        x, y, z, w = zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz
    elif xx >= max(yy, zz):
        x, y, z, w = 1 + xx - yy - zz, xy + yx, xz + zx, zy - yz
    elif yy >= zz:
        x, y, z, w = xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx
    else:
        x, y, z, w = xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy
    length = np.sqrt(x * x + y * y + z * z + w * w)
    return x / length, y / length, z / length, w / length


@helper
def aimed(back: Parts, up: Parts) -> Parts:
    """The rotation whose +Z is the unit vector `back`, and whose +Y is towards `up`."""
    x, y, z = _cross(_unit_or(up[0], up[1], up[2], (0.0, 1.0, 0.0)), back)
    right = _unit_or(x, y, z, _any_perpendicular(back))
    return _quaternion_of_axes(right, _cross(back, right), back)


@kernel
def aim_rotations(positions: Floats2, targets: Floats2, ups: Floats2, out: Floats2) -> None:
    """Point -Z from each position at its target, with +Y towards up.

    A row whose position is at its target keeps its rotation. Looking along `up`, the result is
    what pitching there from the default pose would give.
    """
    for i in range(len(out)):
        px, py, pz = affine.load3(positions, i, 0)
        tx, ty, tz = affine.load3(targets, min(i, len(targets) - 1), 0)
        back = _unit_or(
            np.float64(px) - tx, np.float64(py) - ty, np.float64(pz) - tz, (0.0, 0.0, 0.0)
        )
        if back == (0.0, 0.0, 0.0):
            continue
        ux, uy, uz = affine.load3(ups, min(i, len(ups) - 1), 0)
        affine.store4(out, i, 0, aimed(back, (np.float64(ux), np.float64(uy), np.float64(uz))))
