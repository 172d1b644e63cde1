"""Bending two bones so that their end comes to a point.

It is worked out in the space of the upper joint's parent, so that any scale or mirror above the
limb makes no difference.
"""

import math
from typing import Any

from stepframe.engine.collision.vectors import (
    UNTURNED,
    ZERO,
    Quaternion,
    Vector,
    add,
    along,
    cross,
    dot,
    get,
    inverse,
    most,
    norm,
    normalized,
    product,
    rotated,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.posing import rig
from stepframe.engine.posing.easing import clamped
from stepframe.engine.posing.notes import adjust
from stepframe.engine.posing.spaces import (
    arc,
    frame_in,
    inverted,
    is_below,
    is_finite,
    nested,
    parent_of,
    point_out,
    turn_into,
    way_out,
)

Limb = tuple[int, int, int, Vector]
"""The rows of its upper, lower and end joints, and where it ends in the lower joint's space."""
Wish = tuple[Vector, Vector, float]
"""A goal for the end, a pole for the middle (not finite for none), and a weight."""

_STRAIGHT = 0.05
"""A middle joint that is out of line by less than this share of its bone has no clear bend."""
_TIGHTEST = 0.02
"""The end stays this share of the limb's length from its start, so that it has a direction."""


@helper
def _across(v: Vector, axis: Vector) -> Vector:
    return along(v, axis, -dot(v, axis))


@helper
def _side(bone: Vector, line: Vector, natural: Vector) -> Vector:
    """Which way from `line` the middle joint lies: the pose's, or in a straight limb `natural`."""
    out = _across(bone, line)
    lacking = most(_STRAIGHT * norm(bone) - norm(out), 0.0)
    side = unit(along(out, unit(_across(natural, line)), 8 * lacking))
    if side == ZERO:
        side = unit(_across((1.0, 0.0, 0.0) if abs(line[0]) < 0.9 else (0.0, 1.0, 0.0), line))
    return side


@helper
def _twist(side: Vector, to_pole: Vector, line: Vector, share: Any) -> Quaternion:
    """A share of the turn about `line` that brings the middle joint round to face a pole."""
    out = _across(to_pole, line)
    if not (is_finite(to_pole) and norm(out) > 1e-6 * norm(to_pole)):
        return UNTURNED
    x, y, z, w = arc(side, out, line)
    return normalized((x * share, y * share, z * share, 1 + (w - 1) * share))


@subroutine
def _solve(upper: Vector, lower: Vector, natural: Vector, wish: Wish) -> Any:
    """The upper bone's turn, and the lower one's in all. The limb starts at the origin."""
    goal, pole, share = wish
    first, second, end = norm(upper), norm(lower), add(upper, lower)
    old_line = unit(end if end != ZERO else upper)
    to_goal = along(end, sub(goal, end), share)
    line = unit(to_goal) if to_goal != ZERO else old_line
    nearest = most(abs(first - second), _TIGHTEST * (first + second))
    distance = clamped(norm(to_goal), nearest, first + second)

    old_side = _side(upper, old_line, natural)
    swing = arc(old_line, line, cross(old_line, old_side))
    swing = product(_twist(rotated(swing, old_side), pole, line, share), swing)
    side = rotated(swing, old_side)
    hinge = cross(line, side)
    # By the law of cosines.
    ahead = (first * first - second * second + distance * distance) / (2 * distance)
    middle = along(times(line, ahead), side, math.sqrt(most(first * first - ahead * ahead, 0.0)))
    turn = product(arc(rotated(swing, upper), middle, hinge), swing)
    bend = arc(rotated(turn, lower), sub(times(line, distance), middle), hinge)
    return turn, product(bend, turn)


@subroutine
def bend_limb(bundle: int, limb: Limb, natural: Vector, wish: Wish, tilt: Quaternion) -> None:
    """`natural` is in the upper joint's space, and `wish` and `tilt` in that joint's parent's.

    The end joint is turned by `tilt` from how it was, or with all zeros it turns with its bone. If
    it is not below the lower joint, as a rig's foot may not be, it is moved as if it were.
    """
    upper, lower, end, tip = limb
    space = parent_of(bundle, upper)
    top = frame_in(bundle, upper, space)
    start, middle = top[3], nested(top, frame_in(bundle, lower, upper))
    first, second = sub(middle[3], start), way_out(middle, tip)
    if first == ZERO or second == ZERO:
        return
    from_start = sub(wish[0], start), sub(wish[1], start), wish[2]
    turn, whole = _solve(first, second, way_out(top, natural), from_start)
    adjust(bundle, upper, turn, ZERO)
    above = frame_in(bundle, parent_of(bundle, lower), space)
    adjust(bundle, lower, turn_into(above, product(whole, inverse(turn))), ZERO)

    keeps_turn, is_attached = tilt != (0.0, 0.0, 0.0, 0.0), is_below(bundle, end, lower)
    if is_attached and not keeps_turn:
        return
    above, shift = frame_in(bundle, parent_of(bundle, end), space), ZERO
    if is_attached:
        tilt = product(tilt, inverse(whole))
    else:
        reached = add(start, add(rotated(turn, first), rotated(whole, second)))
        shift = sub(point_out(inverted(above), reached), get(rig.position(bundle)[end]))
    adjust(bundle, end, turn_into(above, tilt if keeps_turn else whole), shift)
