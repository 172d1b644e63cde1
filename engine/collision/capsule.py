"""Casting the character that is being moved against the solids around it.

They are gathered once for most steps, and again whenever a cast would leave the box that they were
gathered from.
"""

import math
from typing import Any

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.convex import place_upright, sweep
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.rays import enter
from stepframe.engine.collision.tree import gather
from stepframe.engine.collision.vectors import (
    UP,
    ZERO,
    Vector,
    add,
    along,
    dot,
    get,
    highest,
    least,
    lowest,
    meets,
    most,
    norm,
    ordered,
    plus,
    put,
    times,
)
from stepframe.engine.kernels.jit import helper, subroutine

TINY = 1e-5
LEDGE = 0.1
"""The least upward part of the normal at which an edge still holds a capsule up."""
SLOP = 0.001
"""A cast passes what it would graze by less than this many metres, such as the seams of a floor."""
_OVERHEAD = -0.3
"""Another character whose normal points down this much is on top, and is walked out from under."""

Bump = tuple[int, float, Vector, Vector]
"""The item that stops a move, or 0; how far the capsule gets, which is below 0 if it is in too
deep already; the normal; and the point."""
CLEAR = 0, math.inf, ZERO, ZERO


@helper
def set_size(scene: int, height: float, radius: float) -> None:
    """The probe is the capsule with its feet at the origin, less the slop."""
    stride = parts.stride(scene)
    stride.height, stride.radius = height, radius
    probe = parts.spares(scene)[parts.PROBE]
    place_upright((0.0, SLOP, 0.0), height - 2 * SLOP, radius - SLOP, probe)


@helper
def swept_box(stride: Record, start: Vector, stop: Vector) -> tuple[Vector, Vector]:
    """The box around the capsule as its feet go from one point to another."""
    radius = stride.radius
    low = add(lowest(start, stop), (-radius, 0.0, -radius))
    return low, add(highest(start, stop), (radius, stride.height, radius))


@subroutine
def look_around(scene: int, low: Vector, high: Vector) -> int:
    """See that all the solids in a box are gathered. Returns how many are."""
    stride = parts.stride(scene)
    if not (ordered(get(stride.low), low) and ordered(high, get(stride.high))):
        low, high = plus(low, -0.05), plus(high, 0.05)
        put(stride.low, low)
        put(stride.high, high)
        gather(scene, stride.item, parts.SOLIDS, low, high)
    return int(parts.state(scene).gathered)


@helper
def is_of_one_body(scene: int, index: Any, other: Any) -> Any:
    """Whether two items are one, or are of the same body."""
    items = parts.items(scene)
    owner = items[index].owner
    return index == other or (owner != 0 and items[other].owner == owner)


@helper
def is_underfoot(solid: Record, feet: Vector) -> Any:
    """Whether all of a solid is below the probe, as level ground is. That saves measuring it."""
    return solid.high[1] < feet[1] + SLOP


@subroutine
def cast_capsule(scene: int, way: Vector, length: float) -> Bump:
    """What stops a move of `length` along the unit vector `way`.

    Of things that it meets within the slop of each other, that is the one most squarely ahead.
    """
    stride, probe = parts.stride(scene), parts.spares(scene)[parts.PROBE]
    feet = get(stride.feet)
    low, high = swept_box(stride, feet, along(feet, way, length))
    best = CLEAR
    for i in range(look_around(scene, low, high)):
        solid = parts.gathered(scene)[i]
        if not meets(solid, low, high) or (way[1] >= 0 and is_underfoot(solid, feet)):
            continue
        if stride.rides and is_of_one_body(scene, stride.rides, solid.item):
            continue
        is_walker = parts.items(scene)[solid.item].role & parts.WALKS != 0
        if is_walker and stride.is_jostled:
            continue
        travel, normal, point = sweep(probe, feet, way, length + SLOP / LEDGE, solid)
        closing = -dot(normal, way)
        travel = most(travel - SLOP / most(closing, LEDGE), -limits.SKIN)
        if closing <= TINY or travel >= length:  # It can always move out of what it overlaps.
            continue
        if is_walker and normal[1] < _OVERHEAD and way != UP:
            continue
        is_squarer = travel < best[1] + SLOP and closing > -dot(best[2], way) + TINY
        if is_squarer or travel < best[1] - SLOP:
            best = solid.item, least(travel, best[1]), normal, point
        else:
            best = best[0], least(travel, best[1]), best[2], best[3]
    return best


@subroutine
def go(scene: int, move: Vector) -> tuple[Bump, Vector]:
    """Move as far as possible. Returns what was in the way, and the rest of the move."""
    length = norm(move)
    if length <= TINY:
        return CLEAR, ZERO
    bump = cast_capsule(scene, times(move, 1 / length), length)
    share = most(bump[1], 0.0) / length if bump[0] else 1.0
    if share * length > TINY:
        stride = parts.stride(scene)
        put(stride.feet, along(get(stride.feet), move, share))
    return bump, times(move, 1 - share)


@subroutine
def look(
    scene: int, origin: Vector, way: Vector, length: float, outside: bool
) -> tuple[float, Vector]:
    """The distance and normal of what a ray meets first, or infinity.

    With `outside`, it passes out of the solids that it starts in.
    """
    stop = along(origin, way, length)
    low, high = lowest(origin, stop), highest(origin, stop)
    best = math.inf, ZERO
    for i in range(look_around(scene, low, high)):
        solid = parts.gathered(scene)[i]
        if meets(solid, low, high):
            distance, normal = enter(scene, solid, origin, way, length)
            if distance <= length and distance < best[0] and not (outside and normal == ZERO):
                best = distance, normal
    return best
