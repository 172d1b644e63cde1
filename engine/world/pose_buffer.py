"""`PoseBuffer`: the local poses before and after the latest step, which frames lie between."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self, SupportsIndex

import numpy as np

from stepframe.engine.arrays import Ints
from stepframe.engine.errors import BadTypeError, BadValueError, StateError, describe, warn
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.capture import capture_weights
from stepframe.engine.poses.composer import Composer
from stepframe.engine.poses.glides import Glides
from stepframe.engine.poses.history import PoseHistory
from stepframe.engine.poses.watchlist import Watchlist
from stepframe.engine.snapshot.objects import Sealed
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.parts import Parts


class PoseBuffer(Sealed):
    """`world.poses` tracks each entity from the first step that moves it.

    `PoseBuffer(world)` makes a separate one, which tracks what it is told and is captured by hand.
    """

    def __init__(self, world: Any) -> None:
        parts = getattr(world, "_parts", None)
        if not isinstance(parts, Parts):
            raise BadTypeError(f"A PoseBuffer's world must be a World, not {describe(world)}.")
        self._follow(world, parts, PoseHistory(parts.entities.store, automatic=False))

    @classmethod
    def _automatic_for(cls, world: object, parts: Parts) -> Self:
        poses = cls.__new__(cls)
        poses._follow(world, parts, parts.entities.history)
        glides = parts.entities.history.glides
        glides.clock, glides.phase = parts.clock, parts.phase
        return poses

    def _follow(self, world: object, parts: Parts, history: PoseHistory) -> None:
        # Weak, so that a dropped world's memory is freed at once and not by the collector.
        self._world = weakref.ref(world)
        self._own_entities, self._phase = weakref.ref(parts.entities), parts.phase
        self._store, self._history = history.store, history
        self._takes = parts.takes
        self._automatic = history.arrays.automatic
        parts.entities.histories.add(history)
        self._weights = history.store.morphs.pools[0]
        self._warned: set[int] = set()

    @property
    def _entities(self) -> Entities:
        entities = self._own_entities()
        if entities is None or self._world() is None:
            raise StateError("This PoseBuffer's world is gone. Keep the world while you use it.")
        return entities

    def track(self, entity: SupportsIndex) -> None:
        """Interpolate the entity from now on."""
        row, history = self._entities.row(entity), self._history
        if history.has(row, layout.TRACKED):
            return
        if not self._automatic or not (self._phase.in_step or history.has(row, layout.KNOWN)):
            history.restart(row)
        history.flag(row, add=layout.TRACKED, remove=layout.OPTED_OUT)

    def untrack(self, entity: SupportsIndex) -> None:
        """Show the entity's live Transform at every alpha, until `track`."""
        row = self._entities.row(entity)
        self._history.flag(row, add=layout.OPTED_OUT, remove=layout.TRACKED | layout.MOVING)
        self._snap_weights(row)

    def is_tracked(self, entity: SupportsIndex) -> bool:
        """Whether the entity is interpolated."""
        return self._history.has(self._entities.row(entity), layout.TRACKED)

    def snap(self, entity: SupportsIndex) -> None:
        """Show no motion of the entity for this step: a teleport."""
        row = self._entities.row(entity)
        self._history.snap(row, until_capture=self._phase.in_step)
        self._snap_weights(row)

    def capture(self) -> None:
        """Make the current poses the previous ones, and the live ones current."""
        self._entities.sync()
        self._capture(expiry=0)

    @contextmanager
    def _correcting(self) -> Iterator[None]:
        """Round a rollback, which ends at the tick at which it began. What it moves will glide."""
        glides, takes = self._history.glides, self._takes
        self._entities.sync()
        before, take = glides.before_correction(), takes.number
        yield
        self._entities.sync()
        firsts = (each.first_entity for each in takes.after(take))
        glides.after_correction(before, min(firsts, default=takes.next_entity))

    def _capture(self, expiry: int) -> None:
        if self._weights.top and self._automatic:
            self._update_weights(stepped=True)
        if count := self._history.capture(expiry):
            self._report_unusable(self._history.unusable[:count])

    def _absorb(self) -> None:
        """Start from what was written between steps. Only the world's own buffer does."""
        if self._weights.top:
            self._update_weights(stepped=False)
        self._history.absorb()

    def _update_weights(self, stepped: bool) -> None:
        store = self._store
        flags = self._history.arrays.flags
        capture_weights(store.morphs.arrays[0], flags, self._weights.array, store.top, stepped)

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
        named = ", ".join(self._entities.names.label(entity) for entity in sorted(fresh)[:5])
        more = f" and {len(fresh) - 5} more" if len(fresh) > 5 else ""
        warn(
            f"The Transform of {named}{more} holds NaN, infinity or a zero rotation, so it is not "
            "drawn. Look for a division by zero in the system that moves it."
        )


def history_of(poses: PoseBuffer, storage: Any) -> layout.History:
    """A buffer's arrays, for kernels that read the world with this `Storage`."""
    if storage.tree is not poses._store.tree:
        raise BadValueError("This PoseBuffer is another world's. Pass world.poses.")
    return poses._history.arrays


def glides_of(poses: PoseBuffer) -> Glides:
    """`poses` is `world.poses`."""
    return poses._history.glides


def new_watchlist(poses: PoseBuffer, composer: Composer) -> Watchlist:
    """For rows that `composer` composes in every pass. `poses` is `world.poses`."""
    return Watchlist(composer, poses._history)


def report_unusable_poses(poses: PoseBuffer) -> None:
    """Name the entities whose own Transform is why something could not be placed."""
    store = poses._store
    position, rotation, scale = (column[: store.top] for column in store.poses[:3])
    usable = np.isfinite(np.hstack([position, rotation, scale])).all(axis=1) & rotation.any(axis=1)
    poses._report_unusable(np.flatnonzero(~usable).astype(np.int32))
