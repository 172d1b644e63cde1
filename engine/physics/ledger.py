"""What rapier was last told about each body, collider or joint, by ascending id."""

from typing import Any, ClassVar, Self

import numpy as np

from stepframe.engine.arrays import Array, Bools, Longs
from stepframe.engine.collision import ledgers

WELD, HINGE, BALL = range(3)
"""Kinds of joint."""

# The columns of a pose.
POSITION = slice(0, 3)
ROTATION = slice(3, 7)
ISOMETRY = slice(0, 7)  # Position and rotation together.
SCALE = slice(7, 10)

# The columns of a body's state.
SETTINGS = slice(0, ledgers.VELOCITY)
VELOCITY = slice(ledgers.VELOCITY, ledgers.SPIN)
SPIN = slice(ledgers.SPIN, ledgers.SLEEPING)
MOTION = slice(ledgers.VELOCITY, ledgers.SLEEPING)

# The columns of a joint's state.
OTHER = 0  # The other body's entity, or 0 for the world.
REST = slice(1, 8)  # The position and rotation of the joint's own body, seen from the other.
ANCHOR = slice(8, 11)
AXIS = slice(11, 14)
MIN_ANGLE, MAX_ANGLE, MOTOR_SPEED, MOTOR_TORQUE = range(14, 18)
JOINT_WIDTH = 18

IDS_PER_ENTITY = 4
"""A joint's id is its entity times this, plus its kind."""
NO_HANDLE = -1
"""The handle of a row that rapier has not got yet."""


def _blank(dtype: np.dtype[Any]) -> Array:
    """The bytes of a row that rapier has not got yet."""
    row = np.zeros(1, dtype)
    for name in dtype.names or ():
        if dtype[name].base.kind == "f":
            row[name] = np.nan
    row["handle"] = NO_HANDLE
    if "groups" in (dtype.names or ()):
        row["groups"] = ledgers.ALL_GROUPS
    return row.view(np.uint8)[None]


class Ledger:
    dtype: ClassVar[np.dtype[Any]]
    _blank_row: ClassVar[Array]

    def __init_subclass__(cls) -> None:
        cls._blank_row = _blank(cls.dtype)

    def __init__(self, data: Array | None = None) -> None:
        """`data` has the bytes of each row, which numpy copies much faster than records."""
        self._data = self._blank_row[:0].copy() if data is None else data
        self.rows: Array = self._data.reshape(-1).view(self.dtype)
        self.ids: Longs = self.rows["id"]
        self.handles: Longs = self.rows["handle"]

    def __len__(self) -> int:
        return len(self.ids)

    def aligned(self, ids: Longs) -> tuple[Self, Array, list[list[int]]]:
        """A ledger with a row for each of `ids`, which keeps what is known.

        With it come each row's old index, or for a new one the old length, and the handles of the
        rows that were dropped.
        """
        sources = np.where(among(ids, self.ids), self.ids.searchsorted(ids), len(self))
        other = type(self)(np.concatenate([self._data, self._blank_row]).take(sources, axis=0))
        other.ids[:] = ids
        return other, sources, self.handles[~among(self.ids, ids)].tolist()

    def to_bytes(self) -> bytes:
        return len(self).to_bytes(8, "little") + self._data.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes, at: int) -> tuple[Self, int]:
        """The ledger that starts at `at`, and where it ends."""
        count, width = int.from_bytes(data[at : at + 8], "little"), cls.dtype.itemsize
        rows = np.frombuffer(data, np.uint8, count * width, at + 8).reshape(count, width)
        return cls(rows.copy()), at + 8 + rows.nbytes


def among(ids: Longs, ascending: Longs) -> Bools:
    """As np.isin, at a fraction of its cost."""
    if not len(ascending):
        return np.zeros(len(ids), np.bool_)
    found: Bools = ascending.take(ascending.searchsorted(ids), mode="clip") == ids
    return found


class Bodies(Ledger):
    dtype = ledgers.BODY


class Colliders(Ledger):
    dtype = ledgers.COLLIDER


class Joints(Ledger):
    dtype = np.dtype([("id", "<i8"), ("handle", "<i8", 2), ("state", "<f8", JOINT_WIDTH)])
