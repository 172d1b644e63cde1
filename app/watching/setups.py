"""Carrying an edit of `setup` to a world that has long since run it.

Two spare worlds show what the old `setup` made and what the new one makes. Where they differ, the
running world gets the new value. All else stays as play has left it.
"""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from stepframe.engine.snapshot import shapes
from stepframe.engine.snapshot.assets import may_change
from stepframe.engine.snapshot.capture import Objects
from stepframe.engine.snapshot.encoding import Digester, digest, digest_of_asset
from stepframe.engine.snapshot.objects import Place, Transient, Way, way_of
from stepframe.engine.snapshot.pages import Pages
from stepframe.engine.snapshot.snapshot import Document
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.value import Immutable
from stepframe.engine.world.revising import held_by
from stepframe.engine.world.world import World

Change = Callable[[], object]


class OutOfReachError(Exception):
    """The difference cannot be carried over. Its message ends the sentence "setup now ..."."""


def changes_between(old: World, new: World, live: World) -> list[Change]:
    """What would give `live` the edit. It has not been changed yet."""
    before, after = (each._saving().summary(with_looks=True) for each in (old, new))
    # Components hold entities as plain numbers, so none may have another number than it had.
    if _cast(before) != _cast(after):
        raise OutOfReachError("spawns other entities")
    comparer, groups = _Comparer(old, new), {_members(each): each for each in before["groups"]}
    changes = list(comparer.resources(live))
    has_same_objects = digest(before["objects"]) == digest(after["objects"])
    for group in after["groups"]:
        names = _differing(groups.get(_members(group)), group, has_same_objects)
        if names is None or names:
            for entity in group["entities"][live.exists_many(group["entities"])].tolist():
                changes += comparer.components(entity, names, live)
    return changes


def changes_of_processor(old: object, new: object, live: object) -> list[Change]:
    """`old` and `new` are those that were given to the `Game`, of which `live` is a copy."""
    return list(_Comparer().attributes(old, copy.deepcopy(new), live))


def _cast(summary: Document) -> object:
    """Each entity, with its parent and any name."""
    parents: dict[int, int] = {}
    for group in summary["groups"]:
        parents.update(zip(group["entities"].tolist(), group["parents"].tolist(), strict=True))
    return parents, summary["names"]


def _members(group: Document) -> object:
    """A group is the entities that have the same types of component."""
    return group["entities"].tobytes(), tuple(each["type"] for each in group["components"])


def _differing(old: Document | None, new: Document, has_same_objects: bool) -> set[str] | None:
    """The names of the components that may differ in a group. None for all."""
    if old is None:
        return None
    return {
        after["type"]
        for before, after in zip(old["components"], new["components"], strict=True)
        if digest(before) != digest(after) or _may_hide_a_difference(after, has_same_objects)
    }


def _may_hide_a_difference(component: Document, has_same_objects: bool) -> bool:
    """A plain component's attributes are among the objects. One that is for show is left out."""
    return not has_same_objects if "each" in component else component.keys() == {"type"}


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

    def components(self, entity: int, names: set[str] | None, live: World) -> Iterator[Change]:
        """Only those with these names, if there are names."""
        before, after = (world.components(entity) for world in self._worlds)
        present, name_of = live.components(entity), live._parts.blueprint.types.name_of
        for kind in (before.keys() - after.keys()) & present.keys():
            yield partial(live.remove, entity, kind)
        for kind, value in after.items():
            is_taken_off = kind in before and kind not in present
            if is_taken_off or (names is not None and name_of(kind) not in names):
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
        if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
            return (old.dtype, old.shape, old.tobytes()) != (new.dtype, new.shape, new.tobytes())
        are_assets = isinstance(old, Immutable) and isinstance(new, Immutable)
        if are_assets and digest_of_asset(old) == digest_of_asset(new):
            return False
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
