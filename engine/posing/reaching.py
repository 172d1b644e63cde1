"""Bringing the joint of each `Reach` to its goal."""

import math

import numpy as np

from stepframe.engine.arrays import Ints, Ints2
from stepframe.engine.collision.vectors import (
    ZERO,
    Quaternion,
    Vector,
    add,
    along,
    dot,
    get,
    normalized,
    product,
    put,
    rotated,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.posing import rig
from stepframe.engine.posing.easing import fade, spring
from stepframe.engine.posing.limbs import bend_limb
from stepframe.engine.posing.notes import pose_of, write
from stepframe.engine.posing.ordering import enter, put_in_order
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.spaces import (
    Frame,
    arc,
    frame_in,
    goal_of,
    inverted,
    is_finite,
    is_joint_of,
    parent_of,
    point_out,
    put_rotation,
    rotation_of,
    way_out,
)

_NOWHERE = math.inf, math.inf, math.inf
_WITH_ITS_BONE = 0.0, 0.0, 0.0, 0.0
_X, _Y = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
_LATEST, _EARLIER = range(2)
"""Of `Reach._grips`."""


@helper
def _followed(bundle: int, row: int, goal: Vector, is_new: bool, dt: float) -> Vector:
    """The goal to show. It keeps up with its target, but glides from one target to the next."""
    kept = rig.reach_goal(bundle)[row]
    lag, rate = rig.reach_lag(bundle)[row, 0], rig.reach_lag(bundle)[row, 1]
    if not is_finite(goal):
        rig.reach_held(bundle)[row] = -1
        return get(kept)
    if is_new or rig.reach_held(bundle)[row] != rig.reach_target(bundle)[row]:
        put(lag, ZERO if is_new else sub(get(kept), goal))
        put(rate, ZERO)
        rig.reach_held(bundle)[row] = rig.reach_target(bundle)[row]
        grips = rig.reach_grips(bundle)[row]
        put_rotation(grips[_EARLIER], rotation_of(grips[_LATEST]))
        rig.reach_regrip(bundle)[row] = is_new
    seconds = np.float64(rig.reach_ease(bundle)[row])
    for axis in range(3):
        lag[axis], rate[axis] = spring(np.float64(lag[axis]), np.float64(rate[axis]), seconds, dt)
    put(kept, add(goal, get(lag)))
    return add(goal, get(lag))


@subroutine
def _between(a: Quaternion, b: Quaternion, share: float) -> Quaternion:
    """By the shorter way."""
    left = (1 - share) * math.copysign(1.0, dot(a[:3], b[:3]) + a[3] * b[3])
    x, y, z = along(times(a[:3], left), b[:3], share)
    return normalized((x, y, z, a[3] * left + b[3] * share))


@helper
def _matching(frame: Frame, rotation: Quaternion) -> Quaternion:
    """The turn that gives the X and Y that `rotation` has in a frame, which may be scaled."""
    x = unit(way_out(frame, rotated(rotation, _X)))
    y = way_out(frame, rotated(rotation, _Y))
    swing = arc(_X, x, _Y)
    return product(arc(rotated(swing, _Y), along(y, x, -dot(y, x)), x), swing)


@helper
def _turn_end(bundle: int, row: int, target: int, has_goal: bool, share: float, dt: float) -> None:
    """Turn the joint itself to its `rotation`. With no goal, it lets go from how it last was."""
    given, grips = rotation_of(rig.reach_rotation(bundle)[row]), rig.reach_grips(bundle)[row]
    position, plain, scale = pose_of(bundle, row)
    if not 0 < abs(given[0]) + abs(given[1]) + abs(given[2]) + abs(given[3]) < math.inf:
        put_rotation(grips[_LATEST], plain)
        return
    if has_goal:
        wanted = _matching(frame_in(bundle, target, parent_of(bundle, row)), normalized(given))
        done = fade(rig.reach_regrip(bundle), row, np.float32(1), rig.reach_ease(bundle)[row], dt)
        if done < 1:
            wanted = _between(rotation_of(grips[_EARLIER]), wanted, done)
        put_rotation(grips[_LATEST], wanted)
    write(bundle, row, (position, _between(plain, rotation_of(grips[_LATEST]), share), scale))


@helper
def _bones(bundle: int, row: int, others: Ints) -> tuple[int, int]:
    """The rows of the upper and the lower joint."""
    upper, lower = as_row(others[2]), as_row(others[3])
    lower = lower or parent_of(bundle, row)
    if lower > 0 and not upper:
        upper = parent_of(bundle, lower)
    return upper, lower


@kernel
def reach_goals(bundle: int, rows: Ints, others: Ints2, dt: float) -> None:
    """`others` has the rows of each one's target, pole, upper joint and lower joint.

    They are 0 for none, and -1 for an entity that is gone.
    """
    for number in range(len(rows)):
        upper, _ = _bones(bundle, as_row(rows[number]), others[number])
        enter(bundle, number, upper, (upper, others[number, 0], others[number, 1]))
    put_in_order(bundle, len(rows))
    for place in range(len(rows)):
        number = rig.queue(bundle)[place].due
        row = as_row(rows[number])
        target, pole = as_row(others[number, 0]), as_row(others[number, 1])
        upper, lower = _bones(bundle, row, others[number])
        if upper <= 0 or not is_joint_of(bundle, lower, upper):
            continue
        offset, point = get(rig.reach_offset(bundle)[row]), get(rig.reach_point(bundle)[row])
        goal = goal_of(bundle, target, offset, point)
        has_goal = is_finite(goal)
        weight = rig.reach_weight(bundle)[row] if has_goal else np.float32(0)
        is_new = not rig.reach_blend(bundle)[row] > 0
        share = fade(rig.reach_blend(bundle), row, weight, rig.reach_ease(bundle)[row], dt)
        if not share:
            continue
        to_limb = inverted(frame_in(bundle, parent_of(bundle, upper), 0))
        goal = _followed(bundle, row, point_out(to_limb, goal), is_new, dt)
        wish = goal, point_out(to_limb, goal_of(bundle, pole, ZERO, _NOWHERE)), share
        natural = get(rig.reach_bend(bundle)[row])
        limb = upper, lower, row, frame_in(bundle, row, lower)[3]
        bend_limb(bundle, limb, natural, wish, _WITH_ITS_BONE)
        _turn_end(bundle, row, target, has_goal, share, dt)
