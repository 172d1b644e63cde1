"""`ModelInstance`: which entity each of a model's nodes became."""

from typing import Any, Self

from stepframe.engine import checks
from stepframe.engine.animation.library import library_of
from stepframe.engine.animation.outline import Outline
from stepframe.engine.arrays import Floats, frozen
from stepframe.engine.assets.model import Model
from stepframe.engine.assets.spawned import SpawnedNodes
from stepframe.engine.errors import NotFoundError, suggest


class ModelInstance(SpawnedNodes):
    """`spawn_model` puts one on the root that it returns."""

    model: Model
    nodes: tuple[int, ...]
    """The entity of each node, by its index in the file. 0 for a node outside the scene."""
    _saved_outline: Outline | None = None
    """If it was loaded: its model's nodes as they were when the save was written."""
    _had_clips = True

    def __init__(self, model: Model, nodes: tuple[int, ...]) -> None:
        self._freeze(model=model, nodes=nodes)

    def find(self, name: str) -> int:
        """The entity of the first node with this name."""
        for node in self.model._named.get(name, ()) if isinstance(name, str) else ():
            if self.nodes[node]:
                return self.nodes[node]
        pairs = zip(self.model.nodes, self.nodes, strict=True)
        hint = suggest(name, (node.name for node, entity in pairs if entity and node.name), 60)
        raise NotFoundError(f"{self.model.path.name} has no node named {name!r}. {hint}")

    def _skin_of(self, node: int) -> tuple[tuple[int, ...], Floats] | None:
        """The entities of a node's joints, and their inverse bind matrices.

        A joint that is newer than the save has no entity. It moves as one with the nearest joint
        above it that has one, or else with the first that has.
        """
        skin = self.model.nodes[node].skin
        if skin is None:
            return None
        entities = tuple(self.nodes[joint] for joint in skin.joints)
        if all(entities):
            return entities, skin.inverse_bind
        stand_in = {joint: place for place, joint in enumerate(skin.joints) if self.nodes[joint]}
        if not stand_in:
            return None
        outline = library_of(self.model).outline
        first = min(stand_in.values())
        for each in outline.depths:
            stand_in.setdefault(each, stand_in.get(outline.parents.get(each, -1), first))
        places = [stand_in[joint] for joint in skin.joints]
        return tuple(entities[place] for place in places), frozen(skin.inverse_bind[places])

    def _node_now(self, saved: int) -> int | None:
        """The present index of a saved node. None if it has gone, or this was not loaded."""
        if self._saved_outline is None:
            return None
        return self._saved_outline.places_in(library_of(self.model).outline).get(saved)

    def _saved_arguments(self) -> dict[str, Any]:
        outline = library_of(self.model).outline
        return self._fields | {"outline": outline, "had_clips": bool(self.model.clips)}

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        """The model may have been exported again. A node that is new in it has no entity."""
        model = checks.instance(arguments["model"], Model, "ModelInstance.model")
        entities = [checks.integer(each, "A node's entity", 0) for each in arguments["nodes"]]
        nodes = [0] * len(model.nodes)
        if "outline" not in arguments:  # Format 1 has only indices.
            return cls(model, (*entities, *nodes)[: len(nodes)])
        outline = checks.instance(arguments["outline"], Outline, "An outline")
        for old, new in outline.places_in(library_of(model).outline).items():
            nodes[new] = entities[old]
        made = cls(model, tuple(nodes))
        made.__dict__.update(_saved_outline=outline, _had_clips=arguments["had_clips"])
        return made
