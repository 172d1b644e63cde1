"""Joint palettes: each joint's skeleton-space pose times its inverse bind matrix.

Skeleton space is composed from local poses, below the root, so moving the root changes no bit.
"""

from typing import Any

from stepframe.engine.arrays import Floats, Ints
from stepframe.engine.kernels import affine, layout
from stepframe.engine.kernels.affine import Parts
from stepframe.engine.kernels.capture import is_blended, local_matrix
from stepframe.engine.kernels.compose import has_changed, is_alive, parent_row
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import History, Palettes, Poses, Tree, Walk


@helper
def _joints_alive(tree: Tree, palettes: Palettes, record: Any) -> Any:
    alive = True
    for joint in range(record.start, record.start + record.count):
        alive &= is_alive(tree, tree.row_of[palettes.slots[joint]], palettes.entities[joint])
    return alive


@helper
def _root_row(tree: Tree, palettes: Palettes, record: Any, walk: Walk) -> Any:
    """The asked root if no joint is outside its subtree, else the nearest entity above them all."""
    walk.marks[0] += 1
    mark, length = walk.marks[0], 0
    row = tree.row_of[palettes.slots[record.start]]
    while row:  # The first joint and its ancestors are the candidates, nearest first.
        walk.marks[row], walk.places[row], walk.stack[length] = mark, length, row
        length += 1
        row = parent_row(tree, row)
    walk.stack[length] = 0
    common, above = 0, 0
    for joint in range(record.start, record.start + record.count):
        row = tree.row_of[palettes.slots[joint]]
        if walk.marks[row] == mark:
            above = max(above, walk.places[row] + 1)
        while row and walk.marks[row] != mark:
            walk.marks[row], walk.places[row] = mark, -1
            row = parent_row(tree, row)
        common = max(common, walk.places[row] if row else length)
    for place in range(common, length):
        if tree.entity[walk.stack[place]] == record.asked_root:
            return walk.stack[place]
    return walk.stack[max(common, above)]


@kernel
def find_roots(tree: Tree, slot_of_row: Ints, which: Ints, palettes: Palettes, walk: Walk) -> None:
    for index in which:
        record = palettes.records[index]
        if record.count and _joints_alive(tree, palettes, record):
            root = slot_of_row[_root_row(tree, palettes, record, walk)]
            if root != record.root:  # The earlier half is in another space.
                record.root, record.reusable, record.shown = root, False, -1
                record.status = layout.PENDING


@helper
def _stands_still(
    tree: Tree, poses: Poses, history: History, alpha: Any, palettes: Palettes, record: Any
) -> Any:
    for joint in range(record.start, record.start + record.count):
        row = tree.row_of[palettes.slots[joint]]
        if has_changed(poses, history, row, alpha, record.computed):
            return False
    return True


@helper
def _pose_joints(
    tree: Tree,
    poses: Poses,
    history: History,
    alpha: Any,
    palettes: Palettes,
    record: Any,
    walk: Walk,
    out: Floats,
) -> Any:
    """Write the palette to `out`. Returns whether it is finite."""
    walk.marks[0] += 1
    mark, root = walk.marks[0], tree.row_of[record.root]
    walk.marks[root], walk.places[root] = mark, 0
    affine.store_matrix(walk.matrices, 0, affine.IDENTITY)
    posed, finite, reusable = 1, True, True
    for joint in range(record.count):
        row, depth = tree.row_of[palettes.slots[record.start + joint]], 0
        while walk.marks[row] != mark:
            walk.stack[depth] = row
            depth += 1
            row = parent_row(tree, row)
        matrix = affine.load_matrix(walk.matrices, walk.places[row])
        for level in range(depth - 1, -1, -1):
            row = walk.stack[level]
            matrix = affine.product(matrix, local_matrix(poses, history, row, alpha))
            affine.store_matrix(walk.matrices, posed, matrix)
            walk.marks[row], walk.places[row] = mark, posed
            posed += 1
            record.snapped = max(record.snapped, history.snapped[row])
            reusable &= (level == 0) & (not is_blended(history, row, alpha))
        bind = affine.load_matrix(palettes.inverse_bind, record.start + joint)
        matrix = affine.product(matrix, bind)
        finite &= affine.is_finite(matrix)
        affine.store_matrix(out, joint, matrix if record.row_major else _by_columns(matrix))
    record.reusable = reusable
    return finite


@helper
def _by_columns(m: Parts) -> Parts:
    return m[0], m[4], m[8], m[1], m[5], m[9], m[2], m[6], m[10], m[3], m[7], m[11]


@helper
def _holds(matrices: Floats, first: Any, fresh: Floats, count: Any) -> Any:
    for joint in range(count):
        for part in range(12):
            if matrices[first + joint, part] != fresh[joint, part]:
                return False
    return True


@kernel
def prepare_palettes(
    tree: Tree,
    poses: Poses,
    history: History,
    blend: float,
    stamp: int,
    frame: int,
    row_major: bool,
    which: Ints,
    palettes: Palettes,
    walk: Walk,
    fresh: Floats,
) -> int:
    """Bring the palettes `which` to `frame`. Returns how many failed that had not before."""
    alpha, failures = affine.single(blend), 0
    for index in which:
        record = palettes.records[index]
        valid = record.status == layout.OK and record.row_major == row_major
        if not valid:
            record.shown, record.row_major = -1, row_major
        elif frame != record.frame:
            record.shown, record.follows = record.first, frame == record.frame + 1
        record.frame = frame
        usable, same = _joints_alive(tree, palettes, record), False
        if usable and valid and record.reusable:
            same = _stands_still(tree, poses, history, alpha, palettes, record)
        if usable and not same:
            usable = _pose_joints(tree, poses, history, alpha, palettes, record, walk, fresh)
            same = valid and _holds(palettes.matrices, record.first, fresh, record.count)
            record.computed = stamp
        if not usable:
            failures += record.status != layout.FAILED
            record.status = layout.FAILED
            continue
        if not same:
            second = record.shown == 2 * record.start
            record.first = 2 * record.start + (record.count if second else 0)
            for joint in range(record.count):
                matrix = affine.load_matrix(fresh, joint)
                affine.store_matrix(palettes.matrices, record.first + joint, matrix)
            record.unsent |= 2 if second else 1
            record.written = stamp
        record.previous = record.shown if record.shown >= 0 and record.follows else record.first
        record.status = layout.OK
    return failures
