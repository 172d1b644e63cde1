"""The store: one space of rows for all of a world's columns, grouped into tables.

An entity has the same row in every column, so adding or removing a component moves nothing.
Rows move only in `tidy`, which the world calls between systems.
"""

import weakref
from collections.abc import Iterable
from operator import call
from typing import Any

import numpy as np

from stepframe.engine.arrays import Array, Bools, Ints, Longs
from stepframe.engine.errors import StateError
from stepframe.engine.kernels.layout import BLOCK, Poses, Tree
from stepframe.engine.kernels.rows import note_moves
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.extents import Extents
from stepframe.engine.storage.fields import Family
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.storage.leases import Leases
from stepframe.engine.storage.movers import Mover
from stepframe.engine.storage.pose_columns import LocalPose, MorphWeights
from stepframe.engine.storage.reserve import MAX_ROWS, Column
from stepframe.engine.storage.table import Extent, Shared, Table

MAX_ENTITIES = MAX_ROWS // 4
"""The rest of the rows are room to grow and to move a table into."""


class Store:
    def __init__(self) -> None:
        self.space = Extents(first=1)
        self.committed = 1
        self._common: list[weakref.ref[Column]] = []
        self._movers: dict[Table, Mover] = {}
        """Each has the columns of a table's members. All go when a common column comes or goes."""
        self.shuffled: Longs = np.zeros(MAX_ROWS // BLOCK, np.int64)
        """By block of rows: a stamp for when an entity there last came, went, moved or changed a
        component. It is greater than any given before that. A restore does not count."""
        self._shuffled = self.shuffled.data
        self.families: dict[type, Family] = {}
        self.shared: dict[type, Shared] = {}
        self._table_of_types: dict[frozenset[type], Table] = {}
        self.untidy: dict[Table, None] = {}
        self.dead: list[tuple[list[int], Iterable[Family], Iterable[Any]]] = []
        """The slots, families and handles of entities whose rows are yet to be freed."""
        self.unposed: list[int] = []
        """Rows that have lost their pose since the last `tidy`. A view may still write to them."""
        self.slot_of: dict[int, int] = {}
        self.revised: set[int] = set()
        """The slots whose entities have gained, lost or replaced a component, since a census."""
        self.free_slots: list[int] = []
        self.slots_used = 1
        self.version = 0
        """Grows with every change but one to a field."""
        self.tree_version = 0
        """Grows when a living entity gets another parent."""
        self.disownings = 0
        self.restores = 0
        """Grows when entities may have come back to life, or changed slots."""
        self.unfinished = 0
        """How many changes have begun and not ended. Between calls it is 0, unless one was
        interrupted, as by Ctrl-C: then nothing in the store can be trusted until a restore."""
        self.leases = Leases()
        self._stamp = 0
        self._tables_with: dict[type, Bools] = {}

        kinds = (np.int64, np.int32, np.int32, np.int32, np.uint8, np.int64, np.int32)
        self._own = [self.new_column(dtype) for dtype in kinds]
        self.entity_column, self.table_column, self.parent_column = self._own[:3]
        self.edited, self.owner_column = self._own[-2:]
        entity, table, parent, self.slot, touched, edited, self.owner = (c.array for c in self._own)
        """`owner` is the depth of the state that the entity belongs to, from 1, or else 0."""
        self.row_of_slot = Column(np.int32)
        self.row_of_slot.commit(1)
        self.tree = Tree(entity, table, parent, self.row_of_slot.array)
        self.tables: list[Table] = [Table(0, entity, frozenset(), {}, {})]
        self.posed: Bools = np.zeros(1, np.bool_)
        """By table, whether its entities have a pose of their own."""
        self.row_of, self.table_of = self.tree.row_of.data, table.data
        self._entity, self._slot, self._touch = entity.data, self.slot.data, touched.data
        pose = self._add_family(LocalPose, touched)
        for column, field in zip(pose.columns, pose.fields, strict=True):
            column.array[0] = column.fill = field.default
        self._never_zero = Mover([column for column in pose.columns if column.fill.any()])
        """The columns in which fresh memory does not stand for a blank row."""
        self.morphs = self._add_family(MorphWeights, None)
        self._common += map(weakref.ref, pose.columns + self.morphs.columns)
        position, rotation, scale = pose.arrays
        self.poses = Poses(position, rotation, scale, touched, edited)

    @property
    def top(self) -> int:
        """No entity is in this row or a later one."""
        return self.space.top

    @property
    def common(self) -> list[Column]:
        """The columns that mean something for every entity. Their owners keep them alive."""
        return list(filter(None, map(call, self._common)))

    def stamp(self) -> int:
        """A number greater than any given before. Stamps order edits and passes over them."""
        self._stamp += 1
        return self._stamp

    def new_column(self, dtype: Any, shape: tuple[int, ...] = ()) -> Column:
        """A column that is zero for a new entity, and follows each entity when its row moves."""
        column = Column(dtype, shape)
        column.commit(self.committed)
        forget = self._movers.clear
        forget()
        self._common = [each for each in self._common if each() is not None]
        self._common.append(weakref.ref(column, lambda _: forget()))
        return column

    def family(self, kind: type[ColumnComponent]) -> Family:
        return self.families.get(kind._storage) or self._add_family(kind._storage, None)

    def _add_family(self, kind: type[ColumnComponent], touched: Array | None) -> Family:
        family = Family(kind._fields, self, self.tree.row_of, touched)
        family.entity = self.tree.entity
        self.leases.watch_views_of(family)
        for column in family.columns:
            column.commit(self.committed)
        self.families[kind] = family
        return family

    def shared_values(self, kind: type[SharedComponent]) -> Any:
        """The `Shared` of a type."""
        if kind not in self.shared:
            self.shared[kind] = Shared(self.new_column(np.int32))
        return self.shared[kind]

    def table(self, types: frozenset[type]) -> Table:
        if types not in self._table_of_types:
            families = {t: self.family(t) for t in types if issubclass(t, ColumnComponent)}
            shared = {t: self.shared_values(t) for t in types if issubclass(t, SharedComponent)}
            index, is_posed = len(self.tables), self.families[LocalPose] in families.values()
            # In this order, so that an interruption leaves nothing worse than an unused table.
            self.posed = np.append(self.posed[:index], is_posed)
            table = Table(index, self.tree.entity, types, families, shared)
            self.tables.append(table)
            self._table_of_types[types] = table
        return self._table_of_types[types]

    def tables_with(self, kind: type) -> Bools:
        """By a table's index, whether its entities have this type."""
        if len(self._tables_with.get(kind, ())) != len(self.tables):
            self._tables_with[kind] = np.array([kind in table.types for table in self.tables])
        return self._tables_with[kind]

    def check_whole(self) -> None:
        if self.unfinished:
            raise StateError(
                "This world was interrupted, as by Ctrl-C, halfway through a change to its "
                "entities, so it can no longer be run or saved. Any earlier save is whole: load "
                "that, or restore a snapshot."
            )

    def check_room(self, count: int) -> None:
        if len(self.slot_of) + count > MAX_ENTITIES:
            raise StateError(
                f"A world holds {MAX_ENTITIES:,} entities at most, and this one has "
                f"{len(self.slot_of):,}, so {count:,} more do not fit. Despawn some first."
            )

    def rows_holding(self, family: Family) -> Ints:
        """The rows in which a family's columns mean something, with those of the newly dead."""
        living = [t.rows(self.tree.table) for t in self.tables if family in t.families.values()]
        dead = [self.tree.row_of[slots] for slots, families, _ in self.dead if family in families]
        return np.concatenate([np.zeros(0, np.int32), *living, *dead])

    def reserve_rows(self, table: Table, count: int) -> None:
        """See that the table's last extent has room for this many more."""
        extents = table.extents
        if not extents or extents[-1].stop + count > extents[-1].limit:
            extent = self._new_extent(table.room_for(count))
            if extents:
                self.untidy[table] = None
            extents.append(extent)

    def insert(self, entity: int, table: Table) -> int:
        """Give a new entity a row, and return that."""
        row = self._take_rows(table, 1)
        if self.free_slots:
            slot = self.free_slots.pop()
        else:
            slot, self.slots_used = self.slots_used, self.slots_used + 1
        self.slot_of[entity], self.row_of[slot] = slot, row
        self._entity[row], self._slot[row] = entity, slot
        self.table_of[row], self._touch[row] = table.index, 1
        table.count += 1
        self.changed_at(row, table)
        return row

    def insert_many(
        self, entities: list[int], table: Table, ids: Longs | None = None
    ) -> tuple[slice, list[int]]:
        """Give new entities a run of rows. Returns that, and their slots.

        `ids` has the entities as an array too.
        """
        count = len(entities)
        start = self._take_rows(table, count)
        rows = slice(start, start + count)
        slots = self.free_slots[-count:]
        del self.free_slots[-count:]
        first_new, self.slots_used = self.slots_used, self.slots_used + count - len(slots)
        slots += range(first_new, self.slots_used)
        self.slot_of.update(zip(entities, slots, strict=True))
        self.slot[rows] = slot_array = np.fromiter(slots, np.intp, count)
        self.tree.entity[rows] = entities if ids is None else ids
        self.tree.row_of[slot_array] = np.arange(start, start + count, dtype=np.int32)
        self.tree.table[rows], self.poses.touched[rows] = table.index, 1
        self.shuffled[start // BLOCK : rows.stop // BLOCK + 1] = self._stamp + 1
        table.count += count
        self.changed(table)
        return rows, slots

    def changed(self, table: Table) -> None:
        self.version = table.version = self.version + 1

    def changed_at(self, row: int, table: Table) -> None:
        self._shuffled[row // BLOCK] = self._stamp + 1
        self.version = table.version = self.version + 1

    def reassign(self, row: int, table: Table) -> None:
        """Make the entity in `row` a member of `table`. It stays in its row for now."""
        self._leave(row)
        if row in table.holes:
            table.holes.remove(row)
        else:
            table.guests.add(row)
        self.table_of[row], self._touch[row] = table.index, 1
        table.count += 1
        self.untidy[table] = None
        self.changed(table)

    def kill(self, entity: int, handles: Iterable[Any]) -> None:
        """End an entity. Its row and its handles stay readable until the next `tidy`."""
        slot = self.slot_of.pop(entity)
        self.dead.append(([slot], self._leave(self.row_of[slot]).families.values(), handles))

    def kill_many(self, table: Table, slots: list[int], rows: Ints, handles: list[Any]) -> None:
        """As `kill`, for members of one table that the caller has taken out of `slot_of`."""
        left = rows.tolist()
        table.holes.update(left)
        if table.guests:  # A guest leaves no hole here, since its row is another table's.
            guests = table.guests.intersection(left)
            table.guests -= guests
            table.holes -= guests
        self.tree.table[rows] = 0
        self.shuffled[rows // BLOCK] = self._stamp + 1
        table.count -= len(slots)
        self.untidy[table] = None
        self.changed(table)
        self.dead.append((slots, table.families.values(), handles))

    def _leave(self, row: int) -> Table:
        table = self.tables[self.table_of[row]]
        if row in table.guests:
            table.guests.remove(row)
        else:
            table.holes.add(row)
        self.table_of[row] = 0
        table.count -= 1
        self.untidy[table] = None
        self.changed_at(row, table)
        return table

    def make_room(self, table: Table, length: int) -> None:
        """Give a table that has no rows an extent of this length."""
        table.extents = [self._new_extent(length)]

    def _take_rows(self, table: Table, count: int) -> int:
        self.reserve_rows(table, count)
        last = table.extents[-1]
        last.stop += count
        return last.stop - count

    def _new_extent(self, length: int) -> Extent:
        spaced = length + 1  # With a gap, so that no run joins two extents.
        if self.top + spaced > MAX_ROWS and not self.space.has_gap(spaced):
            raise StateError(
                "The world has run out of rows. Those of despawned entities are freed when a "
                "system returns or a step begins, so spread this many spawns over more steps."
            )
        self.unfinished += 1
        start = self.space.take(spaced)
        if self.top > self.committed:
            of_families = (column for each in self.families.values() for column in each.columns)
            for column in (*self.common, *of_families, self.row_of_slot):
                column.commit(self.top)
            self.committed = self.top
        self._never_zero.clear(start, start + length)
        self.unfinished -= 1
        return Extent(start, start, start + length)

    def tidy(self) -> None:
        """Free the rows of the dead, and make each table one run again.

        `image.tidy_order` foretells the result.
        """
        if not self.untidy:
            return
        self.unfinished += 1
        self.leases.note(self.tree)
        if self.dead:
            self._free_the_dead()
        if self.unposed:
            self._reset_poses()
        tables = list(self.untidy)
        for table in tables:  # First, since guests sit in the holes of other tables.
            if table.guests:
                guests = table.guest_rows()
                start = self._take_rows(table, len(guests))
                self._move(table, guests, np.arange(start, start + len(guests), dtype=np.int32))
                table.guests.clear()
        for table in tables:
            self._close_up(table)
            table.holes.clear()
            self.changed(table)
        self.untidy.clear()
        self.leases.end_stale(self.tree)
        self.unfinished -= 1

    def _free_the_dead(self) -> None:
        row_of = self.row_of
        freed: list[int] = []
        for slots, families, handles in self.dead:
            for family in families:
                for field in family.pooled:
                    field.release_many(family, [row_of[slot] for slot in slots])
            for handle in handles:
                handle._at = 0
            freed += slots
        self.tree.row_of[np.fromiter(freed, np.intp, len(freed))] = 0
        self.free_slots += freed
        self.dead.clear()

    def _reset_poses(self) -> None:
        pose = self.families[LocalPose]
        for row in self.unposed:
            if not self.posed[self.table_of[row]]:
                for column in pose.columns:
                    column.array[row] = column.fill
        self.unposed.clear()

    def _close_up(self, table: Table) -> None:
        if not table.extents:
            return
        extent = table.extents[0]
        if (
            len(table.extents) > 1
            or not table.count
            or table.is_too_roomy(extent.limit - extent.start)
        ):
            self._relocate(table)
        elif table.holes:
            holes = np.fromiter(table.holes, np.int32, len(table.holes))
            holes.sort()
            stop = extent.start + table.count
            tail = np.arange(stop, extent.stop, dtype=np.int32)
            tail = tail[self.tree.table[stop : extent.stop] != 0]
            self._move(table, tail, holes[: len(tail)])
            self._clear(stop, extent.stop)
            extent.stop = stop

    def _relocate(self, table: Table) -> None:
        rows, old = table.rows(self.tree.table), table.extents
        table.extents = [self._new_extent(table.roomy_size())] if len(rows) else []
        for extent in table.extents:
            extent.stop += len(rows)
            self._move(table, rows, np.arange(extent.start, extent.stop, dtype=np.int32))
        for each in old:
            self._clear(each.start, each.stop)
            self.space.give_back(each.start, each.limit + 1 - each.start)

    def _move(self, table: Table, sources: Ints, targets: Ints) -> None:
        self._mover_of(table).copy(sources, targets)
        stamps = self.poses.edited, self.shuffled
        note_moves(self.tree, self.slot, (sources, targets), stamps, self.stamp())

    def _clear(self, start: int, stop: int) -> None:
        self._mover_of(self.tables[0]).clear(start, stop)  # That table has only common columns.

    def _mover_of(self, table: Table) -> Mover:
        if (mover := self._movers.get(table)) is None:
            columns = self.common
            columns += (column for each in table.families.values() for column in each.columns)
            mover = self._movers[table] = Mover(columns)
        return mover
