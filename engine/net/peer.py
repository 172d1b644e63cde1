"""`Peer`: the frame that a host and a guest have in common."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from stepframe.engine.errors import Error
from stepframe.engine.net.line import Endpoint, Event
from stepframe.engine.net.link import PULSE_SECONDS, Link
from stepframe.engine.net.messages import CLOCK_PARTS, Ack, Pulse
from stepframe.engine.net.pacing import MOST_DELAY, MatchClock, input_delay
from stepframe.engine.net.packing import ProtocolError
from stepframe.engine.net.simulation import Simulation
from stepframe.engine.net.streams import Input
from stepframe.engine.net.timeline import WINDOW, Timeline

SLACK = 12
"""Ticks that the clock may run ahead of the simulation. A peer that waits for a lost packet thus
goes on sending its own input, and holds up nobody else."""

MOST_LEAD = WINDOW + SLACK + MOST_DELAY + 2
"""No peer's input can honestly be further ahead of another's."""

MOST_SECONDS_BEHIND = 60
"""How far a guest that joins or watches may be behind the host."""

_USUAL_STEPS = 8
"""The most in a frame of ordinary length, besides those that are run again."""
_LONGEST_FRAME = 0.25
"""A longer one counts as this much of a wait for others, who may have been just as busy."""


class Desync(NamedTuple):
    tick: int
    """The first at whose end the states differ."""
    player: int | None
    """The guest's."""
    difference: str
    host_save: bytes = b""
    guest_save: bytes = b""
    """The guest has both, unless the game cannot be saved."""


class Outcome(NamedTuple):
    message: str
    has_failed: bool
    is_agreed: bool = False
    """Whether the simulation stands on the match's last tick, as the host's does."""


class Peer(ABC):
    """It has no thread and reads no clock: `frame` does everything."""

    def __init__(self, endpoint: Endpoint, simulation: Simulation) -> None:
        self.endpoint, self.simulation = endpoint, simulation
        self.timeline: Timeline | None = None
        """None until a guest has the host's state."""
        self.clock = MatchClock(simulation.tick)
        self.player: int | None = None
        self.is_seated = False
        """Whether this peer supplies its player's input yet."""
        self.delay = 0
        """Ticks from when an input is sampled until it acts."""
        self.outcome: Outcome | None = None
        """Set when the match has ended for this peer."""
        self.desyncs: list[Desync] = []
        self.notes: list[str] = []
        """Who came and went. The owner empties both lists."""
        self._now = self._pulse_due = 0.0

    @property
    @abstractmethod
    def links(self) -> list[Link]: ...

    @property
    @abstractmethod
    def is_joining(self) -> bool: ...

    @property
    @abstractmethod
    def agreed(self) -> tuple[int, bytes] | None:
        """The latest tick whose checksum is known to be the host's, and that checksum."""

    @property
    def is_waiting(self) -> bool:
        """Whether the simulation stands still for want of someone's input."""
        timeline = self.timeline
        if timeline is None or timeline.present == timeline.stop:
            return False
        return self.clock.tick > timeline.present >= timeline.known + WINDOW

    def frame(self, now: float, seconds: float) -> int:
        """Listen, run the ticks that `seconds` make due, and send. Returns how many were new."""
        if self.outcome is not None:
            return 0
        waited = min(now - self._now, _LONGEST_FRAME)
        self._now, steps = now, 0
        for event in self.endpoint.poll(now):
            if self.outcome is None:
                self._take(event)
        if self.timeline is not None and self.outcome is None:
            steps = self._play(self.timeline, seconds)
        if self.outcome is None:
            self._attend(waited)
        if self.outcome is None and now >= self._pulse_due - PULSE_SECONDS / 8:
            self._send_pulses()
            self.endpoint.flush(now)
            gap = PULSE_SECONDS * (2 if any(link.is_crowded for link in self.links) else 1)
            self._pulse_due = max(self._pulse_due + gap, now + gap / 4)
        return steps

    def close(self, message: str, *, has_failed: bool = False, is_agreed: bool = False) -> None:
        """End at once, and give up the line."""
        if self.outcome is None:
            self.outcome = Outcome(message, has_failed, is_agreed)
            self.endpoint.close()

    @abstractmethod
    def leave(self) -> None:
        """Begin to end the match for this peer. Run frames until there is an `outcome`."""

    def _play(self, timeline: Timeline, seconds: float) -> int:
        clock, hz = self.clock, self.simulation.hz
        most_steps = self._most_steps(seconds)
        limit = timeline.present + max(SLACK, most_steps)
        if self._has_begun():
            clock.run(seconds * hz, limit if timeline.stop is None else min(limit, timeline.stop))
            self.delay = input_delay(self.delay, self._trip() * hz)
            last = clock.tick + self.delay
            self._supply(timeline, last if timeline.stop is None else min(last, timeline.stop))
        return timeline.run_to(min(clock.tick, timeline.present + most_steps))

    def _most_steps(self, seconds: float) -> int:
        """Twice those that are due, so that even a peer that draws slowly can catch up.

        A player's clock keeps within `SLACK`, since the host refuses input from further ahead.
        """
        hz = self.simulation.hz
        return int(max(min(2 * seconds * hz, SLACK if self.is_seated else hz), _USUAL_STEPS))

    def _supply(self, timeline: Timeline, last: int) -> None:
        """A change of delay makes one frame sample more often, or less. No input is lost."""
        if self.is_seated and self.player is not None:
            stream = timeline.streams[self.player]
            while stream.last < last:
                stream.append(self.simulation.sample(stream.last + 1))

    def _pulse(self, acks: tuple[Ack, ...], farthest: float = 0.0) -> Pulse:
        """A link adds the rest."""
        clock = round(self.clock.position * CLOCK_PARTS)
        return Pulse(0, None, clock, self.clock.is_moving, round(farthest * 1000), acks, ())

    def _check_input(self, value: Input) -> None:
        try:
            if value is not None:
                self.simulation.check(value)
        except Error:
            raise ProtocolError("input that this game cannot have") from None

    @abstractmethod
    def _take(self, event: Event) -> None: ...

    @abstractmethod
    def _has_begun(self) -> bool: ...

    @abstractmethod
    def _trip(self) -> float:
        """Seconds that this peer's input takes to reach the farthest player."""

    @abstractmethod
    def _attend(self, seconds: float) -> None:
        """After the frame's ticks: compare checksums, and see who has been waited for too long."""

    @abstractmethod
    def _send_pulses(self) -> None: ...
