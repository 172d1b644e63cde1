"""The checksum of scheme 2, which reads a game's objects a column at a time.

It tells apart the same states as the document of a `PlayDigester`, which can then say where they
differ. Every choice here that changes what is hashed goes by values and classes, and never by
addresses. Arrays, tuples and frozen dataclasses count by value. Any other object gets a number when
it is first met, so that sharing counts and cycles end.
"""

import hashlib
import json
import marshal
from collections import defaultdict
from itertools import chain, compress, count, repeat
from operator import attrgetter, eq, ne
from typing import Any

import numpy as np

from stepframe.engine.snapshot import batches, shapes
from stepframe.engine.snapshot.capture import Objects
from stepframe.engine.snapshot.encoding import digest, name_of_dtype
from stepframe.engine.snapshot.looks import PlayDigester, digest_for_play
from stepframe.engine.snapshot.names import Registry
from stepframe.engine.snapshot.objects import (
    Kept,
    Place,
    Way,
    check_batch,
    look_at,
    shape_for,
    way_of,
)
from stepframe.engine.snapshot.pages import LARGE, Page, Pages
from stepframe.engine.value import Immutable

_MARSHAL = 2
"""The last version of marshal's format that shows neither sharing nor the interning of strings. It
is little-endian everywhere, and is written thirty times quicker than a float's digits."""
_PLAIN = shapes.ATOMS | {bytes}
_LARGE_COLUMN = 16 * LARGE
_DEEP = 8
"""From this depth of values within values, each is followed alone. A cycle among them then ends in
a RecursionError, and not in columns that grow without limit."""


class Summer(PlayDigester):
    """Parts describe themselves to it as to any encoder, but it reads the living objects."""

    keeps_details = False

    def __init__(self, objects: Objects, types: Registry, pages: Pages) -> None:
        super().__init__(objects, types)
        self._pages = pages
        self._hash = hashlib.sha256()
        self._roots: list[Any] = []
        self._waiting: defaultdict[type, list[Any]] = defaultdict(list)
        self._numbers = {key: -number for number, key in enumerate(objects.known, 1)}
        self._next_number = 0
        self._alive: list[object] = []
        """Whatever has a number, so that its id is not used again."""
        self._sort_keys: dict[int, str] = {}
        pages.begin()

    def root(self, value: object) -> Any:
        self._roots.append(value)
        return len(self._roots)

    def components(self, kind: type, components: list[Any], entities: Any) -> Any:
        self._column(components, 0)

    def shared(self, values: list[Any], place: Place) -> Any:
        self._column(values, 0)

    def objects(self) -> Any:
        self._column(self._roots, 0)
        while self._waiting:
            kind = next(iter(self._waiting))
            self._state(kind, self._waiting.pop(kind), 0)
        return self._hash.hexdigest()

    def _look_at(self, value: Any) -> Kept | None:
        return look_at(value)

    def _write(self, *data: Any) -> None:
        self._hash.update(marshal.dumps(data, _MARSHAL))

    def _column(self, values: list[Any], depth: int) -> None:
        found = set(map(type, values))
        if found <= _PLAIN:
            if float in found and any(map(ne, values, values)):
                # A NaN's sign depends on the processor, and a save does not keep it.
                values = [value if value == value else ... for value in values]
            self._write("plain", values)
        elif len(found) == 1:
            self._alike(_sort_of(found.pop()), values, depth)
        else:
            self._mixed(values, depth)

    def _mixed(self, values: list[Any], depth: int) -> None:
        """Which sort each value is of, and then the values of each sort."""
        classes = list(map(type, values))
        sort_of = {kind: _sort_of(kind) for kind in dict.fromkeys(classes)}
        sorts = list(dict.fromkeys(sort_of.values()))
        if len(sorts) == 1:
            self._alike(sorts[0], values, depth)
            return
        tag_of = {kind: sorts.index(sort) for kind, sort in sort_of.items()}
        tags = list(map(tag_of.__getitem__, classes))
        self._write("mixed", tags)
        parts: list[list[Any]] = [[] for _ in sorts]
        for tag, value in zip(tags, values, strict=True):
            parts[tag].append(value)
        for sort, part in zip(sorts, parts, strict=True):
            self._alike(sort, part, depth)

    def _alike(self, sort: Any, values: list[Any], depth: int) -> None:
        if sort is _PLAIN:
            self._column(values, depth)
        elif sort is Way.CONSTANT:
            self._constants(values)
        elif way_of(sort) is Way.COMPONENT:
            self._column_components(sort, values)
        elif not _counts_by_value(sort):
            self._refer_to(sort, values)
        elif depth < _DEEP:
            self._state(sort, values, depth + 1)
        else:
            for value in values:
                self._state(sort, [value], depth + 1)

    def _constants(self, values: list[Any]) -> None:
        ids = list(map(id, values))
        tokens = {
            key: self._token(each) for key, each in dict(zip(ids, values, strict=True)).items()
        }
        self._write("constants", list(map(tokens.__getitem__, ids)))

    def _token(self, constant: Any) -> Any:
        if isinstance(constant, np.generic):
            return name_of_dtype(constant.dtype), constant.tobytes()
        if isinstance(constant, Immutable):
            return self.name_of(type(constant)), digest_for_play(constant)
        return json.dumps(self.value(constant, (object, None, 0)))

    def _column_components(self, kind: type, values: list[Any]) -> None:
        check_batch(kind, values)
        entities = [None if each._family is None else each._entity for each in values]
        self._write("components", self.name_of(kind), entities)
        if None in entities:
            self._refer_to(kind, [each for each in values if each._family is None])

    def _refer_to(self, kind: type, values: list[Any]) -> None:
        first, known = self._next_number, len(self._numbers)
        numbers = list(map(self._numbers.setdefault, map(id, values), count(first)))
        self._next_number += len(values)
        self._alive.append(values)
        if len(self._numbers) - known == len(values):
            self._write("new", self.name_of(kind), len(values))
            self._waiting[kind] += values
            return
        self._write("met", self.name_of(kind), numbers)
        if len(self._numbers) > known:
            self._waiting[kind] += compress(values, map(eq, numbers, count(first)))

    def _state(self, kind: Any, values: list[Any], depth: int) -> None:
        """Hash what is in these instances of one class."""
        check_batch(kind, values)
        way = way_of(kind)
        self._write("state", self.name_of(kind), len(values))
        if way is Way.COMPONENT:
            for field in sorted(kind._fields, key=attrgetter("name")):
                self._write(field.name)
                self._column([each._at[field.index] for each in values], depth)
            return
        if way is Way.ARRAY:
            self._arrays(values)
        elif issubclass(kind, np.random.Generator):
            self._write([digest(shape_for(kind).take(each)) for each in values])
        elif issubclass(kind, (set, frozenset)):
            self._items(*batches.end_to_end(self._sorted_sets(values)), kind, depth)
        elif way is Way.SEQUENCE:
            self._items(*batches.end_to_end(values), kind, depth)
        elif (shape := shape_for(kind)) is not shapes.PLAIN:
            contents = batches.take_contents(kind, shape, values)
            self._items(contents.lengths, contents.items, kind, depth)
        if way is not Way.SEQUENCE:
            self._attributes(kind, values, depth)

    def _items(self, lengths: list[int], items: list[Any], kind: type, depth: int) -> None:
        self._write("lengths", lengths)
        for column in batches.columns_of(lengths, items, are_pairs=issubclass(kind, dict)):
            self._column(column, depth)

    def _attributes(self, kind: type, values: list[Any], depth: int) -> None:
        found = batches.take_attributes(kind, values, as_summed=True)
        if len(found) > 1:
            batch_of: dict[int, int] = {}
            for number, batch in enumerate(found):
                batch_of.update(zip(map(id, batch.targets), repeat(number)))
            self._write("layouts", list(map(batch_of.__getitem__, map(id, values))))
        for batch in found:
            columns = dict(zip(batch.names, batch.columns, strict=True))
            for name in sorted(columns):
                self._write(str.__str__(name))  # marshal refuses a subclass, such as a StrEnum.
                self._column(columns[name], depth)

    def _arrays(self, arrays: list[Any]) -> None:
        for (shape, dtype), places in batches.places_by_layout(arrays).items():
            alike = batches.picked(arrays, places)
            self._write(name_of_dtype(dtype), shape, places if alike is not arrays else None)
            if alike[0].nbytes < LARGE:
                self._hash.update(batches.bytes_of(alike))
            else:
                pages = chain.from_iterable(map(self._pages.copy, map(id, alike), alike))
                self._hash.update(b"".join(map(Page.digest, pages)))

    def _sorted_sets(self, sets: list[Any]) -> list[list[Any]]:
        """A set's own order depends on addresses and on PYTHONHASHSEED."""
        members = list(chain.from_iterable(sets))
        found = set(map(type, members))
        if found == {tuple}:  # Such as the cells of a grid.
            found = set(map(type, chain.from_iterable(members)))
        if found <= {int} or found <= {str}:
            return list(map(sorted, sets))
        self._alive.append(members)
        return [sorted(each, key=self._remembered_sort_key) for each in sets]

    def _remembered_sort_key(self, member: Any) -> str:
        if id(member) not in self._sort_keys:
            self._sort_keys[id(member)] = self._sort_key(member)
        return self._sort_keys[id(member)]


def _sort_of(kind: type) -> Any:
    """Constants are one sort, since a `Path` or a numpy integer has another class on Windows."""
    if kind in _PLAIN:
        return _PLAIN
    return Way.CONSTANT if way_of(kind) is Way.CONSTANT else kind


def _counts_by_value(kind: type) -> bool:
    """Constants that a game shares are separate objects after a load, which must not show."""
    return way_of(kind) in (Way.SEQUENCE, Way.ARRAY) or shapes.is_frozen(kind)


def total(document: dict[str, Any], pages: Pages) -> str:
    """The checksum of a `Summer`'s document. `pages` has the large arrays of the previous one."""
    summed, numbers = hashlib.sha256(), count()
    pages.begin()

    def take_in(array: Any) -> Any:
        if array.nbytes < _LARGE_COLUMN:
            summed.update(array.tobytes())
        else:
            summed.update(b"".join(map(Page.digest, pages.copy(next(numbers), array))))
        return f"{name_of_dtype(array.dtype)}{array.shape}"

    summed.update(json.dumps(document, default=take_in, check_circular=False).encode())
    return summed.hexdigest()[:32]
