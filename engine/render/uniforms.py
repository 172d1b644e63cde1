"""One array for all of a frame's uniform blocks."""

import math
import struct

import numpy as np

from stepframe.engine.arrays import Floats, Masks, grown

SETTINGS = struct.Struct("20f")
"""Packs the `settings` of a `VIEW_UNIFORMS` block."""


class Staging:
    """Blocks are known by their offset in bytes, since `floats` moves when it grows."""

    def __init__(self, alignment: int) -> None:
        self._step = math.lcm(alignment, 16)
        self.floats: Floats = np.zeros(0, np.float32)
        self.bits: Masks = self.floats.view(np.uint32)
        """The same memory."""
        self.used = 0

    def reserve(self, size: int) -> int:
        at = self.used
        self.used += -(-size // self._step) * self._step
        if self.used > self.floats.nbytes:
            self.floats = grown(self.floats, self.used // 4)
            self.bits = self.floats.view(np.uint32)
        return at

    def block(self, at: int, size: int) -> Floats:
        return self.floats[at // 4 : (at + size) // 4]

    def block_and_bits(self, at: int, size: int) -> tuple[Floats, Masks]:
        words = slice(at // 4, (at + size) // 4)
        return self.floats[words], self.bits[words]
