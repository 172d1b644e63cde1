"""Finding a character's joints by name, and the poses that they rest in."""

from collections import deque
from collections.abc import Iterable

from stepframe.components.animator import Animator
from stepframe.components.model_instance import ModelInstance
from stepframe.components.transform import Transform
from stepframe.engine.animation.library import library_of
from stepframe.engine.errors import NotFoundError, suggest
from stepframe.engine.kernels.keyframes import POSITION, ROTATION, SCALE
from stepframe.engine.world.world import World
from stepframe.systems.animation.targets import find_names

Rest = tuple[tuple[float, ...], ...]
"""A position, a rotation and a scale."""


def ancestors(world: World, entity: int) -> list[int]:
    """The entity, and then all those above it."""
    found = [entity]
    while parent := world.parent(found[-1]):
        found.append(parent)
    return found


class Skeleton:
    """The joints below a character. `what` is the component that asks, for errors."""

    def __init__(self, world: World, owner: int, what: str) -> None:
        self._world, self._owner = world, owner
        self.what = f"The {what} on {world.label(owner)}"
        self.root = self._nearest_rig()
        """The entity of its model or its animator, or else the owner."""
        self.instance: ModelInstance | None = world.components(self.root).get(ModelInstance)

    def _nearest_rig(self) -> int:
        waiting = deque([self._owner])
        while waiting:
            entity = waiting.popleft()
            record = self._world.components(entity)
            if ModelInstance in record or Animator in record:
                return entity
            waiting += self._world.children(entity)
        return self._owner

    def find(self, joints: Iterable[str | int]) -> list[int]:
        """The entity of each. A model's own nodes come before other entities of their names."""
        joints = list(joints)
        names = {joint for joint in joints if isinstance(joint, str)}
        found = {name: node for name in names if (node := self._node_named(name))}
        if len(found) < len(names):
            found |= find_names(self._world, self._owner, names - found.keys())
        return [self._checked(joint, found) for joint in joints]

    def _node_named(self, name: str) -> int:
        """Exporters often give a mesh the name of its joint, so a skin's joint wins."""
        if self.instance is None:
            return 0
        model, entities = self.instance.model, self.instance.nodes
        nodes = [node for node in model._named.get(name, ()) if self._world.exists(entities[node])]
        if len(nodes) > 1:
            skinned = {joint for node in model.nodes if node.skin for joint in node.skin.joints}
            nodes = [node for node in nodes if node in skinned] or nodes
        return entities[nodes[0]] if nodes else 0

    def _checked(self, joint: str | int, found: dict[str, int]) -> int:
        world = self._world
        if not isinstance(joint, str):
            if world.exists(joint) and self._owner in ancestors(world, joint):
                return joint
            raise NotFoundError(f"{self.what} names entity {joint}, which is not below it.")
        if joint not in found:
            raise NotFoundError(
                f"{self.what} names {joint!r}, but nothing below it has that name. "
                f"{suggest(joint, self._names(), 60)}"
            )
        return found[joint]

    def _names(self) -> list[str]:
        below = [self._owner]
        for entity in below:  # The list grows meanwhile.
            below += self._world.children(entity)
        nodes = self.instance.model.nodes if self.instance else ()
        names = [*(node.name for node in nodes), *map(self._world.name, below[1:])]
        return list(dict.fromkeys(filter(None, names)))

    def rests_down_to(self, joint: int) -> tuple[Rest, ...]:
        """The rest poses from just below `root` down to a joint."""
        path = ancestors(self._world, joint)
        top = self.root if self.root in path else self._owner
        return tuple(map(self._rest, reversed(path[: path.index(top)]))) if top in path else ()

    def _rest(self, entity: int) -> Rest:
        """As its model has it, or as it was before a clip moved it, or else as it is."""
        if self.instance is not None and entity in self.instance.nodes:
            node = library_of(self.instance.model).outline.nodes[self.instance.nodes.index(entity)]
            return tuple(node.position), tuple(node.rotation), tuple(node.scale)
        poses, row = self._world.storage.columns(Transform), self._world.storage.row(entity)
        now = (poses[name][row].tolist() for name in ("position", "rotation", "scale"))
        rest = dict(zip((POSITION, ROTATION, SCALE), now, strict=True))
        if (animator := self._world.components(self.root).get(Animator)) is not None:
            targets, rests = animator._targets[1::2].tolist(), animator._rests
            properties = animator._repertoire.library.baked.keys.properties
            for target, path, at, width in properties.tolist() if entity in targets else ():
                if at < len(rests) and targets[target] == entity and path in rest and rests[at]:
                    rest[path] = rests[at + 1 : at + 1 + width].tolist()
        return tuple(map(tuple, rest.values()))
