"""Two copies of a game, in two folders, agree in their checksums and can use each other's saves."""

import io
import runpy
import zipfile

import pytest
from PIL import Image

import stepframe as sf

GAME = """
from pathlib import Path
import stepframe as sf

HERE = Path(__file__).parent
CODE = "void fragment(inout Surface s) {}"

def spawn(world):
    for shader in sf.Shader(CODE), sf.Shader(CODE + " "), sf.load_shader(HERE / "a.glsl"):
        material = sf.Material(shader=shader, texture=sf.load_texture(HERE / "a.png"))
        world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.cube(), material))

def play(world):
    if world.time.tick == 1:
        sf.preload(world, HERE / "a.png", HERE / "a.glsl")
        world.save(HERE / "auto.save")
    if world.time.tick == 4:
        spawn(world)

game = sf.Game(spawn, fixed=[play])
"""


@pytest.fixture
def games(tmp_path):
    def install(folder):
        folder.mkdir()
        (folder / "game.py").write_text(GAME)
        (folder / "a.glsl").write_text("void vertex(inout Vertex v) {}")
        Image.new("RGB", (2, 2)).save(folder / "a.png")
        return runpy.run_path(str(folder / "game.py"))["game"]

    return install(tmp_path / "my_home"), install(tmp_path / "your_home")


def checksums(world, steps):
    return [(world.step(), world.checksum()) for _ in range(steps)]


def test_the_folder_is_in_no_checksum(games):
    mine, yours = (game.start() for game in games)

    assert checksums(mine, 10) == checksums(yours, 10)
    assert sf.preload_status(mine) == sf.preload_status(yours) == (True, (), 1, False)


def test_a_save_does_not_name_the_folder_and_plays_on_alike_in_another(games):
    mine, file = games[0].start(), io.BytesIO()
    mine.step()
    mine.save(file)

    yours = games[1].load(io.BytesIO(file.getvalue()))
    assert checksums(mine, 10) == checksums(yours, 10)
    assert b"my_home" not in zipfile.ZipFile(file).read("state.json")
