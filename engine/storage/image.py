"""Copies of a store, which can be put back. Taking one moves no row.

Columns are copied in pages. A page that is as it was in the store's previous image is shared with
that, and so is the layout for as long as no entity comes, goes or moves.
"""

import copy
from collections.abc import Collection
from operator import attrgetter, is_
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Ints, Longs, grown
from stepframe.engine.storage.interned import Interned
from stepframe.engine.storage.pooled import Pool
from stepframe.engine.storage.reserve import Column
from stepframe.engine.storage.store import Store
from stepframe.engine.storage.table import Table

_PAGE_ROWS = 2048
_array_of = attrgetter("array")

Spans = dict[Column, tuple[int, int]]
"""By column, the start and stop of its rows that may be in use."""


class Paging:
    """The parts of a store's columns that may be in use, cut into pages.

    It holds no column, so that one whose owner has gone leaves the store.
    """

    def __init__(self, spans: Spans) -> None:
        self._arrays = [column.array for column in spans]
        self._spans = list(spans.values())
        self.views: list[memoryview] = []
        """The living memory of each page."""
        self.keys: list[tuple[int, int, int]] = []
        """For each page, the id of its column's array, and the start and stop of its rows."""
        self.shares: dict[int, tuple[int, slice]] = {}
        """By the id of a column's array: its first row in use, and its share of the pages."""
        for column, (start, stop) in spans.items():
            self._add_pages(column, start, stop)

    def covers(self, spans: Spans) -> bool:
        return self._spans == list(spans.values()) and _are_of(self._arrays, spans)

    def _add_pages(self, column: Column, start: int, stop: int) -> None:
        first_page, row = len(self.views), start
        key, width = id(column.array), column.row_bytes
        while row < stop:
            end = min(stop, row - row % _PAGE_ROWS + _PAGE_ROWS)
            self.views.append(column.memory[row * width : end * width])
            self.keys.append((key, row, end))
            row = end
        self.shares[key] = start, slice(first_page, len(self.views))


def _are_of(arrays: list[Array], columns: Collection[Column]) -> bool:
    return len(arrays) == len(columns) and all(map(is_, arrays, map(_array_of, columns)))


class Layout:
    """Where everything is in a store."""

    def __init__(self, store: Store, tables: dict[Table, Table], paging: Paging) -> None:
        self.top, self.slots_used, self.paging = store.top, store.slots_used, paging
        self.tables = tables
        """A frozen copy of each table that has rows."""
        self.free_rows, self.free_slots = store.space.free.copy(), store.free_slots.copy()
        self.untidy = list(store.untidy)
        self.dead = [(slot, families) for slot, families, _ in store.dead]
        self.common = [column.array for column in store.common]


class StoreImage(NamedTuple):
    store: Store
    layout: Layout
    pages: list[bytes] | None
    """None if it is borrowed: it reads the store itself, and holds only until that changes."""
    pools: dict[Any, tuple[Any, ...]]
    stamp: int
    """A pose that has been written since has a later one in `poses.edited`, or is touched."""


class ImageReader:
    """Gives an image's columns as arrays, which must not be written to."""

    def __init__(self, image: StoreImage) -> None:
        self._image = image
        self._joined: dict[Column, tuple[int, Array]] = {}
        self.store, self.pools = image.store, image.pools

    def read(self, column: Column, rows: Ints | slice) -> Array:
        start, part = self._span(column)
        if isinstance(rows, slice):
            return part[rows.start - start : rows.stop - start] if start else part[rows]
        return part.take(rows - start if start else rows, axis=0)

    def whole(self, column: Column) -> Array:
        """Of a column that every entity has."""
        return self._span(column)[1]

    def _span(self, column: Column) -> tuple[int, Array]:
        array, pages = column.array, self._image.pages
        if pages is None:
            return 0, array
        if column not in self._joined:
            paging = self._image.layout.paging
            start, share = paging.shares[id(array)]
            content = b"".join(pages[share])
            shape = len(content) // column.row_bytes, *array.shape[1:]
            self._joined[column] = start, np.ndarray(shape, array.dtype, content)
        return self._joined[column]


class Imager:
    """Takes one store's images and puts them back. It remembers the latest, to share with it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.forget()

    def forget(self) -> None:
        """For a store that was left half changed, whose versions cannot be trusted."""
        self._layout: Layout | None = None
        self._version = -1
        """The store's, when `_layout` was true of it."""
        self._tables: dict[Table, tuple[int, Table]] = {}
        """A frozen copy of each table, after the version of the table that it is of."""
        self._latest: StoreImage | None = None
        self._interned: dict[Interned[Any], tuple[int, list[int], tuple[Any, ...]]] = {}
        """Each one's latest state, after the version and the uses that it had then."""

    def take(self, *, borrow: bool = False) -> StoreImage:
        store, layout = self._store, self._present_layout()
        pools = {pool: self._pool_state(pool, borrow) for pool in _pools(store)}
        if borrow:
            return StoreImage(store, layout, None, pools, 0)
        likely = zip(layout.paging.views, self._likely_pages(layout.paging), strict=True)
        # Unlike `==`, `startswith` compares with a view's memory as a whole.
        pages = [page if page.startswith(view) else view.tobytes() for view, page in likely]
        self._latest = StoreImage(store, layout, pages, pools, store.stamp())
        return self._latest

    def put_back(self, image: StoreImage) -> None:
        """`slot_of` and the handles are the caller's to mend, and so is `tree_version`."""
        store, layout = self._store, image.layout
        store.leases.note(store.tree)
        poses, top = store.poses, layout.top
        stale = (poses.edited[:top] > image.stamp) | (poses.touched[:top] != 0)
        if self._is_present(layout):
            _put_pages(image)
        else:
            entities = store.tree.entity[:top].copy()
            self._put_layout(layout)
            _put_pages(image)
            stale |= entities != store.tree.entity[:top]
        poses.edited[:top][stale] = store.stamp()
        for pool in _pools(store):
            self._put_pool(pool, image.pools.get(pool))
        self._latest = image
        store.restores += 1
        store.leases.end_stale(store.tree)

    def _is_present(self, layout: Layout) -> bool:
        store = self._store
        if layout is not self._layout or self._version != store.version or layout.top != store.top:
            return False
        return _are_of(layout.common, store.common)

    def _present_layout(self) -> Layout:
        store = self._store
        if self._layout is None or not self._is_present(self._layout):
            tables = {
                each: self._frozen(each) for each in store.tables if each.extents or each.count
            }
            spans, paging = _used_spans(store), self._layout and self._layout.paging
            if not (paging and paging.covers(spans)):
                paging = Paging(spans)
            self._layout, self._version = Layout(store, tables, paging), store.version
        return self._layout

    def _frozen(self, table: Table) -> Table:
        if table not in self._tables or self._tables[table][0] != table.version:
            self._tables[table] = table.version, table.frozen_copy(table.entity)
        return self._tables[table][1]

    def _likely_pages(self, paging: Paging) -> list[bytes]:
        """For each page, the latest copy of the same rows, or no bytes."""
        latest = self._latest
        if latest is None or latest.pages is None:
            return [b""] * len(paging.views)
        if latest.layout.paging is paging:
            return latest.pages
        by_key = dict(zip(latest.layout.paging.keys, latest.pages, strict=True))
        return [by_key.get(key, b"") for key in paging.keys]

    def _put_layout(self, layout: Layout) -> None:
        store = self._store
        for column in store.common:  # Rows above the top are kept empty.
            is_copied = id(column.array) in layout.paging.shares or column is store.edited
            column.array[layout.top if is_copied else 1 : store.top] = column.fill
        store.tree.row_of[layout.slots_used : store.slots_used] = 0
        store.space.top, store.space.free = layout.top, layout.free_rows.copy()
        store.slots_used, store.free_slots = layout.slots_used, layout.free_slots.copy()
        store.untidy = dict.fromkeys(layout.untidy)
        store.dead = [(slot, families, ()) for slot, families in layout.dead]
        for table in store.tables:
            wanted = layout.tables.get(table)
            if wanted is None and not (table.extents or table.count):
                continue
            if self._tables.pop(table, None) != (table.version, wanted):
                table.become(wanted)
                store.changed(table)
            if wanted is not None:
                self._tables[table] = table.version, wanted
        store.version += 1
        self._layout, self._version = layout, store.version

    def _pool_state(self, pool: Pool | Interned[Any], borrow: bool) -> tuple[Any, ...]:
        """Its items or values come first."""
        if isinstance(pool, Pool):
            items = pool.array[: pool.top]
            return (items,) if borrow else (items.copy(), pool.free.copy())
        if borrow:
            return (pool.values,)
        if (state := self._unchanged_state(pool)) is None:
            parts = pool.values, pool.uses, pool.serials, pool.numbers, pool.free
            state = tuple(map(copy.copy, parts))
            self._interned[pool] = pool.version, state[1], state
        return state

    def _unchanged_state(self, pool: Interned[Any]) -> tuple[Any, ...] | None:
        version, uses, state = self._interned.get(pool, (None, None, None))
        return state if version == pool.version and uses == pool.uses else None

    def _put_pool(self, pool: Pool | Interned[Any], state: tuple[Any, ...] | None) -> None:
        if isinstance(pool, Pool):
            items, free = state or (pool.array[:0], [])
            pool.top, pool.free = len(items), free.copy()
            pool.array[: len(items)] = items
        elif state is None or state is not self._unchanged_state(pool):
            state = state or ([None], [0], np.zeros(1, np.int64), {}, [])
            _put_interned(pool, state)
            self._interned[pool] = pool.version, pool.uses.copy(), state


def family_tree(store: Store, slots: int) -> tuple[Longs, Longs]:
    """By slot, the living entity and its parent, or 0."""
    tree = store.tree
    rows = tree.row_of[:slots]
    entities = tree.entity.take(rows) * (tree.table.take(rows) != 0)
    return entities, entities.take(tree.parent.take(rows)) * (entities != 0)


def _put_pages(image: StoreImage) -> None:
    assert image.pages is not None
    for page, view in zip(image.pages, image.layout.paging.views, strict=True):
        if not page.startswith(view):
            view[:] = page


def _used_spans(store: Store) -> Spans:
    """With the rows that tables have to spare, so that most spawns change no span."""
    spans = dict.fromkeys(store.common, (0, store.top))
    del spans[store.edited]
    spans[store.row_of_slot] = 0, max(store.top, store.slots_used)
    ranges: dict[Any, tuple[int, int]] = {}
    for table in store.tables:
        if store.untidy and (table.count or table in store.untidy):
            start, stop = 0, store.top  # Guests and the dead may be anywhere.
        elif table.count:
            start, stop = table.extents[0].start, table.extents[0].limit
        else:
            continue
        for family in table.families.values():
            low, high = ranges.get(family, (start, stop))
            ranges[family] = min(low, start), max(high, stop)
    for family, span in ranges.items():
        for column in family.columns:
            spans.setdefault(column, span)
    return spans


def _pools(store: Store) -> list[Any]:
    pools = [each.pools[field.index] for each in store.families.values() for field in each.pooled]
    return [*pools, *store.shared.values()]


def _put_interned(pool: Interned[Any], state: tuple[Any, ...]) -> None:
    values, uses, serials, numbers, free = state
    # Nothing shrinks, so that those who watch the numbers see the later ones go.
    later = range(len(values), len(pool.values))
    pool.values, pool.uses = values + [None] * len(later), uses + [0] * len(later)
    pool.numbers, pool.free = numbers.copy(), [*reversed(later), *free]
    pool.serials = grown(pool.serials, len(serials))
    pool.serials[: len(serials)], pool.serials[len(serials) :] = serials, 0
    pool.version += 1


def tidy_order(table: Table, table_of: Ints) -> tuple[Ints, int]:
    """A table's present rows in the order that tidying will give, and how many it will fit."""
    rows, extents = table.rows(table_of), table.extents
    used = sum(extent.stop - extent.start for extent in extents) + len(table.guests)
    room = extents[0].limit - extents[0].start if extents else table.room_for(len(table.guests))
    if len(extents) > 1 or used > room or table.is_too_roomy(room):
        return rows, table.roomy_size()
    if table.holes:
        start = extents[0].start
        holes = np.array(sorted(table.holes), np.int32) - start
        order = np.full(used, -1, np.int32)
        order[np.setdiff1d(np.arange(used), holes)] = rows
        rows, tail = order[: table.count], order[table.count :]
        rows[rows < 0] = tail[tail >= 0]
    return rows, room
