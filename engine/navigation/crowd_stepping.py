"""Passes over every agent, which systems/navigation/steering.py makes in each step."""

from typing import Any

from stepframe.engine.collision.vectors import ZERO, get, least, level, norm, put, sub, times, unit
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation.crowd_avoidance import (
    avoid,
    has_arrived_at_same_goal,
    impatience,
    is_settling,
)
from stepframe.engine.navigation.crowd_corridors import cut_at_shut_gate, find_place
from stepframe.engine.navigation.crowd_following import (
    aim,
    arrive,
    is_as_near_as_can_be,
    is_there,
    note_leaving,
    note_progress,
    walk,
)
from stepframe.engine.navigation.crowd_links import cross_link
from stepframe.engine.navigation.crowd_neighbours import fill_grid, list_neighbours
from stepframe.engine.navigation.crowd_parts import (
    JUMPER,
    OBSTACLE,
    SKIN,
    STANDER,
    UNYIELDING,
    WALKER,
    Record,
    wide,
)
from stepframe.engine.navigation.crowd_planning import announce, take_order
from stepframe.engine.navigation.crowd_pushing import (
    is_breaking_out,
    is_close,
    lead_the_way,
    note_wedging,
    push_speed,
    resolve_contacts,
)
from stepframe.engine.navigation.crowd_rounding import go_round
from stepframe.engine.navigation.crowd_route import CORNER_STEPS
from stepframe.engine.navigation.statuses import ARRIVED, UNREACHABLE, WALKING

_LEANING = 0.2
"""Of its speed."""
_LEAST_PUSH = 0.02
"""Metres a second. Less than this moves nobody who stands."""


@helper
def _take_changes(crowd: int, mover: Record) -> None:
    """Take in what has happened since the latest step: doors, moves and orders."""
    state, row = parts.state(crowd), mover.row
    route = parts.routes(crowd)[row]
    put(parts.velocity(crowd)[row], ZERO)
    has_level_changed = route.gates != state.gates
    if has_level_changed:
        route.gates, route.is_stale = state.gates, True
        cut_at_shut_gate(state.mesh, route)
    if parts.link(crowd)[row] and cross_link(crowd, mover):
        mover.role = JUMPER
    else:
        find_place(crowd, mover)
    take_order(crowd, mover, has_level_changed)
    route.is_away &= not mover.is_driven


@helper
def _take_role(crowd: int, mover: Record) -> None:
    row = mover.row
    route, is_walking = parts.routes(crowd)[row], parts.status(crowd)[row] == WALKING
    is_falling = mover.gravity > 0 and not parts.body_grounded(crowd)[row]
    if is_walking or mover.role == JUMPER:
        route.disturbed = parts.state(crowd).tick
    if mover.role == JUMPER:
        pass
    elif not route.length:
        if is_walking and not (is_falling and parts.body_velocity(crowd)[row, 1] > -20):
            announce(crowd, mover, UNREACHABLE)
    elif is_walking or route.is_away:
        mover.role = WALKER if parts.avoids(crowd)[row] else UNYIELDING
        aim(crowd, mover)
    elif parts.avoids(crowd)[row] and not mover.is_driven and mover.speed > 0:
        mover.role, route.wedged = STANDER, 0
    if mover.role == JUMPER:
        put(mover.feet, get(route.place))
        mover.velocity[0] = mover.velocity[1] = 0.0


@helper
def _is_going(mover: Record) -> Any:
    return mover.role == WALKER or mover.role == UNYIELDING


@helper
def _is_making_way(crowd: int, mover: Record) -> Any:
    return parts.routes(crowd)[mover.row].is_away and is_breaking_out(crowd, mover)


@helper
def _has_arrived(crowd: int, mover: Record, minds_others: Any) -> Any:
    if _is_making_way(crowd, mover):
        return False
    if is_there(crowd, mover):
        return True
    return minds_others and mover.role == WALKER and is_as_near_as_can_be(crowd, mover)


@kernel
def take_changes(crowd: int) -> None:
    for index in range(len(parts.agent_rows(crowd))):
        _take_changes(crowd, parts.movers(crowd)[index])


@kernel
def take_roles(crowd: int) -> None:
    for index in range(len(parts.agent_rows(crowd))):
        _take_role(crowd, parts.movers(crowd)[index])


@kernel
def look_ahead(crowd: int) -> None:
    """Have each walker see who is near, and then arrive or work out its desired velocity."""
    movers, agents = parts.movers(crowd), len(parts.agent_rows(crowd))
    fill_grid(crowd)
    for index in range(agents):
        mover = movers[index]
        if _is_going(mover):
            list_neighbours(crowd, index)
            # One who chases keeps pace first, and sees afterwards whether it has arrived.
            if not mover.has_new_goal and _has_arrived(crowd, mover, True):
                arrive(crowd, mover)
                mover.role = STANDER if mover.role == WALKER else OBSTACLE
                mover.desired[0] = mover.desired[1] = mover.preferred[0] = mover.preferred[1] = 0.0
            elif _is_making_way(crowd, mover):
                lead_the_way(crowd, mover)
            elif mover.role == WALKER:
                avoid(crowd, mover)
                if impatience(crowd, mover) > 0.5:
                    go_round(crowd, mover)


@helper
def _walk_on(crowd: int, index: int) -> None:
    mover = parts.movers(crowd)[index]
    route = parts.routes(crowd)[mover.row]
    x, z = mover.desired[0], mover.desired[1]
    if mover.role != UNYIELDING:
        x, z = resolve_contacts(crowd, index)
    note_wedging(crowd, mover, x, z)
    if mover.role == STANDER and not (x or z):
        return
    before = get(route.place)
    had_x, had_z = mover.velocity[0], mover.velocity[1]
    walk(crowd, mover, x, z)
    if mover.role == STANDER:
        return
    # A Character may be stopped by what the mesh does not know, which shows a step later.
    note_progress(
        crowd, mover, had_x if mover.is_character else x, had_z if mover.is_character else z
    )
    if (x, z) != (mover.preferred[0], mover.preferred[1]):
        route.corner_steps = max(route.corner_steps - CORNER_STEPS // 8, 0)
    else:
        mover.left -= norm(sub(get(route.place), before))
    if _has_arrived(crowd, mover, mover.has_new_goal):
        arrive(crowd, mover)
    else:
        note_leaving(crowd, mover)


@helper
def _give_way(crowd: int, index: int, pusher: Record) -> None:
    """One who stands will go back afterwards, unless it makes room for another at its own goal."""
    mover = parts.movers(crowd)[index]
    route = parts.routes(crowd)[mover.row]
    is_with_pusher = not parts.routes(crowd)[pusher.row].is_away
    if is_with_pusher and has_arrived_at_same_goal(crowd, pusher, index):
        # It leans towards the goal, or a row of them would be pushed out like a pole.
        inward = unit(level(sub(get(route.goal), get(mover.feet))))
        mover.desired[0], _, mover.desired[1] = times(inward, _LEANING * mover.speed)
    elif not is_settling(crowd, pusher):
        put(route.target, get(route.place))
        route.target_polygon, route.length, route.corner_steps = route.corridor[0], 1, 0
        route.is_away, route.is_deflected, route.since = True, False, parts.state(crowd).tick
        route.is_stale &= parts.status(crowd)[mover.row] == UNREACHABLE


@helper
def _step_aside(crowd: int, mover: Record, pusher: Record) -> None:
    """Make for the side of a pusher's way. One who only backed off would be driven on and on."""
    way_x, way_z = pusher.heading[0], pusher.heading[1]
    x, z = mover.feet[0] - pusher.feet[0], mover.feet[2] - pusher.feet[2]
    ahead = (x * way_x + z * way_z) / (mover.radius + pusher.radius + SKIN)
    if ahead > 0:
        pace = least(ahead, 1.0) * (mover.speed if z * way_x > x * way_z else -mover.speed)
        mover.desired[0], mover.desired[1] = -way_z * pace, way_x * pace


@subroutine
def _take_turn(crowd: int, index: int, queued: int) -> int:
    """Move one, and queue those whom it pushes after the first `queued`. Returns the new count."""
    movers = parts.movers(crowd)
    mover = movers[index]
    if mover.role == OBSTACLE or (mover.role == STANDER and not mover.is_pushed):
        return queued
    if mover.neighbour_count < 0:
        list_neighbours(crowd, index)
    if mover.role != JUMPER:
        if mover.role == STANDER:
            mover.velocity[0] = mover.velocity[1] = 0.0
        _walk_on(crowd, index)
    mover.has_moved = True
    for number in range(mover.neighbour_count):
        other = movers[mover.neighbours[number]]
        if not is_close(crowd, mover, other):
            break
        if other.is_queued or not (other.role == WALKER or other.role == STANDER):
            continue
        if push_speed(crowd, other, mover) > (_LEAST_PUSH if other.role == STANDER else 0.0):
            route = parts.routes(crowd)[other.row]
            route.disturbed = max(route.disturbed, parts.routes(crowd)[mover.row].disturbed)
            if other.role == STANDER:
                _give_way(crowd, wide(mover.neighbours[number]), mover)
            if route.is_away and not parts.routes(crowd)[mover.row].is_away:
                _step_aside(crowd, other, mover)
            other.is_queued = other.is_pushed = True
            parts.queue(crowd)[queued] = mover.neighbours[number]
            queued += 1
    return queued


@kernel
def move(crowd: int) -> int:
    """Move each in the order of `ranking`, which is sorted. Returns how many have an event."""
    movers, queue = parts.movers(crowd), parts.queue(crowd)
    order = parts.ranking(crowd)[: len(parts.agent_rows(crowd))]
    for rank in range(len(order)):
        order[rank] %= len(order)
        movers[order[rank]].rank = rank
    for first in order:
        if not movers[first].is_queued:
            movers[first].is_queued, queue[0] = True, first
            done, queued = 0, 1
            while done < queued:
                queued = _take_turn(crowd, wide(queue[done]), queued)
                done += 1
    events = 0
    for index in range(len(order)):
        mover = movers[index]
        route, status = parts.routes(crowd)[mover.row], parts.status(crowd)[mover.row]
        is_chasing = status == ARRIVED and route.was_ordered and not route.is_away
        route.was_walking = status == WALKING or is_chasing
        events += mover.event != 0
    return events
