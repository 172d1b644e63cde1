"""Capturing a game's own objects: each one that can change, with a shallow copy of its state.

They are put back in place, so what the game holds stays valid, and so do sharing and cycles. The
walk takes all the waiting objects of one class at a time, as a batch.
"""

from collections import defaultdict
from collections.abc import Collection
from itertools import repeat
from typing import Any, NoReturn

import numpy as np

from stepframe.engine.arrays import Longs
from stepframe.engine.snapshot import batches, shapes
from stepframe.engine.snapshot.batches import Attributes, Contents, LargeArrays, SmallArrays
from stepframe.engine.snapshot.objects import (
    FaultError,
    Kept,
    Way,
    check_batch,
    explain,
    shape_for,
    way_of,
)
from stepframe.engine.snapshot.pages import LARGE, Pages
from stepframe.engine.snapshot.shapes import ATOMS

_FEWEST_FOR_A_BATCH = 6


class Objects:
    """`known` names the world and its parts by their ids. They are captured in other ways."""

    def __init__(self, known: dict[int, str]) -> None:
        self.known = known
        self.alone: list[tuple[Any, type, dict[str, Any]]] = []
        """Objects with too few of their class for a batch to pay, with their attributes."""
        self.attributes: list[Attributes] = []
        self.contents: list[Contents | SmallArrays | LargeArrays] = []
        self._singles: list[object] = []
        self._components: list[tuple[list[Any], Longs]] = []

    def add(self, root: object) -> None:
        """Have `take` capture everything that can be reached from `root`."""
        self._singles.append(root)

    def add_components(self, components: list[Any], entities: Longs) -> None:
        """As `add` for each. Errors name its entity."""
        self._components.append((components, entities))

    def take(self, pages: Pages) -> None:
        """Once every root has been added. `pages` has the world's latest copies of arrays."""
        walk = _Walk(self, pages)
        walk.meet(self._singles)
        for components, _ in self._components:
            walk.meet(components)
        try:
            walk.finish()
        except FaultError:
            self.explain_fault()

    def explain_fault(self) -> NoReturn:
        roots = [
            pair
            for components, entities in self._components
            for pair in zip(components, entities.tolist(), strict=True)
        ]
        explain([*roots, *zip(self._singles, repeat(0))], self.known)

    def put_back(self, pages: Pages) -> None:
        # Attributes come first, since the hash of a key may depend on them.
        for target, kind, found in self.alone:
            batches.put_class(target, kind)
            shapes.put_attributes(target, found)
        for attributes in self.attributes:
            attributes.put_back()
        for batch in self.contents:
            batch.put_back()
            if isinstance(batch, LargeArrays):
                for target, copy in zip(batch.targets, batch.copies, strict=True):
                    pages.expect(id(target), copy)

    def one_by_one(self) -> dict[int, Kept]:
        """What was captured of each object, by its id."""
        kept = {
            id(target): Kept(target, shapes.PLAIN, [], found) for target, _, found in self.alone
        }
        for batch in self.contents:
            shape = shape_for(type(batch.targets[0]))
            for target, items in zip(batch.targets, batch.each(), strict=True):
                kept[id(target)] = Kept(target, shape, items, {})
        for attributes in self.attributes:
            for target, found in zip(attributes.targets, attributes.each(), strict=True):
                if id(target) in kept:
                    kept[id(target)].attributes.update(found)
                else:
                    kept[id(target)] = Kept(target, shapes.PLAIN, [], found)
        return kept


class _Walk:
    def __init__(self, objects: Objects, pages: Pages) -> None:
        self._objects, self._pages = objects, pages
        self._waiting: defaultdict[type, list[Any]] = defaultdict(list)
        self._seen: dict[type, set[int]] = {}
        """Ids, by class. The batches keep each of these objects alive, so none is used again."""
        pages.begin()

    def meet(self, values: Collection[Any]) -> None:
        found = set(map(type, values))
        if found <= ATOMS:
            return
        waiting = self._waiting
        if len(found) == 1:
            waiting[found.pop()] += values
            return
        for value in values:
            if type(value) not in ATOMS:
                waiting[type(value)].append(value)

    def finish(self) -> None:
        waiting = self._waiting
        while waiting:
            kind = next(iter(waiting))
            values, way = waiting.pop(kind), way_of(kind)
            if way is Way.PLAIN and len(values) < _FEWEST_FOR_A_BATCH:
                self._take_alone(kind, values)
            elif way is not Way.CONSTANT and (values := self._unseen(kind, values)):
                check_batch(kind, values)
                self._take(kind, way, values)

    def _unseen(self, kind: type, values: list[Any]) -> list[Any]:
        ids, seen = set(map(id, values)), self._seen.get(kind)
        if seen is None and len(ids) == len(values) and ids.isdisjoint(self._objects.known):
            self._seen[kind] = ids
            return values
        seen = self._seen.setdefault(kind, set())
        seen.update(self._objects.known)
        if len(ids) < len(values) or not seen.isdisjoint(ids):
            by_id = dict(zip(map(id, values), values, strict=True))
            values = [value for key, value in by_id.items() if key not in seen]
        seen |= ids
        return values

    def _take_alone(self, kind: type, values: list[Any]) -> None:
        seen, waiting = self._seen.setdefault(kind, set()), self._waiting
        for value in values:
            if id(value) in seen or id(value) in self._objects.known:
                continue
            seen.add(id(value))
            attributes = shapes.take_attributes(value)
            self._objects.alone.append((value, kind, attributes))
            for held in attributes.values():
                if type(held) not in ATOMS:
                    waiting[type(held)].append(held)

    def _take(self, kind: type, way: str, values: list[Any]) -> None:
        if way is Way.SEQUENCE:
            for column in batches.columns_of(*batches.end_to_end(values), are_pairs=False):
                self.meet(column)
            return
        if way is Way.COMPONENT and not (values := [it for it in values if it._family is None]):
            return
        found = batches.take_attributes(kind, values)
        shape = shape_for(kind)
        if way is Way.ARRAY:
            self._take_arrays(values)
        elif way is Way.SHAPED:
            self._take_contents(batches.take_contents(kind, shape, values))
        elif not found:  # It has no state, but a save must still list it.
            found = [Attributes(kind, values, [], [])]
        self._objects.attributes += found
        for batch in found:
            for column in batch.columns:
                self.meet(column)

    def _take_contents(self, batch: Contents) -> None:
        self._objects.contents.append(batch)
        first = batch.targets[0]
        if not isinstance(first, np.random.Generator):  # Its items are copies that nothing holds.
            are_pairs = isinstance(first, dict)
            for column in batches.columns_of(batch.lengths, batch.items, are_pairs=are_pairs):
                self.meet(column)

    def _take_arrays(self, arrays: list[Any]) -> None:
        contents = self._objects.contents
        for layout, places in batches.places_by_layout(arrays).items():
            alike = batches.picked(arrays, places)
            shape, dtype = layout
            if alike[0].nbytes < LARGE:
                contents.append(SmallArrays(alike, shape, dtype, batches.bytes_of(alike)))
            else:
                copies = list(map(self._pages.copy, map(id, alike), alike))
                contents.append(LargeArrays(alike, shape, dtype, copies))
