"""Draws the sprites that a camera sees, far to near, in as few batches as that order allows."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from stepframe.components.sprite import Sprite, SpriteSheet
from stepframe.engine.arrays import Array, Floats, Ints, grown
from stepframe.engine.kernels.quads import (
    Placing,
    Scales,
    Sight,
    Sprites,
    cull_sprites,
    pack_sprites,
)
from stepframe.engine.render.extras import Extra
from stepframe.engine.render.quads import QuadMaterials, Sights, as_quads, quad_batch
from stepframe.engine.world.pose_buffer import report_unusable_poses
from stepframe.engine.world.world import World
from stepframe.systems.render.detail import near_enough
from stepframe.systems.render.drawing import Additions, Drawing, only_with


@only_with(Sprite)
def draw_sprites(world: World, drawing: Drawing) -> None:
    additions = drawing.additions
    sprites = world.cached(_SpritePacker)
    shot, has_passes = additions.shot, bool(additions.shot.camera.passes)
    sight = world.cached(Sights).of(shot.view, shot.projection, drawing.layer_mask, has_passes)
    rows, nearness = sprites.visible(world, additions, sight)
    if len(rows):
        first = sprites.pack(world, additions, rows, sight.view)
        additions.interleave(partial(sprites.runs, additions, rows, nearness, first), nearness)


class _SpritePacker:
    """One world's sprite columns, and memory that is used again for each camera."""

    def __init__(self, world: World) -> None:
        named = world.storage.columns(Sprite)
        self._columns = Sprites(*(named[name] for name in Sprites._fields))
        self._order = named["order"]
        self._sheets = world.storage.pool(Sprite, "sheet")
        self._materials = world.cached(QuadMaterials)
        self._picked: Ints = np.zeros(0, np.int32)
        self._nearness: Floats = np.zeros(0, np.float32)

    def visible(self, world: World, additions: Additions, sight: Sight) -> tuple[Ints, Floats]:
        """Rows and their Z in view space, in drawing order: by order, depth, sheet and entity."""
        rows = near_enough(additions.scene, additions.shot.eye, world.storage.rows(Sprite))
        additions.scene.composer.compose(rows)
        picked = self._picked = grown(self._picked, len(rows))
        nearness = self._nearness = grown(self._nearness, len(rows))
        count, unusable = cull_sprites(
            self._columns, _scales(world), rows, _placing(additions), sight, picked, nearness
        )
        if unusable:
            report_unusable_poses(world.poses)
        picked, nearness = picked[:count], nearness[:count]
        sheets = self._sheets.serials[self._columns.sheet[picked]]
        ranks = np.lexsort((sheets, nearness, self._order[picked]))
        return picked[ranks], nearness[ranks]

    def pack(self, world: World, additions: Additions, rows: Ints, view: Floats) -> int:
        """Write the sprites into the frame's instances, and return their first row there."""
        out = as_quads(*additions.instances.room(len(rows)))
        grids = np.array([_grid(sheet) for sheet in self._sheets.values], np.float32)
        pack_sprites(self._columns, _scales(world), rows, _placing(additions), view, grids, out)
        return additions.instances.keep(len(rows))

    def runs(
        self, additions: Additions, rows: Ints, nearness: Floats, first: int, others: Array
    ) -> Iterator[Extra]:
        """A batch for each run that shares a sheet, an order and layers, with nothing between.

        `others` is the Z in view space of every other blended thing, ascending.
        """
        masks = additions.scene.visibility.masks[rows]
        behind = np.searchsorted(others, nearness)
        keys: Array = np.stack([self._columns.sheet[rows], self._order[rows], masks, behind])
        differs = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
        starts = [0, *(np.flatnonzero(differs) + 1).tolist()]
        backward = additions.shot.view[2, :3]
        for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
            sheet, order, mask, _ = keys[:, start].tolist()
            material = self._materials.get(self._sheets[sheet].texture)
            batch = quad_batch(material, first + start, stop - start)
            yield Extra(batch, mask, backward * nearness[start], 0, order, rows[start:stop])


def _scales(world: World) -> Scales:
    return Scales(world.storage.tree, world.storage.poses.scale)


def _placing(additions: Additions) -> Placing:
    scene = additions.scene
    return Placing(scene.composer.arrays.matrices, scene.visibility.flags, scene.visibility.masks)


def _grid(sheet: SpriteSheet | None) -> tuple[float, ...]:
    """Its columns and rows, and how far in from a frame's edges to sample, in U and in V."""
    if sheet is None:
        return 1, 1, 0, 0
    width, height = sheet.texture.image.size
    # In texels: enough that the filter takes nothing from the next frame.
    inset = 0.5 if sheet.texture.filter == "linear" else 0.04
    columns, rows = sheet.columns, sheet.rows
    return columns, rows, (columns > 1) * inset / width, (rows > 1) * inset / height
