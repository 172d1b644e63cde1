"""What each entity inherits from `Layers` and `Hidden`."""

import numpy as np

from stepframe.components.visibility import Hidden, Layers
from stepframe.engine.arrays import Bytes, Ints, Masks, grown
from stepframe.engine.kernels.compose import OwnVisibility, inherit_visibility
from stepframe.engine.storage.interned import Watcher
from stepframe.engine.world.storage import Storage


class Visibility:
    """`masks` and `flags` are by row. They are worked out again only when the store has changed."""

    def __init__(self, store: Storage) -> None:
        self.store = store
        self.masks: Masks = np.zeros(0, np.uint32)
        self.flags: Bytes = np.zeros(0, np.uint8)
        self._flags = self.flags
        self._stack: Ints = np.zeros(0, np.int32)
        self._layers = store.shared(Layers)
        self._hidden = store.shared(Hidden)
        self._watcher: Watcher[Layers] = Watcher(self._layers)
        self._mask_of: Masks = np.zeros(1, np.uint32)
        self._made_for = (-1, 0)

    def refresh(self, root_row: int = 0) -> None:
        store = self.store
        if self._made_for == (store.version, root_row):
            return
        self._made_for = store.version, root_row
        for number, layers in self._watcher.changes():
            self._mask_of = grown(self._mask_of, number + 1)
            self._mask_of[number] = 0 if layers is None else layers.mask
        rows = max(store.top, len(self.flags))  # A render list must see that rows have gone.
        self.masks = grown(self.masks, rows)
        self._stack = grown(self._stack, rows)
        self._flags = grown(self._flags, rows)
        self.flags = self._flags[:rows]
        own = OwnVisibility(self._layers.ids, self._mask_of, self._hidden.ids)
        columns = (*store.tree, *own)
        inherit_visibility(columns, root_row, self.masks, self.flags, self._stack)
