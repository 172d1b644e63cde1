"""The names that classes go by in files. A name is only ever looked up here, never imported."""

import collections
import random
import types
from typing import Any

import numpy as np

from stepframe.engine.errors import AssetError, BadValueError
from stepframe.engine.maths.chance import PortableGenerator
from stepframe.engine.snapshot.shapes import TEXTS

_STANDARD = {
    kind: f"py.{kind.__name__}"
    for kind in (
        *(object, bool, int, float, str, list, dict, set, tuple, frozenset, bytearray, *TEXTS),
        *(collections.deque, collections.defaultdict, collections.OrderedDict, collections.Counter),
        *(types.SimpleNamespace, random.Random, np.ndarray, np.random.Generator),
        PortableGenerator,
    )
}
ENGINE_PREFIX = "sf."


class Registry:
    """The classes that one game's files may hold, each under the name that was declared for it.

    No name has a module in it, so a class can move, and a game can be run or imported.
    """

    def __init__(self) -> None:
        self._names: dict[type, str] = dict(_STANDARD)
        self._kinds = {name: kind for kind, name in _STANDARD.items()}
        self._declarers: dict[str, str] = {}

    def declare(self, kind: type, name: str, declarer: str) -> None:
        """`declarer` is for errors. A class that is declared twice is saved by its first name."""
        if self._kinds.setdefault(name, kind) is not kind:
            first = self._declarers.get(name, "Stepframe")
            who = f"{first} has" if first == declarer else f"{first} and {declarer} have"
            what = "classes" if isinstance(kind, type) else "functions"
            raise BadValueError(
                f"{who[0].upper()}{who[1:]} two {what} named {name}, which save files could not "
                "tell apart. Rename one."
            )
        self._declarers.setdefault(name, declarer)
        self._names.setdefault(kind, name)

    def __contains__(self, kind: Any) -> bool:
        return kind in self._names

    def is_taken(self, name: str) -> bool:
        return name in self._kinds

    def name_of(self, kind: Any) -> str:
        """Any class has a name in a checksum, though only a declared one can be saved."""
        return self._names.get(kind) or label_of(kind)

    def find(self, name: str) -> Any:
        # Stepframe 0.1.0 took a column component that a game made with `type()` for its own.
        for each in (name, name.removeprefix(ENGINE_PREFIX)):
            if each in self._kinds:
                return self._kinds[each]
        raise AssetError(
            f"it holds a {name}, which this game does not know. Add that to Game(types=...), "
            "or give its new name in Game(renamed=...). For a feature's class, use the Feature's."
        )


def label_of(kind: type) -> str:
    """What stands for a class in a checksum where no game has declared a name for it."""
    if kind in _STANDARD:
        return _STANDARD[kind]
    package, _, rest = kind.__module__.partition(".")
    is_ours = package == "stepframe" and not rest.startswith("demos.")
    return ENGINE_PREFIX * is_ours + kind.__qualname__
