"""A guest's end of a real line."""

import hmac

from aioquic.quic import events

from stepframe.engine.net import credentials
from stepframe.engine.net.connection import Connection, CountingQuic, configuration
from stepframe.engine.net.invitation import Invitation
from stepframe.engine.net.line import HOST, Cause, Limits
from stepframe.engine.net.quic import WRONG_INVITATION, QuicEndpoint
from stepframe.engine.net.udp import Port

_LONG_FRAME = 5.0
"""After a frame of this many seconds, the host may have given up on a handshake."""
_REFUSED_SECONDS = 1.5
"""Anyone can forge the report of a closed port, so it counts only when the host is silent too."""


class QuicGuest(QuicEndpoint):
    """It starts to connect at its first `poll`, and closes its socket when the connection ends."""

    def __init__(self, port: Port, invitation: Invitation, limits: Limits) -> None:
        super().__init__(port, hosting=False, limits=limits)
        self._invitation = invitation
        self._called: float | None = None
        """When the handshake began, in the owner's time."""
        self._caller = b""
        """Our first connection id."""
        self._knows_host = False

    def _receive(self, now: float, elapsed: float) -> None:
        self._tick(now)
        if self._called is None:
            self._call(now)
        if not self._connections:
            return
        (connection,) = self._connections
        if connection.peer is None and elapsed > _LONG_FRAME and not self._knows_host:
            self._call(now)  # The secret was not sent, so the host has not counted us in.
            return
        for packet, _ in self._port.receive():
            if not self._knows_host and packet == credentials.refusal(self._caller):
                self._shut(connection, Cause.REFUSED, WRONG_INVITATION)
            else:
                connection.receive(packet, self._invitation.place, self._clock)
                self._serve(connection)
        self._serve(connection)
        self._check_on_host(connection, now)

    def _call(self, now: float) -> None:
        self._called = now
        quic = CountingQuic(configuration=configuration(is_client=True))
        self._caller = quic.host_cid
        connection = Connection(quic, self._port, self._clock)
        connection.present(credentials.ticket(self._invitation.secret, self._caller))
        quic.connect(self._invitation.place, self._clock)
        self._connections[:] = [connection]

    def _check_on_host(self, connection: Connection, now: float) -> None:
        place = self._invitation.place
        is_refused, self._port.is_refused = self._port.is_refused, False
        if connection.is_over:
            return
        if connection.peer is not None:
            if is_refused and self.silence(HOST) > _REFUSED_SECONDS:
                self._shut(connection, Cause.SILENT, "The host has gone: its game has stopped.")
        elif is_refused:
            reason = f"No game is being hosted at {place}. Ask the host for a new invitation."
            self._shut(connection, Cause.SILENT, reason)
        elif now - (self._called or 0.0) > self.limits.connect_seconds:
            reason = (
                f"The host at {place} did not answer. Check that it is running, and that its "
                f"firewall and router let UDP port {place.port} through."
            )
            self._shut(connection, Cause.SILENT, reason)

    def _notice(self, connection: Connection, event: events.QuicEvent) -> None:
        if not isinstance(event, events.HandshakeCompleted):
            return
        shown = b"".join(map(credentials.fingerprint, event.peer_certificates[:1]))
        self._knows_host = hmac.compare_digest(shown, self._invitation.fingerprint)
        if self._knows_host:
            connection.outbox.put(self._invitation.secret)
        else:
            reason = (
                f"What answers at {self._invitation.place} is not the host that made the "
                "invitation. Ask for a new one."
            )
            self._shut(connection, Cause.REFUSED, reason)

    def _greeted(self, connection: Connection, first_message: bytes) -> None:
        if self._knows_host:
            self._admit(connection, HOST)
        else:
            self._shut(connection, Cause.MISBEHAVED, "The host spoke out of turn.")

    def _forgotten(self, connection: Connection, cause: Cause, reason: str) -> None:
        self._port.close()
        if connection.peer is None:
            self._lose(HOST, cause, reason)

    def _release(self) -> None:
        self._called = 0.0  # So that no later poll starts to connect.
        super()._release()
