"""A field that tweens write: whether a kernel can, and how Python reads and writes it if not."""

import dataclasses
import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from stepframe.components.effect_fields import RgbaField
from stepframe.engine.errors import BadTypeError, BadValueError, describe, suggest
from stepframe.engine.introspection import annotations_of
from stepframe.engine.kernels import scripts as k
from stepframe.engine.snapshot.assets import parameters_of
from stepframe.engine.snapshot.shapes import is_frozen
from stepframe.engine.storage import fields
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.pooled import RaggedField, SharedField
from stepframe.engine.value import Immutable, Value

AXES = {name: axis for names in ("xyzw", "rgba") for axis, name in enumerate(names)}
ALL_AXES = 0b1111
_WHOLE = 2**53
"""Up to here a float64 holds every integer."""


class Tweened(NamedTuple):
    """What a class and a path such as "position.y" mean."""

    kind: type
    path: tuple[str, ...]
    topic: tuple[type, tuple[str, ...]]
    """The same for each axis of a field."""
    axis: int | None
    field: fields.Field | None
    """Of a column component, unless the path goes on into an object that the field holds."""
    writes: int

    @property
    def label(self) -> str:
        return ".".join((self.kind.__name__, *self.path))

    @property
    def axes(self) -> int:
        return ALL_AXES if self.axis is None else 1 << self.axis


@lru_cache(maxsize=1024)
def tweened(kind: type, text: str) -> Tweened:
    """Refuses what it can tell is wrong from the class alone."""
    path = tuple(text.split("."))
    names = _declared_names(kind)
    if any(name.startswith("_") for name in path[1:]):  # A save must not reach `x.__class__`.
        raise BadTypeError(f"{kind.__name__}.{text} is private. Tween only public fields.")
    if path[0].startswith("_") or (names and path[0] not in names and not hasattr(kind, path[0])):
        raise no_field(kind, path[0], names)
    axis = axis_of(path[-1]) if len(path) > 1 else None
    axis = None if axis is None or axis > 3 else axis
    topic = kind, path if axis is None else path[:-1]
    field = getattr(kind, path[0], None)
    if not isinstance(field, fields.Field) or isinstance(field, (SharedField, RaggedField)):
        return Tweened(kind, path, topic, axis, None, k.ELSEWHERE)
    if np.dtype(field.dtype).kind != "f" and not isinstance(field, fields.IntField):
        raise BadTypeError(f"{field.label} is no quantity to tween. Set it in an sf.Call.")
    width = math.prod(field.shape) if field.shape else 0
    if isinstance(field, fields.RotationField) and len(path) > 1:
        raise BadValueError(f"A part of {field.label} is no angle. Tween the whole, to an sf.Quat.")
    if len(path) > 2 or (len(path) == 2 and (axis is None or axis >= width)):
        axes = [*"xyzw"[:width], *"rgba"[:width]]
        raise BadValueError(f"{field.label} has no axis {path[-1]!r}. {suggest(path[-1], axes)}")
    return Tweened(kind, path, topic, axis, field, _way_to_write(field))


def axis_of(name: str) -> int | None:
    return int(name) if name.isdecimal() else AXES.get(name)


def no_field(kind: type, name: str, names: Sequence[str]) -> BadTypeError:
    public = [each for each in names if not each.startswith("_")]
    return BadTypeError(f"{kind.__name__} has no field {name!r} to tween. {suggest(name, public)}")


def _declared_names(kind: Any) -> list[str]:
    """Empty for a plain class, whose attributes only its instances know."""
    if issubclass(kind, ColumnComponent):
        return [field.name for field in kind._fields]
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if issubclass(kind, Value):
        return list(annotations_of(kind) | parameters_of(kind))
    return list(getattr(kind, "_checks", None) or getattr(kind, "_fields", ()))


def _way_to_write(field: fields.Field) -> int:
    """A kernel writes a field whose only rule is a range."""
    if type(field).assign is not fields.Field.assign:
        return k.ELSEWHERE
    if isinstance(field, fields.IntField):
        return k.LONGS
    if isinstance(field, fields.FloatField):
        return k.FLOATS if field.dtype is np.float32 else k.DOUBLES
    if isinstance(field, fields.RotationField):
        return k.ROTATIONS
    is_colour = isinstance(field, (fields.ColorField, RgbaField))
    return k.FLOATS if is_colour or not field.has_limits else k.ELSEWHERE


def limits_of(field: fields.Field) -> list[tuple[float, float]]:
    """For each of four axes, of a field that a kernel writes."""
    if isinstance(field, (fields.ColorField, RgbaField)):
        return [(0.0, 1e30)] * 3 + [(0.0, 1.0)]
    most = _WHOLE if isinstance(field, fields.IntField) else float(np.finfo(field.dtype).max)
    low, high = getattr(field, "low", None), getattr(field, "high", most)
    return [(-most if low is None else max(low, -most), min(high, most))] * 4


def read(holder: Any, path: Sequence[str]) -> Any:
    """The value at a path of attributes, keys and axes."""
    for name in path:
        place = _place_in(holder, name)
        if place is None and not hasattr(holder, name):
            known = holder if isinstance(holder, dict) else getattr(holder, "__dict__", ())
            names = _declared_names(type(holder)) or list(map(str, known))
            raise no_field(type(holder), name, names)
        holder = getattr(holder, name) if place is None else holder[place]
    return holder


def written(holder: Any, path: Sequence[str], value: Any) -> Any:
    """`holder` with `value` at a path. That is a new object only if `holder` cannot change."""
    name, place = path[0], _place_in(holder, path[0])
    if len(path) > 1:
        inner = read(holder, path[:1])
        if (value := written(inner, path[1:], value)) is inner:
            return holder
    if isinstance(holder, dict) and place is not None:
        holder[place] = value
        return holder
    if isinstance(place, int):
        parts = list(holder)
        parts[place] = value
        return shaped_like(holder, parts)
    if isinstance(holder, Immutable):
        if not isinstance(holder, Value):
            raise BadTypeError(f"A {type(holder).__name__} cannot change, so it cannot be tweened.")
        return holder.replace(**{name: value})
    if isinstance(holder, tuple):
        return holder._replace(**{name: value})  # type: ignore[attr-defined]
    if is_frozen(type(holder)):
        return dataclasses.replace(holder, **{name: value})
    setattr(holder, name, value)
    return holder


def _place_in(holder: Any, name: str) -> int | str | None:
    """The index or the key that a name means, or None if it means an attribute."""
    if isinstance(holder, dict) and name in holder:
        return name
    if isinstance(holder, dict) and name.isdecimal() and int(name) in holder:
        return int(name)
    if not isinstance(holder, (tuple, list, np.ndarray)):
        return None
    axis, names = axis_of(name), getattr(holder, "_fields", ())
    if name in names or (names and axis is None):
        return None
    if axis is None or axis >= len(holder):
        raise BadValueError(f"{describe(holder)} has no axis {name!r}. Use x, y, z, or a number.")
    return axis


def shaped_like(present: Any, parts: list[Any]) -> Any:
    """Numbers, in the kind of container that a field has now."""
    if isinstance(present, np.ndarray):
        return np.array(parts, present.dtype).view(type(present))
    if isinstance(present, list):
        return parts
    return tuple.__new__(type(present) if isinstance(present, tuple) else tuple, parts)


@lru_cache(maxsize=1024)
def declared_whole(kind: type, name: str) -> bool | None:
    """Whether a field's annotation says that it holds integers, or None if it does not say."""
    for base in kind.__mro__:
        if name in (annotations := annotations_of(base)):
            words = re.findall(r"\w+", str(annotations[name]))
            return False if "float" in words else "int" in words or None
    return None
