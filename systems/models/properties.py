"""Turning the custom properties of a level's nodes into components. It changes no world."""

import enum
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Any

from stepframe.engine import checks
from stepframe.engine.animation.library import library_of
from stepframe.engine.assets.model import Model
from stepframe.engine.errors import (
    AssetError,
    BadTypeError,
    BadValueError,
    Error,
    NotFoundError,
    describe,
    suggest,
)
from stepframe.systems.models.conversion import Converter, Maker, is_pointer

Properties = Mapping[str, Maker] | Iterable[Maker]

_ALWAYS_IGNORED = "_*", "targetNames"
"""What Blender hides from its user, and the names of a mesh's shape keys."""
_ALONE = ""
"""Among a property's fields: the value that it was given with no field's name."""


def makers_of(given: Properties) -> dict[str, Maker]:
    """By the name of the property."""
    what = "spawn_level's properties"
    if isinstance(given, (str, type)) or not checks.is_iterable(given):
        raise BadTypeError(f"{what} must be a list of classes, or a dict, not {describe(given)}.")
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [(getattr(each, "__name__", ""), each) for each in given]
    makers: dict[str, Maker] = {}
    for name, maker in pairs:
        if not callable(maker):
            raise BadTypeError(f"{what} must be classes or functions, not {describe(maker)}.")
        if not isinstance(name, str) or name in ("", "<lambda>"):
            raise BadTypeError(f"{what} need a name for {describe(maker)}. Give {{'name': it}}.")
        if makers.setdefault(name, maker) is not maker:
            raise BadValueError(f"{what} have two that are named {name}. Name them in a dict.")
    return makers


@contextmanager
def blamed_on(model: Model, node: int, name: str = "") -> Iterator[None]:
    """Whatever is raised inside becomes an error that names the file, the node and the property."""
    try:
        yield
    except Exception as error:  # The game's own classes and functions run inside.
        label = repr(model.nodes[node].name) if model.nodes[node].name else f"number {node}"
        parent = library_of(model).outline.parents.get(node)
        if parent is not None and len(model._named.get(model.nodes[node].name, ())) != 1:
            label += f" under {model.nodes[parent].name!r}"
        place = f"the node {label}" + (f", property {name!r}" if name else "")
        is_ours = isinstance(error, Error)
        reason = error if is_ours else f"{type(error).__name__}: {error}"
        raise AssetError(f"{model.path}: {place}: {reason}") from (None if is_ours else error)


class PropertyReader:
    """For one spawn. `entities` has what each node will become, or 0 outside the scene."""

    def __init__(
        self, model: Model, entities: tuple[int, ...], makers: dict[str, Maker], ignore: list[str]
    ) -> None:
        self._model, self._entities, self._makers = model, entities, makers
        self._ignore = *_ALWAYS_IGNORED, *ignore
        self._parents = library_of(model).outline.parents
        self._converter = Converter(self._entity_named)
        self._first_below: dict[str, dict[int | None, int]] = {}
        """By a name, then by a node or None for all: the first entity of that name within it."""
        self._node = 0
        for maker in makers.values():
            self._converter.fields(maker)

    def read(self, node: int, *sources: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
        """Each component, with the name of its property. A later source overrides an earlier."""
        self._node = node
        for name, fields in self._gather(sources).items():
            with blamed_on(self._model, node, name):
                made = self._make(name, fields)
            several = made if type(made) in (tuple, list) else (made,)
            yield from ((name, each) for each in several if each is not None)

    def _gather(self, sources: Iterable[Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
        """Each property's fields, from `Door = {"key": ...}`, `Door.key = ...` or `Door = ...`."""
        found: dict[str, dict[str, Any]] = {}
        for source in sources:
            for key in sorted(source, key=lambda each: each not in self._makers):  # Dotted last.
                name, _, field = (key, "", "") if key in self._makers else key.partition(".")
                if name not in self._makers:
                    self._refuse_unless_ignored(key)
                    continue
                value, fields = source[key], found.setdefault(name, {})
                if field:
                    fields[field] = value
                elif isinstance(value, Mapping) and not is_pointer(value):
                    fields.update(value)
                elif value not in ("", None):
                    known = self._converter.fields(self._makers[name]).hints
                    fields[next(iter(known), _ALONE)] = value
        return found

    def _make(self, name: str, fields: dict[str, Any]) -> Any:
        maker = self._makers[name]
        if isinstance(maker, enum.EnumType):
            return self._converter.convert(next(iter(fields.values()), ""), maker, name)
        if _ALONE in fields and not self._converter.convert(fields.pop(_ALONE), bool, name):
            return None  # A class with no fields is switched on or off.
        return self._converter.make(maker, fields, name)

    def _refuse_unless_ignored(self, key: str) -> None:
        if not any(fnmatchcase(key, pattern) for pattern in self._ignore):
            hint = suggest(key.partition(".")[0], self._makers, 40)
            with blamed_on(self._model, self._node, key):
                raise NotFoundError(
                    f"The game has no such property. {hint} Correct it, add it to spawn_level's "
                    f"properties, or give ignore=[{key!r}]."
                )

    def _entity_named(self, name: str) -> int:
        """Of the nodes with that name, the nearest in the tree to the one that is being read.

        Every instance of a Blender collection has the same names, and links within itself.
        """
        if name not in self._first_below:
            self._first_below[name] = firsts = {}
            for node in filter(self._entities.__getitem__, self._model._named.get(name, ())):
                for above in self._up_from(node):
                    if above in firsts:
                        break
                    firsts[above] = self._entities[node]
        for above in self._up_from(self._node):
            if above in self._first_below[name]:
                return self._first_below[name][above]
        named = self._model._named.items()
        known = (each for each, nodes in named if any(self._entities[node] for node in nodes))
        raise NotFoundError(f"No node is named {name!r}. {suggest(name, known)}")

    def _up_from(self, node: int | None) -> Iterator[int | None]:
        while node is not None:
            yield node
            node = self._parents.get(node)
        yield None
