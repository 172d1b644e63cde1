"""Which state owns what, for a built-in feature that runs a game's code on behalf of entities."""

from typing import Any

from stepframe.engine.arrays import Ints


def owners_of(world: Any) -> Ints:
    """By row: the depth of the state that owns the entity, from 1, or else 0. Only for reading."""
    owners: Ints = world._parts.entities.store.owner
    return owners


def spawn_for(world: Any, depth: int) -> None:
    """Until the running system returns, the state at this depth owns what is spawned."""
    world._parts.phase.owner = depth
