"""Fitting the entities of a loaded save to a model that has been exported again.

A save holds a shared mesh or material once, so every node that shared it gets the same one back,
even if the new export gives those nodes different ones. A save also lacks any primitives and morph
targets that are new. Both are put right here.
"""

import numpy as np

from stepframe.components.model_instance import ModelInstance
from stepframe.components.renderable import Morph, Renderable, Skin
from stepframe.components.transform import Transform
from stepframe.engine.assets.model import Node
from stepframe.engine.snapshot.parts import Found, LoadedModels, shape_of
from stepframe.engine.world.world import World
from stepframe.systems.models.node_colliders import refit_colliders


def refit_models(world: World) -> None:
    """Refit every instance. An instance of a model that has not changed is left as it is."""
    parts = world.cached(LoadedModels).parts
    for _, instance in world.query(ModelInstance):
        model = instance.model
        if model not in parts:
            continue
        node_entities = set(instance.nodes)
        for index, found in parts[model].found.items():
            entity = instance.nodes[index]
            if world.exists(entity):
                below = [each for each in world.children(entity) if each not in node_entities]
                _refit_node(world, entity, below, model.nodes[index], found)
    refit_colliders(world)


def _refit_node(
    world: World, entity: int, below: list[int], node: Node, found: list[Found]
) -> None:
    """Update the entities that draw a node's primitives, and spawn any that are new.

    A node with one primitive has it on `entity`. One with several has them on the children `below`.
    """
    holders = [entity] if found[0].use.primitives == 1 else [entity, *below]
    kept: dict[int, int] = {}  # By primitive, the entity that draws it.
    for holder in (each for each in holders if world.has(each, Renderable)):
        look = world.get(holder, Renderable)
        own = [each for each in found if each.given is look.mesh and each.primitive not in kept]
        if own:
            kept[own[0].primitive] = holder
            fitted = _refitted(look, node, own[0], found)
            is_reshaped = own[0].use.shape not in (None, shape_of(fitted.mesh))
            if is_reshaped or fitted != look:
                world.remove(holder, Renderable)  # It may not fit the weights that are still there.
                _fit_weights(world, entity, node)
                world.add(holder, fitted)
    if len(kept) == found[0].use.primitives:
        first = next(iter(kept.values()))
        skin = [world.get(first, Skin)] if world.has(first, Skin) else []
        for index, each in enumerate(node.primitives):
            if index not in kept:
                world.spawn(Transform(), Renderable(each.mesh, each.material), *skin, parent=entity)


def _refitted(look: Renderable, node: Node, own: Found, found: list[Found]) -> Renderable:
    """`look` with the new export's mesh and material. A material that the game chose stays."""
    primitive = node.primitives[own.primitive]
    of_the_file = [each for each in found if each.use == own.use and each.given == look.material]
    material = primitive.material_in(of_the_file[0].variant) if of_the_file else look.material
    return look.replace(mesh=primitive.mesh, material=material)


def _fit_weights(world: World, entity: int, node: Node) -> None:
    """Morph targets have no names, so the new ones are taken to be the last."""
    saved = world.get(entity, Morph).weights if world.has(entity, Morph) else None
    if saved is None or not node.weights or len(saved) == len(node.weights):
        return
    weights = np.concatenate([saved, node.weights[len(saved) :]])[: len(node.weights)]
    world.add(entity, Morph(weights))
