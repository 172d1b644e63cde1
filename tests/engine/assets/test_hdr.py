import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stepframe.engine.assets.loading import load_hdr
from support.asset_samples import HDR_RUNS, hdr_file


@pytest.fixture
def write(tmp_path):
    def write(data):
        (tmp_path / "sky.hdr").write_bytes(data)
        return tmp_path / "sky.hdr"

    return write


def test_a_pixel_is_its_mantissas_times_a_power_of_two(write):
    pixels = load_hdr(write(hdr_file(b"-Y 2 +X 1", [128, 64, 32, 131, 9, 9, 9, 0])))

    assert_array_equal(pixels, [[(4, 2, 1)], [(0, 0, 0)]])
    assert (pixels.dtype, pixels.flags.writeable) == (np.float32, False)


def test_runs_and_literals_fill_each_channel_in_turn(write):
    pixels = load_hdr(write(hdr_file(b"-Y 2 +X 8", HDR_RUNS * 2)))

    assert_array_equal(pixels, [np.transpose([range(8), [64] * 8, [5] * 6 + [6, 7]])] * 2)


def test_old_style_repeats_count_in_bytes_of_rising_worth(write):
    body = [7, 8, 9, 136, 1, 1, 1, 2, 1, 1, 1, 1, 3, 4, 5, 136]

    pixels = load_hdr(write(hdr_file(b"-Y 1 +X 260", body)))

    assert_array_equal(pixels, [[(7, 8, 9)] * 259 + [(3, 4, 5)]])


@pytest.mark.parametrize(
    ("size_line", "order"),
    [
        (b"-Y 2 +X 3", [1, 2, 3, 4, 5, 6]),
        (b"+Y 2 +X 3", [4, 5, 6, 1, 2, 3]),
        (b"-Y 2 -X 3", [3, 2, 1, 6, 5, 4]),
        (b"+X 3 +Y 2", [4, 1, 5, 2, 6, 3]),
    ],
)
def test_every_orientation_gives_the_top_row_first(write, size_line, order):
    body = [byte for red in order for byte in (red, 0, 0, 136)]

    assert_array_equal(load_hdr(write(hdr_file(size_line, body)))[..., 0], [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (b"\x89PNG", "#?RADIANCE"),
        (hdr_file(b"wide", []), "no size line"),
        (hdr_file(b"-Y 0 +X 8", []), "above 0"),
        (hdr_file(b"-Y 1 +X 1", [0] * 4).replace(b"rgbe", b"xyze"), "Save it as RGBE"),
        (hdr_file(b"-Y 99999 +X 99999", []), "the limit is 16,384"),
        (hdr_file(b"-Y 2 +X 8", HDR_RUNS + HDR_RUNS[:-1]), "scanline 1"),
        (hdr_file(b"-Y 1 +X 8", [2, 2, 0, 8, 255, 0]), "scanline 0"),
        (hdr_file(b"-Y 1 +X 2", [1, 1, 1, 2, 0, 0, 0, 0]), "scanline 0"),
    ],
    ids=["png", "no size", "empty", "xyze", "huge", "short", "long run", "repeat first"],
)
def test_a_broken_file_is_refused_with_the_place(write, refusal, data, said):
    assert said in refusal(write(data), load_hdr)
