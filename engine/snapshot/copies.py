"""Immutable stand-ins for a game's objects, for an immutable value that must hold one.

A script's step is shared, and snapshots never look inside it. So it keeps an event or an argument
`sealed`, and `unsealed` gives a new object each time.
"""

import enum
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from types import FunctionType
from typing import Any, Self

import numpy as np

from stepframe.engine.assets.extras import Extras, ExtrasList
from stepframe.engine.assets.model import Model
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.snapshot import shapes
from stepframe.engine.snapshot.decoding import fill
from stepframe.engine.snapshot.functions import check_nameable
from stepframe.engine.snapshot.objects import Way, way_of
from stepframe.engine.snapshot.patches import Renames
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.views import Opaque
from stepframe.engine.value import Immutable, Value

_KEPT = Immutable, Model, enum.Enum, type, np.number, np.bool_, Path, *shapes.TEXTS
_LOOSELY_EQUAL = float, np.floating, complex, Decimal, Extras, ExtrasList
_DEEPEST = 16


class ExactValue(Value):
    """Equal only to one that nothing could tell from it, though 1 == 1.0 and 0.0 == -0.0.

    Equal values are stored once, so otherwise a world would get whichever it had met first.
    """

    _key: tuple[Any, ...]

    def _freeze(self, **fields: Any) -> None:
        super()._freeze(_key=tuple(map(_exactly, fields.values())))
        self.__dict__.update(fields, _fields=fields)

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        return cls(**arguments)

    def replace(self, **changes: Any) -> Self:
        """A new one with some arguments changed."""
        return self._from_saved(self._fields | changes)

    def __reduce__(self) -> tuple[Any, ...]:
        """For pickle, which cannot hold all that is worked out from the arguments."""
        return self._from_saved, (self._fields,)

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._key == other._key)

    def __hash__(self) -> int:
        return self._hash


def _exactly(value: Any) -> Any:
    kind = type(value)
    if isinstance(value, tuple):
        return kind, *map(_exactly, value)
    return kind, repr(value) if isinstance(value, _LOOSELY_EQUAL) else value


class SealedCopy(ExactValue):
    """Of a list, a dict, an array, or an object with attributes.

    `items` is a container's content, and `fields` an object's pairs of a name and a value.
    """

    kind: Any
    items: tuple[Any, ...]
    fields: tuple[tuple[str, Any], ...]

    def __init__(self, kind: type, items: tuple[Any, ...], fields: tuple[Any, ...]) -> None:
        if not _can_copy(kind):
            raise BadTypeError(f"A script cannot keep a copy of a {kind.__name__}.")
        self._freeze(kind=kind, items=tuple(items), fields=tuple(fields))

    @classmethod
    def _renamed(cls, arguments: dict[str, Any], renames: Renames) -> dict[str, Any]:
        fields = renames.fields(arguments["kind"], dict(arguments["fields"]))
        return arguments | {"fields": tuple(sorted(fields.items()))}

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        made = cls(**arguments)
        made.make({})  # One that no longer fits its class is refused by the load, not in a step.
        return made

    def make(self, standing_for: Mapping[Any, Any]) -> Any:
        kind, items = self.kind, unsealed(self.items, standing_for)
        if issubclass(kind, np.ndarray):
            dtype, shape, numbers = items
            return np.array(numbers, dtype).reshape(shape).view(kind)
        if kind is list:
            return list(items)
        if kind is dict:
            return dict(items)
        made = object.__new__(kind)
        fill(made, {name: unsealed(each, standing_for) for name, each in self.fields})
        if isinstance(made, ColumnComponent) and hasattr(made, "_check_loaded"):
            made._check_loaded()  # It may be from a file, and be given to an entity.
        return made

    def __repr__(self) -> str:
        return repr(self.make({}))


def _can_copy(kind: type) -> bool:
    is_object = way_of(kind) in (Way.PLAIN, Way.COMPONENT, Way.ARRAY)
    return kind in (list, dict) or (is_object and not issubclass(kind, Opaque))


def sealed(value: Any, what: str, depth: int = _DEEPEST) -> Any:
    """`value` as it is now, in a form that cannot change."""
    kind = type(value)
    if kind in shapes.ATOMS or isinstance(value, _KEPT):
        return value
    if isinstance(value, FunctionType):
        return check_nameable(value, what)
    if not depth:
        raise BadTypeError(f"{what} holds itself, or is nested too deep. Pass an entity instead.")
    if isinstance(value, tuple):
        return tuple.__new__(kind, [sealed(each, what, depth - 1) for each in value])
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        return SealedCopy(kind, (value.dtype.name, value.shape, (*value.ravel().tolist(),)), ())
    if kind in (list, dict):
        items = tuple(value.items() if kind is dict else value)
        return SealedCopy(kind, sealed(items, what, depth), ())
    fields = sorted(_fields_of(value, what).items())
    return SealedCopy(kind, (), tuple((name, sealed(it, what, depth - 1)) for name, it in fields))


def _fields_of(value: Any, what: str) -> dict[str, Any]:
    if isinstance(value, ColumnComponent):
        if value._family is None:
            return {field.name: field.value_of(value) for field in value._fields}
    elif _can_copy(type(value)) and not isinstance(value, np.ndarray):
        fields = shapes.take_attributes(value)
        fields.pop(shapes.TYPING_NOTE, None)
        return fields
    raise BadTypeError(
        f"{what} holds {describe(value)}, which a script cannot keep a copy of. Pass plain data, "
        "assets, or an entity to look it up by."
    )


def unsealed(value: Any, standing_for: Mapping[Any, Any]) -> Any:
    """A new copy of what was sealed. `standing_for` has values to put for some enum members."""
    if isinstance(value, SealedCopy):
        return value.make(standing_for)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [unsealed(each, standing_for) for each in value])
    return standing_for.get(value, value) if isinstance(value, enum.Enum) else value
