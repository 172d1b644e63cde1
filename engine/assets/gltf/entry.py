"""Typed access to a glTF file's JSON. Nothing in the reader touches a value unchecked.

A property that is null counts as absent. With no default, an absent property is an error.
"""

import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from stepframe.engine.assets.reading import EXPORT_AGAIN
from stepframe.engine.errors import AssetError

T = TypeVar("T")

LARGEST = 1e30  # Leaves room below the largest float32.


class Entry:
    """A JSON object, which prints as its place in the file: `meshes[2].primitives[0]`."""

    __slots__ = ("_data", "_place")

    def __init__(self, data: object, place: str = "") -> None:
        if not isinstance(data, dict):
            shown = reprlib.repr(data)
            raise AssetError(f"{place or 'the JSON'} is {shown}, not an object. {EXPORT_AGAIN}")
        self._data: dict[str, Any] = data
        self._place = place

    def __str__(self) -> str:
        return self._place

    def __contains__(self, key: str) -> bool:
        return self._data.get(key) is not None

    def names(self) -> list[str]:
        return [key for key in self._data if key in self]

    def at(self, key: str) -> str:
        return f"{self._place}.{key}" if self._place else key

    def fault(self, problem: str) -> AssetError:
        return AssetError(f"{self} {problem}. {EXPORT_AGAIN}")

    def wrong(self, key: str, wanted: str) -> AssetError:
        found = reprlib.repr(self._data[key]) if key in self else "missing"
        return AssetError(f"{self.at(key)} is {found}, but must be {wanted}. {EXPORT_AGAIN}")

    def _get(self, key: str, default: object) -> Any:
        value = self._data.get(key)
        return default if value is None else value

    def child(self, key: str) -> "Entry":
        """An object, which is empty if absent."""
        return Entry(self._get(key, {}), self.at(key))

    def extension(self, name: str) -> "Entry | None":
        if "extensions" not in self._data:
            return None
        extensions = self.child("extensions")
        return extensions.child(name) if name in extensions else None

    def raw_extras(self) -> object:
        return self._data.get("extras")

    def _list(self, key: str) -> list[Any]:
        value = self._get(key, [])
        if not isinstance(value, list):
            raise self.wrong(key, "a list")
        return value

    def children(self, key: str) -> list["Entry"]:
        place = self.at(key)
        return [Entry(item, f"{place}[{index}]") for index, item in enumerate(self._list(key))]

    def integer(self, key: str, default: int | None = None, low: int = 0) -> int:
        value = _whole(self._get(key, default))
        if value is None or not low <= value < 2**53:
            raise self.wrong(key, f"a whole number from {low} up")
        return value

    def index(self, key: str, table: Sequence[object], name: str) -> int:
        """An index into `table`, which the file calls `name`."""
        value = _whole(self._data.get(key))
        if value is None or not 0 <= value < len(table):
            raise self.wrong(key, f"an index into {name}, of which there are {len(table)}")
        return value

    def indices(self, key: str, table: Sequence[object], name: str) -> tuple[int, ...]:
        found = []
        for position, item in enumerate(self._list(key)):
            value = _whole(item)
            if value is None or not 0 <= value < len(table):
                raise AssetError(
                    f"{self.at(key)}[{position}] is {reprlib.repr(item)}, but must be an index "
                    f"into {name}, of which there are {len(table)}. {EXPORT_AGAIN}"
                )
            found.append(value)
        return tuple(found)

    def number(self, key: str, default: float | None = None) -> float:
        value = self._get(key, default)
        if not _is_number(value):
            raise self.wrong(key, f"a number within {LARGEST:g} of zero")
        return float(value)

    def numbers(self, key: str, default: tuple[float, ...] = ()) -> tuple[float, ...]:
        """As many numbers as `default` has, or any number of them if it has none."""
        if key not in self:
            return default
        values = self._list(key)
        if (default and len(values) != len(default)) or not all(map(_is_number, values)):
            raise self.wrong(key, f"{len(default) or 'all'} numbers within {LARGEST:g} of zero")
        return tuple(map(float, values))

    def flag(self, key: str) -> bool:
        value = self._get(key, False)
        if value not in (False, True):
            raise self.wrong(key, "true or false")
        return bool(value)

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            raise self.wrong(key, "a string")
        return value

    def texts(self, key: str) -> list[str]:
        values = self._list(key)
        if not all(isinstance(value, str) for value in values):
            raise self.wrong(key, "a list of strings")
        return values

    def choice(self, key: str, options: Mapping[Any, T], default: int | str | None = None) -> T:
        """What `options` gives for the property's value."""
        try:
            return options[self._get(key, default)]
        except (KeyError, TypeError):
            raise self.wrong(key, f"one of {', '.join(map(str, options))}") from None


def _whole(value: object) -> int | None:
    if type(value) is int:
        return value
    return int(value) if isinstance(value, float) and value.is_integer() else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and -LARGEST <= value <= LARGEST


def clamp(value: float, low: float = 0.0, high: float = 1.0) -> float:
    """Exporters write factors such as 1.0000001, and what they mean is clear."""
    return min(max(value, low), high)
