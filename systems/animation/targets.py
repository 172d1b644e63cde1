"""Finding the entities that an animator's clips move, and the values that they rest at."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from stepframe.components.animator import Animator
from stepframe.components.model_instance import ModelInstance
from stepframe.components.renderable import Morph
from stepframe.components.transform import Transform
from stepframe.engine.animation.library import Library
from stepframe.engine.animation.outline import Target
from stepframe.engine.assets.clip import PATHS
from stepframe.engine.errors import BadValueError, NotFoundError
from stepframe.engine.kernels.keyframes import PLACE
from stepframe.engine.world.world import World

Search = Iterator[dict[str, int] | None]
"""Yields None after each entity that it looks at, and at last the entities by name."""


def bind_targets(world: World, entity: int, library: Library) -> None:
    """Find the entities of the targets that are new to an animator, and note their rest values."""
    animator = world.get(entity, Animator)
    baked = library.baked
    bound_count = len(animator._targets) // 2  # Each target is a slot and an entity.
    new = baked.targets[bound_count:]
    named = find_names(world, entity, {each for each in new if isinstance(each, str)})
    found = [_find_target(world, entity, target, named) for target in new]
    pairs = [(world.storage.slot_of.get(each, 0), each) for each in found]
    targets = np.append(animator._targets, np.array(pairs, np.int64))
    entities = targets[1::2]

    properties = baked.keys.properties
    first_new = properties[:, PLACE].searchsorted(len(animator._rests))
    rests: list[float] = []
    for number, path, _, width in properties[first_new:].tolist():
        target = baked.targets[number]
        rests.append(0)  # The property's header: no clip has driven it yet.
        if isinstance(target, int):
            rests += getattr(library.outline.nodes[target], PATHS[path])
        else:
            rests += _present_value(world, entities.item(number), PATHS[path], width)
    animator._targets = targets
    animator._rests = np.append(animator._rests, rests)


def _find_target(world: World, entity: int, target: Target, named: dict[str, int]) -> int:
    if target is None:
        return entity
    if isinstance(target, int):
        nodes = world.get(entity, ModelInstance).nodes
        if target >= len(nodes):
            raise BadValueError(
                f"The Animator on {world.describe(entity)} is another model's. Keep the one that "
                "spawn_model made."
            )
        return nodes[target]
    if target not in named:
        raise NotFoundError(
            f"A clip of the Animator on {world.describe(entity)} moves {target!r}, but nothing "
            f"below it has that name. Spawn it with name={target!r} and that parent."
        )
    return named[target]


def find_names(world: World, root: int, names: set[str]) -> dict[str, int]:
    """The oldest entity of each name in a subtree.

    Climbing is slow in a crowd that shares names, and descending is slow in a whole level. So the
    two searches take turns, and the first to finish wins.
    """
    turns = zip(_by_climbing(world, root, names), _by_descending(world, root, names), strict=False)
    return next(found for found in chain.from_iterable(turns) if found is not None)


def _by_climbing(world: World, root: int, names: set[str]) -> Search:
    found = {}
    for name in names:
        for candidate in world.storage.named(name):
            above = candidate
            while above and above != root:
                above = world.parent(above) or 0
                yield None
            if above:
                found[name] = candidate
                break
    yield found


def _by_descending(world: World, root: int, names: set[str]) -> Search:
    found: dict[str, int] = {}
    waiting = [[root]]
    while waiting:
        for entity in waiting.pop():
            if (name := world.storage.given_name(entity)) in names:
                found[name] = min(entity, found.get(name, entity))
            waiting.append(world.children(entity))
            yield None
    yield found


def _present_value(world: World, entity: int, path: str, width: int) -> list[float]:
    value = getattr(world.get(entity, Morph if path == "weights" else Transform), path)
    if len(value) != width:
        raise BadValueError(
            f"A clip has {width} morph weights for {world.describe(entity)}, whose Morph has "
            f"{len(value)}. Give one for each morph target."
        )
    return list(value.tolist())
