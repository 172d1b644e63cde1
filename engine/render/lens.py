"""A camera's matrices and frustum."""

import math
import warnings
from functools import lru_cache

import numpy as np

from stepframe.engine.arrays import Array, Doubles, Floats, frozen

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pyrr's classes, which we do not use, warn under new numpy.
    from pyrr import matrix44

_PLANES = np.array(
    [[1, 0, 0, 1], [-1, 0, 0, 1], [0, 1, 0, 1], [0, -1, 0, 1], [0, 0, 1, 1], [0, 0, -1, 1]], float
)


@lru_cache(maxsize=64)
def projection(
    fov_y: float, height: float | None, aspect: float, near: float, far: float
) -> Doubles:
    """To GL's clip space: orthographic if a `height` is given. Read-only."""
    top = near * math.tan(fov_y / 2) if height is None else height / 2
    bounds = -top * aspect, top * aspect, -top, top, near, far
    if height is None:
        for_rows = matrix44.create_perspective_projection_from_bounds(*bounds, dtype=np.float64)
    else:
        for_rows = matrix44.create_orthogonal_projection(*bounds, dtype=np.float64)
    return frozen(np.ascontiguousarray(for_rows.T, np.float64))


def view_matrix(pose: Array) -> Doubles | None:
    """The inverse of a camera's world matrix, without its scale; None if it has no direction."""
    (_, ux, bx, x), (_, uy, by, y), (_, uz, bz, z) = pose[:3].tolist()
    right = uy * bz - uz * by, uz * bx - ux * bz, ux * by - uy * bx
    up = by * right[2] - bz * right[1], bz * right[0] - bx * right[2], bx * right[1] - by * right[0]
    rows = []
    for axis in (right, up, (bx, by, bz)):
        length = math.hypot(*axis)
        if not (length > 0 and math.isfinite(length + x + y + z)):
            return None
        a, b, c = (part / length for part in axis)
        rows.append((a, b, c, -(a * x + b * y + c * z)))
    return np.array([*rows, (0, 0, 0, 1)], np.float64)


def frustum(to_clip: Doubles) -> Floats:
    """(6, 4) planes with unit normals, inward."""
    planes = _PLANES @ to_clip
    lengths = np.sqrt(np.square(planes[:, :3]).sum(axis=1, keepdims=True))
    planes /= np.maximum(lengths, 1e-300)
    # Rounding in the GPU's float32 depth moves the far plane, the more the further it is from
    # the near one. That plane's normal is short in the same proportion.
    planes[5, 3] += (
        1e-6 * abs(planes[5, 3] + planes[4, 3]) * lengths[4, 0] / max(lengths[5, 0], 1e-30)
    )
    return np.asarray(np.clip(planes, -3e38, 3e38), np.float32)
