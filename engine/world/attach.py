"""Checking components, and moving their values into and out of a store's rows.

An entity may hold any components that do not conflict (`check_together`). Every way in checks that,
and no way out can break it. A component that lacks one that it needs is not a conflict: it waits.
Giving an entity one that would wait from the start is surely a slip, so that is refused too
(`check_needs`), but nothing that is in a world already is ever refused for it.
"""

import copy
from collections.abc import Container, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.storage.component import ColumnComponent, Many
from stepframe.engine.storage.fields import Family, Field
from stepframe.engine.storage.pooled import RaggedField
from stepframe.engine.storage.store import Store
from stepframe.engine.storage.table import Table
from stepframe.engine.storage.views import without_views
from stepframe.engine.world.esper_context import Record


def check_kind(kind: object) -> None:
    """Refuse an instance where a component type is wanted."""
    if not isinstance(kind, type):
        raise BadTypeError(
            f"Expected a component type, not {describe(kind)}. Pass the class itself, such as "
            f"{type(kind).__name__} with no parentheses."
        )


def check_component(component: object) -> None:
    """Refuse what is surely not meant as a component."""
    if isinstance(component, type):
        name = component.__name__
        raise BadTypeError(f"{name} is a class, but a component is an instance. Write {name}().")
    if isinstance(component, Many):
        raise BadTypeError(f"{component.kind.__name__}.many(...) works only in spawn_many.")
    if component is None:
        raise BadTypeError("None is not a component. Leave it out.")


def check_distinct(kinds: Sequence[type]) -> None:
    if len(set(kinds)) < len(kinds):
        name = next(kind for kind in kinds if kinds.count(kind) > 1).__name__
        raise BadValueError(f"An entity can have one {name}, but got two. Put one on a child.")


def check_alone(components: Sequence[Any]) -> None:
    """Refuse components that could not be all that a new entity has, in any world."""
    for component in components:
        check_component(component)
    check_distinct([type(component) for component in components])
    record = {type(component): component for component in components}
    for component in components:
        for rule in ("_check_needs", "_check_beside"):
            if hasattr(component, rule):
                getattr(component, rule)(record)


def check_loose(component: ColumnComponent) -> None:
    if component._family is None:
        return
    name = type(component).__name__
    if not component._entity:
        raise BadTypeError(f"This {name} is a batch. To spawn a batch, use {name}.many(...).")
    raise BadValueError(
        f"This {name} belongs to entity {component._entity}. Each entity needs its own: "
        f"make a new {name}, or use copy.copy()."
    )


def check_together(table: Table, record: Record) -> None:
    for kind in table.fussy:
        record[kind]._check_beside(record)


def check_needs(table: Table, record: Record, new: Container[type]) -> None:
    for kind in table.needy:
        if kind in new:
            record[kind]._check_needs(record)


def reserve(family: Family, values: list[Any], count: int = 1, row: int = 0) -> None:
    """See that the pools can take `count` components with these values, in place of `row`'s."""
    for field in family.pooled:
        field.reserve(family, values[field.index], count, row)


def attach(component: Any, family: Family, entity: int, slot: int, row: int) -> None:
    values = component._at
    for index, cells in family.numbers:
        cells[row] = values[index]
    for field in family.other_fields:
        field.write(family, row, values[field.index])
    component._family, component._at, component._entity = family, slot, entity


def loosen(component: Any) -> None:
    component._at = copy.copy(component)._at
    component._family, component._entity = None, 0


def detach(component: Any, store: Store, row: int) -> None:
    """Leave the component loose, with its values, and the row as if it had never had one."""
    family = component._family
    loosen(component)
    for field in family.pooled:
        field.release(family, row)
    for column in family.columns:
        if column in store.common:
            column.array[row] = column.fill


def _ready(field: Field, value: Any, count: int) -> Any:
    """Converted and cast, so that writing it can raise nothing, not even a warning of overflow."""
    if value is field.default:
        return value
    ready = field.convert(value, count)
    if isinstance(field, RaggedField):
        return np.asarray(ready, field.item)
    is_numbers = isinstance(ready, (np.ndarray, tuple, list, float))
    return np.asarray(ready, field.dtype) if is_numbers else ready


class Each(NamedTuple):
    """For `spawn_many`, from the engine's own features: a plain component for each entity."""

    components: list[Any]
    sample: Any
    """One like them, which is checked in their place."""


class Template:
    """One argument of `spawn_many`, checked and ready to give to `count` entities."""

    def __init__(self, given: Any, count: int) -> None:
        self._each = given.components if isinstance(given, Each) else None
        given = given.sample if isinstance(given, Each) else given
        self.kind: type = given.kind if isinstance(given, Many) else type(given)
        self.sample = given
        self.values: list[Any] = []
        if isinstance(given, Many):
            pairs = zip(given.kind._fields, given.values, strict=True)
            self.values = [_ready(field, value, count) for field, value in pairs]
            self.sample = object.__new__(given.kind)
            self.sample._family, self.sample._at = None, self.values
        elif isinstance(given, ColumnComponent):
            self.values = copy.copy(given)._at
        else:
            check_component(given)

    def copies(self, count: int) -> list[Any]:
        """Of a component that is neither a column nor shared."""
        if self._each is not None:
            return self._each
        try:
            return [copy.deepcopy(without_views(self.sample)) for _ in range(count)]
        except (TypeError, copy.Error) as error:
            raise BadTypeError(
                f"spawn_many cannot copy a {self.kind.__name__} ({error}). "
                "Give it a __deepcopy__, or spawn these entities one by one."
            ) from error


def new_handles(kind: type, family: Family, entities: list[int], slots: list[int]) -> list[Any]:
    handles: list[Any] = list(map(object.__new__, repeat(kind, len(entities))))
    for handle, entity, slot in zip(handles, entities, slots, strict=True):
        handle._family = family
        handle._at = slot
        handle._entity = entity
    return handles
