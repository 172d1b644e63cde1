"""`Game`: a description of a game, with no state of its own."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import esper

from stepframe.defaults import BUILT_IN
from stepframe.engine import checks
from stepframe.engine.assets.paths import PathLike
from stepframe.engine.errors import AssetError, BadTypeError, BadValueError, Error, describe
from stepframe.engine.features.assembly import Assembly, Own
from stepframe.engine.features.feature import Feature, with_needs
from stepframe.engine.features.state import State, check_states
from stepframe.engine.features.systems import System, check_function, check_system, check_systems
from stepframe.engine.input.keys import MAX_PLAYERS, Actions, parse_actions
from stepframe.engine.input.settings import Settings
from stepframe.engine.profile.profile import Profile, folder_name
from stepframe.engine.snapshot.archive import as_path
from stepframe.engine.snapshot.derived import check_saved_type
from stepframe.engine.snapshot.save_files import PathOrFile, save_file
from stepframe.engine.world.blueprint import Blueprint
from stepframe.engine.world.saving import read_save
from stepframe.engine.world.world import World

if TYPE_CHECKING:
    from moderngl_window.context.base import WindowConfig


class Game:
    """`setup` runs once. Then each step runs `fixed`, animation and `late`, and each frame `frame`.

    `actions` maps a name to keys: `{"jump": ["space", "pad_a"], "move": sf.WASD}`. `hz` is the
    steps in a second, and `max_steps` the most in one frame. `types` lists the game's own
    classes and `derived` functions that go into save files. A game with `states` begins in the
    first, after `setup`. `features` come on top of the built-in ones. `players` is how many
    can play, at one machine or online.

    With `settings`, which is `sf.Settings` or a subclass, a player's settings and keys are kept
    between runs. `name` is that of the user folder which has those and the slots: by default, the
    title.

    For older saves, `renamed` maps old names of classes, fields and states to the present ones.
    `upgrade(world, version)` runs after loading a save whose `save_version` is lower.
    """

    def __init__(
        self,
        setup: Callable[[World], object] | None = None,
        *,
        fixed: Iterable[System] = (),
        late: Iterable[System] = (),
        frame: Iterable[System] = (),
        states: Iterable[State] = (),
        actions: Actions | None = None,
        types: Iterable[type | Callable[..., object]] = (),
        hz: float = 60,
        max_steps: int = 8,
        title: str = "Stepframe",
        renamed: Mapping[str, str] | None = None,
        save_version: int = 1,
        upgrade: Callable[[World, int], object] | None = None,
        features: Iterable[Feature] = (),
        players: int | None = None,
        settings: type[Settings] | None = None,
        name: str | None = None,
    ) -> None:
        if setup is not None:
            check_system(setup, "Game's setup")
        if upgrade is not None:
            check_function(upgrade, "Game's upgrade", "the world", "the version of the save")
        self.setup = setup
        self.fixed = check_systems(fixed, "Game's fixed")
        self.late = check_systems(late, "Game's late")
        self.frame = check_systems(frame, "Game's frame")
        self.actions = parse_actions(actions)
        listed = _all_of(types, object, "types", "classes")
        self.types = tuple(check_saved_type(each, "Each of Game's types") for each in listed)
        self.states = check_states(states)
        self.features = tuple(with_needs(_all_of(features, Feature, "features", "them"), BUILT_IN))
        """Those that were given and those that they need, each after its needs."""
        self.hz = checks.number(hz, "hz", 0, above=True)
        self.max_steps = checks.integer(max_steps, "max_steps", 1)
        self.title = checks.instance(title, str, "title")
        self.players = (
            None if players is None else checks.integer(players, "players", 1, MAX_PLAYERS)
        )
        script = sys._getframe(1).f_globals.get("__file__")
        self._settings = _checked_settings(settings)
        self._name = _checked_name(name, self.title, script)
        self._prepare: Callable[[World], object] | None = None
        self._own = Own(
            title=self.title,
            renamed=renamed,
            save_version=checks.integer(save_version, "save_version", 1),
            upgrade=upgrade,
            folder=Path(script).absolute().parent if script else Path.cwd(),
        )
        self._handlers = esper.event_registry
        """Where the processors' `__init__` set any handlers."""
        self._assembled: tuple[list[object], Assembly, Blueprint] | None = None
        self._assemble()

    def start(
        self,
        seed: int = 0,
        *,
        hz: float | None = None,
        settings: Mapping[str, object] | None = None,
        user_folder: PathLike | None = None,
    ) -> World:
        """A new world, after `setup`. Needs no window, GL or sound. `hz` overrides the game's.

        It has the default settings and keys, and keeps its slots in memory, unless it is given a
        `user_folder`. `settings` are values for this world alone, which `setup` already sees.
        """
        world = World(
            seed=seed,
            hz=self.hz if hz is None else hz,
            max_steps=self.max_steps,
            actions=self.actions,
            blueprint=self._assemble()[1],
        )
        profile = world.cached(Profile)
        if user_folder is not None:
            folder = as_path(user_folder, "a user folder")
            profile.use_folder(world, folder, has_settings=self._settings is not None)
        if not isinstance(settings, Mapping | None):
            raise BadTypeError(f"start's settings must be a dict, not {describe(settings)}.")
        for name, value in (settings or {}).items():
            setattr(world._settings, checks.instance(name, str, "A setting's name"), value)
        prepare, self._prepare = self._prepare, None
        if prepare is not None:
            prepare(world)
        with profile.during_setup(world):
            world._run_setup(self._handlers)
        return world

    @contextmanager
    def _preparing(self, prepare: Callable[[World], object]) -> Iterator[None]:
        """The next `start` calls this before `setup`. An override would lack a parameter."""
        self._prepare = prepare
        try:
            yield
        finally:
            self._prepare = None

    def load(self, path: PathOrFile) -> World:
        """A new world that goes on from a file that `world.save` wrote.

        `setup` runs first, for the sake of what is not simulation state. `path` may be a binary
        file object.
        """
        file = save_file(path)
        document = read_save(file)
        try:
            seed = checks.integer(document.get("seed"), "Its seed", 0)
        except Error as error:
            raise AssetError(f"{file.label}: it is damaged. {error}") from None
        world = self.start(seed)
        world._saving().load_now(file, document)
        return world

    def schedule(self) -> str:
        """The systems of a step and of a frame in their order, as a table to print."""
        return self._assemble()[0].table()

    def __getstate__(self) -> dict[str, Any]:
        """A copy is assembled again. esper's handlers are weak, so its processors' go as a list."""
        blueprint = self._assemble()[1]
        systems = [slot.system for slot in (*blueprint.step, *blueprint.frame)]
        own = [
            (name, handler)
            for name, references in self._handlers.items()
            for handler in (each() for each in references)
            if any(getattr(handler, "__self__", None) is system for system in systems)
        ]
        return vars(self) | {"_assembled": None, "_handlers": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _handlers=esper.event_registry)
        for name, handler in state["_handlers"]:
            esper.set_handler(name, handler)

    def _assemble(self) -> tuple[Assembly, Blueprint]:
        """Again only if one of the game's attributes has been given another value."""
        lists = {"fixed": tuple(self.fixed), "late": tuple(self.late), "frame": tuple(self.frame)}
        own = self._own._replace(
            setup=self.setup,
            lists=lists,
            states=tuple(self.states),
            types=tuple(self.types),
            players=self.players,
            settings=self._settings or Settings,
        )
        of_states = [value for state in own.states for value in vars(state).values()]
        made_from = _flat([self.setup, *lists.values(), own.states, own.types, self.features])
        made_from += _flat([*of_states, self.players, self._settings])
        if self._assembled is None or list(map(id, self._assembled[0])) != list(map(id, made_from)):
            assembly = Assembly(own, BUILT_IN, with_needs(self.features, BUILT_IN))
            self._assembled = made_from, assembly, assembly.blueprint()
        return self._assembled[1:]

    def run(self, args: Sequence[str] | None = None) -> None:
        """Run in a window until it closes. `args` are flags, by default the command line's.

        An `sf.Error` is printed as one line, with the game's file and line, and exits with 1.
        """
        from stepframe.host.launch import run  # Importing stepframe loads no window library.

        run(self, args)

    def window_config(self) -> "type[WindowConfig]":
        """A class for moderngl-window to run. An instance has `world` and `renderer`."""
        from stepframe.host.window import config_for

        return config_for(self)


def _checked_settings(given: Any) -> type[Settings] | None:
    if given is not None and not (isinstance(given, type) and issubclass(given, Settings)):
        raise BadTypeError(
            f"Game's settings must be the class sf.Settings or a subclass, not {describe(given)}."
        )
    return given


def _checked_name(name: str | None, title: str, script: str | None) -> str:
    """Games with no title would share a folder, so each goes by its script."""
    if name is None:
        own_title = "" if title == "Stepframe" else folder_name(title)
        place = Path(script or "game").absolute()
        return own_title or folder_name(f"{place.parent.name} {place.stem}")
    if not checks.instance(name, str, "Game's name") or folder_name(name) != name:
        raise BadValueError(
            f"Game's name cannot be a folder's on every system: {describe(name)}. Use letters, "
            "digits and single spaces."
        )
    return name


def _flat(values: list[Any]) -> list[object]:
    """The members of those that are lists, and the others themselves, each followed by None."""
    groups = (each if isinstance(each, (list, tuple)) else [each] for each in values)
    return [member for group in groups for member in (*group, None)]


def _all_of(given: Iterable[Any], kind: type, name: str, plural: str) -> tuple[Any, ...]:
    if not checks.is_iterable(given):
        raise BadTypeError(f"Game's {name} must be a list of {plural}, not {describe(given)}.")
    return tuple(checks.instance(each, kind, f"Each of Game's {name}") for each in given)
