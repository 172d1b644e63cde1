"""What a window's run does about a match: one from --host or --join, or from the game's menu."""

from argparse import Namespace

from stepframe import online
from stepframe.engine.errors import StateError
from stepframe.engine.input.state import Quit
from stepframe.engine.world.world import World


def go_online(world: World, flags: Namespace) -> online.Session:
    if flags.sf_join is not None:
        return online.join(world, flags.sf_join, spectate=flags.sf_spectate)
    session = online.host(world, flags.sf_host)
    _say(f"Hosting. Others join with: --join {session.invitation}")
    if advice := getattr(session._endpoint, "advice", ""):
        _say(advice)
    return session


def ends_the_run(session: online.Session, quits: list[Quit], *, is_from_flags: bool) -> bool:
    """After a frame with these events. A match that the game began leads back to the game."""
    if is_from_flags:
        while session._notes:
            _say(session._notes.popleft())
    simulation = session._simulation
    if any(not simulation.is_from_a_step(event) for event in quits):
        return True
    return session.status == "ended" and (is_from_flags or simulation.has_quit)


def close(session: online.Session, *, normally: bool, is_from_flags: bool) -> None:
    if normally:
        session._finish()
    else:
        session._abort()
    if not (normally and is_from_flags) or (outcome := session._outcome) is None:
        return
    if outcome.has_failed:
        raise StateError(outcome.message)
    if outcome.is_agreed and session._agreed is not None:
        tick, checksum = session._agreed
        _say(f"The match ended at tick {tick}. The final checksum is {checksum.hex()}.")
    else:
        _say(outcome.message)


def _say(line: str) -> None:
    print(line, flush=True)  # A script may be waiting for the invitation on a pipe.
