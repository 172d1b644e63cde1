"""`ColumnComponent`: a component whose fields live in a world's numpy columns."""

import copy
import inspect
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self, dataclass_transform, get_args, get_origin

import numpy as np

from stepframe.engine.arrays import Longs, frozen
from stepframe.engine.errors import BadTypeError, BadValueError, suggest
from stepframe.engine.maths.vectors import Quat, Vec3
from stepframe.engine.storage import fields
from stepframe.engine.storage.fields import REQUIRED, Family, Field

# Each is a number on one entity and a column on a batch, which only Any can describe.
Float = Annotated[Any, float]
"""The type of a column component's float32 field."""
Int = Annotated[Any, int]
"""The type of a column component's int64 field."""
Bool = Annotated[Any, bool]
"""The type of a column component's True or False field."""

_KINDS: dict[object, type[Field]] = {
    float: fields.FloatField,
    int: fields.IntField,
    bool: fields.BoolField,
    Vec3: fields.VectorField,
    Quat: fields.RotationField,
}


class _Slotted(type):
    """Gives each subclass slots: a handle stays small, and a misspelt field is an error."""

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **more: Any) -> Any:
        # Only a field with limits uses `_before`, which makes each handle a quarter larger.
        has_limits = any(isinstance(each, Field) and each.has_limits for each in body.values())
        is_inherited = any(hasattr(base, "_before") for base in bases)
        slots = ("_before",) if has_limits and not is_inherited else ()
        return super().__new__(cls, name, bases, {"__slots__": slots, **body}, **more)


@dataclass_transform(kw_only_default=True, eq_default=False)
class ColumnComponent(metaclass=_Slotted):
    """Subclass it and annotate fields as `Float`, `Int`, `Bool`, `Vec3` or `Quat`.

    An instance belongs to one entity, and stays good while that lives. Its vector fields are live
    views, good until the running system returns. `world.columns` yields batches, which are
    instances too, with a row for each entity in every field.
    """

    __slots__ = ("__weakref__", "_at", "_entity", "_family")
    _fields: ClassVar[tuple[Field, ...]] = ()
    _storage: ClassVar["type[ColumnComponent]"]
    """The class whose columns this one uses: itself, unless it fronts the engine's own."""

    def __init_subclass__(cls, *, fronts: "type[ColumnComponent] | None" = None) -> None:
        declared = {field.name: field for field in cls._fields}
        if fronts is None:
            declared |= _declared_fields(cls)
        cls._storage = fronts or cls
        cls._fields = tuple(
            field.bound(cls.__name__, name, index)
            for index, (name, field) in enumerate(declared.items())
        )
        for field in cls._fields:
            setattr(cls, field.name, field)

    def __init__(self, *unnamed: object, **values: Any) -> None:
        if unnamed:
            example = self._fields[0].name if self._fields else "name"
            raise BadTypeError(f"{type(self).__name__} takes its fields by name, as {example}=...")
        self._family: Family | None = None
        self._entity = 0
        self._at: Any = [
            field.own(values[field.name]) if field.name in values else field.default
            for field in self._checked_fields(values)
        ]
        """A list of values while loose, then a slot; for a batch, a slice of rows; 0 once stale."""

    @classmethod
    def _checked_fields(cls, values: dict[str, Any]) -> tuple[Field, ...]:
        known = 0
        for field in cls._fields:
            known += field.name in values
        if known < len(values):
            names = [field.name for field in cls._fields if not field.name.startswith("_")]
            name = next(name for name in values if name not in names)
            raise BadTypeError(f"{cls.__name__} has no field {name!r}. {suggest(name, names)}")
        for field in cls._fields:
            if field.default is REQUIRED and field.name not in values:
                raise BadTypeError(f"{field.label} has no default. Give {field.name}=...")
        return cls._fields

    @classmethod
    def many(cls, **values: Any) -> "Many":
        """For `spawn_many`: each field is one value for all, or an array with a value each."""
        checked = cls._checked_fields(values)
        return Many(cls, [values.get(field.name, field.default) for field in checked])

    @property
    def entities(self) -> Longs:
        """The entity of each row of a batch. Read-only."""
        if self._family is None or self._entity:
            raise NotBatchError("Only a batch from world.columns has `entities`.")
        if type(self._at) is not slice:
            raise fields.lapsed(self)
        return frozen(self._family.entity[self._at])

    def __copy__(self) -> Self:
        """A loose component with the same values, which another entity can take."""
        if type(self._at) is slice:
            raise BadTypeError("A batch cannot be copied. Copy its fields: batch.field.copy().")
        other = object.__new__(type(self))
        values = (field.value_of(self) for field in self._fields)
        other._family, other._entity = None, 0
        other._at = [each.copy() if isinstance(each, np.ndarray) else each for each in values]
        return other

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        name = type(self).__name__
        if type(self._at) is slice:
            return f"<batch of {self._at.stop - self._at.start} {name}>"
        if self._family is not None and not self._at:
            what = f"of despawned entity {self._entity}" if self._entity else "batch, now stale"
            return f"<{name} {what}>"
        shown = [field for field in self._fields if not field.name.startswith("_")]
        parts = (f"{field.name}={np.asarray(field.__get__(self)).tolist()}" for field in shown)
        return f"{name}({', '.join(parts)})"


class NotBatchError(BadTypeError, AttributeError):
    """`entities` was asked of a single component."""


@dataclass(frozen=True, eq=False)
class Many:
    """What `ColumnComponent.many` returns."""

    kind: type[ColumnComponent]
    values: list[Any]


def _declared_fields(cls: type[ColumnComponent]) -> dict[str, Field]:
    declared = {name: value for name, value in vars(cls).items() if isinstance(value, Field)}
    try:
        annotations = inspect.get_annotations(cls, eval_str=True)
    except NameError as error:
        raise BadTypeError(f"A field of {cls.__name__} has an unknown type: {error}.") from None
    for name, annotation in annotations.items():
        origin: object = get_origin(annotation) or annotation
        if name in declared or origin is ClassVar:
            continue
        if origin is Annotated:
            annotation = get_args(annotation)[1]
        if annotation not in _KINDS:
            raise BadTypeError(
                f"{cls.__name__}.{name} is a {getattr(annotation, '__name__', annotation)}, but a "
                "column holds Float, Int, Bool, Vec3 or Quat. Put it in a plain class instead."
            )
        if hasattr(ColumnComponent, name):
            raise BadValueError(f"{cls.__name__}.{name} hides ColumnComponent.{name}. Rename it.")
        declared[name] = _KINDS[annotation](vars(cls).get(name, REQUIRED))
    for inherited in cls._fields:
        if inherited.name in vars(cls) and inherited.name not in declared:  # Only a new default.
            declared[inherited.name] = field = copy.copy(inherited)
            field.default = vars(cls)[inherited.name]
    return declared
