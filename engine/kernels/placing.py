"""World positions and rotations of rows, from live poses. Each row climbs to its root."""

import numpy as np

from stepframe.engine.arrays import Floats2, Ints
from stepframe.engine.kernels import affine
from stepframe.engine.kernels.affine import Parts
from stepframe.engine.kernels.capture import live_matrix
from stepframe.engine.kernels.compose import parent_row
from stepframe.engine.kernels.jit import helper, kernel, subroutine
from stepframe.engine.kernels.layout import Poses, Tree
from stepframe.engine.kernels.rotations import aimed

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0)


@helper
def _wide(values: Floats2, row: int) -> Parts:
    x, y, z, w = affine.load4(values, row, 0)
    return np.float64(x), np.float64(y), np.float64(z), np.float64(w)


@subroutine
def _space_above(tree: Tree, poses: Poses, row: int, zero_scale: float) -> Parts:
    """The parent's world matrix, in float64. A scale of 0 is read as `zero_scale`."""
    matrix: Parts = _IDENTITY
    row = parent_row(tree, row)
    while row:
        x, y, z = affine.load3(poses.scale, row, 0)
        scale = x + zero_scale * (x == 0), y + zero_scale * (y == 0), z + zero_scale * (z == 0)
        x, y, z = affine.load3(poses.position, row, 0)
        position = np.float64(x), np.float64(y), np.float64(z)
        matrix = affine.product(affine.trs(position, _wide(poses.rotation, row), scale), matrix)
        row = parent_row(tree, row)
    return matrix


@helper
def _inverse(m: Parts) -> Parts:
    """Of the 3 x 3 part. It is not finite if `m` flattens space."""
    k = 1.0 / affine.determinant(m)
    a, b, c, _, d, e, f, _, g, h, i, _ = m
    top = (e * i - f * h) * k, (c * h - b * i) * k, (b * f - c * e) * k, 0.0
    middle = (f * g - d * i) * k, (a * i - c * g) * k, (c * d - a * f) * k, 0.0
    return top + middle + ((d * h - e * g) * k, (b * g - a * h) * k, (a * e - b * d) * k, 0.0)


@helper
def _unit_axis(m: Parts, column: int) -> Parts:
    x, y, z = m[column], m[4 + column], m[8 + column]
    length = np.sqrt(x * x + y * y + z * z)
    return x / length, y / length, z / length


@subroutine
def _carried(space: Parts, rotation: Parts) -> Parts:
    """The rotation that has Z, and then Y, where `space` takes those of `rotation`."""
    axes = affine.product(space, affine.trs((0.0, 0.0, 0.0), rotation, (1.0, 1.0, 1.0)))
    return aimed(_unit_axis(axes, 2), _unit_axis(axes, 1))


@kernel
def read_world_poses(tree: Tree, poses: Poses, rows: Ints, out: Floats2) -> None:
    """`out` is (n, 3) for positions, with the bits of `compose_live`, or (n, 4) for rotations."""
    for i in range(len(rows)):
        row = rows[i]
        above = parent_row(tree, row)
        if out.shape[1] == 3:
            point = affine.load3(poses.position, row, 0)
            while above:
                point = affine.apply_to_point(live_matrix(poses, above), point)
                above = parent_row(tree, above)
            affine.store3(out, i, 0, point)
        else:
            rotation = _wide(poses.rotation, row)
            if above:
                rotation = _carried(_space_above(tree, poses, row, 1.0), rotation)
            affine.store4(out, i, 0, rotation)


@kernel
def count_ancestors(tree: Tree, rows: Ints, out: Ints) -> None:
    for i in range(len(rows)):
        out[i] = 0
        row = parent_row(tree, rows[i])
        while row:
            out[i] += 1
            row = parent_row(tree, row)


@kernel
def write_world_poses(tree: Tree, poses: Poses, rows: Ints, values: Floats2) -> int:
    """The inverse of `read_world_poses`, in the order of `rows`.

    Returns -1, or else stops at the first result that is not finite, and returns its index.
    """
    for i in range(len(rows)):
        row, is_rotation = rows[i], values.shape[1] == 4
        space = _space_above(tree, poses, row, 1.0 if is_rotation else 0.0)
        inverse = _inverse(space)
        if is_rotation:
            rotation = _wide(values, i)
            if parent_row(tree, row):
                rotation = _carried(inverse, rotation)
            affine.store4(poses.rotation, row, 0, rotation)
            x, y, z = affine.load3(poses.rotation, row, 0)
        else:
            x, y, z = affine.load3(values, i, 0)
            offset = x - space[3], y - space[7], z - space[11]
            affine.store3(poses.position, row, 0, affine.apply_to_vector(inverse, offset))
            x, y, z = affine.load3(poses.position, row, 0)
        poses.touched[row] = 1
        if not np.isfinite(np.float64(x) + y + z):
            return i
    return -1
