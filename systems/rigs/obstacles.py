"""Keeping an orbit camera out of walls, and out of its target."""

import math
from functools import lru_cache

from stepframe.components.colliders import Collider
from stepframe.components.rigs import Orbit, Rig
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.physics.shapes import Piece
from stepframe.engine.render.lens import Point
from stepframe.engine.world.world import World
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.queries import search
from stepframe.systems.rigs.bulk import Cylinder, bulk_of

_UP = 0.0, 1.0, 0.0
_SLANT = math.sqrt(0.5)
_WAYS_OUT = [
    (forward, right * side)
    for forward, right in ((1, 0), (_SLANT, _SLANT), (0, 1), (-_SLANT, _SLANT), (-1, 0))
    for side in ((1, -1) if right else (1,))
]
"""Eight level directions, as (forward, right), from straight ahead to straight back."""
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


def clear_of_target(
    world: World, rig: Orbit, target: Point, eye: Point, free: Point, ahead: Point
) -> Point:
    """Where to put a camera that a wall has pushed from `free` to `eye`. `ahead` is level.

    It rises over its target. Under a ceiling too low for that, it steps out in front or aside.
    """
    if not rig.keep_out:
        return eye
    x, y, z = pivot_of(rig, target)
    round_pivot = Cylinder(x, z, y, y, 0.0).grown(rig.keep_out)
    bulk = [each.grown(rig.clearance) for each in bulk_of(world, rig.target, target)]
    rise = max(_rise_over(each, eye, free) for each in (round_pivot, *bulk))
    # The ball is smaller than the camera's, which is touching the wall.
    eye = moved(eye, _UP, room(world, rig, eye, _UP, rise, 0.9))
    # Half of the clearance is given up before the camera makes a jump.
    bulk = [each.grown(-rig.clearance / 2) for each in bulk or [round_pivot]]
    return _stepped_out(world, rig, [each for each in bulk if not each.holds(free)], eye, ahead)


def _rise_over(bulk: Cylinder, eye: Point, free: Point) -> float:
    begins = min((1 + _RAMP) * bulk.radius, bulk.level_distance(free))
    if not begins > bulk.radius:  # The game itself has put the camera that near.
        return 0.0
    nearness = _smoothstep((begins - bulk.level_distance(eye)) / (begins - bulk.radius))
    is_beside = _smoothstep(1 - (bulk.bottom - eye[1]) / (_RAMP * bulk.radius))
    return max(bulk.top - eye[1], 0.0) * nearness * is_beside


def _stepped_out(world: World, rig: Orbit, bulk: list[Cylinder], eye: Point, ahead: Point) -> Point:
    """Ahead is tried first, since the view then hardly changes but for the target having gone."""
    if any(each.holds(eye) for each in bulk):
        x, _, z = ahead
        for forward, right in _WAYS_OUT:
            way = forward * x - right * z, 0.0, forward * z + right * x
            needed = max(each.way_out(eye, way) for each in bulk)
            allowed = room(world, rig, eye, way, needed + rig.clearance / 2, 0.5)
            if allowed >= needed:
                return moved(eye, way, allowed)
    return eye


def _smoothstep(x: float) -> float:
    x = min(max(x, 0.0), 1.0)
    return x * x * (3 - 2 * x)


@lru_cache(maxsize=16)
def _ball(radius: float) -> Piece:
    return Collider.sphere(radius)._piece
