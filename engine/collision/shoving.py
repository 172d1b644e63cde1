"""Kinematic bodies that move too far in a step to overlap the characters that they hit.

Where a body was as the step began comes from the pose history, which snapshots and saves keep.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.capsule import SLOP, TINY, is_of_one_body, swept_box
from stepframe.engine.collision.convex import sweep
from stepframe.engine.collision.meshes import DONE, next_part
from stepframe.engine.collision.posing import composed, has_jumped, pose_from
from stepframe.engine.collision.tree import list_near, may_meet, sort_near
from stepframe.engine.collision.vectors import (
    ZERO,
    Pose,
    Vector,
    absolute,
    add,
    dot,
    get,
    get_pose,
    highest,
    inverse,
    least,
    most,
    norm,
    plus,
    product,
    rotated,
    sub,
    times,
)
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.jit import helper, subroutine


@helper
def _has_moved(scene: int, index: Any) -> Any:
    """Whether an item has moved in this step, without a jump and without a character's help."""
    items, above, has_moved = parts.items(scene), np.int64(index), False
    while above:
        item = items[above]
        if item.role & parts.WALKS or not parts.pose_flags(scene)[item.row] & layout.KNOWN:
            return False
        for k in range(7):
            has_moved |= item.local[k] != parts.earlier(scene)[item.row, k]
        above = item.parent
    return has_moved and not has_jumped(scene, index)


@subroutine
def _earlier_pose(scene: int, index: int) -> Pose:
    items, earlier = parts.items(scene), parts.earlier(scene)
    pose = pose_from(earlier[items[index].row])
    while items[index].parent:
        index = items[index].parent
        pose = composed(pose_from(earlier[items[index].row]), pose)
    return pose


@subroutine
def farthest_move(scene: int, dt: float) -> float:
    """No point of a kinematic collider has gone farther in this step, at a speed that counts."""
    state, farthest = parts.state(scene), 0.0
    for index in parts.owned(scene)[: state.owned if state.roots[parts.KINEMATIC] else 0]:
        item, solid = parts.items(scene)[index], parts.solids(scene)[index]
        if item.motion != parts.KINEMATIC or item.trigger or not _has_moved(scene, index):
            continue
        was, now = _earlier_pose(scene, index), get_pose(item.world)
        low, high = sub(get(solid.low), now[0]), sub(get(solid.high), now[0])
        corner = highest(absolute(low), absolute(high))
        half_sine = norm(product(now[1], inverse(was[1]))[:3])
        farthest = most(farthest, norm(sub(now[0], was[0])) + 2 * half_sine * norm(corner))
    return float(least(farthest, limits.TOP_SPEED * dt))


@subroutine
def _shove_by(scene: int, index: int, dt: float) -> Vector:
    """The move that keeps the character in front of a collider that has hit it, or zero."""
    stride, spares = parts.stride(scene), parts.spares(scene)
    was, now = _earlier_pose(scene, index), get_pose(parts.items(scene)[index].world)
    feet = get(stride.feet)
    middle = feet[0], feet[1] + stride.height / 2, feet[2]
    carry = sub(add(now[0], rotated(now[1], rotated(inverse(was[1]), sub(middle, was[0])))), middle)
    length = norm(carry)
    # A shorter move leaves an overlap, which has its own way out. A longer one is a jump.
    if not stride.radius - limits.SKIN < length <= limits.TOP_SPEED * dt:
        return ZERO
    # As the collider sees it, the character came from where the collider would have carried it.
    start, way = add(feet, carry), times(carry, -1 / length)
    low, high = swept_box(stride, start, feet)
    solid, part = parts.solids(scene)[index], spares[parts.OTHER_PART]
    first, shove = math.inf, ZERO
    cursor = next_part(solid, 0, low, high, part)
    while cursor != DONE:
        travel, normal, _ = sweep(spares[parts.PROBE], start, way, length, part)
        closing = -dot(normal, way)
        if closing > TINY and travel < least(first, length):
            first, shove = travel, times(normal, (length - travel) * closing + SLOP)
        cursor = next_part(solid, cursor, low, high, part)
    return shove


@subroutine
def find_shove(scene: int, ground: int, farthest: float, dt: float) -> tuple[int, Vector]:
    """The collider that shoves the character farthest, or 0, and that move. Its ground does not."""
    stride, items = parts.stride(scene), parts.items(scene)
    low, high = swept_box(stride, get(stride.feet), get(stride.feet))
    count = list_near(scene, 1 << parts.KINEMATIC, plus(low, -farthest), plus(high, farthest))
    sort_near(scene, count)
    shover, longest = 0, ZERO
    for index in parts.near(scene)[:count]:
        is_other = may_meet(items[stride.item], items[index])
        if is_other and not is_of_one_body(scene, ground, index) and _has_moved(scene, index):
            shove = _shove_by(scene, index, dt)
            if norm(shove) > norm(longest):
                shover, longest = index, shove
    return shover, longest
