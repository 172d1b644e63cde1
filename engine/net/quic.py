"""What the host's and the guest's end of a real line have in common."""

from abc import abstractmethod

from aioquic.quic import events

from stepframe.engine.net.connection import CODES, STREAM, Connection
from stepframe.engine.net.framing import TooLargeError
from stepframe.engine.net.invitation import SECRET_BYTES
from stepframe.engine.net.line import Cause, Datagram, Endpoint, Limits, Message, Traffic
from stepframe.engine.net.udp import Port

WRONG_INVITATION = (
    "The host did not accept the invitation. One is good only until its host stops, so ask for "
    "the present one."
)

_LONGEST_TICK = 0.25
"""QUIC's clock counts no more of a frame, so that it does not take our delay for the line's."""
_CAUSES = {code: cause for cause, code in CODES.items()}


class QuicEndpoint(Endpoint):
    """The first message each way is its own: the secret from a guest, and nothing from the host."""

    def __init__(self, port: Port, *, hosting: bool, limits: Limits) -> None:
        super().__init__(hosting=hosting, limits=limits)
        self._port = port
        self._connections: list[Connection] = []
        self._admitted: dict[int, Connection] = {}
        self._clock = 0.0
        self._clocked: float | None = None
        """The owner's time when the clock was last moved on."""

    def flush(self, now: float) -> None:
        self._tick(now)
        for connection in self._connections:
            connection.flush(self._clock)

    def backlog(self, peer: int) -> int:
        return self._admitted[peer].backlog if peer in self._admitted else 0

    def traffic(self, peer: int) -> Traffic:
        return self._admitted[peer].traffic if peer in self._admitted else Traffic()

    @abstractmethod
    def _greeted(self, connection: Connection, first_message: bytes) -> None:
        """Admit it or shut it."""

    @abstractmethod
    def _notice(self, connection: Connection, event: events.QuicEvent) -> None:
        """An event of the handshake, or about connection ids."""

    @abstractmethod
    def _forgotten(self, connection: Connection, cause: Cause, reason: str) -> None:
        """It has been closed, and has left the lists."""

    def _send(self, peer: int, data: bytes) -> None:
        self._admitted[peer].outbox.put(data)

    def _send_datagram(self, peer: int, data: bytes) -> None:
        self._admitted[peer].send_datagram(data)

    def _hang_up(self, peer: int, cause: Cause, reason: str) -> None:
        self._discard(self._admitted[peer], cause, reason)

    def _release(self) -> None:
        for connection in self._connections:
            connection.close(Cause.LEFT, "", self._clock)
        self._connections.clear()
        self._port.close()

    def _tick(self, now: float) -> None:
        if self._clocked is not None:
            self._clock += min(max(now - self._clocked, 0.0), _LONGEST_TICK)
        self._clocked = now

    def _admit(self, connection: Connection, peer: int) -> None:
        connection.peer = peer
        connection.answered = self._clock
        self._admitted[peer] = connection
        self._connect(peer)

    def _shut(self, connection: Connection, cause: Cause, reason: str) -> None:
        if connection.peer is None:
            self._discard(connection, cause, reason)
        else:
            self._end(connection.peer, cause, reason)

    def _discard(self, connection: Connection, cause: Cause, reason: str) -> None:
        if connection.is_over:
            return
        connection.close(cause, reason, self._clock)
        self._connections.remove(connection)
        if connection.peer is not None:
            del self._admitted[connection.peer]
        self._forgotten(connection, cause, reason)

    def _serve(self, connection: Connection) -> None:
        """Act on all that has happened to it."""
        if connection.is_over:
            return
        for event in connection.events(self._clock):
            self._take(connection, event)
        # A peer that sends but acknowledges nothing would have us remember every packet.
        if self._clock - connection.answered > self.limits.silence_seconds + 2:
            self._shut(connection, Cause.SILENT, f"{self._other} receives nothing that is sent.")

    def _take(self, connection: Connection, event: events.QuicEvent) -> None:
        peer = connection.peer
        if isinstance(event, events.ConnectionTerminated):
            self._shut(connection, *_cause_and_reason(event))
            return
        if peer is not None:
            self._hear(peer)  # Only a packet that was decrypted has events.
        if isinstance(event, events.DatagramFrameReceived):
            if peer is not None:
                self._deliver(Datagram(peer, event.data))
        elif isinstance(event, events.PingAcknowledged):
            connection.answered = self._clock
        elif not hasattr(event, "stream_id"):
            self._notice(connection, event)
        elif _is_more_of_the_stream(event):
            connection.inbox.put(event.data)  # type: ignore[attr-defined]
            self._read_messages(connection)
        else:
            self._shut(connection, Cause.MISBEHAVED, f"{self._other} opened or ended a stream.")

    def _read_messages(self, connection: Connection) -> None:
        while not connection.is_over:
            peer = connection.peer
            try:
                message = connection.inbox.take(SECRET_BYTES if peer is None else self._largest_in)
            except TooLargeError as error:
                self._shut(connection, Cause.MISBEHAVED, f"{self._other} began {error}.")
                return
            if message is None:
                return
            if peer is None:
                self._greeted(connection, message)
            else:
                self._deliver(Message(peer, message))


def _is_more_of_the_stream(event: events.QuicEvent) -> bool:
    if not isinstance(event, events.StreamDataReceived):
        return False
    return event.stream_id == STREAM and not event.end_stream


def _cause_and_reason(event: events.ConnectionTerminated) -> tuple[Cause, str]:
    if event.frame_type is None and event.error_code in _CAUSES:
        return _CAUSES[event.error_code], event.reason_phrase or "The connection was closed."
    return Cause.MISBEHAVED, f"The connection broke: {event.reason_phrase or 'it was closed'}."
