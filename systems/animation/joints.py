"""Finding a character's joints by name, and the poses that they rest in."""

from collections import deque
from collections.abc import Iterable, Iterator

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
    """The joints below a character. `what` names the component that asks, for errors."""

    def __init__(self, world: World, owner: int, what: str) -> None:
        self._world, self._owner, self.what = world, owner, what

    @classmethod
    def of(cls, world: World, owner: int, kind: type) -> "Skeleton":
        return cls(world, owner, f"The {kind.__name__} on {world.label(owner)}")

    def find(self, joints: Iterable[str | int]) -> list[int]:
        """The entity of each. A model's own nodes come before other entities of their names."""
        joints = list(joints)
        names = {joint for joint in joints if isinstance(joint, str)}
        found: dict[str, int] = {}
        for entity in self._top_down():
            if len(found) == len(names):
                break
            if (instance := self._world.components(entity).get(ModelInstance)) is not None:
                nodes = ((name, self._node_named(instance, name)) for name in names - found.keys())
                found |= {name: node for name, node in nodes if node}
        if len(found) < len(names):
            found |= find_names(self._world, self._owner, names - found.keys())
        return [self._checked(joint, found) for joint in joints]

    def is_of_a_model(self, joint: int) -> bool:
        return self._world.has(self._path_to(joint)[0], ModelInstance)

    def rests_down_to(self, joint: int) -> tuple[Rest, ...]:
        """The rest poses from just below the root of a joint's rig down to that joint."""
        root, *path = self._path_to(joint)
        record = self._world.components(root)
        return tuple(
            self._rest(each, record.get(ModelInstance), record.get(Animator)) for each in path
        )

    def _path_to(self, joint: int) -> list[int]:
        """It starts at the nearest model or animator above the joint, or else at the owner."""
        path = [joint]
        while path[-1] != self._owner and (parent := self._world.parent(path[-1])):
            path.append(parent)
            if self._world.has(parent, ModelInstance) or self._world.has(parent, Animator):
                break
        return path[::-1]

    def _top_down(self) -> Iterator[int]:
        waiting = deque([self._owner])
        while waiting:
            yield (entity := waiting.popleft())
            waiting += self._world.children(entity)

    def _node_named(self, instance: ModelInstance, name: str) -> int:
        """Exporters often give a mesh the name of its joint, so a skin's joint wins."""
        model, entities = instance.model, instance.nodes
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
            names = dict.fromkeys(filter(None, map(world.name, self._top_down())))
            raise NotFoundError(
                f"{self.what} names {joint!r}, but nothing below it has that name. "
                f"{suggest(joint, names, 60)}"
            )
        return found[joint]

    def _rest(self, entity: int, instance: ModelInstance | None, animator: Animator | None) -> Rest:
        """As its model has it, or as it was before a clip moved it, or else as it is."""
        if instance is not None and entity in instance.nodes:
            node = library_of(instance.model).outline.nodes[instance.nodes.index(entity)]
            return tuple(node.position), tuple(node.rotation), tuple(node.scale)
        poses, row = self._world.storage.columns(Transform), self._world.storage.row(entity)
        now = (poses[name][row].tolist() for name in ("position", "rotation", "scale"))
        rest = dict(zip((POSITION, ROTATION, SCALE), now, strict=True))
        if animator is not None:
            targets, rests = animator._targets[1::2].tolist(), animator._rests
            properties = animator._repertoire.library.baked.keys.properties
            for target, path, at, width in properties.tolist() if entity in targets else ():
                if at < len(rests) and targets[target] == entity and path in rest and rests[at]:
                    rest[path] = rests[at + 1 : at + 1 + width].tolist()
        return tuple(map(tuple, rest.values()))
