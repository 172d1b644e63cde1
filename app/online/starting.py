"""Putting a world on the real line."""

from functools import partial

from stepframe.engine import checks
from stepframe.engine.net import transport
from stepframe.engine.net.guest import Guest
from stepframe.engine.net.host import Host
from stepframe.engine.net.session import LIMITS, Session, check_can_go_online
from stepframe.engine.net.world_simulation import WorldSimulation
from stepframe.engine.world.world import World
from stepframe.online.identity import GameIdentity


class _LastMatch:
    """So that a guest who comes back asks for the number that it had."""

    def __init__(self, _: World) -> None:
        self.invitation = ""
        self.player: int | None = None


def host(world: World, address: int | str) -> Session:
    """Open a match that goes on from this world, in which this machine is player 0.

    `address` is a port, or "ADDRESS:PORT", and may end in "@PUBLIC[:PORT]" as for `--host`. Port 0
    takes any that is free. Others join with the session's `invitation`.
    It raises at once if the port is busy.
    """
    check_can_go_online(checks.instance(world, World, "host's first argument"))
    if not isinstance(address, str):
        address = str(checks.integer(address, "The port", 0, 65535))
    simulation = WorldSimulation(world, GameIdentity(world))
    endpoint = transport.host(address, LIMITS)
    return Session(simulation, endpoint, partial(Host, endpoint, simulation))


def join(world: World, invitation: str, *, spectate: bool = False) -> Session:
    """Join a match. This world stands still until it has been replaced by the host's.

    It raises at once for a damaged invitation. If the host refuses or does not answer, the session
    ends with a `message`, and the world goes on as it was. With `spectate`, it only watches.
    """
    check_can_go_online(checks.instance(world, World, "join's first argument"))
    checks.flag(spectate, "spectate")
    simulation = WorldSimulation(world, GameIdentity(world))
    endpoint = transport.join(checks.instance(invitation, str, "The invitation"), LIMITS)
    last = world.cached(_LastMatch)
    if last.invitation != invitation:
        last.invitation, last.player = invitation, None
    guest = Guest(endpoint, simulation, watches=spectate, player=last.player)
    guest.on_welcome = partial(setattr, last, "player")
    return Session(simulation, endpoint, lambda: guest)
