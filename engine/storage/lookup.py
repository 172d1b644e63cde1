"""The rows of many entities at once."""

from itertools import repeat

import numpy as np

from stepframe.engine.arrays import Ints, Longs
from stepframe.engine.storage.store import Store


class RowLookup:
    """Guesses each entity's slot from the low bits of its id, and checks the guess in the store.

    Only a wrong guess costs a look in `slot_of`, which also mends it. Since no guess is trusted,
    spawns, despawns and restores need not keep them up to date.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._guesses: Ints = np.zeros(1, np.int32)

    def rows(self, entities: Longs) -> Ints:
        """The row of each, or 0 for one that is not alive."""
        store, tree = self._store, self._store.tree
        if len(self._guesses) < 2 * len(store.slot_of):
            self._guesses = np.zeros(4 << len(store.slot_of).bit_length(), np.int32)
        places = entities & (len(self._guesses) - 1)
        rows: Ints = tree.row_of.take(self._guesses.take(places))
        is_right = (tree.entity.take(rows) == entities) & (tree.table.take(rows) != 0)
        if is_right.all():
            return rows
        rows *= is_right
        wrong = np.flatnonzero(~is_right & (entities > 0))
        found = map(store.slot_of.get, entities[wrong].tolist(), repeat(0))
        slots = np.fromiter(found, np.int32, len(wrong))
        rows[wrong] = tree.row_of.take(slots)
        is_alive = slots != 0
        self._guesses[places[wrong[is_alive]]] = slots[is_alive]
        return rows
