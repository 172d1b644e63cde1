"""`Match`: several peers of one game in one process, on a simulated line."""

from collections.abc import Callable

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, StateError, describe
from stepframe.engine.input.state import Input
from stepframe.engine.net.guest import Guest
from stepframe.engine.net.host import Host
from stepframe.engine.net.messages import MOST_PLAYERS
from stepframe.engine.net.peer import Peer as Protocol
from stepframe.engine.net.session import LIMITS, Session, check_can_go_online
from stepframe.engine.net.simulated import SimulatedLine
from stepframe.engine.net.world_simulation import WorldSimulation
from stepframe.engine.replay.player import DivergenceError
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.online.identity import GameIdentity

_FRAME = 1 / 60
_MOST_FRAMES = 90 * 60
"""To wait for anything. The protocol gives up on a peer sooner."""


class Peer:
    """One machine in a `Match`."""

    world: World
    """Between frames it may be ahead of what is confirmed. `Match.settle` ends that."""
    input: Input
    """This machine's keys, mouse and pads. Feed it as `world.input`."""

    def __init__(self, world: World, session: Session, protocol: Protocol) -> None:
        self.world, self.input = world, world.input
        self._session, self._protocol = session, protocol

    def __repr__(self) -> str:
        return f"<Peer: player {self.player}, at tick {self.world.time.tick}>"

    @property
    def player(self) -> int | None:
        """Its player's number, or None if it only watches."""
        return self._protocol.player

    @property
    def rollbacks(self) -> int:
        """How often it has put a wrong prediction right."""
        return self._session.rollbacks


class Match:
    """Runs the real protocol between `peers` worlds of one game, which all begin at tick 0.

    `latency` is one way, in seconds. Each packet takes up to `jitter` more or less, and `loss` is
    the share that never arrive. `seed` is that of the worlds and of the line.
    """

    peers: list[Peer]
    """Those in the match now, as they joined. The first is the host."""

    def __init__(
        self,
        game: Game,
        peers: int,
        *,
        seed: int = 0,
        latency: float = 0.05,
        jitter: float = 0,
        loss: float = 0,
    ) -> None:
        __tracebackhide__ = True
        self._game = checks.instance(game, Game, "Match's first argument")
        self._seed = checks.integer(seed, "seed", 0)
        count = checks.integer(peers, "The number of peers", 1, MOST_PLAYERS)
        if count > (game.players or 0):
            raise BadValueError(
                f"A match of {count} needs a game for that many. Give it Game(players={count})."
            )
        self._line = SimulatedLine(
            seed=self._seed,
            latency=checks.number(latency, "latency", 0),
            jitter=checks.number(jitter, "jitter", 0),
            loss=checks.number(loss, "loss", 0),
            limits=LIMITS,
        )
        self.peers = []
        self._clock, self._due = _Clock(), 0.0
        self._desyncs: list[str] = []
        self._is_settled = False
        self._begin(count)
        self._is_settled = True

    def advance(self, seconds: float) -> None:
        """Run frames of 1/60 s on each peer.

        A desync raises an `sf.Error` that names the tick, entity and field. The guest has then
        taken the host's state, so the match can go on.
        """
        __tracebackhide__ = True
        self._due += checks.number(seconds, "The time to advance by, in seconds,", 0) / _FRAME
        frames = int(self._due + 1e-6)
        self._due -= frames
        for _ in range(frames):
            self._frame()
        self._run_until(lambda: True, "explain a desync")

    def join(self, *, spectate: bool = False) -> Peer:
        """Add a peer, which gets the host's save. Runs frames until it plays, or watches."""
        __tracebackhide__ = True
        peer = self._add_guest(checks.flag(spectate, "spectate"))
        self._run_until(lambda: not peer._protocol.is_joining, "let the peer in")
        return peer

    def leave(self, peer: Peer) -> None:
        """Take a peer out, and run frames until the host knows. The host's leaving ends it all."""
        __tracebackhide__ = True
        if not any(peer is each for each in self.peers):
            raise BadValueError(f"{describe(peer)} is not among this match's peers.")
        peer._session.leave()
        links = len(self._host.links)
        self._run_until(lambda: peer._session.status == "ended", "let the peer go")
        if not self._is_over:
            self.peers.remove(peer)
            self._run_until(lambda: len(self._host.links) < links, "let the peer go")

    def settle(self) -> None:
        """Run until every peer's world stands on one confirmed tick, and they have compared it.

        That is the last tick for which any of them has sent input. The match can go on afterwards,
        and no rollback undoes what a test then does to a world.
        """
        __tracebackhide__ = True
        host = self._host
        if host.timeline.stop is not None:  # The match is ending.
            self._run_until(lambda: self._is_over, "end")
            return
        timelines = [each for peer in self.peers if (each := peer._protocol.timeline)]
        tick = max(stream.last for each in timelines for stream in each.streams)
        for timeline in timelines:
            timeline.stop = tick if timeline.stop is None else timeline.stop
        try:
            self._run_until(lambda: self._stands_on(tick), "settle")
            self._is_settled = True
        finally:
            for timeline in timelines:
                timeline.stop = timeline.stop if timeline.is_over else None

    @property
    def _is_over(self) -> bool:
        return all(peer._session.status == "ended" for peer in self.peers)

    def _stands_on(self, tick: int) -> bool:
        host = self._host
        return not host.timeline.is_over and host.timeline.confirmed == tick and host.agree_on(tick)

    def _begin(self, count: int) -> None:
        __tracebackhide__ = True
        world = self._game.start(self._seed)
        check_can_go_online(world)
        simulation = WorldSimulation(world, GameIdentity(world))
        self._host = Host(self._line.host, simulation, is_held=True)
        self._add(simulation, self._host)
        for player in range(1, count):
            self._add_guest(spectate=False, player=player)
        self._run_until(lambda: all(peer._protocol.is_seated for peer in self.peers), "begin")
        self._host.is_held = False

    def _add_guest(self, spectate: bool, player: int | None = None) -> Peer:
        if self._is_over:
            raise StateError("The match is over, so nobody can join it.")
        world = self._game.start(self._seed)
        simulation = WorldSimulation(world, GameIdentity(world))
        guest = Guest(self._line.join(), simulation, watches=spectate, player=player)
        return self._add(simulation, guest)

    def _add(self, simulation: WorldSimulation, protocol: Protocol) -> Peer:
        session = Session(simulation, protocol.endpoint, lambda: protocol, self._clock)
        session._on_desync = self._desyncs.append if isinstance(protocol, Guest) else id
        self.peers.append(Peer(simulation.world, session, protocol))
        return self.peers[-1]

    def _run_until(self, condition: Callable[[], bool], aim: str) -> None:
        __tracebackhide__ = True
        for _ in range(_MOST_FRAMES):
            if self._is_over or (condition() and not self._host.is_explaining):
                return
            self._frame()
        raise StateError(f"The match did not {aim} in {_MOST_FRAMES // 60} seconds.")

    def _frame(self) -> None:
        """Before the first tick only the protocol runs, so frame systems see no time pass."""
        __tracebackhide__ = True
        self._clock.now += _FRAME
        playing = [peer for peer in self.peers if peer._session.status != "ended"]
        was_settled, self._is_settled = self._is_settled, False
        for peer in playing:
            if was_settled and (timeline := peer._protocol.timeline):
                timeline.keep_edits()
            if self._host.is_held:
                with peer.world.activate():
                    peer._session._run_steps(_FRAME)
            else:
                peer.world.advance(_FRAME)
        failed = [it for it in playing if (end := it._session._outcome) and end.has_failed]
        for peer in failed:
            self.peers.remove(peer)
        if self._desyncs:
            first = self._desyncs[0]
            self._desyncs.clear()
            raise DivergenceError(first)
        if failed:
            who = "A guest" if failed[0].player is None else f"Player {failed[0].player}"
            raise StateError(f"{who} is out of the match. {failed[0]._session.message}")


class _Clock:
    now = 0.0

    def __call__(self) -> float:
        return self.now
