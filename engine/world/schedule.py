"""One world's systems, and the state of those that are esper's processors."""

import copy
from itertools import product
from typing import Any

import esper

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Capture, Document, Part
from stepframe.engine.world.blueprint import Blueprint, Slot
from stepframe.engine.world.esper_context import EsperContext

Processors = dict[str, esper.Processor]


class Turn:
    """A slot in one world."""

    __slots__ = (*Slot._fields, "cursor", "is_on", "processor")

    def __init__(self, slot: Slot) -> None:
        self.system: Any = slot.system
        self.name, self.takes_dt, self.state = slot.name, slot.takes_dt, slot.state
        self.freezes, self.uses = slot.freezes, tuple(slot.uses)
        self.is_on = slot.state is None
        """Whether the current state lets it run."""
        self.processor = slot.name if isinstance(slot.system, esper.Processor) else ""
        """For a processor, its name among the schedule's."""
        self.cursor = 0
        """The number of the first event that it has not been offered."""


class Schedule(Part):
    """Each world has its own copy of each processor, whose attributes are simulation state."""

    def __init__(self, blueprint: Blueprint, context: EsperContext) -> None:
        self.step = [Turn(slot) for slot in blueprint.step]
        self.frame = [Turn(slot) for slot in blueprint.frame]
        self.every = [*self.step, *self.frame]
        self.copies: dict[int, Any] = {}
        """The memo of the processors' copying. Those that share an object share its copy."""
        self._context = context
        self._processors: Processors = {}
        self._processor_turns = [turn for turn in self.every if turn.processor]
        for turn in self._processor_turns:
            turn.processor = self._name_for(_own_copy(turn, self.copies), turn.name)
        self.restore(self._processors)

    def switch(self, current: str | None, frozen: bool) -> None:
        """Let those run that the current state allows."""
        for turn in self.every:
            turn.is_on = turn.state in (None, current) and not (frozen and turn.freezes)

    def capture(self, capture: Capture) -> Processors:
        for processor in self._processors.values():
            capture.objects.add(processor)
        return self._processors

    def restore(self, state: Processors) -> None:
        self._processors = state
        for turn in self._processor_turns:
            turn.system = state[turn.processor]
            self._context.processors[type(turn.system)] = turn.system

    @staticmethod
    def describe(state: Processors, encoder: Encoder) -> Document:
        return {"processors": {name: encoder.root(each) for name, each in state.items()}}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        """A processor that the save lacks stays as it is. One that the game lacks is dropped."""
        labelled = {decoder.renames.system(k): data for k, data in document["processors"].items()}
        saved = {name: data for name, data in labelled.items() if name in self._processors}
        for name, data in saved.items():
            decoder.reuse(data, self._processors[name])
        self.restore(self._processors | {name: decoder.value(data) for name, data in saved.items()})

    def _name_for(self, processor: esper.Processor, name: str) -> str:
        label, repeats = name, 1
        while self._processors.setdefault(label, processor) is not processor:
            repeats += 1
            label = f"{name} {repeats}"
        return label


class AddedProcessors(Part):
    """Those that a game has given to `esper.add_processor`, in running order."""

    def __init__(self, context: EsperContext, schedule: Schedule) -> None:
        self._context, self._schedule = context, schedule

    def capture(self, capture: Capture) -> list[esper.Processor]:
        for processor in self._context.added:
            capture.objects.add(processor)
        return self._context.added.copy()

    def restore(self, state: list[esper.Processor]) -> None:
        if state or self._context.added:
            self._context.use_added(state)
            # `esper.get_processor` finds the schedule's own, where both have one of a class.
            scheduled = (turn.system for turn in self._schedule.every if turn.processor)
            self._context.processors.update((type(each), each) for each in scheduled)

    @staticmethod
    def describe(state: list[esper.Processor], encoder: Encoder) -> Document:
        return {"added_processors": [encoder.root(each) for each in state]} if state else {}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        added = document.get("added_processors", [])
        for data, present in product(added, self._context.added):
            decoder.reuse(data, present)
        loaded = decoder.value(added)
        self.restore([checks.instance(each, esper.Processor, "A processor") for each in loaded])


def _own_copy(turn: Turn, copies: dict[int, Any]) -> esper.Processor:
    try:
        processor: esper.Processor = copy.deepcopy(turn.system, copies)
    except (TypeError, copy.Error) as error:
        raise BadTypeError(
            f"Each world needs its own copy of the processor {turn.name}, but it cannot be "
            f"copied ({error}). Keep files, sockets and the like outside its attributes."
        ) from error
    return processor
