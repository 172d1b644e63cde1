"""Joint palettes: each joint's skeleton-space pose times its inverse bind matrix.

Skeleton space is composed from local poses, below the root, so moving the root changes no bit.
"""

from typing import Annotated, Any

from stepframe.engine.arrays import Array, Floats, Floats2, Ints, Ints2
from stepframe.engine.kernels import affine, lanes, layout
from stepframe.engine.kernels.affine import Parts, index
from stepframe.engine.kernels.capture import is_blended, local_matrix
from stepframe.engine.kernels.compose import has_changed, is_alive, parent_row
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.lanes import across4
from stepframe.engine.kernels.layout import History, Palettes, Poses, Tree, Walk


@helper
def _joints_alive(tree: Tree, palettes: Palettes, record: Any) -> Any:
    alive = True
    for joint in range(index(record.start), index(record.start + record.count)):
        row = index(tree.row_of[index(palettes.slots[joint])])
        alive &= is_alive(tree, row, palettes.entities[joint])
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
    common = 0  # The nearest candidate whose subtree has every joint.
    above = 0  # The nearest candidate above those that are joints themselves.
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
    for number in which:
        record = palettes.records[number]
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
def _list_joints(
    tree: Tree, history: History, alpha: Any, palettes: Palettes, record: Any, walk: Walk
) -> Any:
    """List the rows from the root down to the joints, parents first. Returns how many there are.

    Each one's place in the list, from 1, goes to `walk.places`.
    """
    walk.marks[0] += 1
    mark, root = walk.marks[0], tree.row_of[record.root]
    walk.marks[root], walk.places[root] = mark, 0
    count, reusable, snapped = 0, True, record.snapped
    for joint in range(index(record.start), index(record.start + record.count)):
        row, depth = index(tree.row_of[index(palettes.slots[joint])]), 0
        while walk.marks[row] != mark:
            walk.stack[index(depth)] = row
            depth += 1
            row = index(parent_row(tree, row))
        for level in range(depth - 1, -1, -1):
            above, row = walk.places[row], index(walk.stack[index(level)])
            walk.rows[index(count)], walk.above[index(count)] = row, above
            count += 1
            walk.marks[row], walk.places[row] = mark, count
            snapped = max(snapped, history.snapped[row])
            reusable &= (level == 0) & (not is_blended(history, row, alpha))
    record.reusable, record.snapped = reusable, snapped
    return count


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
    count = _list_joints(tree, history, alpha, palettes, record, walk)
    matrices = walk.matrices
    affine.store_matrix(matrices, 0, affine.IDENTITY)
    for start in range(0, count, lanes.WIDTH):
        rows = lanes.rows_at(walk.rows, lanes.rows_from(start, count))
        local = local_matrix(poses, history, rows, alpha)
        lanes.store(matrices, lanes.rows_from(start + 1, count + 1), 0, local)
    for i in range(count):
        affine.multiply_into(matrices, walk.above[i], matrices, i + 1, matrices, i + 1)
    total = lanes.only_last(affine.ZERO)  # Any NaN or infinity shows in this sum.
    first, joints = record.start, record.count
    for joint in range(joints):
        place = walk.places[index(tree.row_of[index(palettes.slots[index(first + joint)])])]
        affine.multiply_into(matrices, place, palettes.inverse_bind, first + joint, out, joint)
        total = total + (across4(out, joint, 0) + across4(out, joint, 4) + across4(out, joint, 8))
    for joint in range(0 if record.row_major else joints):
        affine.store_matrix(out, joint, _by_columns(affine.load_matrix(out, joint)))
    return not lanes.any_of(~(total * affine.ZERO == affine.ZERO))


@helper
def _by_columns(m: Parts) -> Parts:
    return m[0], m[4], m[8], m[1], m[5], m[9], m[2], m[6], m[10], m[3], m[7], m[11]


@helper
def _holds(matrices: Floats, first: Any, fresh: Floats, count: Any) -> Any:
    for joint in range(count - 1, -1, -1):  # The last are furthest out, and move most often.
        for at in range(0, 12, 4):
            if lanes.any_of(~(across4(matrices, first + joint, at) == across4(fresh, joint, at))):
                return False
    return True


@kernel
def prepare_palettes(
    columns: Annotated[Parts, Tree, Poses, History],
    pool: Annotated[Parts, Palettes, Walk, Floats2],
    which: Ints,
    blend: float,
    stamp: int,
    frame: int,
    row_major: bool,
) -> int:
    """Bring the palettes `which` to a frame. Returns how many failed that had not before.

    `columns` are those of a `Tree`, a `Poses` and a `History`. `pool` has the arrays of a
    `Palettes` and a `Walk`, and then room for the longest palette. `stamp` is this pass's.
    """
    tree, poses, history = Tree(*columns[:4]), Poses(*columns[4:9]), History(*columns[9:])
    palettes, walk, fresh = Palettes(*pool[:5]), Walk(*pool[5:11]), pool[11]
    alpha = affine.single(blend)
    failures = 0
    for number in which:
        record = palettes.records[number]
        valid = record.status == layout.OK and record.row_major == row_major
        if not valid:
            record.shown, record.row_major = -1, row_major
        elif frame != record.frame:
            record.shown, record.follows = record.first, frame == record.frame + 1
        record.frame = frame
        usable = _joints_alive(tree, palettes, record)
        same = False  # Whether the half in use already holds this pose.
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
            # Write the half that the frame before did not draw.
            second = record.shown == 2 * record.start
            record.first = first = 2 * record.start + (record.count if second else 0)
            for joint in range(record.count):
                for at in range(0, 12, 4):
                    part = across4(fresh, joint, at)
                    lanes.store_across(palettes.matrices, first + joint, at, part)
            record.unsent |= 2 if second else 1
            record.written = stamp
        record.previous = record.shown if record.shown >= 0 and record.follows else record.first
        record.status = layout.OK
    return failures


@kernel
def list_unsent(
    records: Annotated[Array, layout.PALETTE], by_start: Ints, few: int, short_gap: int, out: Ints2
) -> int:
    """Write the start and stop of each range of unsent matrices, and mark those as sent.

    Returns the number of ranges. If more than `few` palettes have any, ranges are joined across
    gaps of up to `short_gap`. `by_start` lists the palettes in the order that they lie in.
    """
    changed = 0
    for number in by_start:
        changed += records[number].unsent != 0
    gap = short_gap if changed > few else 0
    count = 0
    for number in by_start:
        record = records[number]
        if not record.unsent:
            continue
        start = 2 * record.start + (0 if record.unsent & 1 else record.count)
        if not count or start - out[count - 1, 1] > gap:
            out[count, 0] = start
            count += 1
        out[count - 1, 1] = 2 * record.start + record.count * (2 if record.unsent & 2 else 1)
        record.unsent = 0
    return count
