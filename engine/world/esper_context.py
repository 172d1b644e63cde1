"""One world's esper context. This is the only module that uses esper's private names.

The context is made of containers that note what esper's own functions do to them, so catching up
costs as much as the changes did, however many entities there are. It is in esper's table of
contexts only while it is active, so nothing global keeps a dropped world alive.
"""

import itertools
from collections.abc import Iterable
from typing import Any

import esper

from stepframe.engine.world.handlers import HandlerRegistry

Record = dict[type, Any]
"""An entity's components, by type. It is replaced and never edited, so snapshots can share it."""
Changes = dict[int, tuple[Record, Record] | None]
"""Entities that esper's functions changed, each with its record and a copy, or None if new."""

_names = (f"stepframe-{number}" for number in itertools.count(1))
_private: Any = esper


class Counter:
    """The next entity id, in a form that can be read and set."""

    def __init__(self) -> None:
        self.next = 1

    def __next__(self) -> int:
        self.next += 1
        return self.next - 1


class _Records(dict[int, Record]):
    __slots__ = ("changes", "counter")
    changes: Changes
    counter: Counter

    def note(self, entity: int) -> None:
        """esper calls a container before it edits the record, so this sees the old one."""
        if entity not in self.changes:
            record = self.get(entity)
            self.changes[entity] = None if record is None else (record, dict(record))

    def __setitem__(self, entity: int, record: Record) -> None:
        self.note(entity)
        super().__setitem__(entity, record)

    def __delitem__(self, entity: int) -> None:
        self.note(entity)
        super().__delitem__(entity)

    def clear(self) -> None:
        for entity in self:
            self.note(entity)
        super().clear()
        _private._entity_count = self.counter  # clear_database has just put in a new one.


class _Members(set[int]):
    __slots__ = ("records",)
    records: _Records

    def add(self, entity: int) -> None:
        self.records.note(entity)
        super().add(entity)

    def discard(self, entity: object) -> None:
        if isinstance(entity, int) or entity in self:
            self.records.note(entity)  # type: ignore[arg-type]
        super().discard(entity)


class _Index(dict[type, _Members]):
    __slots__ = ("records",)
    records: _Records

    def __setitem__(self, kind: type, entities: Iterable[int]) -> None:
        members = _Members(entities)
        members.records = self.records
        super().__setitem__(kind, members)


class _Doomed(set[int]):
    __slots__ = ("records",)
    records: _Records

    def add(self, entity: int) -> None:
        # An id that is gone already would make every later esper.process() raise.
        if entity in self.records:
            self.records.note(entity)
            super().add(entity)


class EsperContext:
    """Its methods change esper's state without being noted as changes."""

    def __init__(self) -> None:
        self.name = next(_names)
        self.counter = Counter()
        self.changes: Changes = {}
        self.records, self.index, self.doomed = _Records(), _Index(), _Doomed()
        self.records.changes, self.records.counter = self.changes, self.counter
        self.index.records = self.doomed.records = self.records
        self.processors: dict[type, esper.Processor] = {}
        """What `esper.get_processor` finds."""
        self.added: list[esper.Processor] = []
        """What `esper.add_processor` was given, in the order that `esper.process` runs them."""
        self.handlers = HandlerRegistry()
        self._caches: tuple[dict[Any, Any], dict[Any, Any]] = {}, {}
        self._saved: tuple[Any, ...] = (
            *(self.counter, self.index, self.records, self.doomed, *self._caches),
            *(self.added, self.processors, False, {}, self.handlers),
        )
        self._outer: list[str] = []

    def enter(self) -> None:
        if not self._outer:
            _private._context_map[self.name] = self._saved
        self._outer.append(esper.current_world)
        esper.switch_world(self.name)

    def leave(self) -> None:
        esper.switch_world(self._outer.pop())
        if not self._outer:
            self._saved = _private._context_map.pop(self.name)

    def use_added(self, processors: list[esper.Processor]) -> None:
        for processor in self.added:
            self.processors.pop(type(processor), None)
        self.added[:] = processors
        self.processors.update((type(processor), processor) for processor in processors)

    def create(self, entity: int, record: Record) -> None:
        dict.__setitem__(self.records, entity, record)
        for kind in record:
            set.add(self._members(kind), entity)
        self._drop_caches()

    def create_many(
        self, entities: list[int], records: list[Record], kinds: Iterable[type]
    ) -> None:
        dict.update(self.records, zip(entities, records, strict=True))
        for kind in kinds:
            self._members(kind).update(entities)
        self._drop_caches()

    def delete(self, entity: int) -> Record:
        record = self.records.pop(entity)
        for kind in record:
            self._unlist(entity, kind)
        self._drop_caches()
        return record

    def delete_many(self, entities: list[int], kinds: Iterable[type]) -> list[Record]:
        """The entities all have exactly these `kinds`."""
        records = list(map(self.records.pop, entities))
        for kind in kinds:
            members = self.index[kind]
            members.difference_update(entities)
            if not members:
                del self.index[kind]
        self._drop_caches()
        return records

    def put(self, entity: int, kind: type, component: object) -> None:
        dict.__setitem__(self.records, entity, self.records[entity] | {kind: component})
        set.add(self._members(kind), entity)
        self._drop_caches()

    def take(self, entity: int, kind: type) -> Any:
        self._unlist(entity, kind)
        self._drop_caches()
        record = self.records[entity].copy()
        dict.__setitem__(self.records, entity, record)
        return record.pop(kind)

    def forget_entities(self) -> None:
        dict.clear(self.records)
        for container in (self.index, self.doomed, self.changes):
            container.clear()
        self._drop_caches()

    def undo_changes(self) -> list[tuple[int, Record | None]]:
        """Put back what esper's functions changed, and return what they had made of each entity.

        None stands for a deleted entity, or for an id that `add_component` was wrongly given.
        """
        wanted = []
        for entity, before in self.changes.items():
            after = self.records.pop(entity, None)
            after = None if after is None else after.copy()
            wanted.append((entity, None if entity in self.doomed else after))
            # A failed add_component leaves the id in the index and nowhere else.
            for kind in list(self.index) if after is None and before is None else after or ():
                self._unlist(entity, kind)
            if before is not None:
                record, content = before
                record.clear()
                record.update(content)
                self.create(entity, record)
        self.changes.clear()
        self.doomed.clear()
        self._drop_caches()
        return wanted

    def _members(self, kind: type) -> _Members:
        if kind not in self.index:
            self.index[kind] = ()
        return self.index[kind]

    def _unlist(self, entity: int, kind: type) -> None:
        members = self.index.get(kind)
        if members is not None:
            set.discard(members, entity)
            if not members:
                del self.index[kind]

    def _drop_caches(self) -> None:
        one, several = self._caches
        one.clear()
        several.clear()
