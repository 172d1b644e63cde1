"""How the instances of each class are captured, and saying where one is that cannot be."""

from itertools import compress, repeat
from operator import attrgetter
from typing import Any, NamedTuple, NoReturn

import numpy as np

from stepframe.engine.assets.model import Model
from stepframe.engine.errors import BadTypeError
from stepframe.engine.snapshot import shapes
from stepframe.engine.snapshot.shapes import ATOMS, CONSTANTS, Shape
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.reserve import is_column_view
from stepframe.engine.storage.views import Opaque
from stepframe.engine.value import Immutable

Place = tuple[type, str | None, int]
"""The nearest class that holds something, its field, and the entity that leads there, or 0."""

_base_of = attrgetter("base")


class Transient(Opaque):
    """A base for a resource that is not simulation state: a socket, a cache, a list of snapshots.

    Snapshots, checksums and saves never look inside it, and restoring leaves it as it is.
    """


class Sealed(Opaque):
    """An engine object that snapshots keep by reference, and never look inside."""


class Way:
    """The ways. They are no enum, whose members take ten times as long to look up."""

    CONSTANT = "It cannot change, so it is kept by reference."
    SEQUENCE = "A tuple or a frozenset. It cannot change, but its members may."
    COMPONENT = "A column component. Only a loose one holds values of its own."
    ARRAY = "A numpy array."
    PLAIN = "It has attributes and nothing else."
    SHAPED = "A container, or something else with content that its `Shape` takes."
    REFUSED = "It holds something that Python cannot see."


@shapes.for_each_class
def way_of(kind: type) -> str:
    if kind in ATOMS or issubclass(kind, (Immutable, Model, Transient, Sealed, *CONSTANTS)):
        return Way.CONSTANT
    if issubclass(kind, (tuple, frozenset)):
        return Way.SEQUENCE
    if shapes.shape_of(kind) is None or issubclass(kind, Opaque):
        return Way.REFUSED
    if issubclass(kind, ColumnComponent):
        return Way.COMPONENT
    if issubclass(kind, np.ndarray):
        return Way.ARRAY
    return Way.PLAIN if shapes.shape_of(kind) is shapes.PLAIN else Way.SHAPED


def shape_for(kind: type) -> Shape:
    """Of a class that is not refused."""
    return shapes.shape_of(kind) or shapes.PLAIN


class Kept(NamedTuple):
    """The shallow state of one object that can change."""

    target: Any
    shape: Shape
    items: list[Any]
    attributes: dict[str, Any]


def look_at(value: Any) -> Kept | None:
    """Its present state, or None if it has none of its own to capture."""
    way = way_of(type(value))
    is_loose = way is Way.COMPONENT and value._family is None
    if is_loose or way in (Way.PLAIN, Way.SHAPED, Way.ARRAY):
        shape = shape_for(type(value))
        return Kept(value, shape, shape.take(value), shapes.take_attributes(value))
    return None


class FaultError(Exception):
    """Something that cannot be captured was met in a batch, which knows no place. See `explain`."""


def check_batch(kind: type, values: list[Any]) -> None:
    """Raise `FaultError` if `_fault_of` would find one in any of these instances."""
    way = way_of(kind)
    if way is Way.ARRAY:
        values = _suspects(values)
    elif way is Way.PLAIN or way is Way.SHAPED or (way is Way.SEQUENCE and not kind.__dictoffset__):
        return
    if any(map(_fault_of, values)):
        raise FaultError


def _suspects(arrays: list[Any]) -> list[Any]:
    """One of each dtype, and those whose memory belongs to something other than an array."""
    suspects = list(dict(zip(map(attrgetter("dtype"), arrays), arrays, strict=True)).values())
    while arrays:
        bases = list(map(_base_of, arrays))
        kinds = set(map(type, bases))
        if not all(kind is type(None) or issubclass(kind, np.ndarray) for kind in kinds):
            return suspects + arrays
        arrays = list(compress(bases, map(isinstance, bases, repeat(np.ndarray))))
    return suspects


def _fault_of(value: Any) -> tuple[str, str] | None:
    """What it is and what to do about it, if it cannot be captured."""
    way = way_of(type(value))
    if way is Way.COMPONENT and type(value._at) is slice:
        return "a batch, which lapses with its system", "Copy its fields."
    if way is Way.ARRAY and is_column_view(value):
        return "a view of a column, which lapses with its system", "Store a .copy()."
    if way is Way.ARRAY and value.dtype.hasobject:
        return "a numpy array of objects", "Use a list."
    if way is Way.SEQUENCE and getattr(value, "__dict__", None):
        return f"a {type(value).__name__} with attributes", "Make it a plain class."
    if way is Way.REFUSED:
        return (
            f"a {type(value).__name__}, which cannot be captured",
            "Keep plain data there, or move it to a resource that extends sf.Transient.",
        )
    return None


def explain(roots: list[tuple[Any, int]], known: dict[int, str]) -> NoReturn:
    """After a `FaultError`, walk from each root and its entity to the fault, and name its place."""
    seen: dict[int, object] = dict(known)
    waiting: list[tuple[Any, Place]] = [
        (root, (type(root), None, entity)) for root, entity in reversed(roots)
    ]
    while waiting:
        value, place = waiting.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if fault := _fault_of(value):
            refuse(place, *fault)
        if way_of(type(value)) is Way.SEQUENCE:
            waiting += [(item, place) for item in value]
        elif kept := look_at(value):
            if not isinstance(value, np.ndarray):
                waiting += [(item, place) for item in kept.items]
            for name, item in kept.attributes.items():
                waiting.append((item, (type(value), name, place[2])))
    raise BadTypeError("The world changed while it was captured. Use it from one thread only.")


def name_place(place: Place) -> str:
    kind, field, entity = place
    name = kind.__qualname__ if field is None else f"{kind.__qualname__}.{field}"
    return f"{name}, on entity {entity}," if entity else name


def refuse(place: Place, what: str, fix: str) -> NoReturn:
    verb = "is or holds" if place[1] is None else "holds"
    raise BadTypeError(f"{name_place(place)} {verb} {what}. {fix}") from None
