"""Which entities a world has. Snapshots share what is known of each table until that changes."""

from operator import itemgetter
from typing import Any, NamedTuple

from stepframe.engine.arrays import Ints, Longs
from stepframe.engine.storage.table import Table
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.esper_context import Record


class Members(NamedTuple):
    """Of one table, in the order of `Table.rows`."""

    entities: Longs
    slots: Ints
    records: list[Record]
    """A record is replaced and never edited, so these stay as they were."""
    plain: dict[type, list[Any]]
    """The components of each type that is neither a column nor shared."""


class Census(NamedTuple):
    tables: dict[Table, Members]
    """Those that have members."""
    names: dict[int, str]
    has_parents: bool


class CensusTaker:
    def __init__(self, entities: Entities) -> None:
        self._entities, self._store = entities, entities.store
        self.forget()

    def forget(self) -> None:
        self._latest = Census({}, {}, False)
        self._version = -1
        """The store's, when `_latest` was true of it."""

    def take(self) -> Census:
        entities, latest = self._entities, self._latest
        if self._version != self._store.version:
            tables = {
                table: self._unchanged(table) or self._members(table)
                for table in self._store.tables
                if table.count
            }
            names = entities.names.by_entity
            names = latest.names if names == latest.names else names.copy()
            self.note(Census(tables, names, bool(entities.hierarchy.children)))
        return self._latest

    def note(self, census: Census) -> None:
        """The world is now as `census` says."""
        self._latest, self._version = census, self._store.version

    def is_present(self, census: Census) -> bool:
        return census is self._latest and self._version == self._store.version

    def tables_unlike(self, census: Census) -> list[Table]:
        """Those whose members may not be as `census` says."""
        return [
            table
            for table in self._store.tables
            if (table.count or table in census.tables)
            and census.tables.get(table, ()) is not self._unchanged(table)
        ]

    def _unchanged(self, table: Table) -> Members | None:
        return self._latest.tables.get(table) if table.version <= self._version else None

    def _members(self, table: Table) -> Members:
        store = self._store
        rows = table.rows(store.tree.table)
        entities = store.tree.entity[rows]
        records = list(map(self._entities.records.__getitem__, entities.tolist()))
        plain = {kind: list(map(itemgetter(kind), records)) for kind in table.plain}
        return Members(entities, store.slot[rows], records, plain)
