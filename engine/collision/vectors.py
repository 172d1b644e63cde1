"""Vectors, xyzw quaternions and poses, as tuples of float64."""

import math
from typing import Any

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.kernels.jit import helper, subroutine

Vector = tuple[Any, ...]
Quaternion = tuple[Any, ...]
Pose = tuple[Vector, Quaternion, Vector]
"""Position, unit rotation and scale. In an array, they are ten numbers in that order."""

ZERO = (0.0, 0.0, 0.0)
UP = (0.0, 1.0, 0.0)
DOWN = (0.0, -1.0, 0.0)
UNTURNED = (0.0, 0.0, 0.0, 1.0)


@helper
def get(array: Array) -> Vector:
    return np.float64(array[0]), np.float64(array[1]), np.float64(array[2])


@helper
def put(array: Array, v: Vector) -> None:
    array[0], array[1], array[2] = v


@helper
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@helper
def sub(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def times(v: Vector, k: Any) -> Vector:
    return v[0] * k, v[1] * k, v[2] * k


@helper
def along(start: Vector, way: Vector, distance: Any) -> Vector:
    return start[0] + way[0] * distance, start[1] + way[1] * distance, start[2] + way[2] * distance


@helper
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def norm(v: Vector) -> Any:
    return math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])


@helper
def unit(v: Vector) -> Vector:
    """Zero stays zero."""
    length = norm(v)
    return (v[0] / length, v[1] / length, v[2] / length) if length > 0 else ZERO


@helper
def level(v: Vector) -> Vector:
    """The horizontal part."""
    return v[0], 0.0, v[2]


@helper
def least(a: Any, b: Any) -> Any:
    """One instruction, where `min` takes several in order to mind NaN."""
    return a if a < b else b


@helper
def most(a: Any, b: Any) -> Any:
    return a if a > b else b


@helper
def lowest(a: Vector, b: Vector) -> Vector:
    return least(a[0], b[0]), least(a[1], b[1]), least(a[2], b[2])


@helper
def highest(a: Vector, b: Vector) -> Vector:
    return most(a[0], b[0]), most(a[1], b[1]), most(a[2], b[2])


@helper
def plus(v: Vector, k: Any) -> Vector:
    return v[0] + k, v[1] + k, v[2] + k


@helper
def absolute(v: Vector) -> Vector:
    return abs(v[0]), abs(v[1]), abs(v[2])


@helper
def ordered(a: Vector, b: Vector) -> Any:
    """Whether no part of `a` is above that of `b`."""
    return (a[0] <= b[0]) & (a[1] <= b[1]) & (a[2] <= b[2])


@helper
def meets(box: Any, low: Vector, high: Vector) -> Any:
    """Whether a record's box, from its `low` to its `high`, overlaps another."""
    return ordered(get(box.low), high) & ordered(low, get(box.high))


@helper
def product(a: Quaternion, b: Quaternion) -> Quaternion:
    """The rotation `b`, followed by `a`."""
    x, y, z = add(cross(a[:3], b[:3]), along(times(a[:3], b[3]), b[:3], a[3]))
    return x, y, z, a[3] * b[3] - dot(a[:3], b[:3])


@helper
def inverse(q: Quaternion) -> Quaternion:
    return -q[0], -q[1], -q[2], q[3]


@helper
def normalized(q: Quaternion) -> Quaternion:
    k = 1.0 / math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3])
    return q[0] * k, q[1] * k, q[2] * k, q[3] * k


@helper
def rotated(q: Quaternion, v: Vector) -> Vector:
    twice = times(cross(q[:3], v), 2.0)
    return add(along(v, twice, q[3]), cross(q[:3], twice))


@helper
def get_rotation(array: Array) -> Quaternion:
    """From the numbers that follow a position."""
    return np.float64(array[3]), np.float64(array[4]), np.float64(array[5]), np.float64(array[6])


@helper
def put_rigid(array: Array, position: Vector, rotation: Quaternion) -> None:
    array[0], array[1], array[2] = position
    array[3], array[4], array[5], array[6] = rotation


@helper
def get_pose(array: Array) -> Pose:
    return get(array), get_rotation(array), (array[7], array[8], array[9])


@helper
def put_pose(array: Array, pose: Pose) -> None:
    put_rigid(array, pose[0], pose[1])
    array[7], array[8], array[9] = pose[2]


@subroutine
def sine_and_cosine(angle: float) -> tuple[float, float]:
    """Good to about 1e-15 within a turn. The system's differ in their last bits between CPUs."""
    halvings = 0
    while abs(angle) > 0.125 and halvings < 64:
        angle /= 2
        halvings += 1
    square = angle * angle
    sine = cosine = 1.0
    for n in range(10, 0, -2):  # Taylor's series, from the smallest term.
        sine = 1 - sine * square / (n * (n + 1))
        cosine = 1 - cosine * square / (n * (n - 1))
    sine *= angle
    for _ in range(halvings):
        sine, cosine = 2 * sine * cosine, 1 - 2 * sine * sine
    return sine, cosine
