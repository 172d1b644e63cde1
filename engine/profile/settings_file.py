"""settings.toml: the settings and keys that a player has changed, in a form that they can edit.

A default is a comment, so that a new version of the game can change it.
"""

import math
import os
import tomllib
from collections.abc import Iterator
from dataclasses import asdict, fields
from itertools import count
from pathlib import Path
from typing import Any

from stepframe.engine.assets.paths import one_line
from stepframe.engine.assets.reading import decode_text
from stepframe.engine.errors import AssetError, BadValueError, Error, describe, warn
from stepframe.engine.features.watcher import Watcher
from stepframe.engine.input.events import Event
from stepframe.engine.input.keys import Axis2
from stepframe.engine.input.preferences import plain_keys
from stepframe.engine.profile.shelves import make_folder
from stepframe.engine.snapshot.files import replacing
from stepframe.engine.world.world import World

Table = dict[str, Any]

_KEYS = "keys"
_WAYS = tuple(each.name for each in fields(Axis2))
_BETWEEN_WRITES = 1.0
"""Seconds of frames. A slider that is being dragged changes its setting in every one."""
_DEEPEST = 32
"""Levels of arrays and tables."""
_HEAD = """\
# A line that begins with # shows a default. To change that setting, remove the #.
# The game reads this file as it starts. When it writes it again, it keeps no other comments.
"""


class SettingsFile(Watcher):
    """No fault of the file or the disk stops the game: each is a warning."""

    def __init__(self, world: World, path: Path) -> None:
        self._input, self._path = world.input, path
        self._table: Table = {}
        """The file as it was last seen, with whatever the game could not use."""
        self._kept = self._input._preferences
        self._unwritten: dict[Event, Event] = {}
        """By kind and name: changes that a write failed to keep, for the next to try again."""
        self._since_write = math.inf

    def read(self) -> None:
        """Take the file's values. Each that cannot be used keeps its default."""
        try:
            self._refresh()
        except AssetError as error:
            warn(f"{error} The game starts with its default settings.")
        keys = self._table.get(_KEYS, {})
        wanted = [("setting", name, value) for name, value in self._table.items() if name != _KEYS]
        for kind, name, value in [*wanted, *(("bind", *pair) for pair in keys.items())]:
            try:
                self._input._feed((kind, name, _read_keys(value) if kind == "bind" else value))
            except Error as error:
                warn(one_line(f"{self._path}: the line for {describe(name)} is ignored. {error}"))

    def ignore_changes(self) -> None:
        """Those so far are for this run only."""
        self._kept = self._input._preferences

    def before_frame(self, world: World, seconds: float) -> None:
        self._since_write += seconds
        if self._input._preferences is not self._kept and self._since_write >= _BETWEEN_WRITES:
            self.write_changes()

    def write_changes(self) -> None:
        """What a person or another run has meanwhile written to other lines stays."""
        changes = self._input._preferences.since(self._kept, self._input._fields)
        self._unwritten |= {each[:2]: each for each in changes if each[0] in ("setting", "bind")}
        self._since_write = 0.0
        self.ignore_changes()
        if not self._unwritten and os.path.lexists(self._path):
            return
        try:
            self._refresh()
            for event in self._unwritten.values():
                self._note(event)
            make_folder(self._path.parent)
            with replacing(self._path) as file:
                file.write("\n".join(self._lines()).encode())
            self._unwritten.clear()
        except AssetError as error:
            warn(f"The settings are not saved. {error}")

    def _refresh(self) -> None:
        """A damaged file is moved aside. One that cannot be read is not written over either."""
        try:
            if not os.path.isfile(self._path):
                return
            try:
                table = tomllib.loads(decode_text(self._path.read_bytes()))
                if not isinstance(table.get(_KEYS, {}), dict):
                    raise ValueError(f"{_KEYS} is not a table")
                _check_writable(table)
                self._table = table
            except (ValueError, RecursionError) as error:
                self._move_aside(error)
        except OSError as error:
            raise AssetError(
                f"{self._path} cannot be read or moved ({error.strerror}). Check its permissions."
            ) from None

    def _move_aside(self, reason: Exception) -> None:
        names = (self._path.with_name(f"settings.damaged-{number}.toml") for number in count(1))
        aside = next(name for name in names if not os.path.lexists(name))
        self._path.rename(aside)
        warn(
            one_line(
                f"{self._path} is damaged: {reason}. It is now {aside.name}, and the game does "
                "not use it. To have its settings back, mend it and give it its old name."
            )
        )

    def _note(self, event: Event) -> None:
        kind, name, value = event
        table = self._table if kind == "setting" else self._table.setdefault(_KEYS, {})
        if value is None or (kind == "setting" and value == self._input._default(name)):
            table.pop(name, None)
        else:
            table[name] = value if kind == "setting" else _written_keys(value)

    def _lines(self) -> Iterator[str]:
        settings, actions = self._input._fields, self._input._bindings.defaults
        yield _HEAD
        for name, field in settings.items():
            line = _line(name, self._table, self._input._default(name))
            yield f"{line}  # {one_line(field.allowed())}"
        for name in self._table:
            if name not in settings and name != _KEYS:
                yield _line(name, self._table, None)
        keys = self._table.get(_KEYS, {})
        yield f"\n[{_KEYS}]"
        for name in dict.fromkeys([*actions, *keys]):
            yield _line(name, keys, _written_keys(plain_keys(actions.get(name, ()))))
        yield ""


def _check_writable(value: Any, depth: int = 0) -> None:
    """Python reads some TOML that it cannot write again, or show in a warning."""
    if depth > _DEEPEST:
        raise ValueError("a value is nested too deeply")
    if isinstance(value, (dict, list)):
        for each in value.values() if isinstance(value, dict) else value:
            _check_writable(each, depth + 1)
    else:
        str(value)  # It raises for an integer of thousands of digits.


def _line(name: str, table: Table, default: Any) -> str:
    import tomlkit  # Most runs write nothing.

    holder = tomlkit.array()  # Within an array, a table is written on one line.
    holder.append(table.get(name, default))
    line = f"{tomlkit.key(name).as_string()} = {holder.as_string()[1:-1]}"
    return line if name in table else f"# {line}"


def _written_keys(keys: tuple[Any, ...]) -> list[Any]:
    return [each if isinstance(each, str) else asdict(Axis2(*each)) for each in keys]


def _read_keys(value: Any) -> list[Any]:
    """As a "bind" event has them. One key needs no list."""
    listed = value if isinstance(value, list) else [value]
    for each in listed:
        if isinstance(each, dict) and each.keys() != set(_WAYS):
            raise BadValueError(f"A direction has the four keys {', '.join(_WAYS)}.")
    return [[each[way] for way in _WAYS] if isinstance(each, dict) else each for each in listed]
