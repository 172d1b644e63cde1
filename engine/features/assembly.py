"""From a game's own systems and its features to the `Blueprint` that its worlds are made from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import esper

from stepframe.engine.assets.loading import MODEL_SUFFIXES, Reader
from stepframe.engine.errors import BadValueError
from stepframe.engine.features.feature import LISTS, Feature
from stepframe.engine.features.ordering import Entry, in_order
from stepframe.engine.features.state import State
from stepframe.engine.features.systems import System, slot_for
from stepframe.engine.input.settings import Settings
from stepframe.engine.snapshot.names import ENGINE_PREFIX, Registry
from stepframe.engine.snapshot.patches import Patches, Renames, Upgrade
from stepframe.engine.world.blueprint import NEWER, Added, Blueprint, Slot, Stage


class Own(NamedTuple):
    """What a game declares itself, checked."""

    setup: System | None = None
    lists: Mapping[str, Sequence[System]] = dict.fromkeys(LISTS, ())
    states: Sequence[State] = ()
    types: Sequence[type] = ()
    renamed: Mapping[str, str] | None = None
    save_version: int = 1
    upgrade: Upgrade | None = None
    folder: Path = Path()
    players: int | None = None
    title: str = ""
    settings: type[Settings] = Settings


class Assembly:
    """`features` are the game's, each after those that it needs."""

    def __init__(self, own: Own, built_in: Sequence[Feature], features: Sequence[Feature]) -> None:
        self._own, self._built_in, self._added = own, built_in, features
        self._every = *built_in, *features
        self._step, self._frame = in_order(built_in, features)

    def blueprint(self) -> Blueprint:
        own, types, renames = self._own, Registry(), Renames()
        self._declare_names(types, renames)
        own_setup = [] if own.setup is None else [slot_for(own.setup)]
        return Blueprint(
            features=self._every,
            setup=[*self._hooks("setup", self._every), *own_setup],
            after_setup=self._hooks("after_setup", self._every),
            after_load=self._hooks("after_load", self._built_in),
            added={
                each.name: Added(
                    self._hook("setup", each), self._hook("after_load", each), each.types
                )
                for each in self._added
            },
            step=[slot for entry in self._step for slot in self._slots(entry)],
            frame=[slot for entry in self._frame for slot in self._slots(entry)],
            states={state.name: _stage(state) for state in own.states},
            types=types,
            natives=self._natives(),
            readers=readers_of(self._every),
            folder=own.folder,
            patches=Patches(renames, own.save_version, own.upgrade),
            players=own.players,
            title=own.title,
            settings=own.settings,
        )

    def table(self) -> str:
        """The order of a step and of a frame, a line for each system."""
        rows: list[tuple[str, str, str]] = []
        for title, entries in (("Each step", self._step), ("Each frame", self._frame)):
            rows.append((title, "", ""))
            for entry in entries:
                owner = entry.feature.name if entry.feature else entry.list_name
                for slot in self._slots(entry):
                    rows.append((f"  {owner}", slot.name.rpartition(".")[2], _notes(slot)))
        first, second = (max(len(row[column]) for row in rows) for column in (0, 1))
        return "\n".join(f"{a:{first}}  {b:{second}}  {c}".rstrip() for a, b, c in rows)

    def _prefix(self, feature: Feature) -> str:
        """Of its systems' and natives' names in saves. The built-in ones were saved without any."""
        return "" if feature in self._built_in else f"{feature.name}."

    def _slots(self, entry: Entry) -> list[Slot]:
        if entry.feature is None or entry.scheduled is None:
            slots = [slot_for(system) for system in self._own.lists[entry.list_name]]
            for state in self._own.states:
                systems = getattr(state, entry.list_name)
                slots += (slot_for(each)._replace(state=state.name) for each in systems)
            return slots
        scheduled = entry.scheduled
        name = entry.feature.name
        prefix = f"{name}." if name.startswith(NEWER) else self._prefix(entry.feature)
        slot = slot_for(scheduled.system, prefix)
        return [slot._replace(freezes=scheduled.freezes, uses=frozenset(scheduled.uses))]

    def _hook(self, name: str, feature: Feature) -> Slot | None:
        hook = getattr(feature, name)
        return None if hook is None else slot_for(hook, self._prefix(feature))

    def _hooks(self, name: str, features: Sequence[Feature]) -> list[Slot]:
        return [slot for each in features if (slot := self._hook(name, each)) is not None]

    def _declare_names(self, types: Registry, renames: Renames) -> None:
        """A processor's class needs no listing."""
        own = self._own
        of_features: dict[str, tuple[str, type]] = {}
        for feature in self._every:
            prefix, declarer = self._prefix(feature), f"the feature {feature.name!r}"
            systems = (each.system for name in LISTS for each in getattr(feature, name))
            kinds = [*feature.types, *_processor_types(systems)]
            for kind in kinds:
                name = (prefix or ENGINE_PREFIX) + kind.__qualname__
                types.declare(kind, name, declarer)
            known = {
                k.__qualname__: (prefix + k.__qualname__, k) for k in (*kinds, *feature.natives)
            }
            renames.add(feature.renamed, known, owner=f"The renamed of {declarer}", prefix=prefix)
            of_features |= {saved: (saved, kind) for saved, kind in known.values() if prefix}
        for kind in own.types:
            types.declare(kind, kind.__qualname__, "Game's types")
        lists = [*own.lists.values(), *(getattr(s, name) for s in own.states for name in LISTS)]
        processors = _processor_types(system for systems in lists for system in systems)
        for kind in processors:
            if not types.is_taken(kind.__qualname__):
                types.declare(kind, kind.__qualname__, "Game's systems")
        known = {kind.__qualname__: (kind.__qualname__, kind) for kind in (*own.types, *processors)}
        states = [state.name for state in own.states]
        renames.add(own.renamed, of_features | known, states, owner="Game's renamed")

    def _natives(self) -> dict[type, tuple[str, str | None]]:
        natives: dict[type, tuple[str, str | None]] = {}
        for feature in self._every:
            prefix = self._prefix(feature)
            for kind in dict.fromkeys(feature.natives):
                if kind in natives:
                    raise BadValueError(
                        f"The feature {feature.name!r} lists the native {natives[kind][0]}, which "
                        "is another feature's. Put that feature in its needs instead."
                    )
                entry = prefix + kind.__qualname__, feature.name if prefix else None
                if entry in natives.values():
                    raise BadValueError(
                        f"The feature {feature.name!r} has two natives named {kind.__qualname__}, "
                        "which save files could not tell apart. Rename one."
                    )
                natives[kind] = entry
        for system in (*self._step, *self._frame):
            for kind in system.scheduled.uses if system.scheduled else ():
                if kind in natives:
                    raise BadValueError(
                        f"The system {system} uses the native {kind.__name__}, and so would never "
                        "run. List only types of components and resources in uses."
                    )
        return natives


def readers_of(features: Iterable[Feature]) -> dict[str, Reader]:
    """By suffix."""
    readers: dict[str, Reader] = {}
    for feature in dict.fromkeys(features):
        for suffix, read in feature.readers.items():
            if suffix in readers or suffix in MODEL_SUFFIXES:
                other = f"the feature {readers[suffix].feature!r}" if suffix in readers else None
                raise BadValueError(
                    f"The feature {feature.name!r} reads {suffix} files, and so does "
                    f"{other or 'Stepframe itself'}. Leave one reader out."
                )
            readers[suffix] = Reader(feature.name, read)
    return readers


def _processor_types(systems: Iterable[System]) -> list[type]:
    return [type(system) for system in systems if isinstance(system, esper.Processor)]


def _stage(state: State) -> Stage:
    def slot(system: Callable[..., object] | None) -> Slot | None:
        return None if system is None else slot_for(system)._replace(state=state.name)

    return Stage(slot(state.enter), slot(state.exit), state.frozen, state.modal, state.hides_below)


def _notes(slot: Slot) -> str:
    notes = [f"in the state {slot.state!r}"] if slot.state is not None else []
    notes += ["freezes"] if slot.freezes else []
    if slot.uses:
        notes.append(f"uses {', '.join(sorted(kind.__name__ for kind in slot.uses))}")
    return "; ".join(notes)
