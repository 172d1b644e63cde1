"""What a machine has put in its local menus, such as a typed password. No other machine gets it.

The HUD's components are above this package, so they are known by two class attributes:
`_is_local_root`, and `_secrets`, the fields that never travel, each with what goes in its place.
"""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from stepframe.engine.world.loop import active_worlds

Fields = dict[str, Any]
Address = tuple[str | int | type, ...]
"""The same for one component in two worlds of a game: a name or an id, places, and its type."""

_common: dict[int, tuple[weakref.ref[Any], Fields]] = {}
"""By a component's id: what its fields were before this machine alone changed them."""


def note_change(component: object, name: str, before: object) -> None:
    """What a step, `setup` or a state's `enter` writes is the same for every machine."""
    key = id(component)
    if active_worlds and ((phase := active_worlds[-1]._parts.phase).in_step or phase.is_midway):
        if key in _common:
            _common[key][1].pop(name, None)
        return
    if key not in _common:
        forget = _common.pop
        _common[key] = weakref.ref(component, lambda _: forget(key)), {}
    _common[key][1].setdefault(name, before)


@contextmanager
def own_fields_withheld(world: Any) -> Iterator[None]:
    """Meanwhile, local menus hold what they would if nobody had touched them."""
    held = [(vars(part), dict(vars(part)), _stand_ins(part)) for _, part in _local_parts(world)]
    try:
        for fields, _, stand_ins in held:
            fields.update(stand_ins)
        yield
    finally:
        for fields, own, _ in held:
            fields.update(own)


@contextmanager
def own_fields_kept(world: Any) -> Iterator[None]:
    """Around the load of another machine's world, for the local menus that both worlds have."""
    own = {
        address: {name: getattr(part, name) for name in _stand_ins(part)}
        for address, part in _local_parts(world)
    }
    yield
    for address, part in _local_parts(world):
        for name, value in own.get(address, {}).items():
            setattr(part, name, value)


def _stand_ins(part: Any) -> Fields:
    changed = _common[id(part)][1] if id(part) in _common else {}
    secrets: Fields = part._secrets
    return changed | secrets


def _local_parts(world: Any) -> Iterator[tuple[Address, Any]]:
    world._parts.entities.sync()
    kinds = [kind for kind in world._parts.esper.index if hasattr(kind, "_is_local_root")]
    waiting: list[tuple[int, Address]] = [
        (root, (root,)) for kind in kinds for root, _ in world.query(kind)
    ]
    while waiting:
        entity, address = waiting.pop()
        address = address if (name := world.storage.given_name(entity)) is None else (name,)
        for kind, part in world.components(entity).items():
            if hasattr(kind, "_secrets"):
                yield (*address, kind), part
        waiting += [(child, (*address, n)) for n, child in enumerate(world.children(entity))]
