"""The start of a step: listing the movers, and checking all that the other kernels rely on."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.limits import LARGEST, TOP_SPEED
from stepframe.engine.collision.vectors import ZERO, Vector, get, most, norm, put
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_bodies import feet_of
from stepframe.engine.navigation.crowd_parts import OBSTACLE, Record, wide
from stepframe.engine.navigation.crowd_route import CORRIDOR, ROUTE_VERSION, WIDEST
from stepframe.engine.navigation.statuses import IDLE, UNREACHABLE

ALL_VALID = -1
_THINNEST = 0.02
"""Metres. Tolerances are shares of the radius, which a mesh may give as 0."""


@helper
def _is_within(v: Vector) -> Any:
    return (abs(v[0]) <= LARGEST) & (abs(v[1]) <= LARGEST) & (abs(v[2]) <= LARGEST)


@subroutine
def _fill_mover(crowd: int, mover: Record, index: int, row: int) -> bool:
    """Fill in a mover as an obstacle. Returns whether its numbers can be used."""
    state = parts.state(crowd)
    mover.row, mover.role, mover.leader, mover.rank = row, OBSTACLE, index, -1
    put(mover.feet, feet_of(crowd, row))
    mover.radius, mover.height, mover.gravity = state.mesh_radius, state.mesh_height, 0.0
    mover.left, mover.wall_count, mover.neighbour_count, mover.event = math.inf, -1, -1, 0
    for k in range(2):
        mover.preferred[k] = mover.desired[k] = mover.heading[k] = 0.0
    mover.is_queued = mover.has_moved = mover.is_pushed = mover.is_driven = False
    mover.is_character = parts.character_tables(crowd)[parts.table(crowd)[row]]
    if mover.is_character:
        mover.radius, mover.height = parts.body_radius(crowd)[row], parts.body_height(crowd)[row]
        mover.gravity = most(state.gravity * parts.body_gravity(crowd)[row], 0.0)
        mover.is_driven = get(parts.body_walk(crowd)[row]) != ZERO
        velocity = get(parts.body_velocity(crowd)[row])
    else:
        velocity = get(parts.velocity(crowd)[row])
    if not _is_within(velocity):
        velocity = ZERO
    mover.velocity[0], _, mover.velocity[1] = velocity
    mover.speed = norm(velocity)
    mover.is_still = mover.speed < mover.radius
    return bool(_is_within(get(mover.feet)) and 0 <= mover.radius <= WIDEST)


@helper
def _has_good_fields(crowd: int, row: Any) -> Any:
    is_good = (0 <= parts.speed(crowd)[row] <= TOP_SPEED) & _is_within(get(parts.goal(crowd)[row]))
    is_good &= 0 <= parts.radius(crowd)[row] <= WIDEST
    is_good &= 0 <= parts.stop_distance(crowd)[row] <= LARGEST
    return is_good & (0 <= parts.turn_speed(crowd)[row] <= LARGEST)


@subroutine
def is_valid_route(mesh: int, route: Record) -> bool:
    """Whether a route, which may come from a damaged save, is safe to follow."""
    polygons, jumps = len(mesh_parts.polygons(mesh)), len(mesh_parts.jumps(mesh))
    is_valid = (0 <= route.length <= CORRIDOR) & (-1 <= route.target_polygon < polygons)
    is_valid &= route.version == ROUTE_VERSION
    is_valid &= _is_within(get(route.place)) & _is_within(get(route.target))
    is_valid &= _is_within(get(route.goal)) & _is_within(get(route.sought))
    is_valid &= _is_within(get(route.take_off)) & (route.link_progress >= 0) & (route.held_up >= 0)
    is_valid &= _is_within(get(route.corner)) & _is_within(get(route.beyond)) & (route.rest >= 0)
    is_valid &= (route.at_corner >= 0) & (route.wedged >= 0)
    low = high = np.int32(0)
    for at in range(route.length if is_valid else 0):
        low, high = min(low, route.corridor[at]), max(high, route.corridor[at])
    is_valid &= (-jumps <= low) & (high < max(polygons, 1 - route.length))
    for at in range(route.length if low < 0 else 0):  # A jump comes only between two polygons.
        if route.corridor[at] < 0:
            is_valid &= 0 < at < route.length - 1 and route.corridor[at + 1] >= 0
    return bool(is_valid)


@helper
def _forget(crowd: int, row: Any) -> None:
    """Leave an agent with nothing but its goal, as if it were new."""
    route = parts.routes(crowd)[row]
    route.version, route.length, route.target_polygon = ROUTE_VERSION, 0, -1
    route.since = route.disturbed = parts.state(crowd).tick
    route.reported, route.corner_steps, route.arrived_within = IDLE, 0, 0
    route.was_ordered = route.is_deflected = False
    route.link_progress = route.held_up = route.rest = route.at_corner = route.wedged = 0
    route.was_walking, route.is_stale, route.is_away = False, True, False
    for k in range(3):
        route.place[k] = route.target[k] = route.corner[k] = route.beyond[k] = 0
        route.sought[k] = route.take_off[k] = 0
    put(route.goal, get(parts.goal(crowd)[row]))
    parts.link(crowd)[row] = 0


@helper
def _gates_hash(mesh: int) -> Any:
    total = np.uint64(1)
    for is_shut in mesh_parts.shut(mesh):
        total = (total + np.uint64(is_shut)) * np.uint64(0x9E3779B97F4A7C15)
        total ^= total >> np.uint64(29)
    return np.int64(total >> np.uint64(1))


@kernel
def gather(crowd: int) -> int:
    """Returns ALL_VALID. Or else the row of an agent that cannot be steered, changing nothing."""
    state, movers, rows = parts.state(crowd), parts.movers(crowd), parts.agent_rows(crowd)
    for index in range(len(rows)):
        mover, row = movers[index], wide(rows[index])
        if not (_fill_mover(crowd, mover, index, row) and _has_good_fields(crowd, row)):
            return int(row)
        mover.speed = parts.speed(crowd)[row]
        mover.radius = most(parts.radius(crowd)[row] or mover.radius, _THINNEST)
    state.total, state.gates = len(rows), _gates_hash(state.mesh)
    for row in rows:
        route, status = parts.routes(crowd)[row], parts.status(crowd)[row]
        if route.mesh != state.key:  # One that is on a link keeps its `place`, to land there.
            route.mesh, route.gates, route.length, route.target_polygon = state.key, 0, 0, -1
            route.was_walking, route.is_stale, route.is_away = False, True, False
        if not is_valid_route(state.mesh, route):
            _forget(crowd, row)
        if status > UNREACHABLE:
            parts.status(crowd)[row] = IDLE
    for row in parts.character_rows(crowd):
        if not parts.agent_tables(crowd)[parts.table(crowd)[row]]:
            state.total += _fill_mover(crowd, movers[state.total], state.total, wide(row))
    return ALL_VALID
