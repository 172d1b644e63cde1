"""Reading and writing the columns of entities that a game names in an array."""

from collections.abc import Iterable
from itertools import product
from typing import Any, SupportsIndex

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Bools, Ints, Longs
from stepframe.engine.errors import BadTypeError, BadValueError, NotFoundError, describe, suggest
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import Family, Field, IntField, VectorField
from stepframe.engine.storage.lookup import RowLookup
from stepframe.engine.world.attach import check_kind
from stepframe.engine.world.entities import Entities

EntitiesLike = Iterable[SupportsIndex] | Array


def entity_ids(given: Any, call: str) -> Longs:
    """Any collection of integers as an array of shape (n,), which may share its memory."""
    what = f"{call}'s entities"
    if not isinstance(given, np.ndarray):
        if not checks.is_iterable(given) or isinstance(given, (str, bytes)):
            raise BadTypeError(f"{what} must be a list or an array, not {describe(given)}.")
        given = list(given)
        if not set(map(type, given)) <= {int}:  # numpy would take True for 1.
            given = list(map(checks.entity_id, given))
        try:
            return np.array(given, np.int64)
        except OverflowError:  # No entity has such an id.
            return np.array([min(max(each, -(2**63)), 2**63 - 1) for each in given], np.int64)
    array = checks.numbers(given, what, "iu")
    if array.ndim != 1:
        raise BadValueError(f"{what} must have shape (n,), not {array.shape}.")
    return array.astype(np.int64, copy=False)


class Picker:
    """`World.gather`, `World.scatter` and `World.exists_many` say what these promise."""

    def __init__(self, entities: Entities) -> None:
        self._entities, self._store = entities, entities.store
        self._lookup = RowLookup(entities.store)

    def exist(self, entities: Any) -> Bools:
        ids = entity_ids(entities, "exists_many")
        self._entities.sync()
        alive: Bools = self._lookup.rows(ids) != 0
        return alive

    def rows(self, entities: Any, call: str) -> Ints:
        """An error names `call` unless all are alive."""
        ids = entity_ids(entities, call)
        self._entities.sync()
        rows = self._lookup.rows(ids)
        if not rows.all():
            raise self._refusal(ids, int(rows.argmin()), object, call)
        return rows

    def gather(self, entities: Any, kinds: tuple[Any, ...]) -> tuple[Any, ...]:
        if not kinds:
            raise BadTypeError("world.gather needs at least one ColumnComponent type.")
        rows = self._rows(entities, kinds, "gather")
        batches = tuple(map(object.__new__, kinds))
        for batch in batches:
            batch._family = self._store.family(type(batch)).excerpt(rows)
            batch._at, batch._entity = slice(0, len(rows)), 0
        return batches

    def scatter(self, entities: Any, kind: Any, add: bool, values: dict[str, Any]) -> None:
        rows = self._rows(entities, (kind,), "scatter")
        family = self._store.family(kind)
        _check_add_is_no_field(kind, add)
        given = {_column_field(kind, family, name): value for name, value in values.items()}
        if not len(rows):  # An empty list has no shape to check.
            given = {field: value for field, value in given.items() if not _is_empty(value)}
        # An overflow gives infinity, which `_checked` refuses wherever it matters.
        with np.errstate(over="ignore", invalid="ignore"):
            if checks.flag(add, "scatter's add"):
                places = _one_place_each(rows, self._store.top)
                given = {f: _sums(f, family, rows, places, value) for f, value in given.items()}
            ready = {field: _checked(field, value, len(rows)) for field, value in given.items()}
        self._store.unfinished += 1
        for field, value in ready.items():
            field.write(family, rows, value)
        if ready and family.touched is not None:
            family.touched[rows] = 1
        self._store.unfinished -= 1

    def _rows(self, entities: Any, kinds: tuple[Any, ...], call: str) -> Ints:
        """The rows of `entities`, or an error unless each is alive and has all of `kinds`."""
        for kind in kinds:
            check_kind(kind)
            if not issubclass(kind, ColumnComponent):
                raise BadTypeError(
                    f"{kind.__name__} is not a ColumnComponent, so it has no columns to {call}. "
                    "Use world.get and world.add for it."
                )
        ids = entity_ids(entities, call)
        self._entities.sync()
        rows = self._lookup.rows(ids)
        tables = self._store.tree.table.take(rows)
        for kind in kinds:
            has_kind = self._store.tables_with(kind).take(tables)
            if not has_kind.all():
                raise self._refusal(ids, int(has_kind.argmin()), kind, call)
        return rows

    def _refusal(self, ids: Longs, place: int, kind: type, call: str) -> NotFoundError:
        entity = ids.item(place)
        if entity in self._entities.records:
            return self._entities.lacking(entity, kind)
        fate = "stands for no entity, as in a miss" if entity == 0 else self._entities.fate(entity)
        return NotFoundError(
            f"Entity {entity}, at index {place} of {call}'s entities, {fate}. "
            "Keep only the living: entities[world.exists_many(entities)]."
        )


def _is_empty(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return bool(value.shape == (0,))
    return isinstance(value, (list, tuple)) and not value


def _check_add_is_no_field(kind: type[ColumnComponent], add: Any) -> None:
    """Refuse an `add` that could be a value for the component's own field of that name."""
    own = getattr(kind, "add", None)
    if isinstance(own, Field) and (np.dtype(own.dtype).kind == "b" or not isinstance(add, bool)):
        raise BadTypeError(
            f"scatter cannot tell the field {own.label} from its own argument add. Rename the "
            "field, or write it through world.columns or world.get."
        )


def _column_field(kind: type[ColumnComponent], family: Family, name: str) -> Field:
    fields = {field.name: field for field in kind._fields}
    if name not in fields:
        public = [each for each in fields if not each.startswith("_")]
        raise BadTypeError(f"{kind.__name__} has no field {name!r}. {suggest(name, public)}")
    field = fields[name]
    if family.pools[field.index] is not None:
        raise BadTypeError(f"{field.label} is not a column. Reach it through world.get.")
    return field


def _one_place_each(rows: Ints, top: int) -> Longs:
    """For each of `rows`, a place in it that has the same row. Equal rows get the same place."""
    place_of = np.empty(top, np.int64)
    place_of[rows] = np.arange(len(rows))
    return place_of.take(rows)


def _sums(field: Field, family: Family, rows: Ints, places: Longs, value: Any) -> Array:
    """What each of `rows` would hold, once every amount is added. Sums are made at `places`."""
    if not (isinstance(field, IntField) or np.dtype(field.dtype).kind == "f"):
        raise BadTypeError(f"{field.label} is no quantity, so scatter cannot add to it. Set it.")
    # Limits hold for the sums and not for the amounts, which may well be negative.
    amounts = checks.numbers(value, field.label, field.kinds)
    each = len(places), *field.shape
    if amounts.shape not in ((), field.shape, each):
        raise BadValueError(
            f"What is added to {field.label} must have shape {field.shape}, or {each} for an "
            f"amount each, not {amounts.shape}."
        )
    sums: Array = family.arrays[field.index].take(rows, axis=0)
    spread = np.empty_like(sums)
    spread[...] = amounts
    # numpy's quick way takes one dimension only.
    part: Any
    for part in product(*map(range, field.shape)):
        np.add.at(sums[:, *part], places, spread[:, *part])
    return sums.take(places, axis=0)


def _checked(field: Field, value: Any, count: int) -> Any:
    """A copy, since `value` may be a view of a column that the same call writes."""
    converted = field.convert(value, count)
    if isinstance(converted, str):
        return converted
    array = np.array(converted, field.dtype)
    if isinstance(field, VectorField) and not np.isfinite(array).all():
        raise BadValueError(f"{field.label} would hold NaN or infinity. Give finite numbers.")
    if array.dtype.kind == "f" and np.isnan(array).any():
        raise BadValueError(f"{field.label} would hold NaN. Look for a division by zero.")
    return array
