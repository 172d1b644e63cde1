"""Aiming a sun's cascades of shadow maps along a camera's view."""

import numpy as np

from stepframe.engine.arrays import Doubles2, Floats2, ReadOnly
from stepframe.engine.kernels.jit import kernel

_CORE = 0.89
"""The share of a cascade's radius that holds its slice. In the rest, the next one fades in."""


@kernel
def fit_cascades(
    basis: ReadOnly[Doubles2],
    view: ReadOnly[Doubles2],
    eye: tuple[float, float, float],
    spheres: ReadOnly[Doubles2],
    columns: tuple[int, int],
    tiles: Floats2,
) -> None:
    """Write each tile's matrix, which is its first 16 floats, and the size of its texels.

    `basis` is the light's rotation. `spheres` has the depth and the radius of each slice of the
    view. `columns` says where a tile has its side, and where its texel's size.
    """
    side_at, texel_at = columns
    for tile in range(len(tiles)):
        depth, radius = spheres[tile, 0], spheres[tile, 1] / _CORE
        texel = 2 * radius / tiles[tile, side_at]
        x, y = eye[0] - depth * view[2, 0], eye[1] - depth * view[2, 1]
        z = eye[2] - depth * view[2, 2]
        for axis in range(3):
            scale = (-1 if axis == 2 else 1) / radius
            along = x * basis[axis, 0] + y * basis[axis, 1] + z * basis[axis, 2]
            for part in range(3):
                tiles[tile, 4 * axis + part] = basis[axis, part] * scale
            # By whole texels, so that the edges of shadows do not crawl as the camera moves.
            tiles[tile, 4 * axis + 3] = -np.rint(along / texel) * texel * scale
            tiles[tile, 12 + axis] = 0
        tiles[tile, 15] = 1
        tiles[tile, texel_at] = texel
