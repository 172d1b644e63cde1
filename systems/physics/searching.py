"""`Search`: hands checked casts and overlaps to the kernels, and reads their answers."""

import math
import struct
from collections.abc import Sequence

import numpy as np

from stepframe.engine.arrays import Array, Floats
from stepframe.engine.collision import casting, parts
from stepframe.engine.maths.vectors import Vec3
from stepframe.engine.physics import outlines
from stepframe.engine.physics.scene import Scene
from stepframe.engine.physics.shapes import Piece, Triple
from stepframe.engine.world.world import World
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.mirror import Mirror

# The fields of `parts.RAY` that a cast reads, and of `parts.QUERY`.
_PATH = struct.Struct("7dq")
_FOUND = struct.Struct("2qd")
_OPTIONS = struct.Struct("4q")
_FOUND_AT = parts.RAY.fields["entity"][1]  # type: ignore[index]
_KEPT_RAYS = 1 << 16
"""A longer array of rays is given up at the next call with far fewer."""


class Search:
    """As `world.cached(Search)`. Call `begin` before each cast."""

    def __init__(self, world: World) -> None:
        self._mirror = world.cached(Mirror)
        self._scene: Scene | None = None
        self._shape: tuple[int, ...] | None = None

    def begin(self, world: World, wanted: Filter) -> "Search":
        scene = self._mirror.refresh(world.storage)
        if scene is not self._scene:
            self._adopt(scene, scene.arrays["rays"])
        if wanted != self._filter:
            self._filter: Filter | None = None
            ignored, layer_mask, triggers, viewed = wanted
            if ignored:
                scene.arrays.make_room("ignored", len(ignored))[: len(ignored)] = ignored
            trees = parts.EVERYTHING if triggers else parts.SOLIDS
            _OPTIONS.pack_into(self._query, 0, layer_mask, trees, len(ignored), viewed)
            self._filter = wanted
        return self

    def set_shape(self, piece: Piece, rotation: Sequence[float]) -> None:
        self.scene.set_shape(0, piece)
        self.scene.arrays["query"]["rotation"] = rotation

    def cast(
        self, origin: Triple, way: Triple, length: float, is_shape: bool
    ) -> tuple[int, int, float]:
        """The entity that it meets or 0, that one's body, and the distance."""
        _PATH.pack_into(self._first_ray, 0, *origin, *way, length, 0)
        casting.cast(self.scene.address, 1, is_shape)
        return _FOUND.unpack_from(self._first_ray, _FOUND_AT)

    def rays(self, shape: tuple[int, ...]) -> dict[str, Array]:
        """The fields of `parts.RAY`, in this shape, to fill in for `cast_all`."""
        if shape != self._shape:
            count, rays = math.prod(shape), self.scene.arrays["rays"]
            if count > len(rays) or len(rays) > max(_KEPT_RAYS, 4 * count):
                self._adopt(self.scene, np.zeros(max(count, 1), parts.RAY))
            records = self.scene.arrays["rays"][:count].reshape(shape)
            self._fields = {name: records[name] for name in parts.RAY.names or ()}
            self._fields["point"] = records["point"].view(Vec3)
            self._fields["normal"] = records["normal"].view(Vec3)
            self._shape = shape
        return self._fields

    def cast_all(self, count: int) -> int | None:
        """None, or, with none cast, the number of a ray that is out of range."""
        bad = casting.cast(self.scene.address, count, False)
        return None if bad == casting.ALL_GOOD else bad

    def overlap(self, position: Triple) -> list[int]:
        _PATH.pack_into(self._first_ray, 0, *position, 0, 0, 0, 0, 0)
        count = casting.overlap(self.scene.address)
        found: list[int] = self.scene.arrays["near"][:count].tolist()
        return found

    def is_placed(self, row: int) -> bool:
        """Whether the entity in a row has a collider or a capsule, at a pose that is in range."""
        arrays = self.scene.arrays
        return bool(arrays["items"]["leaf"][arrays["item_at"][row]])

    def fits(self, entity: int, height: float, radius: float, feet: Triple | None) -> bool:
        _PATH.pack_into(self._first_ray, 0, *(feet or (0, 0, 0)), 0, 0, 0, 0, 0)
        while True:
            has_room = casting.fits(self.scene.address, entity, height, radius, feet is not None)
            if not self.scene.has_overflowed():
                return has_room

    def lines(self, triggers: bool | None) -> Floats:
        """The wireframes of all that can be found: (n, 2, 3)."""
        items = self.scene.arrays["items"]
        shown = np.flatnonzero(items["leaf"])
        if triggers is not None:
            shown = shown[items["trigger"][shown] == triggers]
        solids, numbers = self.scene.arrays["solids"][shown], items["shape"][shown]
        boxes, rounds = (solids[solids["form"] == form] for form in (parts.BOX, parts.ROUND))
        lines = [_placed(outlines.box_edges(), boxes), _round_lines(rounds)]
        for number in np.unique(numbers[solids["form"] >= parts.HULL]).tolist():
            piece = self.scene.pieces[number]
            assert piece.geometry is not None
            edges = outlines.geometry_edges(piece.geometry, piece.kind)
            lines.append(_placed(edges, solids[numbers == number]))
        return np.concatenate(lines, dtype=np.float32)

    def _adopt(self, scene: Scene, rays: Array) -> None:
        if scene is not self._scene:
            self._filter = None
        self._scene = self._shape = None
        scene.arrays["rays"] = rays
        self._first_ray = rays[:1].view(np.uint8).data
        self._query = scene.arrays["query"].view(np.uint8).data
        self.point: Vec3 = rays["point"][0].view(Vec3)
        """Where the latest `cast` met something."""
        self.normal: Vec3 = rays["normal"][0].view(Vec3)
        self.scene = self._scene = scene


def _placed(edges: Array, solids: Array) -> Array:
    axes = np.stack([solids["x"], solids["y"], solids["z"]], axis=1)
    placed: Array = edges.reshape(-1, 3) @ axes + solids["origin"][:, None]
    return placed.reshape(-1, 2, 3)


def _round_lines(solids: Array) -> Array:
    directions, ends = outlines.round_edges()
    half = solids["y"]
    length = np.linalg.norm(half, axis=1, keepdims=True)
    up = np.where(length > 0, half / np.maximum(length, 1e-30), (0, 1, 0))
    side = np.cross(up, np.where(np.abs(up[:, 2:]) < 0.9, (0, 0, 1), (1, 0, 0)))
    side /= np.linalg.norm(side, axis=1, keepdims=True)
    axes = np.stack([side, up, np.cross(side, up)], axis=1) * solids["radius"][:, None, None]
    lines = directions.reshape(-1, 3) @ axes + ends.reshape(-1, 1) * half[:, None]
    placed: Array = lines + solids["origin"][:, None]
    return placed.reshape(-1, 2, 3)
