"""The kinds of field that a column component can have, and the columns behind one type.

A component object is loose (it holds its own values), a handle to one entity's row, or a batch
(a slice of rows). A field is the descriptor that reads and writes all three.

A field's limits are checked when it is assigned, and only then. A write through a view goes round
them, so a column may hold any value of its dtype, and copying or loading one must not refuse it.
"""

import copy
import weakref
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Bytes, Ints, frozen
from stepframe.engine.errors import BadTypeError, BadValueError, Error, NotFoundError
from stepframe.engine.maths.color import linear_rgba
from stepframe.engine.maths.vectors import Quat, Vec3, as_rows
from stepframe.engine.storage.reserve import Column

REQUIRED: Any = object()
_NUMBERS = frozenset({float, int, np.float32, np.float64})


class Family:
    """One component type's columns in one world."""

    is_excerpt = False
    """Whether it is a read-only copy of some rows, as behind a batch from `world.gather`."""

    def __init__(
        self, fields: "tuple[Field, ...]", store: Any, row_of: Ints, touched: Bytes | None
    ) -> None:
        self.store = weakref.ref(store)
        """Weak, so that a dropped world's memory is freed at once and not by the collector."""
        self.fields = fields
        self.columns = [Column(field.dtype, field.shape) for field in fields]
        self.arrays = [column.array for column in self.columns]
        self.named = {field.name: self.arrays[field.index] for field in fields}
        self.views = [
            each.view(field.view) for each, field in zip(self.arrays, fields, strict=True)
        ]
        self.pools = [field.new_pool() for field in fields]
        self.pooled = [field for field in fields if self.pools[field.index] is not None]
        self.entity: Array
        self.touched = touched
        """The marks to set when a field is handed out, for a family whose writes are tracked."""
        # A memoryview reads and writes one number several times faster than an array does.
        self.row_of = row_of.data
        self.cells: list[Any] = [array.data for array in self.arrays]
        self.numbers = [
            (field.index, self.cells[field.index]) for field in fields if field.is_bare_number()
        ]
        self.other_fields = [field for field in fields if not field.is_bare_number()]
        self.touch = None if touched is None else touched.data
        self.watch_pool_view: Callable[[Array, slice, Ints], None] | None = None
        """While views are watched, it is told of each view into a pool, with its row and spans."""
        self.lent: tuple[Any, Any, int] = None, None, 0
        """The view that a vector field last handed out, that field, and the view's row."""

    def excerpt(self, rows: Ints) -> "Family":
        """A read-only copy of these rows, in this order."""
        other = object.__new__(Family)
        other.fields, other.pools, other.store = self.fields, self.pools, self.store
        other.arrays = [frozen(array.take(rows, axis=0)) for array in self.arrays]
        other.named = {field.name: other.arrays[field.index] for field in self.fields}
        other.views = [other.arrays[field.index].view(field.view) for field in self.fields]
        other.entity = self.entity.take(rows)
        other.touched = other.touch = None
        other.is_excerpt = True
        return other

    def locate(self, component: Any) -> Any:
        """The row of a handle, or the slice of a batch, marked as touched."""
        at = component._at
        if type(at) is slice:
            if self.touched is not None:
                self.touched[at] = 1
            return at
        row = self.row_of[at]
        if not row:
            raise lapsed(component)
        if self.touch is not None:
            self.touch[row] = 1
        return row


def check_writable(component: Any) -> None:
    """Refuse a change to a batch from `world.gather`."""
    if component._family is not None and component._family.is_excerpt:
        raise BadValueError(
            f"This batch of {type(component).__name__} is a read-only copy, from world.gather. "
            "To change its entities, use world.scatter."
        )


def lapsed(component: Any) -> NotFoundError:
    """The error for using a handle or a batch whose rows are no longer its own."""
    name = type(component).__name__
    if not component._entity:
        return NotFoundError(
            f"This batch of {name} was kept while its entities moved to other rows, or were "
            "despawned. Call world.columns again, in each system and after each step."
        )
    return NotFoundError(
        f"This {name} belonged to entity {component._entity}, which was despawned. "
        "Check world.exists(entity), or copy what you need beforehand."
    )


class Field:
    """A number for each entity. Subclasses hold other things."""

    dtype: Any = np.float32
    shape: tuple[int, ...] = ()
    view: ClassVar[type[Any]] = np.ndarray
    kinds = "fiu"
    has_limits = False
    """Whether an assignment may be refused for its values, though its dtype and shape are right."""

    def __init__(self, default: Any = REQUIRED) -> None:
        self.default = default
        self.name = self.label = ""
        self.index = 0

    def bound(self, owner: str, name: str, index: int) -> "Field":
        """This field, as the `index`th of the class `owner`."""
        field = copy.copy(self)
        field.name, field.label, field.index = name, f"{owner}.{name}", index
        if self.default is not REQUIRED:
            field.default = field.own(self.default)
        return field

    def parse(self, value: Any) -> Array:
        """`value` as an array, of one value or of a row of them, with any fault but its length."""
        return checks.numbers(value, self.label, self.kinds)

    def convert(self, value: Any, count: int | None = None) -> Any:
        """`value`, fit to assign to one row, or to `count` rows."""
        array = self.parse(value)
        if array.shape != self.shape and (count is None or array.shape != (count, *self.shape)):
            several = "" if count is None else f", or {(count, *self.shape)} for a value each"
            raise BadValueError(
                f"{self.label} must have shape {self.shape}{several}, not {array.shape}."
            )
        return array

    def own(self, value: Any) -> Any:
        """`value` as a loose component keeps it."""
        array = np.array(self.convert(value), self.dtype)
        return array.view(self.view) if self.shape else array.item()

    def own_saved(self, value: Any) -> Any:
        """As `own`, for a value from a save, which a view may have put beyond the limits."""
        array = np.asarray(value)
        if array.shape != self.shape or array.dtype.kind != np.dtype(self.dtype).kind:
            return self.own(value)
        array = array.astype(self.dtype)
        return array.view(self.view) if self.shape else array.item()

    def is_bare_number(self) -> bool:
        """Whether what `own` gives is one number, which goes into the column as it is."""
        return not self.shape and type(self).write is Field.write

    def new_pool(self) -> Any:
        """Storage beside the column, for a field whose values do not fit in a row."""
        return None

    def read(self, family: Family, at: Any) -> Any:
        if self.shape or type(at) is slice:
            return family.views[self.index][at]
        return family.arrays[self.index].item(at)

    def write(self, family: Family, at: Any, value: Any) -> None:
        """Store a converted value in rows that hold none."""
        family.arrays[self.index][at] = value

    def reserve(self, family: Family, value: Any, count: int, row: int = 0) -> None:
        """See that this field's pool can take `count` of `value`, in place of what `row` holds."""

    def release(self, family: Family, row: int) -> None:
        """Give back what the row holds in this field's pool."""

    def release_many(self, family: Family, rows: list[int]) -> None:
        for row in rows:
            self.release(family, row)

    def value_of(self, component: Any) -> Any:
        """The value on a loose component, a handle or a batch. An array is live."""
        family = component._family
        if family is not None:
            return self.read(family, family.locate(component))
        value = component._at[self.index]
        if value is self.default and isinstance(value, np.ndarray):
            value = component._at[self.index] = value.copy()
        return value

    def assign(self, component: Any, value: Any) -> None:
        """Check `value` and store it."""
        family = component._family
        if family is None:
            component._at[self.index] = self.own(value)
            return
        at = family.locate(component)
        count = None
        if type(at) is slice:
            check_writable(component)
            count = at.stop - at.start
        self.write(family, at, self.convert(value, count))

    # `light.color -= 1` gets a view, changes that in place, and only then assigns it. So a field
    # with limits notes what each view held as it was handed out, to put back if that is refused.

    def __get__(self, component: Any, owner: object = None) -> Any:
        if component is None:
            return self
        value = self.value_of(component)
        if self.has_limits and isinstance(value, np.ndarray):
            try:
                component._before[self.index] = value.tobytes()
            except AttributeError:
                component._before = {self.index: value.tobytes()}
        return value

    def __set__(self, component: Any, value: Any) -> None:
        if not hasattr(component, "_family"):
            raise _never_initialised(component)
        if not self.has_limits:
            self.assign(component, value)
            return
        before = getattr(component, "_before", {}).pop(self.index, None)
        try:
            self.assign(component, value)
        except Error:
            if before is not None and isinstance(value, np.ndarray):
                undo_in_place(self.value_of(component), value, before)
            raise


def undo_in_place(present: Array, refused: Array, before: bytes) -> None:
    """If `refused` is a view of all of `present`, give that the bytes that it had `before`."""
    is_whole = refused.shape == present.shape and len(before) == present.nbytes
    if is_whole and present.flags.writeable and np.may_share_memory(present, refused):
        present[...] = np.frombuffer(before, present.dtype).reshape(present.shape)


def _never_initialised(component: object) -> BadTypeError:
    return BadTypeError(
        f"{type(component).__name__} is a ColumnComponent, which has its own __init__. Drop any "
        "@dataclass, or in your __init__ pass the fields on: super().__init__(name=value)."
    )


def extremes(array: Array) -> tuple[Any, ...]:
    """Numbers that are all within some limits only if all of the array is."""
    return tuple(array.flat) if array.size <= 2 else (array.min(), array.max())


class FloatField(Field):
    """A float32. Limits are checked when it is assigned."""

    def __init__(self, default: Any = REQUIRED, low: float | None = None, high: float = np.inf):
        super().__init__(default)
        self.low, self.high = low, high
        self.has_limits = low is not None

    def parse(self, value: Any) -> Array:
        array = super().parse(value)
        if self.low is not None:
            for extreme in extremes(array):
                checks.number(extreme, self.label, self.low, self.high)
        return array

    def convert(self, value: Any, count: int | None = None) -> Any:
        return value if type(value) is float and self.low is None else super().convert(value, count)


class IntField(Field):
    dtype = np.int64
    kinds = "iu"

    def parse(self, value: Any) -> Array:
        if type(value) is int:
            checks.integer(value, self.label, -(2**63), 2**63 - 1)
        array = super().parse(value)
        if array.dtype == np.uint64 and array.size:
            checks.integer(array.max(), self.label, -(2**63), 2**63 - 1)
        return array


class BoolField(Field):
    dtype = np.bool_
    kinds = "b"


class MaskField(Field):
    dtype = np.uint32

    def parse(self, value: Any) -> Array:
        is_several = checks.is_iterable(value) and not isinstance(value, str)
        if not is_several or (isinstance(value, np.ndarray) and not value.ndim):
            return np.array(checks.layer_mask(value, self.label))
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.size:
            for extreme in (value.min(), value.max()):
                checks.layer_mask(extreme, self.label)
            return value.astype(np.uint32)
        return np.array([checks.layer_mask(each, self.label) for each in value], np.uint32)


class VectorField(Field):
    shape: tuple[int, ...] = (3,)
    view: ClassVar[type[Any]] = Vec3

    def __init__(self, default: Any = REQUIRED) -> None:
        super().__init__(default)
        self.is_plain = type(self) in (VectorField, RotationField, ScaleField)
        """Whether any numbers of the right shape will do."""
        self.has_limits = not self.is_plain

    def parse(self, value: Any) -> Array:
        return as_rows(value, self.shape[0], self.label)

    def own(self, value: Any) -> Any:
        if self._is_short_list(value) or (isinstance(value, np.ndarray) and self._fits(value)):
            return np.array(value, np.float32).view(self.view)
        return super().own(value)

    def convert(self, value: Any, count: int | None = None) -> Any:
        return value if self._is_short_list(value) else super().convert(value, count)

    def _is_short_list(self, value: Any) -> bool:
        is_sized = type(value) in (tuple, list) and len(value) == self.shape[0]
        return is_sized and self.is_plain and _NUMBERS.issuperset(map(type, value))

    def _fits(self, array: Array) -> bool:
        return array.shape == self.shape and array.dtype.kind == "f" and self.is_plain

    # A loop over entities spends most of its time in these two, so they call nothing for a handle.

    def __get__(self, component: Any, owner: object = None) -> Any:
        if component is not None and type(slot := component._at) is int and self.is_plain:
            family = component._family
            if row := family.row_of[slot]:
                if family.touch is not None:
                    family.touch[row] = 1
                view = family.views[self.index][row]
                family.lent = view, self, row
                return view
        return Field.__get__(self, component)

    def __set__(self, component: Any, value: Any) -> None:
        try:
            family = component._family
        except AttributeError:
            raise _never_initialised(component) from None
        if type(value) is self.view and self.is_plain and family is not None:
            if type(at := component._at) is not int:
                if value.shape == (at.stop - at.start, *self.shape) and not family.is_excerpt:
                    family.arrays[self.index][family.locate(component)] = value
                    return
            elif row := family.row_of[at]:
                if family.touch is not None:
                    family.touch[row] = 1
                view, field, lent_row = family.lent
                if value is view and field is self and row == lent_row:  # As after `+=`.
                    return
                if value.shape == self.shape:
                    family.arrays[self.index][row] = value
                    return
        Field.__set__(self, component, value)


class RotationField(VectorField):
    shape = (4,)
    view = Quat


class ScaleField(VectorField):
    """Also takes one number for all three axes, or a column (n, 1) of them."""

    def parse(self, value: Any) -> Array:
        array = checks.numbers(value, self.label)
        if array.ndim == 0 or array.shape[1:] == (1,):
            return array * np.ones(3, np.float32)
        return super().parse(value)


class ColorField(VectorField):
    """Linear red, green and blue. Also takes a name or a hex string, or a list of them."""

    def parse(self, value: Any) -> Array:
        if isinstance(value, (list, tuple)) and any(isinstance(each, str) for each in value):
            return np.array([linear_rgba(each, self.label)[:3] for each in value])
        if isinstance(value, str) or checks.numbers(value, self.label).ndim < 2:
            return np.array(linear_rgba(value, self.label)[:3])
        colors = checks.finite_floats(value, self.label, None, 3)
        checks.number(colors.min(initial=0), f"Each part of {self.label}", 0)
        return colors


class ArrayField(Field):
    """A small array of a fixed shape for each entity, zero at first."""

    def __init__(self, dtype: Any, *shape: int) -> None:
        super().__init__(np.zeros(shape, dtype))
        self.dtype, self.shape = dtype, shape
