"""Render poses: world matrices composed on demand, and kept for as long as they hold."""

import numpy as np

from stepframe.engine.arrays import Floats, Ints, grown
from stepframe.engine.kernels.compose import list_stale_rows, write_stale_matrices
from stepframe.engine.kernels.layout import Composed, History
from stepframe.engine.poses.glides import Errors, Glides, with_errors
from stepframe.engine.storage.store import Store

_IDENTITY = np.eye(4, dtype=np.float32)


class Composer:
    """A pass is `begin`, then any number of `compose` calls. It writes no column."""

    def __init__(self, store: Store, glides: Glides | None = None) -> None:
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
        self._glides = glides
        self.gliding: tuple[Ints, Errors] | None = None
        """The rows that glide in this pass, and their errors."""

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
        self.gliding = None
        if self._glides is not None and self._glides.is_in_use and history.automatic:
            self.gliding = self._glides.at(alpha)
            if self.gliding is not None:
                self.arrays.blended[self.gliding[0]] = 1

    def compose(self, rows: Ints) -> Ints:
        """Bring the matrices of `rows` up to date. Returns those written, until the next call."""
        count = list_stale_rows(self._columns, self.alpha, self.stamp, rows)
        if count and self.gliding is not None:
            self._write_gliding(abs(count), *self.gliding)
        elif count:
            write_stale_matrices(self._columns, self.alpha, abs(count), count > 0)
        return self.arrays.stale[: abs(count)]

    def _write_gliding(self, count: int, rows: Ints, errors: Errors) -> None:
        """Roots first, then the children that glide, then the rest, which go with those."""
        tree, arrays = self.store.tree, self.arrays
        stale = arrays.stale[:count].copy()
        is_listed = np.zeros(len(arrays.version), bool)
        is_listed[stale] = True
        if not (picked := is_listed[rows]).all():
            rows, errors = rows[picked], errors.where(picked)
        is_listed[rows] = False
        is_first = (tree.parent[stale] == 0) | ~is_listed[stale]
        self._write(stale[is_first], nested=False)
        if len(rows):
            matrices = arrays.matrices.reshape(-1, 3, 4)
            matrices[rows] = with_errors(matrices[rows], errors)
            arrays.blended[rows] = 1
            if len(children := rows[tree.parent[rows] != 0]):
                above = matrices[tree.row_of[tree.parent[children]]]
                matrices[children] = above[:, :, :3] @ matrices[children]
                matrices[children, :, 3] += above[:, :, 3]
        self._write(stale[~is_first], nested=True)
        arrays.stale[:count] = stale

    def _write(self, rows: Ints, nested: bool) -> None:
        """Without `nested`, a child gets its local matrix."""
        if len(rows):
            self.arrays.stale[: len(rows)] = rows
            write_stale_matrices(self._columns, self.alpha, len(rows), nested)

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
