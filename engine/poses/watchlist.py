"""`Watchlist`: passes over what stands still in a long list of rows, a block at a time."""

import numpy as np

from stepframe.engine.arrays import Ints, grown
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.compose import CHUNK, SPAN_WIDTH, pick_restless, span_chunks
from stepframe.engine.poses.composer import Composer
from stepframe.engine.poses.history import PoseHistory

_SHORT = 8 * CHUNK
"""To look at each row of a shorter list costs no more than to find out which need it."""


class Watchlist:
    """Composes the same rows at the start of each of one composer's passes.

    It looks at every row again when it is given another array of rows, when a pass is not over the
    world's own history, when entities come, go, move or get other parents, after a restore,
    and while anything glides.
    """

    def __init__(self, composer: Composer, own_history: PoseHistory) -> None:
        self._composer = composer
        self._history = own_history
        self._rows: Ints | None = None
        self._store_state: tuple[int, ...] = ()
        self._since = 0
        """Whatever was interpolated in the latest pass, or has changed since, is in a block that
        has been stirred at this stamp or later."""
        self._spans: Ints | None = None
        """For each chunk of the rows, the blocks that they and their ancestors are in."""
        self._was_new = False
        self._by_block: Ints = np.zeros(0, np.int32)
        self._by_row: Ints = np.zeros(0, np.int32)
        """Scratch for the kernels, as is `_by_block`."""

    def compose(self, rows: Ints) -> Ints:
        """As `Composer.compose`. The array `rows` must not be written to afterwards."""
        composer, history = self._composer, self._history
        if len(rows) < _SHORT or composer.history is not history.arrays or composer.gliding:
            self._rows = None
            return composer.compose(rows)
        history.follow_rows()
        store = composer.store
        store_state = store.version, store.restores, store.space.top
        is_new = rows is not self._rows or self._store_state != store_state
        if is_new:
            self._rows = rows
            self._store_state = store_state
            self._spans = None
            self._since = 0
        if not (is_new and self._was_new):  # A list that changes in every pass gains nothing.
            rows = self._restless(rows)
        self._was_new = is_new
        self._since = history.moving_since
        return composer.compose(rows)

    def _restless(self, rows: Ints) -> Ints:
        """Those of the rows that may have moved since the latest pass, and some neighbours."""
        store = self._composer.store
        top = store.space.top
        if self._spans is None:
            self._by_block = grown(self._by_block, top // layout.BLOCK + 2)
            self._by_row = grown(self._by_row, max(top, len(rows)))
            self._by_row[:top] = 0
            self._spans = np.zeros((-(-len(rows) // CHUNK), SPAN_WIDTH), np.int32)
            span_chunks(store.tree.parent, store.tree.row_of, rows, self._by_row, self._spans)
        touched, stirred = store.poses.touched, self._history.stirred
        scratch = self._by_block, self._by_row
        count = pick_restless(touched, top, stirred, self._since, rows, self._spans, scratch)
        return rows if count == len(rows) else self._by_row[:count]
