"""Looking ahead: each walker bends its velocity round those whom it would soon meet.

This is optimal reciprocal collision avoidance (van den Berg, Guy, Lin and Manocha). By itself that
stalls in a dense crowd, so a walker that is held up heeds it less, and pushes instead.
"""

import math
from typing import Any

from stepframe.engine.collision.vectors import get, least, most, sub
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation.crowd_bodies import level_distance
from stepframe.engine.navigation.crowd_half_planes import add_plane, nearest_allowed
from stepframe.engine.navigation.crowd_neighbours import WALL_SECONDS, list_walls_beside
from stepframe.engine.navigation.crowd_parts import OBSTACLE, SKIN, STANDER, WALKER, Record, squared
from stepframe.engine.navigation.statuses import ARRIVED

_HORIZON = 1.0
"""Seconds for which a velocity should be free of collisions."""
_PATIENCE = 0.5
"""Seconds of being held up after which it no longer looks ahead."""
_RETURN_SECONDS = 4.0
_SLIGHT = 0.2
"""Of its speed. For a smaller swerve, it is not worth looking for walls."""
_KEEP_RIGHT = 0.05
"""Radians. Two that meet this nearly head on both go right."""


@helper
def impatience(crowd: int, mover: Record) -> Any:
    """From 0 to 1."""
    return least(parts.routes(crowd)[mover.row].held_up / _PATIENCE, 1.0)


@helper
def is_settling(crowd: int, mover: Record) -> Any:
    """Whether it has no goal, and it is a while since one who has disturbed it.

    It then soon gives up going back, as do those it pushes. Or a tight group would never rest.
    """
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    return (state.tick - route.disturbed) * state.dt > _RETURN_SECONDS


@helper
def covers_target(crowd: int, mover: Record, other: Record) -> Any:
    """Whether `other` stands where `mover` wants to, or is the very one that it chases."""
    route, reach = parts.routes(crowd)[mover.row], mover.radius + other.radius
    if not (other.role == STANDER or (other.role == OBSTACLE and other.is_still)):
        if not (mover.has_new_goal and route.was_ordered):
            return False
        reach = 0.5 * other.radius + other.speed * parts.state(crowd).dt
    is_level = abs(other.feet[1] - route.target[1]) < mover.height
    return is_level and level_distance(get(other.feet), get(route.target)) < reach


@helper
def has_arrived_at_same_goal(crowd: int, mover: Record, index: Any) -> Any:
    """Whether the mover at `index` is an agent that was sent to the same place, and is there."""
    if index >= len(parts.agent_rows(crowd)):
        return False
    other, goals = parts.movers(crowd)[index], parts.goal(crowd)
    x, y, z = sub(get(goals[mover.row]), get(goals[other.row]))
    is_same = x * x + z * z < squared(mover.radius + other.radius) and abs(y) < 1
    return is_same and parts.routes(crowd)[other.row].reported == ARRIVED


@helper
def wall_planes(crowd: int, mover: Record, seconds: float) -> int:
    """List first the planes that keep it from its walls for so long. Its path is never barred."""
    for number in range(mover.wall_count):
        x, z, distance = get(mover.walls[number])
        along_path = x * mover.preferred[0] + z * mover.preferred[1]
        add_plane(crowd, number, x, z, least(-distance / seconds, along_path))
    return int(most(mover.wall_count, 0))


@helper
def _would_meet(x: float, z: float, room: float, way_x: float, way_z: float, time: float) -> Any:
    """Whether a velocity leads within `room` of the point (x, z), within `time`."""
    toward, square = x * way_x + z * way_z, way_x * way_x + way_z * way_z
    when = least(toward / square, time) if toward > 0 else 0.0
    return squared(x - way_x * when) + squared(z - way_z * when) < room * room


@helper
def _way_out_of_cone(mover: Record, other: Record, horizon: float) -> tuple[Any, Any, Any]:
    """A unit vector, and the least change of their relative velocity along it that is safe."""
    x, z = other.feet[0] - mover.feet[0], other.feet[2] - mover.feet[2]
    way_x, way_z = mover.velocity[0] - other.velocity[0], mover.velocity[1] - other.velocity[1]
    square = x * x + z * z
    room = least(mover.radius + other.radius + 1.5 * SKIN, 0.999 * math.sqrt(square))
    # The unsafe velocities are a cone, whose tip is cut off by a circle.
    out_x, out_z = way_x - x / horizon, way_z - z / horizon
    out_square, inward = out_x * out_x + out_z * out_z, out_x * x + out_z * z
    wanted_x = mover.preferred[0] - other.velocity[0]
    wanted_z = mover.preferred[1] - other.velocity[1]
    is_by_tip = inward < 0 and inward * inward > room * room * out_square
    # To slow down only puts a meeting off, so one whose path is barred goes round.
    if is_by_tip and not _would_meet(x, z, room, wanted_x, wanted_z, horizon):
        length = math.sqrt(out_square)
        return out_x / length, out_z / length, room / horizon - length
    if is_by_tip:
        way_x, way_z = way_x + 0.25 * wanted_x, way_z + 0.25 * wanted_z
    side = 1.0 if x * way_z - z * way_x > -_KEEP_RIGHT * (x * way_x + z * way_z) else -1.0
    leg = math.sqrt(square - room * room)
    out_x, out_z = -(x * room + side * z * leg) / square, (side * x * leg - z * room) / square
    way_x, way_z = mover.velocity[0] - other.velocity[0], mover.velocity[1] - other.velocity[1]
    return out_x, out_z, -(way_x * out_x + way_z * out_z)


@helper
def _pace_beside(mover: Record, other: Record) -> Any:
    """For one whose way is barred by another: below 1 if they walk abreast, and it is not ahead.

    At equal speeds neither could cross over, so each would lead the other astray.
    """
    x, z = other.feet[0] - mover.feet[0], other.feet[2] - mover.feet[2]
    way_x, way_z = mover.heading[0], mover.heading[1]
    its_x, its_z = other.velocity[0], other.velocity[1]
    ahead = x * (way_x + other.heading[0]) + z * (way_z + other.heading[1])
    is_near = x * x + z * z < 2 * squared(mover.radius + other.radius)
    if not (is_near and way_x * its_x + way_z * its_z > 0.7 * mover.speed):
        return 1.0
    if ahead + (1e-6 if x + z > 0 else -1e-6) < 0:
        return 1.0
    return least(0.7 + 0.15 * ahead / (mover.radius + other.radius), 1.0)


@helper
def _others_planes(crowd: int, mover: Record, count: int) -> tuple[int, bool, float]:
    """Returns the new count, whether any bars its way, and the share of its speed to try."""
    horizon = most(least(_HORIZON, mover.left / mover.speed), parts.state(crowd).dt)
    is_barred, pace = False, 1.0
    for number in range(mover.neighbour_count):
        index = mover.neighbours[number]
        other = parts.movers(crowd)[index]
        if abs(mover.feet[0] - other.feet[0]) + abs(mover.feet[2] - other.feet[2]) < 1e-6:
            continue
        if covers_target(crowd, mover, other) or has_arrived_at_same_goal(crowd, mover, index):
            continue  # It means to walk right up to those.
        if other.role == WALKER and covers_target(crowd, other, mover):
            continue  # Its chaser will stop short.
        x, z, change = _way_out_of_cone(mover, other, horizon)
        share = 0.5 if other.role == WALKER else 1.0
        at_least = x * mover.velocity[0] + z * mover.velocity[1] + share * change
        if x * mover.preferred[0] + z * mover.preferred[1] < at_least - 1e-9:
            is_barred, pace = True, least(pace, _pace_beside(mover, other))
        count = add_plane(crowd, count, x, z, at_least)
    return count, is_barred, pace


@helper
def _is_way_clear(crowd: int, mover: Record) -> Any:
    """A quick test, for one that has its preferred velocity already: whether it can keep that."""
    way_x, way_z = mover.velocity[0], mover.velocity[1]
    if squared(way_x - mover.preferred[0]) + squared(way_z - mover.preferred[1]) > 1e-2:
        return False
    for number in range(mover.neighbour_count):
        other = parts.movers(crowd)[mover.neighbours[number]]
        x, z = other.feet[0] - mover.feet[0], other.feet[2] - mover.feet[2]
        room = mover.radius + other.radius + 2 * SKIN
        if _would_meet(x, z, room, way_x - other.velocity[0], way_z - other.velocity[1], _HORIZON):
            return False
    return True


@subroutine
def avoid(crowd: int, mover: Record) -> None:
    """Work out a walker's desired velocity. Its neighbours must be listed."""
    x, z = mover.preferred[0], mover.preferred[1]
    heed = 1 - impatience(crowd, mover)
    if not (heed > 0 and (x or z)) or _is_way_clear(crowd, mover):
        return
    for number in range(parts.WALLS):  # Room for the walls, which are looked for only if need be.
        add_plane(crowd, number, 1.0, 0.0, -math.inf)
    count, is_barred, pace = _others_planes(crowd, mover, parts.WALLS)
    if not is_barred:
        return
    safe_x, safe_z = nearest_allowed(crowd, count, mover.speed, x * pace, z * pace)
    if squared(safe_x - x) + squared(safe_z - z) > squared(_SLIGHT * mover.speed):
        list_walls_beside(crowd, mover)
        if wall_planes(crowd, mover, WALL_SECONDS):
            safe_x, safe_z = nearest_allowed(crowd, count, mover.speed, x * pace, z * pace)
    mover.desired[0], mover.desired[1] = x + (safe_x - x) * heed, z + (safe_z - z) * heed
