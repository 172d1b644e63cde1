"""Render poses: world matrices composed on demand, and kept for as long as they hold."""

import numpy as np

from stepframe.engine.arrays import Floats, Ints, grown
from stepframe.engine.kernels.compose import compose_rows
from stepframe.engine.kernels.layout import Composed, History
from stepframe.engine.storage.store import Store


class Composer:
    """A pass is `begin`, then any number of `compose` calls. It writes no column."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.arrays = Composed(
            np.eye(3, 4, dtype=np.float32).reshape(1, 12),
            *(np.zeros(1, dtype) for dtype in (np.int64, np.int64, np.uint8, np.int64, np.int32)),  # type: ignore[arg-type]
        )
        self.history: History
        self.alpha, self.stamp = 1.0, 0

    def begin(self, history: History, alpha: float) -> None:
        """Start a pass over the poses at `alpha`. At 1 they are the live ones."""
        self.history, self.alpha, self.stamp = history, alpha, self.store.stamp()
        if len(self.arrays.version) < self.store.top:
            self.arrays = Composed(*(grown(each, self.store.top) for each in self.arrays))  # type: ignore[arg-type]

    def compose(self, rows: Ints) -> None:
        store = self.store
        compose_rows(
            store.tree, store.poses, self.history, self.alpha, self.stamp, rows, self.arrays
        )

    def matrix(self, row: int) -> Floats:
        """A new (4, 4) world matrix of one row."""
        self.compose(np.array([row], np.int32))
        matrix = np.eye(4, dtype=np.float32)
        matrix[:3] = self.arrays.matrices[row].reshape(3, 4)
        return matrix
