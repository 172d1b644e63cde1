"""Which classes and assets the world must exchange, now that some constants have other values."""

from collections.abc import Iterator
from typing import Any

from stepframe.engine.assets.model import Model
from stepframe.engine.value import Immutable
from stepframe.engine.world.revising import Revision, held_by
from stepframe.watching.patching import inner_classes
from stepframe.watching.program import Program


def note_replacements(values: list[tuple[Any, Any]], program: Program, revision: Revision) -> None:
    """`values` has the old and the new value of each constant.

    What the program still has under any name is not replaced. When `ENEMY = Goblin` has become
    `ENEMY = Troll`, the goblins stay goblins.
    """
    pairs = [pair for old, new in values for pair in _pairs(old, new)]
    kept = _reachable(program) if pairs else set()
    for old, new in pairs:
        if id(old) in kept:
            continue
        if isinstance(old, type):
            revision.kinds[old] = new
        elif "_is_stock" not in vars(old):  # Every `Mesh.cube()` of a game is the same object.
            revision.assets[id(old)] = old, new


def _pairs(old: Any, new: Any) -> Iterator[tuple[Any, Any]]:
    """The classes and assets that stand in the same places of two values."""
    if old is new:
        return
    if isinstance(old, type) and isinstance(new, type):
        if old.__module__.partition(".")[0] not in ("stepframe", "builtins"):
            yield old, new
            yield from _pairs(inner_classes(old), inner_classes(new))
    elif type(old) is not type(new):
        return
    elif isinstance(old, (Immutable, Model)):
        yield old, new
    elif isinstance(old, dict):
        for key in old.keys() & new.keys():
            yield from _pairs(old[key], new[key])
    elif isinstance(old, (list, tuple)) and len(old) == len(new):
        for each, other in zip(old, new, strict=True):
            yield from _pairs(each, other)


def _reachable(program: Program) -> set[int]:
    """The ids of the globals, and of the assets in them.

    A class counts only if it has a name, since a registry may go on listing an old one.
    """
    found = [value for module in program.modules for value in module.names.values()]
    seen = set(map(id, found))
    for value in found:
        for each in held_by(value):
            if id(each) not in seen and isinstance(each, (Immutable, Model, dict, list, tuple)):
                seen.add(id(each))
                found.append(each)
    return seen
