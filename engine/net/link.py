"""The pulses between two peers: which inputs each carries, and how long they take.

A pulse repeats every input that the other side has not acknowledged, so a lost one costs a frame
and not a round trip. Where that would take too many bytes, it repeats only the latest few, and
whatever the other side says is missing.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from stepframe.engine.net.line import DATAGRAM_BYTES, Endpoint
from stepframe.engine.net.messages import (
    MOST_RUN_TICKS,
    Ack,
    AnyMessage,
    Backlog,
    Pulse,
    Run,
    pack_message,
    pack_pulse,
)
from stepframe.engine.net.packing import ProtocolError
from stepframe.engine.net.streams import Stream

PULSE_SECONDS = 1 / 60

_BYTES_A_SECOND = 9400
"""For pulses and their headers. Checksums and the line's own packets fit in the rest of 10 KB."""
_HEADER_BYTES = 68
_BARE_BYTES = 12
_RUN_BYTES = 3
"""About what a pulse and each run in it take, besides the inputs."""
_COPIES = 4
"""How often an input should be sent, for all copies to be lost only rarely."""
_MOST_CREDIT = 700
_PILED_UP = 90
"""Ticks without an acknowledgement, after which inputs go as a reliable message."""
_SAMPLES = 45
_LONGEST_TRIP = 2.0
_STAMPS = 2**16


class Outgoing(NamedTuple):
    stream: Stream
    last: int
    """The last tick of it to send."""


class Link:
    def __init__(self, endpoint: Endpoint, peer: int) -> None:
        self.endpoint, self.peer = endpoint, peer
        self.acked: dict[int, int] = {}
        """For each player, the last tick that the other side needs no more."""
        self.round_trip = 0.0
        """Seconds: the median of late, which one long frame does not move."""
        self._missing: dict[int, int] = {}
        self._sent: deque[dict[int, int]] = deque([{}], maxlen=2)
        """How far each stream went in the last two pulses."""
        self._trips: deque[float] = deque(maxlen=_SAMPLES)
        self._stamp: int | None = None
        self._heard_at = self._sent_at = 0.0
        self._credit = 0.0
        """Bytes that may be sent now."""
        self._usual_size = 0.0
        """Of a pulse with `_COPIES` ticks of each stream."""

    @property
    def is_crowded(self) -> bool:
        """Whether pulses should go half as often, so that fewer bytes are spent on headers."""
        return self._usual_size + _HEADER_BYTES > _BYTES_A_SECOND * PULSE_SECONDS

    @property
    def slow_round_trip(self) -> float:
        """What to reckon with: with the jitter, and the wait for a pulse if those are few."""
        trip = sorted(self._trips)[len(self._trips) * 4 // 5] if self._trips else 0.0
        return trip + 4 * PULSE_SECONDS * self.is_crowded

    def say(self, message: AnyMessage) -> None:
        self.endpoint.send(self.peer, pack_message(message))

    def hear(self, pulse: Pulse, now: float, outgoing: Mapping[int, Outgoing]) -> bool:
        """Take a pulse's acknowledgements and stamps. Returns whether it is the newest so far."""
        for player, last, missing in pulse.acks:
            if player not in outgoing:
                continue
            if last > outgoing[player].last:
                raise ProtocolError("an acknowledgement of input that it was never sent")
            if last >= self.acked[player]:
                self.acked[player], self._missing[player] = last, missing
        if self._stamp is not None and (pulse.stamp - self._stamp) % _STAMPS > _STAMPS // 2:
            return False
        if pulse.echo is not None:
            if self._trips and now == self._heard_at:
                self._trips.pop()  # That one had waited for our frame.
            # Stamps are rounded, so a very short trip can seem to end before it began.
            milliseconds = (_stamp_of(now) - pulse.echo + 2) % _STAMPS - 2
            self._trips.append(min(max(milliseconds / 1000, 0.0), _LONGEST_TRIP))
            self.round_trip = sorted(self._trips)[len(self._trips) // 2]
        self._stamp, self._heard_at = pulse.stamp, now
        return True

    def send_piles(self, outgoing: Mapping[int, Outgoing]) -> None:
        """For a peer that is far behind, which pulses would be slow to bring up to date."""
        for player, (stream, last) in outgoing.items():
            if last - self.acked[player] > _PILED_UP:
                for first in range(self.acked[player] + 1, last + 1, MOST_RUN_TICKS):
                    changes = stream.changes(first, min(first + MOST_RUN_TICKS - 1, last))
                    self.say(Backlog(Run(player, first, changes)))
                self.acked[player], self._missing[player] = last, 0

    def send_pulse(self, pulse: Pulse, now: float, outgoing: Mapping[int, Outgoing]) -> None:
        """Add the stamps and the runs of input to `pulse`, and send it."""
        earned = (now - self._sent_at) * _BYTES_A_SECOND
        self._credit = min(max(self._credit, -_MOST_CREDIT) + earned, _MOST_CREDIT)
        self._sent_at = now
        held = _stamp_of(now) - _stamp_of(self._heard_at)
        echo = None if self._stamp is None else (self._stamp + held) % _STAMPS
        pulse = pulse._replace(stamp=_stamp_of(now), echo=echo)
        data = self._fitted(pulse, outgoing)
        self._credit -= len(data) + _HEADER_BYTES
        self._sent.append({player: last for player, (_, last) in outgoing.items()})
        self.endpoint.send_datagram(self.peer, data)

    def _fitted(self, pulse: Pulse, outgoing: Mapping[int, Outgoing]) -> bytes:
        depth = max((last - self.acked[each] for each, (_, last) in outgoing.items()), default=0)
        runs = self._runs(outgoing, depth)
        data = pack_pulse(pulse._replace(runs=runs))
        bare = min(_BARE_BYTES + _RUN_BYTES * len(runs), len(data))
        least = bare + (len(data) - bare) * _COPIES / max(depth, _COPIES)
        self._usual_size += (least - self._usual_size) * 0.02
        room = max(self._credit - _HEADER_BYTES, 0)
        while len(data) > room and depth > 1:
            depth = max(min(int(depth * room / len(data)) + 1, depth - 1), 1)
            runs = self._runs(outgoing, depth)
            data = pack_pulse(pulse._replace(runs=runs))
        while len(data) > DATAGRAM_BYTES:
            runs = _shortened(runs)
            data = pack_pulse(pulse._replace(runs=runs))
        return data

    def _runs(self, outgoing: Mapping[int, Outgoing], depth: int) -> tuple[Run, ...]:
        """The latest `depth` ticks of each stream, any not yet sent twice, and the holes."""
        runs = []
        for player, (stream, last) in outgoing.items():
            acked = self.acked[player]
            first = max(min(last - depth, self._sent[0].get(player, acked)), acked) + 1
            for start, end in _holes(acked, self._missing.get(player, 0)):
                if start < first:
                    runs.append(_run_of(player, stream, start, min(end, first - 1)))
            if first <= last:
                runs.append(_run_of(player, stream, first, last))
        return tuple(runs)


def ack_of(player: int, stream: Stream) -> Ack:
    return Ack(player, stream.last, stream.missing)


def _holes(last: int, missing: int) -> Iterator[tuple[int, int]]:
    """The first and the last tick of each row of bits in an `Ack`."""
    if missing:
        for ones in re.finditer("1+", f"{missing:b}"[::-1]):
            yield last + 1 + ones.start(), last + ones.end()


def _run_of(player: int, stream: Stream, first: int, last: int) -> Run:
    return Run(player, first, stream.changes(first, min(last, first + MOST_RUN_TICKS - 1)))


def _shortened(runs: tuple[Run, ...]) -> tuple[Run, ...]:
    """Without the latest ticks. The earliest always stays, so the other side always gains one."""
    if all(len(run.changes) == 1 for run in runs):
        return tuple(sorted(runs, key=lambda run: run.first)[:-1])
    return tuple(run._replace(changes=run.changes[: (len(run.changes) + 1) // 2]) for run in runs)


def _stamp_of(seconds: float) -> int:
    return round(seconds * 1000) % _STAMPS
