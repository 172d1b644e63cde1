import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import BadTypeError, BadValueError


def test_names_and_hex_strings_are_srgb_and_tuples_are_linear():
    assert Material("#ff800a33").color == pytest.approx((1, 0.2158605, 0.0030353, 0.2), abs=1e-7)
    assert Material("lime").color == (0, 1, 0, 1)
    assert Material((0.5, 0.25, 0)).color == (0.5, 0.25, 0, 1)


def test_materials_compare_by_value_and_replace_makes_a_new_one():
    red = Material("red")

    assert len({red, Material(np.array([1, 0, 0])), Material("red", metallic=1)}) == 2
    assert red.replace(roughness=1) == Material("red", roughness=1) != red
    with pytest.raises(AttributeError, match="immutable"):
        red.roughness = 1


@pytest.mark.parametrize(
    ("pixel", "rgba"),
    [(7, (7, 7, 7, 255)), ((1, 2, 3), (1, 2, 3, 255)), ((1, 2, 3, 4), (1, 2, 3, 4))],
)
def test_pixels_become_read_only_rgba(pixel, rgba):
    pixels = Texture([[pixel] * 2]).image.pixels

    assert_array_equal(pixels, [[rgba] * 2])
    assert not pixels.flags.writeable


def test_textures_are_equal_if_they_share_an_image_and_options():
    texture = Texture([[0]], wrap="clamp")

    assert texture == Texture(texture.image, wrap=["clamp", "clamp"])
    assert texture != Texture([[0]], wrap="clamp")
    assert texture != texture.replace(uv_set=1)


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: Material("goold"), "no colour"),
        (lambda: Material((255, 128, 0)), "hex string"),
        (lambda: Material(metallic=2), "Material.metallic"),
        (lambda: Material(roughness=np.nan), "Material.roughness"),
        (lambda: Material(alpha_mode="glass"), "Material.alpha_mode"),
        (lambda: Material(texture="wall.png"), "must be a Texture"),
        (lambda: Texture([[0.5]]), "must hold integers"),
        (lambda: Texture([[256]]), "0 to 255"),
        (lambda: Texture([[(1, 2)]]), "must have shape"),
        (lambda: Texture([[0]], wrap="tile"), "Texture.wrap"),
        (lambda: Texture([[0]], uv_set=2), "Texture.uv_set"),
    ],
)
def test_a_wrong_argument_is_named(make, said):
    with pytest.raises((BadValueError, BadTypeError), match=said):
        make()


def test_one_that_another_process_pickled_has_the_hash_of_its_equal():
    script = "import pickle, stepframe as sf; print(pickle.dumps(sf.Material('red')).hex())"
    env = os.environ | {"PYTHONHASHSEED": "random"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)

    assert pickle.loads(bytes.fromhex(printed)) in {Material("red")}
