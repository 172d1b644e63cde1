"""Which of the entities with some component have changed, at a cost that follows the changes."""

import numpy as np

from stepframe.engine.arrays import Ints
from stepframe.engine.storage.store import Store


class Journal:
    """Notes the slot of an entity with a `kind` when it comes, goes or moves to another row, and
    when any of its components is added, removed or replaced. It notes no write to a field, and no
    change of parent. It lasts as long as the world, so make it once.
    """

    def __init__(self, store: Store, kind: type) -> None:
        self._store = store
        self._slots = store.follow(kind)
        self._restores = -1

    def take(self) -> Ints | None:
        """The slots noted since the last call, ascending. None means that any may have changed,
        as at the first call and after a restore or a load. Read `storage.version` first, so that
        what esper's functions did is among them.

        A slot may be empty by now, or belong to another entity, with or without a `kind`.
        """
        slots = np.array(sorted(self._slots), np.int32)
        self._slots.clear()
        if self._restores != self._store.restores:
            self._restores = self._store.restores
            return None
        return slots
