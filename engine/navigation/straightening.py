"""From a corridor of polygons to a path: pulled tight from above, and then laid on the ground."""

import math
from typing import Any

from stepframe.engine.arrays import Doubles2, Ints
from stepframe.engine.collision.vectors import ZERO, Vector, along, dot, get, least, most, put, sub
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.kernels.machine import prefetch
from stepframe.engine.navigation import parts
from stepframe.engine.navigation.parts import NONE
from stepframe.engine.navigation.searching import search
from stepframe.engine.navigation.surface import (
    closest_from_above,
    closest_on_segment,
    flat_square,
    locate,
    locate_goal,
    turn,
    within_one,
)
from stepframe.engine.navigation.visibility import distance

Point = tuple[float, float, float]

_TOUCHING = 1e-3
"""In metres. It allows for a place that was kept in 32 bits."""
_SAG = 0.02
"""The metres by which a path may run above or below the ground, to save a corner."""


@subroutine
def _portal(mesh: int, polygon: int, beyond: int) -> tuple[bool, Vector, Vector]:
    """Whether two polygons touch, and the right and left ends of the way from one to the other."""
    sides = parts.sides(mesh)
    right, left, is_found = ZERO, ZERO, False
    for number in range(parts.polygons(mesh)[polygon].first, parts.polygons(mesh)[polygon].end):
        side = sides[number]
        if side.beyond == beyond:  # They may share several sides, which are then in line.
            is_found = True
            if sides[side.previous].beyond != beyond:
                right = get(side.point)
            if sides[side.next].beyond != beyond:
                left = get(sides[side.next].point)
    return is_found, right, left


@subroutine
def _next_corner(
    mesh: int, corridor: Ints, at: int, apex: Vector, goal: Vector
) -> tuple[Vector, int, int]:
    """The first corner after `apex`, which is in the polygon at `at`: see `parts.TURN`.

    The last number is NONE for a turn, a jump for its start, or one less than NONE for the end.
    A funnel from the apex narrows with each portal, until one side of it crosses the other.
    """
    right = left = apex
    right_at = left_at = NONE
    while True:
        is_last, ending = True, NONE - 1
        new_right = new_left = goal
        if at + 1 < len(corridor) and corridor[at + 1] < 0:
            ending = -1 - corridor[at + 1]
            new_right = new_left = get(parts.jumps(mesh)[ending].start)
        elif at + 1 < len(corridor):
            is_joined, new_right, new_left = _portal(mesh, corridor[at] + 0, corridor[at + 1] + 0)
            is_last = not is_joined
            if is_last:
                new_right = new_left = get(parts.polygons(mesh)[corridor[at]].centre)
        if right_at != NONE:
            # A portal that has moved on at one end only is judged by that end.
            if new_right != right and turn(sub(left, apex), sub(new_right, apex)) > 1e-9:
                return left, left_at, NONE
            if new_left != left and turn(sub(right, apex), sub(new_left, apex)) < -1e-9:
                return right, right_at, NONE
        if is_last:
            return new_right, at, ending
        at += 1
        if right_at == NONE:
            if distance(closest_from_above(new_right, new_left, apex), apex) > _TOUCHING:
                right, left, right_at, left_at = new_right, new_left, at, at
            continue
        if turn(sub(right, apex), sub(new_right, apex)) >= 0:
            right, right_at = new_right, at
        if turn(sub(left, apex), sub(new_left, apex)) <= 0:
            left, left_at = new_left, at


@subroutine
def next_corners(mesh: int, corridor: Ints, start: Vector, goal: Vector, most: int) -> int:
    """List in `corners` up to `most` of those after `start`. Returns how many.

    The corridor begins with the polygon of `start`. The list ends at the goal, at the start of a
    jump, or in the middle of a polygon that does not touch the next.
    """
    corners = parts.corners(mesh)
    count, at, ending = 0, 0, NONE
    while ending == NONE and count < least(most, len(corners)):
        start, at, ending = _next_corner(mesh, corridor, at, start, goal)
        put(corners[count].point, start)
        corners[count].at, corners[count].jump = at, max(ending, NONE)
        count += 1
    return count


@subroutine
def _add_point(mesh: int, points: Doubles2, point: Vector) -> None:
    """It takes the place of the latest if that adds nothing. What does not fit is only counted."""
    state = parts.state(mesh)
    if 1 <= state.traced <= len(points):
        latest = get(points[state.traced - 1])
        is_settled = state.traced <= state.settled
        before = point if is_settled else get(points[state.traced - 2])
        off = sub(closest_on_segment(before, point, latest), latest)
        state.traced -= dot(off, off) < 1e-8
    if state.traced < len(points):
        put(points[state.traced], point)
    state.traced += 1


@helper
def _crossing(start: Vector, way: Vector, a: Vector, b: Vector) -> tuple[Any, Vector]:
    """Whether a line passes between two points, and where it comes nearest to doing so."""
    a_side, b_side = turn(way, sub(a, start)), turn(way, sub(b, start))
    return a_side * b_side < 0, along(a, sub(b, a), within_one(a_side / (a_side - b_side)))


@subroutine
def _follow_ground(mesh: int, corridor: Ints, start: Vector, end: Vector, points: Doubles2) -> None:
    """Add the points of a straight stretch through some polygons, after its start.

    The ground can bend at each portal, and at each spoke of a polygon's fan. A point is added when
    no one slope from the point before passes within `_SAG` of all such places since.
    """
    sides, way = parts.sides(mesh), sub(end, start)
    anchor = latest = start
    lowest, highest = -math.inf, math.inf
    for at in range(len(corridor)):
        polygon = parts.polygons(mesh)[corridor[at]]
        is_last = at + 1 == len(corridor)
        if polygon.is_level and not is_last and parts.polygons(mesh)[corridor[at + 1]].is_level:
            continue
        hub, spokes = get(sides[polygon.first].point), polygon.end - polygon.first - 3
        for i in range(0 if polygon.is_bent else spokes, spokes + 1):
            if i < spokes:
                spoke = i if turn(way, sub(hub, start)) > 0 else spokes - 1 - i
                is_met, point = _crossing(
                    start, way, hub, get(sides[polygon.first + 2 + spoke].point)
                )
            elif not is_last:
                _, right, left = _portal(mesh, corridor[at] + 0, corridor[at + 1] + 0)
                point = _crossing(start, way, right, left)[1]
                is_met = flat_square(way) > 0
            else:
                is_met, point = True, end
            is_ahead = _along(sub(point, latest), way) > 0 and _along(sub(end, point), way) >= 0
            if not (is_met and is_ahead and distance(point, anchor) > _TOUCHING):
                continue
            if not lowest <= (point[1] - anchor[1]) / distance(point, anchor) <= highest:
                _add_point(mesh, points, latest)
                anchor, lowest, highest = latest, -math.inf, math.inf
            run, rise = distance(point, anchor), point[1] - anchor[1]
            lowest, highest = most(lowest, (rise - _SAG) / run), least(highest, (rise + _SAG) / run)
            latest = point
    _add_point(mesh, points, end)


@helper
def _along(offset: Vector, way: Vector) -> Any:
    return offset[0] * way[0] + offset[2] * way[2]


@kernel
def find_path(mesh: int, start: Point, goal: Point, reach: float, points: Doubles2) -> int:
    """Write the path between the ground at two points. Returns its length: 0 if there is none.

    If that is more than fits, call again with room for as many.
    """
    start_polygon, start = locate(mesh, start, reach)
    goal_polygon, goal = locate_goal(mesh, goal, start, reach)
    if start_polygon == NONE or goal_polygon == NONE:
        return 0
    corridor = parts.corridor(mesh)[: search(mesh, start_polygon, start, goal_polygon, goal)]
    if not len(corridor):
        return 0
    # A search of the graph has not read these, so they are not in the cache.
    for entry in corridor:
        polygon = parts.polygons(mesh)[most(entry, 0)]
        for side in range(polygon.first, polygon.end):
            prefetch(parts.sides(mesh), side)
    state = parts.state(mesh)
    state.traced, state.settled = 0, 1
    _add_point(mesh, points, start)
    at, ending = 0, NONE
    while ending >= NONE:
        corner, reached, ending = _next_corner(mesh, corridor, at, start, goal)
        _follow_ground(mesh, corridor[at : reached + 1], start, corner, points)
        start, at = corner, reached
        if ending > NONE:
            start, at = get(parts.jumps(mesh)[ending].end), at + 2
            state.settled = state.traced
            _add_point(mesh, points, start)
            state.settled = state.traced
    if state.traced == 1:  # It goes nowhere, but has two ends all the same.
        put(points[1], goal)
    return int(max(state.traced, 2))
