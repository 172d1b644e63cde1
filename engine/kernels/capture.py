"""Keeping the history of local poses, and reading poses between two steps out of it.

Three floats are slower to load than four, so a load may stray one number into a neighbouring row.
That is safe in a store's columns, whose first and last rows are never an entity's.
"""

from typing import Annotated, Any

import numpy as np

from stepframe.engine.arrays import Bytes, Floats, Floats2, Ints, Ints2, Longs
from stepframe.engine.kernels import affine, lanes, layout, machine
from stepframe.engine.kernels.affine import ONE, ZERO, Parts, load3, load4
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.lanes import across4, any_of, has_bits, pick
from stepframe.engine.kernels.layout import History, Poses


@helper
def any_in_block(array: Bytes, block: int, top: int, bits: int) -> Any:
    """Whether any row of a block, below `top`, has one of `bits`."""
    start = block * layout.BLOCK
    if start + layout.BLOCK <= top:
        return machine.any_bits_in_256(array, start, bits)
    found = np.uint8(0)
    for row in range(np.uint64(start), np.uint64(top)):
        found = np.uint8(found | array[row])
    return found & bits != 0


@helper
def count_blocks(top: int) -> Any:
    return (top + layout.BLOCK - 1) // layout.BLOCK


@helper
def _rows_of(block: int, top: int) -> Any:
    start = block * layout.BLOCK
    return range(affine.index(start), affine.index(min(start + layout.BLOCK, top)))


@helper
def _live(poses: Poses, row: Any) -> Parts:
    position, scale = load4(poses.position, row, 0)[:3], load4(poses.scale, row, 0)[:3]
    return position, load4(poses.rotation, row, 0), scale


@helper
def _kept(array: Floats, row: Any) -> Parts:
    return load4(array, row, 0)[:3], load4(array, row, 3), load4(array, row, 6)[1:]


@helper
def _same3(a: Parts, b: Parts) -> Any:
    return (a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2])


@helper
def _same4(a: Parts, b: Parts) -> Any:
    return _same3(a, b) & (a[3] == b[3])


@helper
def _between(previous: Any, current: Any, live: Any, alpha: Any) -> Any:
    """A value written since the step shows as written."""
    return pick(live == current, previous + (current - previous) * alpha, live)


@helper
def _between3(previous: Parts, current: Parts, live: Parts, alpha: Any) -> Parts:
    return (
        _between(previous[0], current[0], live[0], alpha),
        _between(previous[1], current[1], live[1], alpha),
        _between(previous[2], current[2], live[2], alpha),
    )


@helper
def is_blended(history: Any, row: Any, alpha: Any) -> Any:
    """Whether the row's render pose is anything but its live one."""
    return has_bits(history.flags, row, layout.MOVING) & (alpha < ONE)


@helper
def live_matrix(poses: Poses, row: Any) -> Parts:
    position, rotation, scale = _live(poses, row)
    return affine.trs(position, rotation, scale)


@helper
def local_matrix(poses: Poses, history: History, row: Any, alpha: Any) -> Parts:
    """The local render pose of a row, or of several."""
    current = position, rotation, scale = _live(poses, row)
    blended = is_blended(history, row, alpha)
    if any_of(blended):
        if not history.automatic or any_of(has_bits(poses.touched, row, 1)):
            current = _kept(history.current, row)
        previous = _kept(history.previous, row)
        position = pick(blended, _between3(previous[0], current[0], position, alpha), position)
        scale = pick(blended, _between3(previous[2], current[2], scale, alpha), scale)
        turned = blended & _same4(rotation, current[1]) & ~_same4(rotation, previous[1])
        if any_of(turned):
            start = pick(turned, previous[1], rotation)
            rotation = pick(turned, affine.slerp(start, rotation, alpha), rotation)
    return affine.trs(position, rotation, scale)


# The rest works on one row at a time, with a pose as three overlapping fours of its ten numbers:
# position and the rotation's x; the rotation; its w and scale.


@helper
def _live_across(poses: Poses, row: Any) -> Parts:
    position, scale = across4(poses.position, row, 0), across4(poses.scale, row, -1)
    rotation = across4(poses.rotation, row, 0)
    return lanes.front_of(position, rotation), rotation, lanes.back_of(scale, rotation)


@helper
def _kept_across(array: Floats, row: Any) -> Parts:
    return across4(array, row, 0), across4(array, row, 3), across4(array, row, 6)


@helper
def _keep(array: Floats, row: Any, pose: Parts) -> None:
    lanes.store_across(array, row, 0, pose[0])
    lanes.store_across(array, row, 6, pose[2])
    lanes.store_across(array, row, 3, pose[1])


@helper
def _differs(a: Parts, b: Parts) -> Any:
    return any_of(~((a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2])))


@helper
def _usable(pose: Parts) -> Any:
    square = pose[1] * pose[1]
    return any_of(square > ZERO) & ~any_of(~((pose[0] + pose[2] + square) * ZERO == ZERO))


@helper
def _capture_row(poses: Poses, history: History, row: Any) -> Any:
    """Returns whether the live pose can be drawn."""
    live = _live_across(poses, row)
    previous = _kept_across(history.current, row)
    flags = history.flags[row] & ~layout.MOVING
    may_blend = flags & (layout.KNOWN | layout.OPTED_OUT) == layout.KNOWN
    is_usable = _usable(live)
    if not is_usable:
        previous, flags = live, flags & ~layout.KNOWN
    elif may_blend and _differs(live, previous):
        flags |= layout.MOVING | layout.TRACKED
    else:
        previous, flags = live, flags | layout.KNOWN
    _keep(history.previous, row, previous)
    _keep(history.current, row, live)
    history.flags[row] = flags
    return is_usable


@kernel
def capture_poses(
    columns: Annotated[Parts, Poses, History],
    top: int,
    expiry: int,
    stirred: Longs,
    since: int,
    unusable: Ints,
) -> int:
    """Make current poses previous, and live ones current. Lists non-finite rows; returns how many.

    `columns` are those of a `Poses` and then a `History`. An automatic history looks at what was
    touched or moving, and tracks what moved. Another looks at what it tracks.

    A nonzero `expiry` is the stamp that takes the place of the touch marks. Each block that is
    looked at gets it in `stirred`. Nothing is moving in a block whose stamp is below `since`.
    """
    poses, history = Poses(*columns[:5]), History(*columns[5:])
    count = 0
    watched, marks = (layout.MOVING, 1) if history.automatic else (layout.TRACKED, 0)
    for block in range(count_blocks(top)):
        busy = stirred[block] >= since and any_in_block(history.flags, block, top, watched)
        if not (busy or any_in_block(poses.touched, block, top, marks)):
            continue
        stirred[block] = max(stirred[block], expiry)
        for row in _rows_of(block, top):
            touched = poses.touched[row]
            if not (history.flags[row] & watched | touched & marks):
                continue
            if not _capture_row(poses, history, row):
                unusable[count] = row
                count += 1
            if expiry and touched:
                poses.touched[row], poses.edited[row] = 0, expiry
    return count


@kernel
def any_touched(touched: Bytes, top: int) -> bool:
    found = False
    for block in range(count_blocks(top)):
        found = found or any_in_block(touched, block, top, 1)
    return found


@kernel
def absorb_writes(
    columns: Annotated[Parts, Poses, History], top: int, expiry: int, stirred: Longs
) -> None:
    """Take what was written between steps into the history, as if it had always been so.

    The arguments are those of `capture_poses`.
    """
    poses, history = Poses(*columns[:5]), History(*columns[5:])
    for block in range(count_blocks(top)):
        if not any_in_block(poses.touched, block, top, 1):
            continue
        stirred[block] = expiry
        for row in _rows_of(block, top):
            if not poses.touched[row]:
                continue
            poses.touched[row], poses.edited[row] = 0, expiry
            live, current = _live_across(poses, row), _kept_across(history.current, row)
            flags, previous = history.flags[row], live
            if flags & layout.KNOWN and not _differs(live, current):
                continue
            if flags & layout.MOVING:
                position, rotation, scale = _kept_across(history.previous, row)
                previous = (
                    pick(live[0] == current[0], position, live[0]),
                    live[1] if any_of(~(live[1] == current[1])) else rotation,
                    pick(live[2] == current[2], scale, live[2]),
                )
            _keep(history.previous, row, previous)
            _keep(history.current, row, live)
            unknown = flags & ~(layout.KNOWN | layout.MOVING)
            history.flags[row] = flags | layout.KNOWN if _usable(live) else unknown


@kernel
def capture_weights(spans: Ints2, flags: Bytes, weights: Floats2, top: int, stepped: bool) -> None:
    """What `capture_poses` does, if `stepped`, or else `absorb_writes`, for morph weights."""
    for row in range(top):
        snaps = flags[row] & (layout.KNOWN | layout.OPTED_OUT) != layout.KNOWN
        start = spans[row, layout.SPAN_START]
        for i in range(start, start + spans[row, layout.SPAN_LENGTH]):
            live, current = weights[i, layout.LIVE], weights[i, layout.CURRENT]
            if stepped and not snaps and current * ZERO == ZERO:
                weights[i, layout.PREVIOUS] = current
            elif snaps or live != current:
                weights[i, layout.PREVIOUS] = live
            weights[i, layout.CURRENT] = live


@kernel
def blend_weights(weights: Floats2, blend: float, out: Floats2) -> None:
    """The first column of `out` gets the render weights."""
    alpha = affine.single(blend)
    for i in range(len(out)):
        live, previous, current = load3(weights, i, 0)
        out[i, 0] = _between(previous, current, live, alpha) if alpha < affine.ONE else live
