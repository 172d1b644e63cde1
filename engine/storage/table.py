"""A table: the entities that have one set of component types, and the rows that they are in."""

import copy
from collections import Counter
from dataclasses import dataclass

import numpy as np

from stepframe.engine.arrays import Ints, Longs
from stepframe.engine.storage.fields import Family
from stepframe.engine.storage.interned import Interned, SharedComponent
from stepframe.engine.storage.reserve import Column


@dataclass(slots=True)
class Extent:
    """Rows from `start` to `stop` have been used, and those on to `limit` are spare."""

    start: int
    stop: int
    limit: int


class Shared(Interned[SharedComponent]):
    """One shared component type's values in one world, and each row's number among them."""

    def __init__(self, column: Column) -> None:
        super().__init__()
        self.column = column
        self.ids: Ints = column.array
        self.id_of = self.ids.data

    def release_rows(self, rows: Ints) -> None:
        """Leave these rows with no value."""
        numbers = self.ids.take(rows)
        self.ids[rows] = 0
        held = numbers.tolist()
        if held.count(held[0]) == len(held):
            self.release(held[0], len(held))
            return
        for number, uses in Counter(held).items():
            self.release(number, uses)


class Table:
    """Between systems a table is one run of rows. While a system runs no row may move, so then it
    can have holes, further extents, and guests: members that still sit in another table's rows.
    """

    def __init__(
        self,
        index: int,
        entity: Longs,
        types: frozenset[type],
        families: dict[type, Family],
        shared: dict[type, Shared],
    ) -> None:
        self.index = index
        self.entity = entity
        """The entity in each row of the store."""
        self.types = types
        self.families = families
        self.shared = shared
        self.plain = [kind for kind in types if kind not in families and kind not in shared]
        self.fussy = [kind for kind in types if hasattr(kind, "_check_beside")]
        """Types that cannot share an entity with some other components."""
        self.needy = [kind for kind in types if hasattr(kind, "_check_needs")]
        """Types that do nothing without some other component."""
        self.pooled = [kind for kind, family in families.items() if family.pooled]
        self.count = 0
        self.version = 0
        """Grows when a member comes, goes, moves, or has a component replaced."""
        self.extents: list[Extent] = []
        self.holes: set[int] = set()
        self.guests: set[int] = set()

    def frozen_copy(self, entity: Longs) -> "Table":
        other = copy.copy(self)
        other.entity = entity
        other.become(self)
        return other

    def become(self, other: "Table | None") -> None:
        """Take on the members and rows of a copy, or have none."""
        if other is None:
            self.count, self.extents, self.holes, self.guests = 0, [], set(), set()
            return
        self.extents = [Extent(each.start, each.stop, each.limit) for each in other.extents]
        self.count, self.holes, self.guests = other.count, set(other.holes), set(other.guests)

    def room_for(self, more: int) -> int:
        """The length of a new extent for this many more members."""
        return more + (self.count + more) // 4 + 8

    def is_too_roomy(self, length: int) -> bool:
        return length > 4 * self.count + 64

    def roomy_size(self) -> int:
        """The length of the one extent that it is moved to."""
        return self.count + self.count // 2 + 8

    def guest_rows(self) -> Ints:
        """By entity. Where other tables lie must not show, since a save does not keep that."""
        rows = np.fromiter(self.guests, np.int32, len(self.guests))
        return rows[np.argsort(self.entity[rows])] if len(rows) > 1 else rows

    def rows(self, table_of: Ints) -> Ints:
        """The members' rows, in the order that tidying keeps."""
        parts = [np.arange(each.start, each.stop, dtype=np.int32) for each in self.extents]
        if len(parts) == 1 and not (self.holes or self.guests):
            return parts[0]
        rows = np.concatenate([*parts, self.guest_rows()])
        return rows[table_of[rows] == self.index] if self.holes else rows

    def runs(self, table_of: Ints) -> list[tuple[int, int]]:
        """The start and stop of each run of members' rows."""
        if not self.holes and not self.guests:
            return [(each.start, each.stop) for each in self.extents if each.stop > each.start]
        return runs_of(self.rows(table_of))


def runs_of(rows: Ints) -> list[tuple[int, int]]:
    """The start and stop of each run of consecutive numbers."""
    if not len(rows):
        return []
    stops = rows + 1
    is_break = rows[1:] != stops[:-1]
    starts = rows.item(0), *rows[1:][is_break].tolist()
    return list(zip(starts, (*stops[:-1][is_break].tolist(), stops.item(-1)), strict=True))
