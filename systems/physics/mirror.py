"""`Mirror`: a world's colliders, bodies and characters, as the collision kernels see them."""

import numpy as np

from stepframe.components.bodies import RigidBody
from stepframe.components.character import Character
from stepframe.components.colliders import Collider
from stepframe.components.transform import Transform
from stepframe.engine.arrays import Bytes, Ints, Longs
from stepframe.engine.collision import parts
from stepframe.engine.collision.following import ENTITIES, EVERYTHING, POSES, follow
from stepframe.engine.physics.scene import Scene
from stepframe.engine.storage.interned import Watcher
from stepframe.engine.world.storage import Storage
from stepframe.engine.world.world import World

_NO_ROWS = np.zeros(0, np.int32)
_BODIES = (("body", RigidBody), ("walker", Character))
"""The components that make a body, and the prefix of their arrays in a scene."""


class Mirror:
    """As `world.cached(Mirror)`. Keeping it up to date changes nothing in the world."""

    scene: Scene
    _versions: tuple[int, int, int]
    _stamp: int
    """The storage's, at the latest refresh."""
    _top: int
    _stirred: Longs | None

    def __init__(self, world: World) -> None:
        self._is_whole = False
        """False while the scene is being changed: if that is cut short, it is made afresh."""

    def refresh(self, storage: Storage) -> Scene:
        """The scene, as the components are now."""
        if not self._is_whole:
            self._start(storage)
        if storage.stirred is not self._stirred:
            self.scene.arrays["stirred"] = self._stirred = storage.stirred
        versions = storage.version, storage.tree_version, storage.restores
        stamp = storage.stamp()
        if versions == self._versions:
            follow(self.scene.address, self._top, self._stamp, POSES)
        else:
            self._is_whole = False
            self._restructure(storage, versions[1:] == self._versions[1:])
            self._versions = versions
            self._is_whole = True
        self._stamp = stamp
        return self.scene

    def _start(self, storage: Storage) -> None:
        self.scene = Scene()
        self._versions = -1, -1, -1
        self._stamp = self._top = 0
        self._stirred = None
        self._rows: dict[str, Ints] = {}
        shared = storage.shared(Collider)
        self._colliders = Watcher[Collider](shared)
        arrays = self.scene.arrays
        arrays["entity"], arrays["table"], arrays["parent"], arrays["row_of"] = storage.tree
        arrays["position"], arrays["rotation"], arrays["scale"] = storage.poses[:3]
        arrays["touched"], arrays["edited"] = storage.poses.touched, storage.poses.edited
        arrays["earlier"], arrays["pose_flags"] = storage.history.current, storage.history.flags
        arrays["shuffled"] = storage.shuffled
        arrays["snapped"], arrays["shape_numbers"] = storage.history.snapped, shared.ids

    def _restructure(self, storage: Storage, is_marked: bool) -> None:
        """A new parent or a restore leaves no mark on the rows that it changes."""
        is_marked &= not self._take_shapes()
        arrays = self.scene.arrays
        if len(storage.tables_with(Collider)) != len(arrays["roles"]):
            arrays["roles"] = _roles(storage)
        for prefix, kind in _BODIES:
            rows = storage.rows(kind, Transform) if storage.has(kind) else _NO_ROWS
            if rows is self._rows.get(prefix, _NO_ROWS):
                continue
            if prefix not in self._rows:
                for name, column in storage.columns(kind).items():
                    arrays[f"{prefix}.{name}"] = column
            arrays[f"{prefix}_rows"] = self._rows[prefix] = rows
        self._top = max(self._top, storage.top)  # Rows that have been given up are looked at too.
        self.scene.take_in(self._top, self._stamp, ENTITIES if is_marked else EVERYTHING)

    def _take_shapes(self) -> bool:
        """Returns whether a number that was in use has gone to another collider."""
        scene = self.scene
        replaced = []
        for number, collider in self._colliders.changes():
            if collider is None:
                scene.pieces.pop(number, None)
                continue
            if scene.pieces.get(number, collider._piece) is not collider._piece:
                replaced.append(number)
            scene.set_shape(number, collider._piece)
        if replaced:
            # A row may have kept its number and got another collider, so forget what it had.
            seen = scene.arrays["seen_shape"]
            seen[seen == replaced[0] if len(replaced) == 1 else np.isin(seen, replaced)] = -1
        return bool(replaced)


def _roles(storage: Storage) -> Bytes:
    """By table."""
    posed = storage.tables_with(Transform)
    roles = storage.tables_with(Collider) * parts.COLLIDES
    roles += (storage.tables_with(RigidBody) & posed) * parts.RIGID
    roles += (storage.tables_with(Character) & posed) * parts.WALKS
    return roles.astype(np.uint8)


def scene_of(world: World) -> Scene:
    return world.cached(Mirror).refresh(world.storage)
