"""The floors on each node of a bake's grid: walkable, with room above, and inside no solid."""

import math
from typing import Any

from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import get, least, most
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import bake_parts as parts
from stepframe.engine.navigation.bake_parts import NONE, area, height_at

SEAM = 1e-4
"""A node within this many metres of a face is on it, so that rounding opens no gap between two."""
FLUSH = 2e-3
"""Heights within this many metres count as the same."""
_LARGEST_FACET = 3.0
"""Square metres. A larger face that shares its plane with another is built, whatever it meets."""


@subroutine
def rows_near(plan: Record, face: Record, margin: float) -> tuple[int, int]:
    """The range of the rows within `margin` of a face."""
    a, b, c = face.corners[0, 2], face.corners[1, 2], face.corners[2, 2]
    first = math.ceil((least(a, least(b, c)) - margin) / plan.cell)
    last = math.floor((most(a, most(b, c)) + margin) / plan.cell)
    return most(first, 0), least(last + 1, plan.deep)


@subroutine
def columns_near(plan: Record, face: Record, row: int, margin: float) -> tuple[int, int]:
    """The range of a row's nodes that are within `margin` of a face, along both X and Z."""
    near, far = row * plan.cell - margin, row * plan.cell + margin
    low, high = math.inf, -math.inf
    for k in range(3):
        a, b = face.corners[k], face.corners[(k + 1) % 3]
        if most(a[2], b[2]) < near or least(a[2], b[2]) > far:
            continue
        enters = leaves = a[0]
        if a[2] != b[2]:
            run = (b[0] - a[0]) / (b[2] - a[2])
            enters += run * (least(most(a[2], near), far) - a[2])
            leaves += run * (least(most(b[2], near), far) - a[2])
        low, high = least(low, least(enters, leaves)), most(high, most(enters, leaves))
    if low > high:
        return 0, 0
    first, last = math.ceil((low - margin) / plan.cell), math.floor((high + margin) / plan.cell)
    return most(first, 0), least(last + 1, plan.across)


@helper
def _height_of(face: Record, x: Any, z: Any) -> Any:
    a = face.corners[0]
    y = a[1] + face.slope[0] * (x - a[0]) + face.slope[1] * (z - a[2])
    return least(most(y, face.lowest), face.highest)


@kernel
def count_hits(bake: int) -> int:
    """Put in `starts` how many more hits each node has than the one before. Returns the total."""
    plan, starts = parts.plan(bake), parts.starts(bake)
    total = 0
    for index in range(len(parts.faces(bake))):
        face = parts.faces(bake)[index]
        if face.door or not face.walkable:
            continue
        first_row, stop_row = rows_near(plan, face, plan.crack)
        for row in range(first_row, stop_row):
            first, stop = columns_near(plan, face, row, plan.crack)
            if first < stop:
                starts[row * plan.across + first] += 1
                starts[row * plan.across + stop] -= 1
                total += stop - first
    return total


@kernel
def list_hits(bake: int) -> None:
    """`starts` comes with the end of each node's hits, and is left with their start."""
    plan, starts = parts.plan(bake), parts.starts(bake)
    for index in range(len(parts.faces(bake))):
        face = parts.faces(bake)[index]
        if face.door or not face.walkable:
            continue
        first_row, stop_row = rows_near(plan, face, plan.crack)
        for row in range(first_row, stop_row):
            first, stop = columns_near(plan, face, row, plan.crack)
            first_on, stop_on = columns_near(plan, face, row, SEAM)
            z = row * plan.cell
            for column in range(first, stop):
                node, x = row * plan.across + column, column * plan.cell
                starts[node] -= 1
                hit, y = parts.hits(bake)[starts[node]], _height_of(face, x, z)
                hit.y, hit.face, hit.beyond = y, index, not first_on <= column < stop_on
                is_within = (plan.low[0] <= x <= plan.high[0]) & (plan.low[2] <= z <= plan.high[2])
                hit.covered = not (is_within and plan.low[1] <= y <= plan.high[1])


@kernel
def cover_hits(bake: int) -> None:
    """Mark the hits that have too little room above them, or are inside a convex solid."""
    plan, starts, undersides = parts.plan(bake), parts.starts(bake), parts.undersides(bake)
    for index in range(len(parts.faces(bake))):
        face = parts.faces(bake)[index]
        if face.door or not face.normal[1]:
            continue
        # Wherever a solid's top is, its underside must have been noted.
        margin = 10 * SEAM if face.side == parts.UNDERSIDE else SEAM
        first_row, stop_row = rows_near(plan, face, margin)
        for row in range(first_row, stop_row):
            first, stop = columns_near(plan, face, row, margin)
            for column in range(first, stop):
                node = row * plan.across + column
                y = _height_of(face, column * plan.cell, row * plan.cell)
                if face.side == parts.UNDERSIDE:
                    undersides[node] = y
                    continue
                bottom = least(undersides[node], y) if face.side == parts.TOP else y
                for at in range(starts[node], starts[node + 1]):
                    hit = parts.hits(bake)[at]
                    hit.covered |= (bottom - plan.height < hit.y - FLUSH) & (hit.y + FLUSH < y)


@helper
def _is_beaten(bake: int, at: int, first: int, stop: int) -> bool:
    """Whether another of a node's hits is a better account of the same floor."""
    plan, own = parts.plan(bake), parts.hits(bake)[at]
    for rival in range(first, stop):
        other = parts.hits(bake)[rival]
        if other.covered or abs(other.y - own.y) > plan.step:
            continue
        if other.beyond != own.beyond:
            if own.beyond:
                return True
        elif other.y > own.y or (other.y == own.y and rival < at):
            return True
    return False


@kernel
def choose_floors(bake: int) -> int:
    """Make floors of the hits that are left, and `starts` refer to those. Returns how many."""
    plan, starts = parts.plan(bake), parts.starts(bake)
    count = 0
    for row in range(plan.deep):
        for column in range(plan.across):
            node = row * plan.across + column
            first, stop = starts[node], starts[node + 1]
            starts[node] = count
            for at in range(first, stop):
                hit = parts.hits(bake)[at]
                if hit.covered or _is_beaten(bake, at, first, stop):
                    continue
                floor, face = parts.floors(bake)[count], parts.faces(bake)[hit.face]
                floor.y = _height_of(face, column * plan.cell, row * plan.cell)
                floor.face, floor.column, floor.row, floor.even = hit.face, column, row, True
                for way in range(4):
                    floor.links[way] = NONE
                count += 1
    starts[plan.across * plan.deep] = count
    return count


@helper
def _link(bake: int, index: int, way: int) -> None:
    plan, floors, faces = parts.plan(bake), parts.floors(bake), parts.faces(bake)
    own, axis = floors[index], 1 - way
    column, row = own.column + way, own.row + axis
    if column == plan.across or row == plan.deep:
        return
    node, face = row * plan.across + column, faces[own.face]
    for candidate in range(parts.starts(bake)[node], parts.starts(bake)[node + 1]):
        other = floors[candidate]
        slope = faces[other.face].slope
        # The step between the two planes, at either node. Between those, it is somewhere between.
        here = other.y - slope[axis] * plan.cell - own.y
        there = other.y - face.slope[axis] * plan.cell - own.y
        is_too_high = least(abs(here), abs(there)) > plan.step and here * there > 0
        if is_too_high or other.links[way + 2] != NONE:
            continue
        own.links[way], other.links[way + 2] = candidate, index
        if other.face == own.face:
            return
        bend = abs(slope[0] - face.slope[0]) + abs(slope[1] - face.slope[1])
        beside = faces[other.face]
        if abs(here) < FLUSH and bend < FLUSH:
            face.coplanar = beside.coplanar = True
            return
        own.even = other.even = False
        if here * there < FLUSH * FLUSH and not (face.built or beside.built):
            face.creased = beside.creased = True
        return


@helper
def _is_built(face: Record) -> Any:
    """Terrain is made of small faces that meet at slight angles, though a pair may be flat."""
    a, b, c = get(face.corners[0]), get(face.corners[1]), get(face.corners[2])
    is_facet = face.creased and abs(area(a, b, c)) < 2 * _LARGEST_FACET
    return face.built or (face.coplanar and not is_facet)


@helper
def _rate_ground(bake: int, index: int) -> None:
    """Work out a floor's lift and tolerance from the floors under a capsule that stands there."""
    plan, floors = parts.plan(bake), parts.floors(bake)
    own = floors[index]
    face = parts.faces(bake)[own.face]
    own.steepness = abs(face.slope[0]) + abs(face.slope[1])
    lift = unevenness = 0.0
    for way in range(4):
        at, distance = own.links[way], plan.cell / 2  # A step's edge is between two nodes.
        while at != NONE and distance < most(plan.radius, 2 * plan.cell):
            other = floors[at]
            if other.face != own.face:
                level = height_at(bake, index, other.column * plan.cell, other.row * plan.cell)
                unevenness = most(unevenness, abs(other.y - level))
            if other.y > own.y and distance < plan.radius:
                sag = plan.radius - math.sqrt(plan.radius * plan.radius - distance * distance)
                lift = most(lift, other.y - own.y - sag)
            at, distance = other.links[way], distance + plan.cell
    own.lift, own.smooth = lift, not face.built and unevenness < plan.step / 3
    if face.built and unevenness < FLUSH:
        own.tolerance = 4 * FLUSH
    else:
        own.tolerance = plan.step if face.built or unevenness > plan.step / 2 else plan.step / 2


@kernel
def link_floors(bake: int) -> None:
    count = len(parts.floors(bake))
    for index in range(count):
        for way in range(parts.ALONG_Z, parts.ALONG_X + 1):
            _link(bake, index, way)
    for index in range(len(parts.faces(bake))):
        parts.faces(bake)[index].built = _is_built(parts.faces(bake)[index])
    for index in range(count):
        _rate_ground(bake, index)
