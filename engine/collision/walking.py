"""A step of every character, oldest first. Each meets the older ones where they now are."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.capsule import go, look_around, set_size, swept_box
from stepframe.engine.collision.following import find
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.posing import bits, carry_of, has_jumped, mixed, move, settle
from stepframe.engine.collision.shoving import farthest_move, find_shove
from stepframe.engine.collision.striding import fly, land, walk_level
from stepframe.engine.collision.tree import list_near
from stepframe.engine.collision.unsticking import step_clear
from stepframe.engine.collision.vectors import (
    DOWN,
    UNTURNED,
    ZERO,
    Vector,
    add,
    along,
    dot,
    get,
    least,
    level,
    lowest,
    most,
    norm,
    plus,
    put,
    sine_and_cosine,
    sub,
    times,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine

FINISHED = -1
_IMPULSE = 1  # In `RigidBody._pushes`, where its first vector is the part through the centre.


@subroutine
def _be_moved(scene: int, mover: int, carry: Vector) -> None:
    """Go with the item `mover`, sliding along whatever else is in the way."""
    stride = parts.stride(scene)
    stride.rides = mover
    bump, left = go(scene, carry)
    go(scene, along(left, bump[2], -dot(left, bump[2])))
    stride.rides = 0


@helper
def _ride(scene: int, row: Any, dt: float) -> Vector:
    """Go where the ground has gone. Returns its horizontal velocity."""
    stride = parts.stride(scene)
    ground = find(scene, parts.walker_ground(scene)[row])
    carry = carry_of(scene, row, ground, get(stride.feet))
    if carry == ZERO or has_jumped(scene, ground):  # A teleport is not motion.
        return ZERO
    _be_moved(scene, ground, carry)
    return times(level(carry), 1 / dt) if norm(carry) <= limits.TOP_SPEED * dt else ZERO


@helper
def _push(scene: int, walls: int, walk: Vector, most_impulse: float) -> Any:
    """Speed the dynamic bodies that it walked into up to its own pace, as its force allows."""
    stride, items = parts.stride(scene), parts.items(scene)
    for wall in range(walls):
        index = stride.wall_items[wall]
        is_new = items[index].motion == parts.DYNAMIC
        for earlier in range(wall):
            is_new &= stride.wall_items[earlier] != index
        if not is_new:
            continue
        row, way = items[items[index].owner].row, times(get(stride.walls[wall]), -1.0)
        waiting = parts.body_pushes(scene)[row, _IMPULSE, 0]
        lag = dot(sub(walk, get(parts.body_velocity(scene)[row])), way)
        impulse = least(lag * parts.body_mass(scene)[row] - dot(get(waiting), way), most_impulse)
        if impulse > 0:
            put(waiting, along(get(waiting), way, impulse))
            parts.body_pushed(scene)[row] = True


@helper
def _launch(scene: int, row: Any, gravity: float) -> Any:
    """The upward speed with which it starts the step."""
    jump, speed = parts.walker_jump(scene)[row], get(parts.walker_velocity(scene)[row])[1]
    if not gravity:
        speed = parts.walker_walk(scene)[row, 1]
    elif jump > 0:
        speed = math.sqrt(2 * abs(gravity) * jump)
    return least(most(speed, -limits.TOP_SPEED), limits.TOP_SPEED)


@helper
def _spend_orders(scene: int, row: Any) -> None:
    put(parts.walker_walk(scene)[row], ZERO)
    parts.walker_jump(scene)[row] = 0


@helper
def _note(scene: int, row: Any, ground: int, drift: Vector, velocity: Vector) -> None:
    """Write what the step came to in the character's columns."""
    under = parts.items(scene)[ground]
    if parts.walker_ground(scene)[row] != under.entity:  # What it touches is to be found again.
        parts.state(scene).clock += 1
        parts.items(scene)[parts.stride(scene).item].changed = parts.state(scene).clock
    parts.walker_ground(scene)[row] = under.entity
    parts.walker_grounded(scene)[row] = ground != 0
    for k in range(7):
        parts.walker_ground_pose(scene)[row, k] = under.world[k]
    put(parts.walker_drift(scene)[row], drift)
    put(parts.walker_velocity(scene)[row], plus(velocity, 0.0))  # No -0.0.
    _spend_orders(scene, row)


@subroutine
def _advance(scene: int, index: int, gravity: float, dt: float) -> None:
    """Make a character's step. It changes nothing if the scene overflows."""
    item, stride = parts.items(scene)[index], parts.stride(scene)
    row = item.row
    sine, cosine = sine_and_cosine(np.float64(parts.walker_slope(scene)[row]))
    stride.walkable = cosine - 1e-4
    put(stride.low, (math.inf, math.inf, math.inf))
    walk, speed = level(get(parts.walker_walk(scene)[row])), _launch(scene, row, gravity)
    was_grounded = parts.walker_ground(scene)[row] != 0
    drift = _ride(scene, row, dt) if was_grounded else get(parts.walker_drift(scene)[row])
    if stride.shover:
        _be_moved(scene, stride.shover, get(stride.shove))
    is_standing = was_grounded and speed <= 0 and gravity <= 0
    # On the ground, the ride has carried it already.
    stride_vector = times(walk if was_grounded else add(walk, drift), dt)
    reach = most(stride.step_height, norm(walk) * dt * sine / cosine) + limits.SKIN
    rise = (speed + gravity * dt / 2) * dt
    low, high = swept_box(stride, get(stride.feet), add(get(stride.feet), stride_vector))
    look_around(scene, lowest(low, along(low, DOWN, reach if is_standing else -rise)), high)

    step_clear(scene)
    origin = get(stride.feet)
    walls = walk_level(scene, stride_vector, is_standing)
    moved = times(sub(get(stride.feet), origin), 1 / dt)
    if walls and not was_grounded:
        drift = ZERO
    ground = land(scene, reach)[0] if is_standing else 0
    if not ground:
        ground, speed = fly(scene, rise, speed + gravity * dt)
    if parts.state(scene).overflowed:
        return

    _push(scene, walls, walk, parts.walker_force(scene)[row] * dt)
    own = moved if was_grounded else sub(moved, drift)
    _note(scene, row, ground, drift, (own[0], 0.0 if ground else speed, own[2]))
    if get(stride.feet) != get(item.feet):
        move(scene, index, get(stride.feet), UNTURNED, False)
    put(parts.walker_feet(scene)[row], get(item.world))


@subroutine
def _situation(scene: int, item: Record, gravity: float, dt: float) -> Any:
    """A hash of all that decides the step of a character that stands, and is not asked to move."""
    row, stride = item.row, parts.stride(scene)
    total = mixed(mixed(mixed(0, item.changed), bits(gravity)), bits(dt))
    total = mixed(mixed(total, bits(stride.step_height)), bits(parts.walker_slope(scene)[row]))
    total = mixed(total, parts.walker_ground(scene)[row] + parts.walker_grounded(scene)[row])
    for k in range(3):
        total = mixed(total, bits(parts.walker_velocity(scene)[row, k]))
        total = mixed(total, bits(parts.walker_drift(scene)[row, k]))
        total = mixed(total, bits(parts.walker_feet(scene)[row, k]))
    for k in range(7):
        total = mixed(total, bits(parts.walker_ground_pose(scene)[row, k]))
    low, high = swept_box(stride, get(item.feet), get(item.feet))
    for i in range(list_near(scene, parts.SOLIDS, plus(low, -0.05), plus(high, 0.05))):
        total += mixed(1, parts.items(scene)[parts.near(scene)[i]].changed)  # In any order.
    return total | np.uint64(1)


@kernel
def walk(scene: int, first: int, gravity: float, dt: float) -> int:
    """Step the characters from the `first`. `gravity` is along Y.

    It returns FINISHED, or, if the scene overflows, the character to go on from.

    A step that changed nothing would change nothing again. So a character is passed over for as
    long as it and its surroundings stay as they were after such a step.
    """
    rows, stride = parts.walker_rows(scene), parts.stride(scene)
    farthest = farthest_move(scene, dt)
    for number in range(first, len(rows)):
        row = rows[number]
        index = stride.item = parts.item_at(scene)[row]
        item = parts.items(scene)[index]
        stride.radius, stride.height = item.capsule[1], max(item.capsule[0], 2 * item.capsule[1])
        stride.step_height = parts.walker_step(scene)[row]
        own_gravity = gravity * parts.walker_gravity(scene)[row]
        put(stride.feet, get(item.feet))
        stride.shover = 0
        if farthest > stride.radius - 2 * limits.SKIN and farthest > 0:
            set_size(scene, stride.height, stride.radius)
            ground = find(scene, parts.walker_ground(scene)[row])
            stride.shover, shove = find_shove(scene, ground, farthest, dt)
            put(stride.shove, shove)
        is_idle = get(parts.walker_walk(scene)[row]) == ZERO and not parts.walker_jump(scene)[row]
        is_idle &= not stride.shover
        before = _situation(scene, item, own_gravity, dt) if is_idle else np.uint64(0)
        if is_idle and before == item.rest:
            _spend_orders(scene, row)  # They may hold -0.0, which a step would not leave there.
            continue
        set_size(scene, stride.height, stride.radius)
        _advance(scene, index, own_gravity, dt)
        if parts.state(scene).overflowed:
            return number
        # The way out of an overlap may depend on what is farther away than the hash looks.
        may_rest = is_idle and stride.was_clear
        is_still = may_rest and before == _situation(scene, item, own_gravity, dt)
        item.rest = before if is_still else np.uint64(0)
    settle(scene)
    return FINISHED
