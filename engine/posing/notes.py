"""Why adjustments never pile up: each write is noted, and is taken back as the next step begins."""

from typing import Annotated

from stepframe.engine.arrays import Array, Floats, Ints
from stepframe.engine.collision.vectors import (
    Pose,
    Quaternion,
    Vector,
    add,
    get,
    get_rotation,
    inverse,
    normalized,
    product,
    put,
    put_pose,
    sub,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.posing import rig
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.sizes import AFTER, BEFORE
from stepframe.engine.posing.spaces import is_finite, put_rotation, rotation_of


@helper
def pose_of(bundle: int, row: int) -> Pose:
    rotation = rotation_of(rig.rotation(bundle)[row])
    return get(rig.position(bundle)[row]), rotation, get(rig.scale(bundle)[row])


@subroutine
def store(bundle: int, row: int, pose: Pose) -> None:
    put(rig.position(bundle)[row], pose[0])
    put_rotation(rig.rotation(bundle)[row], pose[1])
    put(rig.scale(bundle)[row], pose[2])
    rig.touched(bundle)[row] = 1


@subroutine
def write(bundle: int, row: int, pose: Pose) -> None:
    """Give a joint a pose until the next step. One that is not finite is dropped."""
    is_usable = is_finite(pose[0]) & is_finite(pose[1][:3]) & is_finite(pose[2])
    if not (is_usable and rig.has_transform(bundle)[rig.table(bundle)[row]]):
        return
    note = rig.note_count(bundle)[0]
    rig.note_count(bundle)[0] = note + 1
    rig.noted_entities(bundle)[note] = rig.entity(bundle)[row]
    put_pose(rig.noted_poses(bundle)[note, BEFORE], pose_of(bundle, row))
    put_pose(rig.noted_poses(bundle)[note, AFTER], pose)
    store(bundle, row, pose)


@subroutine
def adjust(bundle: int, row: int, turn: Quaternion, shift: Vector) -> None:
    """Turn a joint where it stands, and move it. Both are in its parent's space."""
    position, rotation, scale = pose_of(bundle, row)
    write(bundle, row, (add(position, shift), normalized(product(turn, rotation)), scale))


@helper
def _noted(array: Array) -> Pose:
    return get(array), get_rotation(array), get(array[7:])


@helper
def _rescaled(now: float, before: float, after: float) -> float:
    if now == after:
        return before
    return now * before / after if after else now


@kernel
def take_back(bundle: int, rows: Ints, poses: Annotated[Floats, 3]) -> None:
    """Undo notes, the latest first. What a game has changed since is kept, as a difference."""
    for note in range(len(rows) - 1, -1, -1):
        row = as_row(rows[note])
        if not (row and rig.has_transform(bundle)[rig.table(bundle)[row]]):
            continue
        position, rotation, scale = pose_of(bundle, row)
        before, after = _noted(poses[note, BEFORE]), _noted(poses[note, AFTER])
        if before[0] != after[0]:
            position = sub(before[0], sub(after[0], position))  # Exact, if the game wrote nothing.
        if rotation == after[1]:
            rotation = before[1]
        elif before[1] != after[1]:
            rotation = normalized(product(product(rotation, inverse(after[1])), before[1]))
        scale = (
            _rescaled(scale[0], before[2][0], after[2][0]),
            _rescaled(scale[1], before[2][1], after[2][1]),
            _rescaled(scale[2], before[2][2], after[2][2]),
        )
        store(bundle, row, (position, rotation, scale))
