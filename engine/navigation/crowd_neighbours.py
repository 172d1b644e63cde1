"""Who and what is near an agent: other movers, through a grid, and the mesh's walls."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import get, least, most
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_parts import NEIGHBOURS, SKIN, WALLS, Record, squared, wide
from stepframe.engine.navigation.surface import list_walls

_NOBODY = 1 << 62
_MANY = 30
"""Candidates. With more, it pays to look for short cuts."""
_ENOUGH = 1.2 * NEIGHBOURS / math.pi
_SIGHT_SECONDS = 0.8
_FARTHEST_SIGHT = 4.0
WALL_SECONDS = 0.15
"""An agent minds the walls that it could reach in this time."""


@helper
def _sight(crowd: int, mover: Record) -> Any:
    """The widest gap across which it minds another."""
    usual = least(mover.speed * _SIGHT_SECONDS, _FARTHEST_SIGHT)
    return most(usual, 2 * mover.radius) + 2 * mover.speed * parts.state(crowd).dt + SKIN


@helper
def _cell_along(crowd: int, metres: Any) -> Any:
    """The column or the row of the grid, before it wraps round."""
    return np.int64(np.floor(metres * parts.state(crowd).cells_a_metre))


@subroutine
def fill_grid(crowd: int) -> None:
    """Cells suit the average agent, so that one who is very fast does not slow the others."""
    state, movers, ends = parts.state(crowd), parts.movers(crowd), parts.cell_ends(crowd)
    agents, side, sights = len(parts.agent_rows(crowd)), state.side, 0.0
    for index in range(state.total):
        state.widest = most(state.widest, movers[index].radius)
        sights += _sight(crowd, movers[index]) + movers[index].radius if index < agents else 0.0
    state.cells_a_metre = agents / sights
    for cell in range(side * side + 1):
        ends[cell] = 0
    for index in range(state.total):
        mover = movers[index]
        column, row = _cell_along(crowd, mover.feet[0]), _cell_along(crowd, mover.feet[2])
        mover.cell = (row & (side - 1)) * side + (column & (side - 1))
        ends[mover.cell] += 1
    for cell in range(side * side):
        ends[cell + 1] += ends[cell]
    for index in range(state.total):
        mover = movers[index]
        ends[mover.cell] -= 1
        spot = parts.spots(crowd)[ends[mover.cell]]
        spot.x, spot.y, spot.z = get(mover.feet)
        spot.radius, spot.height, spot.mover = mover.radius, mover.height, index


@helper
def _list_candidates(crowd: int, mover: Record, index: int, farthest: float) -> Any:
    """List in `seen` the spots of those within `farthest`, on its own floor. Returns how many."""
    spots, ends, seen = parts.spots(crowd), parts.cell_ends(crowd), parts.seen(crowd)
    x, y, z = get(mover.feet)
    count, height = np.uint32(0), mover.height
    side, reach = parts.state(crowd).side, farthest + parts.state(crowd).widest
    left, top = _cell_along(crowd, x - reach), _cell_along(crowd, z - reach)
    columns = min(_cell_along(crowd, x + reach) - left + 1, side)
    left &= side - 1
    for row in range(top, min(_cell_along(crowd, z + reach) + 1, top + side)):
        start = (row & (side - 1)) * side
        first, last = left, left + columns
        while last > 0:  # A row's cells lie end to end, in two runs if it wraps round.
            for at in range(ends[start + first], ends[start + min(last, side)]):
                spot = spots[np.uint32(at)]
                square = (spot.x - x) * (spot.x - x) + (spot.z - z) * (spot.z - z)
                is_near = square < (farthest + spot.radius) * (farthest + spot.radius)
                is_level = (-spot.height < spot.y - y) & (spot.y - y < height)
                seen[count] = at  # With no branch, which would often be guessed wrong.
                count = np.uint32(count + (is_near & is_level & (spot.mover != index)))
            first, last = 0, last - side
    return count


@helper
def _list_heap(crowd: int, mover: Record, index: int) -> Any:
    """List in `seen` some who overlap it, if there are `NEIGHBOURS` such. Returns how many, or 0.

    When thousands are spawned on one spot, to find the very nearest would take quadratic time.
    """
    first, end = parts.cell_ends(crowd)[mover.cell], parts.cell_ends(crowd)[mover.cell + 1]
    count = 0
    for step in range(end - first if end - first > _MANY else 0):
        at = first + (index + step) % (end - first)
        spot = parts.spots(crowd)[at]
        square = squared(spot.x - mover.feet[0]) + squared(spot.z - mover.feet[2])
        is_level = -spot.height < spot.y - mover.feet[1] < mover.height
        if square < squared(mover.radius + spot.radius) and is_level and spot.mover != index:
            parts.seen(crowd)[count] = at
            count += 1
            if count == NEIGHBOURS:
                return count
    return 0


@helper
def _list_enough(crowd: int, mover: Record, index: int) -> Any:
    """List in `seen` some of those in its sight, with the nearest among them. Returns how many."""
    ends, sight = parts.cell_ends(crowd), _sight(crowd, mover) + mover.radius
    farthest, in_cell = sight, ends[mover.cell + 1] - ends[mover.cell]
    if in_cell > NEIGHBOURS:  # In a throng, a smaller circle most likely holds enough.
        farthest = least(sight, math.sqrt(_ENOUGH / in_cell) / parts.state(crowd).cells_a_metre)
    while True:
        count = np.int64(_list_candidates(crowd, mover, index, farthest))
        if count >= NEIGHBOURS or not farthest < sight:
            return count
        farthest = sight


@subroutine
def list_neighbours(crowd: int, index: int) -> None:
    """Fill in a mover's nearest others."""
    mover, gaps = parts.movers(crowd)[index], parts.gaps(crowd)
    count = _list_heap(crowd, mover, index) or _list_enough(crowd, mover, index)
    mover.neighbour_count = min(count, NEIGHBOURS)
    # A key is a gap in tenths of a millimetre, and then a mover. Minima and maxima sort those.
    for place in range(NEIGHBOURS):
        gaps[place] = _NOBODY
    for number in range(count):
        spot = parts.spots(crowd)[parts.seen(crowd)[number]]
        x, z = spot.x - mover.feet[0], spot.z - mover.feet[2]
        key = np.int64((math.sqrt(x * x + z * z) - spot.radius) * 1e4) << 32 | spot.mover
        if number < _MANY or key < gaps[NEIGHBOURS - 1]:
            for place in range(NEIGHBOURS):
                gaps[place], key = min(gaps[place], key), max(gaps[place], key)
    for place in range(NEIGHBOURS):
        mover.neighbours[place] = np.int32(gaps[place] & 0x7FFFFFFF)


@subroutine
def list_walls_beside(crowd: int, mover: Record) -> None:
    """Fill in the walls that it would meet by going straight at them, unless that is done."""
    if mover.wall_count >= 0:
        return
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    place, reach = get(route.place), mover.speed * most(WALL_SECONDS, state.dt)
    mover.wall_count = 0
    for number in range(list_walls(state.mesh, wide(route.corridor[0]), place, reach)):
        ends = mesh_parts.walls(state.mesh)[number]
        length = math.sqrt(squared(ends[2] - ends[0]) + squared(ends[3] - ends[1]))
        way_x, way_z = (ends[2] - ends[0]) / length, (ends[3] - ends[1]) / length
        x, z = place[0] - ends[0], place[2] - ends[1]
        distance = x * way_z - z * way_x
        if not (distance > -1e-4 and -1e-4 < x * way_x + z * way_z < length + 1e-4):
            continue
        if mover.wall_count < WALLS:
            wall = mover.walls[mover.wall_count]
            wall[0], wall[1], wall[2] = way_z, -way_x, most(distance, 0.0)
            mover.wall_count += 1


@helper
def apart(mover: Record, other: Record) -> tuple[Any, Any, Any]:
    """The x and z of a unit vector from `other` to `mover`, and the gap between their sides."""
    x, z = mover.feet[0] - other.feet[0], mover.feet[2] - other.feet[2]
    distance = math.sqrt(x * x + z * z)
    if distance < 1e-9:
        return 0.0, 0.0, -mover.radius - other.radius
    return x / distance, z / distance, distance - mover.radius - other.radius
