"""`Host`: player 0, which lets guests in, passes their inputs on, and keeps the match's time."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from stepframe.engine.errors import Error
from stepframe.engine.net import messages
from stepframe.engine.net.checking import Examiner
from stepframe.engine.net.line import Closed, Connected, Datagram, Endpoint, Event
from stepframe.engine.net.link import Link, Outgoing, ack_of
from stepframe.engine.net.messages import PROTOCOL, AnyMessage, Pulse
from stepframe.engine.net.pacing import MOST_DELAY
from stepframe.engine.net.packing import ProtocolError
from stepframe.engine.net.peer import MOST_LEAD, MOST_SECONDS_BEHIND, Peer
from stepframe.engine.net.simulation import Simulation
from stepframe.engine.net.streams import Input, Stream
from stepframe.engine.net.timeline import WINDOW, Timeline

PATIENCE = 5.0
"""Seconds for which a guest may hold everyone up."""

_FORGIVEN = 0.5
"""Of each second in which it does not."""
_HELLO_SECONDS = 10.0
_SAVE_SECONDS = 1.0
"""Between saves for joiners, which cost the host a long frame."""
_ENDING_SECONDS = 3.0
_MOST_DESYNCS = 3
"""In a minute. More have a cause that the host's state does not cure."""


@dataclass
class _Guest:
    link: Link
    about: dict[str, Any] | None = None
    """Its greeting."""
    examiner: Examiner | None = None
    """None until it has been welcomed."""
    player: int | None = None
    seated_at: int | None = None
    """The first tick with its player, whose input the host makes up."""
    is_ready: bool = False
    is_listening: bool = False
    """Whether it has taken up the state, and so wants inputs."""
    waited_for: float = 0.0
    desync_times: deque[float] = field(default_factory=lambda: deque(maxlen=_MOST_DESYNCS))

    @property
    def name(self) -> str:
        return "A guest" if self.player is None else f"Player {self.player}"


class Host(Peer):
    timeline: Timeline

    def __init__(
        self, endpoint: Endpoint, simulation: Simulation, *, is_held: bool = False
    ) -> None:
        super().__init__(endpoint, simulation)
        simulation.begin(0)
        self.player, self.is_seated = 0, True
        streams = [Stream(simulation.tick, None) for _ in range(simulation.players)]
        self.timeline = Timeline(simulation, streams)
        self._guests: dict[int, _Guest] = {}
        self.is_held = is_held
        """While true, the first tick waits. Guests that join meanwhile will play in it."""
        self._save_due = 0.0
        self._ending_for: float | None = None
        """Seconds since the guests were told of the end."""

    @property
    def links(self) -> list[Link]:
        return [guest.link for guest in self._guests.values()]

    @property
    def is_joining(self) -> bool:
        return self.is_held

    @property
    def agreed(self) -> tuple[int, bytes] | None:
        confirmed, checksums = self.timeline.confirmed, self.timeline.checksums
        return max((each for each in checksums.items() if each[0] <= confirmed), default=None)

    @property
    def is_explaining(self) -> bool:
        """Whether a desync has been found, and not yet reported."""
        return any(each.examiner and each.examiner.is_explaining for each in self._guests.values())

    def agree_on(self, tick: int) -> bool:
        """Whether every guest is known to have had the host's state at `tick`."""
        examiners = (guest.examiner for guest in self._guests.values())
        return all(each is not None and each.first_open > tick for each in examiners)

    def leave(self) -> None:
        """The match ends where the host's input does, since nobody can have confirmed more."""
        if self._ending_for is None:
            if not self.timeline.is_over:
                self.timeline.stop = self.timeline.streams[0].last
            self._ending_for = 0.0
            for guest in list(self._guests.values()):
                if guest.is_listening:
                    guest.link.say(messages.End(self.timeline.stop or 0))
                else:
                    self._drop(guest, "The host ended the match.")

    def _has_begun(self) -> bool:
        return not self.is_held

    def _seated(self) -> list[_Guest]:
        return [guest for guest in self._guests.values() if guest.seated_at is not None]

    def _trip(self) -> float:
        return max((guest.link.slow_round_trip for guest in self._seated()), default=0.0) / 2

    def _supply(self, timeline: Timeline, last: int) -> None:
        super()._supply(timeline, last)
        taken = {guest.player for guest in self._seated()}
        for player, stream in enumerate(timeline.streams[1:], 1):
            while player not in taken and stream.last < last:
                stream.append(None)

    def _take(self, event: Event) -> None:
        if isinstance(event, Connected):
            self._guests[event.peer] = _Guest(Link(self.endpoint, event.peer))
        elif (guest := self._guests.get(event.peer)) is None:
            return
        elif isinstance(event, Closed):
            self._remove(guest, event.reason)
        else:
            try:
                if isinstance(event, Datagram):
                    self._take_pulse(guest, messages.parse_pulse(event.data))
                else:
                    self._take_message(guest, messages.parse_message(event.data))
            except ProtocolError as error:
                self._drop(guest, f"The guest sent {error}.")

    def _take_pulse(self, guest: _Guest, pulse: Pulse) -> None:
        if guest.examiner is None:
            raise ProtocolError("input before it was let in")
        guest.link.hear(pulse, self._now, self._outgoing(guest))
        streams = self.timeline.streams
        for player, first, changes in pulse.runs:
            if player != guest.player or guest.seated_at is None:
                raise ProtocolError("input for a player that is not its own")
            if first + len(changes) > max(streams[0].last, guest.seated_at) + MOST_LEAD:
                raise ProtocolError("input for ticks far ahead")
            streams[player].receive(first, changes, self._check_guest_input)

    def _check_guest_input(self, value: Input) -> None:
        if value is None:
            raise ProtocolError("its own absence, which is for the host to say")
        self._check_input(value)

    def _take_message(self, guest: _Guest, message: AnyMessage) -> None:
        examiner = guest.examiner
        if isinstance(message, messages.Hello) and guest.about is None:
            self._greet(guest, message.about)
        elif examiner is None:
            raise ProtocolError("a message before it was let in")
        elif isinstance(message, messages.Check):
            guest.is_listening = True
            examiner.take_check(message)
        elif isinstance(message, messages.Ready) and examiner.has_agreed and not guest.is_ready:
            self._seat(guest)
        elif isinstance(message, messages.Ask):
            examiner.answer(message)
        elif isinstance(message, messages.Finding):
            self.desyncs.append(examiner.conclude(message, guest.player))
            self._count_desync(guest)
        else:
            raise ProtocolError("a message out of turn")

    def _count_desync(self, guest: _Guest) -> None:
        """The world may have gained what the guest's platform cannot agree on."""
        times = guest.desync_times
        times.append(self._now)
        if (refusal := self.simulation.refusal(guest.about or {})) is not None:
            self._drop(guest, refusal)
        elif len(times) == _MOST_DESYNCS and self._now - times[0] < 60:
            self._drop(guest, "The guest's state differs from the host's again and again.")

    def _greet(self, guest: _Guest, about: dict[str, Any]) -> None:
        guest.about = about
        taken = {each.player for each in self._guests.values()}
        free = [player for player in range(1, self.simulation.players) if player not in taken]
        if about.get("protocol") != PROTOCOL:
            self._drop(guest, "The host has another version of Stepframe. Use the same on both.")
        elif self._ending_for is not None:
            self._drop(guest, "The host ended the match.")
        elif (refusal := self.simulation.refusal(about)) is not None:
            self._drop(guest, refusal)
        elif about.get("watches") is not True:
            if free:
                guest.player = next((each for each in free if each == about.get("player")), free[0])
            else:
                count = self.simulation.players
                self._drop(guest, f"The match is full: it has all its {count} players.")

    def _seat(self, guest: _Guest) -> None:
        """Late enough that the guest hears of it, and answers, before anyone has to wait."""
        guest.is_ready = True
        if guest.player is None:
            self.notes.append("A spectator has joined.")
            return
        stream = self.timeline.streams[guest.player]
        if self._has_begun():
            trip = math.ceil(guest.link.round_trip * self.simulation.hz)
            for _ in range(min(trip, MOST_DELAY)):
                stream.append(None)
        stream.append(self.simulation.idle)
        guest.seated_at = stream.last
        self.notes.append(f"{guest.name} joined.")

    def _drop(self, guest: _Guest, reason: str) -> None:
        self.endpoint.drop(guest.link.peer, reason)
        self._remove(guest, reason)

    def _remove(self, guest: _Guest, reason: str) -> None:
        del self._guests[guest.link.peer]
        if guest.player is not None and guest.seated_at is not None:
            self.timeline.streams[guest.player].append(None)
        if self._ending_for is None:
            gone = "is out" if guest.examiner else "was not let in"
            self.notes.append(f"{guest.name} {gone}. {reason}")

    def _attend(self, seconds: float) -> None:
        self._welcome([each for each in self._guests.values() if each.about and not each.examiner])
        for guest in list(self._guests.values()):
            try:
                if guest.examiner is not None:
                    guest.examiner.compare()
            except ProtocolError as error:
                self._drop(guest, f"The guest sent {error}.")
            else:
                self._keep_waiting(guest, seconds)
        needed = [self.timeline.confirmed]
        for guest in self._guests.values():
            if guest.examiner is not None:
                needed += guest.examiner.first_open, *self._unsent(guest)
        self.timeline.forget_before(min(needed))
        if self.timeline.is_over:
            self.leave()
        if self._ending_for is not None:
            self._ending_for += seconds
            is_settled = self.timeline.is_settled
            if (is_settled and not self._guests) or self._ending_for > _ENDING_SECONDS:
                self.close("The match is over.", is_agreed=is_settled)

    def _unsent(self, guest: _Guest) -> list[int]:
        """For each stream with more to send to a guest, the last tick that the guest has."""
        acked = guest.link.acked
        return [acked[each] for each in self._outgoing(guest)]

    def _keep_waiting(self, guest: _Guest, seconds: float) -> None:
        timeline = self.timeline
        if guest.examiner is None:
            guest.waited_for += seconds
            if guest.waited_for > _HELLO_SECONDS:
                self._drop(guest, "The guest never said which game it has.")
            return
        is_late = (
            guest.player is not None
            and timeline.streams[guest.player].last + WINDOW <= timeline.present
            and self.is_waiting
        )
        guest.waited_for = max(guest.waited_for + seconds * (1 if is_late else -_FORGIVEN), 0)
        behind = timeline.confirmed - min([guest.examiner.first_open, *self._unsent(guest)])
        if guest.waited_for > PATIENCE:
            self._drop(guest, f"The guest kept the others waiting for {PATIENCE:g} seconds.")
        elif behind > MOST_SECONDS_BEHIND * self.simulation.hz:
            self._drop(guest, f"The guest fell {MOST_SECONDS_BEHIND} seconds behind.")

    def _welcome(self, guests: list[_Guest]) -> None:
        """One whose world is already as ours, as before the first tick, needs no save."""
        timeline, tick = self.timeline, self.timeline.confirmed
        ours = timeline.checksums[tick].hex() if tick in timeline.checksums else None
        lacking = []
        for guest in guests:
            if ours is not None and (guest.about or {}).get("checksum") == ours:
                self._let_in(guest, b"")
            else:
                lacking.append(guest)
        if not lacking or self._now < self._save_due:
            return
        self._save_due = self._now + _SAVE_SECONDS
        try:
            with timeline.visiting() as go_to:
                go_to(tick)
                timeline.checksums[tick] = self.simulation.checksum()
                save = self.simulation.save()
            for guest in lacking:
                self._let_in(guest, save)
        except Error as error:
            for guest in lacking:
                self._drop(guest, f"The host cannot send its world. {error}")

    def _let_in(self, guest: _Guest, save: bytes) -> None:
        timeline, tick = self.timeline, self.timeline.confirmed
        vacant = timeline.streams[guest.player or 0].last
        guest.link.say(messages.Welcome(tick, guest.player, vacant, timeline.inputs_at(tick), save))
        guest.link.acked = dict.fromkeys(range(len(timeline.streams)), tick)
        guest.examiner = Examiner(guest.link, timeline, tick)
        guest.waited_for = 0.0

    def _outgoing(self, guest: _Guest) -> dict[int, Outgoing]:
        """Every stream, but the guest's own only up to where it takes over."""
        streams = self.timeline.streams
        outgoing = {player: Outgoing(stream, stream.last) for player, stream in enumerate(streams)}
        if guest.player is not None and guest.seated_at is not None:
            outgoing[guest.player] = Outgoing(streams[guest.player], guest.seated_at)
            has_taken_over = streams[guest.player].last > guest.seated_at
            if has_taken_over or guest.link.acked[guest.player] == guest.seated_at:
                del outgoing[guest.player]
        return outgoing

    def _send_pulses(self) -> None:
        trips = {guest.player: guest.link.slow_round_trip for guest in self._seated()}
        for guest in self._guests.values():
            if not guest.is_listening:
                continue
            others = (trip for player, trip in trips.items() if player != guest.player)
            own = () if guest.player is None or guest.seated_at is None else (guest.player,)
            acks = tuple(ack_of(player, self.timeline.streams[player]) for player in own)
            outgoing = self._outgoing(guest)
            guest.link.send_piles(outgoing)
            guest.link.send_pulse(self._pulse(acks, max(others, default=0.0)), self._now, outgoing)
