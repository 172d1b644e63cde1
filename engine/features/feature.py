"""`Feature`: all that one capability adds to a game, declared in one place."""

import argparse
import re
from collections.abc import Callable, Container, Iterable, Mapping
from pathlib import Path
from typing import Any

from stepframe.engine import checks
from stepframe.engine.assets.model import Model
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.features import native
from stepframe.engine.features.systems import System, check_function, check_system
from stepframe.engine.snapshot.derived import check_saved_type
from stepframe.engine.world.blueprint import NEWER
from stepframe.engine.world.world import World

LISTS = "fixed", "late", "frame"
"""A game's own lists of systems."""
_RESERVED = (*LISTS, "sf", "py")


def _listed(given: Any, what: str) -> tuple[Any, ...]:
    if not checks.is_iterable(given) or isinstance(given, (str, set, frozenset, Mapping)):
        raise BadTypeError(f"{what} must be a list, not {describe(given)}.")
    return tuple(given)


def _classes(given: Any, what: str) -> tuple[type, ...]:
    return tuple(checks.instance(each, type, f"Each of {what}") for each in _listed(given, what))


def _saved_types(given: Any, what: str) -> tuple[type, ...]:
    return tuple(check_saved_type(each, f"Each of {what}") for each in _listed(given, what))


def _names(given: Any, what: str) -> tuple[str, ...]:
    """A feature stands for its name."""
    if given is None:
        return ()
    is_several = checks.is_iterable(given) and not isinstance(given, str)
    named = _listed(given, what) if is_several else (given,)
    for each in named:
        if not isinstance(each, (str, Feature)):
            raise BadTypeError(
                f"{what} takes features, their names, 'fixed', 'late' or 'frame', not "
                f"{describe(each)}."
            )
    return tuple(each if isinstance(each, str) else each.name for each in named)


class Scheduled:
    """A feature's system, with its place in the order and the times when it stands still.

    `before` and `after` each give one or a list of: features, their names, or the game's own
    "fixed", "late" or "frame". With `freezes` it does not run while `world.frozen`. With `uses` it
    runs only while the world has a component or a resource of one of those types.
    """

    def __init__(
        self,
        system: System,
        *,
        before: "Feature | str | Iterable[Feature | str] | None" = None,
        after: "Feature | str | Iterable[Feature | str] | None" = None,
        freezes: bool = False,
        uses: Iterable[type] = (),
    ) -> None:
        check_system(system, "Scheduled")
        self.system = system
        self.before = _names(before, "Scheduled's before")
        self.after = _names(after, "Scheduled's after")
        self.freezes = checks.flag(freezes, "Scheduled's freezes")
        self.uses = _classes(uses, "Scheduled's uses")


class Feature:
    """Systems, types and hooks that a game takes on as one: `Game(features=[...])`.

    It holds no state, so any number of games can share it.

    `setup` runs before the game's own, and `after_setup` after it. `fixed`, `late` and `frame` are
    systems, bare or `Scheduled`. `types`, `renamed`, `natives` and `after_load` say what it saves.
    `draw` adds to each camera's picture, `readers` read model formats, and `flags`, `launch` and
    `panel` are its tools. It `needs` other features. docs/extending.md has an example of each.
    """

    def __init__(
        self,
        name: str,
        *,
        setup: Callable[[World], object] | None = None,
        fixed: Iterable[System | Scheduled] = (),
        late: Iterable[System | Scheduled] = (),
        frame: Iterable[System | Scheduled] = (),
        types: Iterable[type | Callable[..., object]] = (),
        natives: Iterable[type] = (),
        needs: Iterable["Feature | str"] = (),
        renamed: Mapping[str, str] | None = None,
        after_setup: Callable[[World], object] | None = None,
        after_load: Callable[[World], object] | None = None,
        draw: Callable[[World, Any], object] | None = None,
        readers: Mapping[str, Callable[[Path], Model]] | None = None,
        flags: Callable[[argparse.ArgumentParser], object] | None = None,
        launch: Callable[[World, argparse.Namespace], object] | None = None,
        panel: Callable[[World], Mapping[str, object]] | None = None,
    ) -> None:
        self.name = _checked_name(name)
        self.fixed = self._scheduled(fixed, "fixed")
        self.late = self._scheduled(late, "late")
        self.frame = self._scheduled(frame, "frame")
        self.types = _saved_types(types, self._its("types"))
        self.natives = tuple(map(self._native, _classes(natives, self._its("natives"))))
        self.needs = tuple(map(self._need, _listed(needs, self._its("needs"))))
        self.renamed = renamed
        self.readers = self._readers({} if readers is None else readers)
        self.setup = self._hook(setup, "setup", "the world")
        self.after_setup = self._hook(after_setup, "after_setup", "the world")
        self.after_load = self._hook(after_load, "after_load", "the world")
        self.draw = self._hook(draw, "draw", "the world", "a Drawing")
        self.flags = self._hook(flags, "flags", "an argparse parser")
        self.launch = self._hook(launch, "launch", "the world", "the parsed flags")
        self.panel = self._hook(panel, "panel", "the world")

    def __repr__(self) -> str:
        return f"<Feature {self.name!r}>"

    def _its(self, part: str) -> str:
        return f"The {part} of the feature {self.name!r}"

    def _scheduled(self, given: Any, part: str) -> tuple[Scheduled, ...]:
        listed = _listed(given, self._its(part))
        for each in listed:
            if not isinstance(each, Scheduled):
                check_system(each, self._its(part))
        return tuple(each if isinstance(each, Scheduled) else Scheduled(each) for each in listed)

    def _hook(self, given: Any, part: str, *arguments: str) -> Callable[..., Any] | None:
        return None if given is None else check_function(given, self._its(part), *arguments)

    def _native(self, kind: type) -> type:
        # `format` may be set in `__init__`, so only an instance can show whether it is there.
        if missing := [name for name in native.MEMBERS[1:] if not hasattr(kind, name)]:
            raise BadTypeError(
                f"{self._its('natives')} has {kind.__name__}, which lacks {missing[0]}. A native "
                f"has {', '.join(native.MEMBERS)}: see sf.Native."
            )
        return check_function(kind, f"{self._its('natives')} has {kind.__name__}, but it")

    def _need(self, given: Any) -> "Feature | str":
        if not isinstance(given, (Feature, str)):
            raise BadTypeError(
                f"{self._its('needs')} must be features or their names, not {describe(given)}."
            )
        return given

    def _readers(self, given: Any) -> dict[str, Callable[[Path], Model]]:
        what = self._its("readers")
        if not isinstance(given, Mapping):
            raise BadTypeError(f"{what} must be a dict such as {{'.ply': read_ply}}.")
        for suffix in given:
            if not isinstance(suffix, str) or not re.fullmatch(r"\.\w+", suffix):
                raise BadValueError(f"{what} has {describe(suffix)}. Give a suffix such as '.ply'.")
        return {
            suffix.lower(): check_function(read, what, "the file's path")
            for suffix, read in given.items()
        }


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w -]*", checks.instance(name, str, "A Feature's name")):
        raise BadValueError(
            f"The feature {name!r} needs another name: letters, digits, '_', '-' and spaces."
        )
    if name in _RESERVED or name.startswith(NEWER):
        raise BadValueError(f"The feature {name!r} needs another name, since that is the engine's.")
    return name


def newer_built_in(name: str, **arguments: Any) -> Feature:
    """The feature `sf-NAME`. A game that has no feature NAME of its own may call it that."""
    feature = Feature(name, **arguments)
    feature.name = NEWER + name
    return feature


def full_name(name: str, known: Container[str]) -> str:
    return NEWER + name if name not in known and NEWER + name in known else name


def with_needs(given: Iterable[Feature], present: Iterable[Feature] = ()) -> list[Feature]:
    """Those `given` and all that they need, each after its needs, less those `present`."""
    known = {feature.name: feature for feature in present}
    own = set(known)
    waiting = list(given)
    for feature in waiting:  # It grows meanwhile.
        if feature.name not in known:
            known[feature.name] = feature
            waiting += (each for each in feature.needs if isinstance(each, Feature))
        elif known[feature.name] is not feature:
            other = "a built-in one" if feature.name in own else "another of this game's"
            raise BadValueError(f"The feature {feature.name!r} has the name of {other}. Rename it.")
    ordered: dict[str, Feature] = {}

    def add(feature: Feature, path: tuple[str, ...]) -> None:
        if feature.name in path:
            cycle = " needs ".join(map(repr, (*path[path.index(feature.name) :], feature.name)))
            raise BadValueError(f"The feature {cycle}, which is a cycle. Drop one of those needs.")
        if feature.name in ordered or feature.name in own:
            return
        for need in feature.needs:
            name = full_name(need, known) if isinstance(need, str) else need.name
            if name not in known:
                raise BadValueError(
                    f"The feature {feature.name!r} needs {name!r}, which this game lacks. Add that "
                    "to Game(features=...)."
                )
            add(known[name], (*path, feature.name))
        ordered[feature.name] = feature

    for feature in waiting:
        add(feature, ())
    return list(ordered.values())
