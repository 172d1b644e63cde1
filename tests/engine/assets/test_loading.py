import gc
import io
import runpy
import struct
import subprocess
import sys
import weakref
import zlib

import numpy as np
import PIL.Image
import pytest
from numpy.testing import assert_array_equal

from stepframe.engine.assets import progress
from stepframe.engine.assets.loading import load_hdr, load_model, load_texture
from stepframe.engine.assets.texture import Texture
from stepframe.engine.errors import AssetError, BadTypeError, StepframeWarning
from support.asset_samples import HDR_RUNS, PIXELS, hdr_file, rich_gltf
from support.gltf_builder import image_bytes

GAME = "from stepframe.engine.assets.loading import load_model\nmodel = load_model('art/a.glb')\n"


@pytest.fixture
def game(tmp_path, monkeypatch):
    """A script with a model beside it, and another in the working directory."""
    for folder in ("game", "elsewhere"):
        (tmp_path / folder / "art").mkdir(parents=True)
        rich_gltf().write(tmp_path / folder / "art" / "a.glb")
    (tmp_path / "game" / "game.py").write_text(GAME)
    monkeypatch.chdir(tmp_path / "elsewhere")
    return tmp_path / "game" / "game.py"


def test_a_game_run_from_another_folder_finds_its_assets_and_imports_no_decoder(game):
    game.with_name("main.py").write_text(
        "import sys, levels.one\n"
        "print(levels.one.model.path.parts[-3], {'DracoPy', 'mapbox_earcut'} & set(sys.modules))"
    )
    game.with_name("levels").mkdir()
    game.rename(game.with_name("levels") / "one.py")

    output = subprocess.check_output([sys.executable, game.with_name("main.py")], text=True)

    assert output.split() == ["game", "set()"]


def test_a_game_that_is_imported_finds_its_assets(game):
    assert runpy.run_path(str(game))["model"].path == game.parent / "art" / "a.glb"


def test_the_working_directory_is_tried_last(game, tmp_path):
    (game.parent / "art" / "a.glb").unlink()

    assert runpy.run_path(str(game))["model"].path == tmp_path / "elsewhere" / "art" / "a.glb"


def test_a_missing_file_lists_the_paths_tried(game, tmp_path):
    game.write_text(GAME.replace("art/a.glb", "gone.glb"))

    with pytest.raises(AssetError) as caught:
        runpy.run_path(str(game))

    for folder in ("game", "elsewhere"):
        assert str(tmp_path / folder / "gone.glb") in str(caught.value)


def test_what_is_not_the_path_of_a_model_is_refused(tmp_path, refusal):
    (tmp_path / "a.fbx").touch()
    (tmp_path / "folder.glb").mkdir()

    assert "Export the model as .glb" in refusal(tmp_path / "a.fbx")
    assert "is a folder" in refusal(tmp_path / "folder.glb")
    with pytest.raises(AssetError, match="is a URL"):
        load_model("https://example.invalid/a.glb")
    with pytest.raises(BadTypeError, match="not None"):
        load_model(None)


def test_a_path_loads_once_however_it_is_spelt(game):
    art = game.parent / "art"

    assert load_model(art / "a.glb") is load_model(f"{art}/../art/a.glb")


def test_a_model_that_nothing_holds_is_freed_without_the_cycle_collector(game):
    gc.disable()
    try:
        mesh = weakref.ref(load_model(game.parent / "art/a.glb").nodes[2].primitives[0].mesh)
        assert mesh() is None
    finally:
        gc.enable()


def test_a_model_loads_again_when_it_changes_or_its_image_appears_or_changes(gltf, tmp_path):
    def pixels_of(model):
        return model.nodes[0].primitives[0].material.texture.image.pixels[..., :3]

    material = gltf.material(texture=gltf.texture(uri="a.png"))
    gltf.node(mesh=gltf.mesh(gltf.primitive(material=material)))
    path = gltf.write(tmp_path / "a.glb")
    with pytest.warns(StepframeWarning):
        held = [load_model(path)]

    for pixels in ([[(1, 2, 3)]], PIXELS):
        (tmp_path / "a.png").write_bytes(image_bytes(pixels))
        held.append(load_model(path))
        assert_array_equal(pixels_of(held[-1]), pixels)
    gltf.node()
    assert len(load_model(gltf.write(path)).nodes) == 2


def test_an_hdr_image_loads_once(tmp_path):
    (tmp_path / "a.hdr").write_bytes(hdr_file(b"-Y 1 +X 8", HDR_RUNS))

    assert load_hdr(tmp_path / "a.hdr") is load_hdr(tmp_path / "a.hdr")


@pytest.mark.parametrize("format", ["PNG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "TGA"])
def test_an_image_loads_with_its_top_row_first(tmp_path, format):
    (tmp_path / "a.image").write_bytes(image_bytes(PIXELS, format))

    pixels = load_texture(tmp_path / "a.image").image.pixels

    assert_array_equal(pixels, np.dstack([PIXELS, np.full((2, 2), 255)]))


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    PIL.Image.fromarray(np.uint16([[0, 0x8080, 0xFFFF]])).save(tmp_path / "a.png")

    assert load_texture(tmp_path / "a.png").image.pixels[0, :, 0].tolist() == [0, 128, 255]


def test_textures_of_one_file_share_its_image_and_keep_their_options(tmp_path):
    (tmp_path / "a.jpg").write_bytes(image_bytes(PIXELS, "JPEG"))
    options = {"filter": "nearest", "min_filter": "nearest", "mipmap_filter": None, "wrap": "clamp"}
    options |= {"uv_set": 1, "offset": (1, 2), "rotation": 3, "scale": (4, 5)}

    plain = load_texture(tmp_path / "a.jpg")

    assert plain == Texture(plain.image)
    assert load_texture(tmp_path / "a.jpg", **options) == Texture(plain.image, **options)


@pytest.mark.parametrize("size", [(20_000, 1), (12_000, 12_000), (100_000, 100_000)])
def test_an_image_past_the_limits_is_refused_from_its_header(tmp_path, refusal, size):
    data = bytearray(image_bytes(PIXELS))
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)

    assert "limit" in refusal(tmp_path / "a.png", load_texture)


@pytest.mark.parametrize(
    ("terminal", "quiet_seconds", "shown"), [(True, 0, True), (False, 0, False), (True, 1e9, False)]
)
def test_only_a_long_load_on_a_terminal_shows_progress_and_it_is_erased(
    game, monkeypatch, terminal, quiet_seconds, shown
):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stderr)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)

    load_model(game.parent / "art" / "a.glb")

    text = stderr.getvalue()
    assert ("Loading a.glb: mesh 1 of 1" in text and text.endswith(" \r")) if shown else not text
