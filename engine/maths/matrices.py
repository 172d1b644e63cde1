"""4 x 4 matrices, which act as `matrix @ vector`. For one at a time: kernels do the batches."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.arrays import Array, Doubles, Floats
from stepframe.engine.maths import portable

_MOST_SQUARINGS = 24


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
    if determinant(linear) < 0:
        scale[0] = -scale[0]
    rotation = _nearest_rotation(linear / np.where(scale == 0, 1, scale))
    return np.array(matrix[:3, 3], np.float64), rotation, scale


def determinant(matrix: Array) -> float:
    """Of the upper left 3 x 3. Here and below, LAPACK's last bits would depend on the processor."""
    (a, b, c), (d, e, f), (g, h, i) = matrix[:3, :3].tolist()
    return float(a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g))


def relative_to(outer: Doubles, inner: Doubles) -> Doubles:
    """The affine matrix m for which `outer @ m` is `inner`. `outer`'s determinant is not 0."""
    axes = outer[:3, :3].T
    inverse = np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]]) / determinant(outer)
    result = inner.copy()
    result[:3, 3] -= outer[:3, 3]
    result[:3] = portable.matmul(inverse, result[:3])
    return result


def _nearest_rotation(basis: Doubles) -> Doubles:
    """It also exists when the axes are sheared, or one is scaled to nothing.

    It is the eigenvector of `_products` with the largest eigenvalue, as Horn showed. Squaring that
    matrix over and over leaves only multiples of it.
    """
    if not basis.any():
        return np.array([0.0, 0.0, 0.0, 1.0])
    products = _products(basis) / 4
    for _ in range(_MOST_SQUARINGS):
        products = portable.matmul(products, products)
        trace = products.trace()
        products /= trace
        if abs(trace - 1) < 1e-14 and np.square(products).sum() > 1 - 1e-14:
            break
    return _longest_row(products)


def rotation_of(basis: Array) -> Doubles:
    """The quaternions (..., 4) of rotation matrices (..., 3, 3)."""
    return _longest_row(_products(basis))


def _products(basis: Array) -> Doubles:
    """(..., 4, 4). Of a rotation, each row is four times its quaternion times one part of that."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(basis, (-2, -1), (0, 1))
    rows = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    return np.moveaxis(np.array(rows, np.float64), (0, 1), (-2, -1))


def _longest_row(candidates: Doubles) -> Doubles:
    """Of `_products`, with length one. The longest is the most exact."""
    best = np.argmax(np.diagonal(candidates, axis1=-2, axis2=-1), axis=-1)
    chosen = np.take_along_axis(candidates, best[..., None, None], axis=-2)[..., 0, :]
    unit: Doubles = chosen / np.linalg.norm(chosen, axis=-1, keepdims=True)
    return unit
