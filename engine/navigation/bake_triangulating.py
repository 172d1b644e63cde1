"""The first mesh of a bake: marching squares over the open floors.

A border crosses each link where the distance to a wall is the clearance. Even ground has no
vertices inside it, so there a triangle runs the length of a row.
"""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Ints2
from stepframe.engine.collision.vectors import least, most, put
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import bake_parts as parts
from stepframe.engine.navigation.bake_clearance import distance_of
from stepframe.engine.navigation.bake_parts import (
    ALONG_X,
    ALONG_Z,
    DOORS,
    NONE,
    ON_NODE,
    WALLS,
    after,
    height_at,
)


@subroutine
def _vertex(bake: int, floor: int, place: int) -> int:
    """The vertex on a floor's node, or where the border crosses its link ALONG_Z or ALONG_X."""
    plan, numbers, own = parts.plan(bake), parts.numbers(bake), parts.floors(bake)[floor]
    if not numbers[floor, place]:
        plan.vertices += 1
        numbers[floor, place] = plan.vertices
    vertex: int = numbers[floor, place] - 1
    if not len(parts.points(bake)):
        return vertex
    x, z, ground = own.column * plan.cell, own.row * plan.cell, floor
    if place != ON_NODE:
        other = own.links[place]
        inside, outside = (floor, other) if own.open else (other, floor)
        spare = distance_of(bake, inside, WALLS) - plan.clearance
        lack = most(plan.clearance - distance_of(bake, outside, WALLS), 0.0)
        share = (spare if own.open else lack) / (spare + lack)
        metres = np.floor(share * plan.cell / plan.quantum + 0.5) * plan.quantum
        metres = least(most(metres, plan.quantum), plan.cell - plan.quantum)
        x, z = (x + metres, z) if place == ALONG_X else (x, z + metres)
        ground = other if share > 0.5 else floor
    put(parts.points(bake)[vertex], (x, height_at(bake, ground, x, z), z))
    return vertex


@subroutine
def _add(bake: int, a: int, b: int, c: int, cell: int) -> None:
    plan, origins = parts.plan(bake), parts.origins(bake)
    if len(origins):
        edge = 3 * plan.triangles
        origins[edge], origins[edge + 1], origins[edge + 2] = a, b, c
        parts.zones(bake)[plan.triangles] = cell
    plan.triangles += 1


@helper
def _fill_border(bake: int, corner: Any) -> None:
    """Fill the open part of a cell, which is convex, with a fan."""
    floors = parts.floors(bake)
    first = last = NONE
    here = there = corner
    for place in range(8):
        way = place // 2
        if place % 2 == 0:
            here, there = there, floors[there].links[way]
        if place % 2 == 0 and floors[here].open:
            vertex = _vertex(bake, here, ON_NODE)
        elif place % 2 == 1 and floors[here].open != floors[there].open:
            vertex = _vertex(bake, here if way < 2 else there, way % 2)
        else:
            continue
        if first == NONE:
            first = vertex
        elif last != first:
            _add(bake, first, last, vertex, corner)
        last = vertex


@helper
def _fill_run(bake: int, near: Any, far: Any) -> None:
    """Fill whole cells along X, from these two corners of the first, up to two more vertices."""
    floors, cell = parts.floors(bake), near
    last_near, last_far = _vertex(bake, near, ON_NODE), _vertex(bake, far, ON_NODE)
    while True:
        near, far = floors[near].links[ALONG_X], floors[far].links[ALONG_X]
        if not floors[near].inner:
            vertex = _vertex(bake, near, ON_NODE)
            _add(bake, last_near, last_far, vertex, cell)
            last_near = vertex
        if not floors[far].inner:
            vertex = _vertex(bake, far, ON_NODE)
            _add(bake, last_near, last_far, vertex, cell)
            last_far = vertex
        if not (floors[near].inner or floors[far].inner):
            return


@kernel
def find_inner(bake: int) -> None:
    """Mark the floors that lie in the middle of four open and even cells, away from doors."""
    floors = parts.floors(bake)
    for index in range(len(floors)):
        own = floors[index]
        if not own.open or (own.smooth and own.column % parts.SMOOTH_RUN == 0):
            continue
        own.inner = True
        for group in range(parts.plan(bake).door_groups):
            own.inner &= not parts.nearest_to(bake, index, DOORS + group).nearness
        for way in range(4):
            beside = floors[own.links[way]]
            own.inner &= beside.open & floors[beside.links[(way + 1) % 4]].open
            own.inner &= beside.smooth if own.smooth else beside.even and not beside.smooth


@kernel
def triangulate(bake: int) -> None:
    """Make the triangles. While there are no arrays for them, it only counts."""
    floors = parts.floors(bake)
    parts.plan(bake).triangles = 0
    for index in range(len(floors)):
        own = floors[index]
        far, beside = own.links[ALONG_Z], own.links[ALONG_X]
        if own.inner or far == NONE or beside == NONE or floors[far].inner:
            continue
        opposite = floors[far].links[ALONG_X]
        if opposite == NONE or opposite != floors[beside].links[ALONG_Z]:
            continue
        count = own.open + floors[far].open + floors[opposite].open + floors[beside].open
        if count == 4:
            _fill_run(bake, index, far)
        elif count:
            _fill_border(bake, index)


@kernel
def find_doors(bake: int, doors: Ints2) -> None:
    """For each triangle and group: the nearest door, if a corner of its cell is too near one."""
    for triangle in range(len(doors)):
        corner = parts.zones(bake)[triangle]
        for group in range(parts.plan(bake).door_groups):
            record = parts.plan(bake).keep
            for way in range(4):
                corner = parts.floors(bake)[corner].links[way]
                distance = distance_of(bake, corner, DOORS + group)
                if distance < record:
                    record = distance
                    doors[triangle, group] = parts.nearest_to(bake, corner, DOORS + group).door


@kernel
def pair_edges(bake: int) -> None:
    """Fill `twins` and `leaving`, which hold NONE. `successors` is scratch."""
    origins, twins, leaving = parts.origins(bake), parts.twins(bake), parts.leaving(bake)
    earlier = parts.successors(bake)  # By edge: another that leaves the same vertex.
    for edge in range(len(origins)):
        other = leaving[origins[after(edge)]]
        while other != NONE and origins[after(other)] != origins[edge]:
            other = earlier[other]
        if other != NONE:
            twins[edge], twins[other] = other, edge
        earlier[edge], leaving[origins[edge]] = leaving[origins[edge]], edge
