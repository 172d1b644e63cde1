"""Distances and sweeps between two convex solids. A mesh counts here as its hull.

`closest` is the method of Gilbert, Johnson and Keerthi. It measures between cores, and radii are
taken off afterwards, so round shapes are exact.
"""

import math
from typing import Any

from stepframe.engine.collision import parts
from stepframe.engine.collision.meshes import copy_solid, farthest_point, to_world
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import (
    ZERO,
    Pose,
    Vector,
    absolute,
    add,
    along,
    cross,
    dot,
    get,
    least,
    most,
    norm,
    plus,
    put,
    rotated,
    sub,
    times,
)
from stepframe.engine.kernels.jit import helper, subroutine

Meeting = tuple[float, Vector, Vector]
"""A distance, the unit normal that points out of the second solid, and a point on that solid."""
MISS = math.inf, ZERO, ZERO

_NEAR = 1e-6
"""A sweep stops this many metres short, where the normal is still well defined."""


@subroutine
def support(solid: Record, way: Vector) -> Vector:
    """The point of the solid's core that is farthest along `way`."""
    if solid.form == parts.HULL or solid.form == parts.MESH:
        return farthest_point(solid, way)
    x, y, z = get(solid.x), get(solid.y), get(solid.z)
    a, b, c = dot(x, way), dot(y, way), dot(z, way)
    if solid.form == parts.TRIANGLE:
        return x if a >= b and a >= c else y if b >= c else z
    signs = 1.0 if a >= 0 else -1.0, 1.0 if b >= 0 else -1.0, 1.0 if c >= 0 else -1.0
    return to_world(solid, signs)


@helper
def _on_edge(a: Vector, b: Vector) -> Any:
    """How far from `a` to `b`, from 0 to 1, the point nearest to the origin is."""
    edge = sub(b, a)
    square = dot(edge, edge)
    return least(most(-dot(a, edge) / square, 0.0), 1.0) if square > 0 else 0.0


@helper
def _on_face(a: Vector, b: Vector, c: Vector) -> tuple[float, float, Vector]:
    """The point of a triangle's plane nearest to the origin, after the weights of `b` and `c`."""
    ab, ac = sub(b, a), sub(c, a)
    normal = cross(ab, ac)
    square = dot(normal, normal)
    if square <= 1e-20 * dot(ab, ab) * dot(ac, ac):
        return -1.0, -1.0, ZERO
    # The point comes from the normal, since its direction is then exact however near it is.
    point = times(normal, dot(normal, a) / square)
    return dot(cross(ac, a), normal) / square, dot(cross(a, ab), normal) / square, point


@helper
def _encloses(a: Vector, b: Vector, c: Vector, apex: Vector) -> Any:
    """Whether the origin is inside a tetrahedron."""
    base = dot(a, cross(b, c))
    return (
        (dot(apex, cross(a, b)) * base < 0)
        & (dot(apex, cross(b, c)) * base < 0)
        & (dot(apex, cross(c, a)) * base < 0)
    )


@subroutine
def closest(first: Record, shift: Vector, second: Record) -> Meeting:
    """The distance between two cores, with `first` moved by `shift`. All zeros if they overlap.

    The simplex has up to three corners. Each is a point of `first` less one of `second`, and is
    kept in a pair with that point of `second`.
    """
    way = sub(add(get(first.origin), shift), get(second.origin))
    a = b = c = ZERO, ZERO
    count, square, on_second = 0, math.inf, ZERO
    for _ in range(48):
        theirs = support(second, way)
        new = sub(add(support(first, times(way, -1.0)), shift), theirs), theirs
        if count and square - dot(way, new[0]) <= 1e-12 * square:
            break
        if count == 3 and _encloses(a[0], b[0], c[0], new[0]):
            return 0.0, ZERO, ZERO
        # The nearest part of the new simplex has the new corner, and up to two of the others.
        point, witness, kept, others = new[0], theirs, 0, (a, b)
        for turn in range(count):
            share = _on_edge(new[0], a[0])
            on_edge = along(new[0], sub(a[0], new[0]), share)
            if dot(on_edge, on_edge) < dot(point, point):
                point, witness = on_edge, along(theirs, sub(a[1], theirs), share)
                kept, others = 1, (a, b)
            if count == 3 or count - turn == 2:
                u, v, on_face = _on_face(new[0], a[0], b[0])
                is_inside = u >= 0 and v >= 0 and u + v <= 1
                if is_inside and dot(on_face, on_face) <= dot(point, point) * (1 + 1e-12):
                    witness = along(along(theirs, sub(a[1], theirs), u), sub(b[1], theirs), v)
                    point, kept, others = on_face, 2, (a, b)
            a, b, c = b, c, a
        if dot(point, point) > square * (1 + 1e-12) or (
            dot(point, point) >= square and kept < count
        ):
            break
        a, b, c = new, others[0], others[1]
        way, square, on_second, count = point, dot(point, point), witness, kept + 1
        if square <= 1e-26 * dot(new[0], new[0]):
            return 0.0, ZERO, ZERO
    distance = math.sqrt(square)
    return distance, times(way, 1 / distance), on_second


@subroutine
def gap_between(first: Record, shift: Vector, second: Record) -> Meeting:
    """As `closest`, between surfaces. The normal is zero if the cores overlap."""
    distance, normal, point = closest(first, shift, second)
    return distance - first.radius - second.radius, normal, along(point, normal, second.radius)


@subroutine
def sweep(first: Record, start: Vector, way: Vector, length: float, second: Record) -> Meeting:
    """How far `first`, moved by `start`, can slide along the unit vector `way` until they touch.

    If they overlap from the start, the distance is 0 or less: it is what `gap_between` gives.

    Their gap is a convex function of the distance. So the zero of its tangent is never past the
    touch, and is the touch itself between flat faces.
    """
    travel, normal = 0.0, ZERO
    point = ZERO
    for attempt in range(64):
        gap, new_normal, new_point = gap_between(first, along(start, way, travel), second)
        if not attempt and gap <= 0:
            return gap, new_normal, new_point
        if new_normal == ZERO:  # Rounding has closed the last of the gap.
            break
        normal, point = new_normal, new_point
        closing = -dot(normal, way)
        if closing <= 1e-9:
            return MISS
        if gap <= 2 * _NEAR:
            travel += gap / most(closing, 0.01)
            break
        travel += (gap - _NEAR) / closing
        if travel > length:
            return MISS
    return (most(travel, 1e-300), normal, point) if travel <= length else MISS


@subroutine
def enclose(solid: Record) -> None:
    """Work out its box. That is a little loose, so that rounding never hides a hit behind it."""
    middle, reach = get(solid.origin), (1.0, 1.0, 1.0)
    if solid.form == parts.HULL or solid.form == parts.MESH:
        root = parts.branches(solid.geometry)[0]
        middle = to_world(solid, times(add(get(root.low), get(root.high)), 0.5))
        reach = times(sub(get(root.high), get(root.low)), 0.5)
    half = times(absolute(get(solid.x)), reach[0])
    half = along(along(half, absolute(get(solid.y)), reach[1]), absolute(get(solid.z)), reach[2])
    half = plus(half, solid.radius + 1e-5 + 1e-9 * (norm(middle) + norm(half)))
    put(solid.low, sub(middle, half))
    put(solid.high, add(middle, half))


@subroutine
def place(shape: Record, pose: Pose, out: Record) -> None:
    """Make the solid of a shape whose entity has this pose."""
    position, turn, scale = pose
    offset, size = get(shape.offset), get(shape.size)
    x, y, z = scale
    put(out.origin, add(position, rotated(turn, (offset[0] * x, offset[1] * y, offset[2] * z))))
    out.form, out.radius, out.geometry, out.part = shape.form, 0.0, shape.geometry, parts.WHOLE
    if not shape.geometry:
        x, y, z = abs(x) * size[0], abs(y) * size[1], abs(z) * size[2]
    if shape.form == parts.SPHERE or shape.form == parts.CAPSULE:
        radius = most(most(x, z), y if shape.form == parts.SPHERE else 0.0)
        out.form, out.radius = parts.ROUND, radius
        x, y, z = 0.0, most(y - radius, 0.0), 0.0
    put(out.x, rotated(turn, (x, 0.0, 0.0)))
    put(out.y, rotated(turn, (0.0, y, 0.0)))
    put(out.z, rotated(turn, (0.0, 0.0, z)))
    enclose(out)


@subroutine
def place_upright(feet: Vector, height: float, radius: float, out: Record) -> None:
    """Make the solid of a capsule that stands at `feet`. With no size, it is a point."""
    out.form, out.radius, out.geometry, out.part = parts.ROUND, radius, 0, parts.WHOLE
    half = most(height / 2 - radius, 0.0)
    put(out.origin, (feet[0], feet[1] + half + radius, feet[2]))
    put(out.x, ZERO)
    put(out.y, (0.0, half, 0.0))
    put(out.z, ZERO)
    enclose(out)


@helper
def _half_extents(solid: Record, shape: Record) -> Vector:
    size = get(shape.size) if solid.geometry else (1.0, 1.0, 1.0)
    return norm(get(solid.x)) * size[0], norm(get(solid.y)) * size[1], norm(get(solid.z)) * size[2]


@subroutine
def thickness(solid: Record, shape: Record) -> float:
    """Half its least extent."""
    x, y, z = _half_extents(solid, shape)
    half: float = solid.radius if solid.form == parts.ROUND else least(x, least(y, z))
    return half


@subroutine
def shrink(solid: Record, shape: Record, by: float, out: Record) -> None:
    """Make a copy that is about `by` smaller all round. `by` is less than its `thickness`."""
    copy_solid(solid, out)
    if solid.form == parts.ROUND:
        out.radius -= by
        return
    x, y, z = _half_extents(solid, shape)
    centre = get(shape.centre)
    put(out.x, times(get(solid.x), 1 - by / x if by else 1.0))
    put(out.y, times(get(solid.y), 1 - by / y if by else 1.0))
    put(out.z, times(get(solid.z), 1 - by / z if by else 1.0))
    put(out.origin, add(get(solid.origin), sub(to_world(solid, centre), to_world(out, centre))))
