"""At close quarters: agents move one at a time, by right of way, and none walks into another.

One that comes within `SKIN` of another that is yet to move pushes it. That one moves next, gets out
of the way, and may push in its turn, as in priority inheritance for robots on a grid. So whoever
has the right of way gets through.

Walkers that are near each other and head the same way are a stream. The stream whose oldest order
is the older goes first, and in a stream those in front do. That keeps a doorway flowing one way
until it is the others' turn.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import get, least, most, put
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation.crowd_avoidance import (
    covers_target,
    impatience,
    is_settling,
    wall_planes,
)
from stepframe.engine.navigation.crowd_half_planes import add_plane, nearest_allowed
from stepframe.engine.navigation.crowd_neighbours import apart, list_walls_beside
from stepframe.engine.navigation.crowd_parts import (
    GOLDEN,
    SKIN,
    STANDER,
    WALKER,
    Record,
    squared,
    wide,
)
from stepframe.engine.navigation.statuses import WALKING

_EASING = 0.1
"""Seconds in which a gap is brought to `SKIN`."""
_REACTION = 0.15
"""Seconds."""
_WEDGED_SECONDS = 0.3
"""One that has been wedged for so long goes before all others for as long again."""
_NOT_TO_OVERLAP, _TO_YIELD, _NOT_TO_PUSH = range(3)
_PLACES = 1 << 18
"""In a stream. They are a thousandth of a metre or of a second apart."""
_SAME_WAY = 0.7
"""The least cosine between the headings of two neighbours in one stream."""
_LANE = 5.0
"""Radii. One follows those who are no farther ahead."""


@helper
def _leader(crowd: int, index: Any) -> Any:
    movers = parts.movers(crowd)
    while movers[index].leader != index:
        movers[index].leader = movers[movers[index].leader].leader
        index = movers[index].leader
    return index


@helper
def _is_in_stream(crowd: int, mover: Record) -> Any:
    return mover.role == WALKER and not parts.routes(crowd)[mover.row].is_away


@helper
def is_breaking_out(crowd: int, mover: Record) -> Any:
    """Whether it has been wedged for so long that it goes before all others."""
    return parts.routes(crowd)[mover.row].wedged > _WEDGED_SECONDS


@helper
def lead_the_way(crowd: int, mover: Record) -> None:
    """For one that stood, and is wedged by those who want to pass: go on ahead of the nearest."""
    for index in mover.neighbours[: mover.neighbour_count]:
        other = parts.movers(crowd)[index]
        if _is_in_stream(crowd, other):
            for k in range(2):
                mover.desired[k] = mover.preferred[k] = other.heading[k] * mover.speed
            mover.left = math.inf  # These steps take it no nearer to where it stood.
            return


@helper
def _follows(mover: Record, other: Record) -> Any:
    """Whether `other` is ahead in its lane, going its way. One beyond a wall is in no such lane."""
    way_x, way_z = mover.heading[0], mover.heading[1]
    x, z = other.feet[0] - mover.feet[0], other.feet[2] - mover.feet[2]
    is_in_lane = abs(x * way_z - z * way_x) < mover.radius + other.radius
    is_same_way = way_x * other.heading[0] + way_z * other.heading[1] > _SAME_WAY
    return is_in_lane & is_same_way & (0 < x * way_x + z * way_z < _LANE * mover.radius)


@helper
def _place_in_queue(crowd: int, mover: Record) -> Any:
    """The lower goes first: whoever came up to a corner first, and then whoever is nearest to one.

    By nearness alone, two at a doorway would swap places each time that one passed a corner.
    """
    route = parts.routes(crowd)[mover.row]
    is_at_corner = mover.to_corner < (4 if route.at_corner > 0 else 1) * mover.radius
    route.at_corner = route.at_corner + parts.state(crowd).dt if is_at_corner else 0.0
    return -np.float64(route.at_corner) if is_at_corner else mover.to_corner


@kernel
def rank_by_age(crowd: int) -> None:
    """Fill in `ranking`, by when each agent set off."""
    agents, tick = len(parts.agent_rows(crowd)), parts.state(crowd).tick
    for index in range(agents):
        since = parts.routes(crowd)[parts.agent_rows(crowd)[index]].since
        parts.ranking(crowd)[index] = min(max(since - tick, -1 << 36), 0) * agents + index


@helper
def _join_streams(crowd: int, mover: Record) -> None:
    """Union-find, in which the most senior of a stream leads it."""
    movers = parts.movers(crowd)
    for number in range(mover.neighbour_count):
        other = movers[mover.neighbours[number]]
        x, z = other.feet[0] - mover.feet[0], other.feet[2] - mover.feet[2]
        if x * x + z * z > squared((_LANE + 1) * mover.radius + other.radius):
            break  # The rest are farther still.
        if _follows(mover, other) and _is_in_stream(crowd, other):
            first, second = _leader(crowd, mover.leader), _leader(crowd, other.leader)
            if movers[second].seniority < movers[first].seniority:
                first, second = second, first
            movers[second].leader = first


@kernel
def rank_by_right_of_way(crowd: int) -> None:
    """Fill in `ranking` again, once it is sorted by age. Walkers' neighbours must be listed.

    First come those who cannot yield, then the wedged, the streams, those who are going back to
    where they stood, and last those who stand.
    """
    movers, ranking = parts.movers(crowd), parts.ranking(crowd)
    agents = len(parts.agent_rows(crowd))
    for seniority in range(agents):
        movers[ranking[seniority] % agents].seniority = seniority
    for index in range(agents):
        if _is_in_stream(crowd, movers[index]):
            _join_streams(crowd, movers[index])
    for index in range(agents):
        mover = movers[index]
        group, place = wide(mover.seniority), 0.0
        if _is_in_stream(crowd, mover):
            group = agents + 1 + movers[_leader(crowd, np.int32(index))].seniority
            place = 1e3 * _place_in_queue(crowd, mover) + _PLACES / 2
            place = least(most(place, 0.0), _PLACES - 1.0)
            if is_breaking_out(crowd, mover):
                group = agents
        elif mover.role == WALKER and is_breaking_out(crowd, mover):
            group = agents
        elif mover.role == WALKER or mover.role == STANDER:
            group += (2 if mover.role == WALKER else 3) * agents + 1
        ranking[index] = (group * _PLACES + np.int64(place)) * agents + index


@helper
def _easing(crowd: int) -> Any:
    return most(_EASING, 2 * parts.state(crowd).dt)


@helper
def is_close(crowd: int, mover: Record, other: Record) -> Any:
    """Whether `mover` must mind the other. That is true of the first of its neighbours, if any."""
    x, z = mover.feet[0] - other.feet[0], mover.feet[2] - other.feet[2]
    reach = mover.radius + other.radius + 2 * SKIN + 2 * mover.speed * _easing(crowd)
    return x * x + z * z < reach * reach


@helper
def push_speed(crowd: int, mover: Record, pusher: Record) -> Any:
    """How fast `mover` must back away from one that has moved. Below 0, it may come closer."""
    x, z, gap = apart(mover, pusher)
    return x * pusher.velocity[0] + z * pusher.velocity[1] + (SKIN - gap) / _easing(crowd)


@helper
def _any_way(index: int) -> tuple[Any, Any]:
    """A unit vector that differs from one mover to the next."""
    t = 2 * (index * GOLDEN % 1.0) - 1
    return (1 - t * t) / (1 + t * t) * (1 - 2 * (index & 1)), 2 * t / (1 + t * t)


@helper
def _list_contacts(crowd: int, index: int) -> int:
    """Fill in `contacts` for the neighbours that are close. Returns how many."""
    mover = parts.movers(crowd)[index]
    for number in range(mover.neighbour_count):
        other = parts.movers(crowd)[mover.neighbours[number]]
        if not is_close(crowd, mover, other):
            return number
        x, z, gap = apart(mover, other)
        if not (x or z):
            x, z = _any_way(index)
        put(parts.contacts(crowd)[number], (x, z, gap))
    return int(mover.neighbour_count)


@helper
def _contact_planes(crowd: int, index: int, count: int) -> int:
    """First not to overlap anyone, then to yield to those who push, then to push no superior."""
    movers, close = parts.movers(crowd), _list_contacts(crowd, index)
    if not close:
        return count
    mover, rate, firmness = movers[index], 1 / parts.state(crowd).dt, 1 / _easing(crowd)
    is_pushy = impatience(crowd, mover) > 0.5 and not is_settling(crowd, mover)
    may_push_standers = is_pushy or mover.is_pushed
    for need in (_NOT_TO_OVERLAP, _TO_YIELD, _NOT_TO_PUSH):
        for number in range(close):
            other = movers[mover.neighbours[number]]
            x, z, gap = get(parts.contacts(crowd)[number])
            closing = x * other.velocity[0] + z * other.velocity[1]
            at_least = -math.inf
            if need == _NOT_TO_OVERLAP:
                at_least = least(most(closing, 0.0) * other.has_moved - gap * rate, 0.0)
            elif need == _TO_YIELD and other.has_moved:
                at_least = closing + (SKIN - gap) * firmness
            elif need == _NOT_TO_PUSH and not other.has_moved:
                is_spared = other.role == STANDER and not may_push_standers
                is_spared |= mover.role == WALKER and covers_target(crowd, mover, other)
                if other.rank < mover.rank or is_spared:
                    at_least = least(least(closing, 0.0) + (SKIN - gap) * firmness, 0.0)
            if at_least > -mover.speed:
                count = add_plane(crowd, count, x, z, at_least)
    return count


@helper
def _gradually(crowd: int, mover: Record, x: Any, z: Any) -> tuple[Any, Any]:
    """Part of the way from its latest velocity to another. In a crush it would otherwise twitch."""
    share = least(parts.state(crowd).dt / _REACTION, 1.0)
    x, z = x + (mover.velocity[0] - x) * (1 - share), z + (mover.velocity[1] - z) * (1 - share)
    scale = mover.speed / most(math.sqrt(x * x + z * z), mover.speed + 1e-30)
    return x * scale, z * scale


@helper
def note_wedging(crowd: int, mover: Record, x: Any, z: Any) -> None:
    """Given its new velocity. One who is pushed into a nook cannot yield, so its pusher must."""
    route, is_wedged = parts.routes(crowd)[mover.row], False
    is_stuck = x * x + z * z < squared(0.05 * mover.speed) or (route.is_away and mover.is_still)
    if mover.is_pushed and mover.neighbour_count and is_stuck:
        is_wedged = apart(mover, parts.movers(crowd)[mover.neighbours[0]])[2] < SKIN / 5
    if route.wedged > _WEDGED_SECONDS:
        is_wedged = route.wedged < 2 * _WEDGED_SECONDS
        if not is_wedged:  # Its stream becomes the oldest, so that it can get out of a dead end.
            for row in parts.agent_rows(crowd):
                if parts.status(crowd)[row] == WALKING:
                    route.since = min(route.since, parts.routes(crowd)[row].since)
            route.since -= 1
    route.wedged = route.wedged + parts.state(crowd).dt if is_wedged else 0.0


@subroutine
def resolve_contacts(crowd: int, index: int) -> tuple[float, float]:
    """The velocity nearest to a mover's desired velocity that those around it leave room for."""
    mover, planes = parts.movers(crowd)[index], parts.planes(crowd)
    x, z = mover.desired[0], mover.desired[1]
    count = _contact_planes(crowd, index, parts.WALLS)
    is_in_crush = count > parts.WALLS and parts.routes(crowd)[mover.row].held_up > 0
    if is_in_crush and mover.left > mover.speed * _REACTION:
        x, z = _gradually(crowd, mover, x, z)
    is_barred = False
    for number in range(parts.WALLS, count):
        out_x, out_z, at_least = get(planes[number])
        is_barred |= out_x * x + out_z * z < at_least
    if not is_barred:
        return x, z
    list_walls_beside(crowd, mover)
    for number in range(wall_planes(crowd, mover, parts.state(crowd).dt), parts.WALLS):
        add_plane(crowd, number, 1.0, 0.0, -math.inf)
    return nearest_allowed(crowd, count, mover.speed, x, z)
