"""Draws the particles of emitters in view, as squares that face the camera.

Blended particles go far to near. Emitters that look alike share draw calls.
"""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from stepframe.components.particles import Emitter
from stepframe.engine.arrays import Array, Doubles, Floats, Ints, Longs, grown
from stepframe.engine.assets.texture import Texture
from stepframe.engine.kernels.blocks import INSTANCE, STYLE
from stepframe.engine.kernels.clouds import (
    GRID,
    RADIX,
    Candidates,
    Clouds,
    Sorting,
    assign_batches,
    copy_clouds,
    cover_cells,
)
from stepframe.engine.kernels.quads import Placing, Quads, cull_emitters, pack_particles
from stepframe.engine.render.extras import Extra
from stepframe.engine.render.quads import QuadMaterials, Sights, as_quads, quad_batch
from stepframe.engine.world.pose_buffer import report_unusable_poses
from stepframe.engine.world.world import World
from stepframe.systems.particles.stepping import EmitterColumns, pool_of, shown_alpha
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.detail import near_enough
from stepframe.systems.render.drawing import Additions, Drawing, only_with

_LARGE = 2048
"""With this many particles, an emitter is worth a draw call of its own."""


class _Packed(NamedTuple):
    """Emitters that have particles to show, and which rows of `quads` those are."""

    rows: Ints
    starts: Longs
    stops: Longs
    centres: Doubles
    quads: Quads

    def only(self, places: Longs) -> "_Packed":
        rows, starts, stops, centres, quads = self
        return _Packed(rows[places], starts[places], stops[places], centres[places], quads)


class _Memory:
    """What one world's emitters keep from camera to camera."""

    def __init__(self, _: World) -> None:
        self.stamp = 0
        """Of the frame's pass over the poses, which tells one frame from another."""
        self.glowing: dict[int, Extra] = {}
        """By row, this frame's additive emitters that have a call of their own. They are the same
        to every camera, so they are written straight to the frame's instances, and only once."""
        self._instances: Array = np.zeros(0, INSTANCE)
        self._styles: Array = np.zeros(0, STYLE)
        self._depths: Floats = np.zeros(0, np.float32)
        self._keys: Longs = np.zeros((2, 0), np.int64)
        self._counts: Ints = np.zeros(RADIX, np.int32)

    def room(self, count: int) -> Quads:
        """For the other emitters, which a camera copies from here in its own order."""
        self._instances, self._styles = grown(self._instances, count), grown(self._styles, count)
        return as_quads(self._instances, self._styles)

    def sorting(self, is_blended: Array, shot: Shot, largest: int) -> Sorting:
        if len(self._depths) < largest:
            self._depths = grown(self._depths, largest)
            self._keys = np.zeros((2, len(self._depths)), np.int64)
        backward = shot.view[2, :3].astype(np.float32)
        return Sorting(is_blended, backward, self._depths, self._keys, self._counts)


@only_with(Emitter)
def draw_particles(world: World, drawing: Drawing) -> None:
    additions = drawing.additions
    named = world.cached(EmitterColumns).named
    rows = _in_view(world, additions)
    is_alone = named["kept"][rows] >= _LARGE
    if len(rows) - np.count_nonzero(is_alone) == 1:
        is_alone[:] = True
    is_glowing = is_alone & named["additive"][rows]
    if np.count_nonzero(is_glowing):
        additions.extras += _glowing(world, additions, rows[is_glowing])
        rows, is_alone = rows[~is_glowing], is_alone[~is_glowing]
    if not len(rows):
        return
    room = world.cached(_Memory).room(int(named["kept"][rows].sum()))
    packed = _pack(world, additions, rows, room)
    if np.count_nonzero(is_alone):
        additions.extras += _apart(world, additions, packed, np.flatnonzero(is_alone))
        packed = packed.only(np.flatnonzero(~is_alone))
    if len(packed.rows):
        nearness = packed.centres @ additions.shot.view[2, :3]
        additions.interleave(partial(_shared, world, additions, packed, nearness), nearness)


def _placing_and_time(world: World, additions: Additions) -> tuple[Placing, tuple[float, float]]:
    composer, visibility = additions.scene.composer, additions.scene.visibility
    placing = Placing(composer.arrays.matrices, visibility.flags, visibility.masks)
    return placing, (shown_alpha(world, composer.alpha), world.time.dt)


def _in_view(world: World, additions: Additions) -> Ints:
    """The rows of the emitters of which the camera may see a particle."""
    columns, shot = world.cached(EmitterColumns), additions.shot
    rows = world.storage.rows(Emitter)
    rows = rows[columns.named["kept"][rows] > 0]
    rows = near_enough(additions.scene, shot.eye, rows)
    additions.scene.composer.compose(rows)
    layer_mask, has_passes = int(shot.camera.layer_mask), bool(shot.camera.passes)
    sight = world.cached(Sights).of(shot.view, shot.projection, layer_mask, has_passes)
    return rows[: cull_emitters(columns.looks, rows, *_placing_and_time(world, additions), sight)]


def _pack(world: World, additions: Additions, rows: Ints, out: Quads) -> _Packed:
    """Write the particles of the emitters in `rows` to `out`."""
    edges = np.zeros(len(rows) + 1, np.int64)
    centres = np.zeros((len(rows), 3))
    looks = world.cached(EmitterColumns).looks
    pack_particles(looks, rows, *_placing_and_time(world, additions), out, edges[1:], centres)
    if not np.isfinite(centres).all():
        report_unusable_poses(world.poses)
        centres[~np.isfinite(centres)] = 0
    return _Packed(rows, edges[:-1], edges[1:], centres, out)


def _glowing(world: World, additions: Additions, rows: Ints) -> list[Extra]:
    """A draw call for each of these additive emitters."""
    memory, stamp = world.cached(_Memory), additions.scene.composer.stamp
    if memory.stamp != stamp:
        memory.stamp, memory.glowing = stamp, {}
    new = rows[[row not in memory.glowing for row in rows.tolist()]]
    if len(new):
        count = int(world.cached(EmitterColumns).named["kept"][new].sum())
        packed = _pack(world, additions, new, as_quads(*additions.instances.room(count)))
        first = additions.instances.keep(packed.stops.item(-1))
        spans = (first + packed.starts).tolist(), (packed.stops - packed.starts).tolist()
        extras = _extras(world, additions, new, *spans, packed.centres)
        memory.glowing.update(zip(new.tolist(), extras, strict=True))
    return [memory.glowing[row] for row in rows.tolist()]


def _apart(world: World, additions: Additions, packed: _Packed, ranks: Longs) -> Iterator[Extra]:
    """A draw call for each of the packed emitters in `ranks`."""
    edges = _copy_in(world, additions, packed, ranks)
    spans = edges[:-1].tolist(), (edges[1:] - edges[:-1]).tolist()
    return _extras(world, additions, packed.rows[ranks], *spans, packed.centres[ranks])


def _extras(
    world: World,
    additions: Additions,
    rows: Ints,
    firsts: list[int],
    counts: list[int],
    centres: Doubles,
) -> Iterator[Extra]:
    """A draw call with the look of each emitter in `rows`."""
    named = world.cached(EmitterColumns).named
    materials = world.cached(QuadMaterials)
    textures = pool_of(world, "texture").values
    masks = additions.scene.visibility.masks[rows].tolist()
    fields = (named[name][rows].tolist() for name in ("texture", "additive", "order"))
    for first, count, centre, mask, texture, additive, order in zip(
        firsts, counts, centres, masks, *fields, strict=True
    ):
        material = materials.get(textures[texture] or _dot(), additive=additive, facing=True)
        yield Extra(quad_batch(material, first, count), mask, centre, 0, order)


def _shared(
    world: World, additions: Additions, packed: _Packed, nearness: Doubles, others: Array
) -> Iterator[Extra]:
    """Draw calls that give the picture that one for each emitter would, from far to near.

    `others` is the Z in view space of every other blended thing, ascending.
    """
    shot = additions.shot
    orders = world.cached(EmitterColumns).named["order"][packed.rows]
    ranks = np.lexsort((nearness, orders))
    is_mirrored = any(each.mirror is not None for each in shot.camera.passes)
    if is_mirrored:  # It sees them in another order, so each is sorted by itself.
        batches = np.arange(len(ranks))
    else:
        # One at the very depth of something else must not take those before or behind it along.
        depths = nearness[ranks]
        behind = others.searchsorted(depths, "left") + others.searchsorted(depths, "right")
        orders = orders[ranks]
        stages = np.zeros(len(ranks), np.int64)
        stages[1:] = ((orders[1:] != orders[:-1]) | (behind[1:] != behind[:-1])).cumsum()
        batches = _batches(world, additions, packed, ranks, stages)
    by_batch = np.argsort(batches, kind="stable")
    ranks = ranks[by_batch]
    edges = _copy_in(world, additions, packed, ranks)
    bounds = batches[by_batch].searchsorted(np.arange(batches.max() + 2))
    heads, edges = ranks[bounds[:-1]], edges[bounds]
    centres = packed.centres[heads] if is_mirrored else np.outer(nearness[heads], shot.view[2, :3])
    spans = edges[:-1].tolist(), (edges[1:] - edges[:-1]).tolist()
    return _extras(world, additions, packed.rows[heads], *spans, centres)


def _copy_in(world: World, additions: Additions, packed: _Packed, ranks: Longs) -> Longs:
    """Add the particles of the emitters in `ranks` to the frame's instances, in that order.

    Returns each emitter's first row there, and then the row after the last one's.
    """
    starts, stops = packed.starts[ranks], packed.stops[ranks]
    edges: Longs = np.concatenate([[0], np.cumsum(stops - starts)])
    room = as_quads(*additions.instances.room(edges.item(-1)))
    is_blended = ~world.cached(EmitterColumns).named["additive"][packed.rows[ranks]]
    sorting = world.cached(_Memory).sorting(is_blended, additions.shot, (stops - starts).max())
    copy_clouds(Clouds(starts, stops, packed.quads.instances), packed.quads.styles, sorting, room)
    return edges + additions.instances.keep(edges.item(-1))


def _batches(
    world: World, additions: Additions, packed: _Packed, ranks: Longs, stages: Longs
) -> Longs:
    """The number of the draw call for each emitter in `ranks`. No call spans two `stages`."""
    named, rows = world.cached(EmitterColumns).named, packed.rows[ranks]
    additive = named["additive"][rows]
    masks = additions.scene.visibility.masks[rows]
    looks = (named["texture"][rows].astype(np.int64) * 2 + additive) << 32 | masks
    if (looks == looks[0]).all():
        return stages
    clouds = Clouds(packed.starts[ranks], packed.stops[ranks], packed.quads.instances)
    candidates = Candidates(looks, additive, stages, _cells(additions.shot, clouds))
    batches = np.empty(len(ranks), np.int64)
    assign_batches(candidates, np.zeros((2, GRID, GRID), np.int32), np.empty_like(looks), batches)
    return batches


def _cells(shot: Shot, clouds: Clouds) -> Ints:
    """The part of the screen that each emitter may cover. A pass may see them from one side."""
    cells = np.tile(np.array([0, GRID, 0, GRID], np.int32), (len(clouds.starts), 1))
    if not shot.camera.passes:
        cover_cells(clouds, np.ascontiguousarray(shot.projection @ shot.view, np.float64), cells)
    return cells


@cache
def _dot() -> Texture:
    """White, solid to a third of its radius, and fading smoothly from there."""
    across = (np.arange(64) - 31.5) / 32
    fade = np.clip(1.5 * (1 - np.hypot(across, across[:, None])), 0, 1)
    pixels = np.full((64, 64, 4), 255, np.uint8)
    pixels[..., 3] = np.rint(255 * fade * fade * (3 - 2 * fade))
    return Texture(pixels)
