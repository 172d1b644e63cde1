"""`Extras`: the custom properties that a file gives a node, a mesh, a material or a scene."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.value import Value

_DEEPEST = 32
"""Levels of nesting. Saves and checksums recurse, several calls to a level."""


class ExtrasList(tuple[Any, ...]):
    """A list among extras. It is a tuple that also equals the list that the file has."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, (list, tuple)) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class Extras(Value, Mapping[str, Any]):
    """A mapping that is immutable at every depth. It equals a dict with the same content."""

    pairs: tuple[tuple[str, Any], ...]

    def __init__(self, pairs: Iterable[tuple[str, Any]] = ()) -> None:
        """The values are frozen already: `as_extras` does that."""
        self._freeze(pairs=tuple(pairs))

    @cached_property
    def _values(self) -> dict[str, Any]:
        return dict(self.pairs)

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self.pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self._values == dict(other)

    def __hash__(self) -> int:
        return hash(frozenset(self.pairs))

    def __repr__(self) -> str:
        return repr(self._values)


NO_EXTRAS = Extras()


def as_extras(given: object, what: str) -> Extras:
    """An immutable copy of a mapping of the values that JSON has."""
    if not isinstance(given, Mapping):
        raise BadTypeError(f"{what} must be a dict, not {describe(given)}.")
    extras: Extras = _frozen(given, what, _DEEPEST)
    return extras or NO_EXTRAS


def _frozen(value: Any, what: str, depth: int) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        value = value.tolist()
    if value is None or type(value) in (str, int, float, bool, Extras):
        return value
    if not depth:
        raise BadValueError(f"{what} are nested more than {_DEEPEST} deep. Flatten them.")
    if isinstance(value, (list, tuple)):
        return ExtrasList([_frozen(each, what, depth - 1) for each in value])
    if isinstance(value, Mapping) and all(type(name) is str for name in value):
        return Extras([(name, _frozen(each, what, depth - 1)) for name, each in value.items()])
    raise BadTypeError(
        f"{what} hold {describe(value)}. Give only numbers, strings, True, False, None, lists, "
        "and dicts whose keys are strings."
    )


class HasExtras:
    """For a frozen dataclass. Empty extras are left to the class's default, so that a node with
    none has the saved form and the checksum that it had before there were extras.
    """

    _extras_fields: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        self._check_saved(vars(self))

    def _check_saved(self, fields: dict[str, Any]) -> None:
        """Freeze the extras among `fields`, and take out the empty. A load calls it too."""
        for name in self._extras_fields:
            if (given := fields.pop(name)) is not NO_EXTRAS:
                extras = as_extras(given, f"A {type(self).__name__}'s {name}")
                fields.update({name: extras} if extras else {})
