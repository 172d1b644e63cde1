"""The names that classes go by in files. A name is only ever looked up here, never imported."""

import collections
import random
import sys
import types
from collections.abc import Iterable
from typing import Any

import numpy as np

from stepframe.engine.errors import AssetError, BadValueError
from stepframe.engine.snapshot.shapes import TEXTS

_STANDARD: tuple[type, ...] = (
    *(object, bool, int, float, str, list, dict, set, tuple, frozenset, bytearray, *TEXTS),
    *(collections.deque, collections.defaultdict, collections.OrderedDict, collections.Counter),
    *(types.SimpleNamespace, random.Random, np.ndarray, np.random.Generator),
)
_HOMES = tuple(
    f"stepframe.{home}"
    for home in (
        "components.", "engine.assets.", "engine.animation.", "engine.maths.", "engine.input.",
        "engine.render.",
    )
)  # fmt: skip
"""The engine's modules whose classes may be part of simulation state."""


def name_of(kind: type) -> str:
    """Leaves the module out, so that a game is the same whether it is run or imported."""
    if kind in _STANDARD:
        return f"py.{kind.__name__}"
    is_ours = kind.__module__.startswith("stepframe.") and ".demos." not in kind.__module__
    return f"sf.{kind.__qualname__}" if is_ours else kind.__qualname__


def check_distinct_names(kinds: Iterable[type]) -> None:
    seen: dict[str, type] = {}
    for kind in kinds:
        if seen.setdefault(name_of(kind), kind) is not kind:
            raise BadValueError(
                f"Game's types has two classes named {kind.__qualname__}, which save files could "
                "not tell apart. Rename one."
            )


class Registry:
    """The classes that one game's files may hold."""

    def __init__(self, own: Iterable[type]) -> None:
        ours = [
            kind
            for home, module in list(sys.modules.items())
            if home.startswith(_HOMES)
            for kind in vars(module).values()
            if isinstance(kind, type) and kind.__module__ == home and _is_data(kind)
        ]
        self._kinds = {name_of(kind): kind for kind in (*_STANDARD, *ours, *own)}

    def __contains__(self, kind: type) -> bool:
        return self._kinds.get(name_of(kind)) is kind

    def find(self, name: str) -> Any:
        if name not in self._kinds:
            raise AssetError(
                f"it holds a {name}, which this game does not know. Add that to Game(types=...), "
                "or open the file with the game that wrote it."
            )
        return self._kinds[name]


def _is_data(kind: type) -> bool:
    """Components, events, values and vectors, but not the readers and planners beside them."""
    bases = {base.__name__ for base in kind.__mro__}
    is_record = hasattr(kind, "__dataclass_fields__") or issubclass(kind, tuple)
    return is_record or not bases.isdisjoint({"ColumnComponent", "Immutable", "ndarray", "Enum"})
