"""A line between a host and its guests: what the simulated one and the real one have in common.

An endpoint has no thread and reads no clock. Its owner calls `poll`, sends, and calls `flush`, once
a frame, with a time in seconds that never goes back. What a peer does raises nothing: it ends, at
worst, in a `Closed` event.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import Enum

from stepframe.engine.errors import BadValueError

HOST = 0
"""A guest's only peer. A host numbers its guests from 1, and uses no number twice."""

DATAGRAM_BYTES = 1100
"""The most that a datagram holds. With QUIC's headers, it fits a packet that any route carries."""

REASON_BYTES = 800
"""A longer reason for closing is cut short, since it must fit one packet."""

KEEP_ALIVE_SECONDS = 1.0
"""An endpoint that has sent nothing for this long sends a sign of life."""

_LEAST_BACKLOG = 16 << 20
"""A peer is dropped once more bytes wait for it than this, and than the largest message."""


@dataclass(frozen=True, slots=True)
class Limits:
    """What an endpoint puts up with. A peer that exceeds a limit is dropped."""

    guests: int = 16
    """How many a host lets in at once."""
    host_message_bytes: int = 256 << 20
    """The largest message from a host, which a save must fit."""
    guest_message_bytes: int = 64 << 10
    """The largest message from a guest."""
    guest_rate: float = 1000.0
    """Messages and datagrams a second from one guest. It may save up `burst_seconds` of them."""
    guest_bytes: float = 100_000.0
    """Bytes a second from one guest on a real line, whatever its packets hold."""
    host_rate: float = 5000.0
    """Messages and datagrams a second from a host."""
    burst_seconds: float = 4.0
    silence_seconds: float = 30.0
    """How long a peer may be unheard, as it is while it loads a level."""
    connect_seconds: float = 20.0
    """How long a guest waits for the host's first answer."""


class Cause(Enum):
    """Why a connection ended."""

    LEFT = "left"
    """The peer called `close`."""
    DROPPED = "dropped"
    """One side called `drop`."""
    SILENT = "silent"
    """The peer vanished, or never answered."""
    REFUSED = "refused"
    """The invitation is wrong, or the host is full."""
    MISBEHAVED = "misbehaved"
    """One side broke the protocol or a limit."""


@dataclass(frozen=True, slots=True)
class Connected:
    """A peer's first event. It holds the invitation, and can now be sent to."""

    peer: int


@dataclass(frozen=True, slots=True)
class Message:
    """What a peer passed to `send`. Each comes once, whole and in order."""

    peer: int
    data: bytes


@dataclass(frozen=True, slots=True)
class Datagram:
    """What a peer passed to `send_datagram`. It may be lost, or overtake anything sent earlier."""

    peer: int
    data: bytes


@dataclass(frozen=True, slots=True)
class Closed:
    """A peer's last event. A guest that never got in has this one alone."""

    peer: int
    cause: Cause
    reason: str
    """A sentence to show. It may be the peer's own words, with nothing unprintable left in."""


Event = Connected | Message | Datagram | Closed


@dataclass(slots=True)
class Traffic:
    """Bytes so far, with the headers of QUIC, UDP and IP."""

    sent: int = 0
    received: int = 0


@dataclass(slots=True)
class _Peer:
    heard: float
    allowance: float
    """How many more messages and datagrams it may send at once."""


class Endpoint(ABC):
    """One end of a line. A subclass carries the bytes; this class keeps the rules."""

    def __init__(self, *, hosting: bool, limits: Limits) -> None:
        self.hosting = hosting
        self.limits = limits
        self._peers: dict[int, _Peer] = {}
        self._events: list[Event] = []
        self._now: float | None = None
        self._other = "The guest" if hosting else "The host"
        self._rate = limits.guest_rate if hosting else limits.host_rate
        sizes = (limits.guest_message_bytes, limits.host_message_bytes)
        self._largest_in, self._largest_out = sizes if hosting else sizes[::-1]

    @property
    def peers(self) -> tuple[int, ...]:
        """Those that are connected, in the order they came."""
        return tuple(self._peers)

    def poll(self, now: float) -> list[Event]:
        """What has happened since the last call. It never waits."""
        elapsed = 0.0 if self._now is None else max(now - self._now, 0.0)
        self._now = now
        # After a long frame of ours, all that a peer sent meanwhile comes at once.
        most = self._rate * (self.limits.burst_seconds + elapsed)
        for peer in self._peers.values():
            peer.allowance = min(peer.allowance + self._rate * elapsed, most)
        self._receive(now, elapsed)
        patience = self.limits.silence_seconds
        for number in self.peers:
            if self.silence(number) > patience:
                reason = f"{self._other} has not answered for {patience:g} seconds."
                self._end(number, Cause.SILENT, reason)
        events, self._events = self._events, []
        return events

    def send(self, peer: int, data: bytes) -> None:
        """Queue a reliable message until `flush`. One for a peer that has gone is ignored."""
        if len(data) > self._largest_out:
            raise BadValueError(
                f"A message of {len(data):,} bytes is too large to send. "
                f"The most is {self._largest_out:,}."
            )
        if self.backlog(peer) > max(self._largest_out, _LEAST_BACKLOG):
            self._end(peer, Cause.SILENT, f"{self._other} does not keep up with what is sent.")
        elif peer in self._peers:
            self._send(peer, data)

    def send_datagram(self, peer: int, data: bytes) -> None:
        """Queue an unreliable datagram until `flush`. One for a peer that has gone is ignored."""
        if len(data) > DATAGRAM_BYTES:
            raise BadValueError(
                f"A datagram of {len(data):,} bytes is too large to send. "
                f"The most is {DATAGRAM_BYTES:,}."
            )
        if peer in self._peers:
            self._send_datagram(peer, data)

    def drop(self, peer: int, reason: str) -> None:
        """End one connection now. Both sides get a `Closed` with the reason.

        Messages still on their way are lost: wait until `backlog` is 0 if they matter.
        """
        self._end(peer, Cause.DROPPED, reason)

    def close(self, reason: str = "") -> None:
        """Tell every peer, and give up the port. No `flush` is needed, and no event follows."""
        reason = reason or ("The host ended the match." if self.hosting else "The guest left.")
        for peer in self.peers:
            self._end(peer, Cause.LEFT, reason)
        self._events.clear()
        self._release()

    def silence(self, peer: int) -> float:
        """Seconds from when a connected peer was last heard to the last `poll`."""
        return (self._now or 0.0) - self._peers[peer].heard

    @abstractmethod
    def flush(self, now: float) -> None:
        """Put what is queued on the line. Call it every frame, even with nothing to send."""

    @abstractmethod
    def backlog(self, peer: int) -> int:
        """Bytes of messages that the peer is not yet known to have. 0 for one that has gone."""

    @abstractmethod
    def traffic(self, peer: int) -> Traffic:
        """The bytes to and from a peer. All 0 for one that has gone."""

    @abstractmethod
    def _receive(self, now: float, elapsed: float) -> None:
        """Read the line, and report through `_connect`, `_hear`, `_deliver` and `_lose`."""

    @abstractmethod
    def _send(self, peer: int, data: bytes) -> None: ...

    @abstractmethod
    def _send_datagram(self, peer: int, data: bytes) -> None: ...

    @abstractmethod
    def _hang_up(self, peer: int, cause: Cause, reason: str) -> None:
        """Tell the peer why its connection ends."""

    @abstractmethod
    def _release(self) -> None:
        """Stop sending and receiving for good."""

    def _connect(self, peer: int) -> None:
        self._peers[peer] = _Peer(self._now or 0.0, self._rate * self.limits.burst_seconds)
        self._events.append(Connected(peer))

    def _hear(self, peer: int) -> None:
        if peer in self._peers:
            self._peers[peer].heard = self._now or 0.0

    def _deliver(self, event: Message | Datagram) -> None:
        peer = self._peers.get(event.peer)
        if peer is None:
            return
        peer.allowance -= 1
        if peer.allowance < 0:
            reason = f"{self._other} sent more than {self._rate:g} messages a second."
            self._end(event.peer, Cause.MISBEHAVED, reason)
        else:
            self._events.append(event)

    def _lose(self, peer: int, cause: Cause, reason: str) -> None:
        """Report a connection that the other side ended, or that never began."""
        self._peers.pop(peer, None)
        self._events.append(Closed(peer, cause, printable(reason)))

    def _end(self, peer: int, cause: Cause, reason: str) -> None:
        if peer in self._peers:
            self._hang_up(peer, cause, printable(reason))
            self._lose(peer, cause, reason)


def printable(reason: str) -> str:
    """At most `REASON_BYTES` of a reason, with nothing in it that a terminal would obey."""
    kept = "".join(c if c.isprintable() else " " for c in reason[:REASON_BYTES])
    return kept.encode()[:REASON_BYTES].decode(errors="ignore")
