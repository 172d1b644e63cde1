"""Draws particles as squares that face the camera. Emitters that look alike share draw calls."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from stepframe.components.particles import Emitter
from stepframe.engine.arrays import Array, Doubles, Ints, Longs, grown
from stepframe.engine.assets.texture import Texture
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.blocks import INSTANCE, STYLE
from stepframe.engine.kernels.clouds import (
    GRID,
    Candidates,
    Clouds,
    assign_batches,
    copy_runs,
    cover_cells,
)
from stepframe.engine.kernels.quads import Placing, Quads, pack_particles
from stepframe.engine.render.extras import Extra
from stepframe.engine.render.quads import QuadMaterials, as_quads, quad_batch
from stepframe.engine.world.pose_buffer import report_unusable_poses
from stepframe.engine.world.world import World
from stepframe.systems.particles.stepping import EmitterColumns, pool_of, shown_alpha
from stepframe.systems.render.cameras import Shot
from stepframe.systems.render.drawing import Additions, Drawing, only_with

_LARGE = 2048
"""With this many particles, a draw call of an emitter's own costs less than copying them."""


class _Packed(NamedTuple):
    """Emitters that have particles to show, and which rows of `quads` those are."""

    rows: Ints
    starts: Longs
    stops: Longs
    centres: Doubles
    quads: Quads


class _Frame:
    """Particles look the same to every camera, so they are packed once a frame."""

    def __init__(self, _: World) -> None:
        self.stamp = 0
        """Of the frame's pass over the poses, which tells one frame from another."""
        self.extras: list[Extra] = []
        """One for each emitter that has a draw call of its own."""
        self.small: _Packed | None = None
        """The others. Each camera copies them from `instances` and `styles`, in its own order."""
        self.instances: Array = np.zeros(0, INSTANCE)
        self.styles: Array = np.zeros(0, STYLE)


@only_with(Emitter)
def draw_particles(world: World, drawing: Drawing) -> None:
    additions = drawing.additions
    frame = world.cached(_Frame)
    stamp = additions.scene.composer.stamp
    if frame.stamp != stamp:
        _pack_frame(world, additions, frame)
        frame.stamp = stamp
    additions.extras += frame.extras
    if frame.small is not None:
        nearness = frame.small.centres @ additions.shot.view[2, :3]
        additions.interleave(partial(_shared, world, additions, frame.small, nearness), nearness)


def _pack_frame(world: World, additions: Additions, frame: _Frame) -> None:
    frame.extras, frame.small = [], None
    kept = world.cached(EmitterColumns).named["kept"]
    rows = world.storage.rows(Emitter)
    rows = rows[(kept[rows] > 0) & (additions.scene.visibility.flags[rows] & layout.HIDDEN == 0)]
    is_small = kept[rows] < _LARGE
    if np.count_nonzero(is_small) > 1:
        small, rows = rows[is_small], rows[~is_small]
        count = int(kept[small].sum())
        frame.instances, frame.styles = grown(frame.instances, count), grown(frame.styles, count)
        packed = _pack(world, additions, small, as_quads(frame.instances, frame.styles))
        frame.small = packed if len(packed.rows) else None
    if len(rows):
        room = as_quads(*additions.instances.room(int(kept[rows].sum())))
        packed = _pack(world, additions, rows, room)
        first = additions.instances.keep(int(packed.stops.max(initial=0)))
        spans = (first + packed.starts).tolist(), (packed.stops - packed.starts).tolist()
        frame.extras += _extras(world, additions, packed.rows, *spans, packed.centres)


def _pack(world: World, additions: Additions, rows: Ints, out: Quads) -> _Packed:
    """Write the particles of the emitters in `rows` to `out`."""
    scene = additions.scene
    scene.composer.compose(rows)
    edges = np.zeros(len(rows) + 1, np.int64)
    centres = np.zeros((len(rows), 3))
    when = shown_alpha(world, scene.composer.alpha), world.time.dt
    placing = Placing(
        scene.composer.arrays.matrices, scene.visibility.flags, scene.visibility.masks
    )
    looks = world.cached(EmitterColumns).looks
    pack_particles(looks, rows, placing, when, out, edges[1:], centres)
    if not np.isfinite(centres).all():
        report_unusable_poses(world.poses)
        centres[~np.isfinite(centres)] = 0
    shown = np.flatnonzero(edges[1:] > edges[:-1])
    return _Packed(rows[shown], edges[shown], edges[shown + 1], centres.take(shown, axis=0), out)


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
    masks = additions.scene.visibility.masks[packed.rows]
    ranks = np.lexsort((nearness, orders))
    ranks = ranks[masks[ranks] & np.uint32(int(shot.camera.layer_mask)) != 0]
    if not len(ranks):
        return iter(())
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
    edges = _copy_in(additions, packed, ranks)
    bounds = batches[by_batch].searchsorted(np.arange(batches.max() + 2))
    heads, edges = ranks[bounds[:-1]], edges[bounds]
    centres = packed.centres[heads] if is_mirrored else np.outer(nearness[heads], shot.view[2, :3])
    spans = edges[:-1].tolist(), (edges[1:] - edges[:-1]).tolist()
    return _extras(world, additions, packed.rows[heads], *spans, centres)


def _copy_in(additions: Additions, packed: _Packed, ranks: Longs) -> Longs:
    """Add the particles of the emitters in `ranks` to the frame's instances, in that order.

    Returns each emitter's first row there, and then the row after the last one's.
    """
    starts, stops = packed.starts[ranks], packed.stops[ranks]
    edges: Longs = np.concatenate([[0], np.cumsum(stops - starts)])
    room = as_quads(*additions.instances.room(edges.item(-1)))
    for source, out in zip(packed.quads, room, strict=True):
        width = source.shape[1]
        copy_runs(source.ravel(), starts * width, stops * width, out.ravel())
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
