"""One QUIC connection, which carries datagrams and one stream of messages.

This is the one module that uses aioquic's private names.
"""

import logging
import ssl
from collections.abc import Iterator
from typing import Any

from aioquic.quic import events
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.congestion.base import register_congestion_control
from aioquic.quic.congestion.reno import RenoCongestionControl
from aioquic.quic.connection import QuicConnection

from stepframe.engine.net.framing import Inbox, Outbox
from stepframe.engine.net.line import DATAGRAM_BYTES, KEEP_ALIVE_SECONDS, Cause, Traffic
from stepframe.engine.net.udp import Port

ID_BYTES = 8
"""The length of a connection id."""
STREAM = 0
"""The first that a client opens."""
CODES = {
    Cause.LEFT: 0,
    Cause.DROPPED: 1,
    Cause.SILENT: 2,
    Cause.REFUSED: 3,
    Cause.MISBEHAVED: 4,
}
"""QUIC's application error code for each."""

_PROTOCOL = "stepframe/1"
_WINDOW = 128_000
"""The most bytes that are on their way at once."""
_MESSAGE_WINDOW = 64_000
"""Messages wait while this many are, so that a save holds up no input."""
_MOST_UNACKNOWLEDGED = 1_000_000
"""Of the stream, from its first byte that may be lost."""
_MESSAGE_BYTES_AT_ONCE = 48_000
"""The most in one flush, which takes a few milliseconds."""
_MOST_WAITING_DATAGRAMS = 32
_FAREWELLS = 3
_LEAST_COST = 100
"""A packet takes about as long to read as this many bytes of the dearest frames."""

# Or Python would print aioquic's warning about each bad packet.
logging.getLogger("quic").addHandler(logging.NullHandler())


class _FixedWindow(RenoCongestionControl):
    """Reno takes all loss for congestion, and at 10% its window is too small even for input. A
    fixed one still sends no faster than the line delivers.
    """

    @property
    def congestion_window(self) -> int:
        return _WINDOW

    @congestion_window.setter
    def congestion_window(self, size: int) -> None:
        pass


register_congestion_control(_PROTOCOL, _FixedWindow)


class CountingQuic(QuicConnection):
    """It counts only packets that are genuine and new, so nobody can run up another's bill."""

    bytes_read = 0

    def _payload_received(self, context: Any, plain: bytes) -> tuple[bool, bool]:
        self.bytes_read += max(len(plain), _LEAST_COST)
        return super()._payload_received(context, plain)


def configuration(*, is_client: bool) -> QuicConfiguration:
    # What a peer can make us hold out of order, to start with.
    window = 2 * _MOST_UNACKNOWLEDGED if is_client else _MESSAGE_WINDOW
    return QuicConfiguration(
        is_client=is_client,
        alpn_protocols=[_PROTOCOL],
        congestion_control_algorithm=_PROTOCOL,
        connection_id_length=ID_BYTES,
        idle_timeout=86_400,  # `Limits` decides.
        max_data=window,
        max_stream_data=window,
        max_datagram_frame_size=DATAGRAM_BYTES + 3,
        migrate_to_preferred_address=False,
        verify_mode=ssl.CERT_NONE,  # A guest checks the fingerprint, before it sends anything.
    )


class Connection:
    """Its times are those of its endpoint's QUIC clock."""

    def __init__(self, quic: CountingQuic, port: Port, now: float) -> None:
        self.quic = quic
        self.peer: int | None = None
        """Its number, once the secret has been accepted."""
        self.inbox, self.outbox = Inbox(), Outbox()
        self.traffic = Traffic()
        self.began = now
        self.answered = now
        """When the peer last acknowledged a ping."""
        self.bytes_allowed = 0.0
        """How far `quic.bytes_read` may go. Only a host uses it."""
        self.is_over = False
        self.farewell: list[tuple[bytes, Any]] = []
        """The packets that closed it, with their addresses."""
        self._port = port
        self._pinged = now
        # The pacer spreads packets between frames, when nothing here can send. After one long frame
        # has stretched the round trip, it would also hold back input for seconds.
        quic._loss._pacer.update_rate = lambda congestion_window, smoothed_rtt: None  # type: ignore[method-assign]

    @property
    def backlog(self) -> int:
        stream = self.quic._streams.get(STREAM)
        return self.outbox.size + (len(stream.sender._buffer) if stream else 0)

    def present(self, ticket: bytes) -> None:
        """Have a client's first packets carry this token, which depends on its connection id."""
        self.quic._peer_token = ticket

    def receive(self, packet: bytes, address: Any, now: float) -> None:
        self.traffic.received += self._port.headers + len(packet)
        try:
            self.quic.receive_datagram(packet, address, now)
        except Exception as error:  # Nothing that a peer sends may end the game.
            self._fail(error)

    def events(self, now: float) -> Iterator[events.QuicEvent]:
        """What has happened, once timers that are due have run."""
        quic = self.quic
        if quic.is_closing():
            # aioquic tells of a close only after waiting three round trips.
            self._say_farewell(now)
            now = quic.get_timer() or now
        if (due := quic.get_timer()) is not None and due <= now:
            quic.handle_timer(now)
        while not self.is_over and (event := quic.next_event()) is not None:
            yield event

    def send_datagram(self, data: bytes) -> None:
        if len(data) <= (self.quic.get_datagram_frame_capacity() or -1):
            self.quic.send_datagram_frame(bytes(data))

    def flush(self, now: float) -> None:
        quic = self.quic
        if quic.is_closing():
            return
        if self.peer is not None and now - self._pinged >= KEEP_ALIVE_SECONDS:
            self._pinged = now
            quic._ping_pending[:] = [0]  # One, however many earlier ones could not be sent.
        try:
            if self.outbox.size and (room := self._room_for_messages()) > 0:
                quic.send_stream_data(STREAM, self.outbox.take(room))
            self._transmit(quic.datagrams_to_send(now))
        except Exception as error:  # Such as when a peer has stopped the stream.
            self._fail(error)
        # While a peer acknowledges nothing, the window stays full. Old datagrams are of no use.
        while len(quic._datagrams_pending) > _MOST_WAITING_DATAGRAMS:
            quic._datagrams_pending.popleft()

    def close(self, cause: Cause, reason: str, now: float) -> None:
        """What is queued is sent once, as far as it fits."""
        self.flush(now)
        self.quic.close(CODES[cause], reason_phrase=reason)
        self._say_farewell(now)
        self.is_over = True

    def _room_for_messages(self) -> int:
        return min(
            _MESSAGE_BYTES_AT_ONCE,
            _MESSAGE_WINDOW - self.quic._loss.bytes_in_flight,
            _MOST_UNACKNOWLEDGED - (self.backlog - self.outbox.size),
        )

    def _say_farewell(self, now: float) -> None:
        """QUIC does not send a close again if it is lost, so several go at once."""
        try:
            self.farewell += self.quic.datagrams_to_send(now)
        except Exception:  # It is beyond mending, and its peer will notice the silence.
            self.quic._close_end()
        self._transmit(self.farewell * _FAREWELLS)

    def _transmit(self, packets: list[tuple[bytes, Any]]) -> None:
        for packet, address in packets:
            self.traffic.sent += self._port.headers + len(packet)
            self._port.send(packet, address)

    def _fail(self, error: Exception) -> None:
        reason = f"The connection broke ({type(error).__name__})."
        self.quic.close(CODES[Cause.MISBEHAVED], reason_phrase=reason)
