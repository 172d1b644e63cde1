"""Which of a mesh's doors are shut in a world, and which of its links are gone."""

from weakref import WeakKeyDictionary

import numpy as np

from stepframe.components.navigation import NavDoor, NavLink
from stepframe.engine.arrays import Array, Bools
from stepframe.engine.world.world import World


class Gates:
    """The entities of one mesh's doors and links. It follows any number of worlds."""

    def __init__(self, doors: Array, links: Array) -> None:
        self._doors, self._links = doors, links

    def read(self, world: World, shut: Bools) -> None:
        """Fill in a value for each door, and then for each link."""
        storage, known = world.storage, world.cached(_places)
        version = storage.version, storage.restores
        place = known.get(self)
        if place is None or place.version != version:
            place = known[self] = _Place(world, self._doors, self._links, version)
        shut[:] = place.shut_for_good
        if len(place.doors):
            shut[place.doors] = ~place.open[place.rows]


class _Place:
    """Where one world keeps the doors, until its entities change."""

    def __init__(self, world: World, doors: Array, links: Array, version: object) -> None:
        storage = world.storage
        self.version = version
        has_door, self.rows = _find(world, NavDoor, doors)
        self.doors = np.flatnonzero(has_door)
        self.open = storage.columns(NavDoor)["open"] if len(self.doors) else has_door
        is_gone = ~_find(world, NavLink, links)[0]
        self.shut_for_good = np.concatenate([np.zeros_like(has_door), is_gone])


def _places(world: World) -> WeakKeyDictionary[Gates, _Place]:
    return WeakKeyDictionary()


def _find(world: World, kind: type, entities: Array) -> tuple[Array, Array]:
    """Whether each entity has a component, and the rows of those that do."""
    rows = world.storage.rows(kind) if len(entities) else entities
    if not len(rows):
        return np.zeros(len(entities), np.bool_), rows
    rows = rows[np.searchsorted(world.storage.entities[rows[:-1]], entities)]
    is_there = world.storage.entities[rows] == entities
    return is_there, rows[is_there].astype(np.intp)
