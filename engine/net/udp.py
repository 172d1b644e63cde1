"""A UDP socket that never waits, and whose only errors are those of opening it."""

import errno
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from stepframe.engine.errors import PlatformError
from stepframe.engine.net.addresses import Place, literal

_LARGEST_PACKET = 2048
_BUFFER_BYTES = 1 << 20
"""Asked of the system, for what arrives during a long frame."""
_MOST_AT_ONCE = 2000
"""Packets that one `receive` reads, so that a flood cannot hold up a frame."""
_PORT_IS_CLOSED = ConnectionRefusedError, ConnectionResetError  # The second is Windows' word.


class Port:
    def __init__(self, address: str) -> None:
        """A socket of that address's family."""
        is_six = ":" in address
        try:
            self._socket = socket.socket(
                socket.AF_INET6 if is_six else socket.AF_INET, socket.SOCK_DGRAM
            )
        except OSError as error:
            raise PlatformError(
                f"This machine cannot use IPv{6 if is_six else 4}: {error.strerror}. "
                "Host at an address of the other kind."
            ) from None
        self._socket.setblocking(False)
        with suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        self.headers = 8 + (40 if is_six else 20)
        """The bytes that UDP and IP add to a packet."""
        self.is_refused = False
        """Set when the system reports that nothing listens where a packet was sent."""
        self._is_connected = False

    @staticmethod
    def listening(place: Place) -> "Port":
        port = Port(place.address)
        try:
            if sys.platform == "win32":  # Or another program could bind the same port.
                port._socket.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            if place.address == "::":  # Systems differ on whether that takes in IPv4.
                port._socket.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
            port._socket.bind(place)
        except OSError as error:
            port.close()
            raise PlatformError(f"Cannot host at {place}: {_why_not(error)}") from None
        return port

    @staticmethod
    def calling(place: Place) -> "Port":
        """It sends to `place` and hears from there alone. A name is looked up, and that waits."""
        address = place.address if literal(place.address) else _look_up(place)
        port = Port(address)
        try:
            port._socket.connect((address, place.port))
        except OSError as error:
            port.close()
            raise PlatformError(
                f"Cannot reach {place}: {error.strerror}. Check this machine's network."
            ) from None
        port._is_connected = True
        return port

    @property
    def number(self) -> int:
        return int(self._socket.getsockname()[1])

    def receive(self) -> Iterator[tuple[bytes, Any]]:
        """What has arrived, each with its sender's address."""
        for _ in range(_MOST_AT_ONCE):
            if self._socket.fileno() < 0:
                return
            try:
                packet = self._socket.recvfrom(_LARGEST_PACKET)
            except BlockingIOError:
                return
            except OSError as error:
                # Windows reports here a packet that is too long, and any earlier one that found
                # no listener, even on a host's socket. More may be waiting behind it.
                self.is_refused |= isinstance(error, _PORT_IS_CLOSED)
            else:
                yield packet

    def send(self, data: bytes, address: Any) -> None:
        """A packet that cannot be sent is lost, like any other."""
        try:
            if self._is_connected:
                self._socket.send(data)
            else:
                self._socket.sendto(data, address)
        except OSError as error:
            self.is_refused |= isinstance(error, _PORT_IS_CLOSED)

    def close(self) -> None:
        self._socket.close()


def _why_not(error: OSError) -> str:
    if error.errno == errno.EADDRINUSE:
        return "the port is in use. Close the other program, or choose another port."
    if error.errno == errno.EADDRNOTAVAIL:
        return (
            "that address is not this machine's. Give one that is. If it is a router's, write "
            "PORT@ADDRESS, and have the router forward that UDP port here."
        )
    if isinstance(error, PermissionError):
        return "the port is reserved or in use. Choose another, from 1024 up."
    return f"{error.strerror}. Try another address or port."


def _look_up(place: Place) -> str:
    """IPv4 is preferred, since that is what a host listens on when it gives only a name."""
    try:
        found = socket.getaddrinfo(place.address, place.port, type=socket.SOCK_DGRAM)
    except OSError as error:
        raise PlatformError(
            f"Cannot find the host {place.address}: {error.strerror}. Check this machine's "
            "network, or ask for an invitation with an IP address."
        ) from None
    return str(min(found, key=lambda each: each[0] != socket.AF_INET)[4][0])
