"""Nearest neighbours and close pairs, among arrays of points. Nothing is kept between calls."""

import math

import numpy as np
from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Longs
from stepframe.engine.errors import BadValueError
from stepframe.engine.kernels.neighbours import (
    INDEX,
    Found,
    PointTree,
    Search,
    Waiting,
    find_nearest,
    find_pairs,
    number_points,
    plant_tree,
)

MAX_RESULTS = 50_000_000
"""Pairs or neighbours from one call. More is surely a slip, and would take gigabytes."""
_LARGEST = 1e100  # Of a coordinate, so that no squared distance overflows.


def nearest(
    points: ArrayLike,
    others: ArrayLike | None = None,
    *,
    k: int | None = None,
    within: float = math.inf,
) -> tuple[Longs, Doubles]:
    """For each of (n, 3) or (n, 2) `points`, the index and distance of the nearest of `others`.

    Without `others`, each gets the nearest of the other `points`. Both results have shape (n,),
    or with `k` they are (n, k), nearest first. A tie goes to the lower index. Where nothing is
    left `within` that distance, the index is -1 and the distance is infinite.
    """
    queries, targets = _both(points, others, "nearest")
    most = MAX_RESULTS // max(len(queries), 1)
    shape = len(queries), 1 if k is None else checks.integer(k, "nearest's k", 1, most)
    reach = _squared(within, "nearest's within")
    indices, squares = found = Found(np.full(shape, -1, np.int64), np.full(shape, reach))
    if len(queries) and len(targets):
        waiting = Waiting(np.empty(len(targets) + 1, np.int32), np.empty(len(targets) + 1))
        is_own = others is None
        find_nearest(_tree(targets, is_whole=is_own), queries, is_own, waiting, found)
    distances = np.where(indices < 0, math.inf, np.sqrt(squares))
    return (indices[:, 0], distances[:, 0]) if k is None else (indices, distances)


def pairs_within(points: ArrayLike, distance: float, others: ArrayLike | None = None) -> Longs:
    """(m, 2): the indices (i, j) of each two of (n, 3) or (n, 2) `points` at most `distance` apart.

    Each pair comes once, with i < j. With `others`, i is one of `points` and j one of `others`.
    Rows are sorted by i and then by j.
    """
    firsts, seconds = _both(points, others, "pairs_within")
    reach = _squared(distance, "pairs_within's distance")
    if not (len(firsts) and len(seconds)):
        return np.zeros((0, 2), np.int64)
    is_own, total = others is None, len(firsts) + len(seconds)
    tree = _tree(firsts)
    search = tree, tree if is_own else _tree(seconds), Search(reach, is_own, MAX_RESULTS)
    waiting = np.empty((2 * total, 2), np.int32)
    pairs = np.empty((8 * total, 2), np.int32)
    count = find_pairs(*search, waiting, pairs)
    if count > MAX_RESULTS:
        raise BadValueError(
            f"More than {MAX_RESULTS:,} pairs of points are within {distance:g} of each other. "
            "Lower the distance, or use sf.nearest with a k."
        )
    if count >= len(pairs):
        pairs = np.empty((count + 1, 2), np.int32)
        find_pairs(*search, waiting, pairs)
    return _sorted(pairs[:count], is_own)


def _sorted(pairs: Array, is_own: bool) -> Longs:
    first, second = pairs.T
    if is_own:
        first, second = np.minimum(first, second), np.maximum(first, second)
    keys = first.astype(np.int64) << 32 | second
    keys.sort()
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)


def _both(points: ArrayLike, others: ArrayLike | None, call: str) -> tuple[Doubles, Doubles]:
    """Both sets as the kernels take them. Without `others`, they are one array."""
    first, shape = _numbered(points, f"{call}'s points")
    if others is None:
        return first, first
    second, other_shape = _numbered(others, f"{call}'s others")
    if len(first) and len(second) and shape[1] != other_shape[1]:
        raise BadValueError(
            f"{call}'s points have shape {shape}, but its others have {other_shape}. "
            "Give both in 2D, or both in 3D."
        )
    return first, second


def _numbered(given: ArrayLike, what: str) -> tuple[Doubles, tuple[int, ...]]:
    """The points as the kernels take them, and the shape that they were given in."""
    array = checks.numbers(given, what)
    if array.shape == (0,):
        array = np.zeros((0, 3))
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise BadValueError(f"{what} must have shape (n, 3) or (n, 2), not {array.shape}.")
    numbered = np.empty((len(array), INDEX + 1))
    if (bad := number_points(np.array(array, np.float64, order="C"), _LARGEST, numbered)) >= 0:
        raise BadValueError(
            f"{what} have {array[bad].tolist()} at index {bad}. "
            f"Give finite numbers, none beyond {_LARGEST:g}."
        )
    return numbered, array.shape


def _squared(distance: float, what: str) -> float:
    """The greatest square whose root is at most `distance`.

    So a point is within the very distance that `nearest` gave for it, whatever the rounding.
    """
    if isinstance(distance, (float, np.floating)) and distance == math.inf:
        return math.inf
    length = min(checks.number(distance, what, 0), 4 * _LARGEST)
    square = length * length
    while math.sqrt(greater := math.nextafter(square, math.inf)) <= length:
        square = greater
    return square


def _tree(points: Doubles, *, is_whole: bool = False) -> PointTree:
    """It sorts `points` in place, as it is searched, or with `is_whole` at once."""
    most = 2 * len(points)
    nodes, boxes = np.empty((most, 4), np.int32), np.empty((most, 8))
    tree = PointTree(points, nodes, boxes, np.empty_like(points), np.empty(1, np.int32))
    plant_tree(tree, is_whole)
    return tree
