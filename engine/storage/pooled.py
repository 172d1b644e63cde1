"""Fields whose values do not fit in a row: arrays of any length, and shared objects."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Ints
from stepframe.engine.errors import BadTypeError, BadValueError, StateError
from stepframe.engine.storage.extents import Extents
from stepframe.engine.storage.fields import REQUIRED, Family, Field
from stepframe.engine.storage.interned import Interned
from stepframe.engine.storage.reserve import MAX_ROWS, Column


class Pool(Extents):
    """The memory behind a ragged field: (MAX_ROWS, copies)."""

    def __init__(self, dtype: Any, copies: int) -> None:
        super().__init__()
        self.column = Column(dtype, (copies,))
        self.array = self.column.array
        self.items = self.array[:, 0]
        """The first copy of each."""
        self.committed = 0

    def pack(self, spans: Ints, rows: Ints) -> None:
        """Close every gap. `spans` has a start and a length by row, and `rows` are those in use."""
        self.top, self.free = 0, []
        for row in rows[np.argsort(spans[rows, 0], kind="stable")].tolist():
            start, length = spans[row].tolist()
            if length:
                self.array[self.top : self.top + length] = self.array[start : start + length]
                spans[row, 0] = self.take(length)


class _PooledField(Field):
    def _one_row(self, at: Any) -> int:
        if type(at) is slice:
            raise BadTypeError(f"{self.label} is not a column. Reach it through world.query.")
        return int(at)

    def write(self, family: Family, at: Any, value: Any) -> None:
        for row in range(at.start, at.stop) if type(at) is slice else (at,):
            self._write_row(family, row, value)

    def _write_row(self, family: Family, row: int, value: Any) -> None:
        raise NotImplementedError

    def assign(self, component: Any, value: Any) -> None:
        family = component._family
        if family is None:
            super().assign(component, value)
        else:
            self._replace(family, self._one_row(family.locate(component)), self.convert(value))

    def _replace(self, family: Family, row: int, value: Any) -> None:
        self.reserve(family, value, 1, row)
        store = family.store() or SimpleNamespace(unfinished=0)  # A handle may outlive its world.
        store.unfinished += 1
        self.release(family, row)
        self.write(family, row, value)
        store.unfinished -= 1


class RaggedField(_PooledField):
    """A one-dimensional array for each entity. The column holds its start and length in a pool.

    The pool keeps `copies` of each item side by side, and the field shows the first.
    """

    dtype = np.int32
    shape = (2,)
    item_shape: tuple[int, ...] = ()
    """Of each entry in the array that the field reads as. The pool holds them flat."""

    def __init__(self, item: Any, default: Any = REQUIRED, *, copies: int = 1, fixed: bool = False):
        super().__init__(default)
        self.item, self.copies, self.fixed = item, copies, fixed

    def convert(self, value: Any, count: int | None = None) -> Any:
        array = self.parse(value)
        if array.ndim != 1:
            raise BadValueError(
                f"{self.label} must be a list of numbers, not of shape {array.shape}."
            )
        return array

    def own(self, value: Any) -> Any:
        return np.array(self.convert(value), self.item)

    def own_saved(self, value: Any) -> Any:
        is_stored = isinstance(value, np.ndarray) and value.dtype == self.item
        if is_stored and value.ndim and value.shape[1:] == self.item_shape:
            return np.array(value)
        return self.own(value)

    def new_pool(self) -> Pool:
        return Pool(self.item, self.copies)

    def portable(self, items: Array) -> Array:
        """The items of some rows, end to end, as a save or a checksum takes them."""
        return items

    def in_world(self, items: Array, slot_of: dict[int, int]) -> Array:
        """The reverse of `portable`."""
        return items

    def read(self, family: Family, at: Any) -> Any:
        row, spans = self._one_row(at), family.arrays[self.index]
        start, length = spans[row].tolist()
        view = family.pools[self.index].array[start : start + length, 0]
        if self.item_shape:
            view = view.reshape(-1, *self.item_shape)
        if family.watch_pool_view is not None:
            family.watch_pool_view(view, slice(row, row + 1), spans)
        return view

    def reserve(self, family: Family, value: Any, count: int, row: int = 0) -> None:
        pool, needed = family.pools[self.index], value.size * count
        if pool.top + needed <= MAX_ROWS:
            return
        # Only the total counts. Gaps must not, since a save does not keep them.
        freed = int(family.arrays[self.index][row, 1])
        if pool.used - freed + needed > MAX_ROWS:
            raise StateError(
                f"A world holds {MAX_ROWS:,} values of {self.label} at most, and {needed:,} more "
                "do not fit. Despawn some of the entities that have them."
            )

    def _write_row(self, family: Family, row: int, value: Any) -> None:
        pool, start = family.pools[self.index], 0
        if value.size:
            start = pool.take(value.size)
            if pool.top > pool.committed:
                pool.column.commit(pool.top)
                pool.committed = pool.top
            if self.copies == 1:
                pool.items[start : start + value.size] = value.ravel()
            else:
                pool.array[start : start + value.size] = value.reshape(-1, 1)
        spans = family.cells[self.index]
        spans[row, 0] = start
        spans[row, 1] = value.size

    def write(self, family: Family, at: Any, value: Any) -> None:
        if type(at) is not slice:
            if value.size and family.pools[self.index].top + value.size > MAX_ROWS:
                self._pack_if_needed(family, range(at, at + 1), value.size)
            self._write_row(family, at, value)
        elif value.size:
            rows = range(at.start, at.stop)
            self._pack_if_needed(family, rows, value.size * len(rows))
            super().write(family, at, value)
        else:
            family.arrays[self.index][at] = 0

    def _pack_if_needed(self, family: Family, rows: range, needed: int) -> None:
        """Before `rows`, which hold nothing yet, take that many items."""
        pool, spans = family.pools[self.index], family.arrays[self.index]
        if pool.top + needed <= MAX_ROWS or (len(rows) == 1 and pool.has_gap(needed)):
            return
        if (store := family.store()) is None:
            raise StateError(f"This {self.label}'s world is gone. Keep the world while you use it.")
        spans[rows] = 0
        pool.pack(spans, store.rows_holding(family))
        store.version += 1

    def _replace(self, family: Family, row: int, value: Any) -> None:
        present = self.read(family, row)
        if len(value) == len(present):
            present[:] = value
        elif self.fixed:
            raise BadValueError(f"{self.label} has {len(present)} values, but got {len(value)}.")
        else:
            super()._replace(family, row, value.copy())

    def resize(self, family: Family, row: int, length: int) -> None:
        """Cut a row's array to this length, or pad it with zeros. The pool must have room."""
        value = np.zeros(length, self.item)
        if present := family.cells[self.index][row, 1]:
            value[:present] = self.read(family, row)[:length]
            self.release(family, row)
        self.write(family, row, value)

    def release(self, family: Family, row: int) -> None:
        spans = family.cells[self.index]
        family.pools[self.index].give_back(spans[row, 0], spans[row, 1])
        spans[row, 0] = spans[row, 1] = 0

    def release_many(self, family: Family, rows: list[int]) -> None:
        """Entities that came together tend to go together, so neighbouring spans are joined."""
        if len(rows) == 1:
            self.release(family, rows[0])
            return
        pool, spans = family.pools[self.index], family.arrays[self.index]
        first = stop = 0
        for start, length in sorted(spans[rows].tolist()):
            if start != stop:
                pool.give_back(first, stop - first)
                first = start
            stop = start + length
        pool.give_back(first, stop - first)
        spans[rows] = 0


class EntitiesField(RaggedField):
    """A slot and an id for each of some entities, so that a kernel can find their rows."""

    def __init__(self) -> None:
        super().__init__(np.int64, ())

    def portable(self, items: Array) -> Array:
        return np.asarray(items * np.resize((0, 1), len(items)))

    def in_world(self, items: Array, slot_of: dict[int, int]) -> Array:
        placed = items.copy()
        placed[::2] = [slot_of.get(entity, 0) for entity in items[1::2].tolist()]
        return placed


class SharedField(_PooledField):
    """An immutable object for each entity. The column holds its number among those in use."""

    dtype = np.int32

    def __init__(self, kind: type, default: Any = REQUIRED) -> None:
        super().__init__(default)
        self.kind = kind

    def convert(self, value: Any, count: int | None = None) -> Any:
        return checks.instance(value, self.kind, self.label)

    def own(self, value: Any) -> Any:
        return self.convert(value)

    def own_saved(self, value: Any) -> Any:
        return self.own(value)

    def new_pool(self) -> Interned[Any]:
        return Interned()

    def read(self, family: Family, at: Any) -> Any:
        return family.pools[self.index][family.arrays[self.index][self._one_row(at)]]

    def _write_row(self, family: Family, row: int, value: Any) -> None:
        family.arrays[self.index][row] = family.pools[self.index].acquire(value)

    def release(self, family: Family, row: int) -> None:
        family.pools[self.index].release(int(family.arrays[self.index][row]))
