import numpy as np
import pytest

from stepframe.engine.kernels.bundles import Bundle, Layout
from stepframe.engine.kernels.jit import kernel

PLAIN, UNWRAPPED = Layout(), Layout(wraps=False)
plain_rows = PLAIN.array("rows", np.float64, 2)
rows = UNWRAPPED.array("rows", np.float64, 2)
following = UNWRAPPED.array("following", np.int32)


@kernel
def first_of(bundle: int, row: int) -> float:
    return plain_rows(bundle)[row][0]


@kernel
def unlink(bundle: int, row: int) -> float:
    total = 0.0
    while row != -1:
        total += rows(bundle)[row][1]
        at, row = np.int32(row), following(bundle)[row]
        following(bundle)[at] = -1
    return total


@pytest.mark.parametrize("row", [0, 2, -1, -3])
def test_a_row_is_counted_as_numpy_does(rng, row):
    bundle = Bundle(PLAIN, rows=rng.random((3, 2)))

    assert first_of(bundle.address, row) == bundle["rows"][row, 0]


def test_rows_that_never_wrap_are_read_and_written_by_any_kind_of_integer():
    links = np.int32([3, 0, -1, 2])
    bundle = Bundle(UNWRAPPED, rows=np.arange(8.0).reshape(4, 2), following=links)

    assert unlink(bundle.address, 0) == 1 + 7 + 5
    assert links.tolist() == [-1, 0, -1, -1]
