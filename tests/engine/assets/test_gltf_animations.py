import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from support.gltf_builder import TRIANGLE


@pytest.mark.parametrize(
    ("written", "read", "shape"),
    [("STEP", "step", (2,)), ("LINEAR", "linear", (2,)), ("CUBICSPLINE", "cubic", (2, 3))],
)
def test_each_interpolation_keeps_the_keys_of_each_path(gltf, load, written, read, shape):
    node = gltf.node(mesh=gltf.mesh(gltf.primitive(targets=[{"POSITION": TRIANGLE}] * 2)))
    rng = np.random.default_rng(0)
    widths = {"translation": 3, "scale": 3, "weights": 2}
    keys = {path: rng.random((*shape, width), np.float32) for path, width in widths.items()}
    gltf.animation(*((node, path, [0.5, 2], keys[path], written) for path in keys))

    (clip,) = load().clips

    assert clip.duration == 2
    assert [channel.path for channel in clip.channels] == ["position", "scale", "weights"]
    for channel, values in zip(clip.channels, keys.values(), strict=True):
        assert (channel.target, channel.interpolation) == (node, read)
        assert_array_equal(channel.times, [0.5, 2])
        assert_array_equal(channel.values, values)
        assert not channel.values.flags.writeable


def test_rotation_keys_are_normalised_but_their_tangents_are_not(gltf, load):
    gltf.animation(
        (gltf.node(), "rotation", [0, 1], [(0, 3, 0, 4), (0, 0, 0, 0)]),
        (gltf.node(), "rotation", [0], [[(5, 0, 0, 0), (0, 0, 2, 0), (0, 0, 0, 0)]], "CUBICSPLINE"),
    )

    linear, cubic = load().clips[0].channels

    assert_allclose(linear.values, [(0, 0.6, 0, 0.8), (0, 0, 0, 1)], rtol=1e-6)
    assert_array_equal(cubic.values, [[(5, 0, 0, 0), (0, 0, 1, 0), (0, 0, 0, 0)]])


def test_quantised_rotation_keys_are_scaled(gltf, load):
    keys = gltf.accessor([(0, -32767, 0, 0)], "i2", normalized=True)
    gltf.animation((gltf.node(), "rotation", [0], keys))

    assert_array_equal(load().clips[0].channels[0].values, [(0, -1, 0, 0)])


def test_channels_with_nothing_to_animate_are_dropped(gltf, load):
    node, key = gltf.node(mesh=gltf.mesh()), [(1, 1, 1)]
    gltf.animation(
        (None, "scale", [0], key),
        (node, "pointer", [0], key),
        (node, "weights", [0], [1]),
        (node, "scale", [0], key),
    )

    assert [channel.path for channel in load().clips[0].channels] == ["scale"]


def test_of_two_channels_for_one_property_the_later_counts(gltf, load):
    node = gltf.node()
    gltf.animation((node, "scale", [0], [(1, 1, 1)]), (node, "scale", [0], [(2, 2, 2)]))

    (channel,) = load().clips[0].channels

    assert_array_equal(channel.values, [(2, 2, 2)])


def test_a_clip_with_keys_before_zero_is_moved_to_start_there(gltf, load):
    node, keys = gltf.node(), np.ones((2, 3))
    gltf.animation((node, "scale", [-1, 1], keys), (node, "translation", [0, 2], keys))

    assert [each.times.tolist() for each in load().clips[0].channels] == [[0, 2], [1, 3]]


def test_a_clip_without_a_name_is_named_by_its_index(gltf, load):
    gltf.animation(name="idle")
    gltf.animation()

    assert [clip.name for clip in load().clips] == ["idle", "1"]
