"""Bringing the joint of each `Reach` to its goal."""

import math

import numpy as np

from stepframe.engine.arrays import Ints, Ints2
from stepframe.engine.collision.vectors import ZERO, Vector, add, get, put, sub
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.posing import rig
from stepframe.engine.posing.easing import fade, spring
from stepframe.engine.posing.limbs import bend_limb
from stepframe.engine.posing.rig import as_row
from stepframe.engine.posing.spaces import (
    frame_in,
    goal_of,
    inverted,
    is_finite,
    parent_of,
    point_out,
)

_NOWHERE = math.inf, math.inf, math.inf
_WITH_ITS_BONE = 0.0, 0.0, 0.0, 0.0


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
    seconds = np.float64(rig.reach_ease(bundle)[row])
    for axis in range(3):
        lag[axis], rate[axis] = spring(np.float64(lag[axis]), np.float64(rate[axis]), seconds, dt)
    put(kept, add(goal, get(lag)))
    return add(goal, get(lag))


@kernel
def reach_goals(bundle: int, rows: Ints, others: Ints2, dt: float) -> None:
    """`others` has the rows of each one's target, pole, upper joint and lower joint.

    They are 0 for none, and -1 for an entity that is gone.
    """
    for number in range(len(rows)):
        row = as_row(rows[number])
        target, pole = as_row(others[number, 0]), as_row(others[number, 1])
        upper, lower = as_row(others[number, 2]), as_row(others[number, 3])
        lower = lower or parent_of(bundle, row)
        if lower > 0 and not upper:
            upper = parent_of(bundle, lower)
        if upper <= 0 or lower <= 0:
            continue
        offset, point = get(rig.reach_offset(bundle)[row]), get(rig.reach_point(bundle)[row])
        goal = goal_of(bundle, target, offset, point)
        weight = rig.reach_weight(bundle)[row] if is_finite(goal) else np.float32(0)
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
