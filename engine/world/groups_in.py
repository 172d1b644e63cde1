"""Entities from a document's groups. Every index is checked here, before a kernel can see it."""

import math
from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Longs
from stepframe.engine.errors import AssetError
from stepframe.engine.kernels import layout
from stepframe.engine.poses.history import are_usable
from stepframe.engine.snapshot.decoding import Decoder, known_fields, no_default
from stepframe.engine.snapshot.snapshot import Document
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import REQUIRED, Family, Field
from stepframe.engine.storage.pooled import RaggedField, SharedField
from stepframe.engine.storage.table import Table
from stepframe.engine.world import attach
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.esper_context import Record

_NO_RECORD: Record = {}


def read_groups(
    world: Entities, document: Document, decoder: Decoder, before: dict[int, Record]
) -> None:
    """Into an empty world. The components in `before` are used again where they can be."""
    groups = [_Group(world, data, decoder, before) for data in document["groups"]]
    decoder.handle = lambda entity, kind: _handle(world, entity, kind)
    for group in groups:
        group.fill(before)
    for group in groups:
        group.link(len(document["states"]))
    if world.hierarchy.has_cycle():
        raise AssetError("its entities' parents form a cycle.")


def check_components(world: Entities) -> None:
    """Refuse a conflict, and let each component check, or mend, its own working state."""
    tree = world.store.tree
    for table in world.store.tables:
        with_rules = [kind for kind in table.types if hasattr(kind, "_check_loaded")]
        if table.count and (with_rules or table.fussy):
            for entity in tree.entity[table.rows(tree.table)].tolist():
                attach.check_together(table, world.records[entity])
                for kind in with_rules:
                    world.records[entity][kind]._check_loaded()


def _handle(world: Entities, entity: int, kind: Any) -> Any:
    """An entity's column component, or one that is stale if there is none."""
    family, record = world.store.family(kind), world.records.get(entity, {})
    if kind in record:
        return record[kind]
    dead: ColumnComponent = object.__new__(kind)
    dead._family, dead._at, dead._entity = family, 0, entity
    return dead


def _numbers(data: Any, what: str, dtype: Any, *shape: int) -> Array:
    if not (isinstance(data, np.ndarray) and data.shape == shape and data.dtype.kind in "fiub"):
        raise AssetError(f"{what} is not an array of shape {shape}.")
    if not np.can_cast(data.dtype, dtype, "same_kind"):
        raise AssetError(
            f"it has {data.dtype} for {what}, which is now {np.dtype(dtype)}. Change it back."
        )
    return data.astype(dtype, copy=False)


def _within(array: Array, what: str, low: int, high: int) -> Array:
    if array.size and not low <= array.min() <= array.max() <= high:
        raise AssetError(f"{what} is out of range.")
    return array


class _Group:
    """The entities of one table. Making it gives them rows and handles."""

    def __init__(
        self, world: Entities, data: Document, decoder: Decoder, before: dict[int, Record]
    ) -> None:
        self._world, self.data, self.decoder = world, data, decoder
        self._store = store = world.store
        self.count = count = checks.integer(len(data["entities"]), "A group's size", 1)
        ids: Longs = _numbers(data["entities"], "A group's entities", np.int64, count)
        self.entities = _within(ids, "An entity", 1, world.esper.counter.next - 1).tolist()
        self.parts = {decoder.kind(each["type"]): each for each in data["components"]}
        self.table: Table = store.table(frozenset(self.parts))
        distinct = set(self.entities)
        if len(distinct) < count or not distinct.isdisjoint(store.slot_of) or self.table.count:
            raise AssetError("it lists an entity or a group twice.")
        store.check_room(count)
        room = checks.integer(data.get("room", count), "A group's room", count)
        store.make_room(self.table, min(room, 4 * count + 64))
        self.rows, _ = store.insert_many(self.entities, self.table)
        # Records and handles are most of a load's cost, and a trial seldom looks at them.
        needs_records = not decoder.is_trial or self._has_rules()
        self.records: dict[int, Record] = {
            entity: {} for entity in (self.entities if needs_records else self.entities[:1])
        }
        for kind, family in self.table.families.items():
            for entity, record in self.records.items():
                held = before.get(entity, _NO_RECORD)
                handle = record[kind] = held[kind] if kind in held else object.__new__(kind)
                handle._family, handle._at, handle._entity = family, store.slot_of[entity], entity
        # The records are filled in later, and no snapshot sees them before that.
        records = list(self.records.values()) * (1 if needs_records else count)
        world.esper.create_many(self.entities, records, self.table.types)

    def _has_rules(self) -> bool:
        """Whether a check or a hook may read its entities' components one by one."""
        table = self.table
        has_checks = table.fussy or any(hasattr(kind, "_check_loaded") for kind in table.types)
        return bool(has_checks or table.plain or np.any(self.data["parents"]))

    def fill(self, before: dict[int, Record]) -> None:
        for kind, data in self.parts.items():
            if kind in self.table.families:
                self._fill_columns(kind, self.table.families[kind], data["columns"])
                continue
            if kind in self.table.shared:
                values = self._fill_shared(kind, data)
            else:
                for entity, each in zip(self.entities, data["each"], strict=True):
                    if kind in before.get(entity, ()):
                        self.decoder.reuse(each, before[entity][kind])
                values = self.decoder.value(data["each"])
            for record, value in zip(self.records.values(), values, strict=True):
                record[kind] = value
        self._fill_history()

    def _fill_shared(self, kind: type, data: dict[str, Any]) -> list[Any]:
        """Returns the value for each record."""
        shared = self.table.shared[kind]
        values, index = self._shared(data, kind)
        uses = np.bincount(index, minlength=len(values)).tolist()
        numbers = [n and shared.acquire(value, n) for value, n in zip(values, uses, strict=True)]
        shared.ids[self.rows] = np.take(numbers, index)
        return [values[i] for i in index[: len(self.records)].tolist()]

    def _shared(
        self, data: dict[str, Any], kind: type, field: Field | None = None
    ) -> tuple[list[Any], Array]:
        """The distinct values, and each row's place among them."""
        values: list[Any] = [
            field.convert(each) if field else checks.instance(each, kind, "A value")
            for each in self.decoder.value(data["values"])
        ]
        index = _numbers(data["index"], f"The index of {kind.__name__}", np.int32, self.count)
        return values, _within(index, kind.__name__, 0, len(values) - 1)

    def _fill_columns(self, kind: type, family: Family, columns: dict[str, Any]) -> None:
        columns = self.decoder.renames.fields(kind, columns)
        known_fields(kind, columns, [field.name for field in family.fields])
        for field in family.fields:
            if field.name in columns:
                self._fill_column(
                    family, field, columns[field.name], f"{kind.__name__}.{field.name}"
                )
            elif field.default is REQUIRED:
                raise no_default(kind, field.name)
            else:
                field.write(family, self.rows, field.default)

    def _fill_column(self, family: Family, field: Field, data: Any, what: str) -> None:
        rows = range(self.rows.start, self.rows.stop)
        if isinstance(field, SharedField):
            values, index = self._shared(data, field.kind, field)
            for row, place in zip(rows, index.tolist(), strict=True):
                field.write(family, row, values[place])
        elif isinstance(field, RaggedField):
            lengths = _within(_numbers(data["lengths"], what, np.int64, self.count), what, 0, 2**23)
            items = _numbers(data["items"], what, field.item, int(lengths.sum()))
            if (lengths % math.prod(field.item_shape)).any():
                raise AssetError(f"{what} has part of a value.")
            field.reserve(family, items, 1)
            items, ends = field.in_world(items, self._store.slot_of), np.cumsum(lengths)
            for row, start, stop in zip(rows, ends - lengths, ends, strict=True):
                field.write(family, row, items[start:stop])
                if field.copies > 1:
                    first, pool = family.arrays[field.index][row, 0], family.pools[field.index]
                    pool.array[first : first + stop - start, layout.PREVIOUS] = data["previous"][
                        start:stop
                    ]
        else:
            field.write(
                family, self.rows, _numbers(data, what, field.dtype, self.count, *field.shape)
            )

    def _fill_history(self) -> None:
        data, rows, store = self.data, self.rows, self._store
        history = self._world.history.arrays
        live = np.hstack([column[rows] for column in store.poses[:3]])
        history.previous[rows] = history.current[rows] = live
        usable = are_usable(live)
        tracking = _numbers(data["tracking"], "Tracking", np.uint8, self.count)
        history.flags[rows] = tracking & (layout.TRACKED | layout.OPTED_OUT) | usable * layout.KNOWN
        history.snapped[rows] = store.stamp()
        if "moving" in data:
            moving = _numbers(data["moving"], "What moves", np.int32, len(data["moving"]))
            _within(moving, "What moves", 0, self.count - 1)
            history.previous[rows][moving] = _numbers(
                data["previous"], "Poses", "f4", len(moving), 10
            )
            history.flags[rows][moving] |= layout.MOVING

    def link(self, states: int) -> None:
        """Give the entities their parents, and their owners among that many `states`."""
        owners = _numbers(self.data["owners"], "Owners", np.int32, self.count)
        self._store.owner[self.rows] = _within(owners, "An owner", 0, states)
        parents = _numbers(self.data["parents"], "Parents", np.int64, self.count)
        for index in np.flatnonzero(parents).tolist():
            parent = self._world.alive(int(parents[index]))
            self._world.hierarchy.link([self.entities[index]], self.rows.start + index, parent)
