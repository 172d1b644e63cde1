"""Rollback: run ahead on predicted inputs, and run again from a snapshot when one was wrong."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from stepframe.engine.net.simulation import Inputs, Simulation
from stepframe.engine.net.streams import Stream

WINDOW = 12
"""The most ticks that a peer runs past the last for which it has everyone's input."""

CHECK_EVERY = 20
"""Ticks between checksums."""

_SNAPSHOT_EVERY = 4
"""Among predicted ticks that are run again. Most of those are run yet again, so to keep each would
cost more than the few steps that it saves. It divides `CHECK_EVERY`."""

_RECENT = 90
"""Older ticks keep only the snapshots of those with a checksum."""


class Timeline:
    def __init__(self, simulation: Simulation, streams: list[Stream]) -> None:
        self.simulation, self.streams = simulation, streams
        self.present = self.confirmed = simulation.tick
        """The tick that the simulation stands on, and the last that will not be run again."""
        self.stop: int | None = None
        """A tick to go no further than."""
        self.is_over = False
        """Whether the simulation itself has ended the match, at `stop`."""
        self.rollbacks = self.ticks_rerun = 0
        self.checksums = {self.present: simulation.checksum()}
        """Those of ticks after `confirmed` may yet change."""
        self._snapshots: dict[int, Any] = {self.present: simulation.snapshot()}
        self._used: dict[int, Inputs] = {}
        """What each tick after `confirmed` was last run with."""
        self._predict = lru_cache(maxsize=4 * len(streams))(simulation.predict)

    @property
    def known(self) -> int:
        """The last tick for which everyone's input is here."""
        return min(stream.last for stream in self.streams)

    @property
    def is_settled(self) -> bool:
        return self.confirmed == self.present == self.stop

    def inputs_at(self, tick: int) -> Inputs:
        return tuple(
            [
                stream.at(tick) if tick <= stream.last else self._guess(stream)
                for stream in self.streams
            ]
        )

    def run_to(self, tick: int) -> int:
        """Mend what was mispredicted, and go on as far as the window allows. Returns new ticks."""
        self._correct()
        self._confirm()
        last = min(tick, self.known + WINDOW, tick if self.stop is None else self.stop)
        steps = max(last - self.present, 0)
        for _ in range(steps):
            self._step()
            self._snapshots[self.present] = self.simulation.snapshot()
        self._confirm()
        if self.stop is not None and self.present > self.stop:
            with self.simulation.correcting():
                self._rerun(self.stop, self.stop)
        if self.is_settled and self.present not in self.checksums:
            self.checksums[self.present] = self.simulation.checksum()
        return steps

    @contextmanager
    def visiting(self) -> Iterator[Callable[[int], None]]:
        """Gives a function that puts the simulation on a confirmed tick, until the context ends.

        That is the state as it was, so a desync with a cause that does not repeat is still there.
        """
        simulation, present = self.simulation, self.simulation.snapshot()
        is_away = False

        def go_to(tick: int) -> None:
            nonlocal is_away
            if not is_away and tick == self.present:
                return
            kept = self._kept_by(tick)
            if not (is_away and kept <= simulation.tick <= tick):
                is_away = True
                simulation.restore(self._snapshots[kept])
            while simulation.tick < tick:
                simulation.step(self.inputs_at(simulation.tick + 1))

        with simulation.correcting():
            try:
                yield go_to
            finally:
                if is_away:
                    simulation.restore(present)

    def replace(self, tick: int, load: Callable[[], None]) -> None:
        """Have `load` put another state in place of a confirmed tick's, and run on from there."""
        with self.simulation.correcting():
            load()
            self._snapshots = {tick: self.simulation.snapshot()}
            self.checksums = {tick: self.simulation.checksum()}
            self._rerun(tick, self.present)

    def keep_edits(self) -> None:
        """Have rollbacks return to the state as it is now, if that is of a confirmed tick."""
        if self.present == self.confirmed:
            self._snapshots[self.present] = self.simulation.snapshot()

    def forget_before(self, tick: int) -> None:
        """Nobody will ask about earlier ticks."""
        oldest = self._kept_by(min(tick, self.confirmed))
        for kept in list(self._snapshots):
            is_old = kept < self.confirmed - _RECENT and kept not in self.checksums
            if kept < oldest or (is_old and kept > oldest):
                del self._snapshots[kept]
        self.checksums = {each: value for each, value in self.checksums.items() if each >= oldest}
        for stream in self.streams:
            stream.forget_before(oldest)

    def release(self) -> None:
        """The match is over, and a game may hold on to its session."""
        self._snapshots.clear()

    def _guess(self, stream: Stream) -> bytes | None:
        return None if stream.latest is None else self._predict(stream.latest)

    def _kept_by(self, tick: int) -> int:
        return max(kept for kept in self._snapshots if kept <= tick)

    def _correct(self) -> None:
        for tick in range(self.confirmed + 1, self.present + 1):
            if self.inputs_at(tick) != self._used[tick]:
                self.rollbacks += 1
                with self.simulation.correcting():
                    self._rerun(tick - 1, self.present)
                return

    def _rerun(self, right: int, last: int) -> None:
        """`right` is the last tick whose state still holds."""
        start, known = self._kept_by(right), self.known
        for tick in range(start + 1, self.present + 1):
            self._snapshots.pop(tick, None)
        self.simulation.restore(self._snapshots[start])
        self.present = start
        self.ticks_rerun += last - start
        for tick in range(start + 1, last + 1):
            self._step()
            if tick <= known or tick % _SNAPSHOT_EVERY == 0:
                self._snapshots[tick] = self.simulation.snapshot()

    def _step(self) -> None:
        tick = self.present + 1
        inputs = self.inputs_at(tick)
        self.simulation.step(inputs)
        self.present = tick
        if tick > self.confirmed:
            self._used[tick] = inputs
        if tick % CHECK_EVERY == 0:
            self.checksums[tick] = self.simulation.checksum()

    def _confirm(self) -> None:
        last = min(self.known, self.present, self.present if self.stop is None else self.stop)
        while self.confirmed < last and not self.is_over:
            self.confirmed = tick = self.confirmed + 1
            if self.simulation.confirm(tick, self._used.pop(tick)):
                self.stop, self.is_over = tick, True
