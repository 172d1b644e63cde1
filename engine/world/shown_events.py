"""The events that frames get in a game with players: each one once, however often its step runs."""

import weakref
from collections import deque
from functools import partial
from typing import Any

from stepframe.engine.input.state import Input
from stepframe.engine.world.event_log import EventLog
from stepframe.engine.world.events import Events
from stepframe.engine.world.ledger import DRIFT, HORIZON, Entry, Ledger
from stepframe.engine.world.likeness import key_of
from stepframe.engine.world.schedule import Schedule, Turn
from stepframe.engine.world.takes import Takes

_MOST_WAITING = 100_000
"""Events, in a world that is stepped and never shown."""


class ShownEvents(EventLog):
    """It is not simulation state, so a restore leaves it as it is."""

    def __init__(self, takes: Takes) -> None:
        super().__init__()
        self._takes, self._ledger = takes, Ledger(takes)
        self._stepped: deque[Entry] = deque()
        """What steps have emitted since the latest `settle`."""
        self._cursors: dict[Turn, int] = {}
        """For each frame system, the number of the first event that it has not been offered."""
        self._next_entity = 0
        """At the latest `settle`."""

    def add_stepped(self, event: object) -> None:
        self._stepped.append(Entry(event, self._takes.tick, self._takes.number))

    def begin_call(self) -> None:
        """Forget what every frame system has had, and what has waited too long for a frame."""
        self.call_began = self.count
        if self.by_type:
            had = min(self._cursors.values(), default=0)
            self.forget_before(max(had, self.count - _MOST_WAITING))
        stepped, oldest = self._stepped, self._takes.tick - HORIZON
        while stepped and stepped[0].tick < oldest:
            stepped.popleft()

    def settle(self, most_steps: int) -> None:
        """Let through what is new from the last `most_steps` steps."""
        if not self._stepped and self._ledger.is_settled:
            return
        takes, retakes = self._takes, self._ledger.retakes()
        next_entity = max(self._next_entity, takes.next_entity)
        respawned = range(
            min((take.first_entity for take in retakes), default=next_entity), next_entity
        )
        likenesses = (
            (partial(key_of, floats=True), 0),
            (key_of, 0),
            (key_of, DRIFT),
            (partial(key_of, ignored=respawned), DRIFT),
        )
        oldest = takes.tick - (HORIZON if retakes else most_steps)
        for entry in self._ledger.settle(self._stepped, likenesses):
            if entry.tick > oldest:
                self.add(entry.thing)
        self._stepped.clear()
        self._next_entity = takes.next_entity

    def offer(self, turn: Turn) -> None:
        self.offered = self._cursors.get(turn, 0), self.count
        self._cursors[turn] = self.count


class PlayersEvents(Events):
    """A world's events in a game with players. Frames read a log of their own."""

    def __init__(self, schedule: Schedule, keys: Input, takes: Takes) -> None:
        super().__init__(schedule, keys._clock._max_steps)
        self._shown = ShownEvents(takes)
        self._phase, self._clock = keys._phase, keys._clock
        self._input = weakref.proxy(keys)  # It emits the events of joining, and so holds this.

    def add(self, event: object) -> None:
        phase = self._phase
        if phase.in_step:
            super().add(event)
            self._shown.add_stepped(event)
            return
        if self._input._link is None:  # Online, the other machines' steps would not get it.
            super().add(event)
        self.add_for_frames(event)

    def add_for_frames(self, event: object) -> None:
        self._shown.add(event)

    def read(self, kind: type, in_system: bool) -> list[Any]:
        phase = self._phase
        if phase.in_step or phase.is_midway or (not in_system and self._input._link is None):
            return super().read(kind, in_system)
        if not in_system:
            self._settle()
        return self._shown.read(kind, in_system)

    def begin_call(self) -> None:
        super().begin_call()
        self._shown.begin_call()

    def before_frame_system(self, turn: Turn) -> None:
        self._settle()
        self._shown.offer(turn)

    def _settle(self) -> None:
        """A match may run many steps in one frame to catch up, and none of those is skipped."""
        self._shown.settle(self._clock._max_steps if self._input._link is None else HORIZON)


def emit_for_frames(world: Any, event: object) -> None:
    """As `world.emit`, but in a game with players no step gets it."""
    world._parts.events.add_for_frames(event)
