"""Moving a running world on to an edited version of its game. It stays the same `World` object.

Its state goes through the document that a save holds, so fields, enums and models are fitted to
their new forms by a load's rules. Unlike a save, it needs no `types`, and shares all that has not
changed: meshes, functions, and classes.
"""

import dataclasses
import enum
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from stepframe.engine.assets.clip import Channel, Clip
from stepframe.engine.assets.loading import Loaded
from stepframe.engine.errors import Error, StateError
from stepframe.engine.input.bindings import Bindings
from stepframe.engine.input.keys import Actions
from stepframe.engine.input.preferences import Preferences
from stepframe.engine.input.settings import Settings, fields_of
from stepframe.engine.snapshot import assets
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Writer
from stepframe.engine.snapshot.objects import Place, Transient
from stepframe.engine.snapshot.parts import Parts
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.value import Immutable
from stepframe.engine.world.schedule import Schedule
from stepframe.engine.world.world import World

Undo = Callable[[], None]


@dataclass
class Revision:
    """What is to take the place of what."""

    kinds: dict[type, type] = field(default_factory=dict)
    assets: dict[int, tuple[Any, Any]] = field(default_factory=dict)
    """By the old one's id: the old one, and the new."""
    models: list[Loaded] = field(default_factory=list)
    """Those whose files have changed."""

    def __bool__(self) -> bool:
        return bool(self.kinds or self.assets or self.models)

    def then(self, later: "Revision") -> "Revision":
        """Both, one after the other."""
        kinds = {old: later.kinds.get(new, new) for old, new in self.kinds.items()}
        assets = {
            number: (old, later.assets.get(id(new), (new, new))[1])
            for number, (old, new) in self.assets.items()
        }
        return Revision(later.kinds | kinds, later.assets | assets, self.models + later.models)

    @cached_property
    def origins(self) -> dict[int, tuple[Any, Path, dict[str, Any]]]:
        """As `Files` has them, but only of `models`."""
        found = {}
        for model, path, feature in self.models:
            for part, entry in ((model, {"part": ""}), *Parts(model).entries()):
                if feature is None or part is model or id(part) in model._own_parts:
                    found[id(part)] = model, path, entry
        return found

    def reaches(self, value: object, known: dict[int, tuple[object, bool]]) -> bool:
        """Whether a value is or holds what is to go. `known` saves looking twice."""
        if id(value) in self.assets or id(value) in self.origins:
            return True
        if isinstance(value, (type, enum.Enum, tuple)):  # A script's steps hold such things.
            kind = value if isinstance(value, type) else type(value)
            if kind in self.kinds:
                return True
        if id(value) not in known and (inside := held_by(value)):
            known[id(value)] = value, False
            known[id(value)] = value, any(self.reaches(each, known) for each in inside)
        return id(value) in known and known[id(value)][1]


def held_by(value: Any) -> list[Any]:
    """The members of a container, or what an asset is made of."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, (list, tuple, set, frozenset)):
        return list(value)
    if isinstance(value, Immutable) and not isinstance(value, (Clip, Channel)):
        with suppress(AttributeError):  # A font keeps no arguments.
            return list(assets.saved_arguments(value).values())
    return []


def check_revisable(world: World, blueprint: Any) -> None:
    """Refuse an edit that only a new process can take."""
    old = world._parts.blueprint
    for what, before, after in (
        ("features", list(old.added), list(blueprint.added)),
        ("features' natives", old.natives, blueprint.natives),
        ("number of players", old.players, blueprint.players),
    ):
        if before != after:
            raise StateError(
                f"The edit changes the game's {what}, which are set up as it is launched. Close "
                "the game and run it again, or undo the edit."
            )


def adopt_systems(world: World, blueprint: Any, handlers: dict[str, Any]) -> Undo:
    """Run another blueprint's systems. Each keeps its place among events, and its attributes."""
    parts, schedule = world._parts, world._parts.schedule
    before = parts.blueprint, parts.states.stages, dict(vars(schedule))
    kept, turns = schedule._processors, list(schedule.every)
    cursors: dict[str, list[int]] = {}
    for turn in turns:
        cursors.setdefault(turn.name, []).append(turn.cursor)
    fresh = Schedule(blueprint, parts.esper)
    for turn in fresh.every:
        turn.cursor = cursors[turn.name].pop(0) if cursors.get(turn.name) else parts.events.count
    if fresh._processors.keys() - kept.keys():
        parts.esper.handlers.inherit(handlers, fresh.copies)
    fresh.copies.clear()
    fresh.restore({name: kept.get(name, each) for name, each in fresh._processors.items()})

    def use(blueprint: Any, stages: Any, attributes: dict[str, Any]) -> None:
        parts.blueprint, parts.states.stages = blueprint, stages
        vars(schedule).update(attributes)  # Other parts hold this very object.
        schedule.restore(schedule._processors)
        if all(name in stages for name in parts.states.stack):
            parts.states.restore(parts.states.stack)

    use(blueprint, blueprint.states, vars(fresh))
    return lambda: use(*before)


def processors_of(world: World) -> dict[str, Any]:
    return world._parts.schedule._processors


def adopt_controls(world: World, actions: Actions | None, settings: type[Settings]) -> Undo:
    """Take other actions or settings. What the player has chosen stays, where it still fits."""
    keys = world.input
    before = keys._bindings.defaults, type(world._settings)
    chosen = keys._preferences.since(Preferences(), keys._fields)

    def use(actions: Actions | None, settings: type[Settings]) -> None:
        if actions != keys._bindings.defaults:
            keys.release_all()  # A key may now drive another action.
        object.__setattr__(world._settings, "__class__", settings)
        keys._fields, keys._preferences = fields_of(settings), Preferences()
        keys._use(Bindings(actions))
        for event in chosen:
            with suppress(Error):
                keys._feed(event)

    use(actions, settings)
    return lambda: use(*before)


def adopt_transients(world: World, revision: Revision) -> Undo:
    """No document holds such a resource, so it is given its new class, and any new defaults."""
    resources = world._parts.resources.by_type
    moved = [kind for kind in resources if issubclass(kind, Transient) and kind in revision.kinds]

    def move(old: type, new: type) -> None:
        resources[old].__class__ = new
        resources[new] = resources.pop(old)
        for each in dataclasses.fields(new) if dataclasses.is_dataclass(new) else ():
            if callable(each.default_factory) and not hasattr(resources[new], each.name):
                setattr(resources[new], each.name, each.default_factory())

    def undo() -> None:
        for kind in moved:
            move(revision.kinds[kind], kind)

    for kind in moved:
        move(kind, revision.kinds[kind])
    return undo


def kinds_held(world: World) -> Iterator[type]:
    """The classes of its components and resources."""
    yield from world._parts.esper.index
    yield from world._parts.resources.by_type


def carry_over(snapshot: Snapshot, world: World, revision: Revision) -> None:
    """Put a snapshot of any world into this one, revised. If it raises, the world is as it was."""
    saving, blueprint = world._saving(), world._parts.blueprint
    folders = blueprint.folder, blueprint.folder, blueprint.readers
    old_files = assets.Files(*folders)
    old_files._origins = revision.origins
    document = saving._describe(snapshot, _Reviser(snapshot, blueprint.types, old_files, revision))
    decoder = _Receiver(document, blueprint.types, saving._engine_objects())
    decoder.files, decoder.renames = assets.Files(*folders), blueprint.patches.renames
    with saving._all_or_nothing():
        saving._rebuild(document, decoder)


@dataclass
class _Earlier:
    """The origin of a snapshot from before an edit. `restore` calls it."""

    store: object
    since: Revision

    def __call__(self, snapshot: Snapshot, world: World) -> None:
        carry_over(snapshot, world, self.since)


def outdate(snapshots: list[Snapshot], world: World, revision: Revision) -> None:
    """Have those that are of this world revised if they are restored, as at a game's checkpoint."""
    store = world._entities.store
    later: dict[int, tuple[object, _Earlier]] = {id(store): (store, _Earlier(store, revision))}
    for snapshot in snapshots:
        origin = snapshot._origin
        if isinstance(origin, _Earlier) and origin.store is store and id(origin) not in later:
            later[id(origin)] = origin, _Earlier(store, origin.since.then(revision))
        if id(origin) in later:
            snapshot._origin = later[id(origin)][1]


def empty_like(world: World, hz: float) -> World:
    """A world of the same game and seed, before `setup`."""
    parts = world._parts
    return World(seed=parts.chance.seed, hz=hz, blueprint=parts.blueprint)


def start_again(world: World, hz: float, handlers: dict[str, Any]) -> None:
    """Empty the world and run `setup`. What is held down stays held."""
    held = world.input._capture()
    carry_over(empty_like(world, hz).snapshot(), world, Revision())
    world.input._resume(held)
    world._run_setup(handlers)


class _Reviser(Writer):
    def __init__(
        self, snapshot: Snapshot, types: Any, files: assets.Files, revision: Revision
    ) -> None:
        super().__init__(snapshot._objects, types, files)
        self._revision = revision
        self._known: dict[int, tuple[object, bool]] = {}

    def kind(self, kind: type, place: Place) -> Any:
        return self._revision.kinds.get(kind, kind)

    def asset(self, asset: Any, place: Place) -> Any:
        revision = self._revision
        if id(asset) in revision.origins:
            return super().asset(asset, place)
        if id(asset) in revision.assets:
            return {"itself": revision.assets[id(asset)][1]}
        if revision.reaches(asset, self._known):
            return super().asset(asset, place)
        return {"itself": asset}

    def other(self, value: Any, place: Place) -> Any:
        return {"itself": value}


class _Receiver(Decoder):
    def kind(self, name: str | type) -> Any:
        return super().kind(name) if isinstance(name, str) else name
