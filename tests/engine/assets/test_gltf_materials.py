import numpy as np
import pytest
from numpy.testing import assert_array_equal

from stepframe.engine.assets.material import Material
from stepframe.engine.errors import StepframeWarning
from support.asset_samples import PIXELS
from support.gltf_builder import data_uri, image_bytes


@pytest.fixture
def material_of(gltf, load):
    return lambda index: load(gltf.primitive(material=index)).nodes[-1].primitives[0].material


def test_no_material_and_an_empty_one_are_white_rough_metal(gltf, material_of):
    assert material_of(None) == material_of(gltf.material()) == Material(metallic=1, roughness=1)


def test_every_factor_is_read(gltf, material_of):
    index = gltf.material(
        (0.1, 0.2, 0.3, 0.4),
        unlit=True,
        pbr={"metallicFactor": 0.5, "roughnessFactor": 0.6},
        emissiveFactor=[0.7, 0.8, 0.9],
        alphaMode="MASK",
        alphaCutoff=0.25,
        doubleSided=True,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 5}},
    )

    assert material_of(index) == Material(
        (0.1, 0.2, 0.3, 0.4),
        unlit=True,
        metallic=0.5,
        roughness=0.6,
        emissive=(0.7, 0.8, 0.9),
        emissive_strength=5,
        alpha_mode="mask",
        alpha_cutoff=0.25,
        double_sided=True,
    )


def test_factors_out_of_range_are_clamped(gltf, material_of):
    index = gltf.material((1.00001, 1, 1, 1), pbr={"metallicFactor": -1e-7, "roughnessFactor": 2})

    assert material_of(index) == Material(metallic=0, roughness=1)


def test_each_map_goes_to_its_own_slot(gltf, material_of):
    infos = [{"index": gltf.texture([[shade]])} for shade in range(5)]
    index = gltf.material(
        pbr={"baseColorTexture": infos[0], "metallicRoughnessTexture": infos[1]},
        normalTexture=infos[2] | {"scale": -2},
        occlusionTexture=infos[3] | {"strength": 0.5},
        emissiveTexture=infos[4],
    )

    material = material_of(index)

    slots = ("", "metallic_roughness_", "normal_", "occlusion_", "emissive_")
    shades = [getattr(material, f"{slot}texture").image.pixels[0, 0, 0] for slot in slots]
    assert shades == [0, 1, 2, 3, 4]
    assert (material.normal_scale, material.occlusion_strength) == (-2, 0.5)


@pytest.mark.parametrize(
    ("code", "within", "between"),
    [
        (9728, "nearest", None),
        (9729, "linear", None),
        (9984, "nearest", "nearest"),
        (9985, "linear", "nearest"),
        (9986, "nearest", "linear"),
        (9987, "linear", "linear"),
    ],
)
def test_a_sampler_sets_filters_and_wrapping(gltf, material_of, code, within, between):
    index = gltf.texture(PIXELS, magFilter=9728, minFilter=code, wrapS=33071, wrapT=33648)

    texture = material_of(gltf.material(texture=index)).texture

    assert (texture.min_filter, texture.mipmap_filter) == (within, between)
    assert (texture.filter, texture.wrap) == ("nearest", ("clamp", "mirror"))


def test_a_texture_transform_is_kept_and_overrides_the_uv_set(gltf, material_of):
    transform = {"offset": [1, 2], "rotation": 3, "scale": [4, 5], "texCoord": 1}
    info = {"index": gltf.texture(PIXELS), "extensions": {"KHR_texture_transform": transform}}

    found = material_of(gltf.material(emissiveTexture=info)).emissive_texture

    assert (found.offset, found.rotation, found.scale, found.uv_set) == ((1, 2), 3, (4, 5), 1)


def test_a_map_on_a_third_uv_set_is_left_out_with_a_warning(gltf, material_of):
    index = gltf.material(occlusionTexture={"index": gltf.texture(PIXELS), "texCoord": 2})

    with pytest.warns(StepframeWarning, match="UV set 2"):
        assert material_of(index).occlusion_texture is None


def test_a_webp_image_is_preferred_to_its_fallback(gltf, material_of):
    gltf.use("EXT_texture_webp", required=True)
    index = gltf.texture([[0]])
    webp = gltf.add("images", uri=data_uri(image_bytes(PIXELS, "WEBP"), "image/webp"))
    gltf.json["textures"][index]["extensions"] = {"EXT_texture_webp": {"source": webp}}

    pixels = material_of(gltf.material(texture=index)).texture.image.pixels

    assert_array_equal(pixels[..., :3], PIXELS)


def test_textures_of_one_image_or_one_file_share_pixels(gltf, material_of, tmp_path):
    (tmp_path / "a.png").write_bytes(image_bytes(PIXELS))
    embedded, again = gltf.texture(PIXELS), gltf.add("textures", source=0)
    index = gltf.material(
        texture=embedded,
        emissiveTexture={"index": again},
        normalTexture={"index": gltf.texture(uri="a.png")},
        occlusionTexture={"index": gltf.texture(uri="./a.png")},
    )

    material = material_of(index)

    assert material.texture.image is material.emissive_texture.image
    assert material.normal_texture.image is material.occlusion_texture.image


@pytest.mark.parametrize(
    "uri",
    [
        "Maps/Caf%C3%A9%20wall.png",
        "Maps/Café wall.png",
        "Maps\\Café wall.png",
        "maps/CAFÉ WALL.PNG",
        "Maps/Cafe\u0301 wall.png",
        "Maps/../Maps/Café wall.png",
        "C:\\Users\\artist\\beside.png",
        "100%25.png",
    ],
)
def test_an_image_is_found_however_its_path_is_spelt(gltf, material_of, tmp_path, uri):
    (tmp_path / "Maps").mkdir()
    for name in ("Maps/Café wall.png", "beside.png", "100%25.png"):
        (tmp_path / name).write_bytes(image_bytes(PIXELS))

    texture = material_of(gltf.material(texture=gltf.texture(uri=uri))).texture

    assert_array_equal(texture.image.pixels[..., :3], PIXELS)


def test_a_missing_image_gives_one_warning_with_the_paths_tried_and_placeholders(
    gltf, material_of, tmp_path
):
    texture = gltf.texture(uri="maps/gone.png")

    with pytest.warns(StepframeWarning) as caught:
        material = material_of(gltf.material(texture=texture, normalTexture={"index": texture}))

    (warning,) = caught
    assert str(tmp_path / "maps" / "gone.png") in str(warning.message)
    assert str(tmp_path / "gone.png") in str(warning.message)
    assert np.all(material.texture.image.pixels == (255, 0, 255, 255), axis=2).any()
    assert_array_equal(material.normal_texture.image.pixels, [[(128, 128, 255, 255)]])
