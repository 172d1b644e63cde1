"""Reading and writing many objects of one class at once.

Each loop over objects is a `map` of built-in functions, which runs no Python for each. A batch
keeps a few long lists and no copy of each object, so the cycle collector has little new to visit.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate, chain, compress, islice, repeat
from operator import attrgetter, is_not, itemgetter, setitem
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.snapshot import shapes
from stepframe.engine.snapshot.pages import Page, copy_sharing
from stepframe.engine.snapshot.shapes import Shape

_own_dict = attrgetter("__dict__")
_shape_of_array = attrgetter("shape")
_dtype_of_array = attrgetter("dtype")
_is_writeable = attrgetter("flags.writeable")


class Attributes(NamedTuple):
    """Of objects that have attributes of the same names."""

    kind: type
    targets: list[Any]
    names: list[str]
    columns: list[list[Any]]
    """For each name, its value on each target."""

    def each(self) -> Iterator[dict[str, Any]]:
        rows = zip(*self.columns, strict=True) if self.names else repeat((), len(self.targets))
        return map(dict, map(zip, repeat(self.names), rows))

    def put_back(self) -> None:
        kind = self.kind
        if list(map(type, self.targets)).count(kind) != len(self.targets):
            _run(map(put_class, self.targets, repeat(kind)))
        slots = shapes.slots_of(kind)
        dicts = _dicts_of(kind, self.targets)
        in_dict = [name for name in self.names if name not in slots] if slots else self.names
        is_alike = len(in_dict) + len(slots) == len(self.names) and _have_keys(dicts, in_dict)
        if not is_alike:
            _run(map(shapes.put_attributes, self.targets, self.each()))
            return
        for name, column in zip(self.names, self.columns, strict=True):
            if name in slots:
                _run(map(slots[name].__set__, self.targets, column))
            else:
                _run(map(setitem, dicts, repeat(name), column))


def put_class(target: Any, kind: type) -> None:
    """For an object that keeps its state by assigning to its `__class__`."""
    if type(target) is not kind:
        object.__setattr__(target, "__class__", kind)


def take_attributes(kind: type, targets: list[Any], *, as_summed: bool = False) -> list[Attributes]:
    """One batch, unless the targets differ in their attributes' names or in the order of those.

    For a checksum the order does not count, and nor does `shapes.TYPING_NOTE`.
    """
    slots = shapes.slots_of(kind)
    if not slots and not kind.__dictoffset__:
        return []
    dicts = _dicts_of(kind, targets)
    names = list(dicts[0]) if dicts else []
    if _have_keys(dicts, names) and not (as_summed and shapes.TYPING_NOTE in names):
        columns = [list(map(itemgetter(name), dicts)) for name in names]
        try:
            columns += [list(map(member.__get__, targets)) for member in slots.values()]
        except AttributeError:  # An empty slot.
            pass
        else:
            return [Attributes(kind, targets, [*names, *slots], columns)]
    found = list(map(shapes.take_attributes, targets))
    keys = (sorted(each.keys() - {shapes.TYPING_NOTE}) if as_summed else each for each in found)
    batches = []
    for key, places in _places_by(map(tuple, keys)).items():
        columns = [[found[place][name] for place in places] for name in key]
        batches.append(Attributes(kind, picked(targets, places), list(key), columns))
    return batches


def _dicts_of(kind: Any, targets: list[Any]) -> list[dict[str, Any]]:
    if not kind.__dictoffset__:
        return []
    if kind.__getattribute__ is object.__getattribute__:
        return list(map(_own_dict, targets))
    return list(map(object.__getattribute__, targets, repeat("__dict__")))


def _have_keys(dicts: list[dict[str, Any]], names: list[str]) -> bool:
    """Whether each has just these, in this order."""
    if list(map(len, dicts)).count(len(names)) != len(dicts):
        return False
    return list(chain.from_iterable(dicts)) == names * len(dicts)


class Contents(NamedTuple):
    """Of containers, and whatever else has a `Shape`."""

    targets: list[Any]
    shape: Shape
    lengths: list[int]
    items: list[Any]
    """Those of every target, end to end."""

    def each(self) -> Iterator[list[Any]]:
        ends = list(accumulate(self.lengths))
        return map(self.items.__getitem__, map(slice, chain((0,), ends), ends))

    def put_back(self) -> None:
        kind = type(self.targets[0])
        if kind is list:
            now = take_contents(kind, self.shape, self.targets)
            if now.lengths != self.lengths or any(map(is_not, now.items, self.items)):
                _run(map(setitem, self.targets, repeat(slice(None)), self.each()))
        elif kind is dict:
            pairs = zip(self.items[::2], self.items[1::2], strict=True)
            sizes = [length // 2 for length in self.lengths]
            _run(map(dict.clear, self.targets))
            _run(map(dict.update, self.targets, map(islice, repeat(pairs), sizes)))
        else:
            _run(map(self.shape.put, self.targets, self.each()))


def take_contents(kind: type, shape: Shape, targets: list[Any]) -> Contents:
    if kind is dict:
        keys = list(chain.from_iterable(targets))
        items = keys * 2
        items[::2] = keys
        items[1::2] = chain.from_iterable(map(dict.values, targets))
        return Contents(targets, shape, [2 * size for size in map(len, targets)], items)
    parts = targets if kind is list or kind is set else list(map(shape.take, targets))
    return Contents(targets, shape, *end_to_end(parts))


def end_to_end(parts: list[Any]) -> tuple[list[int], list[Any]]:
    """The length of each collection, and the members of all."""
    items: list[Any] = []
    _run(map(items.extend, parts))
    return list(map(len, parts)), items


def columns_of(lengths: list[int], items: list[Any], *, are_pairs: bool) -> list[list[Any]]:
    """`items` in lists that are likely to hold one class each, which is the quick case."""
    width = lengths[0]
    if 0 < width < len(lengths) and lengths.count(width) == len(lengths):
        return [items[place::width] for place in range(width)]
    return [items[::2], items[1::2]] if are_pairs else [items]


class SmallArrays(NamedTuple):
    """Of one shape and dtype, such as every `Vec3`."""

    targets: list[Any]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    content: bytes

    def each(self) -> Iterator[list[Any]]:
        stacked = self._stacked()
        return ([stacked[place, ...]] for place in range(len(stacked)))

    def put_back(self) -> None:
        targets = self.targets
        if list(map(_shape_of_array, targets)).count(self.shape) != len(targets):
            _run(map(shapes.put_array, targets, self.each()))
        elif bytes_of(targets) != self.content:
            writeable = list(map(_is_writeable, targets))
            rows = compress(self._stacked(), writeable)
            _run(map(np.ndarray.__setitem__, compress(targets, writeable), repeat(...), rows))

    def _stacked(self) -> Array:
        return np.ndarray((len(self.targets), *self.shape), self.dtype, self.content)


class LargeArrays(NamedTuple):
    """Of one shape and dtype, in pages that other snapshots may share."""

    targets: list[Any]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    copies: list[list[Page]]

    def each(self) -> Iterator[list[Any]]:
        return ([self._joined(pages)] for pages in self.copies)

    def put_back(self) -> None:
        for target, pages in zip(self.targets, self.copies, strict=True):
            if target.shape != self.shape or copy_sharing(target, pages) != pages:
                shapes.put_array(target, [self._joined(pages)])

    def _joined(self, pages: list[Page]) -> Array:
        return np.ndarray(self.shape, self.dtype, b"".join([page.content for page in pages]))


def places_by_layout(arrays: list[Array]) -> dict[Any, Any]:
    """The places of the arrays of each shape and dtype, in order of first use."""
    extents, dtypes = list(map(_shape_of_array, arrays)), list(map(_dtype_of_array, arrays))
    if extents.count(extents[0]) == dtypes.count(dtypes[0]) == len(arrays):
        return {(extents[0], dtypes[0]): range(len(arrays))}
    return _places_by(zip(extents, dtypes, strict=True))


def picked(values: list[Any], places: Any) -> list[Any]:
    """`places` are ascending."""
    return values if len(places) == len(values) else list(map(values.__getitem__, places))


def bytes_of(arrays: list[Array]) -> bytes:
    return b"".join(map(np.ndarray.tobytes, arrays))


def _places_by(keys: Iterable[Hashable]) -> dict[Any, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


def _run(calls: Iterable[object]) -> None:
    """Make the calls of a `map`, and keep no result."""
    deque(calls, maxlen=0)
