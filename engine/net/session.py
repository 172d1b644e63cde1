"""`Session`: one world's part in a match. While there is one, it runs that world's steps."""

import tempfile
import weakref
from collections import deque
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, sleep
from typing import Literal

from stepframe.engine.errors import StateError, warn
from stepframe.engine.net.line import Endpoint, Limits
from stepframe.engine.net.link import PULSE_SECONDS
from stepframe.engine.net.peer import Desync, Outcome, Peer
from stepframe.engine.net.world_simulation import WorldSimulation
from stepframe.engine.world.world import World

LIMITS = Limits(guest_message_bytes=8 << 10, guest_rate=300.0)
"""A guest sends 60 pulses a second, and a few short messages."""

_MOST_NOTES = 100


class Session:
    """What `online.host` and `online.join` return, and what `world.online` is until it ends.

    None of it is simulation state, so only frame systems may read it.
    """

    invitation: str
    """What others pass to `online.join`, or to --join. Empty on a guest."""

    def __init__(
        self,
        simulation: WorldSimulation,
        endpoint: Endpoint | None,
        make_peer: Callable[[], Peer] | None,
        now: Callable[[], float] = perf_counter,
    ) -> None:
        """The peer is made in the next frame, so the system that asked for it ends offline."""
        self.invitation = getattr(endpoint, "invitation", "")
        self._simulation, self._endpoint, self._now = simulation, endpoint, now
        self._make_peer = make_peer
        self._peer: Peer | None = None
        self._outcome: Outcome | None = None
        self._is_leaving = False
        self._on_desync: Callable[[str], object] = warn
        self._notes: deque[str] = deque(maxlen=_MOST_NOTES)
        """Who came and went, for the window's host to print."""
        self._agreed: tuple[int, bytes] | None = None
        self._rates = _Rates()
        simulation.world._loop.driver = self
        if endpoint is not None:  # The session does not keep its world alive.
            weakref.finalize(simulation.world, endpoint.close)

    def __repr__(self) -> str:
        return f"<Session, {self.status}>"

    @property
    def status(self) -> Literal["joining", "playing", "waiting", "ended"]:
        """It is "waiting" while the world stands still for want of someone's input."""
        peer = self._peer
        if self._outcome is not None:
            return "ended"
        if peer is None or peer.is_joining:
            return "joining"
        return "waiting" if peer.is_waiting else "playing"

    @property
    def message(self) -> str:
        """Why it ended, as a sentence to show. Empty until then."""
        return "" if self._outcome is None else self._outcome.message

    @property
    def ping(self) -> float:
        """Seconds to the host and back. On the host, to the farthest guest."""
        links = [] if self._peer is None else self._peer.links
        return max((link.round_trip for link in links), default=0.0)

    @property
    def rollbacks(self) -> int:
        """How often a wrong prediction has been put right."""
        timeline = self._peer and self._peer.timeline
        return timeline.rollbacks if timeline else 0

    def figures(self) -> dict[str, str]:
        """What the overlay shows, by label."""
        peer = self._peer
        timeline = peer and peer.timeline
        if peer is None or not timeline:
            return {"status": self.status}
        rates = self._rates
        return {
            "status": self.status,
            "player": "spectating" if peer.player is None else str(peer.player),
            "ping": f"{self.ping * 1000:.0f} ms",
            "input delay": f"{peer.delay} ticks",
            "predicted": f"{timeline.present - timeline.confirmed} ticks",
            "rollbacks": f"{timeline.rollbacks:,}",
            "ticks run again": f"{rates.ticks_rerun:.0f} a second",
            "bytes sent": f"{rates.sent:,.0f} a second",
            "bytes received": f"{rates.received:,.0f} a second",
        }

    def leave(self) -> None:
        """Go offline within a few frames. If the host leaves, the match ends for everyone.

        Called from a step, which every machine runs, it ends the match once that tick is confirmed.
        """
        if self._outcome is None:
            if self._simulation.is_in_step and self._peer is not None:
                self._simulation.is_leaving = True
            else:
                self._is_leaving = True

    def _run_steps(self, seconds: float) -> tuple[int, float]:
        """Returns how many were new, and how far the frame lies between the last two."""
        if self._peer is None:
            assert self._make_peer is not None
            self._peer = self._make_peer()
        peer, now = self._peer, self._now()
        if self._is_leaving:
            peer.leave()
        try:
            steps = peer.frame(now, seconds)
        except BaseException:  # A step that was left half run cannot be played on from.
            self._abort()
            raise
        self._rates.update(peer, now)
        self._pass_on_news(peer)
        if peer.timeline is None:
            return steps, 1.0
        return steps, min(max(peer.clock.position - peer.timeline.present, 0.0), 1.0)

    def _pass_on_news(self, peer: Peer) -> None:
        is_last = peer.outcome is not None and peer.outcome.is_agreed
        if (agreed := peer.agreed) is not None and (is_last or agreed != self._agreed):
            self._agreed = agreed
            for log in self._simulation.logs:
                log.after_agreement(agreed[0], agreed[1].hex(), is_last=is_last)
        self._notes += peer.notes
        peer.notes.clear()
        if peer.outcome is not None:
            self._end(peer.outcome)
        while peer.desyncs:
            self._on_desync(_report(peer.desyncs.pop(0)))

    def _finish(self) -> None:
        """Leave, and wait in real time for the others to reach the last tick. Not in a frame."""
        self._is_leaving = True
        with self._simulation.world.activate():
            while self._outcome is None:
                self._run_steps(PULSE_SECONDS)
                sleep(PULSE_SECONDS)

    def _abort(self) -> None:
        if self._outcome is None:
            if self._endpoint is not None:
                self._endpoint.close()
            self._end(Outcome("The game stopped with an error.", has_failed=True))

    def _end(self, outcome: Outcome) -> None:
        self._outcome = outcome
        self._simulation.end()
        if self._peer is not None and self._peer.timeline is not None:
            self._peer.timeline.release()


def check_can_go_online(world: World) -> None:
    if world.online is not None:
        raise StateError("This world is in a match already. Call world.online.leave() first.")
    if world._parts.blueprint.players is None:
        raise StateError("Only a game with players can go online. Give it Game(players=2) or more.")


class _Rates:
    """What happened in the last whole second."""

    def __init__(self) -> None:
        self.sent = self.received = self.ticks_rerun = 0.0
        self._then: float | None = None
        self._totals: dict[int, tuple[int, int]] = {}
        self._rerun = 0

    def update(self, peer: Peer, now: float) -> None:
        if self._then is None:
            self._then = now
        if (seconds := now - self._then) < 1:
            return
        before, self._totals, self._then = self._totals, {}, now
        self.sent = self.received = 0.0
        for number in peer.endpoint.peers:
            traffic, (sent, received) = peer.endpoint.traffic(number), before.get(number, (0, 0))
            self._totals[number] = traffic.sent, traffic.received
            self.sent += (traffic.sent - sent) / seconds
            self.received += (traffic.received - received) / seconds
        rerun = peer.timeline.ticks_rerun if peer.timeline else 0
        self.ticks_rerun, self._rerun = (rerun - self._rerun) / seconds, rerun


def _report(desync: Desync) -> str:
    who = "A spectator's" if desync.player is None else f"Player {desync.player}'s"
    said = f"{who} world first differs from the host's at tick {desync.tick}: {desync.difference}."
    saves = {"host.save": desync.host_save, "guest.save": desync.guest_save}
    if not any(saves.values()):
        return said
    try:
        folder = Path(tempfile.mkdtemp(prefix=f"stepframe-desync-{desync.tick}-"))
        for name, save in saves.items():
            if save:
                (folder / name).write_bytes(save)
    except OSError as error:
        return f"{said} The saves of that tick could not be kept ({error.strerror})."
    return f"{said} The saves of that tick are in {folder}"
