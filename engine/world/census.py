"""Which entities a world has. Snapshots share what is known of each table until that changes."""

from functools import cached_property, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Bools, Ints, Longs
from stepframe.engine.snapshot.encoding import digest
from stepframe.engine.storage.table import Table
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.esper_context import Record


class Members(NamedTuple):
    """Of one table, in the order of `Table.rows`."""

    entities: Longs
    slots: Ints
    records: list[Record]
    """A record is replaced and never edited, so these stay as they were."""
    identities: Longs
    """The `id` of each record."""
    plain: dict[type, list[Any]]
    """The components of each type that is neither a column nor shared."""


class Some(NamedTuple):
    """Some of a table's members."""

    table: Table
    entities: list[int]
    slots: list[int]
    records: list[Record]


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

    def beyond(self, other: "Census") -> list[Some]:
        """Its members that `other` lacks, or has with other components."""
        found = []
        for table, members in self.tables.items():
            others = other.tables.get(table, _NO_MEMBERS)
            if others is not members and (places := _places_beyond(members, others)):
                entities, slots = members.entities[places], members.slots[places]
                records = list(map(members.records.__getitem__, places))
                found.append(Some(table, entities.tolist(), slots.tolist(), records))
        return found


_NO_MEMBERS = Members(np.zeros(0, np.int64), np.zeros(0, np.int32), [], np.zeros(0, np.int64), {})


def _differing(ours: Longs, theirs: Longs) -> Bools:
    """For each of `ours`, whether `theirs` has another number at its place, or none."""
    differs, both = np.ones(len(ours), np.bool_), min(len(ours), len(theirs))
    np.not_equal(ours[:both], theirs[:both], out=differs[:both])
    return differs


def _places_beyond(members: Members, others: Members) -> list[int]:
    """Of the records that are not among the others'. Nearly all the rest are at the same place."""
    ours, theirs = members.identities, others.identities
    (places,) = _differing(ours, theirs).nonzero()
    moved = set(theirs[_differing(theirs, ours)].tolist())
    pairs = zip(places.tolist(), ours[places].tolist(), strict=True)
    return [place for place, identity in pairs if identity not in moved]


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
            is_revised = np.zeros(self._store.slots_used, np.bool_)
            is_revised[[slot for slot in self._store.revised if slot < len(is_revised)]] = True
            tables = {
                table: self._unchanged(table) or self._members(table, is_revised)
                for table in self._store.tables
                if table.count
            }
            names = entities.names.by_entity
            listed = latest.names if names == latest.names.by_entity else NameList(names.copy())
            self.note(Census(tables, listed, bool(entities.hierarchy.children)))
            self._store.revised.clear()
        return self._latest

    def note(self, census: Census) -> None:
        """The world is now as `census` says."""
        self._latest, self._version = census, self._store.version

    def is_present(self, census: Census) -> bool:
        return census is self._latest and self._version == self._store.version

    def _unchanged(self, table: Table) -> Members | None:
        return self._latest.tables.get(table) if table.version <= self._version else None

    def _members(self, table: Table, is_revised: Bools) -> Members:
        """It looks up only what differs from the latest census. `is_revised` is by slot."""
        store, earlier = self._store, self._latest.tables.get(table, _NO_MEMBERS)
        rows = table.rows(store.tree.table)
        entities, slots = store.tree.entity.take(rows), store.slot.take(rows)
        (changed,) = (_differing(entities, earlier.entities) | is_revised.take(slots)).nonzero()
        fresh = list(map(self._entities.records.__getitem__, entities[changed].tolist()))
        identities, kept = np.empty(len(rows), np.int64), min(len(rows), len(earlier.records))
        identities[:kept] = earlier.identities[:kept]
        identities[changed] = np.fromiter(map(id, fresh), np.int64, len(fresh))
        mend = partial(_mended, length=len(rows), places=changed[changed < kept].tolist())
        plain = {
            kind: mend(earlier.plain.get(kind, []), list(map(itemgetter(kind), fresh)))
            for kind in table.plain
        }
        return Members(entities, slots, mend(earlier.records, fresh), identities, plain)


def _mended(earlier: list[Any], fresh: list[Any], length: int, places: list[int]) -> list[Any]:
    """`earlier` cut to `length`, with `fresh` values at `places`. The rest of those go after it."""
    if len(fresh) == length:
        return fresh
    values = earlier[:length]
    for place, value in zip(places, fresh, strict=False):
        values[place] = value
    values += fresh[len(places) :]
    return values
