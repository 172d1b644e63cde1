"""Turns each of glTF's primitive modes into a list of points, lines or triangles."""

from collections.abc import Callable

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.assets.mesh import Mode


def _points(order: Array) -> Array:
    return order.reshape(-1, 1)


def _lines(order: Array) -> Array:
    return order[: len(order) // 2 * 2].reshape(-1, 2)


def _line_loop(order: Array) -> Array:
    return np.column_stack([order, np.roll(order, -1)])


def _line_strip(order: Array) -> Array:
    return np.column_stack([order[:-1], order[1:]])


def _triangles(order: Array) -> Array:
    return order[: len(order) // 3 * 3].reshape(-1, 3)


def _triangle_strip(order: Array) -> Array:
    triangles = np.column_stack([order[:-2], order[1:-1], order[2:]])
    triangles[1::2] = triangles[1::2, (0, 2, 1)]  # Every other one would face backwards.
    return triangles


def _triangle_fan(order: Array) -> Array:
    return np.column_stack([order[1:-1], order[2:], np.repeat(order[:1], len(order[2:]))])


MODES: dict[int, tuple[Mode, Callable[[Array], Array]]] = {
    0: ("points", _points),
    1: ("lines", _lines),
    2: ("lines", _line_loop),
    3: ("lines", _line_strip),
    4: ("triangles", _triangles),
    5: ("triangles", _triangle_strip),
    6: ("triangles", _triangle_fan),
}
"""For each mode, what it draws, and a function from vertex order to a row of indices for each."""
