"""Gliding after a rollback. What it moved is drawn where it was, and that error then fades.

Roots and their children glide. Whatever is deeper goes with its ancestors, since that is where
joints are, and a skin is posed without these errors.
"""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Ints, Longs
from stepframe.engine.clock.clock import Clock
from stepframe.engine.clock.phase import Phase
from stepframe.engine.kernels import layout
from stepframe.engine.storage.store import Store

FADE_SECONDS = 0.1
"""In which an error shrinks to 1/e of itself."""
FURTHEST = 8.0
"""Metres. A larger correction is a cut, such as a respawn that did not happen after all."""
UNSEEN = 1e-4
"""Metres, or radians."""


class Follower(Protocol):
    """Something other than poses that must not jump at a correction."""

    def before_correction(self) -> None: ...
    def after_correction(self, left: float) -> None:
        """`left` is the share of its earlier errors that has not faded."""


class Errors(NamedTuple):
    """What is added to the local poses of some entities."""

    entities: Longs
    slots: Ints
    shifts: Doubles
    """(n, 3), in the parent's space."""
    turns: Doubles
    """(n, 4) quaternions, applied after the entity's own rotation. No w is negative."""

    def where(self, picked: Array) -> "Errors":
        indices = np.flatnonzero(picked)
        return Errors._make(each.take(indices, axis=0) for each in self)

    def faded(self, share: float) -> "Errors":
        if not len(self.slots):
            return self
        turns = self.turns * share
        turns[:, 3] += 1 - share
        return Errors(self.entities, self.slots, self.shifts * share, _unit(turns))


_NONE = Errors(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros((0, 3)), np.zeros((0, 4)))


class Before(NamedTuple):
    """Columns, as a correction began."""

    entity: Longs
    """0 for a row that holds no living entity."""
    slot: Ints
    position: Array
    rotation: Array
    stamp: int
    errors: Errors
    left: float


class Glides:
    """One world's. They are no part of its state, and no step sees them."""

    def __init__(self, store: Store, history: layout.History) -> None:
        self.clock, self.phase = Clock(), Phase()
        """A world puts its own here."""
        self.followers: list[Follower] = []
        self.is_in_use = False
        """Whether there has ever been a correction."""
        self.errors = _NONE
        """As they were at `_since`."""
        self._store, self._history = store, history
        self._since = 0.0
        """In ticks."""
        self._stamp = 0
        """Of the latest correction. A snap after it ends an entity's glide."""
        self._take = -1
        """The store's `restores` then. Any other restore ends them all."""
        self._alpha = 1.0
        """Of the latest frame."""

    def left(self, alpha: float) -> float:
        """The share of the errors that is to be shown now."""
        if self.phase.in_step or self._take != self._store.restores:
            return 0.0
        self._alpha = alpha
        seconds = max(self.clock.tick + alpha - self._since, 0) * self.clock.dt
        return math.exp(-seconds / FADE_SECONDS)

    def at(self, alpha: float) -> tuple[Ints, Errors] | None:
        """The rows that glide in a frame, and their errors. None if there are none."""
        if self.phase.in_step:
            return None
        left = self.left(alpha)
        if left * FURTHEST < UNSEEN:
            self.errors = _NONE
        errors = self._visible(self.errors.faded(left))
        return (self._store.tree.row_of[errors.slots], errors) if len(errors.slots) else None

    def before_correction(self) -> Before:
        store, top = self._store, self._store.top
        for follower in self.followers:
            follower.before_correction()
        left = self.left(self._alpha)
        return Before(
            np.where(store.tree.table[:top], store.tree.entity[:top], 0),
            store.slot[:top].copy(),
            store.poses.position[:top].copy(),
            store.poses.rotation[:top].copy(),
            store.stamp(),
            self._visible(self.errors.faded(left)),
            left,
        )

    def after_correction(self, before: Before, first_entity: int) -> None:
        """An entity from `first_entity` on may be another than had its id before."""
        self.is_in_use = True
        found = self._differences(before)
        self._stamp, self._take = before.stamp, self._store.restores
        self._since = self.clock.tick + self._alpha
        errors = self._visible(_sum(before.errors, found))
        is_near = np.square(errors.shifts).sum(axis=1) <= FURTHEST**2
        self.errors = errors.where(is_near & (errors.entities < first_entity))
        for follower in self.followers:
            follower.after_correction(before.left)

    def _differences(self, before: Before) -> Errors:
        """From the present poses to the earlier ones, where those differ."""
        store = self._store
        count = len(before.slot)
        position, rotation = store.poses.position[:count], store.poses.rotation[:count]
        if count != store.top or (store.slot[:count] != before.slot).any():  # Rows have moved.
            rows = store.tree.row_of.take(before.slot)
            position = store.poses.position.take(rows, axis=0)
            rotation = store.poses.rotation.take(rows, axis=0)
        differs = np.zeros(count, bool)
        differs[np.flatnonzero(position != before.position) // 3] = True
        differs[np.flatnonzero(rotation != before.rotation) // 4] = True
        picked = np.flatnonzero(differs & (before.entity != 0))
        if not len(picked):
            return _NONE
        with np.errstate(all="ignore"):  # What is not finite is never visible.
            shifts = before.position[picked].astype(np.float64) - position[picked]
            inverse = rotation[picked].astype(np.float64) * (-1.0, -1.0, -1.0, 1.0)
            turns = _unit(_product(before.rotation[picked].astype(np.float64), inverse))
        return Errors(before.entity[picked], before.slot[picked], shifts, turns)

    def _visible(self, errors: Errors) -> Errors:
        """Those that are large enough to see, and whose entities can still glide."""
        if not len(errors.slots):
            return errors
        tree, history = self._store.tree, self._history
        rows = tree.row_of[errors.slots]
        size = np.abs(errors.shifts).sum(axis=1) + 2 * np.abs(errors.turns[:, :3]).sum(axis=1)
        kept = (size >= UNSEEN) & np.isfinite(size)
        kept &= (tree.entity[rows] == errors.entities) & (tree.table[rows] != 0)
        kept &= tree.parent[tree.row_of[tree.parent[rows]]] == 0
        kept &= (history.snapped[rows] <= self._stamp) & (
            history.flags[rows] & layout.OPTED_OUT == 0
        )
        return errors if kept.all() else errors.where(kept)


def with_errors(local: Array, errors: Errors) -> Doubles:
    """Local matrices (n, 3, 4), moved by their errors."""
    axis, w = errors.turns[:, :3], errors.turns[:, 3, None, None]
    cross = np.zeros((len(axis), 3, 3))
    cross[:, (2, 0, 1), (1, 2, 0)] = axis
    cross[:, (1, 2, 0), (2, 0, 1)] = -axis
    moved: Doubles = local.astype(np.float64)
    turned = cross @ moved[:, :, :3]
    moved[:, :, :3] += 2 * (w * turned + cross @ turned)
    moved[:, :, 3] += errors.shifts
    return moved


def _sum(earlier: Errors, later: Errors) -> Errors:
    """For an entity that is in both, the earlier error goes on top of the later."""
    if not len(earlier.slots) or not len(later.slots):
        return earlier if len(earlier.slots) else later
    _, old, new = np.intersect1d(earlier.entities, later.entities, True, return_indices=True)
    later.shifts[new] += earlier.shifts[old]
    later.turns[new] = _unit(_product(earlier.turns[old], later.turns[new]))
    is_alone = np.ones(len(earlier.slots), bool)
    is_alone[old] = False
    pairs: Any = zip(later, earlier.where(is_alone), strict=True)
    return Errors._make(map(np.concatenate, pairs))


def _product(a: Doubles, b: Doubles) -> Doubles:
    ahead, behind = [1, 2, 0], [2, 0, 1]
    out = a[:, 3:] * b + b[:, 3:] * a
    out[:, :3] += a[:, ahead] * b[:, behind] - a[:, behind] * b[:, ahead]
    out[:, 3] = a[:, 3] * b[:, 3] - (a[:, :3] * b[:, :3]).sum(axis=1)
    return out


def _unit(turns: Doubles) -> Doubles:
    """With w made positive, so that a fade goes the short way round."""
    length = np.sqrt(np.square(turns).sum(axis=1, keepdims=True))
    unit: Doubles = turns / np.copysign(length, turns[:, 3:])
    return unit
