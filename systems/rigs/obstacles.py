"""Keeping an orbit camera out of walls, and out of its target."""

import math
from functools import lru_cache

from stepframe.components.character import Character
from stepframe.components.colliders import Collider
from stepframe.components.rigs import Orbit, Rig
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.physics.shapes import Piece
from stepframe.engine.render.lens import Point
from stepframe.engine.world.world import World
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.queries import search

_RAMP = 0.6
"""A camera begins to rise over its target at this share of the target's radius away from it."""


def moved(start: Point, way: Point, distance: float) -> Point:
    return start[0] + way[0] * distance, start[1] + way[1] * distance, start[2] + way[2] * distance


def pivot_of(rig: Rig, target: Point) -> Point:
    x, y, z = rig.offset.tolist()
    return target[0] + x, target[1] + y, target[2] + z


def room(world: World, rig: Orbit, start: Point, way: Point, distance: float, size: float) -> float:
    """How far a ball of `size` times the rig's clearance can go along the unit vector `way`."""
    if not (rig.walls and distance > 0 and all(abs(each) <= LARGEST for each in (*start, *way))):
        return distance
    walls = search(world, Filter((), int(rig.walls), False, viewed=rig.target or -1))
    if walls is None:
        return distance
    radius = size * rig.clearance
    walls.set_shape(_ball(radius), (0, 0, 0, 1))
    free = walls.cast(start, way, distance, True)[2]
    if free:
        return min(free, distance)
    # The ball starts in a wall, as it does in the floor if the pivot is at a character's feet.
    # Cast a ray instead, from just off the start.
    skip = min(radius / 10, distance)
    free = walls.cast(moved(start, way, skip), way, distance + radius, False)[2]
    return min(max(skip + free - radius, 0), distance)


def trailing(world: World, rig: Orbit, pivot: Point, lag: Point) -> Point:
    """The pivot, `lag` from where it belongs, but not through a wall."""
    length = math.sqrt(lag[0] * lag[0] + lag[1] * lag[1] + lag[2] * lag[2])
    if not length:
        return pivot
    way = lag[0] / length, lag[1] / length, lag[2] / length
    # The ball is larger than the camera's, so that the camera's own cast starts clear.
    return moved(pivot, way, room(world, rig, pivot, way, length, 1.1))


def rise_over_target(world: World, rig: Orbit, target: Point, eye: Point, free: Point) -> float:
    """How far up to move a camera that a wall has pushed from `free` to `eye`."""
    if not rig.keep_out:
        return 0.0
    pivot = pivot_of(rig, target)
    rise = _rise_over(pivot, pivot[1], rig.keep_out, eye, free)
    if (body := world.components(rig.target).get(Character)) is not None:
        radius = body.radius + rig.clearance
        low = target[0], target[1] + body.radius, target[2]
        rise = max(rise, _rise_over(low, target[1] + body.height - body.radius, radius, eye, free))
    # The ball is smaller than the camera's, which is touching the wall.
    return room(world, rig, eye, (0.0, 1.0, 0.0), rise, 0.9)


def _rise_over(low: Point, high: float, radius: float, eye: Point, free: Point) -> float:
    """For an upright capsule, whose line runs from `low` to the height `high`."""
    begins = min((1 + _RAMP) * radius, _level_distance(free, low))
    if not begins > radius:  # The game itself has put the camera that near.
        return 0.0
    nearness = _smoothstep((begins - _level_distance(eye, low)) / (begins - radius))
    is_beside = _smoothstep(1 - (low[1] - radius - eye[1]) / (_RAMP * radius))
    return max(high + radius - eye[1], 0.0) * nearness * is_beside


def _level_distance(a: Point, b: Point) -> float:
    x, z = a[0] - b[0], a[2] - b[2]
    return math.sqrt(x * x + z * z)


def _smoothstep(x: float) -> float:
    x = min(max(x, 0.0), 1.0)
    return x * x * (3 - 2 * x)


@lru_cache(maxsize=16)
def _ball(radius: float) -> Piece:
    return Collider.sphere(radius)._piece
