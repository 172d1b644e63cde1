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

from stepframe.engine.collision.vectors import get, least, most
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation.crowd_dodging import (
    covers_target,
    impatience,
    is_late,
    wall_planes,
)
from stepframe.engine.navigation.crowd_near import apart, list_walls_beside
from stepframe.engine.navigation.crowd_parts import GOLDEN, SKIN, STANDER, WALKER, Record, squared
from stepframe.engine.navigation.crowd_planes import add_plane, nearest_allowed
from stepframe.engine.navigation.statuses import WALKING

_EASING = 0.1
"""Seconds in which a gap is brought to `SKIN`."""
_REACTION = 0.15
"""Seconds."""
_WEDGED_SECONDS = 0.3
"""One that has been wedged for so long goes before all others for as long again."""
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
def _seniority(crowd: int, index: Any) -> Any:
    """The lower set off earlier, or is the older entity."""
    route = parts.routes(crowd)[parts.movers(crowd)[index].row]
    return (route.since - parts.state(crowd).tick - 1.0) * len(parts.agent_rows(crowd)) + index


@helper
def _is_in_stream(crowd: int, mover: Record) -> Any:
    return mover.role == WALKER and not parts.routes(crowd)[mover.row].is_away


@helper
def _follows(mover: Record, other: Record) -> Any:
    """Whether `other` is ahead in its lane, going its way. One beyond a wall is in no such lane."""
    way_x, way_z = mover.heading[0], mover.heading[1]
    x, z = other.feet[0] - mover.feet[0], other.feet[2] - mover.feet[2]
    is_in_lane = abs(x * way_z - z * way_x) < mover.radius + other.radius
    is_same_way = way_x * other.heading[0] + way_z * other.heading[1] > _SAME_WAY
    return is_in_lane & is_same_way & (0 < x * way_x + z * way_z < _LANE * mover.radius)


@helper
def _place_in_line(crowd: int, mover: Record) -> Any:
    """The lower goes first: whoever came up to a corner first, and then whoever is nearest to one.

    By nearness alone, two at a doorway would swap places each time that one passed a corner.
    """
    route = parts.routes(crowd)[mover.row]
    is_at_corner = mover.to_corner < (4 if route.at_corner > 0 else 1) * mover.radius
    route.at_corner = route.at_corner + parts.state(crowd).dt if is_at_corner else 0.0
    return -np.float64(route.at_corner) if is_at_corner else mover.to_corner


@kernel
def find_streams(crowd: int) -> None:
    """Fill in `ranking`. The neighbours of walkers must be listed."""
    movers, ranking = parts.movers(crowd), parts.ranking(crowd)
    agents = len(parts.agent_rows(crowd))
    for index in range(agents):
        mover = movers[index]
        for number in range(mover.neighbour_count if _is_in_stream(crowd, mover) else 0):
            other = movers[mover.neighbours[number]]
            if _follows(mover, other) and _is_in_stream(crowd, other):
                first, second = _leader(crowd, mover.leader), _leader(crowd, other.leader)
                if _seniority(crowd, second) < _seniority(crowd, first):
                    first, second = second, first
                movers[second].leader = first
    for index in range(agents):
        mover = movers[index]
        ranking[index, 0] = _seniority(crowd, index)
        ranking[index, 1] = 1.0 if mover.role == STANDER else 0.0  # After every stream.
        if _is_in_stream(crowd, mover):
            ranking[index, 0] = _place_in_line(crowd, mover)
            ranking[index, 1] = _seniority(crowd, _leader(crowd, np.int32(index)))
            if parts.routes(crowd)[mover.row].wedged > _WEDGED_SECONDS:
                ranking[index, 1] = -1e300
        elif mover.role != WALKER and mover.role != STANDER:
            ranking[index, 1] = -math.inf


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
def shove(crowd: int, mover: Record, pusher: Record) -> Any:
    """How fast `mover` must back away from one that has moved. Below 0, it may come closer."""
    x, z, gap = apart(mover, pusher)
    return x * pusher.velocity[0] + z * pusher.velocity[1] + (SKIN - gap) / _easing(crowd)


@helper
def _any_way(index: int) -> tuple[Any, Any]:
    """A unit vector that differs from one mover to the next."""
    t = 2 * (index * GOLDEN % 1.0) - 1
    return (1 - t * t) / (1 + t * t) * (1 - 2 * (index & 1)), 2 * t / (1 + t * t)


@helper
def _contact_planes(crowd: int, index: int, count: int) -> int:
    """First not to overlap anyone, then to yield to those who push, then to push no superior."""
    movers, dt = parts.movers(crowd), parts.state(crowd).dt
    mover = movers[index]
    is_pushy = impatience(crowd, mover) > 0.5 and not is_late(crowd, mover)
    may_push_standers = is_pushy or mover.is_pushed
    close = 0
    while close < mover.neighbour_count and is_close(crowd, mover, movers[mover.neighbours[close]]):
        close += 1
    for need in range(3):
        for number in range(close):
            other = movers[mover.neighbours[number]]
            x, z, gap = apart(mover, other)
            if not (x or z):
                x, z = _any_way(index)
            closing = x * other.velocity[0] + z * other.velocity[1]
            is_pushing = other.has_moved and other.pushes
            at_least = -math.inf
            if need == 0:
                at_least = least(((most(closing, 0.0) if is_pushing else 0.0) * dt - gap) / dt, 0.0)
            elif need == 1 and is_pushing:
                at_least = closing + (SKIN - gap) / _easing(crowd)
            elif need == 2 and not is_pushing:
                is_spared = other.role == STANDER and not may_push_standers
                is_spared |= mover.role == WALKER and covers_target(crowd, mover, other)
                if other.has_moved or other.rank < mover.rank or is_spared:
                    at_least = least(least(closing, 0.0) + (SKIN - gap) / _easing(crowd), 0.0)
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
    if mover.is_pushed and mover.neighbour_count and x * x + z * z < squared(0.05 * mover.speed):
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
def jostle(crowd: int, index: int) -> tuple[float, float]:
    """The velocity nearest to a mover's wish that those around it leave room for."""
    mover, planes = parts.movers(crowd)[index], parts.planes(crowd)
    x, z = mover.wish[0], mover.wish[1]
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
