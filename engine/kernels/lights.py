"""Lights: from columns to world-space rows, and from one view's rows to its std140 block."""

import math
from typing import Any

import numpy as np

from stepframe.engine.arrays import Bools, Bytes, Floats, Ints, Masks
from stepframe.engine.kernels import affine, layout
from stepframe.engine.kernels.affine import ONE, ZERO
from stepframe.engine.kernels.jit import helper, kernel

POINT, SPOT, DIRECTIONAL, AMBIENT = range(4)
"""The first three are the w of a light's parameters."""
POSITION, COLOR, DIRECTION, PARAMS, KIND, SHADOWS, WIDTH = 0, 3, 6, 9, 12, 13, 14
"""Columns of a placed light. SHADOWS is 0 for none, else a sun's shadow distance or 1."""


@kernel
def place_lights(
    kind: int,
    rows: Ints,
    places: Ints,
    matrices: Floats,
    visibility: Bytes,
    out: Floats,
    out_masks: Masks,
    color: Floats,
    intensity: Floats,
    reach: Floats,
    inner: Floats,
    outer: Floats,
    shadows: Bools,
    masks: Masks,
) -> int:
    """Write each light at its place. One that is hidden or not finite gets the mask 0.

    Returns how many are not finite. Columns that a kind does not have are not read. A sun's
    `reach` is that of its shadows.
    """
    unusable = 0
    for n in range(len(rows)):
        row, i = rows[n], places[n]
        m, power = affine.load_matrix(matrices, row), intensity[row]
        red, green, blue = color[row, 0] * power, color[row, 1] * power, color[row, 2] * power
        length = np.sqrt(m[2] * m[2] + m[6] * m[6] + m[10] * m[10])
        travel = (-m[2] / length, -m[6] / length, -m[10] / length) if length else (ZERO, ZERO, -ONE)
        params = (reach[row] if kind <= SPOT else ZERO, ZERO, ZERO, affine.single(kind))
        if kind == SPOT:
            cosine = math.cos(np.float64(outer[row]))
            ramp = 1 / max(math.cos(np.float64(inner[row])) - cosine, 1e-6)
            params = (params[0], affine.single(cosine), affine.single(ramp), params[3])
        affine.store3(out, i, POSITION, (m[3], m[7], m[11]))
        affine.store3(out, i, COLOR, (red, green, blue))
        affine.store3(out, i, DIRECTION, travel)
        affine.store4(out, i, PARAMS, params)
        total = red + green + blue + params[0] + params[1] + params[2]
        out[i, SHADOWS] = ZERO
        if kind != AMBIENT and shadows[row]:
            out[i, SHADOWS] = reach[row] if kind == DIRECTIONAL else ONE
        total += out[i, SHADOWS]
        finite = affine.is_finite(m) & (total * ZERO == ZERO)
        unusable += not finite
        out_masks[i] = masks[row] if finite and not visibility[row] & layout.HIDDEN else 0
    return unusable


@kernel
def choose_lights(
    placed: Floats,
    masks: Masks,
    layer_mask: int,
    chosen: Ints,
    ambient: Floats,
    sun_direction: Floats,
    sun_color: Floats,
    position: Floats,
    color: Floats,
    direction: Floats,
    params: Floats,
    out_masks: Masks,
) -> tuple[int, int, bool]:
    """Fill a view's arrays from placed lights, with as many punctual ones as fit, then zeros.

    `chosen` gets the place of each. Returns how many there were, the sun's place or -1, and
    whether any has shadows.
    """
    count, sun, shadows = 0, -1, False
    for part in range(3):
        ambient[part] = sun_direction[part] = sun_color[part] = ZERO
    for i in range(len(masks)):
        if not masks[i] & layer_mask:
            continue
        shadows |= placed[i, SHADOWS] > ZERO
        if placed[i, KIND] == AMBIENT:
            for part in range(3):
                ambient[part] += placed[i, COLOR + part]
        elif placed[i, KIND] == DIRECTIONAL and sun < 0:
            sun = i
            for part in range(3):
                sun_direction[part] = placed[i, DIRECTION + part]
                sun_color[part] = placed[i, COLOR + part]
        else:
            if count < len(chosen):
                chosen[count] = i
            count += 1
    for n in range(len(chosen)):
        used, i = n < count, chosen[n]
        out_masks[n] = masks[i] if used else 0
        for part in range(4):
            params[n, part] = placed[i, PARAMS + part] if used else ZERO
        for part in range(3):
            position[n, part] = placed[i, POSITION + part] if used else ZERO
            color[n, part] = placed[i, COLOR + part] if used else ZERO
            direction[n, part] = placed[i, DIRECTION + part] if used else ZERO
    return count, sun, shadows


@helper
def _put(block: Floats, vector: Any, x: Any, y: Any, z: Any, w: Any) -> None:
    at = 4 * vector
    block[at], block[at + 1], block[at + 2], block[at + 3] = x, y, z, w


@kernel
def pack_lights(
    sun_mask: int,
    count: int,
    eye_x: float,
    eye_y: float,
    eye_z: float,
    block: Floats,
    bits: Masks,
    ambient: Floats,
    sun_direction: Floats,
    sun_color: Floats,
    position: Floats,
    color: Floats,
    direction: Floats,
    params: Floats,
    masks: Masks,
) -> None:
    """Write every float of one `LIGHT_UNIFORMS` block. `bits` is the same memory as `block`."""
    _put(block, 0, ambient[0], ambient[1], ambient[2], 0)
    _put(block, 1, sun_direction[0], sun_direction[1], sun_direction[2], 0)
    _put(block, 2, sun_color[0], sun_color[1], sun_color[2], 0)
    _put(block, 3, eye_x, eye_y, eye_z, 0)
    _put(block, 4, count, 0, 0, 0)
    most = len(params)
    tail = 5 + 4 * most
    _put(block, tail, 0, 0, 0, 0)
    bits[4 * tail] = sun_mask
    for i in range(most):
        _put(block, 5 + i, position[i, 0], position[i, 1], position[i, 2], 0)
        _put(block, 5 + most + i, color[i, 0], color[i, 1], color[i, 2], 0)
        _put(block, 5 + 2 * most + i, direction[i, 0], direction[i, 1], direction[i, 2], 0)
        _put(block, 5 + 3 * most + i, params[i, 0], params[i, 1], params[i, 2], params[i, 3])
        bits[4 * tail + 4 + i] = masks[i]
