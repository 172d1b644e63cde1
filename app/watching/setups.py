"""Carrying an edit of `setup` to a world that has long since run it.

Two spare worlds show what the old `setup` made and what the new one makes. Where they differ, the
running world gets the new value. All else stays as play has left it.
"""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from stepframe.engine.snapshot import shapes
from stepframe.engine.snapshot.assets import may_change
from stepframe.engine.snapshot.capture import Objects
from stepframe.engine.snapshot.encoding import Digester, digest
from stepframe.engine.snapshot.objects import Place, Transient, Way, way_of
from stepframe.engine.snapshot.pages import Pages
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.world.revising import held_by
from stepframe.engine.world.world import World

Change = Callable[[], object]


class OutOfReachError(Exception):
    """The difference cannot be carried over. Its message ends the sentence "setup now ..."."""


def changes_between(old: World, new: World, live: World) -> list[Change]:
    """What would give `live` the edit. It has not been changed yet."""
    if old.checksum() == new.checksum():
        return []
    before, after = old._saving().summary(), new._saving().summary()
    # Components hold entities as plain numbers, so none may have another number than it had.
    if _cast(before) != _cast(after):
        raise OutOfReachError("spawns other entities")
    same = set(map(digest, before["groups"]))
    groups = (group for group in after["groups"] if digest(group) not in same or _refers(group))
    comparer = _Comparer(old, new)
    changes = list(comparer.resources(live))
    for entity in (each for group in groups for each in group["entities"].tolist()):
        if live.exists(entity):
            changes += comparer.components(entity, live)
    return changes


def changes_of_processor(old: object, new: object, live: object) -> list[Change]:
    """`old` and `new` are those that were given to the `Game`, of which `live` is a copy."""
    return list(_Comparer().attributes(old, copy.deepcopy(new), live))


def _cast(summary: dict[str, Any]) -> object:
    """Each entity, with its parent and any name."""
    pairs = (
        zip(g["entities"].tolist(), g["parents"].tolist(), strict=True) for g in summary["groups"]
    )
    return sorted(pair for group in pairs for pair in group), summary["names"]


def _refers(group: dict[str, Any]) -> bool:
    """Whether it has plain components, whose attributes are elsewhere in the document."""
    return any("each" in component for component in group["components"])


class _Printer(Digester):
    """It notes whether a value is tied to its own world, and so cannot go to another."""

    is_tied = False

    def value(self, value: Any, place: Place) -> Any:
        is_handle = isinstance(value, ColumnComponent) and value._family is not None
        self.is_tied |= is_handle or id(value) in self._parts
        return super().value(value, place)

    def asset(self, asset: Any, place: Place) -> Any:
        self.is_tied |= _holds_what_may_change(asset)
        return super().asset(asset, place)


def _holds_what_may_change(value: object) -> bool:
    """A render target or a dynamic mesh is shared with whatever else draws into it."""
    return may_change(value) or any(map(_holds_what_may_change, held_by(value)))


class _Comparer:
    def __init__(self, *worlds: World) -> None:
        self._worlds = worlds
        self._known = {
            id(part): name
            for world in worlds
            for name, part in world._saving()._engine_objects().items()
        }

    def resources(self, live: World) -> Iterator[Change]:
        before, after = (world._resources for world in self._worlds)
        for kind in before.keys() - after.keys():
            if live.has_resource(kind):
                yield partial(live.remove_resource, kind)
        for kind, value in after.items():
            if issubclass(kind, Transient):
                if not live.has_resource(kind):
                    yield partial(live.set_resource, value)
            elif kind in before and live.has_resource(kind) and _has_only_attributes(value):
                yield from self.attributes(before[kind], value, live.resource(kind))
            elif self._differs(before.get(kind), value):
                yield partial(live.set_resource, value)

    def components(self, entity: int, live: World) -> Iterator[Change]:
        before, after = (world.components(entity) for world in self._worlds)
        present = live.components(entity)
        for kind in (before.keys() - after.keys()) & present.keys():
            yield partial(live.remove, entity, kind)
        for kind, value in after.items():
            if kind in before and kind not in present:  # The game has taken it off.
                continue
            if isinstance(value, ColumnComponent):
                yield from self._columns(before.get(kind), value, entity, live)
            elif kind in before and _has_only_attributes(value):
                yield from self.attributes(before[kind], value, present[kind])
            elif self._differs(before.get(kind), value):
                yield partial(live.add, entity, value)

    def attributes(self, old: object, new: object, live: object) -> Iterator[Change]:
        before = shapes.take_attributes(old)
        for name, value in shapes.take_attributes(new).items():
            if name not in before or self._differs(before[name], value):
                # An engine's component notices an assignment to a public field, and acts on it.
                assign = object.__setattr__ if name.startswith("_") else setattr
                yield partial(assign, live, name, value)

    def _columns(self, old: Any, new: Any, entity: int, live: World) -> Iterator[Change]:
        loose = copy.copy(new)
        values = {field.name: field.value_of(loose) for field in loose._fields}
        before = None if old is None else copy.copy(old)
        edited = [
            field.name
            for field in loose._fields
            if before is None or self._differs(field.value_of(before), values[field.name])
        ]
        if old is None or any(name.startswith("_") for name in edited):
            yield partial(live.add, entity, loose)
        else:
            held = live.get(entity, type(new))
            yield from (partial(setattr, held, name, values[name]) for name in edited)

    def _differs(self, old: object, new: object) -> bool:
        if old is new or (type(old) in shapes.ATOMS and type(new) in shapes.ATOMS):
            return old is not new and repr(old) != repr(new)
        (before, _), (after, is_tied) = self._print(old), self._print(new)
        if before != after and is_tied:
            raise OutOfReachError(f"gives another {type(new).__name__}, which is tied to its world")
        return before != after

    def _print(self, value: object) -> tuple[str, bool]:
        objects = Objects(self._known)
        objects.add(value)
        objects.take(Pages())
        printer = _Printer(objects)
        return digest([printer.root(value), printer.objects()]), printer.is_tied


def _has_only_attributes(value: object) -> bool:
    return way_of(type(value)) is Way.PLAIN and not shapes.is_frozen(type(value))
