"""Lights: from columns to world-space rows, and from one view's rows to its std140 block.

Every frame calls these kernels, so a bundle comes as a plain tuple: `tuple(bundle)`. numba takes a
microsecond longer to recognise a named one.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Bools, Bytes, Floats, Floats2, Ints, Masks
from stepframe.engine.kernels import affine, blocks, layout
from stepframe.engine.kernels.affine import ONE, ZERO, Parts
from stepframe.engine.kernels.jit import helper, kernel

POINT, SPOT, DIRECTIONAL, AMBIENT = range(4)
"""The first three are the w of a light's parameters."""

# Columns of a placed light.
POSITION = 0
COLOR = 3
DIRECTION = 6
PARAMS = RANGE = 9
"""Four parameters, as `SceneLights.punctual_params` has them."""
COS_OUTER = 10
KIND = 12
SHADOWS = 13
"""0 for none, else a sun's shadow distance or 1."""
WIDTH = 14


class LightColumns(NamedTuple):
    """The columns of one kind of light, by row. Those that the kind lacks are not read."""

    kind: int
    color: Floats2
    intensity: Floats
    reach: Floats
    """A lamp's range, or the distance of a sun's shadows."""
    inner: Floats
    outer: Floats
    shadows: Bools
    masks: Masks


@kernel
def place_lights(
    columns: Annotated[Parts, LightColumns],
    rows: Ints,
    places: Ints,
    matrices: Floats2,
    visibility: Bytes,
    out: Floats2,
    out_masks: Masks,
) -> int:
    """Write each light at its place, and return how many are not finite.

    A light that is hidden or not finite gets the mask 0. `columns` is a `LightColumns`.
    """
    kind, color, intensity, reach, inner, outer, shadows, masks = columns
    unusable = 0
    for n in range(len(rows)):
        row, i = rows[n], places[n]
        m = affine.load_matrix(matrices, row)
        power = intensity[row]
        red, green, blue = color[row, 0] * power, color[row, 1] * power, color[row, 2] * power
        # Light travels along the entity's -Z, which is the matrix's third column.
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


@helper
def _copy(placed: Floats, light: Any, column: Any, width: Any, block: Floats, at: Any) -> None:
    for part in range(width):
        block[at + part] = placed[light, column + part]


@kernel
def choose_lights(
    placed: Floats2,
    masks: Masks,
    layer_mask: int,
    eye: tuple[float, float, float],
    chosen: Ints,
    block: Floats,
    bits: Masks,
) -> tuple[int, int, bool]:
    """Write a whole `LIGHT_UNIFORMS` block, with as many punctual lights as fit, and then zeros.

    `chosen` gets the place of each. Returns how many there were, the sun's place or -1, and
    whether any punctual light has shadows. `bits` is the same memory as `block`: to make that view
    here would take a third of a second to compile.
    """
    for word in range(len(block)):
        block[word] = ZERO
    count = 0
    sun = -1
    shadows = False
    for i in range(len(masks)):
        if not masks[i] & layer_mask:
            continue
        if placed[i, KIND] == AMBIENT:
            for part in range(3):
                block[blocks.LIGHT_AMBIENT + part] += placed[i, COLOR + part]
        elif placed[i, KIND] == DIRECTIONAL and sun < 0:
            sun = i
            _copy(placed, i, DIRECTION, 3, block, blocks.LIGHT_SUN_DIRECTION)
            _copy(placed, i, COLOR, 3, block, blocks.LIGHT_SUN_COLOR)
            bits[blocks.LIGHT_SUN_MASK] = masks[i]
        else:
            if count < len(chosen):
                chosen[count] = i
                shadows |= placed[i, SHADOWS] > ZERO
                _copy(placed, i, POSITION, 3, block, blocks.LIGHT_POSITIONS + 4 * count)
                _copy(placed, i, COLOR, 3, block, blocks.LIGHT_COLORS + 4 * count)
                _copy(placed, i, DIRECTION, 3, block, blocks.LIGHT_DIRECTIONS + 4 * count)
                _copy(placed, i, PARAMS, 4, block, blocks.LIGHT_PARAMS + 4 * count)
                bits[blocks.LIGHT_MASKS + count] = masks[i]
            count += 1
    for part in range(3):
        block[blocks.LIGHT_EYE + part] = eye[part]
    block[blocks.LIGHT_COUNTS] = min(count, len(chosen))
    return count, sun, shadows
