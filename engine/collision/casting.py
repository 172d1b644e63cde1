"""Casting rays and shapes through the scene, and finding what a shape overlaps."""

import math
from typing import Any

import numpy as np

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.convex import (
    MISS,
    Meeting,
    gap_between,
    place,
    place_upright,
    sweep,
)
from stepframe.engine.collision.following import find
from stepframe.engine.collision.meshes import (
    DONE,
    extent_in_geometry,
    next_part,
    place_triangle,
    to_geometry,
)
from stepframe.engine.collision.parts import Record
from stepframe.engine.collision.posing import carry_of, motion_of
from stepframe.engine.collision.rays import cross_triangle, enter, enter_bounds, reciprocal
from stepframe.engine.collision.tree import gather, is_below, list_few_near, list_near, sort_near
from stepframe.engine.collision.vectors import (
    ZERO,
    Vector,
    absolute,
    add,
    along,
    cross,
    dot,
    get,
    highest,
    least,
    lowest,
    most,
    norm,
    ordered,
    plus,
    put,
    sub,
    times,
    unit,
)
from stepframe.engine.kernels.jit import helper, kernel, subroutine

ALL_GOOD = -1
_LIMIT = limits.LARGEST, limits.LARGEST, limits.LARGEST
_SMALLEST_FAN, _CROWDED = 6, 32
"""The rays that make a shared search worth while, and the colliders that make it not."""


@helper
def _is_ignored(scene: int, entity: Any) -> Any:
    ignored = parts.ignored(scene)
    low, high = 0, parts.query(scene).ignored
    while low < high:
        middle = (low + high) // 2
        if ignored[middle] == entity:
            return True
        low, high = (middle + 1, high) if ignored[middle] < entity else (low, middle)
    return False


@subroutine
def _is_wanted(scene: int, index: int, source: int) -> bool:
    query, item = parts.query(scene), parts.items(scene)[index]
    if not item.layers & query.layer_mask:
        return False
    if query.ignored or source:
        body = parts.items(scene)[item.owner].entity if item.owner else item.entity
        if source in (item.entity, body) or _is_ignored(scene, item.entity):
            return False
        if _is_ignored(scene, body):
            return False
    if query.viewed:
        is_scenery = parts.SCENERY >> motion_of(scene, item) & 1 != 0
        return bool(is_scenery and not is_below(scene, index, query.viewed))
    return True


@helper
def _push_pair(stack: Any, distances: Any, height: int, one: Any, other: Any, limit: Any) -> int:
    """Stack two (node, distance) pairs that are within the limit, with the nearer on top."""
    far, close = (one, other) if one[1] > other[1] else (other, one)
    stack[height], distances[height] = far
    height += far[1] <= limit
    stack[height], distances[height] = close
    return int(height + (close[1] <= limit))


@subroutine
def _meet_mesh(scene: int, mesh: Record, ray: Record, probe: Record, limit: float) -> Meeting:
    """Where a ray, or the probe if that has a form, first meets a mesh."""
    branches, stack = parts.branches(mesh.geometry), parts.mesh_stack(scene)
    points, corners = parts.points(mesh.geometry), parts.corners(mesh.geometry)
    distances, triangle = parts.mesh_distances(scene), parts.spares(scene)[parts.OTHER_PART]
    way = get(ray.way)
    origin = to_geometry(
        mesh, sub(times(add(get(probe.low), get(probe.high)), 0.5), get(mesh.origin))
    )
    half = extent_in_geometry(mesh, times(sub(get(probe.high), get(probe.low)), 0.5))
    ahead, behind, own_way = add(origin, half), sub(origin, half), to_geometry(mesh, way)
    slope = reciprocal(own_way)
    best, best_number = MISS, -1
    stack[0], distances[0], height = 0, 0.0, 1
    while height:
        height -= 1
        if distances[height] > limit:
            continue
        left = stack[height] + 1
        branch = branches[left - 1]
        if not branch.count:
            right = np.int64(branches[left].after)
            one = left, enter_bounds(branches[left], ahead, behind, slope)
            other = right, enter_bounds(branches[right], ahead, behind, slope)
            height = _push_pair(stack, distances, height, one, other, limit)
        for number in range(branch.first, branch.first + branch.count):
            if probe.form:
                place_triangle(mesh, number, triangle)
                distance, normal, point = sweep(probe, ZERO, way, limit, triangle)
                distance = most(distance, 0.0)
            else:
                a, b = get(points[corners[number, 0]]), get(points[corners[number, 1]])
                distance = cross_triangle(origin, own_way, a, b, get(points[corners[number, 2]]))
                normal = point = ZERO
            if distance <= limit and (distance < best[0] or number < best_number):
                best, best_number, limit = (distance, normal, point), number, distance
    if probe.form or best_number < 0:
        return best
    place_triangle(mesh, best_number, triangle)
    normal = unit(
        cross(sub(get(triangle.y), get(triangle.x)), sub(get(triangle.z), get(triangle.x)))
    )
    return best[0], times(normal, -1.0 if dot(normal, way) > 0 else 1.0), ZERO


@helper
def _meet(scene: int, index: Any, ray: Record, probe: Record) -> None:
    """Note a collider in the ray, if the ray or the probe meets it before anything else."""
    solid, item = parts.solids(scene)[index], parts.items(scene)[index]
    origin, way = get(ray.origin), get(ray.way)
    limit = least(ray.distance, ray.length)
    if solid.form == parts.MESH:
        distance, normal, point = _meet_mesh(scene, solid, ray, probe, limit)
    elif probe.form:
        distance, normal, point = sweep(probe, ZERO, way, limit, solid)
    else:
        distance, normal = enter(scene, solid, origin, way, limit)
        point = ZERO
    if distance <= 0:
        distance, normal = 0.0, times(way, -1.0)
    if distance <= limit and (distance < ray.distance or item.entity < ray.entity):
        ray.distance, ray.entity = distance, item.entity
        ray.body = parts.items(scene)[item.owner].entity
        put(ray.normal, plus(normal, 0.0))  # No -0.0.
        put(ray.point, point if probe.form and distance else along(origin, way, distance))


@subroutine
def _trace(scene: int, ray: Record, probe: Record) -> None:
    """A probe with no form is the ray itself, and its box is the ray's origin."""
    nodes, stack, distances = parts.nodes(scene), parts.stack(scene), parts.stack_distances(scene)
    ahead, behind, slope = get(probe.high), get(probe.low), reciprocal(get(ray.way))
    height = 0
    for tree in range(parts.TREES):
        root = parts.state(scene).roots[tree]
        if root and parts.query(scene).trees >> tree & 1:
            stack[height], distances[height] = root, enter_bounds(nodes[root], ahead, behind, slope)
            height += 1
    limit = least(ray.distance, ray.length)
    while height:
        height -= 1
        if distances[height] > limit:
            continue
        node = nodes[stack[height]]
        if node.height:
            one = node.left, enter_bounds(nodes[node.left], ahead, behind, slope)
            other = node.right, enter_bounds(nodes[node.right], ahead, behind, slope)
            height = _push_pair(stack, distances, height, one, other, limit)
        elif _is_wanted(scene, node.left, ray.source):
            _meet(scene, node.left, ray, probe)
            limit = least(ray.distance, ray.length)


@helper
def _place_probe(scene: int, position: Vector) -> Record:
    probe, q = parts.spares(scene)[parts.PROBE], parts.query(scene).rotation
    place(parts.shapes(scene)[0], (position, (q[0], q[1], q[2], q[3]), (1.0, 1.0, 1.0)), probe)
    return probe


@helper
def _first_bad(scene: int, count: int) -> int:
    for i in range(count):
        ray = parts.rays(scene)[i]
        way = absolute(get(ray.way))
        is_good = ordered(absolute(get(ray.origin)), _LIMIT) & ordered(way, _LIMIT)
        if not (is_good & (way != ZERO) & (ray.length >= 0)):
            return i
    return ALL_GOOD


@helper
def _begin(ray: Record) -> None:
    """Make its direction a unit vector, and its result a miss."""
    x, y, z = get(ray.way)
    longest = most(abs(x), most(abs(y), abs(z)))  # Or the square of a tiny one would be 0.
    way = unit((x / longest, y / longest, z / longest))
    put(ray.way, way)
    ray.length = least(ray.length, limits.LARGEST)
    ray.entity, ray.body, ray.distance = 0, 0, math.inf
    put(ray.point, along(get(ray.origin), way, ray.length))
    put(ray.normal, ZERO)


@helper
def _cast_shape(scene: int, ray: Record) -> None:
    _begin(ray)
    whole, probe = _place_probe(scene, get(ray.origin)), parts.spares(scene)[parts.OWN_PART]
    low, high = get(whole.low), get(whole.high)
    cursor = next_part(whole, 0, low, high, probe)
    while cursor != DONE:
        _trace(scene, ray, probe)
        cursor = next_part(whole, cursor, low, high, probe)


@helper
def _end_of_fan(scene: int, first: int, count: int) -> int:
    """A fan is a run of rays with one origin and one source."""
    rays, stop = parts.rays(scene), first + 1
    origin, source = get(rays[first].origin), rays[first].source
    while stop < count and get(rays[stop].origin) == origin and rays[stop].source == source:
        stop += 1
    return stop


@subroutine
def _list_for_fan(scene: int, first: int, stop: int) -> int:
    """List in `near` what a fan may meet, nearest first, and in `stack_distances` how near.

    Returns how many, or `_CROWDED` if there are too many to try each with every ray.
    """
    rays, near, gaps = parts.rays(scene), parts.near(scene), parts.stack_distances(scene)
    origin = low = high = get(rays[first].origin)
    for i in range(first, stop):
        end = along(origin, get(rays[i].way), rays[i].length)
        low, high = lowest(low, end), highest(high, end)
    found = list_few_near(scene, parts.query(scene).trees, low, high, _CROWDED)
    if found == _CROWDED:
        return _CROWDED
    count = 0
    for i in range(found):
        index = near[i]
        if not _is_wanted(scene, index, rays[first].source):
            continue
        solid, at = parts.solids(scene)[index], count
        gap = norm(
            highest(highest(sub(get(solid.low), origin), sub(origin, get(solid.high))), ZERO)
        )
        while at and gaps[at - 1] > gap:
            near[at], gaps[at] = near[at - 1], gaps[at - 1]
            at -= 1
        near[at], gaps[at] = index, gap
        count += 1
    return count


@subroutine
def cast_fan(scene: int, first: int, stop: int) -> None:
    """Where little is within a fan's reach, one search of the trees serves all its rays."""
    for i in range(first, stop):
        _begin(parts.rays(scene)[i])
    origin, probe = get(parts.rays(scene)[first].origin), parts.spares(scene)[parts.OWN_PART]
    probe.form = 0
    put(probe.low, origin)
    put(probe.high, origin)
    count = _list_for_fan(scene, first, stop) if stop - first >= _SMALLEST_FAN else _CROWDED
    near, gaps, solids = parts.near(scene), parts.stack_distances(scene), parts.solids(scene)
    for i in range(first, stop):
        ray = parts.rays(scene)[i]
        if count == _CROWDED:
            _trace(scene, ray, probe)
            continue
        slope, limit = reciprocal(get(ray.way)), ray.length
        for k in range(count):
            if gaps[k] > limit:
                break
            if enter_bounds(solids[near[k]], origin, origin, slope) <= limit:
                _meet(scene, near[k], ray, probe)
                limit = least(ray.distance, ray.length)


@kernel
def cast(scene: int, count: int, is_shape: bool) -> int:
    """Fill in what the first `count` of the `rays` meet. With `is_shape`, shape 0 slides on each.

    It returns ALL_GOOD, or, having cast none, the number of a ray that is out of range.
    """
    bad = _first_bad(scene, count)
    if bad != ALL_GOOD:
        return bad
    first = 0
    while first < count:
        stop = first + 1 if is_shape else _end_of_fan(scene, first, count)
        if is_shape:
            _cast_shape(scene, parts.rays(scene)[first])
        else:
            cast_fan(scene, first, stop)
        first = stop
    return ALL_GOOD


@subroutine
def nearest_parts(scene: int, first: Record, second: Record, within: float, any_: bool) -> Meeting:
    """The least `gap_between` the parts of two solids, or MISS if that is more than `within`.

    With `any_`, it stops at the first gap that is not.
    """
    own, other = parts.spares(scene)[parts.OWN_PART], parts.spares(scene)[parts.OTHER_PART]
    low, high = plus(get(second.low), -within), plus(get(second.high), within)
    best = MISS
    cursor = next_part(first, 0, low, high, own)
    while cursor != DONE:
        own_low, own_high = plus(get(own.low), -within), plus(get(own.high), within)
        inner = next_part(second, 0, own_low, own_high, other)
        while inner != DONE:
            met = gap_between(own, ZERO, other)
            if met[0] <= within and met[0] < best[0]:
                best = met
                if any_:
                    return best
            inner = next_part(second, inner, own_low, own_high, other)
        cursor = next_part(first, cursor, low, high, own)
    return best


@kernel
def overlap(scene: int) -> int:
    """List in `near`, ascending, the entities that shape 0 overlaps at the first ray's origin."""
    probe = _place_probe(scene, get(parts.rays(scene)[0].origin))
    near = parts.near(scene)
    found = list_near(scene, parts.query(scene).trees, get(probe.low), get(probe.high))
    sort_near(scene, found)
    count = 0
    for i in range(found):
        index = near[i]
        if not _is_wanted(scene, index, 0):
            continue
        if nearest_parts(scene, probe, parts.solids(scene)[index], 0.0, True)[0] <= 0:
            near[count] = parts.items(scene)[index].entity
            count += 1
    return count


@kernel
def fits(scene: int, entity: int, height: float, radius: float, is_elsewhere: bool) -> bool:
    """Whether a character of this size would be clear, where it is or at the first ray's origin."""
    index = find(scene, entity)
    item, feet = parts.items(scene)[index], get(parts.rays(scene)[0].origin)
    if not is_elsewhere:  # The game may have moved its ground already, and it is yet to follow.
        ground = find(scene, parts.walker_ground(scene)[item.row])
        feet = add(get(item.world), carry_of(scene, item.row, ground, get(item.world)))
    probe = parts.spares(scene)[parts.PROBE]
    margin = limits.SKIN / 2
    place_upright(add(feet, (0.0, margin, 0.0)), height - 2 * margin, radius - margin, probe)
    for i in range(gather(scene, index, parts.SOLIDS, get(probe.low), get(probe.high))):
        if gap_between(probe, ZERO, parts.gathered(scene)[i])[0] <= 0:
            return False
    return True
