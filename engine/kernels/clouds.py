"""Putting clouds of particles, which are packed as squares already, into few sorted draw calls.

A cloud may be drawn out of its turn wherever that cannot show: ahead of those that it does not
overlap on the screen, and, if it adds light, ahead of others that do.
"""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import (
    Bools,
    Doubles,
    Doubles2,
    Floats,
    Floats2,
    Ints,
    Ints2,
    Ints3,
    Longs,
    Longs2,
)
from stepframe.engine.kernels import blocks, lanes
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.quads import Quads

GRID = 64
"""Overlap is judged on a grid over the screen, with this many cells each way."""
_SIZE, _X, _Y, _Z = 0, 3, 7, 11  # Where a particle's instance has its width and its position.
_ANY, _COVERING = range(2)  # The layers of a grid: all clouds, and those that are not additive.
RADIX = 256
_DIGITS = 3
"""Depths are sorted by this many digits, which is as fine as their floats are."""
_FEW = 48
"""Up to this many particles, sorting by insertion beats sorting by digits."""
_LOOK_BACK = 64
"""The most draw calls that are searched for one to join, which keeps the work linear."""


class Clouds(NamedTuple):
    """Each cloud's first row among `instances`, and the row after its last."""

    starts: Longs
    stops: Longs
    instances: Floats2


class Candidates(NamedTuple):
    """What decides the draw calls, for clouds that are sorted from far to near."""

    looks: Longs
    """Only clouds with the same number can share a call."""
    additive: Bools
    stages: Longs
    """Ascending. Something else is drawn between two stages."""
    cells: Ints2
    """(n, 4): the first column of the grid and the one after the last, and likewise its rows."""


@helper
def _ball(clouds: Clouds, cloud: Any) -> Any:
    """The middle and the radius of a ball that holds all of a cloud's squares."""
    rows = clouds.instances
    x0 = y0 = z0 = np.float32(np.inf)
    x1 = y1 = z1 = -np.float32(np.inf)
    size = np.float32(0)
    for i in range(np.uint64(clouds.starts[cloud]), np.uint64(clouds.stops[cloud])):
        x, y, z = rows[i, _X], rows[i, _Y], rows[i, _Z]
        x0, y0, z0 = min(x0, x), min(y0, y), min(z0, z)
        x1, y1, z1 = max(x1, x), max(y1, y), max(z1, z)
        size = max(size, abs(rows[i, _SIZE]))
    diagonal = np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2 + (z1 - z0) ** 2)
    return ((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2), diagonal / 2 + 0.71 * size


@helper
def _clip_range(to_clip: Doubles, axis: int, middle: Any, radius: Any) -> Any:
    """The least and the greatest of one clip coordinate, over a ball."""
    x, y, z = to_clip[axis, 0], to_clip[axis, 1], to_clip[axis, 2]
    value = x * middle[0] + y * middle[1] + z * middle[2] + to_clip[axis, 3]
    reach = radius * np.sqrt(x * x + y * y + z * z)
    return value - reach, value + reach


@kernel
def cover_cells(clouds: Clouds, to_clip: Doubles2, cells: Ints2) -> None:
    """Narrow each cloud's `cells`, which must be the whole grid, to those that it may cover."""
    for cloud in range(len(cells)):
        middle, radius = _ball(clouds, cloud)
        near, far = _clip_range(to_clip, 3, middle, radius)
        if far < 0:  # It is behind the camera.
            cells[cloud, 1] = 0
        if not (near > 0 and far < np.inf):
            continue
        for axis in range(2):
            low, high = _clip_range(to_clip, axis, middle, radius)
            least = (min(low / near, low / far) + 1) * (GRID / 2)
            most = (max(high / near, high / far) + 1) * (GRID / 2) + 1
            if least <= most:  # Neither is NaN.
                cells[cloud, 2 * axis] = int(min(max(least, 0.0), GRID))
                cells[cloud, 2 * axis + 1] = int(min(max(most, 0.0), GRID))


@kernel
def assign_batches(candidates: Candidates, grid: Ints3, batch_looks: Longs, batches: Longs) -> None:
    """Give each cloud the first draw call of its look that keeps the picture the same.

    Calls are numbered in drawing order, and within one the clouds keep their order. `grid` is
    (2, GRID, GRID) zeros, and gets the last call in each cell. `batch_looks` is (n,) scratch.
    """
    count = first_of_stage = 0
    for cloud in range(len(batches)):
        if cloud and candidates.stages[cloud] != candidates.stages[cloud - 1]:
            first_of_stage = count
        columns = np.uint64(candidates.cells[cloud, 0]), np.uint64(candidates.cells[cloud, 1])
        lines = np.uint64(candidates.cells[cloud, 2]), np.uint64(candidates.cells[cloud, 3])
        beneath = _COVERING if candidates.additive[cloud] else _ANY
        batch = max(first_of_stage, count - _LOOK_BACK)
        for y in range(lines[0], lines[1]):
            for x in range(columns[0], columns[1]):
                batch = max(batch, grid[beneath, y, x])
        while batch < count and batch_looks[batch] != candidates.looks[cloud]:
            batch += 1
        count = max(count, batch + 1)
        batch_looks[batch] = candidates.looks[cloud]
        batches[cloud] = batch
        for layer in range(1 if candidates.additive[cloud] else 2):
            for y in range(lines[0], lines[1]):
                for x in range(columns[0], columns[1]):
                    grid[layer, y, x] = max(grid[layer, y, x], batch)


class Sorting(NamedTuple):
    """How `copy_clouds` orders each cloud, and its scratch."""

    is_blended: Bools
    """By cloud. The order of those that only add light does not show."""
    backward: Floats
    """The camera's +Z in the world."""
    depths: Floats
    """With room for the largest cloud."""
    keys: Longs2
    """(2, as many). A key is a particle's place in its cloud's range of depths, above its row."""
    counts: Ints
    """(RADIX,)."""


@helper
def _write_keys(instances: Floats2, start: Any, count: Any, sorting: Sorting) -> None:
    """In the first row of keys."""
    x, y, z = sorting.backward[0], sorting.backward[1], sorting.backward[2]
    least, most = np.float32(np.inf), -np.float32(np.inf)
    for n in range(count):
        i = np.uint64(start + n)
        depth = instances[i, _X] * x + instances[i, _Y] * y + instances[i, _Z] * z
        sorting.depths[n] = depth
        if abs(depth) < np.inf:
            least, most = min(least, depth), max(most, depth)
    last = RADIX**_DIGITS - 1
    scale = last / (np.float64(most) - least) if most > least else 0.0
    for n in range(count):
        place = (np.float64(sorting.depths[n]) - least) * scale
        sorting.keys[0, n] = (int(place) if 0 <= place <= last + 0.5 else 0) << 32 | start + n


@helper
def _sort_by_insertion(keys: Longs2, count: Any) -> None:
    """From the first row of keys to the second."""
    for n in range(count):
        at = n
        while at > 0 and keys[1, at - 1] > keys[0, n]:
            keys[1, at] = keys[1, at - 1]
            at -= 1
        keys[1, at] = keys[0, n]


@helper
def _sort_by_digits(keys: Longs2, count: Any, counts: Ints) -> None:
    """Back and forth between the rows of keys, ending in the second."""
    for digit in range(_DIGITS):
        source, shift = digit & 1, 32 + 8 * digit
        for value in range(RADIX):
            counts[value] = 0
        for n in range(count):
            counts[np.uint64(keys[source, n] >> shift & (RADIX - 1))] += 1
        before = 0
        for value in range(RADIX):
            counts[value], before = before, before + counts[value]
        for n in range(count):
            own = np.uint64(keys[source, n] >> shift & (RADIX - 1))
            keys[1 - source, np.uint64(counts[own])] = keys[source, n]
            counts[own] += 1


@helper
def _gather(source: Floats2, keys: Longs2, count: Any, width: int, out: Floats2, at: Any) -> None:
    """Copy the rows that the sorted keys name, four words at a time. The last four may overlap."""
    for n in range(count):
        row = keys[1, n] & 0xFFFFFFFF
        for word in range(0, width, 4):
            first = min(word, width - 4)
            lanes.store_across(out, at + n, first, lanes.across4(source, row, first))


@kernel
def copy_clouds(clouds: Clouds, styles: Floats2, sorting: Sorting, out: Quads) -> None:
    """Copy clouds to `out`, one after another. A blended one's particles go far to near.

    Particles at one depth keep their order.
    """
    at = 0
    for cloud in range(len(clouds.starts)):
        start, count = clouds.starts[cloud], clouds.stops[cloud] - clouds.starts[cloud]
        keys = sorting.keys
        if not sorting.is_blended[cloud]:
            for n in range(count):
                keys[1, n] = start + n
        else:
            _write_keys(clouds.instances, start, count, sorting)
            if count <= _FEW:
                _sort_by_insertion(keys, count)
            else:
                _sort_by_digits(keys, count, sorting.counts)
        _gather(clouds.instances, keys, count, blocks.INSTANCE_WORDS, out.instances, at)
        _gather(styles, keys, count, blocks.STYLE_WORDS, out.styles, at)
        at += count
