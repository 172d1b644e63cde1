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


class Skeleton:
    """The joints below a character. `what` names the component that asks, for errors.

    It remembers what it has found, so it is good only until the world next changes.
    """

    def __init__(self, world: World, owner: int, what: str) -> None:
        self._world, self._owner, self.what = world, owner, what
        self._lines: dict[int, list[int]] = {}
        self._rigs: dict[int, tuple[int, tuple[Rest, ...]]] = {}

    @classmethod
    def of(cls, world: World, owner: int, kind: type) -> "Skeleton":
        return cls(world, owner, f"The {kind.__name__} on {world.describe(owner)}")

    def above(self, entity: int) -> list[int]:
        """Its ancestors, the nearest first."""
        if entity not in self._lines:
            climbed = [entity]
            while (parent := self._world.parent(climbed[-1])) and parent not in self._lines:
                climbed.append(parent)
            for each in reversed(climbed):
                self._lines[each] = [parent, *self._lines[parent]] if parent else []
                parent = each
        return self._lines[entity]

    def find(self, joints: Iterable[str | int]) -> list[int]:
        """The entity of each. A model's own nodes come before other entities of their names."""
        joints = list(joints)
        names = {joint for joint in joints if isinstance(joint, str)}
        found: dict[str, int] = {}
        for entity in self._top_down() if self._world.storage.has(ModelInstance) else ():
            if len(found) == len(names):
                break
            if self._world.has(entity, ModelInstance):
                instance = self._world.get(entity, ModelInstance)
                nodes = ((name, self._node_named(instance, name)) for name in names - found.keys())
                found |= {name: node for name, node in nodes if node}
        if len(found) < len(names):
            found |= find_names(self._world, self._owner, names - found.keys())
        return [self._checked(joint, found) for joint in joints]

    def is_of_a_model(self, joint: int) -> bool:
        return self._world.has(self._rig_of(joint)[0], ModelInstance)

    def rests_down_to(self, joint: int) -> tuple[Rest, ...]:
        """The rest poses from just below the root of a joint's rig down to that joint."""
        return self._rig_of(joint)[1]

    def _rig_of(self, joint: int) -> tuple[int, tuple[Rest, ...]]:
        """The root is the nearest model or animator above the joint, or else the owner."""
        path: list[int] = []
        rests: tuple[Rest, ...] = ()
        for root in (joint, *self.above(joint)):
            if root == self._owner or not self.above(root) or (path and self._is_root(root)):
                break
            if root in self._rigs:
                root, rests = self._rigs[root]
                break
            path.append(root)
        record = self._world.components(root) if path else {}
        for entity in reversed(path):
            rests += (self._rest(entity, record.get(ModelInstance), record.get(Animator)),)
            self._rigs[entity] = root, rests
        return root, rests

    def _is_root(self, entity: int) -> bool:
        return self._world.has(entity, ModelInstance) or self._world.has(entity, Animator)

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
            if world.exists(joint) and self._owner in (joint, *self.above(joint)):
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
