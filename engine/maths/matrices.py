"""4 x 4 matrices, which act as `matrix @ vector`. For one at a time: kernels do the batches."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Floats


def as_matrix(value: Any, what: str) -> Floats:
    """A new (4, 4) array from an array, or from a pyrr or PyGLM matrix."""
    library = type(value).__module__.partition(".")[0]
    if library == "pyrr":  # It multiplies row vectors.
        value = np.asarray(value).T
    elif library in ("glm", "pyglm") and hasattr(value, "to_list"):  # A list of columns.
        value = np.transpose(value.to_list())
    return checks.finite_floats(value, what, 4, 4)


def decompose(matrix: Array) -> tuple[Doubles, Doubles, Doubles]:
    """Position, rotation (xyzw) and scale of an affine matrix. Shear is lost."""
    linear = np.array(matrix[:3, :3], np.float64)
    scale = np.linalg.norm(linear, axis=0)
    if np.linalg.det(linear) < 0:
        scale[0] = -scale[0]
    # The nearest rotation, which also exists when an axis is scaled to nothing.
    left, _, right = np.linalg.svd(linear / np.where(scale == 0, 1, scale))
    if np.linalg.det(left @ right) < 0:
        left[:, 2] = -left[:, 2]
    return np.array(matrix[:3, 3], np.float64), rotation_of(left @ right), scale


def rotation_of(basis: Array) -> Doubles:
    """The quaternions (..., 4) of rotation matrices (..., 3, 3)."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(basis, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own parts. The longest is the most exact.
    rows = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    candidates = np.moveaxis(np.array(rows, np.float64), (0, 1), (-2, -1))
    best = np.argmax(np.diagonal(candidates, axis1=-2, axis2=-1), axis=-1)
    chosen = np.take_along_axis(candidates, best[..., None, None], axis=-2)[..., 0, :]
    unit: Doubles = chosen / np.linalg.norm(chosen, axis=-1, keepdims=True)
    return unit
