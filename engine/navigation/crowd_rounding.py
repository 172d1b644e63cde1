"""Getting round those who stand and will not give way, such as a hero beside a wall.

Avoidance slides a walker to the nearer side of one, though a wall or another may close that side.
So a walker that is held up traces their outline each way, and follows one that leads back to its
path beyond them. If neither does, it waits.
"""

import math
from typing import Any

from stepframe.engine.collision.vectors import (
    ZERO,
    Vector,
    along,
    get,
    least,
    level,
    most,
    norm,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_avoidance import covers_target
from stepframe.engine.navigation.crowd_bodies import level_distance
from stepframe.engine.navigation.crowd_corridors import end_of
from stepframe.engine.navigation.crowd_neighbours import apart
from stepframe.engine.navigation.crowd_parts import OBSTACLE, SKIN, Record, wide
from stepframe.engine.navigation.straightening import next_corners
from stepframe.engine.navigation.surface import list_walls, slide, turn

_COSINE, _SINE = math.sqrt(3) / 2, 0.5
"""Of the angle by which an outline is traced in one stride."""
_SAG = math.sqrt((1 + _COSINE) / 2)
"""The middle of a stride is this share of the radius from the centre."""
_MOST_STRIDES = 24
_MOST_CORNERS = 8
_SPACING = 0.25
"""Radii between the points of its path that a walker tries."""
_MOST_POINTS = 48
_NOBODY = -1


@helper
def _is_blocker(crowd: int, mover: Record, other: Record) -> Any:
    return other.role == OBSTACLE and other.is_still and not covers_target(crowd, mover, other)


@subroutine
def _blocker_at(crowd: int, mover: Record, point: Vector) -> int:
    """One that leaves a walker no room to stand at a point, or _NOBODY."""
    for index in mover.neighbours[: mover.neighbour_count]:
        other = parts.movers(crowd)[index]
        is_met = level_distance(point, get(other.feet)) < mover.radius + other.radius + SKIN
        if is_met and _is_blocker(crowd, mover, other):
            return int(wide(index))
    return _NOBODY


@helper
def _path_beyond(crowd: int, mover: Record) -> tuple[bool, Vector]:
    """Whether its path runs into blockers and soon comes out again, and where it does."""
    mesh, route = parts.state(crowd).mesh, parts.routes(crowd)[mover.row]
    point, corridor = get(route.place), route.corridor[: route.length]
    count = next_corners(mesh, corridor, point, end_of(mesh, route), _MOST_CORNERS)
    passed, spacing, has_entered = 0, _SPACING * mover.radius, False
    for _ in range(_MOST_POINTS):
        if passed == count:
            break
        way = sub(get(mesh_parts.corners(mesh)[passed].point), point)
        point = along(point, way, spacing / most(norm(way), spacing))
        passed += norm(way) <= spacing
        is_inside = _blocker_at(crowd, mover, point) != _NOBODY
        if has_entered and not is_inside:
            return True, point
        has_entered |= is_inside
    return False, point


@helper
def _on_outline(mover: Record, other: Record, point: Vector, hand: float) -> Vector:
    """By a point for 0, and a stride on from there for 1, which is counter-clockwise, or -1."""
    room = (mover.radius + other.radius + SKIN) / _SAG
    x, _, z = times(unit(level(sub(point, get(other.feet)))), room)
    if hand:
        x, z = x * _COSINE + z * _SINE * hand, z * _COSINE - x * _SINE * hand
    return other.feet[0] + x, point[1], other.feet[2] + z


@subroutine
def _meets_wall(mesh: int, polygon: int, start: Vector, end: Vector) -> bool:
    """Whether a line from a point in a polygon leaves the mesh. It may run along a wall."""
    way, is_met = sub(end, start), False
    for number in range(list_walls(mesh, polygon, start, norm(way))):
        ends = mesh_parts.walls(mesh)[number]
        a, b = sub((ends[0], 0.0, ends[1]), start), sub((ends[2], 0.0, ends[3]), start)
        is_leaving = turn(a, b) > -1e-4 and turn(sub(b, a), sub(way, a)) < -1e-4
        is_met |= is_leaving and turn(way, a) * turn(way, b) <= 0
    return bool(is_met)


@subroutine
def _way_round(crowd: int, mover: Record, blocker: int, hand: float, end: Vector) -> Vector:
    """The first stride along the outline to one hand. Zero if that does not lead to `end`."""
    mesh, route = parts.state(crowd).mesh, parts.routes(crowd)[mover.row]
    polygon, start, first = wide(route.corridor[0]), get(route.place), ZERO
    point = start
    for _ in range(_MOST_STRIDES):
        other = parts.movers(crowd)[blocker]
        ahead = _on_outline(mover, other, point, hand)
        if level_distance(ahead, end) < level_distance(ahead, point):
            halfway = _on_outline(mover, other, along(point, sub(end, point), 0.5), 0.0)
            if not (
                _meets_wall(mesh, polygon, point, halfway) or _meets_wall(mesh, polygon, point, end)
            ):
                return level(sub(halfway, start)) if first == ZERO else first
        met = _blocker_at(crowd, mover, ahead)
        if met != _NOBODY:
            blocker = met
        elif _meets_wall(mesh, polygon, point, ahead):
            break
        else:
            polygon, point, _ = slide(mesh, polygon, point, ahead)
            first = level(sub(point, start)) if first == ZERO else first
    return ZERO


@helper
def _blocker_ahead(crowd: int, mover: Record) -> Any:
    """One that a walker has come up against, or _NOBODY."""
    for index in mover.neighbours[: mover.neighbour_count]:
        other = parts.movers(crowd)[index]
        if _is_blocker(crowd, mover, other):
            x, z, gap = apart(mover, other)
            if gap < 4 * SKIN and x * mover.preferred[0] + z * mover.preferred[1] < 0:
                return wide(index)
    return _NOBODY


@subroutine
def go_round(crowd: int, mover: Record) -> None:
    """Give a walker that has come up against a blocker a desired velocity that leads round it."""
    blocker = _blocker_ahead(crowd, mover)
    if blocker == _NOBODY:
        return
    is_barred, end = _path_beyond(crowd, mover)
    # Its velocity is all the memory that it needs, to keep to the hand that it has taken.
    drift = mover.velocity[0], 0.0, mover.velocity[1]
    drift = along(drift, (mover.preferred[0], 0.0, mover.preferred[1]), 0.05)
    outward = sub(get(mover.feet), get(parts.movers(crowd)[blocker].feet))
    hand = 1.0 if turn(outward, drift) > 0 else -1.0
    for _ in range(2 if is_barred else 0):
        way, hand = _way_round(crowd, mover, blocker, hand, end), -hand
        if norm(way):
            way = times(way, least(mover.speed / norm(way), 1 / parts.state(crowd).dt))
            mover.desired[0], _, mover.desired[1] = way
            route = parts.routes(crowd)[mover.row]
            route.is_stale |= not route.is_away  # Its corridor would lead it back.
            return
