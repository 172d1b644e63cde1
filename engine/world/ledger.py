"""`Ledger`: tells what a step has done for the first time from what it has only done again."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from stepframe.engine.world.takes import Take, Takes

HORIZON = 240
"""How many steps a rollback may undo without anything being shown twice."""
DRIFT = 12
"""How many steps earlier or later a thing may happen in another take, and be the same thing."""

Likeness = tuple[Callable[[Any], Hashable], int]
"""Two things are the same if this function gives equal keys, within this many ticks."""


@dataclass(slots=True, eq=False)
class Entry:
    thing: Any
    tick: int
    take: int
    stands: bool = True
    """False once its step has been run again without it."""
    shown: Any = None
    """For whoever shows it. It passes to the entry that does the same thing again."""


class Ledger:
    """What the recent steps have done, in the take of each that counts."""

    def __init__(self, takes: Takes) -> None:
        self._takes = takes
        self._take = self._tick = 0
        """At the latest `settle`."""
        self._by_tick: dict[int, list[Entry]] = {}
        self._undone: list[Entry] = []
        """They were shown, and no longer stand. A later step may yet do them again."""

    @property
    def is_settled(self) -> bool:
        """Whether there has been no step and no restore since the latest `settle`."""
        return self._take == self._takes.number and self._tick == self._takes.tick

    def retakes(self) -> list[Take]:
        """Those since the latest `settle`."""
        return self._takes.after(self._take)

    def settle(self, done: Iterable[Entry], likenesses: Sequence[Likeness]) -> list[Entry]:
        """Take in what steps have done since the last call, and return what is new among it.

        `likenesses` are tried in turn, so the strictest come first.
        """
        now, retakes = self._takes.tick, self.retakes()
        if now < self._tick:
            self._forget_after(now)
        for take in retakes:
            self._undo(take)
        self._take, self._tick = self._takes.number, now
        fresh = [each for each in done if each.tick <= now]
        for take in retakes:
            fresh = [e for e in fresh if e.take >= take.number or e.tick not in take.ticks]
        for entry in fresh:
            self._by_tick.setdefault(entry.tick, []).append(entry)
        for key, drift in likenesses:
            if fresh and self._undone:
                fresh = self._pair_off(fresh, key, drift)
        self._forget_before(now - HORIZON)
        return fresh

    def _undo(self, take: Take) -> None:
        ticks = take.ticks if len(take.ticks) <= HORIZON else list(self._by_tick)
        for tick in ticks:
            if tick in take.ticks:
                for entry in self._by_tick.pop(tick, ()):
                    entry.stands = False
                    self._undone.append(entry)

    def _pair_off(
        self, fresh: list[Entry], key: Callable[[Any], Hashable], drift: int
    ) -> list[Entry]:
        """Let each take the place of the nearest undone one that is like it. Returns the rest."""
        first = min(each.tick for each in fresh) - drift
        waiting: dict[tuple[Hashable, int], list[Entry]] = defaultdict(list)
        for entry in reversed(self._undone):
            if entry.tick >= first:
                waiting[key(entry.thing), entry.tick].append(entry)
        if not waiting:
            return fresh
        shifts = sorted(range(-drift, drift + 1), key=abs)
        rest, paired = [], set()
        for entry in fresh:
            its_key = key(entry.thing)
            alike = (waiting.get((its_key, entry.tick + shift)) for shift in shifts)
            if nearest := next(filter(None, alike), None):
                paired.add(earlier := nearest.pop())
                entry.shown = earlier.shown
            else:
                rest.append(entry)
        self._undone = [each for each in self._undone if each not in paired]
        return rest

    def _forget_after(self, now: int) -> None:
        """Time itself has gone back, so whatever happens again is to be shown again."""
        for tick in [tick for tick in self._by_tick if tick > now]:
            for entry in self._by_tick.pop(tick):
                entry.stands = False
        self._undone = [each for each in self._undone if each.tick <= now]

    def _forget_before(self, oldest: int) -> None:
        by_tick = self._by_tick  # It is in nearly ascending order.
        while by_tick and (tick := next(iter(by_tick))) < oldest:
            del by_tick[tick]
        if self._undone:
            self._undone = [each for each in self._undone if each.tick >= oldest]
