"""Walking the hierarchy: world matrices, and what entities inherit from their ancestors.

No order of rows is needed. Each walk climbs to the first ancestor that is done and comes back
down, so a pass visits a row once, at any depth, and only rows that something asked for.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Bytes, Floats2, Ints, Ints2, Longs, Masks
from stepframe.engine.kernels import affine, lanes, layout
from stepframe.engine.kernels.affine import Parts
from stepframe.engine.kernels.capture import (
    any_in_block,
    count_blocks,
    is_blended,
    live_matrix,
    local_matrix,
)
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import Composed, History, Poses, Tree

CHUNK = 256
"""Wanted rows that are looked at together, in case they all stand still or are roots that move."""
_OWN, _ABOVE, SPAN_WIDTH = 0, 2, 4
"""Columns of a chunk's span: the first block that its rows are in, and one past the last. Then
come the same for their ancestors."""


class OwnVisibility(NamedTuple):
    """What entities say of themselves, before they inherit anything."""

    layers: Ints
    """By row: an index into `mask_of`, or 0 to inherit."""
    mask_of: Masks
    hidden: Ints
    """By row: not 0 if it has `Hidden`."""


@helper
def parent_row(tree: Tree, row: Any) -> Any:
    return tree.row_of[affine.index(tree.parent[row])]


@helper
def is_alive(tree: Tree, row: Any, entity: Any) -> Any:
    """Whether `row`, found through a slot that was kept, still holds `entity`."""
    return (tree.entity[row] == entity) & (tree.table[row] != 0)


@helper
def has_changed(poses: Poses, history: History, row: Any, alpha: Any, since: Any) -> Any:
    """Whether the local render pose may differ from the live pose at the stamp `since`."""
    written = (poses.touched[row] != 0) | (poses.edited[row] > since)
    return written | is_blended(history, row, alpha)


@helper
def _is_stale(poses: Poses, history: History, out: Composed, row: Any, alpha: Any) -> Any:
    """By its own pose, whatever its ancestors did."""
    return (out.blended[row] != 0) | has_changed(poses, history, row, alpha, out.version[row])


@helper
def _are_adjacent_roots(tree: Tree, rows: Ints, start: int, stop: int) -> Any:
    first, odd = rows[start], np.int32(rows[start] == 0)
    for i in range(np.uint64(start), np.uint64(stop)):
        odd = np.int32(odd | rows[i] ^ np.int32(first + (np.int64(i) - start)))
    for row in range(np.uint64(first), np.uint64(first if odd else first + stop - start)):
        odd = np.int32(odd | tree.parent[row])
    return odd == 0


@helper
def _list_with_ancestors(
    tree: Tree,
    poses: Poses,
    history: History,
    alpha: Any,
    stamp: int,
    row: Any,
    out: Composed,
    count: int,
) -> Any:
    """Returns the new count, and whether it listed a row that has a parent."""
    above, depth, nested = affine.index(0), 0, False
    while tree.parent[row] and out.checked[row] != stamp:
        out.stack[affine.index(depth)] = row
        depth += 1
        row = affine.index(parent_row(tree, row))
    settled = tree.parent[row] != 0 or not row
    while True:
        version = out.version[row]
        stale = _is_stale(poses, history, out, row, alpha) | (out.version[above] > version)
        if stale and version != stamp and not settled:
            out.stale[affine.index(count)], out.version[row] = row, stamp
            out.blended[row] = is_blended(history, row, alpha)
            out.snapped[row] = max(history.snapped[row], out.snapped[above])
            count += 1
            nested |= above != 0
        if not depth:
            return count, nested
        depth -= 1
        above, row, settled = row, affine.index(out.stack[affine.index(depth)]), False
        out.checked[row] = stamp


@kernel
def list_stale_rows(
    columns: Annotated[Parts, Tree, Poses, History, Composed], blend: float, stamp: int, rows: Ints
) -> int:
    """Put in `stale` those of `rows` and their ancestors whose matrix the pass must write.

    Returns how many there are, negated if none has a parent. It is fastest if `rows` ascend.
    `columns` are those of a `Tree`, a `Poses`, a `History` and a `Composed`.
    """
    tree, poses = Tree(*columns[:4]), Poses(*columns[4:9])
    history, out = History(*columns[9:14]), Composed(*columns[14:])
    alpha = affine.single(blend)
    count, nested = 0, False
    for start in range(0, len(rows), CHUNK):
        stop, stale = min(start + CHUNK, len(rows)), -1
        first, end = np.uint64(rows[start]), np.uint64(rows[start] + stop - start)
        # Most chunks are roots that all stand still or all move, and these loops vectorise.
        if _are_adjacent_roots(tree, rows, start, stop):
            stale = 0
            for row in range(first, end):
                stale += _is_stale(poses, history, out, row, alpha) & (out.version[row] != stamp)
        if stale == stop - start:
            for row in range(first, end):
                out.version[row], out.snapped[row] = stamp, history.snapped[row]
            for row in range(first, end):
                out.blended[row] = is_blended(history, row, alpha)
            for i in range(np.uint64(stale)):
                out.stale[np.uint64(count) + i] = first + i
            count += stale
        elif stale:
            for i in range(np.uint64(start), np.uint64(stop)):
                one = affine.index(rows[i])
                count, under = _list_with_ancestors(
                    tree, poses, history, alpha, stamp, one, out, count
                )
                nested |= under
    return count if nested else -count


@kernel
def write_stale_matrices(
    columns: Annotated[Parts, Tree, Poses, History, Composed],
    blend: float,
    count: int,
    nested: bool,
) -> None:
    """Write the world matrices of the rows that `list_stale_rows` has listed."""
    tree, poses = Tree(*columns[:4]), Poses(*columns[4:9])
    history, out = History(*columns[9:14]), Composed(*columns[14:])
    alpha = affine.single(blend)
    matrices = out.matrices
    for start in range(0, count, lanes.WIDTH):
        some = lanes.rows_at(out.stale, lanes.rows_from(start, count))
        lanes.store(matrices, some, 0, local_matrix(poses, history, some, alpha))
    for i in range(count if nested else 0):  # Parents come first.
        row = out.stale[i]
        slot = tree.parent[affine.index(row)]
        if slot:
            above = tree.row_of[affine.index(slot)]
            affine.multiply_into(matrices, above, matrices, row, matrices, row)


@kernel
def span_chunks(parent: Ints, row_of: Ints, rows: Ints, reached: Ints, spans: Ints2) -> None:
    """Write the span of each chunk of `rows`. `reached` is scratch, by row, and all zeros."""
    for chunk in range(len(spans)):
        low = above_low = len(reached)
        high = above_high = 0
        for i in range(chunk * CHUNK, min((chunk + 1) * CHUNK, len(rows))):
            row = rows[i]
            low, high = min(low, row), max(high, row + 1)
            row = row_of[parent[row]]
            while row and reached[row] != chunk + 1:
                reached[row] = chunk + 1
                above_low, above_high = min(above_low, row), max(above_high, row + 1)
                row = row_of[parent[row]]
        spans[chunk, _OWN] = low // layout.BLOCK
        spans[chunk, _OWN + 1] = count_blocks(high)
        spans[chunk, _ABOVE] = min(above_low, above_high) // layout.BLOCK
        spans[chunk, _ABOVE + 1] = count_blocks(above_high)


@kernel
def pick_restless(
    touched: Bytes,
    top: int,
    stirred: Longs,
    since: int,
    rows: Ints,
    spans: Ints2,
    scratch: tuple[Ints, Ints],
) -> int:
    """Pick the chunks of `rows` whose span has a block that is touched, or stirred `since` then.

    Returns the number of rows. `scratch` has room for a number more than there are blocks, and
    then for the picked rows, which are not written if they are all of them.
    """
    before, out = scratch
    before[0] = 0  # By block: how many restless ones come before it.
    for block in range(count_blocks(top)):
        is_restless = stirred[block] >= since or any_in_block(touched, block, top, 1)
        before[block + 1] = before[block] + is_restless
    count = 0
    for copying in range(2):  # The first time it only counts.
        if count == len(rows):
            break
        count = 0
        for chunk in range(len(spans)):
            restless = before[spans[chunk, _OWN + 1]] - before[spans[chunk, _OWN]]
            restless += before[spans[chunk, _ABOVE + 1]] - before[spans[chunk, _ABOVE]]
            start = chunk * CHUNK
            length = min(CHUNK, len(rows) - start) if restless else 0
            for i in range(np.uint64(length * copying)):
                out[np.uint64(count) + i] = rows[np.uint64(start) + i]
            count += length
    return count


@kernel
def compose_live(tree: Tree, poses: Poses, row: int, out: Floats2) -> None:
    """One row's world matrix from live poses, with no cache. `out` is (1, 12)."""
    matrix = affine.IDENTITY
    while row:
        matrix = affine.product(live_matrix(poses, row), matrix)
        row = parent_row(tree, row)
    affine.store_matrix(out, 0, matrix)


@kernel
def inherit_visibility(
    columns: Annotated[Parts, Tree, OwnVisibility],
    root: int,
    masks: Masks,
    flags: Bytes,
    stack: Ints,
) -> None:
    """Fill `masks` and `flags` for every row. With a `root`, only its subtree is `INSIDE`.

    `columns` are those of a `Tree` and an `OwnVisibility`.
    """
    tree = Tree(*columns[:4])
    layers, mask_of, hidden = columns[4:]
    usual = np.uint8(layout.RESOLVED | (0 if root else layout.INSIDE))
    for row in range(len(flags)):  # Most rows have nothing to inherit or to say. This vectorises.
        is_plain = (tree.parent[row] | layers[row] | hidden[row] == 0) & (tree.table[row] != 0)
        flags[row] = usual if is_plain else np.uint8(0)
    for row in range(len(flags)):
        masks[row] = 1
    flags[root] = 0
    flags[0] = usual
    for start in range(len(flags)):
        if flags[start] or not tree.table[start]:
            continue
        above, depth = start, 0
        while not flags[above]:
            stack[depth] = above
            depth += 1
            above = parent_row(tree, above)
        for level in range(depth - 1, -1, -1):
            row = stack[level]
            masks[row] = mask_of[layers[row]] if layers[row] else masks[above]
            own = (layout.HIDDEN if hidden[row] else 0) | (layout.INSIDE if row == root else 0)
            flags[row] = flags[above] | own
            above = row
