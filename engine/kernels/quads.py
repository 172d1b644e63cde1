"""Particles and sprites as instances of a unit square.

Each gets a row that is a `blocks.INSTANCE`, and one that is a `blocks.STYLE`.
"""

from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import (
    Bools,
    Bytes,
    Doubles2,
    Floats,
    Floats2,
    Ints,
    Longs,
    Masks,
)
from stepframe.engine.kernels import affine, blocks, lanes, layout
from stepframe.engine.kernels.affine import ONE, ZERO, Parts, single, store4
from stepframe.engine.kernels.compose import parent_row
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import Tree
from stepframe.engine.kernels.particles import (
    Looks,
    are_under_way,
    flight,
    flown,
    is_shown,
    shown,
    shown_span,
)

FIXED, CAMERA, UPRIGHT = range(3)
"""What a sprite may face."""
_NONE = 0xFFFFFFFF
"""The bits of -1: no joint, or no morph weight."""


class Sprites(NamedTuple):
    """The columns of `Sprite`, by row."""

    sheet: Ints
    size: Floats2
    pivot: Floats2
    color: Floats2
    frame: Longs
    flip_x: Bools
    flip_y: Bools
    facing: Bytes


class Scales(NamedTuple):
    """Local scales by row, and the tree that they combine along."""

    tree: Tree
    scale: Floats2


class Placing(NamedTuple):
    """Where entities are and who may see them, by row."""

    matrices: Floats2
    flags: Bytes
    masks: Masks


class Sight(NamedTuple):
    """What one camera sees."""

    mask: int
    view: Floats2
    planes: Floats2


class Quads(NamedTuple):
    """Both as floats, since lanes are. A whole number goes in by its bits."""

    instances: Floats2
    styles: Floats2


@helper
def _bits(word: Any) -> Any:
    return np.uint32(word).view(np.float32)


@helper
def _write(out: Quads, at: Any, x: Parts, y: Parts, p: Parts, mask: Any) -> None:
    """A square with sides `x` and `y` around `p`. It is unlit, so its Z axis is of no account."""
    store4(out.instances, at, 0, (x[0], y[0], ZERO, p[0], x[1], y[1], ZERO, p[1]))
    store4(out.instances, at, 8, (x[2], y[2], ZERO, p[2]))
    # Stores are of four words and the tail has three, so the matrix's last word is written again.
    tail = p[2], _bits(mask), _bits(_NONE), _bits(_NONE)
    store4(out.instances, at, blocks.INSTANCE_MASK - 1, tail)


@helper
def _style(out: Quads, at: Any, color: Parts, first_uv: Any, last_uv: Any) -> None:
    front, back = lanes.halves(color[0], color[1]), lanes.halves(color[2], color[3])
    store4(out.styles, at, 0, (front, back, _bits(first_uv), _bits(last_uv)))


@helper
def _write_particle(out: Quads, at: Any, particle: Parts, mask: Any) -> Any:
    position, size, color = particle
    _write(out, at, (size, ZERO, ZERO), (ZERO, size, ZERO), position, mask)
    _style(out, at, color, blocks.TOP_LEFT_UV, blocks.BOTTOM_RIGHT_UV)
    return position


@helper
def _is_outside(planes: Floats, particle: Parts) -> Any:
    """Whether a plane has all of a particle's square behind it. Not if it is not finite."""
    (x, y, z), size, _ = particle
    reach = abs(size) * single(0.71)
    outside = reach < reach  # False, for one particle or for lanes of them.
    for side in range(len(planes)):
        a, b, c, d = affine.load4(planes, side, 0)
        depth = x * a + y * b + z * c + d
        outside = outside | ((depth < -reach) & (depth * ZERO == ZERO))
    return outside


@helper
def _is_seen(looks: Looks, row: Any, matrix: Parts, when: Parts, planes: Floats) -> Any:
    blend, dt = when
    alpha = single(blend)
    whole = flight(looks.drag[row], alpha * dt)
    first, stop = shown_span(looks, row)
    for start in range(first, stop, lanes.WIDTH):
        some = lanes.rows_apart(start, 1)
        if start + lanes.WIDTH <= stop and are_under_way(looks, some, alpha):
            if lanes.any_of(~_is_outside(planes, shown(looks, row, some, alpha, whole, matrix))):
                return True
            continue
        for i in range(start, min(start + lanes.WIDTH, stop)):
            if is_shown(looks, i, alpha):
                way = flown(looks, row, i, alpha, dt, whole)
                if not _is_outside(planes, shown(looks, row, i, alpha, way, matrix)):
                    return True
    return False


@kernel
def cull_emitters(
    looks: Looks, rows: Ints, placing: Placing, when: tuple[float, float], sight: Sight
) -> int:
    """Move the emitters of which a camera may see a particle to the front of `rows`, in order.

    Returns how many there are. It stops at an emitter's first particle in view, so those in view
    cost next to nothing. `when` is as for `pack_particles`.
    """
    count = 0
    for n in range(len(rows)):
        row = rows[n]
        if placing.flags[row] & layout.HIDDEN or not placing.masks[row] & sight.mask:
            continue
        if _is_seen(looks, row, affine.load_matrix(placing.matrices, row), when, sight.planes):
            rows[count] = row
            count += 1
    return count


@kernel
def pack_particles(
    looks: Looks,
    rows: Ints,
    placing: Placing,
    when: tuple[float, float],
    out: Quads,
    ends: Longs,
    centres: Doubles2,
) -> None:
    """Write each emitter's particles as billboards, where they end, and their mean position.

    `when` is the frame's alpha and the length of a step.
    """
    blend, dt = when
    alpha = single(blend)
    at = 0
    for n, row in enumerate(rows):
        whole = flight(looks.drag[row], alpha * dt)
        matrix = affine.load_matrix(placing.matrices, row)
        mask = placing.masks[row]
        first, stop = shown_span(looks, row)
        began = at
        x = y = z = 0.0  # The sum of the positions.
        for start in range(first, stop, lanes.WIDTH):
            some = lanes.rows_apart(start, 1)
            if start + lanes.WIDTH <= stop and are_under_way(looks, some, alpha):
                many = shown(looks, row, some, alpha, whole, matrix)
                xs, ys, zs = _write_particle(out, lanes.rows_apart(at, 1), many, mask)
                x, y, z = x + lanes.total(xs), y + lanes.total(ys), z + lanes.total(zs)
                at += lanes.WIDTH
                continue
            for i in range(start, min(start + lanes.WIDTH, stop)):
                if is_shown(looks, i, alpha):
                    way = flown(looks, row, i, alpha, dt, whole)
                    p = _write_particle(out, at, shown(looks, row, i, alpha, way, matrix), mask)
                    x, y, z = x + p[0], y + p[1], z + p[2]
                    at += 1
        count = max(np.float64(at - began), 1.0)
        ends[n] = at
        centres[n, 0], centres[n, 1], centres[n, 2] = x / count, y / count, z / count


@helper
def _length(v: Parts) -> Any:
    return np.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])


@helper
def _times(v: Parts, s: Any) -> Parts:
    return v[0] * s, v[1] * s, v[2] * s


@helper
def _mirroring(scales: Scales, row: Any) -> Parts:
    """The signs of the X and Y scales, through all ancestors. A matrix would not tell them from a
    rotation, which a billboard ignores.
    """
    across = up = ONE
    while row:
        across = -across if scales.scale[row, 0] < ZERO else across
        up = -up if scales.scale[row, 1] < ZERO else up
        row = parent_row(scales.tree, row)
    return across, up


@helper
def _placed(sprites: Sprites, scales: Scales, row: Any, m: Parts, view: Floats) -> Parts:
    """A sprite's sides and middle."""
    x, y = (m[0], m[4], m[8]), (m[1], m[5], m[9])
    if sprites.facing[row] != FIXED:
        right, up = affine.load3(view, 0, 0), affine.load3(view, 1, 0)
        if sprites.facing[row] == UPRIGHT:
            level = right[0], ZERO, right[2]
            right, up = _times(level, ONE / max(_length(level), single(1e-20))), (ZERO, ONE, ZERO)
        x_sign, y_sign = _mirroring(scales, row)
        x, y = _times(right, _length(x) * x_sign), _times(up, _length(y) * y_sign)
    x = _times(x, -sprites.size[row, 0] if sprites.flip_x[row] else sprites.size[row, 0])
    y = _times(y, -sprites.size[row, 1] if sprites.flip_y[row] else sprites.size[row, 1])
    a, b = single(0.5) - sprites.pivot[row, 0], single(0.5) - sprites.pivot[row, 1]
    middle = m[3] + a * x[0] + b * y[0], m[7] + a * x[1] + b * y[1], m[11] + a * x[2] + b * y[2]
    return x, y, middle


@kernel
def cull_sprites(
    sprites: Sprites,
    scales: Scales,
    rows: Ints,
    placing: Placing,
    sight: Sight,
    picked: Ints,
    nearness: Floats,
) -> tuple[int, int]:
    """List the rows that a camera may see, with their entities' Z in its space.

    Returns how many there are, and how many were left out for not being finite.
    """
    matrices, flags, masks = placing
    view_mask, view, planes = sight
    count = unusable = 0
    for row in rows:
        if flags[row] & layout.HIDDEN or not masks[row] & view_mask:
            continue
        m = affine.load_matrix(matrices, row)
        x, y, p = _placed(sprites, scales, row, m, view)
        reach = single(0.51) * (_length(x) + _length(y))
        inside = (reach + p[0] + p[1] + p[2]) * ZERO == ZERO
        unusable += not inside
        for side in range(len(planes)):
            inside &= affine.dot4(affine.load4(planes, side, 0), (p[0], p[1], p[2], ONE)) >= -reach
        if inside:
            picked[count] = row
            nearness[count] = view[2, 0] * m[3] + view[2, 1] * m[7] + view[2, 2] * m[11]
            count += 1
    return count, unusable


@helper
def _uv(u: Any, v: Any) -> Any:
    return np.int64(u * 65535 + 0.5) | np.int64(v * 65535 + 0.5) << 16


@kernel
def pack_sprites(
    sprites: Sprites,
    scales: Scales,
    rows: Ints,
    placing: Placing,
    view: Floats2,
    grids: Floats2,
    out: Quads,
) -> None:
    """`grids` has each sheet's columns, rows, and how far in from a frame's edges to sample."""
    for at, row in enumerate(rows):
        x, y, p = _placed(sprites, scales, row, affine.load_matrix(placing.matrices, row), view)
        _write(out, at, x, y, p, placing.masks[row])
        across, down, inset_u, inset_v = affine.load4(grids, sprites.sheet[row], 0)
        line, column = divmod(sprites.frame[row] % np.int64(across * down), np.int64(across))
        first_uv = _uv(column / across + inset_u, line / down + inset_v)
        last_uv = _uv((column + 1) / across - inset_u, (line + 1) / down - inset_v)
        _style(out, at, affine.load4(sprites.color, row, 0), first_uv, last_uv)
