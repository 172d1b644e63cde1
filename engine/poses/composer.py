"""Render poses: world matrices composed on demand, and kept for as long as they hold."""

import numpy as np

from stepframe.engine.arrays import Floats, Ints, grown
from stepframe.engine.kernels.capture import write_local_matrices
from stepframe.engine.kernels.compose import list_stale_rows, put_under_parents
from stepframe.engine.kernels.layout import Composed, History
from stepframe.engine.storage.store import Store

_IDENTITY = np.eye(4, dtype=np.float32)


class Composer:
    """A pass is `begin`, then any number of `compose` calls. It writes no column."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.arrays = Composed(
            np.eye(3, 4, dtype=np.float32).reshape(1, 12),
            *(np.zeros(1, dtype) for dtype in ("i8", "i8", "u1", "i8", "i4", "i4")),
        )
        self.history: History
        self.alpha, self.stamp = 1.0, 0

    def begin(self, history: History, alpha: float) -> None:
        """Start a pass over the poses at `alpha`. At 1 they are the live ones."""
        self.history, self.alpha, self.stamp = history, alpha, self.store.stamp()
        if len(self.arrays.version) < self.store.top:
            self.arrays = Composed(*(grown(each, self.store.top) for each in self.arrays))  # type: ignore[arg-type]
        self._parts = (*self.store.tree, *self.store.poses, *history, *self.arrays)

    def compose(self, rows: Ints) -> Ints:
        """Bring the matrices of `rows` up to date. Returns those written, until the next call."""
        tree, poses, arrays = self.store.tree, self.store.poses, self.arrays
        count = list_stale_rows(self.alpha, self.stamp, rows, *self._parts)
        stale = arrays.stale[: abs(count)]
        if count:
            write_local_matrices(poses, self.history, self.alpha, stale, arrays.matrices)
        if count > 0:
            put_under_parents(tree.parent, tree.row_of, stale, arrays.matrices)
        return stale

    def matrix(self, row: int) -> Floats:
        """A new (4, 4) world matrix of one row."""
        self.compose(np.array([row], np.int32))
        matrix = _IDENTITY.copy()
        matrix.ravel()[:12] = self.arrays.matrices[row]
        return matrix
