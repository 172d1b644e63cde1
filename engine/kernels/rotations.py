"""Batches of quaternions. An input with one row stands for every row of the output."""

from stepframe.engine.arrays import Floats
from stepframe.engine.kernels import affine
from stepframe.engine.kernels.jit import kernel


@kernel
def compose_rotations(left: Floats, right: Floats, out: Floats) -> None:
    """`out = left @ right`, normalised so that repeated turns do not drift. May be in place."""
    left_step, right_step = len(left) > 1, len(right) > 1
    for i in range(len(out)):
        a, b = affine.load4(left, i * left_step, 0), affine.load4(right, i * right_step, 0)
        affine.store4(out, i, 0, affine.unit4(affine.quaternion_product(a, b)))
