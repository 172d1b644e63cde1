"""Checking the arguments of casts. Good ones pass quickly, and bad ones get an error that helps."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np

from stepframe.components.bodies import triple
from stepframe.components.colliders import Collider
from stepframe.engine import checks
from stepframe.engine.arrays import Array
from stepframe.engine.checks import entity_id
from stepframe.engine.collision.limits import LARGEST
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.maths.vectors import as_rows
from stepframe.engine.physics.shapes import Piece, Triple

_PLAIN = frozenset({float, int, np.float64, np.float32})
_NO_ENTITY = 2**63


class Filter(NamedTuple):
    ignored: Sequence[int]
    """Entities, ascending."""
    layer_mask: int
    triggers: bool
    viewed: int = 0
    """For a camera, its target. It sees only scenery that is not on that."""


ANY_SOLID = Filter((), checks.ALL_LAYERS, False)


def point(value: Any, what: str) -> Triple:
    numbers = value.tolist() if isinstance(value, np.ndarray) else value
    if type(numbers) in (list, tuple) and len(numbers) == 3:
        x, y, z = numbers
        is_plain = type(x) in _PLAIN and type(y) in _PLAIN and type(z) in _PLAIN
        if is_plain and abs(x) <= LARGEST and abs(y) <= LARGEST and abs(z) <= LARGEST:
            return x, y, z
    return triple(value, what)


def path(origin: Any, direction: Any, distance: Any) -> tuple[Triple, Triple, float]:
    way = point(direction, "A cast's direction")
    if way == (0, 0, 0):
        raise BadValueError("A cast's direction is (0, 0, 0). Give it one.")
    if not (type(distance) in _PLAIN and 0 <= distance <= LARGEST):
        is_endless = isinstance(distance, (float, np.floating)) and distance == math.inf
        distance = LARGEST if is_endless else checks.number(distance, "A cast's distance", 0)
    return point(origin, "A cast's origin"), way, distance


def probe(shape: Collider, rotation: Any) -> tuple[Piece, list[float]]:
    """The piece of a shape to look with, and its unit rotation."""
    piece = checks.instance(shape, Collider, "The shape to look with")._piece
    if type(rotation) is tuple and rotation == (0, 0, 0, 1):
        return piece, [0.0, 0.0, 0.0, 1.0]
    what = "A shape's rotation"
    x, y, z, w = checks.finite_floats(as_rows(rotation, 4, what), what, 4).tolist()
    if not (length := math.sqrt(x * x + y * y + z * z + w * w)):
        raise BadValueError(f"{what} is {describe(rotation)}. Quat.identity() is (0, 0, 0, 1).")
    return piece, [x / length, y / length, z / length, w / length]


def size(field: Any, value: Any) -> float:
    """A value for a character's height or radius."""
    return checks.number(value, f"A character's {field.name}", field.low, field.high)


def filter_of(ignore: Any, layer_mask: Any, triggers: Any) -> Filter:
    if layer_mask is checks.ALL_LAYERS and triggers is False:
        if type(ignore) is tuple and not ignore:
            return ANY_SOLID
        if type(ignore) is int and 0 < ignore < _NO_ENTITY:
            return Filter([ignore], layer_mask, False)
    if isinstance(ignore, np.ndarray) and ignore.dtype.kind == "i":
        ignored = np.unique(ignore).tolist()
    else:
        several = ignore if checks.is_iterable(ignore) and not isinstance(ignore, str) else [ignore]
        ignored = sorted(each for each in map(entity_id, several) if 0 < each < _NO_ENTITY)
    return Filter(ignored, checks.layer_mask(layer_mask), checks.flag(triggers, "triggers"))


def rays(origins: Any, directions: Any, distance: Any, ignore_each: Any) -> tuple[list[Any], Any]:
    """The four, checked, and the shape that they broadcast to. One ray is a batch of one."""
    if type(distance) in _PLAIN and type(ignore_each) is int and 0 <= ignore_each < _NO_ENTITY:
        # The usual call, which for a few rays would otherwise cost more to check than to cast.
        are_arrays = isinstance(origins, np.ndarray) and isinstance(directions, np.ndarray)
        if are_arrays and origins.dtype.kind == directions.dtype.kind == "f":
            shape = directions.shape
            if len(shape) > 1 and shape[-1] == 3 and origins.shape in (shape, (3,)):
                return [origins, directions, distance, ignore_each], shape[:-1]
    given = [
        _vectors(origins, "cast_rays' origins"),
        _vectors(directions, "cast_rays' directions"),
        checks.numbers(distance, "cast_rays' distance"),
        checks.numbers(ignore_each, "cast_rays' ignore_each", "iu"),
    ]
    shapes = given[0].shape[:-1], given[1].shape[:-1], given[2].shape, given[3].shape
    distinct = set(shapes) - {()}
    if len(distinct) < 2:
        return given, distinct.pop() if distinct else (1,)
    try:
        return given, np.broadcast_shapes(*shapes)
    except ValueError:
        origin, direction, far, source = (each.shape for each in given)
        raise BadValueError(
            f"cast_rays got origins of shape {origin}, directions of {direction}, a distance of "
            f"{far} and ignore_each of {source}, which do not broadcast. Give one of each, or "
            "one for each ray."
        ) from None


def _vectors(value: Any, what: str) -> Array:
    array = checks.numbers(value, what)
    if array.shape == (0,):
        return array.reshape(0, 3)
    if array.shape[-1:] != (3,):
        kind = BadValueError if array.ndim else BadTypeError
        raise kind(f"{what} must be (x, y, z), or (n, 3), not of shape {array.shape}.")
    return array


def refuse_ray(fields: dict[str, Array], at: tuple[Any, ...]) -> NoReturn:
    """Raise the error for a ray that is out of range."""
    index = ", ".join(map(str, at))
    origin, way, length = (fields[name][at].tolist() for name in ("origin", "way", "length"))
    raise BadValueError(
        f"Ray {index} of cast_rays has the origin {describe(origin)}, the direction "
        f"{describe(way)} and the distance {length:g}. Give finite numbers within "
        f"{LARGEST:g}, a direction that is not (0, 0, 0), and a distance of 0 or more."
    )
