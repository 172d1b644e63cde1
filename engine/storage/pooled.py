"""Fields whose values do not fit in a row: arrays of any length, and shared objects."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array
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

    def __set__(self, component: Any, value: Any) -> None:
        family = component._family
        if family is None:
            super().__set__(component, value)
        else:
            self._replace(family, self._one_row(family.locate(component)), self.convert(value))

    def _replace(self, family: Family, row: int, value: Any) -> None:
        self.release(family, row)
        self._write_row(family, row, value)


class RaggedField(_PooledField):
    """A one-dimensional array for each entity. The column holds its start and length in a pool.

    The pool keeps `copies` of each item side by side, and the field shows the first.
    """

    dtype = np.int32
    shape = (2,)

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

    def new_pool(self) -> Pool:
        return Pool(self.item, self.copies)

    def portable(self, items: Array) -> Array:
        """The items of some rows, end to end, as a save or a checksum takes them."""
        return items

    def in_world(self, items: Array, slot_of: dict[int, int]) -> Array:
        """The reverse of `portable`."""
        return items

    def read(self, family: Family, at: Any) -> Any:
        start, length = family.arrays[self.index][self._one_row(at)].tolist()
        return family.pools[self.index].array[start : start + length, 0]

    def _write_row(self, family: Family, row: int, value: Any) -> None:
        pool, start = family.pools[self.index], 0
        if len(value):
            if pool.top + len(value) > MAX_ROWS:
                raise StateError(f"A world holds {MAX_ROWS:,} values of {self.label} at most.")
            start = pool.take(len(value))
            pool.column.commit(pool.top)
            pool.array[start : start + len(value)] = value[:, None]
        family.arrays[self.index][row] = start, len(value)

    def _replace(self, family: Family, row: int, value: Any) -> None:
        present = self.read(family, row)
        if len(value) == len(present):
            present[:] = value
        elif self.fixed:
            raise BadValueError(f"{self.label} has {len(present)} values, but got {len(value)}.")
        else:
            super()._replace(family, row, value.copy())

    def release(self, family: Family, row: int) -> None:
        family.pools[self.index].give_back(*family.arrays[self.index][row].tolist())
        family.arrays[self.index][row] = 0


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

    def new_pool(self) -> Interned[Any]:
        return Interned()

    def read(self, family: Family, at: Any) -> Any:
        return family.pools[self.index][family.arrays[self.index][self._one_row(at)]]

    def _write_row(self, family: Family, row: int, value: Any) -> None:
        family.arrays[self.index][row] = family.pools[self.index].acquire(value)

    def release(self, family: Family, row: int) -> None:
        family.pools[self.index].release(int(family.arrays[self.index][row]))
