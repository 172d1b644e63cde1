"""`Simulation`: all that the protocol knows of a game."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Protocol

from stepframe.engine.net.streams import Input

Inputs = tuple[Input, ...]
"""One for each player's number."""


class Simulation(Protocol):
    hz: float
    players: int
    idle: bytes
    """The input of a player who touches nothing."""

    @property
    def tick(self) -> int:
        """Each `step` adds one. A `restore` and a `load` set it."""

    def about(self) -> dict[str, Any]:
        """What a guest tells the host of its game, version and platform, as JSON holds it."""

    def refusal(self, about: Mapping[str, Any]) -> str | None:
        """Why a guest that says this could not agree with us, if so. It may say anything."""

    def begin(self, player: int | None, save: bytes = b"") -> None:
        """The match begins here, with this as the local player. Any `save` is as for `load`."""

    def sample(self, tick: int) -> bytes:
        """The local player's input for a tick: what they did since the last call."""

    def check(self, value: bytes) -> None:
        """Raise an `Error` unless this could be a sample."""

    def predict(self, value: bytes) -> bytes:
        """The likeliest input for the ticks after this one."""

    def step(self, inputs: Inputs) -> None:
        """Run the next tick. It may be run again later, with other inputs."""

    def confirm(self, tick: int, inputs: Inputs) -> bool:
        """The latest run of this tick is final. Returns whether the match ends with it."""

    def correcting(self) -> AbstractContextManager[object]:
        """Every `restore` and `load` is within this, with the steps that lead back from there."""

    def snapshot(self) -> Any: ...

    def restore(self, snapshot: Any) -> None: ...

    def checksum(self) -> bytes: ...

    def save(self) -> bytes:
        """The state, for another peer. Raises an `Error` if it cannot be saved."""

    def load(self, save: bytes) -> None:
        """Take up another peer's `save`. If that is bad, raise an `Error` and change nothing."""

    def summary(self) -> bytes:
        """All that the checksum covers, for another peer's `difference`."""

    def difference(self, summary: bytes) -> str:
        """The first thing in which the state differs from the host's `summary`, in words."""
