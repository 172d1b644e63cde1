"""Specular-glossiness materials, against the metallic-roughness ones that they were made from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from support.pictures import linear
from support.scenes import srgb

EXTENSION = "KHR_materials_pbrSpecularGlossiness"


def as_glossy(color, metallic):
    """The diffuse and specular colours that reflect as this material does, by the two BRDFs."""
    color, metallic = np.asarray(color, float), np.asarray(metallic, float)[..., None]
    specular = 0.04 * (1 - metallic) + color * metallic
    scattered = color * 0.96 * (1 - metallic)
    return scattered / (1 - specular.max(axis=-1, keepdims=True)), specular


@pytest.fixture
def converted(gltf, load):
    def converted(**properties):
        gltf.use(EXTENSION, required=True)
        material = gltf.material(extensions={EXTENSION: properties})
        return load(gltf.primitive(material=material)).nodes[-1].primitives[0].material

    return converted


@pytest.mark.parametrize("metallic", [0, 0.3, 0.8, 1])
def test_factors_give_back_the_material_that_they_came_from(converted, metallic):
    diffuse, specular = as_glossy((0.9, 0.6, 0.2), metallic)

    found = converted(diffuseFactor=[*diffuse, 0.5], specularFactor=specular, glossinessFactor=0.7)

    assert_allclose(found.color, (0.9, 0.6, 0.2, 0.5), atol=1e-4)
    assert_allclose((found.metallic, found.roughness), (metallic, 0.3), atol=1e-4)


def test_a_diffuse_map_with_no_specular_is_kept_and_is_no_metal(gltf, converted):
    pixels = [[(200, 100, 50, 255), (1, 2, 3, 4)]]

    found = converted(diffuseTexture={"index": gltf.texture(pixels)}, specularFactor=(0, 0, 0))

    assert np.array_equal(found.texture.image.pixels, pixels)
    assert (found.color, found.metallic, found.roughness) == ((1, 1, 1, 1), 0, 0)


@pytest.mark.parametrize("finer", [1, 3])
def test_maps_are_converted_texel_by_texel(gltf, converted, rng, finer):
    color, metallic = rng.uniform(0.3, 0.9, (4, 6, 3)), rng.choice([0, 0.5, 1], (4, 6))
    alpha, gloss = rng.integers(0, 256, (2, 4, 6))
    diffuse, specular = (srgb(each).round() for each in as_glossy(color, metallic))

    def fine(values):
        return np.repeat(np.repeat(values, finer, axis=0), finer, axis=1)

    found = converted(
        diffuseTexture={"index": gltf.texture(np.dstack([diffuse, alpha]), wrapS=33071)},
        specularGlossinessTexture={"index": gltf.texture(fine(np.dstack([specular, gloss])))},
        diffuseFactor=(1, 1, 1, 0.5),
        glossinessFactor=0.5,
    )

    base, finish = found.texture.image.pixels, found.metallic_roughness_texture.image.pixels / 255
    assert_allclose(linear(base[..., :3]) * found.color[:3], fine(color), atol=0.015)
    assert_allclose(base[..., 3] * found.color[3], fine(alpha) / 2)
    assert_allclose(finish[..., 2] * found.metallic, fine(metallic), atol=0.015)
    assert_allclose(finish[..., 1] * found.roughness, 1 - fine(gloss) / 510, atol=0.003)
    assert found.texture.wrap == ("clamp", "repeat")


def test_a_specular_map_alone_gives_the_colour(gltf, converted):
    gold = {"index": gltf.texture([[(255, 200, 100, 255)]]), "texCoord": 1}

    found = converted(diffuseFactor=(0, 0, 0, 1), specularGlossinessTexture=gold)

    assert found.texture.image.pixels.tolist() == [[[255, 200, 100, 255]]]
    assert found.metallic_roughness_texture.image.pixels[0, 0, 1:3].tolist() == [0, 255]
    assert found.texture.uv_set == 1


def test_maps_that_do_not_line_up_each_keep_their_own_uvs(gltf, converted):
    shine = {"index": gltf.texture([[(0, 0, 0, 255), (255, 255, 255, 0)]]), "texCoord": 1}
    paint = {"index": gltf.texture([[(200, 100, 50)]])}

    found = converted(diffuseTexture=paint, specularGlossinessTexture=shine)

    finish = found.metallic_roughness_texture
    assert (found.texture.image.pixels.tolist(), found.texture.uv_set) == (
        [[[200, 100, 50, 255]]],
        0,
    )
    assert (finish.image.pixels[0, :, 1:3].tolist(), finish.uv_set) == ([[0, 0], [255, 255]], 1)
