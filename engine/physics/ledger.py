"""What rapier was last told about each entity, in columns, by ascending entity."""

from typing import Any, ClassVar, Self

import numpy as np

from stepframe.engine.arrays import Array, Bools, Doubles, Floats, Longs

DYNAMIC, KINEMATIC, FIXED, WALKER = range(4)
SETTINGS = (
    "kind", "mass", "gravity_scale", "damping", "angular_damping",
    "lock_rotation", "ccd", "can_sleep",
)  # fmt: skip
WELD, HINGE, BALL = range(3)


class Ledger:
    """A row that rapier has not got yet has no item, and NaN in its floats, so it equals none."""

    _layout: ClassVar[dict[str, tuple[Any, ...]]]
    ids: Longs
    handles: Longs
    """(n, 2): rapier's index and generation."""

    def __init__(self, ids: Longs | None = None) -> None:
        count = 0 if ids is None else len(ids)
        for name, (dtype, *shape) in self._columns():
            setattr(self, name, np.full((count, *shape), np.nan if "f" in dtype else 0, dtype))
        if ids is not None:
            self.ids = ids
        self.items: Array = np.full(count, None, object)
        """rapier's live view of each, or a joint's handle."""

    @classmethod
    def _columns(cls) -> list[tuple[str, tuple[Any, ...]]]:
        return [("ids", ("<i8",)), ("handles", ("<i8", 2)), *cls._layout.items()]

    def aligned(self, ids: Longs) -> Self:
        """This one if it lists just `ids`, or else a new one that does."""
        if ids is self.ids or np.array_equal(ids, self.ids):
            return self
        other, known = type(self)(ids), np.flatnonzero(among(ids, self.ids))
        sources = np.searchsorted(self.ids, ids[known])
        for name in ("items", "handles", *self._layout):
            getattr(other, name)[known] = getattr(self, name)[sources]
        return other

    def dropped_by(self, later: Self) -> list[int]:
        """The rows of this one that `later` lacks."""
        return [] if later is self else np.flatnonzero(~among(self.ids, later.ids)).tolist()

    def item(self, id: int) -> Any:
        """None if it is not listed."""
        index = self.ids.searchsorted(id)
        return self.items[index] if index < len(self.ids) and self.ids[index] == id else None

    def to_bytes(self) -> bytes:
        columns = (getattr(self, name).tobytes() for name, _ in self._columns())
        return b"".join([len(self.ids).to_bytes(8, "little"), *columns])

    @classmethod
    def from_bytes(cls, data: bytes, at: int) -> tuple[Self, int]:
        """The ledger that starts at `at`, without its items, and where it ends."""
        ledger, count, at = cls(), int.from_bytes(data[at : at + 8], "little"), at + 8
        for name, (dtype, *shape) in cls._columns():
            array = np.frombuffer(data, np.dtype((dtype, tuple(shape))), count, at)
            setattr(ledger, name, array.copy())
            at += array.nbytes
        ledger.items = np.full(count, None, object)
        return ledger, at


def among(ids: Longs, ascending: Longs) -> Bools:
    """As np.isin, at a fraction of its cost."""
    if not len(ascending):
        return np.zeros(len(ids), np.bool_)
    found: Bools = ascending.take(ascending.searchsorted(ids), mode="clip") == ids
    return found


def as_slice(rows: Array) -> Array | slice:
    """A slice if the rows are one run, since that copies many times faster."""
    if len(rows) > 32 and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows


class Bodies(Ledger):
    _layout: ClassVar = {
        "seen": ("<f8", 10),
        "solved": ("<f4", 7),
        "state": ("<f4", len(SETTINGS) + 7),
    }
    seen: Doubles
    """The world pose that the Transforms gave after the latest step."""
    solved: Floats
    """Position and rotation in rapier, which under a parent differ from `seen` by rounding."""
    state: Floats
    """`SETTINGS`, then velocity, angular velocity and whether it sleeps."""


MOTION, SLEEPING = slice(len(SETTINGS), len(SETTINGS) + 6), len(SETTINGS) + 6
VELOCITY, SPIN = slice(MOTION.start, MOTION.start + 3), slice(MOTION.start + 3, MOTION.stop)


class Colliders(Ledger):
    _layout: ClassVar = {
        "seen": ("<f8", 10),
        "scale": ("<f8", 3),
        "owners": ("<i8",),
        "keys": ("<i8",),
    }
    seen: Doubles
    """On its body, or, without one, in the world."""
    scale: Doubles
    """What its shape was built at."""
    owners: Longs
    """The entity of its body, or 0."""
    keys: Longs


class Joints(Ledger):
    """An id is the entity times 4, plus the kind."""

    _layout: ClassVar = {"state": ("<f8", 18)}
    state: Doubles
    """The other body's entity, or 0; its own body's pose on that one (7); anchor (3); axis (3);
    least and greatest angle; the motor's speed and torque."""
