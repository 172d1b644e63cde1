"""Convex polygons from the triangles of a bake."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Longs
from stepframe.engine.collision.vectors import get, put
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.navigation import bake_parts as parts
from stepframe.engine.navigation.bake_fitting import edge_fits, inside_fits, is_in_plane
from stepframe.engine.navigation.bake_parts import NONE, area
from stepframe.engine.navigation.bake_simplifying import origin_of


@helper
def _list_without(bake: int, edge: Any) -> int:
    """Put in `ring` the other edges of the polygons on both sides of one. Returns how many."""
    successors, count = parts.successors(bake), 0
    for side in range(2):
        gone = parts.twins(bake)[edge] if side else edge
        other = successors[gone]
        while other != gone:
            parts.ring(bake)[count] = other
            put(parts.outline(bake)[count], origin_of(bake, other))
            other, count = successors[other], count + 1
    return count


@helper
def _fan_fits(bake: int, first: int, count: int, zone: Any) -> bool:
    outline = parts.outline(bake)
    a = get(outline[first])
    for k in range(first + 1, first + count - 1):
        b, c = get(outline[k % count]), get(outline[(k + 1) % count])
        is_side = k == first + 1
        if not ((is_side or edge_fits(bake, a, b, zone)) and inside_fits(bake, a, b, c, zone)):
            return False
    return True


@helper
def _first_corner(bake: int, count: int, zone: Any) -> int:
    """A corner of the outline from which a fan is true to the ground. NONE if it is not convex."""
    outline, is_flat = parts.outline(bake), True
    for k in range(count):
        a, b, c = get(outline[k]), get(outline[(k + 1) % count]), get(outline[(k + 2) % count])
        if area(a, b, c) <= 0:
            return NONE
        is_flat &= is_in_plane(a, b, c, get(outline[(k + 3) % count]))
    for first in range(count):
        if is_flat or _fan_fits(bake, first, count, zone):
            return first
    return NONE


@kernel
def merge(bake: int, edges: Longs, most_corners: int) -> None:
    """Take out each of some edges in turn, where the polygons on its two sides can be one."""
    successors, ring, zones = parts.successors(bake), parts.ring(bake), parts.zones(bake)
    for edge in edges:
        twin = parts.twins(bake)[edge]
        count = _list_without(bake, np.int32(edge))
        if count > most_corners or zones[edge // 3] != zones[twin // 3]:
            continue
        first = _first_corner(bake, count, zones[edge // 3])
        if first == NONE:
            continue
        for k in range(count):
            successors[ring[k]], parts.firsts(bake)[ring[k]] = ring[(k + 1) % count], k == first
        parts.firsts(bake)[edge] = parts.firsts(bake)[twin] = False
