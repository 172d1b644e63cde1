"""One view of a render list: what lies in its frustum, packed as instances and cut into runs."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Array, Floats, Ints
from stepframe.engine.kernels import affine, layout
from stepframe.engine.kernels.affine import Parts
from stepframe.engine.kernels.jit import helper, kernel
from stepframe.engine.kernels.layout import Composed, Items

# Covers float32 rounding, here and on the GPU, so that culling never changes a pixel.
_SLACK = np.float32(1e-5)


@helper
def _distance(plane: Parts, sphere: Parts) -> Any:
    return (plane[0] * sphere[0] + plane[1] * sphere[1]) + (plane[2] * sphere[2] + plane[3])


@kernel
def cull_items(planes: Floats, layer_mask: int, ends: Ints, items: Items, out: Ints) -> int:
    """List the items in view, and return how many. `planes` is (6, 4), with unit normals inward.

    Within each rank, which `ends` marks off, upright items come before mirrored ones.
    """
    a, b, c = affine.load4(planes, 0, 0), affine.load4(planes, 1, 0), affine.load4(planes, 2, 0)
    d, e, f = affine.load4(planes, 3, 0), affine.load4(planes, 4, 0), affine.load4(planes, 5, 0)
    count, start = 0, 0
    for stop in ends:
        for state in (layout.UPRIGHT, layout.MIRRORED):
            states = 0
            for i in range(start, stop):
                s = affine.load4(items.spheres, i, 0)
                reach = -s[3] - (abs(s[0]) + abs(s[1]) + abs(s[2]) + s[3]) * _SLACK
                outside = (_distance(a, s) < reach) | (_distance(b, s) < reach)
                outside |= (_distance(c, s) < reach) | (_distance(d, s) < reach)
                outside |= (_distance(e, s) < reach) | (_distance(f, s) < reach)
                wanted = (items.states[i] == state) & (items.masks[i] & layer_mask != 0)
                states |= items.states[i]
                # With no branch, since which items are in view cannot be predicted.
                out[count] = i
                count += wanted & (not outside)
            if not states & layout.MIRRORED:
                break
        start = stop
    return count


@kernel
def pack_instances(
    composed: Composed,
    records: Array,
    items: Items,
    visible: Ints,
    out: Floats,
    out_ints: Ints,
    runs: Ints,
) -> int:
    """Write the `visible` items as `render.frame.INSTANCE`s; `out_ints` is the same memory.

    Each run of one kind and winding gets a row of `runs`: kind, mirrored, start and length.
    Returns the number of runs.
    """
    count, kind, state = 0, -1, -1
    for n in range(len(visible)):
        i = visible[n]
        affine.store_matrix(out, n, affine.load_matrix(composed.matrices, items.anchors[i]))
        out_ints[n, 12] = items.masks[i]
        out_ints[n, 13] = records[items.skins[i]].first if items.skins[i] else -1
        out_ints[n, 14], out_ints[n, 15] = items.morphs[i], i
        if items.kinds[i] != kind or items.states[i] != state:
            kind, state = items.kinds[i], items.states[i]
            runs[count, 0], runs[count, 1], runs[count, 2] = kind, state == layout.MIRRORED, n
            count += 1
    for run in range(count):
        runs[run, 3] = (runs[run + 1, 2] if run + 1 < count else len(visible)) - runs[run, 2]
    return count
