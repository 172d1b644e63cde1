"""`Reloader`: gives a running world all that has been saved, or, if any of it fails, none."""

import importlib
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import esper

from stepframe.engine.assets.model import Model
from stepframe.engine.errors import AssetError, Error, StateError, warn
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.value import Immutable
from stepframe.engine.world import revising
from stepframe.engine.world.revising import Revision
from stepframe.engine.world.world import World
from stepframe.watching import setups
from stepframe.watching.journal import Journal
from stepframe.watching.patching import inner_classes
from stepframe.watching.project import Project
from stepframe.watching.rerunning import Rerun

TO_RESTART = "Press F12 to start the game again with it."


class Reloader:
    """Make it while the world is as `setup` left it."""

    def __init__(self, game: Any, world: World, project: Project) -> None:
        self.game, self._world = game, world
        self._program, self._assets = project.program, project.assets
        self._start = _snapshot_if_possible(world)
        """What the present `setup` makes."""

    def reload(self, *, restart: bool = False) -> list[Path]:
        """Returns the files that had changed. With `restart`, the world begins again."""
        journal, revision = Journal(), Revision()
        journal.keep(vars(self))
        rerun = Rerun(self._program, journal)
        try:
            rerun.read()
            edited = [module.path for module in rerun.edited]
            edited += self._assets.reload(revision, journal)
            if rerun.edited or revision or restart:
                old_actions, old_hz = self.game.actions, self.game.hz
                self._run_code(rerun, revision)
                if self.game.actions != old_actions:
                    journal.on_undo(revising.adopt_actions(self._world, self.game.actions))
                hz = self.game.hz if self.game.hz != old_hz else self._world.time._hz
                if restart:
                    self._restart(revision, hz, journal)
                else:
                    self._go_on(rerun, revision, hz, journal)
        except BaseException:
            journal.undo()
            raise
        finally:
            self._program.find_modules()
        return list(dict.fromkeys(edited))

    def _run_code(self, rerun: Rerun, revision: Revision) -> None:
        """Afterwards `game` is the one that the script would run now."""
        importlib.invalidate_caches()  # A module may be new in its folder.
        homes = list(self._program.names_of(self.game))
        with _running_nothing(type(self.game)) as launched:
            rerun.run(partial(revision.reaches, known={}) if revision else None)
            if not homes:
                rerun.launch_again()
        named = [module.names.get(name) for module, name in homes]
        renamed = [new for new in rerun.added if isinstance(new, type(self.game))]
        games = [
            each for each in (*launched, *named, *renamed) if isinstance(each, type(self.game))
        ]
        if homes and not games:
            module, name = homes[0]
            raise StateError(f"{module.path.name} no longer has the Game `{name}`. Put it back.")
        self.game = games[0] if games else self.game
        for old, new in rerun.replaced:
            _pair(old, new, revision)

    def _go_on(self, rerun: Rerun, revision: Revision, hz: float, journal: Journal) -> None:
        world, game = self._world, self.game
        old, new = world._parts.blueprint, game._assemble()[1]
        revising.check_revisable(world, new)
        _check_may_go_on(world, new.states, hz)
        systems = [slot.system for slot in new.setup]
        systems += [stage.enter.system for stage in list(new.states.values())[:1] if stage.enter]
        is_setup_edited = any(map(rerun.is_stale, systems))
        is_setup_edited |= [each.name for each in old.setup] != [each.name for each in new.setup]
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
        if revision or is_setup_edited:
            self._merge_setup(revision, is_setup_edited or bool(revision.models))
        for kind in set(revising.kinds_held(world)):
            if any(kind is each for each in rerun.removed):
                warn(f"The class {kind.__name__} has gone, but the world has some. {TO_RESTART}")

    def _merge_setup(self, revision: Revision, is_edited: bool) -> None:
        world, made_before = self._world, None
        if self._start is not None:
            made_before = revising.empty_like(world, world.time._hz)
            try:
                with warnings.catch_warnings(action="ignore"):  # The world has given them.
                    revising.carry_over(self._start, made_before, revision)
                self._start = made_before.snapshot()
            except Error:  # It held something that the running world no longer does.
                self._start = made_before = None
        if not is_edited:
            return
        with self._keeping_globals():
            made_now = self.game.start(world._parts.chance.seed, hz=world.time._hz)
        try:
            if made_before is None:
                raise setups.OutOfReachError("differs")
            start = made_now.snapshot()
            for change in setups.changes_between(made_before, made_now, world):
                change()
        except setups.OutOfReachError as reason:
            warn(f"The game's setup now {reason}, which a running game cannot take. {TO_RESTART}")
            return
        # The running world now holds some of that world's objects, but a snapshot has their past.
        self._start = start

    def _restart(self, revision: Revision, hz: float, journal: Journal) -> None:
        world, game = self._world, self.game
        blueprint = game._assemble()[1]
        revising.check_revisable(world, blueprint)
        _keep(world, journal)
        journal.on_undo(revising.adopt_systems(world, blueprint, game._handlers))
        journal.on_undo(revising.adopt_transients(world, revision))
        revising.start_again(world, hz, game._handlers)
        self._start = _snapshot_if_possible(world)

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


def _pair(old: Any, new: Any, revision: Revision) -> None:
    """Note the classes and assets that a constant's new value has in the places of its old ones."""
    if isinstance(old, type) and isinstance(new, type):
        if old.__name__ == new.__name__ or not _is_known_by_its_name(old):
            revision.kinds[old] = new
            inner = inner_classes(new)
            for name, each in inner_classes(old).items():
                _pair(each, inner.get(name), revision)
    elif old is new or type(old) is not type(new):
        return
    elif isinstance(old, (Immutable, Model)):
        revision.assets[id(old)] = old, new
    elif isinstance(old, dict):
        for key in old.keys() & new.keys():
            _pair(old[key], new[key], revision)
    elif isinstance(old, (list, tuple)) and len(old) == len(new):
        for each, other in zip(old, new, strict=True):
            _pair(each, other, revision)


def _is_known_by_its_name(kind: type) -> bool:
    """If so, `ENEMY = Goblin` has become `ENEMY = Troll`, and the goblins stay goblins."""
    return vars(sys.modules.get(kind.__module__, kind)).get(kind.__name__) is kind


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
