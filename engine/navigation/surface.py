"""Places on a navigation mesh: finding one, its height, and what is within a few steps of it."""

import math
from typing import Any

from stepframe.engine.arrays import Doubles2, Ints, ReadOnly
from stepframe.engine.collision.vectors import (
    Vector,
    add,
    along,
    cross,
    dot,
    get,
    highest,
    least,
    level,
    lowest,
    most,
    put,
    sub,
    times,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.parts import NONE

# What a metre above and a metre below the ground count for, beside a metre to the side. A point
# at the height of the head belongs to the floor below it, though the next floor may be nearer.
_ABOVE, _BELOW = 0.25, 2.0
_LEAN = 0.04
"""Metres: less than half a thin wall, so that a goal on its far face stays on that side."""


@helper
def turn(a: Vector, b: Vector) -> Any:
    """Positive if `b` points to the left of `a`, seen from above."""
    return a[2] * b[0] - a[0] * b[2]


@helper
def flat_square(v: Vector) -> Any:
    """The square of its length, seen from above."""
    return v[0] * v[0] + v[2] * v[2]


@helper
def within_one(share: Any) -> Any:
    """Clamped to [0, 1], with NaN as 0."""
    return least(most(share, 0.0), 1.0)


@helper
def ends_of(mesh: int, side: Any) -> tuple[Vector, Vector]:
    sides = parts.sides(mesh)
    return get(sides[side].point), get(sides[sides[side].next].point)


@helper
def closest_from_above(a: Vector, b: Vector, point: Vector) -> Vector:
    """The point of the segment from `a` to `b` that looks nearest from above."""
    way = sub(b, a)
    return along(a, way, within_one(dot(level(way), sub(point, a)) / flat_square(way)))


@subroutine
def closest_on_segment(a: Vector, b: Vector, point: Vector) -> Vector:
    way = sub(b, a)
    return along(a, way, within_one(dot(way, sub(point, a)) / dot(way, way)))


@helper
def is_open(mesh: int, entry: Any) -> Any:
    """Whether an entry of a corridor, which is a polygon or -1 - jump, can be passed."""
    gate = parts.polygons(mesh)[entry].gate if entry >= 0 else parts.jumps(mesh)[-1 - entry].gate
    return not parts.shut(mesh)[gate]


@subroutine
def height_at(mesh: int, polygon: int, x: float, z: float) -> float:
    """The height of the ground at a place in a polygon."""
    sides, first = parts.sides(mesh), parts.polygons(mesh)[polygon].first
    hub = get(sides[first].point)
    if parts.polygons(mesh)[polygon].is_level:
        return float(hub[1])
    offset = sub((x, 0.0, z), hub)
    rise = 0.0
    for side in range(first + 1, parts.polygons(mesh)[polygon].end - 1):
        a, b = sub(get(sides[side].point), hub), sub(get(sides[side + 1].point), hub)
        area = turn(a, b)
        if area > 1e-9:
            rise = a[1] * within_one(turn(offset, b) / area)
            rise += b[1] * within_one(turn(a, offset) / area)
            if turn(offset, b) >= 0:
                break
    return float(hub[1] + rise)


@subroutine
def clamp_into(mesh: int, polygon: int, point: Vector) -> Vector:
    """The ground of a polygon straight below or above a point, or else nearest to that."""
    found, gap = point, math.inf
    for side in range(parts.polygons(mesh)[polygon].first, parts.polygons(mesh)[polygon].end):
        a, b = ends_of(mesh, side)
        if turn(sub(b, a), sub(point, a)) < 0:
            edge = closest_from_above(a, b, point)
            if flat_square(sub(edge, point)) < gap:
                found, gap = edge, flat_square(sub(edge, point))
    return found[0], height_at(mesh, polygon, found[0], found[2]), found[2]


@subroutine
def _closest_in_space(mesh: int, polygon: int, point: Vector) -> Vector:
    sides, first = parts.sides(mesh), parts.polygons(mesh)[polygon].first
    found, gap = point, math.inf
    for side in range(first + 1, parts.polygons(mesh)[polygon].end - 1):
        a, b, c = get(sides[first].point), get(sides[side].point), get(sides[side + 1].point)
        normal = cross(sub(b, a), sub(c, a))
        is_over = normal[1] > 1e-9
        for part in range(4):  # The triangle's three edges, and then its face.
            if part < 3:
                near = closest_on_segment(a, b, point)
                is_over &= dot(cross(sub(b, a), sub(point, a)), normal) >= 0
                a, b, c = b, c, a
            elif is_over:
                near = along(point, normal, dot(sub(a, point), normal) / dot(normal, normal))
            if dot(sub(near, point), sub(near, point)) < gap:
                found, gap = near, dot(sub(near, point), sub(near, point))
    return found


@helper
def _cost(offset: Vector, is_standing: bool) -> Any:
    """The square of how far a point is from some ground, given the point less the ground."""
    weight = (_ABOVE if offset[1] > 0 else _BELOW) if is_standing else 1.0
    return flat_square(offset) + offset[1] * offset[1] * weight * weight


@helper
def _beyond(box: parts.Record, point: Vector) -> Vector:
    """How far a point is outside a box, on each axis. For an empty box that is infinite."""
    return sub(point, lowest(highest(point, get(box.low)), get(box.high)))


@subroutine
def _find(mesh: int, point: Vector, reach: float, is_standing: bool) -> tuple[int, Vector]:
    boxes, pending = parts.boxes(mesh), parts.pending(mesh)
    tallest = most(parts.state(mesh).height, reach)
    best, found, lowest_cost = NONE, point, math.inf
    pending[0], count = 1, 1
    while count:
        count -= 1
        index = pending[count]
        offset = _beyond(boxes[index], point)
        if _cost(offset, is_standing) >= lowest_cost or flat_square(offset) > reach * reach:
            continue
        if 2 * index < len(boxes):
            first = _cost(_beyond(boxes[2 * index], point), is_standing)
            nearer = 2 * index + (_cost(_beyond(boxes[2 * index + 1], point), is_standing) < first)
            pending[count], pending[count + 1] = nearer ^ 1, nearer
            count += 2
            continue
        polygon = boxes[index].polygon
        if not is_open(mesh, polygon):
            continue
        if is_standing:
            ground = clamp_into(mesh, polygon, point)
        else:
            ground = _closest_in_space(mesh, polygon, point)
        offset = sub(point, ground)
        is_near = flat_square(offset) <= reach * reach and -reach <= offset[1] <= tallest
        if is_near and _cost(offset, is_standing) < lowest_cost:
            best, found, lowest_cost = polygon, ground, _cost(offset, is_standing)
    return best, found


@helper
def locate(mesh: int, point: Vector, reach: float) -> tuple[int, Vector]:
    """The polygon and the ground that someone at a point stands on, or NONE and the point.

    That is at most `reach` to the side or above, and at most the agent's height below.
    """
    return _find(mesh, point, reach, True)


@subroutine
def locate_goal(mesh: int, goal: Vector, start: Vector, reach: float) -> tuple[int, Vector]:
    """As `locate`, but a goal in the middle of a pillar or a wall goes to the side of `start`."""
    polygon, ground = locate(mesh, goal, reach)
    back = level(sub(start, goal))
    if polygon != NONE and least(flat_square(sub(ground, goal)), flat_square(back)) > _LEAN * _LEAN:
        other, near = locate(mesh, along(goal, back, _LEAN / math.sqrt(flat_square(back))), reach)
        if other != NONE and flat_square(sub(near, ground)) > 4 * _LEAN * _LEAN:
            return other, clamp_into(mesh, other, goal)
    return polygon, ground


@kernel
def find_ground(
    mesh: int,
    points: ReadOnly[Doubles2],
    reach: float,
    is_standing: bool,
    polygons: Ints,
    ground: Doubles2,
) -> None:
    """`locate` each of (n, 3) points. Unless `is_standing`, take the nearest ground in space."""
    for i in range(len(points)):
        polygons[i], found = _find(mesh, get(points[i]), reach, is_standing)
        put(ground[i], found)


@subroutine
def _spread(mesh: int, polygon: int, centre: Vector, reach: float) -> tuple[int, int]:
    """List in `pending` the polygons that can be walked to inside a circle, and in `walls` the
    walls that meet it. Returns how many of each."""
    polygons, sides, pending = parts.polygons(mesh), parts.sides(mesh), parts.pending(mesh)
    state, walls = parts.state(mesh), parts.walls(mesh)
    state.stamp += 1
    polygons[polygon].stamp, parts.came_from(mesh)[polygon] = state.stamp, NONE
    pending[0], count, done, wall = polygon, 1, 0, 0
    while done < count:
        here = pending[done]
        done += 1
        for side in range(polygons[here].first, polygons[here].end):
            a, b = ends_of(mesh, side)
            beyond = sides[side].beyond
            if abs(turn(sub(b, a), sub(centre, a))) > (reach + 1e-6) * sides[side].length:
                continue  # Even its line is out of reach, which is quicker to see.
            if not flat_square(sub(closest_from_above(a, b, centre), centre)) <= reach * reach:
                continue
            if parts.shut(mesh)[sides[side].gate]:
                walls[wall, 0], walls[wall, 1] = a[0], a[2]
                walls[wall, 2], walls[wall, 3] = b[0], b[2]
                wall += 1
            elif polygons[beyond].stamp != state.stamp:
                polygons[beyond].stamp, parts.came_from(mesh)[beyond] = state.stamp, here
                pending[count] = beyond
                count += 1
    return count, wall


@helper
def list_walls(mesh: int, polygon: int, point: Vector, reach: float) -> int:
    """List in `walls` those within `reach` of a point in a polygon. Returns how many."""
    return _spread(mesh, polygon, point, reach)[1]


@subroutine
def slide(mesh: int, polygon: int, start: Vector, target: Vector) -> tuple[int, Vector, int]:
    """Take a short step from `start`, in a polygon, to as near `target` as the walls allow.

    Returns the polygon and the ground there, and how many polygons it has listed in `visited`.
    """
    reach = math.sqrt(flat_square(sub(target, start))) / 2 + 1e-3
    count, _ = _spread(mesh, polygon, times(add(start, target), 0.5), reach)
    best, found, gap = polygon, start, math.inf
    for i in range(count):
        here = parts.pending(mesh)[i] + 0
        ground = clamp_into(mesh, here, target)
        if flat_square(sub(ground, target)) < gap:
            best, found, gap = here, ground, flat_square(sub(ground, target))
            if not gap:
                break
    count, here = 0, best
    while here != NONE:
        count, here = count + 1, parts.came_from(mesh)[here]
    here = best
    for i in range(count - 1, -1, -1):
        parts.visited(mesh)[i], here = here, parts.came_from(mesh)[here]
    return best, found, count
