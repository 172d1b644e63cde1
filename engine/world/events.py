"""The part of a world that keeps events. They are numbered as they come, and a reader is a range of
those numbers: each system's turn has a cursor, which marks where its next range begins.
"""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from stepframe.engine import checks
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder, Sharer
from stepframe.engine.snapshot.events import Outcome
from stepframe.engine.snapshot.snapshot import Capture, Document, Part
from stepframe.engine.world.blueprint import NEWER
from stepframe.engine.world.event_log import EventLog, Logs, number_of
from stepframe.engine.world.schedule import Schedule, Turn

_cursor = attrgetter("cursor")


class _State(NamedTuple):
    by_type: Logs
    total: int
    call_began: int
    step_ends: tuple[int, ...]
    cursors: list[int]
    """Of every turn."""
    step_cursors: list[tuple[str, int]]
    """Of the step's turns, with their names."""


class Events(EventLog, Part):
    def __init__(self, schedule: Schedule, max_steps: int) -> None:
        super().__init__()
        self.step_ends: deque[int] = deque([0], maxlen=max_steps + 1)
        """The count at the end of each of the last steps."""
        self._schedule = schedule

    def add_for_frames(self, event: object) -> None:
        """For an event that should not reach the simulation. Without players, nothing stops it."""
        self.add(event)

    def begin_call(self) -> None:
        """Forget those that every system has had."""
        self.call_began = self.count
        if not self.by_type:
            return
        first = min(map(_cursor, self._schedule.step), default=self.count)
        if self._schedule.frame:  # Frames get only the events of the last few steps.
            first = min(first, max(min(map(_cursor, self._schedule.frame)), self.step_ends[0]))
        self.forget_before(first)

    def before_frame_system(self, turn: Turn) -> None:
        turn.cursor = max(turn.cursor, self.step_ends[0])

    def hide_from_frames(self) -> None:
        """After a restore from a system: the frame has seen what it is going to of these."""
        for turn in self._schedule.frame:
            turn.cursor = self.count
        self.call_began = self.count

    def capture(self, capture: Capture) -> _State:
        for log in self.by_type.values():
            for _, event in log:
                capture.objects.add(event)
        return _State(
            {kind: log.copy() for kind, log in self.by_type.items()},
            self.count,
            self.call_began,
            tuple(self.step_ends),
            [turn.cursor for turn in self._schedule.every],
            [(turn.name, turn.cursor) for turn in self._schedule.step],
        )

    def restore(self, state: _State) -> None:
        self.by_type = {kind: log.copy() for kind, log in state.by_type.items()}
        self.count, self.call_began = state.total, state.call_began
        self.step_ends = deque(state.step_ends, self.step_ends.maxlen)
        for turn, cursor in zip(self._schedule.every, state.cursors, strict=True):
            turn.cursor = cursor

    @staticmethod
    def describe(state: _State, encoder: Encoder) -> Document:
        """Only those that some system of the step has yet to get."""
        first = min((cursor for _, cursor in state.step_cursors), default=state.total)
        logged = (entry for log in state.by_type.values() for entry in log)
        pending = sorted((entry for entry in logged if entry[0] >= first), key=number_of)
        if not isinstance(encoder, Sharer):
            pending = [entry for entry in pending if not isinstance(entry[1], Outcome)]
        counts = [
            (name, bisect_left(pending, cursor, key=number_of))
            for name, cursor in (state.step_cursors if pending else ())
        ]
        named = _less_those_implied(counts)
        names = _distinct(name for name, _ in named)
        had = [count for _, count in named]
        return {
            "events": [encoder.root(event) for _, event in pending],
            "events_had": dict(zip(names, had, strict=True)),
        }

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        self.by_type, self.count = {}, 0
        for event in decoder.value(document["events"]):
            EventLog.add(self, event)
        self.step_ends = deque([0], self.step_ends.maxlen)
        self.hide_from_frames()
        saved = {decoder.renames.system(name): had for name, had in document["events_had"].items()}
        turns = self._schedule.step
        names, following = _distinct(turn.name for turn in turns), self.count
        for name, turn in zip(reversed(names), reversed(turns), strict=True):
            had = saved.get(name, following if name.startswith(NEWER) else self.count)
            turn.cursor = checks.integer(had, "The events that a system has had", 0, self.count)
            following = turn.cursor


def _less_those_implied(cursors: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Leave out each newer built-in system that has had what the next system has.

    One that is skipped always has. So a game that does not use it keeps the checksums that its
    recordings got before the system existed.
    """
    return [
        (name, cursor)
        for (name, cursor), (_, following) in pairwise([*cursors, ("", -1)])
        if cursor != following or not name.startswith(NEWER)
    ]


def _distinct(names: Iterable[str]) -> list[str]:
    """Names in which each repeat has a number."""
    seen: Counter[str] = Counter()
    made = []
    for name in names:
        seen[name] += 1
        made.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return made
