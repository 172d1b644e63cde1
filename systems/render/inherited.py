"""Components that an entity takes from its nearest ancestor that has one, if it has none."""

import numpy as np

from stepframe.engine.arrays import Ints
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.views import find_owners
from stepframe.engine.world.storage import Storage
from stepframe.systems.render.scene import Scene

NO_OWNERS: Ints = np.zeros(0, np.int32)


def owners_of(store: Storage, kind: type, rows: Ints) -> Ints:
    """For each row, the nearest one at or above it that has a `kind`, or 0."""
    owners = np.empty(len(rows), np.int32)
    find_owners(store.tree, store.tables_with(kind), rows, owners)
    return owners


class Inherited:
    """The hierarchy is searched again only when the storage or the render list has changed."""

    def __init__(self, kind: type) -> None:
        self._kind = kind
        self._items: layout.Items | None = None
        self._version = -1
        self.owners = NO_OWNERS
        """By item: the row whose component it takes, or 0. Empty if no entity has one."""

    def follow(self, scene: Scene) -> bool:
        """Returns whether `owners` was made again."""
        store = scene.store
        if self._version == store.version and self._items is scene.items:
            return False
        self._version = store.version
        self._items = scene.items
        is_used = store.has(self._kind)
        self.owners = owners_of(store, self._kind, scene.items.rows) if is_used else NO_OWNERS
        return True
