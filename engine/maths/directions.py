"""Products and turns of float64 vectors, (3,) or (n, 3), with the same bits on every CPU."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Doubles

_NEXT, _AFTER_NEXT = np.array([1, 2, 0]), np.array([2, 0, 1])
_OPPOSITE = 1e-6
"""Radians from opposite, within which float32 directions no longer say which way to turn."""


def dot_product(a: Doubles, b: Doubles) -> Any:
    parts = (a * b).T  # Unpacking an array takes longer than indexing it.
    return parts[0] + parts[1] + parts[2]


def length(vectors: Doubles) -> Any:
    return np.sqrt(dot_product(vectors, vectors))


def cross(a: Doubles, b: Doubles) -> Doubles:
    """`np.cross` takes five times as long for one pair."""
    ahead = a.take(_NEXT, -1) * b.take(_AFTER_NEXT, -1)
    product: Doubles = ahead - a.take(_AFTER_NEXT, -1) * b.take(_NEXT, -1)
    return product


def turn_between(start: Doubles, end: Doubles) -> Doubles:
    """The unit quaternions, xyzw, that `Quat.from_to` describes."""
    a, b = _unit(start), _unit(end)
    # Half the angle lies between a direction and the bisector, which avoids 1 + cos near pi.
    middle = a + b
    turn = np.concatenate([cross(a, middle), dot_product(middle, middle)[..., None] / 2], axis=-1)
    is_near = length(middle) < _OPPOSITE
    if is_near.any():
        across = np.where(np.abs(a[..., 1:2]) < 1 - _OPPOSITE, (0.0, 1.0, 0.0), (1.0, 0.0, 0.0))
        turn[..., :3] = np.where(is_near[..., None], cross(a, cross(across, a)), turn[..., :3])
    turn = np.where(a.any(-1, keepdims=True) & b.any(-1, keepdims=True), turn, (0.0, 0.0, 0.0, 1.0))
    unit: Doubles = turn / np.sqrt(np.square(turn).sum(axis=-1, keepdims=True))
    return unit


def _unit(vectors: Doubles) -> Doubles:
    size = length(vectors)[..., None]
    unit: Doubles = vectors / np.where(size > 0, size, 1)
    return unit
