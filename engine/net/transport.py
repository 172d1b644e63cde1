"""Opening a real line, which is QUIC over UDP. aioquic is imported only then."""

from importlib import import_module
from ipaddress import ip_address
from typing import TYPE_CHECKING

from stepframe.engine.errors import PlatformError
from stepframe.engine.net.addresses import Hosting, Place, literal, read_hosting
from stepframe.engine.net.invitation import Invitation
from stepframe.engine.net.line import Endpoint, Limits
from stepframe.engine.net.udp import Port

if TYPE_CHECKING:
    from stepframe.engine.net.quic_host import QuicHost


def host(where: str, limits: Limits | None = None) -> "QuicHost":
    """Listen at "[ADDRESS:]PORT[@PUBLIC[:PORT]]". The result has an `invitation`, and `advice`."""
    hosting = read_hosting(where)
    _need_the_extra()
    from stepframe.engine.net.quic_host import QuicHost

    port = Port.listening(hosting.listen)
    invite = Place(hosting.invite.address, hosting.invite.port or port.number)
    return QuicHost(port, invite, limits or Limits(), _advice(hosting, invite, port.number))


def join(invitation: str, limits: Limits | None = None) -> Endpoint:
    """A damaged invitation raises an error. A wrong one, or no host, gives a `Closed` event."""
    read = Invitation.read(invitation)
    _need_the_extra()
    from stepframe.engine.net.quic_guest import QuicGuest

    return QuicGuest(Port.calling(read.place), read, limits or Limits())


def _need_the_extra() -> None:
    try:
        import_module("aioquic.quic.connection")
    except ImportError as error:
        raise PlatformError(
            f"Playing online needs the package aioquic ({error}). Install Stepframe's net extra: "
            'python -m pip install "stepframe[net]"'
        ) from None


def _advice(hosting: Hosting, invite: Place, number: int) -> str:
    public = literal(invite.address)
    if public is not None and public.is_loopback:
        everywhere = ip_address(hosting.listen.address).is_unspecified
        form = f"{hosting.listen}@ADDRESS" if everywhere else f"ADDRESS:{number}"
        return (
            "This invitation works on this machine only. For other machines, host at "
            f"{form}, with the address by which they reach this one."
        )
    if invite.address != hosting.listen.address:
        return f"UDP packets for {invite} must reach port {number} of this machine."
    return ""
