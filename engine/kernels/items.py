"""The items of a render list: where their bounds are, and where they were in the frame before."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Bytes, Floats, Floats2, Ints, Longs, Longs2
from stepframe.engine.kernels import affine, blocks, lanes, layout
from stepframe.engine.kernels.affine import ZERO, Parts
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import Composed, Items, Palettes, Shapes, Tree

_HALF, _HUGE = np.float32(0.5), np.float32(np.inf)
_DROPPED, _UPRIGHT, _MIRRORED = map(np.float32, (layout.DROPPED, layout.UPRIGHT, layout.MIRRORED))
_ENTITY, _ANCHOR, _MORPH, _FRAME, KEY_WIDTH = range(5)
"""Columns of `Trail.keys`."""


class Trail(NamedTuple):
    """What the frame before left behind. Arrays are by slot."""

    matrices: Floats2
    keys: Longs2
    """Whose matrix it is, and of which frame. If any differs now, the item is a new one."""
    frame: int
    """The number of this frame."""
    since: int
    """The stamp of the frame before."""


@helper
def _moved_sphere(matrix: Parts, sphere: Parts, margin: Any) -> Parts:
    x, y, z = affine.apply_to_point(matrix, sphere)
    return x, y, z, (sphere[3] + margin) * affine.stretch(matrix)


@helper
def _skinned_sphere(shapes: Shapes, kind: Any, palette: Floats, first: Any, margin: Any) -> Parts:
    """A skinned vertex is a blend of points in its joints' spheres, so it is in their box.

    Returns a sphere around that box, and a number that is negative if the skin mirrors the mesh.
    """
    start = np.int64(shapes.spans[kind, layout.FIRST_DETAIL])
    count = np.int64(shapes.spans[kind, layout.JOINTS])
    far = lanes.spread(_HUGE)
    low, high = (far, far, far), (-far, -far, -far)
    for joint in range(0, count, lanes.WIDTH):
        own = affine.load4(shapes.details, lanes.rows_from(start + joint, start + count), 0)
        matrix = affine.load_matrix(palette, lanes.rows_from(first + joint, first + count))
        x, y, z, radius = _moved_sphere(matrix, own, margin)
        radius = lanes.pick(own[3] < ZERO, -far, radius)  # No vertex follows that joint.
        low = _least(low[0], x - radius), _least(low[1], y - radius), _least(low[2], z - radius)
        high = _most(high[0], x + radius), _most(high[1], y + radius), _most(high[2], z + radius)
    turn, joint = ZERO, 0
    while turn == ZERO and joint < count:
        if shapes.details[start + joint, 3] >= ZERO:
            turn = affine.determinant(affine.load_matrix(palette, first + joint))
        joint += 1
    left, bottom, back = lanes.least(low[0]), lanes.least(low[1]), lanes.least(low[2])
    across = (-lanes.least(-high[0]) - left) * _HALF
    up = (-lanes.least(-high[1]) - bottom) * _HALF
    deep = (-lanes.least(-high[2]) - back) * _HALF
    size = np.sqrt(across * across + up * up + deep * deep)
    return (left + across, bottom + up, back + deep, size), turn


@helper
def _least(a: Any, b: Any) -> Any:
    return lanes.pick(b < a, b, a)


@helper
def _most(a: Any, b: Any) -> Any:
    return lanes.pick(b > a, b, a)


@helper
def _place(matrix: Parts, sphere: Parts, flipped: Any) -> Parts:
    """An item's sphere in the world, and its state as a float."""
    finite = affine.is_finite(matrix) & (sphere[3] * ZERO == ZERO)
    state = lanes.pick((affine.determinant(matrix) < ZERO) ^ flipped, _MIRRORED, _UPRIGHT)
    return _moved_sphere(matrix, sphere, ZERO), lanes.pick(finite, state, _DROPPED)


@kernel
def bound_rigid_items(
    matrices: Floats2,
    shapes: Floats2,
    kinds: Ints,
    item_of: Ints,
    rows: Ints,
    spheres: Floats2,
    states: Bytes,
    kept: Ints,
) -> bool:
    """Update the items that are in `rows`. Returns whether all are finite.

    `kinds` is by row, and `kept` is scratch. The arrays come one by one, since every frame calls
    this and numba is slow to recognise a named tuple.
    """
    count, all_finite = 0, True
    for row in rows:
        kept[affine.index(count)] = row
        count += item_of[affine.index(row)] >= 0
    for start in range(0, count, lanes.WIDTH):
        some = lanes.rows_at(kept, lanes.rows_from(start, count))
        own = affine.load4(shapes, lanes.rows_at(kinds, some), 0)
        sphere, state = _place(affine.load_matrix(matrices, some), own, False)
        items = lanes.rows_at(item_of, some)
        lanes.store(spheres, items, 0, sphere)
        lanes.put_bytes(states, items, state)
        all_finite &= not lanes.any_of(state == _DROPPED)
    return all_finite


@kernel
def bound_deformed_items(
    columns: Annotated[Parts, Composed, Shapes, Palettes, Items], weights: Floats2, which: Ints
) -> bool:
    """Update the skinned and morphed items whose pose changed. Returns whether all are finite.

    `columns` are the arrays of a `Composed`, a `Shapes`, a `Palettes` and an `Items`.
    """
    composed, shapes = Composed(*columns[:7]), Shapes(*columns[7:10])
    palettes, items = Palettes(*columns[10:15]), Items(*columns[15:])
    all_finite = True
    for i in which:
        kind, skin, morph = items.kinds[i], items.skins[i], items.morphs[i]
        version = composed.version[items.anchors[i]]
        margin = ZERO  # How far morphing may move a vertex.
        turn = affine.ONE
        if skin:
            record = palettes.records[skin]
            if record.status != layout.OK or record.count < shapes.spans[kind, layout.JOINTS]:
                items.states[i], items.bounded[i] = layout.DROPPED, -1
                continue
            version = max(version, record.written)
        if morph < 0 and items.bounded[i] == version:
            continue
        if morph >= 0:
            reach = shapes.spans[kind, layout.FIRST_DETAIL] + shapes.spans[kind, layout.JOINTS]
            for target in range(shapes.spans[kind, layout.TARGETS]):
                margin += abs(weights[morph + target, 0]) * shapes.details[reach + target, 0]
        x, y, z, radius = affine.load4(shapes.spheres, kind, 0)
        own = x, y, z, radius + margin
        if skin and margin * ZERO == ZERO:
            first = palettes.records[skin].first
            own, turn = _skinned_sphere(shapes, kind, palettes.matrices, first, margin)
        matrix = affine.load_matrix(composed.matrices, items.anchors[i])
        sphere, state = _place(matrix, own, turn < ZERO)
        affine.store4(items.spheres, i, 0, sphere)
        items.states[i], items.bounded[i] = state, version
        all_finite &= state != _DROPPED
    return all_finite


@kernel
def export_items(
    composed: Composed, items: Items, picked: Ints, entities: Longs, matrices: Floats2
) -> int:
    """Copy out the items that were not dropped; `matrices` is (n, 16). Returns how many."""
    count = 0
    for i in range(len(items.rows)):
        if items.states[i] != layout.DROPPED:
            picked[count], entities[count] = i, items.entities[i]
            matrix = affine.load_matrix(composed.matrices, items.anchors[i])
            affine.store_matrix(matrices, count, matrix)
            affine.store4(matrices, count, 12, (ZERO, ZERO, ZERO, affine.ONE))
            count += 1
    return count


@kernel
def track_motion(
    tree: Tree,
    slot_of_row: Ints,
    composed: Composed,
    records: Annotated[Array, layout.PALETTE],
    items: Items,
    trail: Trail,
    out: Floats2,
) -> None:
    """Write a `MOTION` for each item, and keep where the item is for the next frame.

    An item that is new or has snapped has no earlier pose, so its motion is zero.
    """
    kept, keys, frame, since = trail
    out_ints = out.view(np.int32)
    for i in range(len(items.rows)):
        if items.states[i] == layout.DROPPED:
            continue
        anchor, skin = items.anchors[i], items.skins[i]
        slot = slot_of_row[items.rows[i]]
        matrix = affine.load_matrix(composed.matrices, anchor)
        key = items.entities[i], tree.entity[anchor], np.int64(items.morphs[i])
        is_same = (keys[slot, _ENTITY], keys[slot, _ANCHOR], keys[slot, _MORPH]) == key
        follows = is_same and keys[slot, _FRAME] == frame - 1
        follows = follows and max(composed.snapped[anchor], records[skin].snapped) < since
        affine.store_matrix(out, i, affine.load_matrix(kept, slot) if follows else matrix)
        first_joint = -1
        if skin:
            first_joint = records[skin].previous if follows else records[skin].first
        out_ints[i, blocks.MOTION_FIRST_JOINT] = first_joint
        out_ints[i, blocks.MOTION_FOLLOWS] = follows
        affine.store_matrix(kept, slot, matrix)
        keys[slot, _ENTITY], keys[slot, _ANCHOR], keys[slot, _MORPH] = key
        keys[slot, _FRAME] = frame
