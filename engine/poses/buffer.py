"""`PoseBuffer`: the local poses before and after the latest step, which frames lie between."""

import weakref
from typing import SupportsIndex

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Ints, grown
from stepframe.engine.errors import StateError, warn
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.capture import absorb_writes, capture_poses, capture_weights
from stepframe.engine.poses.history import PoseHistory
from stepframe.engine.storage.views import Opaque
from stepframe.engine.world.hierarchy import Hierarchy


class PoseBuffer(Opaque):
    """`world.poses` tracks each entity from the first step that moves it.

    `PoseBuffer(world)` makes a separate one, which tracks what it is told and is captured by hand.
    """

    def __init__(self, world: Hierarchy) -> None:
        checks.instance(world, Hierarchy, "A PoseBuffer's world")
        # Weak, so that a dropped world's memory is freed at once and not by the collector.
        self._world_ref = weakref.ref(world)
        self._store = world._store
        self._automatic = not hasattr(world, "poses")
        self._history = (
            world._history if self._automatic else PoseHistory(world._store, automatic=False)
        )
        world._histories.add(self._history)
        self._unusable: Ints = np.zeros(0, np.int32)
        self._warned: set[int] = set()

    @property
    def _world(self) -> Hierarchy:
        world = self._world_ref()
        if world is None:
            raise StateError("This PoseBuffer's world is gone. Keep the world while you use it.")
        return world

    def track(self, entity: SupportsIndex) -> None:
        """Interpolate the entity from now on."""
        world, history = self._world, self._history
        row = world._row(entity)
        if history.has(row, layout.TRACKED):
            return
        if not self._automatic or not (world._in_step or history.has(row, layout.KNOWN)):
            history.restart(row)
        history.flag(row, add=layout.TRACKED, remove=layout.OPTED_OUT)

    def untrack(self, entity: SupportsIndex) -> None:
        """Show the entity's live Transform at every alpha, until `track`."""
        row = self._world._row(entity)
        self._history.flag(row, add=layout.OPTED_OUT, remove=layout.TRACKED | layout.MOVING)
        self._snap_weights(row)

    def is_tracked(self, entity: SupportsIndex) -> bool:
        """Whether the entity is interpolated."""
        return self._history.has(self._world._row(entity), layout.TRACKED)

    def snap(self, entity: SupportsIndex) -> None:
        """Show no motion of the entity for this step: a teleport."""
        row = self._world._row(entity)
        self._history.snap(row, until_capture=self._world._in_step)
        self._snap_weights(row)

    def capture(self) -> None:
        """Make the current poses the previous ones, and the live ones current."""
        self._world._sync()
        self._capture(expiry=0)

    def _capture(self, expiry: int) -> None:
        store = self._store
        self._update_weights(stepped=True)
        rows = self._unusable = grown(self._unusable, store.top)
        arrays = self._history.arrays
        if count := capture_poses(store.poses, arrays, store.top, expiry, rows):
            self._report_unusable(rows[:count])

    def _absorb(self) -> None:
        """Start from what was written between steps, and let the marks of those writes expire."""
        store = self._store
        self._update_weights(stepped=False)
        absorb_writes(store.poses, self._history.arrays, store.top, store.stamp())

    def _update_weights(self, stepped: bool) -> None:
        morphs, flags = self._store.morphs, self._history.arrays.flags
        if self._automatic and morphs.pools[0].top:
            capture_weights(
                morphs.arrays[0], flags, morphs.pools[0].array, self._store.top, stepped
            )

    def _snap_weights(self, row: int) -> None:
        start, count = self._store.morphs.arrays[0][row].tolist()
        if self._automatic and count:
            weights = self._store.morphs.pools[0].array[start : start + count]
            weights[:] = weights[:, :1]

    def _report_unusable(self, rows: Ints) -> None:
        """Warn, once for each entity, of a pose that cannot be drawn."""
        tree = self._store.tree
        fresh = set(tree.entity[rows[tree.table[rows] != 0]].tolist()) - self._warned
        if not fresh:
            return
        self._warned = {each for each in self._warned if each in self._store.slot_of} | fresh
        named = ", ".join(self._world._label(entity) for entity in sorted(fresh)[:5])
        more = f" and {len(fresh) - 5} more" if len(fresh) > 5 else ""
        warn(
            f"The Transform of {named}{more} holds NaN, infinity or a zero rotation, so it is not "
            "drawn. Look for a division by zero in the system that moves it."
        )
