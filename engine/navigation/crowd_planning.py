"""Taking orders, and searching for ways within a budget of work for each step."""

import math
from typing import Any

from stepframe.engine.collision.vectors import Vector, get, most, norm, put, sub
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_corridors import (
    FARTHEST_SLIDE,
    drag_target,
    end_of,
    is_cut_short,
    make_room,
)
from stepframe.engine.navigation.crowd_parts import GOLDEN, Record, wide
from stepframe.engine.navigation.crowd_route import CORRIDOR
from stepframe.engine.navigation.searching import search
from stepframe.engine.navigation.statuses import IDLE, UNREACHABLE, WALKING
from stepframe.engine.navigation.straightening import next_corners
from stepframe.engine.navigation.surface import locate_goal

_WORK = 16_000
"""The nodes after which a step starts no more searches, even for agents that have no way at all."""
_SPARE_WORK = 3_000
"""Likewise, for agents that have a way to be going on with."""
_WORK_TO_BEGIN = 20
"""What any search costs, in nodes."""
_SHORTEN_EVERY = 20
"""Steps."""
_SHORTEN_CORNERS = 3
_NEW_GOAL = 0.2
"""Metres. A goal that moves less from one step to the next is the same thing, being chased."""


@helper
def announce(crowd: int, mover: Record, status: int) -> None:
    """End a walk, with an event unless that would repeat the latest."""
    route = parts.routes(crowd)[mover.row]
    mover.event = 0 if route.reported == status else status
    parts.status(crowd)[mover.row] = route.reported = status
    route.held_up, route.is_away = 0, False


@helper
def _ground_by_goal(crowd: int, mover: Record, goal: Vector) -> tuple[int, Vector]:
    state = parts.state(crowd)
    if state.goal_polygon >= 0 and goal == (state.goal_x, state.goal_y, state.goal_z):
        return state.goal_polygon, (goal[0], state.goal_ground, goal[2])
    polygon, ground = locate_goal(state.mesh, goal, get(mover.feet), state.reach)
    if (ground[0], ground[2]) == (goal[0], goal[2]):  # Or else it depends on who asks.
        state.goal_polygon, state.goal_ground = polygon, ground[1]
        state.goal_x, state.goal_y, state.goal_z = goal
    return polygon, ground


@subroutine
def _aim_at_goal(crowd: int, mover: Record, has_jumped: bool) -> None:
    """Find the ground by the goal, and keep as much of the corridor as still leads there."""
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    goal = get(route.goal)
    polygon, target = _ground_by_goal(crowd, mover, goal)
    if route.length:
        is_near = norm(sub(target, get(route.target))) < FARTHEST_SLIDE
        if has_jumped or polygon < 0:
            route.length = 1
        elif is_near and polygon != route.target_polygon and not is_cut_short(route):
            drag_target(state.mesh, route, polygon, target)
        far = norm(sub(target, get(route.place)))
        route.is_stale |= has_jumped or norm(sub(goal, get(route.sought))) > most(1.0, 0.2 * far)
    if has_jumped or route.rest < math.inf:
        route.corner_steps = 0
    route.target_polygon = polygon
    put(route.target, target)


@helper
def take_order(crowd: int, mover: Record, has_level_changed: bool) -> None:
    state, row = parts.state(crowd), mover.row
    route, goal = parts.routes(crowd)[row], get(parts.goal(crowd)[row])
    is_ordered, status = parts.is_ordered(crowd)[row], parts.status(crowd)[row]
    moved = norm(sub(goal, get(route.goal)))
    if status == IDLE or moved > _NEW_GOAL or (is_ordered and not route.was_ordered):
        route.reported = IDLE
    if status == WALKING:
        is_setting_off = not route.was_walking
        if is_setting_off:
            route.since, route.is_away = state.tick, False
        if moved or is_setting_off or has_level_changed:
            far = norm(sub(goal, get(mover.feet)))
            put(route.goal, goal)
            _aim_at_goal(crowd, mover, is_setting_off or moved > most(FARTHEST_SLIDE, far / 2))
    elif route.was_walking and status == IDLE:
        route.length, route.held_up = min(route.length, 1), 0
    mover.has_new_goal = moved > 0
    route.was_ordered, parts.is_ordered(crowd)[row] = is_ordered, False


@subroutine
def _search(mesh: int, route: Record, polygon: int, to: Vector, replaced: int) -> tuple[bool, int]:
    """Put the way to a point in place of some first entries. Says if there is one, and the work."""
    count = search(mesh, wide(route.corridor[0]), get(route.place), polygon, to)
    if not count:
        return False, _WORK_TO_BEGIN
    found = mesh_parts.corridor(mesh)
    if count > CORRIDOR:
        count, replaced = CORRIDOR - (found[CORRIDOR - 1] < 0), route.length + 0
    make_room(route, replaced, count)
    for at in range(count):
        route.corridor[at] = found[at]
    route.is_deflected, route.corner_steps = False, 0
    return True, mesh_parts.state(mesh).work + _WORK_TO_BEGIN


@helper
def _search_whole_way(crowd: int, mover: Record) -> Any:
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    status = parts.status(crowd)[mover.row]
    polygon, target = wide(route.target_polygon), get(route.target)
    if status == UNREACHABLE:
        polygon, target = locate_goal(state.mesh, get(route.goal), get(mover.feet), state.reach)
    is_found, work = False, _WORK_TO_BEGIN
    if polygon >= 0:
        is_found, work = _search(state.mesh, route, polygon, target, wide(route.length))
    route.is_stale = False
    put(route.sought, get(route.goal))
    if is_found:
        route.target_polygon = polygon
        put(route.target, target)
        if status == UNREACHABLE:
            route.since, route.is_away = state.tick, False
            parts.status(crowd)[mover.row] = WALKING
        if route.reported == UNREACHABLE:
            route.reported = IDLE
    else:
        route.length, route.is_away = 1, False
        if status == WALKING:
            announce(crowd, mover, UNREACHABLE)
    return work


@helper
def _shorten(mesh: int, route: Record) -> Any:
    """Find the shortest way to a corner a little way on. That is much cheaper than the whole."""
    corridor = route.corridor[: route.length]
    count = next_corners(mesh, corridor, get(route.place), end_of(mesh, route), _SHORTEN_CORNERS)
    corner = mesh_parts.corners(mesh)[count - 1]
    return _search(mesh, route, wide(corridor[corner.at]), get(corner.point), corner.at + 1)[1]


@kernel
def search_ways(crowd: int) -> None:
    """Those who have no way come first. Each step starts at another agent, so none waits long."""
    state, agents = parts.state(crowd), len(parts.agent_rows(crowd))
    index, work = wide(state.tick * GOLDEN % 1.0 * agents), 0
    for turn in range(2 * agents):
        is_urgent = turn < agents
        if work >= (_WORK if is_urgent else _SPARE_WORK):
            break
        index = index + 1 if index + 1 < agents else 0
        mover = parts.movers(crowd)[index]
        route, status = parts.routes(crowd)[mover.row], parts.status(crowd)[mover.row]
        is_going = status == WALKING or route.is_away
        if not route.length or not (is_going or (status == UNREACHABLE and route.is_stale)):
            continue
        if is_urgent and route.length > 1:
            continue
        if route.is_stale or (is_cut_short(route) and route.length < CORRIDOR // 4):
            work += _search_whole_way(crowd, mover)
        elif route.is_deflected and (state.tick + index) % _SHORTEN_EVERY == 0:
            work += _shorten(state.mesh, route)
