"""A pool of joint palettes in one array, which is what the GPU's palette buffer mirrors."""

from collections.abc import Sequence
from enum import Enum

import numpy as np

from stepframe.engine.arrays import Floats, Ints, grown
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.skinning import find_roots, list_unsent, prepare_palettes
from stepframe.engine.storage.extents import Extents
from stepframe.engine.world.storage import Storage

# Past a few uploads, one more call costs more than sending a short unchanged stretch again.
_FEW_RANGES = 16
_SHORT_GAP = 128


class PaletteStatus(Enum):
    """Meshes are drawn only from a palette that is `OK`."""

    PENDING = layout.PENDING
    OK = layout.OK
    FAILED = layout.FAILED


class PalettePool:
    """Palettes by index. Index 0 is never one."""

    def __init__(self, store: Storage) -> None:
        self.store = store
        matrices = np.zeros((0, 12), np.float32)
        rows, longs = np.zeros(0, np.int32), np.zeros(0, np.int64)
        self.arrays = layout.Palettes(np.zeros(1, layout.PALETTE), rows, longs, matrices, matrices)
        self.latest_frame = 0
        self._joints = Extents()
        self._walk = layout.Walk(longs, rows, rows, rows, rows, matrices)
        self._fresh = matrices
        """Where a palette is worked out, before it is compared with the half in use."""
        self._rootless: list[int] = []
        """The palettes whose skeleton root is yet to be found."""
        self._tree_version = store.tree_version
        self._restores = store.restores
        self._by_start: Ints | None = None
        """The indices in the order that the palettes lie in. `drop`, and so `put`, forgets it."""
        self._ranges: Ints = np.zeros((0, 2), np.int32)

    def put(self, index: int, joints: Sequence[int], inverse_bind: Floats, root: int) -> None:
        """Make a pending palette for these entities, in place of any at `index`."""
        self.drop(index)
        count = len(joints)
        start = self._joints.take(count)
        top = self._joints.top
        old = self.arrays
        self.arrays = arrays = layout.Palettes(
            old.records,
            grown(old.slots, top),
            grown(old.entities, top),
            grown(old.inverse_bind, top),
            grown(old.matrices, 2 * top),
        )
        self._fresh = grown(self._fresh, count)
        span = slice(start, start + count)
        arrays.slots[span] = [self.store.slot_of.get(joint, 0) for joint in joints]
        arrays.entities[span] = joints
        arrays.inverse_bind[span] = inverse_bind[:, :3].reshape(-1, 12)
        record = arrays.records[index]
        record["start"] = start
        record["count"] = count
        record["asked_root"] = root
        record["first"] = record["previous"] = 2 * start
        self._rootless.append(index)

    def drop(self, index: int) -> None:
        self.arrays = self.arrays._replace(records=grown(self.arrays.records, index + 1))
        record = self.arrays.records[index]
        self._joints.give_back(int(record["start"]), int(record["count"]))
        self.arrays.records[index] = 0
        self._by_start = None

    def place(self) -> None:
        """Find the skeleton roots of new palettes, and of all after a reparenting."""
        store = self.store
        if len(self._walk.marks) <= store.top:
            self._walk = layout.Walk._make(grown(each, store.top + 1) for each in self._walk)
        if self._restores != store.restores:
            self._restores = store.restores
            self._find_slots()
        if self._tree_version != store.tree_version:
            self._tree_version = store.tree_version
            self._rootless = list(range(1, len(self.arrays.records)))
        if self._rootless:
            which = np.array(self._rootless, np.int32)
            find_roots(store.tree, store.slots, which, self.arrays, self._walk)
            self._rootless = []

    def _find_slots(self) -> None:
        """After a restore, in which a joint may have come back to life in another slot."""
        if count := self._joints.top:
            tree, slots, entities = self.store.tree, self.arrays.slots, self.arrays.entities
            rows = tree.row_of[slots[:count]]
            lost = np.flatnonzero((tree.entity[rows] != entities[:count]) | (tree.table[rows] == 0))
            slots[lost] = [self.store.slot_of.get(joint, 0) for joint in entities[lost].tolist()]

    def prepare(
        self, which: Ints, history: layout.History, alpha: float, frame: int, row_major: bool = True
    ) -> int:
        """Returns how many palettes have newly failed."""
        self.place()
        store = self.store
        self.latest_frame = max(self.latest_frame, frame)
        columns = (*store.tree, *store.poses, *history)
        pool = (*self.arrays, *self._walk, self._fresh)
        return prepare_palettes(columns, pool, which, alpha, store.stamp(), frame, row_major)

    def matrices(self, index: int, role: str = "first") -> Floats:
        """A (joints, 4, 4) copy of the half in a role: "first" or "previous"."""
        record = self.arrays.records[index]
        packed = self.arrays.matrices[record[role] : record[role] + record["count"]]
        out = np.tile(np.eye(4, dtype=np.float32), (len(packed), 1, 1))
        by_rows = record["row_major"]
        out[:, :3] = packed.reshape(-1, 3, 4) if by_rows else packed.reshape(-1, 4, 3).mT
        return out

    def take_changes(self) -> list[tuple[int, int]]:
        """The ranges of `arrays.matrices` that were written since the last call."""
        records = self.arrays.records
        if self._by_start is None:
            self._by_start = np.argsort(records["start"]).astype(np.int32)
            self._ranges = grown(self._ranges, len(records))
        count = list_unsent(records, self._by_start, _FEW_RANGES, _SHORT_GAP, self._ranges)
        return list(map(tuple, self._ranges[:count].tolist()))
