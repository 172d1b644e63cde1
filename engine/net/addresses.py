"""Reading where a host is to listen, and where its guests are to find it. Nothing is looked up."""

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, describe

LOOPBACK = "127.0.0.1"

_NAME = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?")
_LONGEST_NAME = 253
_PLACE = re.compile(r"(\[(?P<six>[^\]]*)\]|(?P<other>[^:\[\]]*))(:(?P<port>[0-9]{1,5}))?")
_FORMS = (
    "Write PORT or ADDRESS:PORT, as in 7777, 192.168.1.20:7777 or [fd00::2]:7777. Behind a router, "
    "add the address that guests must use, as in 7777@203.0.113.5."
)


class Place(NamedTuple):
    address: str
    """An IP address, or a name."""
    port: int

    def __str__(self) -> str:
        address = f"[{self.address}]" if ":" in self.address else self.address
        return f"{address}:{self.port}"


class Hosting(NamedTuple):
    listen: Place
    """Port 0 is any that is free."""
    invite: Place
    """Port 0 is the one that is listened on."""


def read_hosting(where: str) -> Hosting:
    """From "[ADDRESS:]PORT[@PUBLIC[:PORT]]". With no address at all, only this machine can join."""
    own, at, public = checks.instance(where, str, "Where to host").strip().lower().partition("@")
    address, port = _split(f":{own}" if own.isdecimal() else own, where)
    if port is None:
        raise _refusal(where, "it has no port")
    if address and literal(address) is None:
        raise _refusal(where, f"{describe(address)} is not an IP address")
    if at:
        name, public_port = _split(public, where)
        invite = Place(name, public_port or 0)
        address = address or ("::" if ":" in name else "0.0.0.0")
    else:
        address = address or LOOPBACK
        everywhere = ip_address(address).is_unspecified
        invite = Place(("::1" if ":" in address else LOOPBACK) if everywhere else address, 0)
    if not is_destination(invite.address):
        raise _refusal(where, f"no guest could reach {describe(invite.address)}")
    return Hosting(Place(address, port), invite)


def literal(address: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(address)
    except ValueError:
        return None


def is_destination(address: str) -> bool:
    """Whether it is a name or an address that can stand for one machine, wherever it is read."""
    parsed = literal(address)
    if parsed is None:
        return len(address) <= _LONGEST_NAME and _NAME.fullmatch(address) is not None
    if isinstance(parsed, IPv6Address):
        # A link-local address means nothing without the reader's own name for its interface.
        if parsed.is_link_local or parsed.scope_id:
            return False
        parsed = parsed.ipv4_mapped or parsed
    return not (parsed.is_unspecified or parsed.is_multicast or str(parsed) == "255.255.255.255")


def _split(text: str, where: str) -> tuple[str, int | None]:
    match = _PLACE.fullmatch(text)
    if match is None:
        raise _refusal(where, "it is not an address and a port")
    port = None if match["port"] is None else int(match["port"])
    if port is not None and port > 0xFFFF:
        raise _refusal(where, "ports end at 65535")
    address = match["six"] or match["other"] or ""
    return LOOPBACK if address == "localhost" else str(literal(address) or address), port


def _refusal(where: str, why: str) -> BadValueError:
    return BadValueError(f"Cannot host at {describe(where)}: {why}. {_FORMS}")
