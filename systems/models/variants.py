"""Material variants: the named sets of materials that one model can wear."""

from typing import SupportsIndex

from stepframe.components.model_instance import ModelInstance
from stepframe.components.renderable import Renderable
from stepframe.engine import checks
from stepframe.engine.assets.model import Model
from stepframe.engine.errors import NotFoundError, suggest
from stepframe.engine.world.world import World


def set_variant(world: World, root: SupportsIndex, variant: str | None) -> None:
    """Give a spawned model the materials of one of `model.variants`, or with None its usual ones.

    `root` is what `spawn_model` returned. A part that is the same in every variant is left alone,
    and so is one whose mesh the game has replaced.
    """
    instance = checks.instance(world, World, "world").get(root, ModelInstance)
    checked_variant(instance.model, variant)
    node_entities = set(instance.nodes)
    for node, entity in zip(instance.model.nodes, instance.nodes, strict=True):
        varying = {
            each.mesh: each.material_in(variant)
            for each in node.primitives
            if any(material != each.material for _, material in each.variants)
        }
        if not (varying and entity and world.exists(entity)):
            continue
        below = (child for child in world.children(entity) if child not in node_entities)
        for holder in (entity, *below):
            look = world.get(holder, Renderable) if world.has(holder, Renderable) else None
            if look is not None and varying.get(look.mesh, look.material) != look.material:
                world.add(holder, look.replace(material=varying[look.mesh]))


def checked_variant(model: Model, variant: str | None) -> str | None:
    if variant is not None and checks.instance(variant, str, "variant") not in model.variants:
        hint = suggest(variant, model.variants) if model.variants else "It has no variants."
        raise NotFoundError(f"{model.path.name} has no variant named {variant!r}. {hint}")
    return variant
