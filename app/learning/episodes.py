"""`Episodes`: an environment's world, begun again and again, and a log of the present episode."""

from array import array
from collections.abc import Sequence
from typing import Any

from stepframe.engine.assets.paths import PathLike
from stepframe.engine.errors import StateError, warn
from stepframe.engine.replay.recorder import Recorder
from stepframe.engine.snapshot.archive import as_path
from stepframe.engine.snapshot.differences import first_difference
from stepframe.engine.snapshot.objects import Transient
from stepframe.engine.world.world import World
from stepframe.game import Game
from stepframe.learning.actions import Controls
from stepframe.systems.audio.desk import SoundDesk
from stepframe.systems.render.warming import Warming

_STEP = -1
"""In a log. Any other entry is a player's number, followed by the numbers of an action."""
_OUR_CACHES = "stepframe.systems.", "stepframe.learning."


class _Blank:
    """A world as it was before `setup`."""

    def __init__(self, world: World) -> None:
        self._snapshot = world.snapshot()
        self._attributes = dict(vars(world))
        self._dead_zone = world.input.dead_zone

    def put_back(self, world: World) -> None:
        """A restore leaves what is not simulation state, such as `world.best = 3` and volumes."""
        vars(world).clear()
        vars(world).update(self._attributes)
        world.restore(self._snapshot)
        world.input.dead_zone = self._dead_zone
        world.input.capture_mouse = False
        world._cache.pop(SoundDesk, None)


class Episodes:
    """Each episode begins as `game.start(seed)` would.

    A new world costs milliseconds, for its memory and its physics scene. So where nothing could
    tell the difference, the old one is restored to how it was before `setup`, and set up again.
    """

    def __init__(self, game: Game, controls: Controls | None) -> None:
        """Without `controls` the episodes are not made of input, and are not logged."""
        self.game, self._controls = game, controls
        self._world: World | None = None
        self._blank: _Blank | None = None
        self._log = array("d")

    def __reduce__(self) -> tuple[Any, ...]:
        return Episodes, (self.game, self._controls)

    @property
    def world(self) -> World:
        if self._world is None:
            raise StateError("The environment has no episode yet. Call env.reset() first.")
        return self._world

    def begin(self, seed: int) -> World:
        """A game with players has had one step, in which they joined."""
        world, blank = self._world, self._blank
        self.drop()
        if type(game := self.game).start is not Game.start:  # A subclass may do more there.
            world, blank = game.start(seed), None
        else:
            if world is None or blank is None or not self._can_reuse(world):
                world, blank = _blank_world(game)
            else:
                blank.put_back(world)
            world._parts.chance.begin(seed)
            world._run_setup(game._handlers)
        self._world, self._blank = world, blank
        if game.players:
            self.step()
        return world

    def drop(self) -> None:
        self._world = self._blank = None
        del self._log[:]

    def feed(self, player: int, numbers: Sequence[float]) -> None:
        assert self._controls is not None
        self._controls.feed(self.world, player, numbers)
        self._log.extend((player, *numbers))

    def step(self) -> None:
        self.world.step()
        if self._controls is not None:
            self._log.append(_STEP)

    def save_recording(self, path: PathLike) -> None:
        """Play the log in a new world, a frame for each step, so that a replay can be watched."""
        assert self._controls is not None
        played, file = self.world, as_path(path, "a recording")
        world, log = self.game.start(played._parts.chance.seed), iter(self._log)
        with Recorder(world, file, self.game.title):
            for entry in log:
                if entry == _STEP:
                    _step_in_a_frame(world)
                else:
                    numbers = [next(log) for _ in range(self._controls.width)]
                    self._controls.feed(world, int(entry), numbers)
        if world.checksum() != played.checksum():
            what = first_difference(played._saving().summary(), world._saving().summary())
            warn(
                f"{file} has the episode's seed and actions, but it ends differently: "
                f"{what or 'shared objects differ'}. Something other than a step changes the "
                "world, such as reward or a frame system, or the game is not deterministic."
            )

    def _can_reuse(self, world: World) -> bool:
        """Whether it holds nothing of an earlier episode that a restore would leave behind."""
        parts, cached = world._parts, world._cache
        return (
            parts.blueprint is self.game._assemble()[1]
            and not (parts.esper.handlers or world._loop.watchers or Warming in cached)
            and not any(issubclass(kind, Transient) for kind in parts.resources.by_type)
            and all(getattr(make, "__module__", "").startswith(_OUR_CACHES) for make in cached)
        )


def _blank_world(game: Game) -> tuple[World, _Blank | None]:
    """A world before `setup`, and the way back unless a processor or a native might elude that."""
    blueprint = game._assemble()[1]
    world = World(hz=game.hz, max_steps=game.max_steps, actions=game.actions, blueprint=blueprint)
    has_processors = any(turn.processor for turn in world._parts.schedule.every)
    has_natives = any(feature for _, feature in blueprint.natives.values())
    return world, None if has_processors or has_natives else _Blank(world)


def _step_in_a_frame(world: World) -> None:
    time = world.time
    if time.paused or not time.scale or not world.advance(time.dt / time.scale):
        world.step()
