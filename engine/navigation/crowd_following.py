"""Following a corridor: which way an agent would like to go, its step, and when it has arrived."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import (
    Vector,
    along,
    get,
    least,
    level,
    most,
    norm,
    put,
    sub,
    unit,
)
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_bodies import carry, level_distance
from stepframe.engine.navigation.crowd_corridors import end_of, go_through, is_cut_short
from stepframe.engine.navigation.crowd_dodging import covers_target, has_arrived_at_same_goal
from stepframe.engine.navigation.crowd_leaping import leap, take_off
from stepframe.engine.navigation.crowd_near import apart
from stepframe.engine.navigation.crowd_parts import LEAPER, SKIN, Record
from stepframe.engine.navigation.crowd_planning import announce
from stepframe.engine.navigation.crowd_route import CORRIDOR
from stepframe.engine.navigation.statuses import ARRIVED, IDLE, WALKING
from stepframe.engine.navigation.straightening import next_corners
from stepframe.engine.navigation.surface import slide

_LOOK_AHEAD = 8.0
"""Radii along its path, to the point that gives its heading."""
_OVERSHOOT = 0.05
"""Metres by which it may pass a corner, so as not to slow down there."""
_GIVES_UP = 2.0
"""Seconds of being held up, after which one that is nearly there is content."""
_LEAVES = 0.5
"""Metres. After falling this far behind what it chases, it can arrive anew."""
_PACKING = 0.6
"""The share of the ground that a crowd at one goal should cover."""


@helper
def _tolerance(crowd: int, mover: Record) -> Any:
    """How far from its target it has arrived. Physics keeps a Character from being exact."""
    if parts.routes(crowd)[mover.row].is_away:
        return 0.01 if mover.is_character else 1e-4
    return parts.stop_distance(crowd)[mover.row] + (0.01 if mover.is_character else 1e-4)


@helper
def _gap_to(mover: Record, a: Vector, b: Vector) -> Any:
    """Height does not count for one that falls, since that is not its to choose."""
    return level_distance(a, b) if mover.gravity > 0 else norm(sub(a, b))


@helper
def _measure(crowd: int, mover: Record, count: int) -> None:
    """Fill in `left` and `heading`, from the corners that are listed."""
    route, corners = parts.routes(crowd)[mover.row], mesh_parts.corners(parts.state(crowd).mesh)
    here = ahead = get(route.place)
    walked, look = 0.0, _LOOK_AHEAD * mover.radius
    for number in range(count):
        corner = get(corners[number].point)
        length = norm(sub(corner, here))
        if walked < look and length > 0:
            ahead = along(here, sub(corner, here), least((look - walked) / length, 1.0))
        here, walked = corner, walked + length
    mover.heading[0], _, mover.heading[1] = unit(level(sub(ahead, get(route.place))))
    if here == get(route.target) and corners[count - 1].jump < 0 and not is_cut_short(route):
        mover.left = walked + _gap_to(mover, get(mover.feet), get(route.place))


@subroutine
def aim(crowd: int, mover: Record) -> None:
    """Fill in a walker's preferred velocity, or have it take off."""
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    place, corners = get(route.place), mesh_parts.corners(state.mesh)
    if route.length == 1 and is_cut_short(route):  # It waits for a search.
        mover.to_corner = math.inf
        return
    tolerance, stride = _tolerance(crowd, mover), mover.speed * state.dt
    wanted = CORRIDOR if level_distance(place, get(route.target)) < tolerance + stride else 2
    corridor = route.corridor[: route.length]
    count = next_corners(state.mesh, corridor, place, end_of(state.mesh, route), wanted)
    _measure(crowd, mover, count)
    corner = corners[np.int64(count > 1 and level_distance(get(corners[0].point), place) < 2e-3)]
    way = level(sub(get(corner.point), place))
    mover.to_corner = norm(way)
    if corner.jump >= 0 and norm(way) < 0.5 * mover.radius:
        if take_off(crowd, mover, corner.jump, corner.at):
            leap(crowd, mover)
            mover.role = LEAPER
        return
    is_turn = get(corner.point) != get(route.target) and corner.jump < 0
    stride = least(stride, norm(way) + (_OVERSHOOT if is_turn else 0.0))
    if not route.is_away:
        stride = least(stride, most(mover.left - parts.stop_distance(crowd)[mover.row], 0.0))
    x, _, z = unit(way)
    mover.preferred[0] = mover.wish[0] = x * stride / state.dt
    mover.preferred[1] = mover.wish[1] = z * stride / state.dt


@subroutine
def walk(crowd: int, mover: Record, x: float, z: float) -> None:
    """Make an agent's step at a level velocity, as far as walls and slopes allow."""
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    start, stride = get(route.place), mover.speed * state.dt
    move = x * state.dt, 0.0, z * state.dt
    share, place, count = 1.0, start, 0
    for _ in range(3):  # A slope makes a step longer, so it is then taken again, shorter.
        _, place, count = slide(
            state.mesh, np.int64(route.corridor[0]), start, along(start, move, share)
        )
        if norm(sub(place, start)) <= stride * (1 + 1e-6):
            break
        share *= stride / norm(sub(place, start))
    go_through(state.mesh, route, count)
    put(route.place, place)
    carry(crowd, mover, get(mover.feet), place)
    mover.velocity[0], _, mover.velocity[1] = get(parts.velocity(crowd)[mover.row])


@helper
def note_progress(crowd: int, mover: Record, x: Any, z: Any) -> None:
    """Count how long a walker has been held up, given the velocity that it really had."""
    route, dt = parts.routes(crowd)[mover.row], parts.state(crowd).dt
    wanted = mover.preferred[0] * mover.preferred[0] + mover.preferred[1] * mover.preferred[1]
    if x * mover.preferred[0] + z * mover.preferred[1] < 0.4 * wanted:
        route.held_up = least(route.held_up + dt, _GIVES_UP)
    else:
        route.held_up = most(route.held_up - dt, 0.0)


@helper
def _crowd_radius(crowd: int, mover: Record) -> Any:
    """That of a disc with room for all who have arrived at its goal, and for itself."""
    area = (mover.radius + SKIN / 2) ** 2
    for index in range(len(parts.agent_rows(crowd))):
        if has_arrived_at_same_goal(crowd, mover, index):
            area += (parts.movers(crowd)[index].radius + SKIN / 2) ** 2
    return math.sqrt(area / _PACKING + _tolerance(crowd, mover) ** 2)


@subroutine
def is_as_near_as_can_be(crowd: int, mover: Record) -> bool:
    """Whether a walker has come up against those who stand at its target."""
    route = parts.routes(crowd)[mover.row]
    target = get(route.target)
    far = norm(sub(target, get(route.place)))
    is_weary = route.held_up >= _GIVES_UP
    was_content = route.told == ARRIVED and not route.is_away
    is_behind_another, is_alone = False, True
    for number in range(mover.neighbour_count):
        index = mover.neighbours[number]
        other = parts.movers(crowd)[index]
        if apart(mover, other)[2] > (4 if was_content else 2) * SKIN:
            break
        if covers_target(crowd, mover, other):
            return True
        is_alone = False
        is_nearer = norm(sub(target, get(other.feet))) < far
        is_behind_another |= is_nearer and has_arrived_at_same_goal(crowd, mover, index)
    if is_alone:  # A Character may be kept from its target by a collider that the mesh lacks.
        return bool(is_weary and mover.left < _tolerance(crowd, mover) + 2 * mover.radius)
    if not is_behind_another or route.is_away:
        route.held_up = least(route.held_up, _GIVES_UP / 2)  # A crush is no reason to give up.
        return False
    return bool(was_content or far < _crowd_radius(crowd, mover) * (4 if is_weary else 1))


@helper
def is_there(crowd: int, mover: Record) -> Any:
    route = parts.routes(crowd)[mover.row]
    is_aloft = mover.gravity > 0 and not parts.body_grounded(crowd)[mover.row]
    return mover.left <= _tolerance(crowd, mover) and not is_aloft and route.length > 0


@subroutine
def arrive(crowd: int, mover: Record) -> None:
    """End a walk to the goal, or one back to where it stood."""
    route = parts.routes(crowd)[mover.row]
    if parts.status(crowd)[mover.row] == WALKING:
        if route.told != ARRIVED:
            route.arrived_within = norm(sub(get(route.target), get(route.place)))
        announce(crowd, mover, ARRIVED)
    route.is_away, route.held_up = False, 0


@helper
def note_leaving(crowd: int, mover: Record) -> None:
    """For one that walks on after it has arrived."""
    route = parts.routes(crowd)[mover.row]
    far = norm(sub(get(route.target), get(route.place)))
    if route.told == ARRIVED and not route.is_away and far > route.arrived_within + _LEAVES:
        route.told = IDLE
