"""The columns of a pose history, and what can be done to one row of them."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Floats, Ints, Longs, grown
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.capture import absorb_writes, any_touched, capture_poses
from stepframe.engine.poses.glides import Glides
from stepframe.engine.storage.store import Store


def are_usable(poses: Floats) -> Any:
    """Which of some (..., 10) poses can be drawn, by the very sums that the capture kernel uses."""
    with np.errstate(all="ignore"):
        square = poses[..., 3:7] * poses[..., 3:7]
        total = poses[..., :4] + poses[..., 6:] + square
    return (square > 0).any(axis=-1) & np.isfinite(total).all(axis=-1)


class PoseHistory:
    def __init__(self, store: Store, *, automatic: bool) -> None:
        self.store = store
        shapes = (np.float32, (10,)), (np.float32, (10,)), (np.uint8, ()), (np.int64, ())
        self.columns = [store.new_column(dtype, shape) for dtype, shape in shapes]
        previous, current, flags, snapped = (column.array for column in self.columns)
        self.arrays = layout.History(previous, current, flags, snapped, automatic)
        self.glides = Glides(store, self.arrays)
        self.stirred: Longs = np.zeros(0, np.int64)
        """By block of rows: the latest stamp at which a pose in it was written, or was moving.

        Only the automatic history keeps it. It says nothing of rows that storage has moved.
        """
        self.unusable: Ints = np.zeros(0, np.int32)
        """It starts with the rows that `capture` has counted."""
        self._columns = (*store.poses, *self.arrays)
        self._followed = -1, -1
        """The store's `version` and `restores` at the latest `follow_rows`."""
        self.moving_since = 0
        """Nothing is moving in a block that was last stirred before this stamp. It is that of the
        latest step's capture, or 0 once `follow_rows` has found that rows may have moved."""

    def capture(self, expiry: int) -> int:
        """Make current poses previous, and live ones current. Returns how many cannot be drawn.

        A nonzero `expiry` is a new stamp, which takes the place of the touch marks.
        """
        self.follow_rows()
        top = self.store.space.top
        count = capture_poses(
            self._columns, top, expiry, self.stirred, self.moving_since, self.unusable
        )
        self.moving_since = expiry
        return count

    def absorb(self) -> None:
        """Start from what was written between steps, and let the marks of those writes expire."""
        store = self.store
        top = store.space.top
        if any_touched(store.poses.touched, top):
            self.follow_rows()
            absorb_writes(self._columns, top, store.stamp(), self.stirred)

    def follow_rows(self) -> None:
        """Catch up with entities that have come, gone or moved, so that `stirred` covers them."""
        store = self.store
        now = store.version, store.restores
        if self._followed != now or len(self.unusable) < store.space.top:
            self._followed = now
            self.moving_since = 0
            self.unusable = grown(self.unusable, store.top)
            self.stirred = grown(self.stirred, len(self.unusable) // layout.BLOCK + 1)

    def has(self, row: int, flag: int) -> bool:
        return bool(self.arrays.flags[row] & flag)

    def flag(self, row: int, *, add: int = 0, remove: int = 0) -> None:
        self.arrays.flags[row] = int(self.arrays.flags[row]) & ~remove | add

    def restart(self, row: int) -> None:
        """Make the live pose both the previous and the current one."""
        pose = np.concatenate([column[row] for column in self.store.poses[:3]])
        self.arrays.previous[row] = self.arrays.current[row] = pose
        self.flag(row, remove=layout.MOVING | layout.KNOWN)
        if are_usable(pose):
            self.flag(row, add=layout.KNOWN)

    def snap(self, row: int, *, until_capture: bool) -> None:
        """Show no motion up to now, or, with `until_capture`, up to the end of the step."""
        if until_capture:
            self.flag(row, remove=layout.MOVING | layout.KNOWN)
        else:
            self.restart(row)
        self.arrays.snapped[row] = self.store.stamp()
        self.store.poses.touched[row] = 1
