"""A line in one process, with seeded latency, jitter and loss.

It packs what is sent into packets as QUIC does, and counts their headers and acknowledgements. A
lost part of a message is sent again a round trip later, and holds up those behind it.
"""

import heapq
import math
import random
from collections import deque
from dataclasses import dataclass, field
from itertools import count

from stepframe.engine.errors import BadValueError
from stepframe.engine.net.line import (
    HOST,
    KEEP_ALIVE_SECONDS,
    Cause,
    Datagram,
    Endpoint,
    Limits,
    Message,
    Traffic,
)

# Sizes in bytes. tests/engine/net/test_quic.py compares the totals with real QUIC's.
_PACKET_HEADERS = 20 + 8 + 11 + 16  # IPv4, UDP, QUIC's short header, and its cipher's tag.
_PACKET_ROOM = 1200 - 11 - 16
_ACKNOWLEDGEMENT = 8
_DATAGRAM_HEADER = 3
_STREAM_HEADER = 7
_MESSAGE_HEADER = 4
_HANDSHAKE = 3000

_MESSAGE_WINDOW = 64_000
"""Bytes of messages that go in a round trip."""
_FLOOR_SECONDS = 1 / 60
"""The least time in which a sender learns of a loss, however short the line."""


@dataclass
class _Packet:
    size: int = 0
    """Without the headers."""
    datagrams: list[bytes] = field(default_factory=list)
    stream_bytes: int = 0
    wants_answer: bool = False


@dataclass
class _Link:
    """One side of a connection."""

    owner: "SimulatedEndpoint"
    peer: int
    """The owner's number for the other side."""
    other: "_Link" = field(init=False)
    traffic: Traffic = field(default_factory=Traffic)
    open: bool = True
    datagrams: list[bytes] = field(default_factory=list)
    messages: deque[tuple[int, bytes]] = field(default_factory=deque)
    """Those not yet delivered, each with the place in the stream where it ends."""
    written: int = 0
    """How far the stream has been queued, sent and received."""
    sent: int = 0
    received: int = 0
    stream_due: float = 0.0
    """When the last part that was sent reaches the other side."""
    last_flush: float | None = None
    last_sent: float = 0.0
    owes_answer: bool = False


@dataclass(frozen=True)
class _Greeting:
    pass


@dataclass(frozen=True)
class _Farewell:
    cause: Cause
    reason: str


_Arrival = _Packet | _Greeting | _Farewell | int
"""An integer is how far a stream has come, with no gap."""


class SimulatedLine:
    """Its `host`, and each guest from `join`, must be given times from one clock.

    `latency` is one way, in seconds. Each packet takes up to `jitter` more or less than that, and
    `loss` is the share that never arrive. All three may be changed at any time.
    """

    def __init__(
        self,
        *,
        seed: int = 0,
        latency: float = 0.05,
        jitter: float = 0.0,
        loss: float = 0.0,
        limits: Limits | None = None,
    ) -> None:
        for name, seconds in (("latency", latency), ("jitter", jitter)):
            if not 0 <= seconds < math.inf:
                raise BadValueError(f"{name} is {seconds}. Give seconds, from 0 up.")
        if not 0 <= loss < 1:
            raise BadValueError(f"loss is {loss}. Give a share of packets, from 0 to below 1.")
        self.latency = latency
        self.jitter = jitter
        self.loss = loss
        self._chance = random.Random(seed)
        self.host = SimulatedEndpoint(self, hosting=True, limits=limits or Limits())

    def join(self) -> "SimulatedEndpoint":
        """A new guest, which starts to connect at its first `poll`."""
        return SimulatedEndpoint(self, hosting=False, limits=self.host.limits)

    def delay(self) -> float:
        """How long the next packet takes."""
        return max(self.latency + self.jitter * (2 * self._chance.random() - 1), 0.0)

    def loses(self) -> bool:
        """Whether the next packet is lost."""
        return self._chance.random() < self.loss


class SimulatedEndpoint(Endpoint):
    """To make one vanish, stop calling it. Set `unplugged` to cut it off while it runs."""

    def __init__(self, line: SimulatedLine, *, hosting: bool, limits: Limits) -> None:
        super().__init__(hosting=hosting, limits=limits)
        self.unplugged = False
        self._line = line
        self._links: dict[int, _Link] = {}
        self._inbox: list[tuple[float, int, _Link, _Arrival]] = []
        self._order = count()
        self._numbers = count(1)
        self._called: float | None = None
        """When a guest began to connect."""
        self._released = False

    def flush(self, now: float) -> None:
        for link in self._links.values():
            for packet in self._pack(link, now):
                self._transmit(link, packet, now)

    def backlog(self, peer: int) -> int:
        link = self._links.get(peer)
        return link.written - link.received if link else 0

    def traffic(self, peer: int) -> Traffic:
        link = self._links.get(peer)
        return link.traffic if link else Traffic()

    def _send(self, peer: int, data: bytes) -> None:
        link = self._links[peer]
        link.written += _MESSAGE_HEADER + len(data)
        link.messages.append((link.written, bytes(data)))

    def _send_datagram(self, peer: int, data: bytes) -> None:
        self._links[peer].datagrams.append(bytes(data))

    def _hang_up(self, peer: int, cause: Cause, reason: str) -> None:
        link = self._links.pop(peer)
        link.open = False
        if not self._is_cut(link):
            _post(link.other, (self._now or 0.0) + self._line.delay(), _Farewell(cause, reason))

    def _release(self) -> None:
        self._released = True
        self._inbox.clear()

    def _is_cut(self, link: _Link) -> bool:
        return self.unplugged or link.other.owner.unplugged

    def _pack(self, link: _Link, now: float) -> list[_Packet]:
        packets = [_Packet(_ACKNOWLEDGEMENT if link.owes_answer else 0)]
        link.owes_answer = False
        for data in link.datagrams:
            if packets[-1].size + _DATAGRAM_HEADER + len(data) > _PACKET_ROOM:
                packets.append(_Packet())
            packets[-1].size += _DATAGRAM_HEADER + len(data)
            packets[-1].datagrams.append(data)
            packets[-1].wants_answer = True
        link.datagrams.clear()
        elapsed = _FLOOR_SECONDS if link.last_flush is None else now - link.last_flush
        link.last_flush = now
        round_trip = 2 * self._line.latency + 2 * _FLOOR_SECONDS
        budget = max(int(_MESSAGE_WINDOW * min(elapsed / round_trip, 1)), _PACKET_ROOM)
        left = 0 if self._is_cut(link) else min(link.written - link.sent, budget)
        while left:
            if packets[-1].size + _STREAM_HEADER >= _PACKET_ROOM:
                packets.append(_Packet())
            packet = packets[-1]
            packet.stream_bytes = min(left, _PACKET_ROOM - _STREAM_HEADER - packet.size)
            packet.size += _STREAM_HEADER + packet.stream_bytes
            packet.wants_answer = True
            left -= packet.stream_bytes
        if not packets[0].size and now - link.last_sent >= KEEP_ALIVE_SECONDS:
            packets[0] = _Packet(size=1, wants_answer=True)
        return [packet for packet in packets if packet.size]

    def _transmit(self, link: _Link, packet: _Packet, now: float) -> None:
        line = self._line
        link.last_sent = now
        link.traffic.sent += _PACKET_HEADERS + packet.size
        if self._is_cut(link):
            return
        lost = line.loses()
        while lost and packet.stream_bytes:
            now += 2.25 * line.latency + _FLOOR_SECONDS
            size = _STREAM_HEADER + packet.stream_bytes
            packet = _Packet(size, stream_bytes=packet.stream_bytes, wants_answer=True)
            link.traffic.sent += _PACKET_HEADERS + size
            lost = line.loses()
        if lost:
            return
        due = now + line.delay()
        _post(link.other, due, packet)
        if packet.stream_bytes:
            link.sent += packet.stream_bytes
            link.stream_due = max(link.stream_due, due)
            _post(link.other, link.stream_due, link.sent)

    def _receive(self, now: float, elapsed: float) -> None:
        if not self.hosting and self._called is None and not self._released:
            self._call(now)
        while self._inbox and self._inbox[0][0] <= now:
            due, _, link, arrival = heapq.heappop(self._inbox)
            if link.open:
                self._take(link, arrival, due)
        if self._called is not None and now - self._called > self.limits.connect_seconds:
            self._release()
            self._called = math.inf
            self._lose(HOST, Cause.SILENT, "The host did not answer.")

    def _call(self, now: float) -> None:
        self._called = now
        host = self._line.host
        mine = _Link(self, HOST, Traffic(_HANDSHAKE, _HANDSHAKE))
        theirs = _Link(host, HOST, Traffic(_HANDSHAKE, _HANDSHAKE))
        mine.other, theirs.other = theirs, mine
        if not self._is_cut(mine):
            # The handshake takes a round trip, and the invitation's secret follows it.
            _post(theirs, now + sum(self._line.delay() for _ in range(3)), _Greeting())

    def _take(self, link: _Link, arrival: _Arrival, due: float) -> None:
        if isinstance(arrival, _Greeting):
            self._greet(link, due)
        elif isinstance(arrival, _Farewell):
            link.open = False
            self._links.pop(link.peer, None)
            if not self.hosting:
                self._called = math.inf
            self._lose(link.peer, arrival.cause, arrival.reason)
        elif isinstance(arrival, _Packet):
            link.traffic.received += _PACKET_HEADERS + arrival.size
            link.owes_answer |= arrival.wants_answer
            self._hear(link.peer)
            for data in arrival.datagrams:
                self._deliver(Datagram(link.peer, data))
        else:
            link.other.received = arrival
            messages = link.other.messages
            while messages and messages[0][0] <= arrival:
                self._deliver(Message(link.peer, messages.popleft()[1]))

    def _greet(self, link: _Link, due: float) -> None:
        now = self._now or due
        if self.hosting:
            answered = now + self._line.delay()
            if len(self._links) >= self.limits.guests:
                _post(link.other, answered, _Farewell(Cause.REFUSED, "The host is full."))
                return
            link.peer = next(self._numbers)
            link.stream_due = answered  # So that no message overtakes the welcome.
            _post(link.other, answered, _Greeting())
        else:
            self._called = math.inf
        link.last_sent = now
        self._links[link.peer] = link
        self._connect(link.peer)


def _post(link: _Link, due: float, arrival: _Arrival) -> None:
    owner = link.owner
    if not owner._released:
        heapq.heappush(owner._inbox, (due, next(owner._order), link, arrival))
