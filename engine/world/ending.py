"""Despawning: one entity at a time where there are few, and table by table where there are many."""

from itertools import compress, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from stepframe.engine.arrays import Ints
from stepframe.engine.storage.store import Store
from stepframe.engine.storage.table import Table
from stepframe.engine.world.esper_context import EsperContext
from stepframe.engine.world.hierarchy import Hierarchy
from stepframe.engine.world.names import Names

_FEW = 12
"""Up to this many are quicker to end one by one than through arrays. The result is the same."""


class Ending:
    def __init__(
        self, store: Store, esper: EsperContext, hierarchy: Hierarchy, names: Names
    ) -> None:
        self._store, self._esper, self._hierarchy, self._names = store, esper, hierarchy, names

    def end_leaf(self, entity: int) -> None:
        """End a living entity that has no children."""
        self._store.unfinished += 1
        self._hierarchy.unlink(entity)
        self._end_one(entity)
        self._store.unfinished -= 1

    def end_many(self, given: list[int]) -> None:
        """End entities and their descendants. Any may be dead or repeated."""
        store, hierarchy = self._store, self._hierarchy
        store.unfinished += 1
        entities = given + hierarchy.cut_out(given)
        if len(entities) > _FEW:
            self._end_by_table(entities)
        else:
            for entity in filter(store.slot_of.__contains__, entities):
                if hierarchy.parent_of(entity) in hierarchy.children:
                    hierarchy.unlink(entity)
                self._end_one(entity)
        store.unfinished -= 1

    def _end_one(self, entity: int) -> None:
        store = self._store
        if entity in self._names.by_entity:
            self._names.drop(entity)
        row = store.row_of[store.slot_of[entity]]
        table, record = store.tables[store.table_of[row]], self._esper.delete(entity)
        for shared in table.shared.values():
            shared.release(shared.id_of[row])
            shared.id_of[row] = 0
        store.kill(entity, [record[kind] for kind in table.families])

    def _end_by_table(self, entities: list[int]) -> None:
        store, tree = self._store, self._store.tree
        if self._names.by_entity:
            for entity in filter(self._names.by_entity.__contains__, entities):
                self._names.drop(entity)
        slots = list(map(store.slot_of.pop, entities, repeat(0)))
        if not all(slots):  # Some were dead, or came twice.
            entities, slots = list(compress(entities, slots)), list(filter(None, slots))
            if not slots:
                return
        rows = tree.row_of.take(np.fromiter(slots, np.intp, len(slots)))
        if self._hierarchy.children:
            self._hierarchy.unlink_many(rows)
        tables = tree.table.take(rows)
        if not np.count_nonzero(tables != tables.item(0)):
            self._end_members(store.tables[tables.item(0)], entities, slots, rows)
            return
        for index in dict.fromkeys(tables.tolist()):
            own = rows[tables == index]
            members = tree.entity.take(own).tolist()
            self._end_members(store.tables[index], members, store.slot.take(own).tolist(), own)

    def _end_members(self, table: Table, entities: list[int], slots: list[int], rows: Ints) -> None:
        records = self._esper.delete_many(entities, table.types)
        handles: list[Any] = []
        for kind in table.families:
            handles += map(itemgetter(kind), records)
        for shared in table.shared.values():
            shared.release_rows(rows)
        self._store.kill_many(table, slots, rows, handles)
