"""Finding the ground under a foot."""

import math
from typing import Any

from stepframe.engine.collision import limits, parts
from stepframe.engine.collision.casting import cast_fan
from stepframe.engine.collision.following import find
from stepframe.engine.collision.vectors import DOWN, UP, Vector, absolute, add, get, ordered, put
from stepframe.engine.kernels.jit import helper, subroutine
from stepframe.engine.posing.rig import as_row

Ground = tuple[float, Vector, int]
"""Its height, its normal and its entity. With no ground, the entity is 0."""
Probe = tuple[int, Any, float, float, bool]
"""The entity whose own colliders do not count, a layer mask, how far to look above and below, the
least upward part of a normal, and whether dynamic bodies count."""

_LIMIT = limits.LARGEST, limits.LARGEST, limits.LARGEST


@helper
def is_dynamic(scene: int, entity: Any) -> Any:
    index = find(scene, entity)
    return (index != 0) & (parts.items(scene)[index].motion == parts.DYNAMIC)


@helper
def row_in_scene(scene: int, entity: Any) -> Any:
    return as_row(parts.items(scene)[find(scene, entity)].row)


@helper
def rise_on(normal: Vector, way: Vector) -> Any:
    """How much a plane rises over the level part of `way`."""
    return -(normal[0] * way[0] + normal[2] * way[2]) / normal[1]


@subroutine
def _ground_at(scene: int, probe: Probe, point: Vector) -> Ground:
    own, layer_mask, reach, walkable, minds_dynamic = probe
    if not (reach > 0 and ordered(absolute(add(point, (0.0, reach, 0.0))), _LIMIT)):
        return point[1], UP, 0
    query, ray = parts.query(scene), parts.rays(scene)[0]
    kept = query.layer_mask, query.trees, query.viewed  # The next cast expects these.
    best: Ground = -math.inf, UP, 0
    for is_scenery in range(int(not minds_dynamic), 2):
        query.layer_mask, query.viewed = layer_mask, own * is_scenery
        query.trees = parts.SCENERY if is_scenery else 1 << parts.DYNAMIC
        put(ray.origin, (point[0], point[1] + reach, point[2]))
        put(ray.way, DOWN)
        ray.length, ray.source = 2 * reach, own
        cast_fan(scene, 0, 1)
        height = point[1] + reach - ray.distance
        if ray.entity and ray.distance > 0 and ray.normal[1] >= walkable and height > best[0]:
            best = height, get(ray.normal), ray.entity
    query.layer_mask, query.trees, query.viewed = kept
    return best if best[2] else (point[1], UP, 0)


@helper
def foothold(scene: int, probe: Probe, ankle: Vector, toe: Vector, heel: Vector) -> Ground:
    """What a foot stands on. `ankle` is at the character's height, and the others are from there.

    A foot whose toes or heel are over a higher step stands on that, so as not to poke into it.
    """
    height, normal, entity = _ground_at(scene, probe, ankle)
    for way in (toe, heel):
        if way[0] or way[2]:
            there, _, other = _ground_at(scene, probe, add(ankle, way))
            needed = there - rise_on(normal, way)
            if other and (needed > height + 1e-5 or (way == toe and not entity)):
                height, entity = needed, other
    return height, normal, entity
