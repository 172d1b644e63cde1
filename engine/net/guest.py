"""`Guest`: a peer that takes the host's state and time, and plays or watches."""

from collections.abc import Callable
from functools import partial

from stepframe.engine.errors import Error
from stepframe.engine.net import messages
from stepframe.engine.net.checking import Witness
from stepframe.engine.net.line import (
    HOST,
    Cause,
    Closed,
    Connected,
    Datagram,
    Endpoint,
    Event,
    printable,
)
from stepframe.engine.net.link import Link, Outgoing, ack_of
from stepframe.engine.net.messages import CLOCK_PARTS, PROTOCOL, AnyMessage, Pulse, Run
from stepframe.engine.net.pacing import MatchClock
from stepframe.engine.net.packing import ProtocolError
from stepframe.engine.net.peer import MOST_LEAD, MOST_SECONDS_BEHIND, Peer
from stepframe.engine.net.simulation import Simulation
from stepframe.engine.net.streams import Stream
from stepframe.engine.net.timeline import WINDOW, Timeline

PATIENCE = 10.0
"""Seconds for which the host may be silent."""

_CAUGHT_UP = 3
"""Ticks behind the host."""
_WATCHERS_MARGIN = 4
"""Ticks, for jitter and lost packets."""


class _BadStateError(Error):
    """The host's save does not load here."""


class Guest(Peer):
    def __init__(
        self,
        endpoint: Endpoint,
        simulation: Simulation,
        *,
        watches: bool = False,
        player: int | None = None,
    ) -> None:
        """`player` is the number that it would like, which it gets if that is free."""
        super().__init__(endpoint, simulation)
        self.on_welcome: Callable[[int | None], object] = id
        """It is told the number that the host gave."""
        self._wishes = {"protocol": PROTOCOL, "watches": watches, "player": player}
        self._link = Link(endpoint, HOST)
        self._witness: Witness | None = None
        self._vacant = self._seated_at = 0
        self._is_ready = self._is_ending = self._is_under_way = False
        self._target: float | None = None
        """Where our clock should be, by the latest pulse."""
        self._is_news = False
        self._farthest = self._unheard = 0.0

    @property
    def links(self) -> list[Link]:
        return [self._link]

    @property
    def is_joining(self) -> bool:
        if self.timeline is None or not self._is_ready:
            return True
        if self.player is None:
            return False
        return not self.is_seated or (
            self._is_under_way and self._seated_at > self.timeline.present
        )

    @property
    def agreed(self) -> tuple[int, bytes] | None:
        return None if self._witness is None else self._witness.agreed

    def leave(self) -> None:
        self.close("You left the match.")

    def _has_begun(self) -> bool:
        return self._is_under_way

    def _trip(self) -> float:
        return (self._link.slow_round_trip + self._farthest) / 2

    def _play(self, timeline: Timeline, seconds: float) -> int:
        if self._is_news and self._is_under_way and self._target is not None:
            # The clock has yet to be given this frame's time.
            self.clock.hear(self._target - seconds * self.simulation.hz)
            self._is_news = False
        return super()._play(timeline, seconds)

    def _take(self, event: Event) -> None:
        try:
            if isinstance(event, Connected):
                state = {"checksum": self.simulation.checksum().hex()}
                self._link.say(messages.Hello(self.simulation.about() | self._wishes | state))
            elif isinstance(event, Closed):
                self.close(event.reason, has_failed=event.cause is not Cause.LEFT)
            elif isinstance(event, Datagram):
                self._take_pulse(messages.parse_pulse(event.data))
            else:
                self._take_message(messages.parse_message(event.data))
        except ProtocolError as error:
            self.close(f"The host sent {error}.", has_failed=True)
        except _BadStateError as error:
            self.close(printable(str(error)), has_failed=True)

    def _take_pulse(self, pulse: Pulse) -> None:
        if self.timeline is None:
            raise ProtocolError("input before its state")
        if self._link.hear(pulse, self._now, self._outgoing()):
            self._farthest = pulse.farthest / 1000
            self._target = pulse.clock / CLOCK_PARTS + self._lead() * pulse.is_moving
            self._is_news = True
            self._is_under_way |= pulse.is_moving or self._target > self.clock.position
        for run in pulse.runs:
            self._take_run(self.timeline, run)

    def _lead(self) -> float:
        """Ticks by which our clock should be ahead of what a pulse from the host shows."""
        hz = self.simulation.hz
        if self.player is None:  # A spectator is in no hurry, so it keeps to what is confirmed.
            return -self._farthest / 2 * hz - _WATCHERS_MARGIN
        return self._link.round_trip / 2 * hz

    def _take_run(self, timeline: Timeline, run: Run) -> None:
        player, first, changes = run
        last = first + len(changes) - 1
        farthest = timeline.present + 2 * MOST_SECONDS_BEHIND * self.simulation.hz + MOST_LEAD
        if player >= len(timeline.streams) or last > farthest:
            raise ProtocolError("input that is out of range")
        stream = timeline.streams[player]
        if player == self.player and self.is_seated:
            if last > self._seated_at:
                raise ProtocolError("input for this guest's own player")
            return
        stream.receive(first, changes, self._check_input)
        if player == self.player and stream.last > self._vacant and stream.latest is not None:
            self.is_seated, self._seated_at = True, stream.last
            self._link.acked[player] = stream.last
            # What was pressed while joining was not meant for the match.
            self.simulation.sample(stream.last)

    def _take_message(self, message: AnyMessage) -> None:
        timeline, witness = self.timeline, self._witness
        if timeline is None or witness is None:
            if not isinstance(message, messages.Welcome):
                raise ProtocolError("a message before its state")
            self._enter(message)
        elif isinstance(message, messages.Backlog):
            self._take_run(timeline, message.run)
        elif isinstance(message, messages.Agreed):
            witness.take_agreement(message)
        elif isinstance(message, messages.Differs):
            witness.find_first_tick(message)
        elif isinstance(message, messages.Evidence):
            self._recover(timeline, witness, message)
        elif isinstance(message, messages.End) and message.tick >= timeline.confirmed:
            timeline.stop = timeline.stop if timeline.is_over else message.tick
            self._is_ending = True
        else:
            raise ProtocolError("a message out of turn")

    def _enter(self, welcome: messages.Welcome) -> None:
        simulation = self.simulation
        is_player = welcome.player is None or 0 < welcome.player < simulation.players
        if len(welcome.inputs) != simulation.players or not is_player:
            raise ProtocolError("a welcome for another number of players")
        self._take_state(partial(simulation.begin, welcome.player, welcome.save), welcome.tick)
        for value in welcome.inputs:
            self._check_input(value)
        self.on_welcome(welcome.player)
        self.player, self._vacant = welcome.player, welcome.vacant
        self.timeline = Timeline(simulation, [Stream(welcome.tick, it) for it in welcome.inputs])
        self.clock = MatchClock(welcome.tick)
        self._witness = Witness(self._link, self.timeline)

    def _take_state(self, load: Callable[[], None], tick: int) -> None:
        try:
            load()
        except Error as error:
            raise _BadStateError(f"The host's world cannot be used here. {error}") from None
        if self.simulation.tick != tick:
            raise ProtocolError("the state of another tick than it said")

    def _recover(self, timeline: Timeline, witness: Witness, evidence: messages.Evidence) -> None:
        desync = witness.explain(evidence, self.player)
        self.desyncs.append(desync)
        if not evidence.save:
            self.endpoint.flush(self._now)
            raise _BadStateError("The worlds differ, and the host cannot send its own.")
        load = partial(self.simulation.load, evidence.save)
        timeline.replace(desync.tick, partial(self._take_state, load, desync.tick))

    def _attend(self, seconds: float) -> None:
        if HOST in self.endpoint.peers:
            self._unheard = min(self._unheard + seconds, self.endpoint.silence(HOST))
        if self._unheard > PATIENCE:
            self.close(f"The host has not answered for {PATIENCE:g} seconds.", has_failed=True)
        timeline, witness = self.timeline, self._witness
        if timeline is None or witness is None:
            return
        witness.send_checks()
        reach = None if self._target is None else min(self._target, timeline.known + WINDOW)
        has_caught_up = reach is not None and timeline.present + _CAUGHT_UP >= reach
        if has_caught_up and witness.agreed and not self._is_ready:
            self._is_ready = True
            self._link.say(messages.Ready())
        timeline.forget_before(min([witness.first_open, *self._link.acked.values()]))
        if self._is_ending and timeline.is_settled and witness.first_open > timeline.present:
            self.close("The match is over.", is_agreed=True)

    def _outgoing(self) -> dict[int, Outgoing]:
        if self.timeline is None or self.player is None or not self.is_seated:
            return {}
        stream = self.timeline.streams[self.player]
        return {self.player: Outgoing(stream, stream.last)}

    def _send_pulses(self) -> None:
        if self.timeline is None:
            return
        acks = [ack_of(player, stream) for player, stream in enumerate(self.timeline.streams)]
        if self.player is not None and self.is_seated:
            acks[self.player] = messages.Ack(self.player, self._seated_at, 0)
        self._link.send_pulse(self._pulse(tuple(acks)), self._now, self._outgoing())
