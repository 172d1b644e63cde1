"""Asking where colliders are. It sees the components as they are now, and changes nothing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from stepframe.components.character import Character
from stepframe.components.colliders import Collider, Touches
from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Floats, Longs
from stepframe.engine.checks import entity_id
from stepframe.engine.errors import BadValueError
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.world.world import World
from stepframe.systems.physics import arguments
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.native import has_physics

if TYPE_CHECKING:
    from stepframe.systems.physics.searching import Search

T = TypeVar("T")
Ignored = SupportsIndex | Iterable[SupportsIndex]

_UPRIGHT = (0, 0, 0, 1)
_FAR = 10_000.0
_FIELDS = "entity", "body", "distance", "point", "normal"


@dataclass(frozen=True, eq=False)
class Hit:
    """What a cast met first. `normal` points out of that, at `point`.

    For a cast that starts inside, `distance` is 0, `point` its origin, and `normal` faces it.
    """

    entity: int
    """The one with the collider."""
    body: int | None
    """The one with that collider's `RigidBody` or `Character`, which may be an ancestor."""
    distance: float
    point: Vec3
    normal: Vec3


@dataclass(frozen=True, eq=False)
class Hits:
    """The fields of `Hit` as arrays, with an element for each ray.

    For a miss, `entity` is 0, `distance` infinite, `point` the ray's end and `normal` zero.
    """

    entity: Longs
    body: Longs
    """0 for a collider with no body."""
    distance: Doubles
    point: Vec3
    normal: Vec3


def cast_ray(
    world: World,
    origin: ArrayLike,
    direction: ArrayLike,
    distance: float = _FAR,
    *,
    ignore: Ignored = (),
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
    triggers: bool = False,
) -> Hit | None:
    """The first collider within `distance` metres along a ray. One that it starts in is at 0.

    `ignore` is an entity or several: their colliders and their bodies' are passed through.
    """
    start, way, length = arguments.path(origin, direction, distance)
    found = search(world, arguments.filter_of(ignore, layer_mask, triggers))
    return _hit(found, *found.cast(start, way, length, False)) if found else None


def cast_rays(
    world: World,
    origins: ArrayLike,
    directions: ArrayLike,
    distance: ArrayLike = _FAR,
    *,
    ignore: Ignored = (),
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
    triggers: bool = False,
    ignore_each: ArrayLike = 0,
) -> Hits:
    """As `cast_ray`, for many at once. The origins, directions and distances broadcast.

    So does `ignore_each`: one more entity for each ray to ignore, such as its caster, or 0.
    """
    given, shape = arguments.rays(origins, directions, distance, ignore_each)
    wanted = arguments.filter_of(ignore, layer_mask, triggers)
    found = checks.instance(world, World, "world").cached(_search()).begin(world, wanted)
    rays = found.rays(shape)
    rays["origin"][...], rays["way"][...], rays["length"][...], rays["source"][...] = given
    if (bad := found.cast_all(math.prod(shape))) is not None:
        arguments.refuse_ray(rays, np.unravel_index(bad, shape))
    return _made(Hits, {name: rays[name].copy() for name in _FIELDS})


def cast_shape(
    world: World,
    shape: Collider,
    origin: ArrayLike,
    direction: ArrayLike,
    distance: float = _FAR,
    *,
    rotation: ArrayLike = _UPRIGHT,
    ignore: Ignored = (),
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
    triggers: bool = False,
) -> Hit | None:
    """As `cast_ray`, for a shape that slides from `origin`. `Hit.distance` is how far it gets."""
    start, way, length = arguments.path(origin, direction, distance)
    piece, turn = arguments.probe(shape, rotation)
    if not (found := search(world, arguments.filter_of(ignore, layer_mask, triggers))):
        return None
    found.set_shape(piece, turn)
    return _hit(found, *found.cast(start, way, length, True))


def overlapping(
    world: World,
    shape: Collider,
    position: ArrayLike,
    *,
    rotation: ArrayLike = _UPRIGHT,
    ignore: Ignored = (),
    layer_mask: SupportsIndex = checks.ALL_LAYERS,
    triggers: bool = False,
) -> list[int]:
    """The entities, ascending, whose colliders a shape would overlap if it stood at `position`."""
    at = arguments.point(position, "An overlap's position")
    piece, turn = arguments.probe(shape, rotation)
    if not (found := search(world, arguments.filter_of(ignore, layer_mask, triggers))):
        return []
    found.set_shape(piece, turn)
    return found.overlap(at)


def has_room(
    world: World,
    entity: SupportsIndex,
    height: float | None = None,
    radius: float | None = None,
    *,
    position: ArrayLike | None = None,
) -> bool:
    """Whether a character would overlap nothing that blocks it, if it had this size and its feet
    were at this point of the world. Each is by default what the character has now.
    """
    character = checks.instance(world, World, "world").get(entity, Character)
    tall = arguments.size(Character.height, character.height if height is None else height)
    wide = arguments.size(Character.radius, character.radius if radius is None else radius)
    feet = None if position is None else arguments.point(position, "has_room's position")
    found = world.cached(_search()).begin(world, arguments.ANY_SOLID)
    if not found.is_placed(world.storage.row(entity)):
        raise BadValueError(f"{world.describe(entity)} has no usable Transform, so it is nowhere.")
    return found.fits(entity_id(entity), tall, wide, feet)


def touching(world: World, entity: SupportsIndex) -> list[int]:
    """The living entities, ascending, whose contact or trigger event with this one has begun
    and has not ended.
    """
    checks.instance(world, World, "world").storage.row(entity)  # It raises for a dead one.
    if not world.has_resource(Touches):
        return []
    others = world.cached(_Partners).of(world.resource(Touches), entity_id(entity))
    return list(filter(world.exists, others))


def collider_lines(world: World, *, triggers: bool | None = None) -> Floats:
    """The wireframes of all colliders and characters, at their Transforms: (n, 2, 3).

    `triggers` chooses only those, or only the others.
    """
    found = search(world, arguments.ANY_SOLID)
    return found.lines(triggers) if found else np.zeros((0, 2, 3), np.float32)


def search(world: World, wanted: Filter) -> "Search | None":
    """None if the world has no collider: then no kernel is loaded."""
    if type(world) is not World:
        checks.instance(world, World, "world")
    return world.cached(_search()).begin(world, wanted) if has_physics(world) else None


@cache
def _search() -> "type[Search]":
    from stepframe.systems.physics.searching import Search

    return Search


def _hit(found: "Search", entity: int, body: int, distance: float) -> Hit | None:
    if not entity:
        return None
    fields = {"entity": entity, "body": body or None, "distance": distance}
    return _made(Hit, {**fields, "point": found.point.copy(), "normal": found.normal.copy()})


def _made(kind: type[T], fields: dict[str, Any]) -> T:
    """A frozen dataclass's own __init__ would take longer than a cast."""
    made = object.__new__(kind)
    vars(made).update(fields)
    return made


class _Partners:
    """The touching pairs, listed from both sides and sorted, for as long as they stay the same."""

    def __init__(self, world: World) -> None:
        self._pairs: Any = None

    def of(self, touches: Touches, entity: int) -> list[int]:
        if touches.pairs is not self._pairs:
            ends = touches.table()[:, :2]
            both = np.concatenate([ends, ends[:, ::-1]])
            self._sorted: Array = both[np.lexsort(both.T[::-1])].T.copy()
            self._pairs = touches.pairs
        start, stop = self._sorted[0].searchsorted((entity, entity + 1))
        others: list[int] = self._sorted[1, start:stop].tolist()
        return others
