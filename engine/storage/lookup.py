"""The rows of many entities at once."""

from itertools import repeat

import numpy as np

from stepframe.engine.arrays import Ints, Longs
from stepframe.engine.kernels.rows import find_rows
from stepframe.engine.storage.store import Store

_GUESSES = 4
"""For each value of the low bits: the slots that were last found for it."""


class RowLookup:
    """Guesses each entity's slot from the low bits of its id, and checks the guess in the store.

    Only a wrong guess costs a look in `slot_of`, which also mends it. Since no guess is trusted,
    spawns, despawns and restores need not keep them up to date.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._guesses: Ints = np.zeros((1, _GUESSES), np.int32)

    def rows(self, entities: Longs) -> Ints:
        """The row of each, or 0 for one that is not alive."""
        store, tree = self._store, self._store.tree
        if len(self._guesses) < len(store.slot_of):
            self._guesses = np.zeros((2 << len(store.slot_of).bit_length(), _GUESSES), np.int32)
        rows = np.empty(len(entities), np.int32)
        if not find_rows(tree, self._guesses, entities.copy(), rows):
            return rows
        (wrong,) = ((rows == 0) & (entities > 0)).nonzero()
        missed = entities.take(wrong)
        slots = np.fromiter(
            map(store.slot_of.get, missed.tolist(), repeat(0)), np.int32, len(wrong)
        )
        rows[wrong] = tree.row_of.take(slots)
        is_alive = slots != 0
        places = missed[is_alive] & (len(self._guesses) - 1)
        self._guesses[places, 1:] = self._guesses[places, :-1]
        self._guesses[places, 0] = slots[is_alive]
        return rows
