import numpy as np
import pytest

from stepframe.engine.arrays import Floats2, Ints
from stepframe.engine.kernels import affine, lanes
from stepframe.engine.kernels.jit import kernel


@kernel
def blend(quaternions: Floats2, rows: Ints, out: Floats2, alone: Floats2):
    """The same helper on lanes, into `out`, and on numbers, into `alone`."""
    t = np.float32(0.3)
    for start in range(0, len(rows), lanes.WIDTH):
        some = lanes.rows_at(rows, lanes.rows_from(start, len(rows)))
        a, b = lanes.load4(quaternions, some, 0), lanes.load4(quaternions, some, 5)
        lanes.store(out, some, 1, affine.slerp(a, b, t))
    for row in rows:
        a, b = lanes.load4(quaternions, row, 0), lanes.load4(quaternions, row, 5)
        lanes.store(alone, row, 1, affine.slerp(a, b, t))


@pytest.mark.parametrize("count", [1, 7, 8, 9, 16, 17, 40])
def test_lanes_give_the_bits_that_numbers_do_and_touch_nothing_else(rng, count):
    quaternions = rng.normal(size=(50, 9)).astype(np.float32)
    quaternions[::3, 5:] = quaternions[::3, :4] + 0.01
    quaternions[::7, 0] = np.nan
    rows = rng.permutation(50)[:count].astype(np.int32)
    out, alone = np.full((2, 50, 6), 7, np.float32)

    blend(quaternions, rows, out, alone)

    np.testing.assert_array_equal(out, alone)
    assert np.count_nonzero(out != 7) == 4 * count
