"""Changing one number or bool of a component, as its own class would check it.

An edit is plain data, so a recording can hold it.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, NotFoundError, describe
from stepframe.engine.introspection import annotations_of, signature_of
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.value import Value
from stepframe.engine.world.world import World

Scalar = bool | int | float

MOST_NUMBERS = 6
"""In a field that is shown in full, and so can be edited."""
_LARGEST = float(np.finfo(np.float32).max)


class Edit(NamedTuple):
    entity: int
    component: str
    """Its class's name, as `named_components` has it."""
    field: str
    part: int
    """Which of the field's numbers, from 0."""
    value: Scalar

    @staticmethod
    def checked(entity: Any, component: Any, field: Any, part: Any, value: Any) -> "Edit":
        """From a file."""
        return Edit(
            checks.integer(entity, "An edit's entity", 1),
            checks.instance(component, str, "An edit's component"),
            checks.instance(field, str, "An edit's field"),
            checks.integer(part, "An edit's part", 0),
            value if type(value) in (bool, int) else checks.number(value, "An edit's value"),
        )


def named_components(world: World, entity: int) -> dict[str, Any]:
    """By their classes' names. Where two share one, by their modules too."""
    components = world.components(entity)
    names = [kind.__name__ for kind in components]
    return {
        name if names.count(name) == 1 else f"{kind.__module__}.{kind.__qualname__}": component
        for name, (kind, component) in zip(names, components.items(), strict=True)
    }


def public_fields(component: Any) -> dict[str, Any]:
    """No property is read, since that would run the game's code, and no row is marked as used."""
    values: dict[str, Any]
    if isinstance(component, ColumnComponent):
        family: Any = component._family
        row = family.row_of[component._at]
        values = {field.name: field.read(family, row) for field in component._fields}
    elif isinstance(component, Value):
        values = component._fields
    elif dataclasses.is_dataclass(component):
        values = {f.name: getattr(component, f.name, None) for f in dataclasses.fields(component)}
    elif isinstance(component, tuple) and hasattr(component, "_asdict"):
        values = component._asdict()
    elif _is_bare(component):
        values = {"value": component}
    else:
        slots = {
            name: getattr(component, name, None) for name in getattr(component, "__slots__", ())
        }
        values = slots | getattr(component, "__dict__", {})
    return {name: value for name, value in values.items() if not name.startswith("_")}


def numbers_in(value: Any) -> list[Scalar]:
    """The parts of a field that can be edited. There are none unless it is a few plain numbers."""
    if isinstance(value, (np.ndarray, np.generic)):
        is_plain = value.dtype.kind in "biuf" and value.size <= MOST_NUMBERS
        return value.ravel().tolist() if is_plain else []
    parts = value if isinstance(value, (tuple, list)) else [value]
    if len(parts) > MOST_NUMBERS:
        return []
    plain = [each.item() if isinstance(each, np.generic) else each for each in parts]
    return plain if all(type(each) in (bool, int, float) for each in plain) else []


def apply(world: World, edit: Edit, check: Callable[[Any], None] | None = None) -> None:
    """If it raises, which the component's own code may do too, nothing has changed.

    `check` is given the field's new value beforehand.
    """
    component = named_components(world, edit.entity).get(edit.component)
    label = f"{edit.component}.{edit.field}"
    old = None if component is None else public_fields(component).get(edit.field)
    if edit.part >= len(numbers_in(old)):
        raise NotFoundError(
            f"{world.describe(edit.entity)} has no such number as {label} to change."
        )
    if isinstance(edit.value, float) and not abs(edit.value) <= _LARGEST:
        said = "a number" if math.isnan(edit.value) else f"within {_LARGEST:.2g} of 0"
        raise BadValueError(f"{label} must be {said}, not {edit.value:g}.")
    if _holds_integers(component, edit.field, old) and not isinstance(edit.value, int):
        raise BadValueError(f"{label} must be a whole number, not {describe(edit.value)}.")
    new = _with_part(old, edit, label)
    if check is not None:
        check(new)
    with world.activate():
        _assign(world, edit.entity, component, edit.field, new)


def _is_bare(component: Any) -> bool:
    return not (hasattr(component, "__dict__") or hasattr(component, "__slots__"))


def _holds_integers(component: Any, field: str, old: Any) -> bool:
    """`speed: float = 6` holds an int, so for a Python number only the annotation can tell."""
    if isinstance(old, (np.ndarray, np.generic)):
        return old.dtype.kind in "iu"
    declared = (annotations_of(base) for base in type(component).__mro__)
    return next((each[field] for each in declared if field in each), None) in (int, "int")


def _with_part(old: Any, edit: Edit, label: str) -> Any:
    """A new value of the same type as `old`."""
    if isinstance(old, (np.ndarray, np.generic)):
        new: Any = np.array(old, subok=True)
        try:
            with np.errstate(over="raise"):
                new[np.unravel_index(edit.part, new.shape)] = edit.value
        except (OverflowError, FloatingPointError):
            raise BadValueError(
                f"{label} holds {new.dtype}, which {edit.value} does not fit."
            ) from None
        return new if isinstance(old, np.ndarray) else new[()]
    if not isinstance(old, (tuple, list)):
        return edit.value
    parts = [*old[: edit.part], edit.value, *old[edit.part + 1 :]]
    return getattr(old, "_make", type(old))(parts)


def _assign(world: World, entity: int, component: Any, field: str, new: Any) -> None:
    """In place if it can be, since the game may hold the component."""
    kind = type(component)
    if isinstance(component, Value):
        world.add(entity, component.replace(**{field: new}))
    elif isinstance(component, tuple) and hasattr(component, "_replace"):
        world.add(entity, component._replace(**{field: new}))
    elif _is_bare(component):
        world.add(entity, new)
    elif dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen:  # type: ignore[attr-defined]
        world.add(entity, dataclasses.replace(component, **{field: new}))
    else:
        if _checks_when_made(component, field):
            dataclasses.replace(component, **{field: new})
        setattr(component, field, new)


def _checks_when_made(component: Any, field: str) -> bool:
    """Whether it is a dataclass with a `__post_init__`, and its fields can make another."""
    if not (dataclasses.is_dataclass(component) and hasattr(component, "__post_init__")):
        return False
    taken = {each.name for each in dataclasses.fields(component) if each.init}
    return field in taken and set(signature_of(type(component)).parameters) == taken
