"""`SpawnedNodes`: what the engine knows of `ModelInstance`, to find nodes' names and extras."""

from functools import cached_property

from stepframe.engine.assets.model import Model
from stepframe.engine.value import Value


class SpawnedNodes(Value):
    model: Model
    nodes: tuple[int, ...]

    @cached_property
    def _first(self) -> int:
        """The lowest of its entities, or 0. No other instance's ids lie among them."""
        return min(filter(None, self.nodes), default=0)

    @cached_property
    def _node_of(self) -> dict[int, int]:
        """By entity, the index of its node."""
        return {entity: node for node, entity in enumerate(self.nodes) if entity}
