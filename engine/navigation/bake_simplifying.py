"""Fewer and better triangles: collapse edges, and flip the rest towards a Delaunay mesh.

Each change leaves every triangle with an area and true to the ground. So the mesh is sound at
every moment, however many storeys overlap, and what was connected stays connected.
"""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision.vectors import Vector, along, get, most, put, sub
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import bake_parts as parts
from stepframe.engine.navigation.bake_fitting import (
    Band,
    border_fits,
    edge_fits,
    floor_at,
    inside_fits,
    is_in_plane,
)
from stepframe.engine.navigation.bake_parts import NONE, after, area, before, height_at

STRAIGHTEN, MITRE, FINISH = range(3)
"""Stages, in which the border loses vertices, gets its corners back, and does both."""


@helper
def origin_of(bake: int, edge: Any) -> Vector:
    return get(parts.points(bake)[parts.origins(bake)[edge]])


@helper
def _square(v: Vector) -> Any:
    return v[0] * v[0] + v[2] * v[2]


@subroutine
def _list_ring(bake: int, vertex: int) -> int:
    """Put in `ring` the edges that leave a vertex, counter-clockwise. Returns how many.

    On the border, the first is the border's, and so is the edge before the last.
    """
    twins, ring = parts.twins(bake), parts.ring(bake)
    start = edge = np.int64(parts.leaving(bake)[vertex])
    while twins[edge] != NONE:
        edge = after(twins[edge])
        if edge == start:
            break
    start, count = edge, 0
    while edge != NONE and not (count and edge == start):
        ring[count] = edge
        count += 1
        edge = twins[before(edge)]
    return count


@subroutine
def _touch(bake: int, triangle: Any) -> None:
    """Note that a triangle has changed."""
    plan = parts.plan(bake)
    for edge in range(3 * triangle, 3 * triangle + 3):
        parts.changed_in(bake)[parts.origins(bake)[edge]] = plan.round
        parts.leaving(bake)[parts.origins(bake)[edge]] = edge
    if not parts.waiting(bake)[triangle]:
        parts.waiting(bake)[triangle], parts.queue(bake)[plan.queued] = True, triangle
        plan.queued += 1


@helper
def _pair(bake: int, one: Any, other: Any) -> None:
    if one != NONE:
        parts.twins(bake)[one] = other
    if other != NONE:
        parts.twins(bake)[other] = one


@subroutine
def _can_move(bake: int, count: int, partner: int, to: Vector) -> bool:
    """Whether the ring's vertex may go to a point, with the loss of its triangles on `partner`."""
    origins, ring, zones = parts.origins(bake), parts.ring(bake), parts.zones(bake)
    point, is_same = origin_of(bake, ring[0]), True
    for is_measuring in range(2):
        for k in range(count):
            edge, zone = ring[k], zones[ring[k] // 3]
            b, c = origin_of(bake, after(edge)), origin_of(bake, before(edge))
            is_lost = partner == origins[after(edge)] or partner == origins[before(edge)]
            if not is_measuring:
                if not is_lost and area(to, b, c) <= 0:
                    return False
                is_same &= zone == zones[ring[0] // 3] and is_in_plane(point, b, c, to)
            elif not is_lost:
                if not (edge_fits(bake, to, b, zone) and inside_fits(bake, to, b, c, zone)):
                    return False
                following = ring[k + 1] if k + 1 < count else ring[0]
                is_next_alike = following == parts.twins(bake)[before(edge)]
                is_next_alike &= zones[following // 3] == zone
                is_next_alike &= origins[before(following)] != partner
                if not (is_next_alike or edge_fits(bake, to, c, zone)):
                    return False
        if is_same:  # The surface stays where it is.
            break
    return True


@subroutine
def _collapse(bake: int, count: int, partner: int) -> None:
    """Make the ring's vertex one with its neighbour."""
    origins, twins, ring = parts.origins(bake), parts.twins(bake), parts.ring(bake)
    parts.leaving(bake)[origins[ring[0]]] = NONE
    for k in range(count):
        origins[ring[k]] = partner
    for k in range(count):
        edge = np.int64(ring[k])
        if partner != origins[after(edge)] and partner != origins[before(edge)]:
            _touch(bake, edge // 3)
            continue
        side = before(edge) if partner == origins[after(edge)] else edge
        one, other = twins[side], twins[after(edge)]
        _pair(bake, one, other)
        origins[edge] = origins[after(edge)] = origins[before(edge)] = NONE
        if other != NONE:
            _touch(bake, other // 3)


@helper
def _is_in_circle(a: Vector, b: Vector, c: Vector, d: Vector) -> Any:
    """Whether `d` is inside the circle through the others, by more than rounding could explain."""
    one, two = _square(sub(a, d)) * area(d, b, c), _square(sub(b, d)) * area(d, c, a)
    three = _square(sub(c, d)) * area(d, a, b)
    return one + two + three > 1e-9 * (abs(one) + abs(two) + abs(three))


@subroutine
def _flip(bake: int, edge: Any, is_forced: bool) -> bool:
    """Swap an edge for the other diagonal of its two triangles, if they are then less thin.

    When it is forced, they may be thinner, but must be in one plane.
    """
    origins, twins, zone = parts.origins(bake), parts.twins(bake), parts.zones(bake)[edge // 3]
    twin = np.int64(twins[edge])
    if twin == NONE or parts.zones(bake)[twin // 3] != zone:
        return False
    a, b = origin_of(bake, edge), origin_of(bake, twin)
    c, d = origin_of(bake, before(edge)), origin_of(bake, before(twin))
    if not (area(c, a, d) > 0 and area(d, b, c) > 0 and (is_forced or _is_in_circle(a, b, c, d))):
        return False
    if not is_in_plane(a, b, c, d) and not (
        not is_forced
        and edge_fits(bake, c, d, zone)
        and inside_fits(bake, c, a, d, zone)
        and inside_fits(bake, d, b, c, zone)
    ):
        return False
    origins[after(edge)], origins[after(twin)] = origins[before(twin)], origins[before(edge)]
    beyond, beyond_twin = twins[after(edge)], twins[after(twin)]
    _pair(bake, edge, beyond_twin)
    _pair(bake, twin, beyond)
    _pair(bake, after(edge), after(twin))
    _touch(bake, edge // 3)
    _touch(bake, twin // 3)
    return True


@subroutine
def _remove_vertex(bake: int, count: int) -> bool:
    """Collapse the ring's vertex into a neighbour that will have it, from the nearest round.

    One on the border goes along the border.
    """
    origins, ring = parts.origins(bake), parts.ring(bake)
    is_outer = parts.twins(bake)[ring[0]] == NONE
    point, first, record = origin_of(bake, ring[0]), 0, np.inf
    for k in range(0 if is_outer else count):
        square = _square(sub(origin_of(bake, after(ring[k])), point))
        if square < record:
            first, record = k, square
    for k in range(first, first + (2 if is_outer else count)):
        edge = before(ring[count - 1]) if is_outer and k else after(ring[k % count])
        if _can_move(bake, count, origins[edge], origin_of(bake, edge)):
            _collapse(bake, count, origins[edge])
            return True
    return False


@helper
def _drift_without(bake: int, count: int, band: Band, stage: int) -> Any:
    """The drift of the border's edge if it lost the ring's vertex, or infinity if it cannot."""
    origins, ring, drifts = parts.origins(bake), parts.ring(bake), parts.drifts(bake)
    if count == 1 and parts.twins(bake)[after(ring[0])] == NONE:
        return np.inf  # It is all that is left of an island.
    behind = before(ring[count - 1])
    a, b = origin_of(bake, behind), origin_of(bake, after(ring[0]))
    depth = abs(area(a, origin_of(bake, ring[0]), b)) / math.sqrt(_square(sub(b, a)))
    drift = depth + most(drifts[origins[behind]], drifts[origins[ring[0]]])
    # Measuring is slow, and the border starts with this much to spare.
    if depth == 0 or (stage == STRAIGHTEN and drift < parts.plan(bake).cell / 16):
        return drift
    return 0.0 if depth < 2 * (band[1] - band[0]) and border_fits(bake, a, b, band) else np.inf


@helper
def _flip_any(bake: int, count: int) -> bool:
    """Flip away an edge of the ring's vertex, if one lies in flat ground."""
    k = 0
    while k < count and not _flip(bake, np.int64(parts.ring(bake)[k]), True):
        k += 1
    return k < count


@helper
def _mitre(bake: int, vertex: int, count: int, band: Band) -> bool:
    """Shrink the edge of the border after a vertex to where the edges on either side would meet.

    Marching squares cuts every corner, and this puts it back.
    """
    plan, origins, ring = parts.plan(bake), parts.origins(bake), parts.ring(bake)
    partner = origins[after(ring[0])]
    a, b = origin_of(bake, before(ring[count - 1])), origin_of(bake, ring[0])
    partner_count = _list_ring(bake, partner)
    c, d = origin_of(bake, ring[0]), origin_of(bake, after(ring[0]))
    first_turn, turn = area(a, b, c), area(a, b, d) - area(a, b, c)
    if first_turn * area(b, c, d) <= 0 or first_turn * turn <= 0:
        return False
    x, _, z = along(c, sub(c, d), first_turn / turn)
    x = np.floor(x / plan.quantum + 0.5) * plan.quantum
    z = np.floor(z / plan.quantum + 0.5) * plan.quantum
    if _square(sub((x, 0.0, z), b)) > 4 * band[1] * band[1]:
        return False
    floor = floor_at(bake, (x, b[1], z))
    if floor == NONE:
        return False
    to = x, height_at(bake, floor, x, z), z
    if not (border_fits(bake, to, b, band) and border_fits(bake, to, c, band)):
        return False
    if not _can_move(bake, partner_count, vertex, to):
        return False
    if not _can_move(bake, _list_ring(bake, vertex), partner, to):
        return False
    put(parts.points(bake)[partner], to)
    _collapse(bake, count, partner)
    for k in range(_list_ring(bake, partner)):
        _touch(bake, ring[k] // 3)
    return True


@helper
def _flip_waiting(bake: int) -> None:
    plan = parts.plan(bake)
    while plan.queued:
        plan.queued -= 1
        triangle = np.int64(parts.queue(bake)[plan.queued])
        parts.waiting(bake)[triangle] = False
        for edge in range(3 * triangle, 3 * triangle + 3):
            if parts.origins(bake)[edge] == NONE or _flip(bake, edge, False):
                break


@helper
def _try_vertex(bake: int, vertex: int, band: Band, stage: int) -> bool:
    """Take a vertex out, in whatever way the stage allows."""
    ring, count = parts.ring(bake), _list_ring(bake, vertex)
    is_outer = parts.twins(bake)[ring[0]] == NONE
    behind = parts.origins(bake)[before(ring[count - 1])]
    drift = np.inf if stage == MITRE else 0.0
    if is_outer and stage != MITRE:
        drift = _drift_without(bake, count, band, stage)
    while drift < np.inf:
        if _remove_vertex(bake, count):
            if is_outer:
                parts.drifts(bake)[behind] = drift
            return True
        # With many edges, a vertex may have no neighbour that can see all the others.
        if stage != FINISH or not _flip_any(bake, count):
            break
        count = _list_ring(bake, vertex)
    return is_outer and stage != STRAIGHTEN and _mitre(bake, vertex, count, band)


@kernel
def simplify(bake: int, band: Band, stage: int) -> None:
    """Take out vertices until none can go.

    A round leaves alone the neighbours of what it has taken, so triangles grow evenly. The next
    looks only at the vertices whose triangles have changed.
    """
    plan, changed_in = parts.plan(bake), parts.changed_in(bake)
    for vertex in range(len(changed_in)):
        changed_in[vertex] = plan.round
    has_changed = True
    while has_changed:
        has_changed = False
        plan.round += 1
        for vertex in range(len(changed_in)):
            if changed_in[vertex] != plan.round - 1 or parts.leaving(bake)[vertex] == NONE:
                continue
            has_changed |= _try_vertex(bake, vertex, band, stage)
        if plan.round % 4 == 0 or not has_changed:  # Most edges would be gone by the next.
            has_changed |= plan.queued > 0 and stage == STRAIGHTEN
            _flip_waiting(bake)
