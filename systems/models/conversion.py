"""Making a custom property's value fit the annotation of the field that it is for.

Blender 3.4 has no booleans and no enums, and makes each new property a float.
"""

import dataclasses
import enum
import inspect
import math
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, SupportsIndex, Union, get_args, get_origin

from stepframe.engine.errors import BadTypeError, BadValueError, Error, describe, suggest
from stepframe.engine.introspection import signature_of
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import REQUIRED, BoolField, IntField

Maker = Callable[..., Any]
_Parameter = inspect.Parameter


class Fields(NamedTuple):
    """What a class or a function takes."""

    hints: dict[str, Any]
    """By name, in order: each one's annotation."""
    required: list[str]
    takes_any: bool = False


def fields_of(maker: Maker) -> Fields:
    if getattr(maker, "__init__", None) is ColumnComponent.__init__:
        columns = [each for each in maker._fields if not each.name.startswith("_")]  # type: ignore[attr-defined]
        kinds: dict[type, Any] = {BoolField: bool, IntField: int}
        hints = {each.name: kinds.get(type(each), Any if each.shape else float) for each in columns}
        return Fields(hints, [each.name for each in columns if each.default is REQUIRED])
    try:
        parameters = signature_of(maker).parameters.values()
    except (TypeError, ValueError):
        raise BadTypeError(f"{describe(maker)} has no signature. Wrap it in a function.") from None
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    home = vars(inspect.getmodule(maker) or typing)
    return Fields(
        {each.name: _hint_of(each, home) for each in named},
        [each.name for each in named if each.default is each.empty],
        any(each.kind is each.VAR_KEYWORD for each in parameters),
    )


def _hint_of(parameter: _Parameter, home: dict[str, Any]) -> Any:
    """One by one, so that a name that only type checkers know spoils no other annotation."""
    if parameter.annotation is parameter.empty:
        return bool if type(parameter.default) is bool else Any
    holder: Any = type("Holder", (), {"__annotations__": {"it": parameter.annotation}})
    try:
        return typing.get_type_hints(holder, home, home, include_extras=True)["it"]
    except (AttributeError, NameError, SyntaxError, TypeError):
        return Any


def is_pointer(value: object) -> bool:
    """Whether it has the form in which Blender exports a link to an object, a material or such."""
    if not isinstance(value, Mapping) or value.keys() != {"name", "type"}:
        return False
    return isinstance(value["name"], str) and value["type"] in _POINTED_AT


_POINTED_AT = "Object", "Material", "Collection", "Mesh", "Image", "Action", "Scene", "Sound"


class Converter:
    """`entity_named` gives the entity of a node of the level, or raises."""

    def __init__(self, entity_named: Callable[[str], int]) -> None:
        self._entity_named = entity_named
        self._fields: dict[int, tuple[Maker, Fields]] = {}

    def fields(self, maker: Maker) -> Fields:
        if id(maker) not in self._fields:
            self._fields[id(maker)] = maker, fields_of(maker)
        return self._fields[id(maker)][1]

    def make(self, maker: Maker, given: Mapping[str, Any], what: str) -> Any:
        """Call it with these fields. `what` is the property's name, for errors."""
        hints, required, takes_any = self.fields(maker)
        for name in given:
            if name not in hints and not takes_any:
                raise BadValueError(f"{what} has no field {name!r}. {suggest(name, hints)}")
        for name in required:
            if name not in given:
                raise BadValueError(f"{what} needs {name}. Add the property {what}.{name}.")
        return maker(
            **{n: self.convert(each, hints.get(n, Any), f"{what}.{n}") for n, each in given.items()}
        )

    def convert(self, value: Any, hint: Any, what: str) -> Any:
        """Under an annotation that it does not know, it only makes lists, dicts and entities."""
        origin, inner = get_origin(hint) or hint, get_args(hint)
        if origin is Annotated:  # `sf.Int` is Annotated[Any, int].
            return self.convert(value, inner[1] if inner[0] is Any else inner[0], what)
        if origin in (Union, UnionType):
            return self._one_of(value, inner, what)
        if is_pointer(value):
            is_entity = value["type"] == "Object" and origin is not str
            value = self._entity_named(value["name"]) if is_entity else value["name"]
        if origin in (int, SupportsIndex) and isinstance(value, str):
            return self._entity(value, what)
        if origin in (bool, int, SupportsIndex, float, str):
            return _simple(value, origin, what)
        if origin is Literal or isinstance(origin, enum.EnumType):
            return _chosen(value, hint, what)
        if origin in (Vec3, Quat):
            return origin(self._items(value, tuple, (float,) * origin._width, what))
        if origin in (list, tuple, set, frozenset, Sequence, Iterable):
            return self._items(value, origin, inner, what)
        if origin in (dict, Mapping) or dataclasses.is_dataclass(origin):
            return self._group(value, origin, inner, what)
        if isinstance(value, Mapping):
            return self._group(value, dict, (), what)
        return self._items(value, list, (), what) if isinstance(value, list) else value

    def _entity(self, name: str, what: str) -> int:
        try:
            return self._entity_named(name)
        except Error as error:
            raise BadValueError(
                f"{what} must be a whole number, or a node's name for its entity. {error}"
            ) from None

    def _one_of(self, value: Any, hints: tuple[Any, ...], what: str) -> Any:
        if type(value) in hints:
            return value
        if value == "" and NoneType in hints:  # Blender cannot export None.
            return None
        errors = []
        for hint in (each for each in hints if each is not NoneType):
            try:
                return self.convert(value, hint, what)
            except Error as error:
                errors.append(error)
        raise errors[0]

    def _items(self, value: Any, kind: Any, inner: tuple[Any, ...], what: str) -> Any:
        is_fixed = kind is tuple and bool(inner) and inner[-1] is not ...
        if not isinstance(value, list) or (is_fixed and len(value) != len(inner)):
            raise _wrong(what, f"a list of {len(inner)}" if is_fixed else "a list", value)
        hints = inner if is_fixed else (inner[:1] or (Any,)) * len(value)
        items = [self.convert(each, hints[n], f"{what}[{n}]") for n, each in enumerate(value)]
        return kind(items) if kind in (tuple, set, frozenset) else items

    def _group(self, value: Any, kind: Any, inner: tuple[Any, ...], what: str) -> Any:
        if not isinstance(value, Mapping):
            raise _wrong(what, "a dict", value)
        if dataclasses.is_dataclass(kind):
            return self.make(typing.cast(Maker, kind), value, what)
        hint = inner[-1] if inner else Any
        return {name: self.convert(each, hint, f"{what}.{name}") for name, each in value.items()}


def _simple(value: Any, kind: Any, what: str) -> Any:
    if kind is str:
        if not isinstance(value, str):
            raise _wrong(what, "a string", value)
        return value
    if kind is bool:
        if value not in (0, 1):
            raise _wrong(what, "0 or 1, for False or True", value)
        return bool(value)
    if not isinstance(value, (int, float)) or not abs(value) < 1e300:
        raise _wrong(what, "a finite number", value)
    if kind is float:
        return float(value)
    if value != math.floor(value):
        raise _wrong(what, "a whole number", value)
    return int(value)


def _chosen(value: Any, hint: Any, what: str) -> Any:
    """One of a `Literal`'s values, or an enum's member by its name or else by its value."""
    if isinstance(hint, enum.EnumType):
        members: dict[str, Any] = dict(hint.__members__)
        options = [*members.items(), *((each.value, each) for each in members.values())]
    else:
        members = {str(each): each for each in get_args(hint)}
        options = [(each, each) for each in get_args(hint)]
    for spelling, option in options:
        if spelling == value:
            return option
    raise BadValueError(f"{what} cannot be {describe(value)}. {suggest(value, members)}")


def _wrong(what: str, wanted: str, value: object) -> BadTypeError:
    return BadTypeError(f"{what} must be {wanted}, not {describe(value)}.")
