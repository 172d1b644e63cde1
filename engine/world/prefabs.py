"""Prefabs: trees of entities that are checked and laid out once, and spawned table by table."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Longs
from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import Family
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.storage.pooled import RaggedField, SharedField
from stepframe.engine.storage.table import Shared
from stepframe.engine.world import attach
from stepframe.engine.world.entities import Entities

ROOT = -1
"""As a member's parent: the entity that the tree is spawned under."""
_POOLED = RaggedField, SharedField


class Member(NamedTuple):
    """One entity of a prefab."""

    parent: int
    """An index among the members, or `ROOT`."""
    components: list[Any]


class Prefab:
    """It belongs to no world, and holds none of the `varying` components.

    Those are shared components that are found among the members', and in whose place each tree
    gets its own, such as a skin that names that tree's entities.
    """

    def __init__(self, members: Sequence[Member], varying: Sequence[SharedComponent]) -> None:
        self.size = len(members)
        self.parents: Longs = np.array([member.parent for member in members], np.int64)
        self.children: dict[int, list[int]] = {}
        alike: dict[tuple[type, ...], list[int]] = {}
        for index, member in enumerate(members):
            attach.check_alone(member.components)
            self.children.setdefault(member.parent, []).append(index)
            alike.setdefault(tuple(map(type, member.components)), []).append(index)
        numbers = {id(each): number for number, each in enumerate(varying)}
        self.groups = [_Group(members, indices, numbers) for indices in alike.values()]


class _Group:
    """The members that have the same types of component."""

    def __init__(
        self, members: Sequence[Member], indices: list[int], varying: dict[int, int]
    ) -> None:
        self.indices: Longs = np.array(indices, np.int64)
        self.values: dict[type, list[Any]] = {}
        """For a column component, each field's values, by member. For any other, each member's
        component, or its number among the varying."""
        for held in zip(*(members[index].components for index in indices), strict=True):
            kind = type(held[0])
            if issubclass(kind, ColumnComponent):
                by_field = zip(kind._fields, *(each._at for each in held), strict=True)
                self.values[kind] = [
                    values if isinstance(field, _POOLED) else np.array(values, field.dtype)
                    for field, *values in by_field
                ]
            else:
                self.values[kind] = [varying.get(id(each), each) for each in held]
        self.types = frozenset(self.values)


def check_room(world: Entities, prefab: Prefab, count: int) -> None:
    """Raise now if `count` trees, with a root for each, would not fit."""
    world.store.check_room(count * (1 + prefab.size))
    needed: dict[tuple[Family, RaggedField], int] = {}
    for group in prefab.groups:
        table = world.store.table(group.types)
        for kind in table.pooled:
            family = table.families[kind]
            for field in family.pooled:
                if isinstance(field, RaggedField):
                    size = sum(each.size for each in group.values[kind][field.index])
                    needed[family, field] = needed.get((family, field), 0) + size
    for (family, field), size in needed.items():
        field.reserve(family, np.empty(size), count)


def spawn_under(
    world: Entities, prefab: Prefab, roots: list[int], varying: Sequence[Sequence[SharedComponent]]
) -> None:
    """Spawn a tree under each root, with that root's list of `varying` components.

    Ids are given tree by tree, and within a tree in the order of its members.
    """
    if not (prefab.size and roots):
        return
    store, counter = world.store, world.esper.counter
    starts = range(counter.next, counter.next + len(roots) * prefab.size, prefab.size)
    for group in prefab.groups:
        table = store.table(group.types)
        # An empty table starts small, as for single spawns. Its room decides the order of its
        # rows later on, which recordings depend on.
        store.reserve_rows(table, 1)
        store.reserve_rows(table, len(roots) * len(group.indices))
    store.unfinished += 1
    counter.next = starts.stop
    # By tree and member. A tree's root comes last, where the index `ROOT` finds it.
    slots = np.empty((len(roots), prefab.size + 1), np.int32)
    slots[:, ROOT] = [store.slot_of[root] for root in roots]
    firsts = np.array(starts, np.int64)[:, None]
    placed = []
    for group in prefab.groups:
        rows = _create(world, group, (firsts + group.indices).ravel(), varying)
        slots[:, group.indices] = store.slot[rows].reshape(len(roots), -1)
        placed.append(rows)
    parents = slots.take(prefab.parents, axis=1)
    for group, rows in zip(prefab.groups, placed, strict=True):
        store.tree.parent[rows] = parents.take(group.indices, axis=1).ravel()
    children = world.hierarchy.children
    for root, start in zip(roots, starts, strict=True):
        entity_of = [*range(start, start + prefab.size), root].__getitem__
        for parent, below in prefab.children.items():
            children[entity_of(parent)] = set(map(entity_of, below))
    store.unfinished -= 1


def _create(
    world: Entities, group: _Group, ids: Longs, varying: Sequence[Sequence[SharedComponent]]
) -> slice:
    """Make the group's entities for every tree, and return their rows."""
    table, trees = world.store.table(group.types), len(varying)
    rows, entities, made = world.begin_many(ids, table)
    for kind, values in group.values.items():
        if kind in table.families:
            _fill_columns(table.families[kind], rows, values, trees)
        elif kind in table.shared:
            made[kind] = _fill_shared(table.shared[kind], rows, values, varying)
        else:
            made[kind] = [copy.deepcopy(each) for each in values * trees]
    world.finish_many(entities, group.values, made)
    return rows


def _fill_columns(family: Family, rows: slice, values: list[Any], trees: int) -> None:
    for field, by_member in zip(family.fields, values, strict=True):
        if isinstance(by_member, np.ndarray):
            family.arrays[field.index][rows].reshape(trees, *by_member.shape)[:] = by_member
        else:
            for row, value in enumerate(by_member * trees, rows.start):
                field.write(family, row, value)


def _fill_shared(
    shared: Shared, rows: slice, values: list[Any], varying: Sequence[Sequence[SharedComponent]]
) -> list[Any]:
    """Returns the component of each row."""
    held = [own[each] if type(each) is int else each for own in varying for each in values]
    shared.ids[rows] = list(map(shared.acquire, held))
    return held
