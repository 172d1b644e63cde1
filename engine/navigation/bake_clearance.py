"""How far each floor is from a wall, a ledge or a door.

The floors next to one find its exact nearest point. That point is then handed on along the links,
so that a wall counts on its own storey only.
"""

import math
from typing import Any

from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.vectors import Vector, along, get, least, most, put, sub
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.navigation import bake_parts as parts
from stepframe.engine.navigation.bake_floors import FLUSH, columns_near, rows_near
from stepframe.engine.navigation.bake_parts import DOORS, NONE, WALLS, height_at, offset

_FAR = math.inf, 0.0, math.inf


@helper
def _length(x: Any, z: Any) -> Any:
    return math.sqrt(x * x + z * z)


@helper
def distance_of(bake: int, floor: Any, kind: int) -> Any:
    """From a floor's node to the nearest wall or door. It is at most the horizon."""
    return parts.plan(bake).horizon - parts.nearest_to(bake, floor, kind).nearness


@subroutine
def _offer(bake: int, floor: int, kind: int, x: float, z: float, door: int) -> bool:
    """Tell a floor of a point this far from it. Returns whether it knew of none as near."""
    known = parts.nearest_to(bake, floor, kind)
    nearness = parts.plan(bake).horizon - _length(x, z)
    if nearness <= known.nearness + 1e-6 * nearness:  # The field is float32.
        return False
    known.x, known.z, known.nearness, known.door = x, z, nearness, door
    return True


@subroutine
def _closest(bake: int, a: Vector, b: Vector, c: Vector, low: float, high: float) -> Vector:
    """Of the part of a triangle between two heights: the point nearest to the Y axis, or _FAR.

    If the axis goes through it, the height is `high`.
    """
    outline, count = parts.outline(bake), 0
    for _ in range(3):
        if most(a[1], b[1]) > low and least(a[1], b[1]) < high:
            enters, leaves = 0.0, 1.0
            if a[1] != b[1]:
                enters = (least(most(a[1], low), high) - a[1]) / (b[1] - a[1])
                leaves = (least(most(b[1], low), high) - a[1]) / (b[1] - a[1])
            put(outline[count], along(a, sub(b, a), enters))
            put(outline[count + 1], along(a, sub(b, a), leaves))
            count += 2
        a, b, c = b, c, a
    best, record, leftmost, rightmost, total = _FAR, math.inf, 0.0, 0.0, 0.0
    for k in range(count):
        start = get(outline[k])
        edge = sub(get(outline[k + 1 if k + 1 < count else 0]), start)
        square = edge[0] * edge[0] + edge[2] * edge[2]
        if square > 1e-18:
            share = -(start[0] * edge[0] + start[2] * edge[2]) / square
            turn = start[0] * edge[2] - start[2] * edge[0]
            leftmost, rightmost, total = most(leftmost, turn), least(rightmost, turn), total + turn
            start = along(start, edge, least(most(share, 0.0), 1.0))
        if start[0] * start[0] + start[2] * start[2] < record:
            best, record = start, start[0] * start[0] + start[2] * start[2]
    is_around = abs(total) > 1e-9 and (leftmost == 0 or rightmost == 0)
    return (0.0, high, 0.0) if is_around else best


@helper
def _seen_from(bake: int, floor: int, corner: Any) -> Vector:
    """A point as seen from a floor's node, with its height above that floor's plane."""
    own, cell = parts.floors(bake)[floor], parts.plan(bake).cell
    x, y, z = get(corner)
    return x - own.column * cell, y - height_at(bake, floor, x, z), z - own.row * cell


@helper
def _climbable(plan: Record, ground: Record, face: Record) -> Any:
    """How high a face may rise above some ground without stopping a `Character`."""
    if face.walkable:
        return plan.step
    # Going uphill, it measures a step from the lower point that it stands on.
    tangent = _length(ground.slope[0], ground.slope[1])
    step = plan.step - plan.radius * (1 - tangent * ground.normal[1]) * tangent
    if face.curved:
        step = least(step, plan.rolled + parts.STRIDE)
    elif face.normal[1] > 0 and face.side != parts.UNDERSIDE and not face.bevel:
        # It cannot stand on a steep face, so its round foot must reach over that to the top edge.
        n, m = get(face.normal), get(ground.normal)
        cosine = n[0] * m[0] + n[1] * m[1] + n[2] * m[2]
        lean = math.sqrt(most(1 - cosine * cosine, 0.0)) / n[1]
        step = least(step, plan.radius * (1 - cosine) + parts.STRIDE * lean)
    return most(step, FLUSH)


@subroutine
def _measure_face(bake: int, floor: int, face: Record) -> None:
    """Offer a floor the nearest point of a face that is in the way of an agent there."""
    plan, own = parts.plan(bake), parts.floors(bake)[floor]
    if not (face.normal[1] or face.door):
        # Most faces are upright, and the floor has often been offered a point as near as any of it.
        apart = face.normal[0] * (own.column * plan.cell - face.corners[0, 0])
        apart += face.normal[2] * (own.row * plan.cell - face.corners[0, 2])
        if abs(apart) + 1e-5 > least(distance_of(bake, floor, WALLS), 1.5 * plan.tread):
            return
    ground = parts.faces(bake)[own.face]
    a = _seen_from(bake, floor, face.corners[0])
    b = _seen_from(bake, floor, face.corners[1])
    c = _seen_from(bake, floor, face.corners[2])
    if face.door:
        # With no upper limit, the top of a thick door marks the ground inside it.
        if own.y + plan.height > face.base:
            x, _, z = _closest(bake, a, b, c, 5 * FLUSH, math.inf)
            if _length(x, z) <= 1.5 * plan.tread:
                _offer(bake, floor, DOORS + face.group, x, z, face.door)
        return
    low = _climbable(plan, ground, face)
    high = plan.height - FLUSH + own.lift + plan.radius * (1 / ground.normal[1] - 1)
    if most(a[1], most(b[1], c[1])) <= low or least(a[1], least(b[1], c[1])) >= high:
        return
    if face.walkable and _closest(bake, a, b, c, -math.inf, math.inf)[1] <= low:
        return  # A ramp is no obstacle to the floor at its foot.
    x, _, z = _closest(bake, a, b, c, low, high)
    if plan.tread < _length(x, z) <= 1.5 * plan.tread:
        # This far off there may be a stair between. Looking here finds the very tip of a corner.
        x, _, z = _closest(bake, a, b, c, low + plan.step, high - plan.step)
    if _length(x, z) <= 1.5 * plan.tread:
        _offer(bake, floor, WALLS, x, z, 0)


@helper
def _find_walls(bake: int) -> None:
    plan, starts, faces = parts.plan(bake), parts.starts(bake), parts.faces(bake)
    reach = 1.5 * plan.tread
    for index in range(len(faces)):
        face = faces[index]
        if face.side == parts.TOP and face.lowest == face.highest and not face.door:
            continue  # Whatever this is in the way of, so are the solid's other faces.
        lowest = face.base if face.door else face.lowest
        first_row, stop_row = rows_near(plan, face, reach)
        for row in range(first_row, stop_row):
            first, stop = columns_near(plan, face, row, reach)
            if first >= stop:
                continue
            for floor in range(starts[row * plan.across + first], starts[row * plan.across + stop]):
                own = parts.floors(bake)[floor]
                tilt = own.steepness * (reach + plan.radius)
                is_above = face.highest > own.y + FLUSH - tilt and own.face != index
                if is_above and lowest < own.y + plan.height + own.lift + tilt:
                    _measure_face(bake, floor, face)


@subroutine
def _ledge(bake: int, floor: int, way: int) -> tuple[float, float]:
    """From a node to which a floor has no link, the way to the nearest point of its face."""
    plan, own = parts.plan(bake), parts.floors(bake)[floor]
    columns, rows = offset(way)
    there = (own.column + columns) * plan.cell, 0.0, (own.row + rows) * plan.cell
    faces, x, z = parts.faces(bake), math.inf, math.inf
    # The other half of a quad is listed next to this one.
    for index in range(most(own.face - 1, 0), least(own.face + 2, len(faces))):
        corners = faces[index].corners
        a, b, c = get(corners[0]), get(corners[1]), get(corners[2])
        bend = 0.0
        for k in range(3):
            bend += abs(_seen_from(bake, floor, corners[k])[1])
        if index == own.face or (bend < FLUSH and not faces[index].door):
            a, b, c = sub(a, there), sub(b, there), sub(c, there)
            u, _, v = _closest(bake, a, b, c, -math.inf, math.inf)
            if _length(u, v) < _length(x, z):
                x, z = u, v
    x = least(most(x, plan.low[0] - there[0]), plan.high[0] - there[0])
    return x, least(most(z, plan.low[2] - there[2]), plan.high[2] - there[2])


@helper
def _find_notch(bake: int, floor: int, way: int) -> None:
    """Offer a floor the corner of a hole that takes only the far node of one of its cells."""
    links, cell, turn = parts.floors(bake)[floor].links, parts.plan(bake).cell, (way + 1) % 4
    (x, z), (u, v) = _ledge(bake, links[way], turn), _ledge(bake, links[turn], way)
    if abs(x * u + z * v) < 0.2 * _length(x, z) * _length(u, v):  # The ledges are about square.
        x += u + (offset(way)[0] + offset(turn)[0]) * cell
        z += v + (offset(way)[1] + offset(turn)[1]) * cell
        _offer(bake, floor, WALLS, x, z, 0)


@helper
def _find_ledges(bake: int) -> None:
    """It leaves `open` the floors that have four whole cells around them."""
    floors, cell = parts.floors(bake), parts.plan(bake).cell
    for index in range(len(floors)):
        own = floors[index]
        own.open = True
        for way in range(4):
            turn = (way + 1) % 4
            ahead, beside = own.links[way], own.links[turn]
            if ahead == NONE:
                (x, z), (columns, rows) = _ledge(bake, index, way), offset(way)
                _offer(bake, index, WALLS, x + columns * cell, z + rows * cell, 0)
            if ahead == NONE or beside == NONE:
                own.open = False
                continue
            one, other = floors[ahead].links[turn], floors[beside].links[way]
            own.open &= one == other != NONE
            if one == other == NONE:
                _find_notch(bake, index, way)


@subroutine
def _spread(bake: int, kind: int) -> None:
    """Hand the nearest points on from floor to floor. The queue goes round and round its array."""
    floors, queue, cell = parts.floors(bake), parts.queue(bake), parts.plan(bake).cell
    head = tail = 0
    for index in range(len(floors)):
        if parts.nearest_to(bake, index, kind).nearness:
            floors[index].queued, queue[tail] = True, index
            tail += 1
    while head != tail:
        own, known = floors[queue[head]], parts.nearest_to(bake, queue[head], kind)
        own.queued, head = False, head + 1 if head + 1 < len(queue) else 0
        for way in range(4):
            other, (columns, rows) = own.links[way], offset(way)
            x, z = known.x - columns * cell, known.z - rows * cell
            if other == NONE or not _offer(bake, other, kind, x, z, known.door):
                continue
            if not floors[other].queued:
                floors[other].queued, queue[tail] = True, other
                tail = tail + 1 if tail + 1 < len(queue) else 0


@kernel
def measure(bake: int) -> None:
    """Fill `nearest`, and say which floors are open. The queue is longer than the floors."""
    _find_walls(bake)
    _find_ledges(bake)
    for kind in range(DOORS + parts.plan(bake).door_groups):
        _spread(bake, kind)
    for index in range(len(parts.floors(bake))):
        is_clear = distance_of(bake, index, WALLS) > parts.plan(bake).clearance
        parts.floors(bake)[index].open &= is_clear
