"""Which entities a world has. Snapshots share what is known of each table until that changes."""

from collections.abc import Iterator
from functools import cached_property
from itertools import compress, count
from operator import is_not, itemgetter
from typing import Any, NamedTuple

from stepframe.engine.arrays import Ints, Longs
from stepframe.engine.snapshot.encoding import digest
from stepframe.engine.storage.table import Table
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.esper_context import Record


class Member(NamedTuple):
    entity: int
    slot: int
    record: Record
    table: Table


class Members(NamedTuple):
    """Of one table, in the order of `Table.rows`."""

    entities: Longs
    slots: Ints
    records: list[Record]
    """A record is replaced and never edited, so these stay as they were."""
    plain: dict[type, list[Any]]
    """The components of each type that is neither a column nor shared."""


class NameList:
    """The entities' names. Each node of a model has one, so there may be many."""

    def __init__(self, by_entity: dict[int, str]) -> None:
        self.by_entity = by_entity

    def pairs(self) -> list[tuple[int, str]]:
        return sorted(self.by_entity.items())

    @cached_property
    def digest(self) -> str:
        return digest(self.pairs())


class Census(NamedTuple):
    tables: dict[Table, Members]
    """Those that have members."""
    names: NameList
    has_parents: bool

    def beyond(self, other: "Census") -> Iterator[Member]:
        """Its members that `other` lacks, or has with other components."""
        for table, members in self.tables.items():
            others = other.tables.get(table)
            if others is not members:
                for place in _places_beyond(members.records, others.records if others else []):
                    entity, slot = members.entities.item(place), members.slots.item(place)
                    yield Member(entity, slot, members.records[place], table)


def _places_beyond(ours: list[Record], theirs: list[Record]) -> list[int]:
    """Of the records that are not among `theirs`. Nearly all the rest are at the same place."""
    differs = list(map(is_not, ours, theirs))
    places = [*compress(count(), differs), *range(len(theirs), len(ours))]
    moved = set(map(id, [*compress(theirs, differs), *theirs[len(ours) :]]))
    return [place for place in places if id(ours[place]) not in moved]


class CensusTaker:
    def __init__(self, entities: Entities) -> None:
        self._entities, self._store = entities, entities.store
        self.forget()

    def forget(self) -> None:
        self._latest = Census({}, NameList({}), False)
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
            listed = latest.names if names == latest.names.by_entity else NameList(names.copy())
            self.note(Census(tables, listed, bool(entities.hierarchy.children)))
        return self._latest

    def note(self, census: Census) -> None:
        """The world is now as `census` says."""
        self._latest, self._version = census, self._store.version

    def is_present(self, census: Census) -> bool:
        return census is self._latest and self._version == self._store.version

    def _unchanged(self, table: Table) -> Members | None:
        return self._latest.tables.get(table) if table.version <= self._version else None

    def _members(self, table: Table) -> Members:
        store = self._store
        rows = table.rows(store.tree.table)
        entities = store.tree.entity[rows]
        records = list(map(self._entities.records.__getitem__, entities.tolist()))
        plain = {kind: list(map(itemgetter(kind), records)) for kind in table.plain}
        return Members(entities, store.slot[rows], records, plain)
