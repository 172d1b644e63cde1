"""Stage: of the items that culling left, those near enough to be drawn, and the mesh of each."""

from itertools import count
from typing import NamedTuple

import numpy as np

from stepframe.components.detail import DrawDistance, LevelsOfDetail
from stepframe.components.renderable import Renderable
from stepframe.engine.arrays import Bools, Doubles, Ints, grown
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.simplifying import levels_of
from stepframe.engine.errors import warn
from stepframe.engine.kernels import detail
from stepframe.engine.kernels.detail import Eye, Ladders, Placed, Reaches
from stepframe.engine.render.commands import Batch
from stepframe.engine.render.lens import Point
from stepframe.engine.storage.interned import Watcher
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.inherited import NO_OWNERS, Inherited, owners_of
from stepframe.systems.render.scene import Scene

_versions = count(1)


class Levels(NamedTuple):
    """Which mesh each of a list of items is drawn with."""

    numbers: Ints
    """0 stands for the item's own."""
    meshes: list[Mesh]
    """By number, from 1."""

    def cut(self, batches: list[Batch], first: int) -> list[Batch]:
        """`batches` hold the items from instance row `first` on. Gives each level its own."""
        changes = np.flatnonzero(self.numbers[1:] != self.numbers[:-1]) + (first + 1)
        waiting = changes.tolist()[::-1]
        out = []
        for mesh, material, mirrored, start, length, styled in batches:
            stop = start + length
            while start < stop:
                end = waiting.pop() if waiting and waiting[-1] <= stop else stop
                number = self.numbers.item(start - first)
                drawn = self.meshes[number - 1] if number else mesh
                out.append(Batch(drawn, material, mirrored, start, end - start, styled))
                start = end
        return out


class Detail:
    """A scene's draw distances and levels of detail, as tables for the kernels."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._distant = Inherited(DrawDistance)
        self._levelled = Inherited(LevelsOfDetail)
        self._distances = scene.store.shared(DrawDistance)
        self._settings = scene.store.shared(LevelsOfDetail)
        self._watcher: Watcher[DrawDistance] = Watcher(self._distances)
        self._limits: Doubles = np.zeros((1, 2))
        self._unposed = NO_OWNERS
        """Rows that distances are measured to, but which may place no item."""
        self._ladder_of = NO_OWNERS
        self._spans: Ints = np.zeros((0, detail.LADDER_WIDTH), np.int32)
        self._starts: Doubles = np.zeros(1)
        self._meshes: list[Mesh] = []
        self._built_for: object = None
        self.version = 0
        """It is another whenever levels may have got other numbers."""
        self._scratch: Ints = np.zeros((2, 0), np.int32)

    def begin(self) -> None:
        """Call once a frame, after the scene is built."""
        scene = self._scene
        for number, distance in self._watcher.changes():
            self._limits = grown(self._limits, number + 1)
            self._limits[number] = (distance.near, distance.far) if distance else 0
        has_changed = self._distant.follow(scene)
        if self._levelled.follow(scene):
            self._find_ladders()
        if has_changed:
            both = self._distant.owners, self._levelled.owners
            rows = np.unique([each[scene.deformed] for each in both if len(each)])
            self._unposed = rows[rows != 0].astype(np.int32)
        if len(self._unposed):
            scene.composer.compose(self._unposed)

    def choose(self, shot: Shot, height: int, picked: Ints, tiles: Ints) -> Levels:
        """Drop and reorder `picked` in place, and `tiles` with it unless that is empty.

        As many are left as the result has numbers. `height` is the viewport's, in pixels.
        """
        scene = self._scene
        items, palettes = scene.items, scene.palettes.arrays
        is_flat = shot.camera.orthographic_height is not None
        eye = Eye(*shot.eye, shot.projection.item(1, 1) * height / 2, is_flat)
        placed = Placed(
            anchors=items.anchors,
            kinds=items.kinds,
            skins=items.skins,
            spheres=items.spheres,
            matrices=scene.composer.arrays.matrices,
            shapes=scene.catalog.shapes.spans,
            palettes=palettes.records,
            joints=palettes.matrices,
        )
        reaches = Reaches(self._distant.owners, self._distances.ids, self._limits)
        ladders = Ladders(self._levelled.owners, self._ladder_of, self._spans, self._starts)
        numbers = np.empty(len(picked), np.int32)
        kept = detail.choose_levels(eye, placed, reaches, ladders, picked, tiles, numbers)
        numbers = numbers[:kept]
        if self._meshes:
            if self._scratch.shape[1] < kept:
                self._scratch = np.empty((2, 2 * kept), np.int32)
            left = picked[:kept], tiles[:kept], numbers
            detail.group_levels(items.kinds, scene.catalog.blend_group, *left, self._scratch)
        return Levels(numbers, self._meshes)

    def _find_ladders(self) -> None:
        """There is one for each pair of a renderable and a `LevelsOfDetail` that some item has."""
        scene, owners = self._scene, self._levelled.owners
        kinds = scene.items.kinds[: len(owners)].astype(np.int64)
        pairs = kinds << 32 | self._settings.ids[owners]
        starts = np.flatnonzero(np.diff(pairs, prepend=-1))  # Items come kind by kind.
        distinct, ladders = np.unique(pairs[starts], return_inverse=True)
        self._ladder_of = np.repeat(ladders.astype(np.int32), np.diff(starts, append=len(pairs)))
        kinds, settings = distinct >> 32, distinct & 0xFFFFFFFF
        renderables = scene.catalog.shared
        serials = renderables.serials[kinds].tobytes(), self._settings.serials[settings].tobytes()
        if self._built_for != serials:
            self._built_for = None
            chosen = (self._settings.values[number] for number in settings.tolist())
            self._build(
                [(renderables[k], each) for k, each in zip(kinds.tolist(), chosen, strict=True)]
            )
            self._built_for = serials

    def _build(self, pairs: list[tuple[Renderable, LevelsOfDetail | None]]) -> None:
        self._spans = np.zeros((len(pairs), detail.LADDER_WIDTH), np.int32)
        self._meshes = []
        self.version = next(_versions)
        starts = [0.0]
        for ladder, (renderable, setting) in enumerate(pairs):
            if setting is not None:
                levels = ladder_of(renderable, setting)
                self._spans[ladder] = len(starts), len(levels), setting.levels is not None
                starts += (start for start, _ in levels)
                self._meshes += (mesh for _, mesh in levels)
        self._starts = np.array(starts)


def ladder_of(renderable: Renderable, setting: LevelsOfDetail) -> list[tuple[float, Mesh]]:
    """Each level's start, as `Ladders.starts` has it, and its mesh."""
    if setting.levels is None:
        shader = renderable.material.shader
        if shader and "vertex" in shader._hooks:  # It may need vertices that add no shape.
            return []
        return [(error / setting.pixels, mesh) for error, mesh in levels_of(renderable.mesh)]
    if reason := setting._misfit(renderable.mesh):
        warn(f"{reason} Until then, the full mesh is drawn.")
        return []
    return list(setting.levels)


def near_enough(scene: Scene, eye: Point, rows: Ints) -> Ints:
    """Those of `rows` that are `within_draw_distance`."""
    return rows[within_draw_distance(scene, eye, rows)] if scene.store.holds(DrawDistance) else rows


def within_draw_distance(scene: Scene, eye: Point, rows: Ints) -> Bools:
    """For entities of any kind: whether a camera at `eye` draws each."""
    is_drawn = np.ones(len(rows), np.bool_)
    if scene.store.holds(DrawDistance):
        owners = owners_of(scene.store, DrawDistance, rows)
        limited = np.flatnonzero(owners)
        owners = owners[limited]
        scene.composer.compose(owners)
        shared = scene.store.shared(DrawDistance)
        limits = np.array([(each.near, each.far) if each else (0, 0) for each in shared.values])
        near, far = limits[shared.ids[owners]].T
        metres = np.linalg.norm(
            scene.composer.arrays.matrices[owners, 3::4] - np.array(eye), axis=1
        )
        is_drawn[limited] = (near <= metres) & (metres < far)
    return is_drawn
