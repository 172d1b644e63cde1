"""Where a ray meets one solid. Directions are of unit length, unless a function says otherwise."""

import math
from typing import Any

from stepframe.engine.collision import parts
from stepframe.engine.collision.convex import MISS, place_upright, sweep
from stepframe.engine.collision.meshes import to_geometry
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import (
    ZERO,
    Vector,
    add,
    along,
    cross,
    dot,
    get,
    least,
    most,
    norm,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine

Entry = tuple[float, Vector]
"""How far along the ray a solid starts, or infinity, and its normal there. For a ray that starts
inside, they are zeros."""
_NONE = math.inf, ZERO
_INSIDE = 0.0, ZERO
_EDGE = 1e-9
"""The share by which a triangle is grown, so that no ray slips between two."""


@helper
def reciprocal(way: Vector) -> Vector:
    """A tiny number stands for 0, so that no product with this is NaN."""
    x, y, z = way
    return (
        1 / (x if abs(x) > 1e-100 else 1e-100),
        1 / (y if abs(y) > 1e-100 else 1e-100),
        1 / (z if abs(z) > 1e-100 else 1e-100),
    )


@helper
def enter_bounds(box: Record, ahead: Vector, behind: Vector, slope: Vector) -> Any:
    """How far a moving box goes before it meets a record's box, or infinity.

    `ahead` and `behind` are its high and low corners, which for a ray are both its origin. `slope`
    is the `reciprocal` of its direction.
    """
    low, high = sub(get(box.low), ahead), sub(get(box.high), behind)
    x0, y0, z0 = low[0] * slope[0], low[1] * slope[1], low[2] * slope[2]
    x1, y1, z1 = high[0] * slope[0], high[1] * slope[1], high[2] * slope[2]
    enters = most(most(least(x0, x1), least(y0, y1)), most(least(z0, z1), 0.0))
    leaves = least(least(most(x0, x1), most(y0, y1)), most(z0, z1))
    return enters if enters <= leaves else math.inf


@helper
def cross_triangle(origin: Vector, way: Vector, a: Vector, b: Vector, c: Vector) -> Any:
    """In how many times `way`, of any length, a ray meets either side of a triangle."""
    ab, ac, offset = sub(b, a), sub(c, a), sub(origin, a)
    across, upward = cross(way, ac), cross(offset, ab)
    volume = dot(ab, across)
    u, v = dot(offset, across) / volume, dot(way, upward) / volume
    distance = dot(ac, upward) / volume
    is_hit = (u >= -_EDGE) & (v >= -_EDGE) & (u + v <= 1 + _EDGE) & (distance >= 0)
    return distance if is_hit else math.inf


@helper
def _enter_triangle(solid: Record, origin: Vector, way: Vector) -> Entry:
    a, b, c = get(solid.x), get(solid.y), get(solid.z)
    distance = cross_triangle(origin, way, a, b, c)
    if distance == math.inf:
        return _NONE
    normal = unit(cross(sub(b, a), sub(c, a)))
    return distance, times(normal, -1.0 if dot(normal, way) > 0 else 1.0)


@helper
def _enter_box(solid: Record, origin: Vector, way: Vector) -> Entry:
    # In its own space, a box runs from -1 to 1.
    start = to_geometry(solid, sub(origin, get(solid.origin)))
    own = to_geometry(solid, way)
    enters, leaves, face = 0.0, math.inf, -1
    for axis in range(3):
        if own[axis] == 0:
            if abs(start[axis]) > 1:
                return _NONE
            continue
        side = 1.0 if own[axis] > 0 else -1.0
        distance = (-side - start[axis]) / own[axis]
        if distance > enters:
            enters, face = distance, axis
        leaves = least(leaves, (side - start[axis]) / own[axis])
    if enters > leaves:
        return _NONE
    if face < 0:
        return _INSIDE
    normal = unit(get(solid.x) if face == 0 else get(solid.y) if face == 1 else get(solid.z))
    return enters, times(normal, -1.0 if own[face] > 0 else 1.0)


@helper
def _enter_circle(offset: Vector, way: Vector, radius: float) -> Any:
    """In how many times `way` a point outside, at `offset` from a centre, comes within `radius`."""
    square = dot(way, way)
    nearest = -dot(offset, way) / square
    miss = along(offset, way, nearest)
    spare = radius * radius - dot(miss, miss)
    return nearest - math.sqrt(spare / square) if spare >= 0 and nearest >= 0 else math.inf


@helper
def _enter_round(solid: Record, origin: Vector, way: Vector) -> Entry:
    offset, half = sub(origin, get(solid.origin)), norm(get(solid.y))
    axis = unit(get(solid.y))
    height = dot(offset, axis)
    if norm(along(offset, axis, -least(most(height, -half), half))) <= solid.radius:
        return _INSIDE
    distance = _enter_circle(sub(offset, get(solid.y)), way, solid.radius)
    if half > 0:
        distance = least(distance, _enter_circle(add(offset, get(solid.y)), way, solid.radius))
        rise = dot(way, axis)
        side = _enter_circle(along(offset, axis, -height), along(way, axis, -rise), solid.radius)
        if side >= 0 and abs(height + rise * side) <= half:
            distance = least(distance, side)
    if distance == math.inf:
        return _NONE
    point = along(offset, way, distance)
    return distance, unit(along(point, axis, -least(most(dot(point, axis), -half), half)))


@subroutine
def enter(scene: int, solid: Record, origin: Vector, way: Vector, length: float) -> Entry:
    """For any solid but a whole mesh. It may give an entry beyond `length`."""
    if solid.form == parts.BOX:
        return _enter_box(solid, origin, way)
    if solid.form == parts.TRIANGLE:
        return _enter_triangle(solid, origin, way)
    if solid.form == parts.ROUND:
        return _enter_round(solid, origin, way)
    point = parts.spares(scene)[parts.SHRUNK]
    place_upright(ZERO, 0.0, 0.0, point)
    met = sweep(point, origin, way, length, solid)
    if met[0] == MISS[0]:
        return _NONE
    return (met[0], met[1]) if met[0] > 0 else _INSIDE
