"""Render poses: world matrices composed on demand, and kept for as long as they hold."""

import numpy as np

from stepframe.engine.arrays import Floats, Ints, grown
from stepframe.engine.kernels.compose import list_stale_rows, write_stale_matrices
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
        self._columns: tuple[object, ...] = ()
        """For the kernels. They are listed again when `arrays` or `history` is another."""
        self._one_row: Ints = np.zeros(1, np.int32)

    def begin(self, history: History, alpha: float) -> None:
        """Start a pass over the poses at `alpha`. At 1 they are the live ones."""
        store = self.store
        self.alpha = alpha
        self.stamp = store.stamp()
        if len(self.arrays.version) < store.space.top:
            self.arrays = Composed._make(grown(each, store.top) for each in self.arrays)
            self._columns = ()
        if not self._columns or history is not self.history:
            self.history = history
            self._columns = (*store.tree, *store.poses, *history, *self.arrays)

    def compose(self, rows: Ints) -> Ints:
        """Bring the matrices of `rows` up to date. Returns those written, until the next call."""
        count = list_stale_rows(self._columns, self.alpha, self.stamp, rows)
        if count:
            write_stale_matrices(self._columns, self.alpha, abs(count), count > 0)
        return self.arrays.stale[: abs(count)]

    def parts(self, row: int) -> list[float]:
        """The top three rows of one world matrix, end to end."""
        self._one_row[0] = row
        self.compose(self._one_row)
        parts: list[float] = self.arrays.matrices[row].tolist()
        return parts

    def matrix(self, row: int) -> Floats:
        """A new (4, 4) world matrix of one row."""
        matrix = _IDENTITY.copy()
        matrix.ravel()[:12] = self.parts(row)
        return matrix
