import zipfile

import numpy as np
import pytest

import stepframe as sf
from stepframe.demos import voxel


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(voxel, "NEARBY", voxel.NEARBY[:9])
    world = voxel.game.start()
    world.step(10)
    return world


def feet(world):
    return world.get(world.find("player"), sf.Transform).position


def tap(world, key):
    world.input.press(key)
    world.advance(1 / 60)
    world.input.release(key)


def test_a_mesh_encloses_the_volume_of_its_blocks():
    blocks = np.random.default_rng(0).integers(0, 3, (4, 5, 6), np.uint8)

    mesh = voxel.chunk_mesh(blocks)

    a, b, c = mesh.positions[mesh.indices.reshape(-1, 3).T]
    assert np.sum(a * np.cross(b, c)) / 6 == np.count_nonzero(blocks)
    assert np.array_equal(np.cross(b - a, c - a), mesh.normals[mesh.indices[::3]])


def test_the_player_digs_falls_in_and_builds_and_finds_that_again_on_coming_back(world):
    land, rig, start = (
        world.resource(voxel.Land),
        world.get(world.find("eye"), sf.FirstPerson),
        feet(world).copy(),
    )
    rig.pitch = -1.55

    tap(world, "mouse_left")
    world.step(30)
    tap(world, "mouse_right")  # It would be where the player stands.
    assert feet(world).y == pytest.approx(start.y - 1, abs=0.05)
    assert voxel.BRICK not in land.blocks((0, 0))

    feet(world).y += 3
    tap(world, "mouse_right")
    feet(world)[:] = 200, 30, 0
    world.step(36)
    assert (0, 0) not in land.chunks
    assert world.count(sf.Collider) == 9

    feet(world)[:] = start.x, start.y + 0.2, start.z
    world.step(30)
    assert land.blocks((0, 0))[8, round(start.y) - 1, 8] == voxel.BRICK
    assert feet(world).y == pytest.approx(start.y, abs=0.05)


def test_f5_saves_no_mesh_and_f9_goes_back(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    world.get(world.find("eye"), sf.FirstPerson).pitch = -1.55
    tap(world, "f9")
    assert "no such file" in world.get(world.find("caption"), sf.Text).text
    tap(world, "f5")
    before = world.checksum()
    tap(world, "mouse_left")
    assert world.resource(voxel.Land).edited

    assert voxel.game.load(voxel.SAVE).checksum() == before
    tap(world, "f9")

    assert not world.resource(voxel.Land).edited
    with zipfile.ZipFile(voxel.SAVE) as archive:
        text = archive.read("state.json").decode()
    assert (text.count('"derived"'), text.count("sf.Mesh")) == (9, 0)
