"""Who and what is near an agent: other movers, through a grid, and the mesh's walls."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import get, least, most
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import crowd_parts as parts
from stepframe.engine.navigation import parts as mesh_parts
from stepframe.engine.navigation.crowd_parts import NEIGHBOURS, SKIN, WALLS, Record
from stepframe.engine.navigation.surface import list_walls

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


@subroutine
def list_neighbours(crowd: int, index: int) -> None:
    """Fill in a mover's nearest others, on its own floor."""
    movers, spots, gaps = parts.movers(crowd), parts.spots(crowd), parts.gaps(crowd)
    mover = movers[index]
    x, y, z = get(mover.feet)
    count, farthest = 0, _sight(crowd, mover) + mover.radius
    for around in range(4, 13):  # Its own cell first, since that narrows the search most.
        across, down = around % 3 - 1, around % 9 // 3 - 1
        cell = _cell(crowd, mover.cell[0] + across, mover.cell[1] + down)
        for at in range(parts.cell_ends(crowd)[cell], parts.cell_ends(crowd)[cell + 1]):
            spot = spots[np.uint32(at)]
            square = (spot.x - x) * (spot.x - x) + (spot.z - z) * (spot.z - z)
            is_near = square < (farthest + spot.radius) * (farthest + spot.radius)
            is_level = (-spot.height < spot.y - y) & (spot.y - y < mover.height)
            if not (is_near & is_level & (spot.mover != index)):
                continue
            gap, count = math.sqrt(square) - spot.radius, min(count + 1, NEIGHBOURS)
            place = count - 1
            while place and gaps[place - 1] > gap:
                gaps[place], mover.neighbours[place] = gaps[place - 1], mover.neighbours[place - 1]
                place -= 1
            gaps[place], mover.neighbours[place] = gap, spot.mover
            if count == NEIGHBOURS:
                farthest = gaps[count - 1]
    mover.neighbour_count = count


@subroutine
def list_walls_beside(crowd: int, mover: Record) -> None:
    """Fill in the walls that it would meet by going straight at them, unless that is done."""
    if mover.wall_count >= 0:
        return
    state, route = parts.state(crowd), parts.routes(crowd)[mover.row]
    place, reach = get(route.place), mover.speed * most(WALL_SECONDS, state.dt)
    mover.wall_count = 0
    for number in range(list_walls(state.mesh, np.int64(route.corridor[0]), place, reach)):
        ends = mesh_parts.walls(state.mesh)[number]
        length = math.sqrt((ends[2] - ends[0]) ** 2 + (ends[3] - ends[1]) ** 2)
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
