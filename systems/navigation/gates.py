"""Which of a mesh's doors are shut in a world, and which of its links are gone."""

from typing import NamedTuple

import numpy as np

from stepframe.components.navigation import NavDoor, NavLink
from stepframe.engine.arrays import Array
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.navigation.parts import FIRST_DOOR, FREE, MESH
from stepframe.engine.world.world import World
from stepframe.systems.navigation.layout import Layout


class DoorGates(NamedTuple):
    by_polygon: Array
    first_overlap: int
    """After the gates of the doors and the links comes one for each set of overlapping doors."""
    overlaps: Array
    """(n, k): the gates of the doors in each such set, padded with FREE."""


def door_gates(layout: Layout) -> DoorGates:
    gates = np.sort(np.where(layout.doors < 0, FREE, FIRST_DOOR + layout.doors))
    first = FIRST_DOOR + len(layout.door_entities) + len(layout.link_entities)
    by_polygon, is_shared = gates[:, -1].copy(), (gates[:, :-1] != FREE).any(axis=1)
    overlaps, numbers = np.unique(gates[is_shared], axis=0, return_inverse=True)
    by_polygon[is_shared] = first + numbers.ravel()
    return DoorGates(by_polygon, first, overlaps)


class Gates:
    """One mesh as one world has it. Only `shut` is its own, so a world on another thread cannot
    change that between here and a kernel."""

    def __init__(self, shared: Bundle, layout: Layout, gates: DoorGates) -> None:
        self._bundle = Bundle(MESH, **{name: shared[name] for name in MESH.members})
        self._bundle["shut"] = shared["shut"].copy()
        self._shut = self._bundle["shut"][FIRST_DOOR : gates.first_overlap]
        self._doors, self._links, self._gates = layout.door_entities, layout.link_entities, gates
        self._version = -1, -1

    def read(self, world: World) -> Bundle:
        """The mesh's tables, with the gates as they are now."""
        version = world.storage.version, world.storage.restores
        if version != self._version:
            self._find_rows(world)
            self._version = version
        if len(self._rows):
            self._shut[self._living] = ~self._open[self._rows]
        if len(self._gates.overlaps):
            shut = self._bundle["shut"]
            shut[self._gates.first_overlap :] = shut[self._gates.overlaps].any(axis=1)
        return self._bundle

    def _find_rows(self, world: World) -> None:
        """They hold until the world's entities change."""
        has_door, self._rows = _find(world, NavDoor, self._doors)
        self._living = np.flatnonzero(has_door)
        self._open = world.storage.columns(NavDoor)["open"] if len(self._rows) else has_door
        self._shut[: len(has_door)] = False
        self._shut[len(has_door) :] = ~_find(world, NavLink, self._links)[0]


def _find(world: World, kind: type, entities: Array) -> tuple[Array, Array]:
    """Whether each entity has a component, and the rows of those that do."""
    rows = world.storage.rows(kind) if len(entities) else entities
    if not len(rows):
        return np.zeros(len(entities), np.bool_), rows
    rows = rows[np.searchsorted(world.storage.entities[rows[:-1]], entities)]
    is_there = world.storage.entities[rows] == entities
    return is_there, rows[is_there].astype(np.intp)
