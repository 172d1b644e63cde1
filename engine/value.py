"""A base for immutable objects that compare by value and can be shared."""

from itertools import count
from typing import Any, NoReturn, Self
from weakref import WeakValueDictionary

from stepframe.engine.errors import Error

made_assets: WeakValueDictionary[int, Any] = WeakValueDictionary()
"""The living assets that equal only themselves, oldest first. Assets belong to no world, and a
load gives a game back the mesh that it holds in a constant, not a copy."""
_serials = count()


def note_made(asset: object) -> None:
    made_assets[next(_serials)] = asset


def living_assets() -> list[tuple[int, Any]]:
    """The items of `made_assets`. To loop over that would fail if a loading thread added one."""
    references: list[Any] = made_assets.valuerefs()
    return [(each.key, asset) for each in references if (asset := each()) is not None]


def next_serial() -> int:
    """Every asset that is made from now on has a greater key in `made_assets`."""
    return next(_serials)


class FrozenError(Error, AttributeError):
    """An assignment to an immutable object."""


class Immutable:
    """Refuses assignment, and so stands for its own copy. Subclasses fill `__dict__` once."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        kind = type(self).__name__
        raise FrozenError(f"A {kind} is immutable. Make a new {kind} with the {name} you want.")

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Value(Immutable):
    """Equal to another of its class with equal fields. The fields are `__init__`'s arguments."""

    _fields: dict[str, Any]
    _hash: int

    def _freeze(self, **fields: Any) -> None:
        self.__dict__.update(fields, _fields=fields, _hash=hash(tuple(fields.values())))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """For pickle. Strings and assets have other hashes in another process."""
        self.__dict__.update(state)
        self._freeze(**state["_fields"])

    def replace(self, **changes: Any) -> Self:
        """A new one with some arguments changed."""
        return type(self)(**self._fields | changes)

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and self._fields == other._fields)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._fields.items())
        return f"{type(self).__name__}({fields})"
