"""A `World` as the protocol's `Simulation`.

A step may be run several times, and with inputs that never were. So whatever it does outside the
world waits here until its tick is confirmed, and is dropped if the step is run again first.
"""

import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from stepframe.engine.input.link import Link
from stepframe.engine.input.state import Quit
from stepframe.engine.net import peer_saves
from stepframe.engine.net.messages import MOST_PLAYERS
from stepframe.engine.net.simulation import Inputs
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.world.world import World

_REMEMBERED_QUITS = 1024
"""More than the steps of a few frames emit, with all their reruns."""


class Identity(Protocol):
    """As in `Simulation`. It may know of components, which this package does not."""

    about: dict[str, Any]

    def refusal(self, world: World, about: Mapping[str, Any]) -> str | None: ...


class MatchLog(Protocol):
    """A watcher with these methods is told of a match, as the recorder is."""

    def begin_match(self, world: World) -> None: ...
    def after_tick(self, inputs: Inputs) -> None: ...
    def after_agreement(self, tick: int, checksum: str, *, is_last: bool) -> None: ...


class _Effects(NamedTuple):
    actions: list[Callable[[], object]]
    quits: bool
    leaves: bool


class WorldSimulation:
    idle = b""

    def __init__(self, world: World, identity: Identity | None = None) -> None:
        self.hz = world.time._hz
        self.players = min(world._parts.blueprint.players or 0, MOST_PLAYERS)
        self.logs: list[MatchLog] = []
        self.has_quit = False
        """Whether a confirmed step emitted `Quit`."""
        self.is_leaving = False
        """Set during a step, to end the match with it."""
        self._world, self._identity = weakref.ref(world), identity
        self._link: Link
        self._effects: dict[int, _Effects] = {}
        self._quits: deque[Quit] = deque(maxlen=_REMEMBERED_QUITS)
        self._confirmed = -1
        self._is_correcting = False

    @property
    def world(self) -> World:
        world = self._world()
        assert world is not None
        return world

    @property
    def is_in_step(self) -> bool:
        return (world := self._world()) is not None and world.in_step

    @property
    def tick(self) -> int:
        return self.world.time.tick

    def about(self) -> dict[str, Any]:
        assert self._identity is not None
        return self._identity.about

    def refusal(self, about: Mapping[str, Any]) -> str | None:
        assert self._identity is not None
        return self._identity.refusal(self.world, about)

    def begin(self, player: int | None, save: bytes = b"") -> None:
        world = self.world
        world.time._share()
        self._link = world._go_online(player)
        if save:
            self.load(save)
        self._confirmed = self.tick
        watchers: tuple[Any, ...] = world._loop.watchers
        self.logs = [each for each in watchers if hasattr(each, "begin_match")]
        for log in self.logs:
            log.begin_match(world)

    def end(self) -> None:
        self._effects.clear()
        if (world := self._world()) is not None:
            world._loop.driver, world.time._is_shared = None, False
            world._go_offline()

    def sample(self, tick: int) -> bytes:
        return self._link.sample(tick)

    def check(self, value: bytes) -> None:
        self._link.check(value)

    def predict(self, value: bytes) -> bytes:
        return self._link.predict(value)

    def step(self, inputs: Inputs) -> None:
        world = self.world
        loop, events = world._loop, world._parts.events
        self._link.give({player: it for player, it in enumerate(inputs) if it is not None})
        first_event, self.is_leaving = events.count, False
        loop.on_hold = []
        loop.run_step(world, is_watched=not self._is_correcting)
        quits = events.between(Quit, first_event, events.count)
        self._quits += quits
        if (tick := world.time.tick) > self._confirmed:
            self._effects[tick] = _Effects(loop.on_hold, bool(quits), self.is_leaving)

    def is_from_a_step(self, event: Quit) -> bool:
        """If so it counts only once it is confirmed, as `has_quit`."""
        return any(event is each for each in self._quits)

    def confirm(self, tick: int, inputs: Inputs) -> bool:
        self._confirmed = tick
        for log in self.logs:
            log.after_tick(inputs)
        actions, quits, leaves = self._effects.pop(tick)
        for action in actions:
            action()
        self.has_quit |= quits
        return quits or leaves

    @contextmanager
    def correcting(self) -> Iterator[None]:
        self._is_correcting = True
        try:
            with self.world.poses._correcting():
                yield
        finally:
            self._is_correcting = False

    def snapshot(self) -> Snapshot:
        return self.world.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        self.world._saving().restore_now(snapshot)

    def checksum(self) -> bytes:
        return bytes.fromhex(self.world.checksum())

    def save(self) -> bytes:
        return peer_saves.save_of(self.world)

    def load(self, save: bytes) -> None:
        peer_saves.load_from_peer(self.world, save)

    def summary(self) -> bytes:
        return peer_saves.summary_of(self.world)

    def difference(self, summary: bytes) -> str:
        return peer_saves.difference_from(self.world, summary)
