"""The host's end of a real line: one socket, and a QUIC connection for each guest."""

import hmac
import math
import secrets
from collections import Counter
from itertools import count
from typing import Any

from aioquic.buffer import Buffer  # type: ignore[attr-defined]
from aioquic.quic import events
from aioquic.quic.configuration import SMALLEST_MAX_DATAGRAM_SIZE
from aioquic.quic.packet import QuicPacketType, is_long_header, pull_quic_header

from stepframe.engine.net import credentials
from stepframe.engine.net.addresses import Place
from stepframe.engine.net.connection import ID_BYTES, Connection, CountingQuic, configuration
from stepframe.engine.net.invitation import SECRET_BYTES, Invitation
from stepframe.engine.net.line import Cause, Limits
from stepframe.engine.net.quic import WRONG_INVITATION, QuicEndpoint
from stepframe.engine.net.udp import Port

_MOST_HANDSHAKES = 16
"""Under way at once. Another takes the place of the oldest."""
_HANDSHAKES_A_SECOND = 16
_HANDSHAKE_BYTES = 30_000
"""The most that a guest may send before the secret. It needs about 3,000."""
_REFUSALS_AT_ONCE = 4
_PACKETS_AT_ONCE = 32
"""From one guest in one poll, beyond those that its rate allows since the last. More are lost."""
_FAREWELLS_KEPT = 256


class QuicHost(QuicEndpoint):
    def __init__(self, port: Port, invite: Place, limits: Limits, advice: str = "") -> None:
        super().__init__(port, hosting=True, limits=limits)
        certificate, key = credentials.new_certificate()
        self._configuration = configuration(is_client=False)
        self._configuration.certificate = certificate
        self._configuration.private_key = key
        self._secret = secrets.token_bytes(SECRET_BYTES)
        fingerprint = credentials.fingerprint(certificate)
        self.invitation = Invitation(invite, fingerprint, self._secret).text()
        self.advice = advice
        """A sentence to show with the invitation, or nothing."""
        self._by_id: dict[bytes, Connection] = {}
        """By our connection ids, which address every packet after the handshake."""
        self._by_caller: dict[bytes, Connection] = {}
        """By the guest's first connection id, which is in each packet of the handshake."""
        self._farewells: dict[bytes, list[tuple[bytes, Any]]] = {}
        """By our ids for the latest connections that were closed, for a guest that missed that."""
        self._numbers = count(1)
        self._handshakes_left = float(_HANDSHAKES_A_SECOND)
        self._refusals_left = 0

    def _receive(self, now: float, elapsed: float) -> None:
        self._tick(now)
        more = _HANDSHAKES_A_SECOND * elapsed
        self._handshakes_left = min(self._handshakes_left + more, _HANDSHAKES_A_SECOND)
        self._refusals_left = _REFUSALS_AT_ONCE
        for connection in self._admitted.values():
            self._allow_bytes(connection, elapsed)
        self._read_port(most=_PACKETS_AT_ONCE + self.limits.guest_rate * elapsed)
        for connection in list(self._connections):
            self._serve(connection)
            is_late = self._clock - connection.began > self.limits.connect_seconds
            if connection.peer is None and is_late:
                self._shut(connection, Cause.SILENT, "The guest did not finish connecting.")

    def _read_port(self, most: float) -> None:
        """Passes on at most that many packets from each guest."""
        taken: Counter[Connection] = Counter()
        for packet, address in self._port.receive():
            connection = self._route(packet, address)
            if connection is None or taken[connection] >= most:
                continue
            taken[connection] += 1
            connection.receive(packet, address, self._clock)
            self._serve(connection)
            if connection.quic.bytes_read > connection.bytes_allowed:
                reason = f"The guest sent more than {self.limits.guest_bytes:,g} bytes a second."
                self._shut(connection, Cause.MISBEHAVED, reason)

    def _allow_bytes(self, connection: Connection, seconds: float) -> None:
        """It can save up for a burst, and for all that it sends during a long frame of ours."""
        more = self.limits.guest_bytes * seconds
        burst = self.limits.guest_bytes + 2 * self.limits.guest_message_bytes
        most = connection.quic.bytes_read + burst + more
        connection.bytes_allowed = min(connection.bytes_allowed + more, most)

    def _route(self, packet: bytes, address: Any) -> Connection | None:
        if packet and is_long_header(packet[0]):
            return self._route_handshake(packet, address)
        ours = packet[1 : 1 + ID_BYTES]
        for farewell in self._farewells.get(ours, ()):
            self._refuse(*farewell)
        return self._by_id.get(ours)

    def _route_handshake(self, packet: bytes, address: Any) -> Connection | None:
        try:
            header = pull_quic_header(Buffer(data=packet), ID_BYTES)
        except ValueError:
            return None
        caller = header.source_cid
        if caller in self._by_caller:
            return self._by_caller[caller]
        if (
            header.packet_type != QuicPacketType.INITIAL
            or len(packet) < SMALLEST_MAX_DATAGRAM_SIZE
            or not header.token.startswith(credentials.TICKET_MARK)
            or header.destination_cid in self._farewells
        ):
            return None
        if not hmac.compare_digest(header.token, credentials.ticket(self._secret, caller)):
            self._refuse(credentials.refusal(caller), address)
            return None
        if self._handshakes_left < 1:
            return None
        self._handshakes_left -= 1
        return self._begin(caller, header.destination_cid)

    def _begin(self, caller: bytes, first_id: bytes) -> Connection:
        waiting = [each for each in self._connections if each.peer is None]
        if len(waiting) >= _MOST_HANDSHAKES:
            self._shut(waiting[0], Cause.REFUSED, "The host is busy.")
        quic = CountingQuic(
            configuration=self._configuration, original_destination_connection_id=first_id
        )
        connection = Connection(quic, self._port, self._clock)
        connection.bytes_allowed = _HANDSHAKE_BYTES
        self._connections.append(connection)
        self._by_caller[caller] = self._by_id[quic.host_cid] = connection
        return connection

    def _refuse(self, packet: bytes, address: Any) -> None:
        if self._refusals_left:
            self._refusals_left -= 1
            self._port.send(packet, address)

    def _greeted(self, connection: Connection, first_message: bytes) -> None:
        if not hmac.compare_digest(first_message, self._secret):
            self._shut(connection, Cause.REFUSED, WRONG_INVITATION)
        elif len(self._admitted) >= self.limits.guests:
            self._shut(connection, Cause.REFUSED, "The host is full.")
        else:
            connection.outbox.put(b"")
            connection.bytes_allowed = math.inf  # The next poll brings it down to a full burst.
            self._admit(connection, next(self._numbers))

    def _notice(self, connection: Connection, event: events.QuicEvent) -> None:
        if isinstance(event, events.ConnectionIdIssued):
            self._by_id[event.connection_id] = connection
        elif isinstance(event, events.ConnectionIdRetired):
            self._by_id.pop(event.connection_id, None)

    def _forgotten(self, connection: Connection, cause: Cause, reason: str) -> None:
        for ours in [key for key, each in self._by_id.items() if each is connection]:
            del self._by_id[ours]
            self._farewells[ours] = connection.farewell
        self._by_caller = {k: each for k, each in self._by_caller.items() if each is not connection}
        while len(self._farewells) > _FAREWELLS_KEPT:
            del self._farewells[next(iter(self._farewells))]
