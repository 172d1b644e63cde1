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
def _cell(crowd: int, column: Any, row: Any) -> Any:
    side = parts.state(crowd).side
    return (row & (side - 1)) * side + (column & (side - 1))


@subroutine
def fill_grid(crowd: int) -> None:
    state, movers, ends = parts.state(crowd), parts.movers(crowd), parts.cell_ends(crowd)
    widest = farthest = 0.0
    for index in range(state.total):
        widest = most(widest, movers[index].radius)
        farthest = most(farthest, _sight(crowd, movers[index]))
    width = farthest + 2 * widest
    cells = state.side * state.side
    for cell in range(cells + 1):
        ends[cell] = 0
    for index in range(state.total):
        mover = movers[index]
        mover.cell[0] = np.int64(np.floor(mover.feet[0] / width))
        mover.cell[1] = np.int64(np.floor(mover.feet[2] / width))
        ends[_cell(crowd, mover.cell[0], mover.cell[1])] += 1
    for cell in range(cells):
        ends[cell + 1] += ends[cell]
    for index in range(state.total):
        mover = movers[index]
        cell = _cell(crowd, mover.cell[0], mover.cell[1])
        ends[cell] -= 1
        spot = parts.spots(crowd)[ends[cell]]
        spot.x, spot.y, spot.z = get(mover.feet)
        spot.radius, spot.height, spot.mover = mover.radius, mover.height, index


@helper
def _list_candidates(crowd: int, mover: Record, index: int) -> Any:
    """List in `seen` the spots of those in its sight, on its own floor. Returns how many."""
    spots, ends, seen = parts.spots(crowd), parts.cell_ends(crowd), parts.seen(crowd)
    x, y, z = get(mover.feet)
    count, farthest, height = np.uint32(0), _sight(crowd, mover) + mover.radius, mover.height
    side = parts.state(crowd).side
    run = 3 if (mover.cell[0] - 1) & (side - 1) <= side - 3 else 1  # Cells that lie end to end.
    for down in range(-1, 2):
        for across in range(-1, 2, run):
            cell = _cell(crowd, mover.cell[0] + across, mover.cell[1] + down)
            for at in range(ends[cell], ends[cell + run]):
                spot = spots[np.uint32(at)]
                square = (spot.x - x) * (spot.x - x) + (spot.z - z) * (spot.z - z)
                is_near = square < (farthest + spot.radius) * (farthest + spot.radius)
                is_level = (-spot.height < spot.y - y) & (spot.y - y < height)
                seen[count] = at  # With no branch, which would often be guessed wrong.
                count = np.uint32(count + (is_near & is_level & (spot.mover != index)))
    return count


@subroutine
def list_neighbours(crowd: int, index: int) -> None:
    """Fill in a mover's nearest others."""
    mover, gaps = parts.movers(crowd)[index], parts.gaps(crowd)
    count = np.int64(_list_candidates(crowd, mover, index))
    mover.neighbour_count = min(count, NEIGHBOURS)
    # A key is a gap in tenths of a millimetre, and then a mover. Minima and maxima sort those.
    for place in range(NEIGHBOURS):
        gaps[place] = _NOBODY
    for number in range(count):
        spot = parts.spots(crowd)[parts.seen(crowd)[number]]
        x, z = spot.x - mover.feet[0], spot.z - mover.feet[2]
        key = np.int64((math.sqrt(x * x + z * z) - spot.radius) * 1e4) << 32 | spot.mover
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
