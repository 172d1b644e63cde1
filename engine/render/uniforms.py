"""One array for all of a frame's uniform blocks, and the layout of a view's block."""

import math
import struct

import numpy as np

from stepframe.engine.arrays import Floats, grown
from stepframe.engine.kernels.views import GRID_COLUMNS, GRID_ROWS

VIEW_UNIFORMS = np.dtype(
    [
        ("to_clip", "f4", (4, 4)),
        ("previous_to_clip", "f4", (4, 4)),
        ("axes", "f4", (3, 4)),  # The camera's right, up and backward.
        ("eye", "f4", 4),  # In w, whether it is orthographic.
        ("lens", "f4", 4),  # From clip x and y to a ray's slopes: a scale and an offset.
        ("settings", "f4", 20),  # As SETTINGS packs them; blocks.glsl names each.
        ("clip_plane", "f4", 4),
        ("light_grid", "u4", (GRID_ROWS * GRID_COLUMNS, 4)),  # A bit for each punctual light.
    ]
)
SETTINGS = struct.Struct("20f")
OFFSETS: dict[str, int] = {name: at for name, (_, at, *_) in (VIEW_UNIFORMS.fields or {}).items()}


class Staging:
    """Blocks are known by their offset in bytes, since `floats` moves when it grows."""

    def __init__(self, alignment: int) -> None:
        self._step = math.lcm(alignment, 16)
        self.floats: Floats = np.zeros(0, np.float32)
        self.used = 0

    def reserve(self, size: int) -> int:
        at = self.used
        self.used += -(-size // self._step) * self._step
        if self.used > self.floats.nbytes:
            self.floats = grown(self.floats, self.used // 4)
        return at

    def block(self, at: int, size: int) -> Floats:
        return self.floats[at // 4 : (at + size) // 4]
