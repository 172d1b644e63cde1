"""Walking the hierarchy: world matrices, and what entities inherit from their ancestors.

No order of rows is needed. Each walk climbs to the first ancestor that is done and comes back
down, so a pass visits a row once, at any depth, and only rows that something asked for.
"""

from typing import Any

from stepframe.engine.arrays import Bytes, Floats, Ints, Masks
from stepframe.engine.kernels import affine, layout
from stepframe.engine.kernels.capture import is_blended, local_matrix
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import Composed, History, Poses, Tree


@helper
def parent_row(tree: Tree, row: Any) -> Any:
    return tree.row_of[tree.parent[row]]


@helper
def is_alive(tree: Tree, row: Any, entity: Any) -> Any:
    """Whether `row`, found through a slot that was kept, still holds `entity`."""
    return (tree.entity[row] == entity) & (tree.table[row] != 0)


@helper
def has_changed(poses: Poses, history: History, row: Any, alpha: Any, since: Any) -> Any:
    """Whether the local render pose may differ from the live pose at the stamp `since`."""
    written = (poses.touched[row] != 0) | (poses.edited[row] > since)
    return written | is_blended(history, row, alpha)


@kernel
def compose_rows(
    tree: Tree, poses: Poses, history: History, blend: float, stamp: int, rows: Ints, out: Composed
) -> None:
    """Bring the world matrices of `rows` and their ancestors up to date, for the pass `stamp`."""
    alpha = affine.single(blend)
    for row in rows:
        depth = 0
        while tree.parent[row] and out.checked[row] != stamp:
            out.stack[depth] = row
            depth += 1
            row = parent_row(tree, row)
        above = 0
        while True:
            version = out.version[row]
            stale = (out.blended[row] != 0) | (out.version[above] > version)
            settled = version == stamp or (not above and tree.parent[row] != 0) or not row
            if not settled and (stale | has_changed(poses, history, row, alpha, version)):
                matrix = local_matrix(poses, history, row, alpha)
                if above:
                    matrix = affine.product(affine.load_matrix(out.matrices, above), matrix)
                affine.store_matrix(out.matrices, row, matrix)
                out.version[row] = stamp
                out.blended[row] = is_blended(history, row, alpha)
                out.snapped[row] = max(history.snapped[row], out.snapped[above])
            if not depth:
                break
            depth -= 1
            above, row = row, out.stack[depth]
            out.checked[row] = stamp


@kernel
def compose_live(tree: Tree, poses: Poses, history: History, row: int, out: Floats) -> None:
    """One row's world matrix from live poses, with no cache. `out` is (1, 12)."""
    matrix = affine.IDENTITY
    while row:
        matrix = affine.product(local_matrix(poses, history, row, affine.ONE), matrix)
        row = parent_row(tree, row)
    affine.store_matrix(out, 0, matrix)


@kernel
def inherit_visibility(
    tree: Tree,
    layers: Ints,
    mask_of: Masks,
    hidden: Ints,
    root: int,
    masks: Masks,
    flags: Bytes,
    stack: Ints,
) -> None:
    """Fill `masks` and `flags` for every row. `layers` indexes `mask_of`, or is 0 to inherit."""
    for row in range(len(flags)):
        flags[row] = 0
    masks[0], flags[0] = 1, layout.RESOLVED | (0 if root else layout.INSIDE)
    for start in range(len(flags)):
        if not tree.table[start]:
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
