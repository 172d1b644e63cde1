"""The second half of culling: which items are too far to draw, and the level of each of the rest.

A *ladder* is the levels of one mesh, from fine to coarse. Levels are numbered across all ladders,
and level 0 stands for an item's own mesh.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Doubles2, Floats2, Ints, Ints2
from stepframe.engine.kernels import affine, layout
from stepframe.engine.kernels.affine import index
from stepframe.engine.kernels.jit import helper, kernel

FIRST_LEVEL, LEVEL_COUNT, IS_BY_DISTANCE, LADDER_WIDTH = range(4)
"""Columns of `Ladders.spans`."""


class Eye(NamedTuple):
    x: float
    y: float
    z: float
    pixels: float
    """That a metre covers: at a distance of one metre, unless the camera is orthographic."""
    is_orthographic: bool


class Placed(NamedTuple):
    """Where items are, and how large."""

    anchors: Ints
    """By item, as are the next three."""
    kinds: Ints
    skins: Ints
    spheres: Floats2
    matrices: Floats2
    """By row."""
    shapes: Ints2
    """The spans of `Shapes`."""
    palettes: Annotated[Array, layout.PALETTE]
    joints: Floats2
    """The palettes' matrices."""


class Reaches(NamedTuple):
    owners: Ints
    """By item: the row whose draw distance it takes, or 0. Empty if no entity has one."""
    numbers: Ints
    """By row: the number of its draw distance."""
    limits: Doubles2
    """By number: from how near, and up to how far, it is drawn."""


class Ladders(NamedTuple):
    owners: Ints
    """By item: the row whose levels it takes, or 0. Empty if no entity has any."""
    numbers: Ints
    """By item: its ladder."""
    spans: Ints2
    """By ladder."""
    starts: Doubles
    """By level: the distance at which it takes over, or else the size of a pixel at which it does,
    in the mesh's own units."""


@helper
def _distance(eye: Eye, x: Any, y: Any, z: Any) -> Any:
    across, up, along = x - eye.x, y - eye.y, z - eye.z
    return math.sqrt(across * across + up * up + along * along)


@helper
def _distance_of_row(eye: Eye, matrices: Floats2, row: Any) -> Any:
    return _distance(eye, matrices[row, 3], matrices[row, 7], matrices[row, 11])


@helper
def _pixel_size(eye: Eye, placed: Placed, item: Any) -> Any:
    """Of a pixel at the item's nearest point, in the units of its mesh."""
    scale = affine.stretch(affine.load_matrix(placed.matrices, placed.anchors[item]))
    if placed.skins[item]:
        # The bounds also tell a skin's scale, but they swing with each stride, and so would levels.
        first = placed.palettes[index(placed.skins[item])].first
        last = first + placed.shapes[index(placed.kinds[item]), layout.JOINTS] - 1
        of_first = affine.stretch(affine.load_matrix(placed.joints, first))
        scale *= max(of_first, affine.stretch(affine.load_matrix(placed.joints, last)))
    x, y, z, radius = affine.load4(placed.spheres, item, 0)
    metres = 1.0 if eye.is_orthographic else max(_distance(eye, x, y, z) - radius, 0.0)
    return metres / (eye.pixels * scale + 1e-300)


@helper
def _level(eye: Eye, placed: Placed, ladders: Ladders, item: Any) -> Any:
    ladder = index(ladders.numbers[item])
    first, count = ladders.spans[ladder, FIRST_LEVEL], ladders.spans[ladder, LEVEL_COUNT]
    if not count:
        return 0
    if ladders.spans[ladder, IS_BY_DISTANCE]:
        measure = _distance_of_row(eye, placed.matrices, index(ladders.owners[item]))
    else:
        measure = _pixel_size(eye, placed, item)
    level = 0
    for candidate in range(first, first + count):
        if measure >= ladders.starts[candidate]:
            level = candidate
    return level


@kernel
def choose_levels(
    eye: Eye,
    placed: Placed,
    reaches: Reaches,
    ladders: Ladders,
    picked: Ints,
    tile_of: Ints,
    levels: Ints,
) -> int:
    """Drop from `picked` what is beyond its draw distance, and write the `levels` of the rest.

    Returns how many are left. `tile_of` is empty, or goes with `picked`.
    """
    count = 0
    for n in range(len(picked)):
        item = index(picked[n])
        if len(reaches.owners) and reaches.owners[item]:
            owner = index(reaches.owners[item])
            number = index(reaches.numbers[owner])
            distance = _distance_of_row(eye, placed.matrices, owner)
            if not reaches.limits[number, 0] <= distance < reaches.limits[number, 1]:
                continue
        picked[count] = item
        if len(tile_of):
            tile_of[count] = tile_of[n]
        levels[count] = _level(eye, placed, ladders, item) if len(ladders.owners) else 0
        count += 1
    return count


@helper
def _list_by_level(levels: Ints, start: int, stop: int, order: Ints) -> None:
    """A stable sort of one stretch, with a pass for each level in it. There are only a few."""
    count = start
    level = np.int64(0)
    while count < stop:
        following = np.int64(2**31)
        for n in range(start, stop):
            if levels[n] == level:
                order[count] = n
                count += 1
            elif levels[n] > level:
                following = min(following, levels[n])
        level = following


@helper
def _reorder(values: Ints, order: Ints, spare: Ints) -> None:
    for n in range(len(values)):
        spare[n] = values[index(order[n])]
    for n in range(len(values)):
        values[n] = spare[n]


@kernel
def group_levels(
    kinds: Ints, blend_group: Ints, picked: Ints, tile_of: Ints, levels: Ints, scratch: Ints2
) -> None:
    """Bring together the items of each kind that have one level, so that they are one batch.

    Blended items stay in their order. `kinds` is by item, `blend_group` by kind, and `scratch` has
    two rows at least as long as `picked`.
    """
    order, spare = scratch[0], scratch[1]
    start = 0
    while start < len(picked):
        kind = kinds[index(picked[start])]
        stop = start + 1
        while stop < len(picked) and kinds[index(picked[stop])] == kind and not blend_group[kind]:
            stop += 1
        _list_by_level(levels, start, stop, order)
        start = stop
    _reorder(picked, order, spare)
    _reorder(tile_of, order, spare)
    _reorder(levels, order, spare)
