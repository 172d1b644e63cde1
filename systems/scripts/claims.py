"""A new tween takes its field over from older ones.

A kernel settles that among the scripts that are counted together. But a skip counts one script
alone, and a frozen state leaves some out.
"""

import numpy as np

from stepframe.engine.arrays import Array, Longs
from stepframe.engine.kernels import scripts as k


class Claims:
    """The fields on which tweens have begun. It is false while there are none."""

    def __init__(self) -> None:
        self._noted: list[tuple[Longs, Longs, Longs]] = []
        """Entities, topics and axes."""

    def __bool__(self) -> bool:
        return bool(self._noted)

    def note(self, scripts: k.Scripts, active: Array) -> None:
        """Of lanes that are about to be counted."""
        lanes = scripts.lanes.take(active["lane"], axis=0)
        (new,) = ((lanes[:, k.COUNTED] == 0) & (lanes[:, k.AXES] != 0)).nonzero()
        if len(new):
            axes = lanes[new, k.AXES].astype(np.int64)
            self._noted.append((active["entity"][new], active["topic"][new], axes))

    def take_from(self, scripts: k.Scripts, older: Array) -> None:
        """Have these lanes write those axes no more, and forget the claims."""
        entities, topics, axes = map(np.concatenate, zip(*self._noted, strict=True))
        self._noted.clear()
        older = older.compress(scripts.lanes[older["lane"], k.AXES] != 0)
        span = 1 + max(topics.max(), older["topic"].max(initial=0))
        claimed, written = entities * span + topics, older["entity"] * span + older["topic"]
        left = scripts.lanes[older["lane"], k.AXES].astype(np.int64)
        for bit in (1, 2, 4, 8):
            left[np.isin(written, claimed[axes & bit != 0])] &= ~bit
        scripts.lanes[older["lane"], k.AXES] = left
