"""Whether a triangle, or an edge of the border, is true to the floors that a bake has found."""

import math
from typing import Any

from stepframe.engine.collision.vectors import Vector, along, cross, dot, least, most, sub
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.navigation import bake_parts as parts
from stepframe.engine.navigation.bake_parts import (
    ALONG_X,
    ALONG_Z,
    BACK_X,
    BACK_Z,
    DOORS,
    NONE,
    WALLS,
    area,
    height_at,
    offset,
)

Band = tuple[float, float]
"""The least and the greatest distance from the border to a wall."""
_IN_PLANE = 2e-4
"""Metres."""


@helper
def is_in_plane(a: Vector, b: Vector, c: Vector, point: Vector) -> Any:
    """Whether a point is in the plane of a triangle. The leeway is greater for a thin one."""
    if (a[1] == point[1]) & (b[1] == point[1]) & (c[1] == point[1]):
        return True
    scale = most(area(a, b, c), abs(area(point, b, c)))
    return abs(dot(cross(sub(b, a), sub(c, a)), sub(point, a))) <= _IN_PLANE * scale


@helper
def floor_at(bake: int, point: Vector) -> Any:
    """The floor that is nearest in height on the nearest node, or NONE."""
    plan, starts = parts.plan(bake), parts.starts(bake)
    column, row = int(point[0] / plan.cell + 0.5), int(point[2] / plan.cell + 0.5)
    best, record = NONE, math.inf
    if 0 <= column < plan.across and 0 <= row < plan.deep:
        node = row * plan.across + column
        for floor in range(starts[node], starts[node + 1]):
            apart = abs(parts.floors(bake)[floor].y - point[1])
            if apart < record:
                best, record = floor, apart
    return best


@subroutine
def _distance(bake: int, floor: int, point: Vector, kind: int, door: int) -> float:
    """From a point near a floor to a wall, or to one door, or for 0 to any."""
    plan, own = parts.plan(bake), parts.floors(bake)[floor]
    square = plan.horizon * plan.horizon
    x, z = point[0] - own.column * plan.cell, point[2] - own.row * plan.cell
    # The floor knows its own nearest point, and the next two on this side may know nearer ones.
    along_x, along_z = ALONG_X if x > 0 else BACK_X, ALONG_Z if z > 0 else BACK_Z
    for k in range(3):
        way = along_x if k == 1 else along_z if k else NONE
        other = floor if way == NONE else own.links[way]
        if other == NONE:
            continue
        known, (columns, rows) = parts.nearest_to(bake, other, kind), offset(way)
        if known.nearness and (known.door == door or not door):
            u, v = columns * plan.cell + known.x - x, rows * plan.cell + known.z - z
            square = least(square, u * u + v * v)
    return math.sqrt(square)


@subroutine
def _try_point(bake: int, point: Vector, zone: int) -> int:
    """0 if a point of a triangle is wrong, or else how many cells away to try the next."""
    plan, floor = parts.plan(bake), floor_at(bake, point)
    if floor == NONE:
        return 0
    own = parts.floors(bake)[floor]
    if abs(height_at(bake, floor, point[0], point[2]) - point[1]) > own.tolerance:
        return 0
    stride = parts.SMOOTH_RUN if own.smooth else 1
    for group in range(plan.door_groups):
        door = parts.zone_doors(bake)[zone * plan.door_groups + group]
        if door or parts.nearest_to(bake, floor, DOORS + group).nearness:
            stride, distance = 1, _distance(bake, floor, point, DOORS + group, door)
            is_too_far = distance > plan.keep + 1.5 * plan.cell
            if is_too_far if door else distance < plan.keep - plan.cell / 8:
                return 0
    return stride


@helper
def _samples(a: Vector, b: Vector, spacing: Any) -> int:
    x, _, z = sub(b, a)
    return int(math.sqrt(x * x + z * z) / spacing) + 1


@subroutine
def edge_fits(bake: int, a: Vector, b: Vector, zone: int) -> bool:
    """Whether a line stays near the ground, near its zone's doors, and clear of other doors."""
    count = _samples(a, b, parts.plan(bake).cell)
    k = 0
    while k < count:
        # From the middle on, since that is where it is most often wrong.
        share = (k + count // 2 + 0.5) / count
        stride = _try_point(bake, along(a, sub(b, a), share - (share > 1)), zone)
        if not stride:
            return False
        k += stride
    return True


@subroutine
def inside_fits(bake: int, a: Vector, b: Vector, c: Vector, zone: int) -> bool:
    """As `edge_fits`, for the nodes inside a triangle that has an area."""
    cell = parts.plan(bake).cell
    normal = cross(sub(b, a), sub(c, a))
    rise_x, rise_z = -normal[0] / area(a, b, c), -normal[2] / area(a, b, c)
    z = math.ceil(least(a[2], least(b[2], c[2])) / cell) * cell
    while z <= most(a[2], most(b[2], c[2])):
        low, high = math.inf, -math.inf
        for _ in range(3):
            if a[2] != b[2] and (a[2] - z) * (b[2] - z) <= 0:
                x = a[0] + (b[0] - a[0]) * (z - a[2]) / (b[2] - a[2])
                low, high = least(low, x), most(high, x)
            a, b, c = b, c, a
        x = math.ceil(low / cell) * cell
        rows = parts.SMOOTH_RUN if x <= high else 1
        while x <= high:
            y = a[1] + rise_x * (x - a[0]) + rise_z * (z - a[2])
            stride = _try_point(bake, (x, y, z), zone)
            if not stride:
                return False
            x, rows = x + stride * cell, least(rows, stride)
        z += rows * cell
    return True


@subroutine
def border_fits(bake: int, a: Vector, b: Vector, band: Band) -> bool:
    """Whether a line keeps between two distances from the walls."""
    count = _samples(a, b, 0.7 * parts.plan(bake).cell)
    for k in range(count + 1):
        point = along(a, sub(b, a), k / count)
        floor = floor_at(bake, point)
        if floor == NONE or not band[0] <= _distance(bake, floor, point, WALLS, 0) <= band[1]:
            return False
    return True
