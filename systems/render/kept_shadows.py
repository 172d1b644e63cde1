"""Stage: leaves out the shadow maps that the back end still holds from the frame before."""

from itertools import count

import numpy as np

from stepframe.engine.arrays import Array, Bools, Ints, Longs
from stepframe.engine.kernels.kept_shadows import Casters, drop_kept_tiles
from stepframe.systems.render.inherited import NO_OWNERS
from stepframe.systems.render.scene import Scene
from stepframe.systems.render.tints import TintArrays

_NO_ALPHAS = np.zeros(0, np.uint32)
_NO_KEYS: Longs = np.zeros(0, np.int64)
_MANY_CASTERS = 4000
_CYCLE, _CHECKS = 8, 2
"""A view that has to draw most of its many casters is checked in only so many frames of each cycle.
It takes two in a row to find that nothing has changed."""
_fresh_numbers = count()
"""None comes twice in a process, so the keys of two worlds never agree."""


class KeptShadows:
    """A frame is `begin`, and then `sift` for each view."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._identity = next(_fresh_numbers)
        self._versions: Longs = np.zeros(0, np.int64)
        """As `Casters` has them."""
        self._made_for = -1, -1
        self._streaks: dict[int, int] = {}
        """By camera: the frames in a row in which it had to draw most of its many casters."""

    def begin(self, held: Longs, atlas_size: tuple[int, int], tint: TintArrays | None) -> None:
        """`held` has the keys of the tiles that the back end holds."""
        scene = self._scene
        items = scene.items
        self._follow_shapes()
        self._earlier_streaks, self._streaks = self._streaks, {}
        self._held = held
        self._atlas_size = atlas_size
        self._casters = Casters(
            items.anchors,
            items.kinds,
            items.skins,
            items.morphs,
            tint.rows if tint else NO_OWNERS,
            scene.composer.arrays.matrices.view(np.uint32),
            tint.alpha.view(np.uint32) if tint else _NO_ALPHAS,
            self._versions,
            scene.catalog.shapes.spans,
            scene.palettes.arrays.records,
            scene.weights.view(np.uint32),
        )

    def sift(
        self, camera: int, tiles: Array, listed: tuple[Ints, Ints, Ints], levels_version: int
    ) -> tuple[int, Longs, Bools]:
        """Keep only the casters of the tiles that must be drawn, as `drop_kept_tiles` does.

        Returns how many are left, the tiles' keys if it worked them out, and whether each tile
        must be drawn.
        """
        casters, streak = len(listed[0]), self._earlier_streaks.get(camera, 0)
        if streak % _CYCLE >= _CHECKS:
            self._streaks[camera] = streak + 1
            return casters, _NO_KEYS, np.ones(len(tiles), np.bool_)
        keys = np.empty(len(tiles), np.int64)
        is_stale = np.empty(len(tiles), np.bool_)
        words = tiles.view(np.uint32).reshape(len(tiles), -1)
        salt = hash((self._identity, self._atlas_size, levels_version))
        left = drop_kept_tiles(self._casters, listed, words, salt, self._held, keys, is_stale)
        if casters > _MANY_CASTERS and left > casters // 2:
            self._streaks[camera] = streak + 1
        return left, keys, is_stale

    def _follow_shapes(self) -> None:
        """Most kinds never change, and their serial is their version."""
        catalog = self._scene.catalog
        if self._made_for != (made_for := (catalog.shared.version, catalog.bounds_version)):
            self._made_for = made_for
            self._versions = catalog.shared.serials.copy()
            for kind in catalog.dynamic:
                self._versions[kind] = self._version_of(kind)
        for kind in catalog.shaped_casters:
            self._versions[kind] = self._version_of(kind)

    def _version_of(self, kind: int) -> int:
        shared = self._scene.catalog.shared
        mesh, material = shared[kind].mesh, shared[kind].material
        image = material.texture.image if material.texture and material._shapes_shadow else None
        if material.shader or material.billboard or (image and image.kind == "target"):
            # It may follow the time, the camera or another picture, and nothing would tell us.
            return -next(_fresh_numbers)
        return hash((shared.serials.item(kind), mesh._version, image.version if image else 0))
