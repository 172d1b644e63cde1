"""`Physics`: a world's rapier state, as snapshots, checksums and save games see it."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from stepframe.components.bodies import RigidBody
from stepframe.components.character import Character
from stepframe.components.colliders import Collider
from stepframe.engine.errors import AssetError
from stepframe.engine.world.world import World

if TYPE_CHECKING:
    from stepframe.engine.physics.simulation import Simulation

_LAYOUT = 3  # Raise it when the ledgers, or the meaning of a collider's id or key, change.


def has_physics(world: World) -> bool:
    storage = world.storage
    return storage.has(Collider) or storage.has(Character) or storage.has(RigidBody)


@cache
def _format() -> str:
    from importlib.metadata import version

    return f"{_LAYOUT}/rapier3d-{version('rapier3d')}"


class Physics:
    """The components hold all that a game can see. This adds what only rapier knows, such as the
    contacts that warm up its solver, without which a resumed run would drift from the first.

    A capture is the `sum_of` the rest, a count and a list of the entities that have been snapped
    since the latest step, and the simulation, if there is one.
    """

    def __init__(self) -> None:
        self.simulation: Simulation | None = None
        """None while no body is dynamic, and until a step builds one from the components."""
        self.stepped: int | None = None
        """The storage's stamp after the latest step or resume. Later snaps are teleports."""
        self.snapped: list[int] = []
        """The entities that had been snapped before the latest resume, until the next step."""

    @property
    def format(self) -> str:
        return _format()

    def capture(self, world: World) -> bytes:
        snapped = self._all_snapped(world)
        if self.simulation is None and not snapped:
            return b""
        head = np.array([len(snapped), *snapped], "<i8").tobytes()
        parts = [head] if self.simulation is None else self.simulation.to_parts(head)
        return b"".join([sum_of(parts), *parts])

    def digest(self, world: World) -> bytes:
        return b"" if self.simulation is None else self.simulation.digest()

    def resume(self, world: World, state: bytes | None) -> None:
        try:
            self.snapped, self.simulation = _read(state) if state else ([], None)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in Rust is not an Exception.
            raise AssetError(
                f"The saved physics state is damaged: {error}. Load another copy."
            ) from None
        self.stepped = world.storage.stamp()

    def _all_snapped(self, world: World) -> list[int]:
        storage = world.storage
        if self.stepped is None or not has_physics(world):
            return []
        rows = (storage.history.snapped[: storage.top] > self.stepped).nonzero()[0]
        if not len(rows):
            return self.snapped
        living = rows[storage.tree.table[rows] != 0]
        return sorted({*self.snapped, *storage.entities[living].tolist()})


def sum_of(parts: Sequence[bytes | memoryview]) -> bytes:
    """Four bytes that check some parts, of which all but the last are whole 32-bit words.

    A CRC would add a third to a capture's time, and a save's archive has its own.
    """
    total = 0
    for part in parts:
        words = np.frombuffer(part, "<u4", len(part) // 4)
        total += len(part) + int(np.add.reduce(words, dtype=np.uint32))
        total += int.from_bytes(part[words.nbytes :], "little")
    return (total % 2**32).to_bytes(4, "little")


def _read(state: bytes) -> tuple[list[int], "Simulation | None"]:
    if sum_of([memoryview(state)[4:]]) != state[:4] or len(state) < 12:
        raise ValueError("its checksum does not match")
    count = int.from_bytes(state[4:12], "little")
    snapped = np.frombuffer(state, "<i8", count, 12).tolist()
    if len(state) == 12 + 8 * count:
        return snapped, None
    from stepframe.engine.physics.simulation import Simulation

    return snapped, Simulation.from_bytes(state, 12 + 8 * count)
