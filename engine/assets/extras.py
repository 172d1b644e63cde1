"""`Extras`: the custom properties that a file gives a node, a mesh, a material or a scene."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NoReturn

import numpy as np

from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.value import Value

_DEEPEST = 32
"""Levels of nesting. Saves and checksums recurse, several calls to a level."""


def _refuse_change(extras: object, *_: object, **__: object) -> NoReturn:
    raise BadTypeError(
        "Extras are read-only, since all instances of a model share them. Change a copy, such as "
        "dict(extras) or list(extras[name])."
    )


class ExtrasList(Value, list[Any]):
    """A list among extras. It is immutable, and so can be hashed and shared."""

    members: tuple[Any, ...]

    def __init__(self, members: Iterable[Any] = ()) -> None:
        """The members are frozen already: `as_extras` does that."""
        self._freeze(members=tuple(members))
        list.__init__(self, self.members)

    def __hash__(self) -> int:  # type: ignore[override]
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return ExtrasList, (self.members,)

    __eq__, __repr__ = list.__eq__, list.__repr__
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_change
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse_change


class Extras(Value, dict[str, Any]):
    """A dict that is immutable at every depth. Being a true dict, it can be given to `json`."""

    pairs: tuple[tuple[str, Any], ...]

    def __init__(self, pairs: Iterable[tuple[str, Any]] = ()) -> None:
        """The values are frozen already: `as_extras` does that."""
        dict.__init__(self, pairs)
        self._freeze(pairs=tuple(self.items()))
        self.__dict__["_hash"] = hash(frozenset(self.pairs))  # Equal dicts may differ in order.

    def __hash__(self) -> int:  # type: ignore[override]
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Extras, (self.pairs,)

    __eq__, __repr__ = dict.__eq__, dict.__repr__
    __setitem__ = __delitem__ = __ior__ = _refuse_change
    clear = pop = popitem = setdefault = update = _refuse_change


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
