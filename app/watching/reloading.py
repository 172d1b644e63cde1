"""`Reloader`: gives a running world all that has been saved, or, if any of it fails, none."""

import gc
import importlib
import linecache
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import esper

from stepframe.engine.errors import AssetError, Error, StateError, warn
from stepframe.engine.input.settings import Settings
from stepframe.engine.profile.profile import begin_alike
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.world import revising
from stepframe.engine.world.revising import Revision
from stepframe.engine.world.world import World
from stepframe.watching import setups
from stepframe.watching.journal import Journal
from stepframe.watching.patching import living
from stepframe.watching.project import Project
from stepframe.watching.replacements import note_replacements
from stepframe.watching.rerunning import Rerun, is_bound_early

TO_RESTART = "Press F12 to start the game again with it."


class Reloader:
    """Make it while the world is as `setup` left it."""

    def __init__(self, game: Any, world: World, project: Project) -> None:
        self.game, self._world = game, world
        self._program, self._assets = project.program, project.assets
        self._start = _snapshot_if_possible(world)
        """What `setup` made, as far as the running world has had it."""
        self._since_start = Revision()

    def reload(self, *, restart: bool = False) -> list[Path]:
        """Returns the files that had changed. With `restart`, the world begins again."""
        if gc.get_freeze_count():  # Frozen functions and shaders could not be found.
            gc.unfreeze()
        journal, revision = Journal(), Revision()
        blueprint = self._world._parts.blueprint
        journal.keep(vars(self))
        rerun, was_collecting = Rerun(self._program, journal), gc.isenabled()
        gc.disable()  # A world's document would set off full collections, which find nothing.
        try:
            rerun.read()
            edited = [module.path for module in rerun.edited]
            edited += self._assets.reload(revision, journal)
            if rerun.edited or revision or restart:
                self._apply(rerun, revision, journal, restart)
        except BaseException:
            journal.undo()
            raise
        finally:
            if was_collecting:
                gc.enable()
            self._program.find_modules()
        if revision or self._world._parts.blueprint is not blueprint:
            revising.outdate(living(Snapshot), self._world, revision)
        return list(dict.fromkeys(edited))

    def _apply(self, rerun: Rerun, revision: Revision, journal: Journal, restart: bool) -> None:
        world, old_actions, old_hz = self._world, self.game.actions, self.game.hz
        self._run_code(rerun, revision)
        settings = self.game._settings or Settings
        if self.game.actions != old_actions or settings is not type(world._settings):
            journal.on_undo(revising.adopt_controls(world, self.game.actions, settings))
        for make in [each for each in world._cache if rerun.is_stale(each)]:
            del world._cache[make]
        hz = self.game.hz if self.game.hz != old_hz else world.time._hz  # --hz may have set it.
        if restart:
            self._restart(revision, hz, journal)
        else:
            self._go_on(rerun, revision, hz, journal)

    def _run_code(self, rerun: Rerun, revision: Revision) -> None:
        """Afterwards `game` is the one that the script would run now."""
        importlib.invalidate_caches()  # A module may be new in its folder.
        linecache.checkcache()  # A `Shader` looks there for the line of its code.
        homes = [each for each in self._program.names_of(self.game) if is_bound_early(*each)]
        with _running_nothing(type(self.game)) as launched:
            rerun.run(partial(revision.reaches, known={}) if revision else None)
            if not homes:
                rerun.launch_again()
        named = [module.names.get(name) for module, name in homes]
        games = [each for each in (*launched, *named) if isinstance(each, type(self.game))]
        if homes and not games:
            module, name = homes[0]
            raise StateError(f"{module.path.name} no longer has the Game `{name}`. Put it back.")
        self.game = games[0] if games else self.game
        note_replacements(rerun.replaced, self._program, revision)

    def _go_on(self, rerun: Rerun, revision: Revision, hz: float, journal: Journal) -> None:
        world, game = self._world, self.game
        old, new = world._parts.blueprint, game._assemble()[1]
        revising.check_revisable(world, new)
        _check_may_go_on(world, new.states, hz)
        is_setup_edited = _starters(old) != _starters(new)
        is_setup_edited |= any(map(rerun.is_stale, _starters(new)))
        if revision or is_setup_edited:
            _keep(world, journal)
        if new is not old:
            journal.on_undo(revising.adopt_systems(world, new, game._handlers))
        if revision:
            journal.on_undo(revising.adopt_transients(world, revision))
            with _explained():
                revising.carry_over(world.snapshot(), world, revision)
        if new is not old:
            _retune_processors(old, new, world, journal)
        self._since_start = self._since_start.then(revision)
        if is_setup_edited or revision.models:  # A new export may have moved its nodes.
            self._merge_setup()
        _tell_what_waits(world, rerun)

    def _merge_setup(self) -> None:
        world = self._world
        with self._keeping_globals(), self.game._preparing(partial(begin_alike, world)):
            made_now = self.game.start(world._parts.chance.seed, hz=world.time._hz)
        made_before, start = self._made_before(), _snapshot_if_possible(made_now)
        try:
            if made_before is None or start is None:
                raise setups.OutOfReachError("differs")
            changes = setups.changes_between(made_before, made_now, world)
        except setups.OutOfReachError as reason:
            warn(f"The game's setup now {reason}, which a running game cannot take. {TO_RESTART}")
            return
        for change in changes:
            change()
        self._start, self._since_start = start, Revision()

    def _made_before(self) -> World | None:
        """A spare world as the old `setup` left it. None if today's classes cannot hold that."""
        if self._start is None:
            return None
        spare = revising.empty_like(self._world, self._world.time._hz)
        # The running world has given the same warnings.
        with suppress(Error), warnings.catch_warnings(action="ignore"):
            revising.carry_over(self._start, spare, self._since_start)
            return spare
        return None

    def _restart(self, revision: Revision, hz: float, journal: Journal) -> None:
        world, game = self._world, self.game
        blueprint = game._assemble()[1]
        revising.check_revisable(world, blueprint)
        _keep(world, journal)
        journal.on_undo(revising.adopt_systems(world, blueprint, game._handlers))
        journal.on_undo(revising.adopt_transients(world, revision))
        revising.start_again(world, hz, game._handlers)
        self._start, self._since_start = _snapshot_if_possible(world), Revision()

    @contextmanager
    def _keeping_globals(self) -> Iterator[None]:
        """A `setup` may put its entities and components in variables. Not a spare world's."""
        journal = Journal()
        for module in self._program.modules:
            journal.keep(module.names)
            for name, value in module.names.items():
                if type(value) in (list, dict, set) and not name.startswith("__"):
                    journal.keep(value)
        try:
            yield
        finally:
            journal.undo()


def _starters(blueprint: Any) -> list[object]:
    """What `game.start` runs: each `setup`, and the first state's `enter`."""
    entered = [stage.enter for stage in list(blueprint.states.values())[:1] if stage.enter]
    return [slot.system for slot in (*blueprint.setup, *entered)]


def _tell_what_waits(world: World, rerun: Rerun) -> None:
    for kind in set(revising.kinds_held(world)):
        if any(kind is each for each in rerun.removed):
            warn(f"The class {kind.__name__} has gone, but the world still has some. {TO_RESTART}")
    for name, stage in list(world._parts.blueprint.states.items())[1:]:
        if name in world._parts.states.stack and stage.enter and rerun.is_stale(stage.enter.system):
            warn(f"What the state {name!r} has spawned stays as it is until it is entered again.")


def _snapshot_if_possible(world: World) -> Snapshot | None:
    with suppress(Error):
        return world.snapshot()
    return None


def _keep(world: World, journal: Journal) -> None:
    if (before := _snapshot_if_possible(world)) is not None:
        journal.on_undo(partial(world.restore, before))


def _check_may_go_on(world: World, states: Any, hz: float) -> None:
    if hz != world.time._hz:
        raise StateError(f"The edit changes the game's hz, on which its state rests. {TO_RESTART}")
    if states and world.state is None:
        raise StateError(f"The edit gives the game states, and it is in none. {TO_RESTART}")
    for name in world._parts.states.stack:
        if name not in states:
            raise StateError(f"The game is in the state {name!r}, which has gone. {TO_RESTART}")


@contextmanager
def _explained() -> Iterator[None]:
    """A load's errors speak of a save, as in "it has no Coin.worth"."""
    try:
        yield
    except AssetError as error:
        raise StateError(
            f"The edit does not fit the running game, since {error} Or press F12 to start again."
        ) from None


class _Launched(BaseException):
    """Ends a script at its `game.run()`. No `except Exception` of the script's catches it."""


@contextmanager
def _running_nothing(kind: type) -> Iterator[list[Any]]:
    """Meanwhile, a game that would open a window is put in the list instead."""
    games: list[Any] = []
    base, journal = next(each for each in kind.__mro__ if "_assemble" in vars(each)), Journal()

    def launch(game: object, *_: object, **__: object) -> None:
        games.append(game)
        raise _Launched

    journal.assign(base, "run", launch)
    journal.assign(base, "window_config", launch)
    try:
        with suppress(_Launched):
            yield games
    finally:
        journal.undo()


def _retune_processors(old: Any, new: Any, world: World, journal: Journal) -> None:
    """As when `Gravity(9.8)` in the game's list has become `Gravity(2)`."""
    before, after = _processors_in(old), _processors_in(new)
    for name, live in revising.processors_of(world).items():
        if name in before and name in after and before[name] is not after[name]:
            journal.keep(vars(live))
            for change in setups.changes_of_processor(before[name], after[name], live):
                change()


def _processors_in(blueprint: Any) -> dict[str, esper.Processor]:
    """Under the names that a world gives its copies."""
    found: dict[str, esper.Processor] = {}
    for slot in (*blueprint.step, *blueprint.frame):
        if isinstance(slot.system, esper.Processor):
            label, repeats = slot.name, 1
            while found.setdefault(label, slot.system) is not slot.system:
                repeats += 1
                label = f"{slot.name} {repeats}"
    return found
