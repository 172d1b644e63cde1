"""Following a corridor: which way an agent would like to go, its step, and when it has arrived."""

import math
from typing import Any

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
from stepframe.engine.navigation.crowd_avoidance import (
    covers_target,
    has_arrived_at_same_goal,
    is_settling,
)
from stepframe.engine.navigation.crowd_bodies import level_distance, move_body
from stepframe.engine.navigation.crowd_corridors import end_of, go_through, is_cut_short, step_to
from stepframe.engine.navigation.crowd_links import cross_link, take_off
from stepframe.engine.navigation.crowd_neighbours import apart
from stepframe.engine.navigation.crowd_parts import JUMPER, SKIN, Record, squared
from stepframe.engine.navigation.crowd_planning import announce
from stepframe.engine.navigation.crowd_route import CORNER_STEPS, CORRIDOR
from stepframe.engine.navigation.statuses import ARRIVED, IDLE, WALKING
from stepframe.engine.navigation.straightening import next_corners

_LOOK_AHEAD = 8.0
"""Radii along its path, to the point that gives its heading."""
_TAKE_OFF = 0.5
"""Radii from the start of a link, within which it can jump."""
_OVERSHOOT = 0.05
"""Metres by which it may pass a corner, so as not to slow down there."""
_MOST_HASTE = 1.0
"""Seconds. Being held up on the way counts for no more."""
_GIVES_UP = 4.0
"""Seconds of being held up, after which one that is nearly there is content."""
_LEAVES = 0.5
"""Metres. After falling this far behind what it chases, it can arrive anew."""
_PACKING = 0.6
"""The share of the ground that a crowd at one goal should cover."""


@helper
def _tolerance(crowd: int, mover: Record) -> Any:
    """How far from its target it has arrived. Physics keeps a Character from being exact."""
    slack = 2e-3 if mover.is_character else 1e-4
    is_away = parts.routes(crowd)[mover.row].is_away
    return slack if is_away else slack + parts.stop_distance(crowd)[mover.row]


@helper
def _gap_to(mover: Record, a: Vector, b: Vector) -> Any:
    """Height does not count for one that falls, since that is not its to choose."""
    return level_distance(a, b) if mover.gravity > 0 else norm(sub(a, b))


@helper
def _find_corners(crowd: int, mover: Record, most_corners: int) -> Record:
    """Fill in the route's `corner`, `beyond` and `rest`. Returns the record of that corner."""
    mesh, route = parts.state(crowd).mesh, parts.routes(crowd)[mover.row]
    place, corners = get(route.place), mesh_parts.corners(mesh)
    corridor = route.corridor[: route.length]
    count = next_corners(mesh, corridor, place, end_of(mesh, route), most_corners)
    first = 1 if count > 1 and level_distance(get(corners[0].point), place) < 2e-3 else 0
    put(route.corner, get(corners[first].point))
    put(route.beyond, get(corners[min(first + 1, count - 1)].point))
    last, rest = corners[count - 1], 0.0
    for number in range(first + 1, count):
        rest += norm(sub(get(corners[number].point), get(corners[number - 1].point)))
    is_whole = get(last.point) == get(route.target) and last.jump < 0 and not is_cut_short(route)
    route.rest, route.corner_steps = rest if is_whole else math.inf, CORNER_STEPS
    return corners[first]


@helper
def _measure(mover: Record, route: Record) -> None:
    """Fill in `to_corner`, `left` and `heading`."""
    place, corner = get(route.place), get(route.corner)
    mover.to_corner = level_distance(corner, place)
    mover.left = _gap_to(mover, get(mover.feet), place) + norm(sub(corner, place)) + route.rest
    more, onward = _LOOK_AHEAD * mover.radius - mover.to_corner, sub(get(route.beyond), corner)
    if more > 0:
        corner = along(corner, onward, more / most(norm(onward), more))
    mover.heading[0], _, mover.heading[1] = unit(level(sub(corner, place)))


@subroutine
def aim(crowd: int, mover: Record) -> None:
    """Fill in a walker's preferred velocity, or have it take off."""
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    if route.length == 1 and is_cut_short(route):  # It waits for a search.
        mover.to_corner = math.inf
        return
    place, stride, is_turn = get(route.place), mover.speed * state.dt, True
    is_nearly_there = level_distance(place, get(route.target)) < _tolerance(crowd, mover) + stride
    is_at_corner = level_distance(place, get(route.corner)) < _TAKE_OFF * mover.radius + stride
    route.corner_steps = max(route.corner_steps - 1, 0)
    if is_nearly_there or is_at_corner or not route.corner_steps:
        corner = _find_corners(crowd, mover, CORRIDOR if is_nearly_there else 2)
        is_turn = corner.jump < 0
        if corner.jump >= 0 and level_distance(place, get(corner.point)) < _TAKE_OFF * mover.radius:
            mover.to_corner = 0.0
            if take_off(crowd, mover, corner.jump, corner.at):
                cross_link(crowd, mover)
                mover.role = JUMPER
            return
    _measure(mover, route)
    stride = least(stride, mover.to_corner + (_OVERSHOOT if is_turn and route.rest else 0.0))
    if not route.is_away:
        stride = least(stride, most(mover.left - parts.stop_distance(crowd)[mover.row], 0.0))
    x, _, z = unit(level(sub(get(route.corner), place)))
    mover.preferred[0] = mover.desired[0] = x * stride / state.dt
    mover.preferred[1] = mover.desired[1] = z * stride / state.dt


@subroutine
def walk(crowd: int, mover: Record, x: float, z: float) -> None:
    """Make an agent's step at a level velocity, as far as walls and slopes allow."""
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    start, stride = get(route.place), mover.speed * state.dt
    move = x * state.dt, 0.0, z * state.dt
    share, place, count = 1.0, start, 0
    for _ in range(3):  # A slope makes a step longer, so it is then taken again, shorter.
        place, count = step_to(state.mesh, route, along(start, move, share))
        if norm(sub(place, start)) <= stride * (1 + 1e-6):
            break
        share *= stride / norm(sub(place, start))
    if count > 1:
        go_through(state.mesh, route, count)
    put(route.place, place)
    move_body(crowd, mover, get(mover.feet), place)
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
    state, movers, goals = parts.state(crowd), parts.movers(crowd), parts.goal(crowd)
    if state.packed_row < 0 or get(goals[state.packed_row]) != get(goals[mover.row]):
        state.packed_row, state.packed_area = mover.row, 0.0
        for index in range(len(parts.agent_rows(crowd))):
            if has_arrived_at_same_goal(crowd, mover, index):
                state.packed_area += squared(movers[index].radius + SKIN / 2)
    area = state.packed_area + squared(mover.radius + SKIN / 2)
    return math.sqrt(area / _PACKING + squared(_tolerance(crowd, mover)))


@subroutine
def is_as_near_as_can_be(crowd: int, mover: Record) -> bool:
    """Whether a walker has come up against those who stand at its target."""
    route = parts.routes(crowd)[mover.row]
    target = get(route.target)
    far = norm(sub(target, get(route.place)))
    has_given_up = route.held_up >= _GIVES_UP
    if route.held_up > _MOST_HASTE / 2 and is_settling(crowd, mover):
        return True
    was_content = route.reported == ARRIVED and not route.is_away
    is_behind_fellow = is_behind_any = False
    for number in range(mover.neighbour_count):
        index = mover.neighbours[number]
        other = parts.movers(crowd)[index]
        if apart(mover, other)[2] > (4 if was_content else 2) * SKIN:
            break
        if covers_target(crowd, mover, other):
            return True
        if index < len(parts.agent_rows(crowd)) and norm(sub(target, get(other.feet))) < far:
            is_behind_fellow |= has_arrived_at_same_goal(crowd, mover, index)
            is_behind_any |= parts.status(crowd)[other.row] != WALKING
    is_in_sight = route.rest == 0
    if is_behind_fellow and not route.is_away:
        return bool(
            was_content or has_given_up or (is_in_sight and far < _crowd_radius(crowd, mover))
        )
    # It may have pushed others into a dead end, or have met a collider that the mesh lacks.
    if (is_behind_any and is_in_sight) or mover.left < _tolerance(crowd, mover) + 2 * mover.radius:
        return bool(has_given_up)
    route.held_up = least(route.held_up, _MOST_HASTE)
    return False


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
        if route.reported != ARRIVED:
            route.arrived_within = norm(sub(get(route.target), get(route.place)))
        announce(crowd, mover, ARRIVED)
    route.is_away, route.held_up = False, 0


@helper
def note_leaving(crowd: int, mover: Record) -> None:
    """For one that walks on after it has arrived."""
    route = parts.routes(crowd)[mover.row]
    far = norm(sub(get(route.target), get(route.place)))
    if route.reported == ARRIVED and not route.is_away and far > route.arrived_within + _LEAVES:
        route.reported = IDLE
