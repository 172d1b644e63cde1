"""Which billboards are upside down. In a matrix that looks like a rotation, which they ignore."""

import numpy as np

from stepframe.engine.arrays import Bools, Ints
from stepframe.engine.world.storage import Storage

UPSIDE_DOWN = -2
"""In place of -1 as an instance's first joint. `UPSIDE_DOWN` in billboard.glsl is the same."""


def are_upside_down(store: Storage, rows: Ints) -> Bools:
    """For each row, whether an odd number of its own and its ancestors' Y scales are negative."""
    tree, heights = store.tree, store.poses.scale[:, 1]
    is_flipped = np.zeros(len(rows), np.bool_)
    while rows.any():
        is_flipped ^= heights[rows] < 0  # Row 0, where each walk ends, has a scale of 1.
        rows = tree.row_of.take(tree.parent.take(rows))
    return is_flipped
