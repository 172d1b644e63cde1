"""The part of a world that finds entities by their components, one by one or in batches."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Ints
from stepframe.engine.errors import BadTypeError
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.store import Store
from stepframe.engine.storage.table import Table, runs_of
from stepframe.engine.world.attach import check_kind
from stepframe.engine.world.entities import Entities

Types = type | Iterable[type]


class Selection:
    """The tables that have some types and lack others, with what was last worked out from them."""

    def __init__(self, store: Store, types: tuple[type, ...], without: tuple[type, ...]) -> None:
        self.store, self.types, self.without = store, types, without
        self.tables: list[Table] = []
        self.items: list[tuple[Any, ...]] | None = None
        self._rows: Ints | None = None
        self._runs: list[tuple[int, int]] | None = None
        self._tables_seen, self._version = 1, -1

    def refresh(self) -> None:
        store = self.store
        if self._version == store.version:
            return
        for table in store.tables[self._tables_seen :]:
            if table.types.issuperset(self.types) and table.types.isdisjoint(self.without):
                self.tables.append(table)
        if any(table.version > self._version for table in self.tables):
            self.items = self._rows = self._runs = None
        self._tables_seen, self._version = len(store.tables), store.version

    def runs(self) -> list[tuple[int, int]]:
        """By the entity in their first row, since a save does not keep where tables lie."""
        if self._runs is None:
            entity, table_of = self.store.tree[:2]
            runs = [run for table in self.tables for run in table.runs(table_of)]
            self._runs = sorted(runs, key=lambda run: entity.item(run[0]))
        return self._runs

    def rows(self) -> Ints:
        """By ascending entity."""
        if self._rows is None:
            tree = self.store.tree
            rows = np.concatenate(
                [np.zeros(0, np.int32), *(t.rows(tree.table) for t in self.tables)]
            )
            self._rows = rows[np.argsort(tree.entity[rows], kind="stable")]
        return self._rows

    def runs_within(self, start: int, stop: int) -> list[tuple[int, int]]:
        """What is left of a run after changes."""
        self.refresh()
        is_selected = np.zeros(len(self.store.tables), np.bool_)
        is_selected[[each.index for each in self.tables]] = True
        (places,) = is_selected.take(self.store.tree.table[start:stop]).nonzero()
        return runs_of((places + start).astype(np.int32))


def _as_tuple(types: Types) -> tuple[Any, ...]:
    if type(types) is tuple:
        return types
    is_several = checks.is_iterable(types) and not isinstance(types, (type, str))
    return tuple(types) if is_several else (types,)  # type: ignore[arg-type]


class Queries:
    """`World.query` and `World.columns` say what these promise."""

    def __init__(self, entities: Entities) -> None:
        self._store, self._records, self._changes = (
            entities.store,
            entities.records,
            entities.changes,
        )
        self._sync = entities.sync
        self._selections: dict[tuple[tuple[type, ...], tuple[type, ...]], Selection] = {}

    def query(self, types: tuple[type, ...], without: Types) -> Iterator[tuple[Any, ...]]:
        selection = self.select(types, _as_tuple(without))
        if selection.items is None:
            entities = self._store.tree.entity[selection.rows()].tolist()
            records = [self._records[entity] for entity in entities]
            columns = ([record[kind] for record in records] for kind in types)
            selection.items = list(zip(entities, *columns, strict=True))
        return self._each(selection, selection.items, self._store.version)

    def _each(
        self, selection: Selection, items: list[tuple[Any, ...]], version: int
    ) -> Iterator[tuple[Any, ...]]:
        store, changes = self._store, self._changes
        for item in items:
            if store.version == version and not changes:
                yield item
                continue
            self._sync()
            record = self._records.get(item[0])
            if record is not None and record.keys().isdisjoint(selection.without):
                found = [record[kind] for kind in selection.types if kind in record]
                if len(found) == len(selection.types):
                    yield item[0], *found

    def columns(
        self, types: tuple[Any, ...], having: Types, without: Types
    ) -> Iterator[tuple[Any, ...]]:
        selection = self.select(types + _as_tuple(having), _as_tuple(without))
        if not types:
            raise BadTypeError("world.columns needs at least one ColumnComponent type.")
        for kind in types:
            if not issubclass(kind, ColumnComponent):
                raise BadTypeError(
                    f"{kind.__name__} is not a ColumnComponent, so it has no columns. "
                    f"Filter by it with having=[{kind.__name__}], or use world.query."
                )
        return self._batches(types, selection, selection.runs()[::-1], self._store.version)

    def _batches(
        self,
        types: tuple[Any, ...],
        selection: Selection,
        runs: list[tuple[int, int]],
        version: int,
    ) -> Iterator[tuple[Any, ...]]:
        store = self._store
        waiting = [(start, stop, version) for start, stop in runs]
        while waiting:
            self._sync()
            start, stop, version = waiting.pop()
            if version != store.version:
                waiting += [
                    (*run, store.version) for run in selection.runs_within(start, stop)[::-1]
                ]
                continue
            batches, rows = tuple(map(object.__new__, types)), slice(start, stop)
            for batch in batches:
                batch._family, batch._at, batch._entity = store.families[batch._storage], rows, 0
                store.leases.add(batch, rows)
            yield batches

    def select(self, types: tuple[type, ...], without: tuple[type, ...] = ()) -> Selection:
        if self._changes:
            self._sync()
        try:
            selection = self._selections[types, without]
        except (KeyError, TypeError):
            for kind in types + without:
                check_kind(kind)
            selection = self._selections[types, without] = Selection(self._store, types, without)
        selection.refresh()
        return selection
