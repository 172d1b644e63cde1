"""Keeping the history of local poses, and reading poses between two steps out of it."""

from typing import Any

from stepframe.engine.arrays import Bytes, Floats, Ints
from stepframe.engine.kernels import affine, layout
from stepframe.engine.kernels.affine import ZERO, Parts, load3, load4, store3, store4
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import History, Poses


@helper
def _live(poses: Poses, row: Any) -> Parts:
    return load3(poses.position, row, 0), load4(poses.rotation, row, 0), load3(poses.scale, row, 0)


@helper
def _kept(array: Floats, row: Any) -> Parts:
    return load3(array, row, 0), load4(array, row, 3), load3(array, row, 7)


@helper
def _keep(array: Floats, row: Any, pose: Parts) -> None:
    store3(array, row, 0, pose[0])
    store4(array, row, 3, pose[1])
    store3(array, row, 7, pose[2])


@helper
def _same3(a: Parts, b: Parts) -> Any:
    return (a[0] == b[0]) & (a[1] == b[1]) & (a[2] == b[2])


@helper
def _same4(a: Parts, b: Parts) -> Any:
    return _same3(a, b) & (a[3] == b[3])


@helper
def _same(a: Parts, b: Parts) -> Any:
    return _same3(a[0], b[0]) & _same4(a[1], b[1]) & _same3(a[2], b[2])


@helper
def _usable(pose: Parts) -> Any:
    p, q, s = pose
    length = affine.dot4(q, q)
    return ((p[0] + p[1] + p[2] + (s[0] + s[1] + s[2]) + length) * ZERO == ZERO) & (length > ZERO)


@helper
def _between(previous: Any, current: Any, live: Any, alpha: Any) -> Any:
    """A value written since the step shows as written."""
    return previous + (current - previous) * alpha if live == current else live


@helper
def _between3(previous: Parts, current: Parts, live: Parts, alpha: Any) -> Parts:
    return (
        _between(previous[0], current[0], live[0], alpha),
        _between(previous[1], current[1], live[1], alpha),
        _between(previous[2], current[2], live[2], alpha),
    )


@helper
def is_blended(history: History, row: Any, alpha: Any) -> Any:
    """Whether the row's render pose is anything but its live one."""
    return (alpha < affine.ONE) & (history.flags[row] & layout.MOVING != 0)


@helper
def local_matrix(poses: Poses, history: History, row: Any, alpha: Any) -> Parts:
    """The row's local render pose."""
    position, rotation, scale = _live(poses, row)
    if is_blended(history, row, alpha):
        previous, current = _kept(history.previous, row), _kept(history.current, row)
        position = _between3(previous[0], current[0], position, alpha)
        scale = _between3(previous[2], current[2], scale, alpha)
        if _same4(rotation, current[1]) and not _same4(rotation, previous[1]):
            rotation = affine.slerp(previous[1], rotation, alpha)
    return affine.trs(position, rotation, scale)


@kernel
def capture_poses(
    poses: Poses, history: History, top: int, automatic: bool, expiry: int, unusable: Ints
) -> int:
    """Make current poses previous, and live ones current. Lists non-finite rows; returns how many.

    An automatic history looks at what was touched or moving, and tracks what moved. Another looks
    at what it tracks. A nonzero `expiry` is the stamp that takes the place of the touch marks.
    """
    count = 0
    for row in range(top):
        flags = history.flags[row]
        if not (
            poses.touched[row] | flags & layout.MOVING if automatic else flags & layout.TRACKED
        ):
            continue
        live, previous = _live(poses, row), _kept(history.current, row)
        flags &= ~layout.MOVING
        if not _usable(live):
            unusable[count] = row
            count += 1
            previous, flags = live, flags & ~layout.KNOWN
        elif flags & (layout.KNOWN | layout.OPTED_OUT) != layout.KNOWN or _same(live, previous):
            previous, flags = live, flags | layout.KNOWN
        else:
            flags |= layout.MOVING | layout.TRACKED
        _keep(history.previous, row, previous)
        _keep(history.current, row, live)
        history.flags[row] = flags
        if expiry and poses.touched[row]:
            poses.touched[row] = 0
            poses.edited[row] = expiry
    return count


@kernel
def absorb_writes(poses: Poses, history: History, top: int, expiry: int) -> None:
    """Take what was written between steps into the history, as if it had always been so."""
    for row in range(top):
        if not poses.touched[row]:
            continue
        poses.touched[row] = 0
        poses.edited[row] = expiry
        live, current = _live(poses, row), _kept(history.current, row)
        flags = history.flags[row]
        if flags & layout.KNOWN and _same(live, current):
            continue
        previous = live
        if flags & layout.MOVING:
            position, rotation, scale = _kept(history.previous, row)
            previous = (
                _between3(position, current[0], live[0], ZERO),
                rotation if _same4(live[1], current[1]) else live[1],
                _between3(scale, current[2], live[2], ZERO),
            )
        _keep(history.previous, row, previous)
        _keep(history.current, row, live)
        usable = _usable(live)
        history.flags[row] = (
            flags | layout.KNOWN if usable else flags & ~(layout.KNOWN | layout.MOVING)
        )


@kernel
def capture_weights(spans: Ints, flags: Bytes, weights: Floats, top: int, stepped: bool) -> None:
    """What `capture_poses` does, if `stepped`, or else `absorb_writes`, for morph weights."""
    for row in range(top):
        snaps = flags[row] & (layout.KNOWN | layout.OPTED_OUT) != layout.KNOWN
        for i in range(spans[row, 0], spans[row, 0] + spans[row, 1]):
            live, current = weights[i, layout.LIVE], weights[i, layout.CURRENT]
            if stepped and not snaps and current * ZERO == ZERO:
                weights[i, layout.PREVIOUS] = current
            elif snaps or live != current:
                weights[i, layout.PREVIOUS] = live
            weights[i, layout.CURRENT] = live


@kernel
def blend_weights(weights: Floats, blend: float, out: Floats) -> None:
    """The first column of `out` gets the render weights."""
    alpha = affine.single(blend)
    for i in range(len(out)):
        live, previous, current = load3(weights, i, 0)
        out[i, 0] = _between(previous, current, live, alpha) if alpha < affine.ONE else live
