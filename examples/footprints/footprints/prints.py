"""The prints themselves. They live in SQLite, where the engine's snapshots cannot look."""

import sqlite3
import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import stepframe as sf


class Print(NamedTuple):
    walker: int
    x: float
    y: float
    z: float
    heading: float
    """Radians about Y, from -Z."""
    age: float
    """Seconds."""


class Prints:
    """An `sf.Native`. Get a world's with `world.native(Prints)`."""

    format = "SQLite 3, table 1"

    def __init__(self) -> None:
        # Every world of the game makes one, so the database waits for the first print.
        self._database: sqlite3.Connection | None = None

    def add(self, prints: Iterable[Print]) -> None:
        if self._database is None:
            self._open().execute(f"CREATE TABLE prints ({', '.join(Print._fields)})")
        self._open().executemany("INSERT INTO prints VALUES (?, ?, ?, ?, ?, ?)", prints)

    def grow_older(self, seconds: float, lifetime: float) -> None:
        self._run("UPDATE prints SET age = age + ?", seconds)
        self._run("DELETE FROM prints WHERE age >= ?", lifetime)

    def near(self, point: sf.Vec3, radius: float) -> list[Print]:
        """Those within `radius` on the ground, the freshest first."""
        rows = self._run(
            "SELECT * FROM prints WHERE (x - ?) * (x - ?) + (z - ?) * (z - ?) <= ? "
            "ORDER BY age, walker",
            *(point.x, point.x, point.z, point.z, radius**2),
        )
        return [Print(*row) for row in rows]

    def table(self) -> NDArray[np.float64]:
        """A row for each print, the oldest first, and a column for each field of `Print`."""
        rows = self._run("SELECT * FROM prints ORDER BY age DESC, walker")
        return np.array(rows, np.float64).reshape(-1, len(Print._fields))

    def capture(self, world: sf.World) -> bytes:
        return b"" if self._database is None else self._database.serialize()

    def digest(self, world: sf.World) -> bytes:
        """Not `capture`'s bytes, which also hold SQLite's version and its free pages."""
        return self.table().tobytes()

    def resume(self, world: sf.World, state: bytes | None) -> None:
        if self._database is not None:  # A connection that has met damage may refuse to go on.
            self._close()
            self._database = None
        if state:
            self._open().deserialize(state)
            self.table()  # SQLite finds damage only when it reads.

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._database = sqlite3.connect(":memory:", isolation_level=None)
            self._close = weakref.finalize(self, self._database.close)
        return self._database

    def _run(self, statement: str, *values: float) -> list[Any]:
        if self._database is None:
            return []
        return self._database.execute(statement, values).fetchall()
