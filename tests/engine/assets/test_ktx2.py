"""KTX2 files that the Basis Universal encoder wrote, and broken copies of them."""

import io
import struct
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import stepframe as sf
from stepframe.engine.assets import limits
from stepframe.engine.assets.images import decode_image
from stepframe.engine.assets.reading import Reading

SAMPLES = Path(__file__).with_name("samples")
COLORS = [
    [(255, 0, 0, 255), (0, 255, 0, 255), (255, 255, 0, 255)],
    [(0, 0, 255, 128), (255, 255, 255, 0), (64, 32, 16, 128)],
]
BLOCKS = np.repeat(np.repeat(COLORS, 4, axis=0), 4, axis=1)
FORMAT, WIDTH, HEIGHT, LAYERS, FACES, DESCRIPTOR, NOTES, UNPACKED = 12, 20, 24, 32, 36, 48, 56, 96


def sample(codec="uastc", changes=()):
    data = bytearray((SAMPLES / f"{codec}.ktx2").read_bytes())
    for place, value in dict(changes).items():
        struct.pack_into("<I", data, place, value)
    return data


def decoded(data):
    return decode_image(Reading(SAMPLES), bytes(data), "the file").pixels.astype(int)


@pytest.mark.parametrize(("codec", "within"), [("etc1s", 8), ("uastc", 0)])
def test_a_file_gives_the_pixels_that_were_encoded(codec, within):
    pixels = sf.load_texture(SAMPLES / f"{codec}.ktx2").image.pixels

    assert np.abs(pixels - BLOCKS).max() <= within


@pytest.mark.parametrize("extension", ["KHR_texture_basisu", "EXT_texture_avif"])
def test_a_model_takes_its_image_from_the_extension(gltf, load, extension):
    avif = io.BytesIO()
    PIL.Image.fromarray(np.uint8(BLOCKS)).save(avif, "AVIF", quality=100, subsampling="4:4:4")
    data = sample() if "basisu" in extension else avif.getvalue()
    gltf.use(extension, required=True)
    image = gltf.add("images", bufferView=gltf.view(data))
    texture = gltf.add("textures", extensions={extension: {"source": image}})

    (node,) = load(gltf.primitive(material=gltf.material(texture=texture))).nodes

    assert np.abs(node.primitives[0].material.texture.image.pixels - BLOCKS).max() <= 2


def test_a_file_whose_rows_run_upwards_is_turned_over():
    data = sample()
    start = struct.unpack_from("<I", data, NOTES)[0]
    note = struct.pack("<I", 18) + b"KTXorientation\0ru\0\0\0"
    data[start : start + len(note)] = note
    struct.pack_into("<I", data, NOTES + 4, len(note))

    assert np.array_equal(decoded(data), BLOCKS[::-1])


def test_green_that_is_stored_in_alpha_is_put_back():
    data = sample()
    data[struct.unpack_from("<I", data, DESCRIPTOR)[0] + 31] = 5

    assert np.array_equal(decoded(data)[..., :2], BLOCKS[..., [0, 3]])
    assert (decoded(data)[..., 3] == 255).all()


def test_premultiplied_colours_are_divided_by_alpha():
    data = sample()
    data[struct.unpack_from("<I", data, DESCRIPTOR)[0] + 15] = 1

    assert decoded(data)[7, 11].tolist() == pytest.approx([127.5, 63.75, 31.9, 128], abs=1)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (sample(changes={WIDTH: 16_385}), "16,385 pixels along one side, and the limit is 16,384"),
        (sample(changes={WIDTH: 16_384, HEIGHT: 16_384}), "pixels, and the limit is"),
        (sample(changes={WIDTH: 4096, HEIGHT: 4096}), "damaged image"),
        (sample(changes={UNPACKED: 2**31 - 1}), "damaged image"),
        (sample(changes={FACES: 6}), "cube map"),
        (sample(changes={LAYERS: 2}), "array"),
        (sample(changes={FORMAT: 43}), "Save it as ETC1S or UASTC"),
        (sample()[:60], "damaged image"),
        (sample()[:-3], "damaged image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_or_oversized_file_is_refused(tmp_path, refusal, data, words):
    (tmp_path / "bad.ktx2").write_bytes(data)

    assert words in refusal(tmp_path / "bad.ktx2", sf.load_texture)


def test_without_the_decoder_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "opengl_basisu", None)

    with pytest.raises(sf.AssetError, match="pip install opengl-basisu"):
        decoded(sample())


def test_its_pixels_count_towards_what_a_load_may_decode(monkeypatch):
    monkeypatch.setattr(limits, "DECODED_BYTES", BLOCKS.size - 1)

    with pytest.raises(sf.AssetError, match="decoded size"):
        decoded(sample())


@pytest.mark.parametrize("codec", ["etc1s", "uastc"])
def test_a_file_with_any_byte_changed_gives_an_image_or_an_asset_error(codec, rng):
    whole, loaded = sample(codec), 0
    for place in range(12, len(whole)):
        data = whole.copy()
        data[place] ^= rng.integers(1, 256)
        with suppress(sf.AssetError):
            loaded += decoded(data).shape[2] == 4

    assert 0 < loaded < len(whole) - 50
