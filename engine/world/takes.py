"""Which steps have been run again. A take is a run of steps from one restore to the next.

What has been shown or heard cannot be taken back by a restore, so none of this is simulation state.
"""

from collections import deque
from typing import Any, NamedTuple

from stepframe.engine.clock.clock import Clock
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Capture, Document, Part
from stepframe.engine.world.entities import Entities

_KEPT = 256


class Take(NamedTuple):
    number: int
    ticks: range
    """Of the steps that it has run."""
    first_entity: int
    """An entity with this id or a greater one may have been another in an earlier take."""


class Takes(Part):
    """It must be restored before the clock, to see how far the take that is ending went."""

    def __init__(self, clock: Clock, entities: Entities) -> None:
        self.number = 0
        """Of the present take."""
        self._clock, self._esper = clock, entities.esper
        self._began = 0, 0
        """The tick and the next entity's id, as the present take began."""
        self._ended: deque[Take] = deque(maxlen=_KEPT)

    @property
    def tick(self) -> int:
        return self._clock.tick

    @property
    def next_entity(self) -> int:
        return self._esper.counter.next

    def after(self, number: int) -> list[Take]:
        """The later takes that have run a step, oldest first."""
        if number == self.number:
            return []
        takes = *self._ended, self._present()
        return [take for take in takes if take.number > number and take.ticks]

    def _present(self) -> Take:
        tick, first_entity = self._began
        return Take(self.number, range(tick + 1, self._clock.tick + 1), first_entity)

    def capture(self, capture: Capture) -> tuple[int, int]:
        return self._clock.tick, self.next_entity

    def restore(self, state: tuple[int, int]) -> None:
        self._ended.append(self._present())
        self.number += 1
        self._began = state

    @staticmethod
    def describe(state: tuple[int, int], encoder: Encoder) -> Document:
        return {}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        tick, first_entity = document["clock"]["tick"], document["next_entity"]
        if type(tick) is type(first_entity) is int:  # Or else their own parts will refuse them.
            self.restore((tick, first_entity))


def takes_of(world: Any) -> Takes:
    takes: Takes = world._parts.takes
    return takes
