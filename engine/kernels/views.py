"""One view of a render list: what lies in its frustum, packed as instances and cut into runs.

Indices are made unsigned in the long loops, to spare the test for a negative one.
"""

import math
from typing import Annotated, Any

import numpy as np

from stepframe.engine.arrays import (
    Array,
    Bools,
    Bytes,
    Doubles,
    Doubles2,
    Floats,
    Floats2,
    Ints,
    Ints2,
    Masks,
    Masks2,
    ReadOnly,
)
from stepframe.engine.kernels import affine, blocks, lanes, layout, machine
from stepframe.engine.kernels.affine import ONE, ZERO, Parts
from stepframe.engine.kernels.jit import helper, kernel

GROUP = 64
"""Items are culled this many at once, so their arrays need that much memory after the last."""
_BATCH, _MIRRORED, _START, _LENGTH, _STYLED, RUN_WIDTH = range(6)
"""Columns of a run: instances that one draw call draws."""

# Covers float32 rounding, here and on the GPU, so that culling never changes a pixel.
_SLACK = np.float32(1e-5)
_AHEAD = 24
"""How many items ahead a matrix is fetched into the cache."""
_NEAR_PLANE, _FAR_PLANE = 4, 5
_ALL = np.uint64(2**64 - 1)


Packable = tuple[Ints, Masks, Ints, Ints, Ints, Bytes]
"""The items' anchors, masks, kinds, skins, morphs and states. It is a plain tuple, since every
frame passes one and numba takes a microsecond longer to recognise a named one."""


@helper
def _index(value: Any) -> Any:
    return np.uint64(value)


@helper
def _distance(plane: Parts, sphere: Parts) -> Any:
    return (plane[0] * sphere[0] + plane[1] * sphere[1]) + (plane[2] * sphere[2] + plane[3])


@helper
def _height(plane: Parts, centres: Parts) -> Any:
    """`_distance`, for lanes."""
    total = lanes.multiply_add(centres[0], plane[0], plane[3])
    return lanes.multiply_add(centres[2], plane[2], lanes.multiply_add(centres[1], plane[1], total))


@helper
def _lower(a: Any, b: Any) -> Any:
    return lanes.pick(a < b, a, b)


@helper
def _frustum(planes: Floats, which: Any) -> Parts:
    at, load = 6 * which, affine.load4
    return (
        load(planes, at, 0),
        load(planes, at + 1, 0),
        load(planes, at + 2, 0),
        load(planes, at + 3, 0),
        load(planes, at + 4, 0),
        load(planes, at + 5, 0),
    )


@helper
def _inside(frustum: Parts, spheres: Floats, first: int, stop: int) -> Any:
    """A bit for each sphere of a `GROUP` that may reach into the frustum, the `first` lowest."""
    a, b, c, d, e, f = frustum
    count = min(stop - first, GROUP)
    bits = np.uint64(0)
    for at in range(0, count, lanes.WIDTH):
        s = lanes.load4(spheres, lanes.rows_apart(first + at, 1), 0)
        lowest = _lower(_lower(_height(a, s), _height(b, s)), _lower(_height(c, s), _height(d, s)))
        lowest = _lower(lowest, _lower(_height(e, s), _height(f, s)))
        reach = lanes.multiply_add(abs(s[0]) + abs(s[1]) + abs(s[2]) + s[3], _SLACK, s[3])
        bits |= lanes.bits_of(~(lowest < -reach)) << np.uint64(at)
    return bits & (_ALL >> np.uint64(GROUP - count))


@helper
def _is_on_both(mask: Any, first: Any, second: Any) -> Any:
    return (np.uint32(mask & first) != 0) & (np.uint32(mask & second) != 0)


@helper
def _list_bits(bits: Any, first: int, masks: Masks, layers: Parts, out: Ints, count: int) -> Any:
    """Append the items of a `GROUP` that have a bit, and are on both `layers`. Returns the count.

    `out` needs room for a whole group.
    """
    one, other = np.uint32(layers[0]), np.uint32(layers[1])
    is_whole = bits == _ALL
    if is_whole:  # These two loops vectorise.
        for i in range(GROUP):
            is_whole &= _is_on_both(masks[_index(first + i)], one, other)
    if is_whole:
        for i in range(GROUP):
            out[_index(count + i)] = first + i
        return count + GROUP
    while bits:
        item = _index(first + machine.lowest_bit(bits))
        out[_index(count)] = item
        count += _is_on_both(masks[item], one, other)
        bits &= bits - np.uint64(1)  # Clears the lowest bit.
    return count


@helper
def _write_planes(to_clip: Array, which: Any, margin: float, planes: Floats) -> None:
    """Left, right, bottom, top, near and far, with unit normals inward. Both arrays are stacks."""
    near_length = near_offset = 0.0
    last = affine.load4(to_clip, 4 * which + 3, 0)
    for i in range(6):
        row, sign = affine.load4(to_clip, 4 * which + i // 2, 0), 1.0 - 2 * (i % 2)
        x, y = last[0] + sign * row[0], last[1] + sign * row[1]
        z, w = last[2] + sign * row[2], last[3] + sign * row[3]
        length = math.sqrt(x * x + y * y + z * z) + 1e-300
        w /= length
        if i == _FAR_PLANE:
            # Rounding in the GPU's float32 depth moves the far plane, the more the further it is
            # from the near one. That plane's normal is short in the same proportion.
            w += 1e-6 * abs(w + near_offset) * near_length / length
        near_length, near_offset = length, w
        affine.store4(planes, 6 * which + i, 0, (x / length, y / length, z / length, w + margin))


@kernel
def write_view(
    view: ReadOnly[Doubles2],
    lens: ReadOnly[Doubles2],
    margin: float,
    to_clip: Doubles2,
    planes: Floats2,
    block: Floats,
) -> None:
    """Write `to_clip`, its (6, 4) `planes` moved out by `margin`, and the start of a view block."""
    for row in range(4):
        for column in range(4):
            total = 0.0
            for k in range(4):
                total += lens[row, k] * view[k, column]
            to_clip[row, column] = total
            block[blocks.VIEW_TO_CLIP + 4 * row + column] = total
            block[blocks.VIEW_PREVIOUS_TO_CLIP + 4 * row + column] = total
    _write_planes(to_clip, 0, margin, planes)
    for axis in range(3):
        eye = 0.0
        for k in range(3):
            block[blocks.VIEW_AXES + 4 * axis + k] = view[axis, k]
            eye -= view[k, axis] * view[k, 3]
        block[blocks.VIEW_EYE + axis] = eye
    block[blocks.VIEW_ORTHOGRAPHIC] = lens[3, 3]
    for axis in range(2):
        block[blocks.VIEW_LENS_SCALE + axis] = 1 / lens[axis, axis]
        block[blocks.VIEW_LENS_OFFSET + axis] = lens[axis, 2] / lens[axis, axis]


@kernel
def cull_items(
    planes: Floats2,
    view_mask: int,
    pass_mask: int,
    ends: Ints,
    spheres: Floats2,
    states: Bytes,
    masks: Masks,
    out: Ints,
) -> int:
    """List the items in view and on both masks, and return how many.

    Within each rank, which `ends` marks off, upright items come before mirrored ones. The arrays
    come one by one, since every frame calls this and numba is slow to recognise a named tuple.
    """
    frustum = _frustum(planes, 0)
    count = start = 0
    for stop in ends:
        for wanted in range(layout.UPRIGHT, layout.MIRRORED + 1):
            mirrored = np.uint64(0)
            for first in range(start, stop, GROUP):
                inside = _inside(frustum, spheres, first, stop)
                mirrored |= inside & machine.where_equal(states, first, layout.MIRRORED)
                found = inside & machine.where_equal(states, first, wanted)
                count = _list_bits(found, first, masks, (view_mask, pass_mask), out, count)
            if not mirrored:
                break
        start = stop
    return count


@kernel
def pack_instances(
    matrices: Floats2,
    items: Packable,
    palettes: Annotated[Array, layout.PALETTE],
    by_kind: tuple[Ints2, Ints2, Ints],
    picked: Ints,
    tile_of: Ints,
    instances: tuple[Floats2, Ints2],
    runs: Ints2,
) -> int:
    """Write the `picked` items as `INSTANCE`s, and return the number of runs.

    `by_kind` has where each kind's items start and stop, the spans of `Shapes`, and the kind whose
    batch it joins. Each run of one batch and one winding gets a row of `runs`. `palettes` are the
    pool's records. `instances` is one memory as floats and as integers, since a view that is made
    here is slow to compile. `tile_of` is empty, unless these are shadow casters.
    """
    anchors, masks, kinds, skins, morphs, states = items
    spans, shapes, batch_of = by_kind
    out, words = instances
    count = 0
    state = -1
    first = stop = affine.index(0)  # The items of the latest kind.
    may_deform = False
    for n in range(len(picked)):
        i = affine.index(picked[n])
        if n + _AHEAD < len(picked):  # What is in view lies scattered, where no CPU foresees it.
            machine.prefetch(matrices, 12 * anchors[affine.index(picked[_index(n + _AHEAD)])] + 6)
        if not first <= i < stop or states[i] != state:
            kind = affine.index(kinds[i])
            first, stop = affine.index(spans[kind, 0]), affine.index(spans[kind, 1])
            may_deform = shapes[kind, layout.JOINTS] + shapes[kind, layout.TARGETS] != 0
            if not count or runs[count - 1, _BATCH] != batch_of[kind] or states[i] != state:
                runs[count, _BATCH] = batch_of[kind]
                runs[count, _MIRRORED] = states[i] == layout.MIRRORED
                runs[count, _START] = n
                count += 1
            state = states[i]
        for at in range(0, 12, 4):
            lanes.store_across(out, n, at, lanes.across4(matrices, anchors[i], at))
        first_joint = morph = np.int32(-1)
        if may_deform:
            morph = morphs[i]
            if skins[i]:
                first_joint = palettes[affine.index(skins[i])].first
        mask = tile_of[n] if len(tile_of) else np.int32(masks[i])
        affine.store3(words, n, blocks.INSTANCE_MASK, (mask, first_joint, morph))
    for run in range(count):
        end = runs[run + 1, _START] if run + 1 < count else len(picked)
        runs[run, _LENGTH] = end - runs[run, _START]
        runs[run, _STYLED] = 0
    return count


@kernel
def find_owners(tree: layout.Tree, owning_tables: Bools, rows: Ints, out: Ints) -> None:
    """For each row, the nearest one at or above it that is in one of the `owning_tables`, or 0."""
    for i in range(len(rows)):
        row = rows[i]
        while row and not owning_tables[tree.table[row]]:
            row = tree.row_of[tree.parent[row]]
        out[i] = row


@kernel
def pack_styles(
    tints: Ints, color: Floats2, alpha: Floats, picked: Ints, runs: Ints2, out: Masks2
) -> bool:
    """Write a `STYLE` for each item, and mark the runs that need theirs, if any."""
    needed = False
    for run in range(len(runs)):
        for n in range(runs[run, _START], runs[run, _START] + runs[run, _LENGTH]):
            row = tints[picked[n]]
            color_and_alpha = ONE, ONE, ONE, ONE
            if row:
                color_and_alpha = color[row, 0], color[row, 1], color[row, 2], min(alpha[row], ONE)
                runs[run, _STYLED] = 1
                needed = True
            red, green, blue, cover = color_and_alpha
            out[n, blocks.STYLE_COLOR] = np.float32(lanes.halves(red, green)).view(np.uint32)
            out[n, blocks.STYLE_COLOR + 1] = np.float32(lanes.halves(blue, cover)).view(np.uint32)
            out[n, blocks.STYLE_UV_RECT] = blocks.TOP_LEFT_UV
            out[n, blocks.STYLE_UV_RECT + 1] = blocks.BOTTOM_RIGHT_UV
    return needed


@kernel
def list_casters(
    tiles: tuple[Floats2, Masks, Floats2],
    items: tuple[Ints, Ints2, Floats2, Bytes, Masks],
    view_mask: int,
    margin: float,
    picked: Ints,
    tile_of: Ints,
) -> int:
    """List each item once for each shadow tile that it touches. Returns the length of the lists.

    It returns -1 if they have too little room. `tiles` has their (4 * tiles, 4) matrices, their
    lights' masks, and scratch for six planes each. `items` has the kinds that cast shadows, in the
    order to list them in; where each kind's items start and stop; and the items' spheres, states
    and masks.
    """
    to_clip, tile_masks, planes = tiles
    casting, spans, spheres, states, masks = items
    for tile in range(len(tile_masks)):
        _write_planes(to_clip, tile, margin, planes)
        if affine.load3(to_clip, 4 * tile + 3, 0) == (ZERO, ZERO, ZERO):
            planes[6 * tile + _NEAR_PLANE, 3] = np.inf  # Whatever is nearer to the sun casts too.
    count = 0
    for kind in casting:
        stop = spans[kind, 1]
        for first in range(spans[kind, 0], stop, GROUP):
            if count + GROUP * len(tile_masks) > len(picked):
                return -1
            drawn = ~machine.where_equal(states, first, layout.DROPPED)
            for tile in range(len(tile_masks)):
                found = drawn & _inside(_frustum(planes, tile), spheres, first, stop)
                before = count
                layers = view_mask, tile_masks[tile]
                count = _list_bits(found, first, masks, layers, picked, count)
                for n in range(_index(before), _index(count)):
                    tile_of[n] = tile
    return count


@helper
def _cells(lens: Doubles, axis: int, middle: float, z: float, radius: float, cells: int) -> Parts:
    """The first cell along an axis that a box in view space covers, and one past the last."""
    low, high = np.inf, -np.inf
    for corner in range(4):
        across, along = middle + radius * (corner % 2 * 2 - 1), z + radius * (corner // 2 * 2 - 1)
        w = max(lens[3, 2] * along + lens[3, 3], 1e-9)
        at = (lens[axis, axis] * across + lens[axis, 2] * along) / w
        low, high = min(low, at), max(high, at)
    first, last = (low * 0.5 + 0.499) * cells, (high * 0.5 + 0.501) * cells + 1
    return int(min(max(first, 0.0), cells)), int(min(max(last, 0.0), cells))


@kernel
def bin_lights(
    view: ReadOnly[Doubles2], lens: ReadOnly[Doubles2], count: int, lights: Floats, grid: Masks
) -> None:
    """Set each light's bit in the cells that its range may reach.

    `lights` starts with a `LIGHT_UNIFORMS` block, and `grid` is flat.
    """
    for word in range(len(grid)):
        grid[word] = 0
    for i in range(count):
        columns = 0, blocks.GRID_COLUMNS
        rows = 0, blocks.GRID_ROWS
        radius = np.float64(lights[blocks.LIGHT_PARAMS + 4 * i])
        if radius > 0:  # A light with no range reaches every cell.
            at = blocks.LIGHT_POSITIONS + 4 * i
            p = lights[at], lights[at + 1], lights[at + 2]
            z = _distance(affine.load4(view, 2, 0), p)
            if z > radius and lens[3, 3] == 0:  # Wholly behind a camera with perspective.
                continue
            x, y = _distance(affine.load4(view, 0, 0), p), _distance(affine.load4(view, 1, 0), p)
            columns = _cells(lens, 0, x, z, radius, blocks.GRID_COLUMNS)
            rows = _cells(lens, 1, y, z, radius, blocks.GRID_ROWS)
        for row in range(rows[0], rows[1]):
            for column in range(columns[0], columns[1]):
                grid[4 * (row * blocks.GRID_COLUMNS + column) + i // 32] |= 1 << i % 32
