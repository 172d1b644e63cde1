"""Where pinned elements go: their points of the world, as the cameras show them."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from stepframe.components.camera import Camera
from stepframe.components.hud.fields import Pair
from stepframe.engine.arrays import Bools, Doubles, Ints, Longs
from stepframe.engine.kernels.boxes import PIN, WANTS
from stepframe.engine.maths import portable
from stepframe.engine.render import lens
from stepframe.engine.render.frame import View
from stepframe.engine.world.world import World
from stepframe.systems.hud.tree import Tree
from stepframe.systems.physics.arguments import Filter
from stepframe.systems.physics.queries import search
from stepframe.systems.rigs.owners import WHOLE, owner_of, shown_cameras
from stepframe.systems.rigs.placing import camera_pose

_FAR_OFF = 100
"""In widths and heights of the view."""
_SURFACE = 0.01
"""Metres. A wall does not hide a point on its own face."""
_COLUMNS = slice(PIN, WANTS)
"""The point, and then the clip. All are 0 for one that does not show."""


class _Batch(NamedTuple):
    """The pins that have the same camera."""

    places: Longs
    """Among all the pins."""
    rows: Ints
    """Of their targets, which are alive."""
    offsets: Doubles
    targets: Longs
    walls: Longs
    """Layer masks."""


class _Sights(NamedTuple):
    """From a camera's near plane to some points, in the world's space."""

    starts: Doubles
    ways: Doubles


class Pins:
    def __init__(self, world: World) -> None:
        self._composer = world.storage.new_composer()
        self._boxes: Ints = np.zeros(0, np.int32)
        self._batches: dict[tuple[int | None, int | None], _Batch] = {}
        """By the camera that they name, and their player."""
        self._listed_for: object = None

    def place(
        self, world: World, tree: Tree, size: Pair, alpha: float, views: Sequence[View]
    ) -> bool:
        """Write their points, for a window of `size`. Returns whether any has moved."""
        if self._listed_for != (now := (world.storage.version, tree.pins_version)):
            self._list(world, tree)
            self._listed_for = now
        self._composer.begin(world.storage.history, alpha)
        cameras = [pair for pair in shown_cameras(world) if pair[1].target is None]
        found = np.zeros((len(self._boxes), WANTS - PIN))
        for (named, player), batch in self._batches.items():
            if chosen := _camera_for(world, cameras, named, player):
                entity, camera = chosen
                if (view := self._view_of(world, entity, views)) is not None:
                    found[batch.places] = self._project(world, view, camera, batch, size)
        wants = tree.tables.boxes.wants
        has_moved = not np.array_equal(wants[self._boxes, _COLUMNS], found)
        wants[self._boxes, _COLUMNS] = found
        return has_moved

    def _list(self, world: World, tree: Tree) -> None:
        self._boxes = np.fromiter(tree.pinned, np.int32)
        table, storage = tree.tables.pins[self._boxes], world.storage
        players, cameras, targets, walls = table[:, :4].astype(np.int64).T
        slots = np.fromiter(map(storage.slot_of.get, targets.tolist(), repeat(0)), np.int32)
        self._batches = {}
        for player, camera in set(zip(players.tolist(), cameras.tolist(), strict=True)):
            (places,) = ((players == player) & (cameras == camera) & (slots != 0)).nonzero()
            key = camera or None, None if player < 0 else player
            rows, offsets = storage.tree.row_of[slots[places]], table[places, 4:]
            self._batches[key] = _Batch(places, rows, offsets, targets[places], walls[places])

    def _view_of(self, world: World, camera: int, views: Sequence[View]) -> Doubles | None:
        for each in views:
            if each.camera == camera:
                return each._view
        return lens.view_matrix(camera_pose(world, self._composer, camera)[0])

    def _project(
        self, world: World, view: Doubles, camera: Camera, batch: _Batch, size: Pair
    ) -> Doubles:
        found = np.zeros((len(batch.rows), WANTS - PIN))
        shares = WHOLE if camera.viewport is None else camera.viewport.rect
        x, y, width, height = (share * side for share, side in zip(shares, size * 2, strict=True))
        if not (width and height):
            return found
        self._composer.compose(batch.rows)
        points = self._composer.arrays.matrices[batch.rows, 3::4] + batch.offsets
        with np.errstate(all="ignore"):  # A pose that is not finite fails the test below.
            seen = view[:3, 3] + _mixed(points, view[:3, :3].T)
            depths = -seen[:, 2:]
            span = camera.orthographic_height or 2 * portable.tan(camera.fov_y / 2) * depths
            unit = seen[:, :2] / span * (height / width, -1) + 0.5
            is_in_depth = (camera.near <= depths) & (depths <= camera.far)
            shows = np.asarray((is_in_depth & (np.abs(unit) < _FAR_OFF)).all(axis=1))
        for walls in set(batch.walls[shows].tolist()) - {0}:
            (asked,) = (shows & (batch.walls == walls)).nonzero()
            sights = _lines_of_sight(camera, view, points[asked], seen[asked])
            shows[asked] = _are_clear(world, sights, walls, batch.targets[asked])
        found[shows, :2] = unit[shows] * (width, height) + (x, y)
        found[shows, 2:] = x, y, x + width, y + height
        return found


def _mixed(rows: Doubles, matrix: Doubles) -> Doubles:
    """`rows @ matrix`, whose bits would vary by processor. A step may click a pinned widget."""
    product: Doubles = rows[:, :1] * matrix[0] + rows[:, 1:2] * matrix[1] + rows[:, 2:] * matrix[2]
    return product


def _lines_of_sight(camera: Camera, view: Doubles, points: Doubles, seen: Doubles) -> _Sights:
    """`seen` has the same points in the camera's space."""
    depths = -seen[:, 2:]
    slopes = np.array([[0.0, 0.0, -1.0]]) if camera.orthographic_height else seen / depths
    ways = _mixed(slopes, view[:3, :3]) * (depths - camera.near)
    return _Sights(points - ways, ways)


def _are_clear(world: World, sights: _Sights, walls: int, targets: Longs) -> Bools:
    """Only scenery counts, as for an `Orbit`, so a camera may sit inside its player."""
    lengths = np.sqrt((sights.ways * sights.ways).sum(axis=1)) - _SURFACE
    are_clear = np.ones(len(lengths), bool)
    (far,) = (lengths > 0).nonzero()
    if len(far) and (scenery := search(world, Filter((), walls, False, viewed=-1))) is not None:
        rays = scenery.rays((len(far),))
        rays["origin"][...], rays["way"][...] = sights.starts[far], sights.ways[far]
        rays["length"][...], rays["source"][...] = lengths[far], targets[far]
        if scenery.cast_all(len(far)) is None:  # Otherwise a ray is too far out to cast.
            are_clear[far] = rays["entity"] == 0
    return are_clear


def _camera_for(
    world: World, cameras: list[tuple[int, Camera]], named: int | None, player: int | None
) -> tuple[int, Camera] | None:
    if named is not None:
        return next((pair for pair in cameras if pair[0] == named), None)
    own = [pair for pair in cameras if player is not None and owner_of(world, pair[0]) == player]
    return next(iter(own or cameras), None)
