"""Preparing an image's texels for the GPU."""

import numpy as np

from stepframe.engine.arrays import Bytes, ReadOnly
from stepframe.engine.kernels.jit import kernel


@kernel
def multiply_by_alpha(texels: ReadOnly[Bytes], products: ReadOnly[Bytes], out: Bytes) -> None:
    """Of flat RGBA bytes. `products[256 * alpha + value]` is what each colour value becomes."""
    for texel in range(len(texels) // 4):
        at = np.uint64(4 * texel)
        alpha = texels[at + np.uint64(3)]
        row = np.uint64(alpha) * np.uint64(256)
        for channel in range(3):
            place = at + np.uint64(channel)
            out[place] = products[row + np.uint64(texels[place])]
        out[at + np.uint64(3)] = alpha
