"""The parts of a world's state that come from outside its systems: time, input and chance."""

import numpy as np

from stepframe.engine import checks
from stepframe.engine.clock.clock import Clock
from stepframe.engine.input.delivery import InputState
from stepframe.engine.input.state import Input
from stepframe.engine.maths.chance import PortableGenerator
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Capture, Document, Part

FRAME_CLOCK = "fraction", "frame_dt", "dropped_steps", "stepped_by_hand"
"""The parts of the clock that depend on frames."""

_ControlsState = tuple[InputState, tuple[int, ...] | None]
"""The devices, and who is present if the game has players."""


class Time(Part):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def capture(self, capture: Capture) -> Document:
        return self._clock._capture()

    def restore(self, state: Document) -> None:
        self._clock._resume(state)

    @staticmethod
    def describe(state: Document, encoder: Encoder) -> Document:
        left_out = () if encoder.is_whole else FRAME_CLOCK
        return {"clock": {key: part for key, part in state.items() if key not in left_out}}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        self.restore(document["clock"])


class Controls(Part):
    def __init__(self, keys: Input) -> None:
        self._input = keys

    def capture(self, capture: Capture) -> _ControlsState:
        seats = self._input._seats
        return self._input._capture(), seats.present if seats.count else None

    def restore(self, state: _ControlsState) -> None:
        devices, players = state
        self._input._resume(devices)
        if players is not None:
            self._input._seats.present = players

    @staticmethod
    def describe(state: _ControlsState, encoder: Encoder) -> Document:
        """Machines that play one game have different devices, so its checksum leaves those out."""
        devices, players = state
        if players is None:
            return {"input": devices.plain() if encoder.is_whole else devices.seen_by_step()}
        return {"input": devices.plain() if encoder.is_whole else {}, "players": list(players)}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        self._input._resume_plain(document["input"])
        seats = self._input._seats
        if seats.count:
            what = "Each of its players, by Game's players,"
            saved = document.get("players", [])
            players = {checks.integer(each, what, 0, seats.count - 1) for each in saved}
            seats.present = tuple(sorted(players))


class Chance(Part):
    def __init__(self, seed: int) -> None:
        self.begin(seed)

    def begin(self, seed: int) -> None:
        self.seed = checks.integer(seed, "seed", 0)
        """The one that the world began with."""
        self.rng: np.random.Generator = PortableGenerator(np.random.PCG64(self.seed))

    def capture(self, capture: Capture) -> np.random.Generator:
        capture.objects.add(self.rng)
        return self.rng

    def restore(self, state: np.random.Generator) -> None:
        self.rng = state

    @staticmethod
    def describe(state: np.random.Generator, encoder: Encoder) -> Document:
        return {"rng": encoder.root(state)}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        self.rng = checks.instance(decoder.value(document["rng"]), np.random.Generator, "world.rng")
