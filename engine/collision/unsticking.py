"""Getting a character out of what it overlaps, without ever throwing it.

A way out is taken only if it ends clear, is not much longer than the overlap is deep, and passes
through nothing. A character with no such way is squeezed: it stays on its feet, and for that step
moves as the tallest capsule that fits.

Characters that overlap each other all make way, a little in each step, so that a crowd spreads out.
"""

import math
from typing import Any

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.capsule import (
    SLOP,
    cast_capsule,
    go,
    is_underfoot,
    look,
    look_around,
    set_size,
    swept_box,
)
from stepframe.engine.collision.convex import gap_between, support
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import (
    DOWN,
    UP,
    ZERO,
    Vector,
    add,
    along,
    cross,
    dot,
    get,
    least,
    level,
    meets,
    most,
    norm,
    put,
    sine_and_cosine,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine

_TOLERATED = 0.003
"""The metres of overlap that are left alone."""
_AXES = 17


@helper
def _axis(probe: Record, feet: Vector, solid: Record, number: int) -> Vector:
    """One of the directions along which the way out of a solid is likely to lie. It may be zero."""
    x, y, z = get(solid.x), get(solid.y), get(solid.z)
    if solid.form == parts.TRIANGLE:
        normal = cross(sub(y, x), sub(z, x))
        return normal if number == 0 else ZERO  # Past an edge there is usually more of its mesh.
    if number == 0:
        return UP
    if number == 1:
        return level(sub(add(feet, get(probe.origin)), get(solid.origin)))
    if number < 8:
        own = x if number < 4 else y if number < 6 else z
        return own if number & 1 else cross(own, UP)
    # A hull's faces are not known, so try a fan.
    return float(number % 3 - 1), 1.0, float(number // 3 % 3 - 1)


@subroutine
def _deep_way_out(probe: Record, feet: Vector, solid: Record) -> tuple[float, Vector]:
    """The depth and direction of a short move out of a solid that crosses the capsule's axis."""
    best = math.inf, UP
    for number in range(2 * _AXES):
        way = unit(_axis(probe, feet, solid, number // 2))
        if way == ZERO:
            continue
        way = times(way, -1.0 if number & 1 else 1.0)
        own = add(support(probe, times(way, -1.0)), feet)
        depth = dot(sub(support(solid, way), own), way) + probe.radius + solid.radius
        if depth < best[0]:
            best = depth, way
    return best


@subroutine
def _deepest(scene: int, only_fixed: bool) -> tuple[float, Vector]:
    """The depth of the capsule's worst overlap, or 0, and the way out of it."""
    stride, probe = parts.stride(scene), parts.spares(scene)[parts.PROBE]
    feet = get(stride.feet)
    low, high = swept_box(stride, feet, feet)
    worst = 0.0, ZERO
    for i in range(look_around(scene, low, high)):
        solid = parts.gathered(scene)[i]
        if not meets(solid, low, high) or is_underfoot(solid, feet):
            continue
        other = parts.items(scene)[solid.item]
        if other.role & parts.WALKS or (only_fixed and other.motion != parts.FIXED):
            continue
        gap, way, _ = gap_between(probe, feet, solid)
        depth = -gap
        if way == ZERO:
            depth, way = _deep_way_out(probe, feet, solid)
        if depth + SLOP > most(worst[0], _TOLERATED):
            worst = depth + SLOP, way
    return worst


@subroutine
def _leave(scene: int, only_fixed: bool, anchor: Vector, limit: float) -> bool:
    """Move clear, or stay and return False. The `anchor` may pass through nothing on the way."""
    stride = parts.stride(scene)
    start = get(stride.feet)
    for attempt in range(8):
        depth, way = _deepest(scene, only_fixed)
        if depth:
            # A corner of three walls takes the square root of 3 times the depth.
            limit = limit if attempt else least(limit, 2 * depth + limits.SKIN)
            put(stride.feet, along(get(stride.feet), way, depth))
            continue
        move = sub(get(stride.feet), start)
        length = norm(move)
        if not length or (
            length <= limit and look(scene, anchor, unit(move), length, True)[0] > length
        ):
            return True
        break
    put(stride.feet, start)
    return False


@helper
def _squeeze(scene: int, anchor: Vector, limit: Any) -> None:
    """Become the tallest capsule that fits. If even a sphere does not, become narrower too."""
    stride = parts.stride(scene)
    height, radius = stride.height, stride.radius
    for _ in range(4):
        set_size(scene, 2 * radius, radius)
        if _leave(scene, True, anchor, limit):
            room = cast_capsule(scene, UP, height - 2 * radius)[1]
            set_size(scene, least(2 * radius + most(room, 0.0), height), radius)
            return
        radius = most(radius / 2, limits.SKIN)


@helper
def _jostle(scene: int) -> Any:
    """Edge sideways out of other characters. Returns whether it overlaps any."""
    stride, probe = parts.stride(scene), parts.spares(scene)[parts.PROBE]
    feet = get(stride.feet)
    low, high = swept_box(stride, feet, feet)
    push, overlaps = ZERO, False
    for i in range(look_around(scene, low, high)):
        solid = parts.gathered(scene)[i]
        if not (parts.items(scene)[solid.item].role & parts.WALKS and meets(solid, low, high)):
            continue
        gap, way, _ = gap_between(probe, feet, solid)
        if SLOP - gap > _TOLERATED:
            if way == ZERO:  # They are on one spot, so each takes a direction of its own.
                sine, cosine = sine_and_cosine(parts.items(scene)[stride.item].entity % 997 * 2.4)
                way = cosine, 0.0, sine
            push, overlaps = along(push, level(way), SLOP - gap), True
    if overlaps:
        stride.is_jostled = True
        left = times(unit(push), least(norm(push), stride.radius / 2))
        for _ in range(2):
            bump, left = go(scene, left)
            left = along(left, bump[2], -dot(left, bump[2]))
        stride.is_jostled = False
    return overlaps


@subroutine
def step_clear(scene: int) -> None:
    """Move out of any overlap. Where that cannot be, fixed scenery matters most."""
    stride = parts.stride(scene)
    stride.was_clear = not _jostle(scene)
    if not _deepest(scene, False)[0]:
        return
    stride.was_clear = False
    feet = get(stride.feet)
    foot = along(feet, UP, stride.radius)
    to_ground = look(scene, foot, DOWN, 2 * stride.radius, False)[0]
    # A character that stands on something belongs there. Any other is judged by its middle.
    is_planted = 0 < to_ground < math.inf
    anchor = foot if is_planted else along(feet, UP, stride.height / 2)
    limit = stride.radius + limits.SKIN if is_planted else math.inf
    if not (_leave(scene, False, anchor, limit) or _leave(scene, True, anchor, limit)):
        _squeeze(scene, foot, stride.radius + limits.SKIN)
