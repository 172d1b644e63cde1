"""`Listing`: a scene's items, which it mends where entities have changed."""

import numpy as np

from stepframe.engine.arrays import Ints, grown
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.listing import RowFacts, find_changed_rows, merge_items, sort_rows
from stepframe.engine.kernels.views import GROUP
from stepframe.systems.render.renderables import Catalog


class Listing:
    """An item is kept, with its bounds, while its row's `RowFacts` stay the same.

    All are dropped when the layer mask is another, and when a mesh becomes or stops being empty.
    A row whose renderable is replaced is touched, so it gets new bounds even if the number is the
    same.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.items = self._memory = layout.no_items()
        """`items` is the start of the arrays in `_memory`."""
        self.ends: Ints = np.zeros(0, np.int32)
        """By rank: where the items of that renderable end."""
        self.spans: Ints = np.zeros((0, 2), np.int32)
        """By renderable: where its items start and stop."""
        self.item_of: Ints = np.zeros(0, np.int32)
        """By row: its item, or -1. Between updates, the scene blanks it for deformed items."""
        self._spare = layout.no_items()
        """The next items are written here."""
        self._kept = RowFacts(*(np.zeros(0, dtype) for dtype in ("i4", "u1", "u4", "i8")))
        self._ranked: Ints | None = None
        """The catalog's, as of the latest update."""
        self._made_for = 0, -1

    def update(self, facts: RowFacts, layer_mask: int) -> Ints:
        """Returns the rows of new items, which have no bounds yet. `facts` never get shorter."""
        catalog = self._catalog
        made_for = layer_mask, catalog.empty_version
        is_reordered = self._ranked is not catalog.ranked
        if is_reordered:
            self._follow_catalog()
        self._make_room(len(facts.flags))
        if self._made_for != made_for:
            self._made_for = made_for
            self._kept.kinds[:] = self.spans[:] = 0
            self.item_of[:] = -1
            is_reordered = True
        changed = np.empty(len(facts.flags), np.int32)
        count = find_changed_rows(
            tuple(facts), tuple(self._kept), self.item_of, self.items.rows, changed
        )
        changed = changed[:count]
        return self._merge(facts, changed, layer_mask) if count or is_reordered else changed

    def _follow_catalog(self) -> None:
        """A renderable that has gone has no items, whichever takes its number later."""
        serials = self._catalog.shared.serials
        self._ranked = self._catalog.ranked
        self.spans = grown(self.spans, len(serials))
        self.spans[: len(serials)][serials == 0] = 0

    def _make_room(self, rows: int) -> None:
        if len(self.item_of) < rows:
            self._kept = RowFacts._make(grown(each, rows) for each in self._kept)
            known = len(self.item_of)
            self.item_of = grown(self.item_of, rows)
            self.item_of[known:] = -1

    def _merge(self, facts: RowFacts, changed: Ints, layer_mask: int) -> Ints:
        catalog = self._catalog
        columns = tuple(facts)
        ends = self.ends = np.empty(len(catalog.ranked), np.int32)
        fresh = np.empty_like(changed)
        count = sort_rows(
            columns, changed, catalog.rank_of, catalog.is_empty, layer_mask, ends, fresh
        )
        fresh = fresh[:count]
        most = len(self.items.rows) + count + GROUP
        if len(self._spare.rows) < most:
            self._spare = layout.Items._make(grown(each[:0], most) for each in self._spare)
        old, new = tuple(self._memory), tuple(self._spare)
        count = merge_items(
            columns, fresh, catalog.ranked, old, new, self.item_of, ends, self.spans
        )
        self._memory, self._spare = self._spare, self._memory
        self.items = layout.Items._make([each[:count] for each in self._memory])
        return fresh
