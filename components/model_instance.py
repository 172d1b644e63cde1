"""`ModelInstance`: which entity each of a model's nodes became."""

from stepframe.engine.assets.model import Model
from stepframe.engine.errors import NotFoundError, suggest
from stepframe.engine.value import Value


class ModelInstance(Value):
    """`spawn_model` puts one on the root that it returns."""

    model: Model
    nodes: tuple[int, ...]
    """The entity of each node, by its index in the file. 0 for a node outside the scene."""

    def __init__(self, model: Model, nodes: tuple[int, ...]) -> None:
        self._freeze(model=model, nodes=nodes)

    def find(self, name: str) -> int:
        """The entity of the first node with this name."""
        pairs = zip(self.model.nodes, self.nodes, strict=True)
        named = [(node.name, entity) for node, entity in pairs if entity and node.name]
        for each, entity in named:
            if each == name:
                return entity
        hint = suggest(name, (each for each, _ in named), 60)
        raise NotFoundError(f"{self.model.path.name} has no node named {name!r}. {hint}")
