"""Turning a direction into a rotation."""

import numpy as np

from stepframe.engine.arrays import Array, Doubles


def facing(direction: Array, up: Array) -> Doubles:
    """Rotation matrices (..., 3, 3) that point -Z along `direction`, with +Y towards `up`.

    Always finite: a zero direction counts as -Z, and when it lies along `up`, the result is
    what pitching there from the default pose would give.
    """
    back = _unit_or(-np.asarray(direction, np.float64), np.array([0.0, 0.0, 1.0]))
    spare = np.where(np.abs(back[..., :1]) < 0.9, (1.0, 0.0, 0.0), (0.0, 0.0, -1.0))
    spare = _unit_or(spare - back * np.sum(spare * back, axis=-1, keepdims=True), spare)
    right = _unit_or(np.cross(_unit_or(up, np.array([0.0, 1.0, 0.0])), back), spare)
    return np.stack(np.broadcast_arrays(right, np.cross(back, right), back), axis=-1)


def _unit_or(vectors: Array, fallback: Array) -> Doubles:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.where(length > 1e-9, vectors / np.maximum(length, 1e-9), fallback)
