"""How a mesh's polygons hang together, worked out for all of them at once."""

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.navigation.parts import FREE, NONE, WALL


def corners_of(polygons: Array) -> tuple[Array, Array, Array]:
    """For each corner of (p, n) padded polygons, in order: its polygon, its vertex, and the number
    of the next corner round."""
    owners, places = np.nonzero(polygons >= 0)
    following = np.arange(1, len(owners) + 1)
    is_last = places + 1 == (polygons >= 0).sum(axis=1)[owners]
    following[is_last] -= places[is_last] + 1
    return owners, polygons[owners, places].astype(np.int64), following


def turns(a: Array, b: Array) -> Array:
    """Positive where `b` points to the left of `a`, seen from above. Both are (n, 3)."""
    return a[:, 2] * b[:, 0] - a[:, 0] * b[:, 2]  # type: ignore[no-any-return]


def groups(count: int, a: Array, b: Array) -> Array:
    """Number from 0 the groups into which some pairs join `count` things."""
    leaders = np.arange(count)
    while (leaders[a] != leaders[b]).any():
        pairs = np.sort([leaders[a], leaders[b]], axis=0)
        np.minimum.at(leaders, pairs[1], pairs[0])
        while (leaders != leaders[leaders]).any():
            leaders = leaders[leaders]
    return np.unique(leaders, return_inverse=True)[1]


def runs(owners: Array, count: int) -> tuple[Array, Array]:
    """Where the run of each of `count` numbers starts and ends in a sorted array."""
    bounds = np.searchsorted(owners, np.arange(count + 1))
    return bounds[:-1], bounds[1:]


def twins_of(starts: Array, following: Array) -> Array:
    """For each side, the one between the same vertices that runs the other way, or NONE."""
    ends, numbers = starts[following], np.arange(len(starts))
    keys, wanted = starts << 32 | ends, ends << 32 | starts
    order = np.argsort(keys, kind="stable")
    twins = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where((keys[twins] == wanted) & (twins[twins] == numbers), twins, NONE)


def gates_at_vertices(polygons: Array, owners: Array, sides: Array) -> Array:
    """For each vertex, the gate of the door that touches it: FREE for none, and WALL for more."""
    gates, numbers = polygons["gate"][owners], sides["vertex"]
    found = np.full(numbers.max(initial=-1) + 1, FREE, np.int32)
    gates, numbers = gates[gates != FREE], numbers[gates != FREE]
    found[numbers] = gates
    found[numbers[found[numbers] != gates]] = WALL
    return found
