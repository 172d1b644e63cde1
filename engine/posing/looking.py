"""Turning each `LookAt`'s chain of joints.

All is worked out in the space of the base, which is the parent of the chain's first joint. So the
limits are those of a neck, whatever the body does. The gaze is kept in world space between steps,
so that it stays on its target while the body sways.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.arrays import Ints, Ints2
from stepframe.engine.collision.vectors import (
    UNTURNED,
    ZERO,
    Vector,
    add,
    along,
    cross,
    dot,
    get,
    inverse,
    norm,
    product,
    put,
    rotated,
    sub,
    unit,
)
from stepframe.engine.kernels import elementary
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.posing import rig
from stepframe.engine.posing.easing import clamped, fade, spring
from stepframe.engine.posing.notes import adjust
from stepframe.engine.posing.ordering import enter, put_in_order
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.sizes import BASE_FRONT, BASE_UP, HEAD_FRONT
from stepframe.engine.posing.spaces import (
    about,
    frame_in,
    goal_of,
    inverted,
    is_finite,
    is_joint_of,
    parent_of,
    point_out,
    turn_into,
    way_out,
)

Angles = tuple[float, float]
"""Yaw, to the left, and pitch, upwards."""
Axes = tuple[Vector, Vector, Vector]
"""Front, up and right."""

_BEHIND = 0.35
"""Radians. A target must pass straight behind by this much before the head changes sides."""
_ALL_ROUND = 3.14


@subroutine
def _angles(axes: Axes, way: Vector) -> Angles:
    ahead, left = dot(way, axes[0]), -dot(way, axes[2])
    level = math.sqrt(ahead * ahead + left * left)
    return elementary.atan2(left, ahead), elementary.atan2(dot(way, axes[1]), level)


@subroutine
def _turn(axes: Axes, yaw: float, pitch: float) -> Any:
    return product(about(axes[1], yaw), about(axes[2], pitch))


@helper
def _limited(bundle: int, row: int, angles: Angles) -> Angles:
    most_yaw = rig.look_max_yaw(bundle)[row]
    low, high = rig.look_min_pitch(bundle)[row], rig.look_max_pitch(bundle)[row]
    yaw = angles[0] if most_yaw > _ALL_ROUND else clamped(angles[0], -most_yaw, most_yaw)
    return yaw, clamped(angles[1], low, high)


@helper
def _nearest(yaw: Any, other: Any) -> Any:
    """The same direction, within half a turn of `other`."""
    return yaw + math.tau * np.rint((other - yaw) / math.tau)


@helper
def _way_to(goal: Vector, head: Vector, sway: Vector, length: Any) -> Vector:
    """From the head, which the turn of a chain of this length moves by `sway`.

    That counts for less as the goal comes nearer than the chain is long. Otherwise each turn would
    carry the head past the goal, and it would shake for ever.
    """
    distance = norm(sub(goal, head))
    share = distance / length if distance < length else 1.0
    return sub(goal, along(head, sway, share * share))


@helper
def _eased(bundle: int, row: int, now: Angles, wanted: Angles, dt: float) -> Angles:
    """The gaze after a step on its way to `wanted`. It goes round by the front."""
    yaw, pitch = wanted
    if rig.look_max_yaw(bundle)[row] > _ALL_ROUND:  # Or by the shorter way, if it has no limit.
        yaw = _nearest(yaw, now[0])
    elif abs(yaw) > math.pi - _BEHIND and yaw * now[0] < 0:
        yaw = math.copysign(math.pi, now[0])
    yaw, pitch = _limited(bundle, row, (yaw, pitch))
    rates, seconds = rig.look_rates(bundle)[row], np.float64(rig.look_ease(bundle)[row])
    yaw_lag, rates[0] = spring(now[0] - yaw, np.float64(rates[0]), seconds, dt)
    pitch_lag, rates[1] = spring(now[1] - pitch, np.float64(rates[1]), seconds, dt)
    return _limited(bundle, row, (yaw + yaw_lag, pitch + pitch_lag))


@helper
def _share_out(bundle: int, chain: Ints, base: int, axes: Axes, start: Angles, end: Angles) -> None:
    """Turn the head from `start` to `end`. Of three joints, they take 1, 2 and 3 sixths."""
    count, done = len(chain), UNTURNED
    to_front = about(axes[1], -start[0])
    for number in range(count):
        share = (number + 1) * (number + 2) / (count * (count + 1))
        yaw, pitch = start[0] + (end[0] - start[0]) * share, (end[1] - start[1]) * share
        so_far = product(_turn(axes, yaw, pitch), to_front)
        joint = as_row(chain[number])
        above = frame_in(bundle, parent_of(bundle, joint), base)
        adjust(bundle, joint, turn_into(above, product(so_far, inverse(done))), ZERO)
        done = so_far


@helper
def _axes(bundle: int, row: int) -> Axes:
    axes = rig.look_axes(bundle)[row]
    front, up = get(axes[BASE_FRONT]), get(axes[BASE_UP])
    up = unit(along(up, front, -dot(up, front)))
    return front, up, cross(front, up)


@helper
def _look(bundle: int, row: int, target: int, chain: Ints, dt: float) -> None:
    offset, point = get(rig.look_offset(bundle)[row]), get(rig.look_point(bundle)[row])
    goal = goal_of(bundle, target, offset, point)
    weight = rig.look_weight(bundle)[row] if is_finite(goal) else np.float32(0)
    kept, sway = rig.look_gaze(bundle)[row], rig.look_sway(bundle)[row]
    is_new = not (rig.look_blend(bundle)[row] > 0 and is_finite(add(get(kept), get(sway))))
    share = fade(rig.look_blend(bundle), row, weight, rig.look_ease(bundle)[row], dt)
    if not share:
        return
    head, base = as_row(chain[-1]), parent_of(bundle, chain[0])
    to_world, axes = frame_in(bundle, base, 0), _axes(bundle, row)
    to_base, plain = inverted(to_world), frame_in(bundle, head, base)
    start = _angles(axes, way_out(plain, get(rig.look_axes(bundle)[row, HEAD_FRONT])))
    if is_new:
        put(sway, ZERO)
        rig.look_rates(bundle)[row, 0] = rig.look_rates(bundle)[row, 1] = 0
    gaze = start if is_new else _limited(bundle, row, _angles(axes, way_out(to_base, get(kept))))
    moves_on = is_new or dt > 0
    if moves_on and is_finite(goal):
        length = norm(sub(plain[3], get(rig.position(bundle)[chain[0]])))
        wanted = _angles(axes, _way_to(point_out(to_base, goal), plain[3], get(sway), length))
        # A new look needs no spring, since its weight is fading in.
        gaze = _limited(bundle, row, wanted) if is_new else _eased(bundle, row, gaze, wanted, dt)
    yaw = _nearest(gaze[0], start[0]) if rig.look_max_yaw(bundle)[row] > _ALL_ROUND else gaze[0]
    end = start[0] + (yaw - start[0]) * share, start[1] + (gaze[1] - start[1]) * share
    _share_out(bundle, chain, base, axes, start, end)
    if moves_on:
        way = way_out(to_world, rotated(_turn(axes, gaze[0], gaze[1]), axes[0]))
        # A body that is scaled flat gives NaN, whose sign would make checksums differ by processor.
        put(kept, way if is_finite(way) else (math.inf, math.inf, math.inf))
        put(sway, sub(frame_in(bundle, head, base)[3], plain[3]))


@kernel
def turn_heads(bundle: int, rows: Ints, targets: Ints, chains: Ints2, dt: float) -> None:
    """The rows of each one's target and chain are 0 for none, and -1 for an entity that is gone."""
    for number in range(len(rows)):
        enter(bundle, number, chains[number, 0], (chains[number, 0], targets[number], 0))
    put_in_order(bundle, len(rows))
    for place in range(len(rows)):
        number = rig.queue(bundle)[place].due
        row, chain, count = as_row(rows[number]), chains[number], 0
        while count < len(chain) and is_joint_of(bundle, as_row(chain[count]), row):
            count += 1
        if count and (count == len(chain) or chain[count] == 0):
            _look(bundle, row, as_row(targets[number]), chain[:count], dt)
