"""Files that 0.2.0 wrote, which every later release must open. Never write them again."""

import json
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing

FOLDER = Path(__file__).with_name("version2")


@pytest.fixture(scope="module")
def keep():
    return SimpleNamespace(**runpy.run_path(str(FOLDER / "keep.py")))


@pytest.fixture
def users_world(keep, tmp_path):
    # The default, copy2, calls a function that Wine 8 lacks.
    folder = shutil.copytree(FOLDER / "user", tmp_path / "user", copy_function=shutil.copy)
    return keep.make_game().start(user_folder=folder)


def assert_the_scene_plays_to_its_end(world, keep):
    scene, guard = world.get(world.find("scene"), sf.Script), world.find("guard")
    assert scene.status == "running"

    testing.step_until(world, lambda world: scene.status == "finished")
    world.step(30)

    assert world.resource(keep.Diary).lines[-1] == "through"
    assert world.world_position(world.find("Gate")).y == 4.5
    assert world.world_position(guard).distance_to((0, 0, -6)) < 0.1
    assert (world.world_rotation(world.find("head")) @ (0, 0, -1)).angle_to((1, 0, -1)) < 0.05
    assert np.allclose(world.get(world.find("head"), sf.Transform).scale, 2)


@pytest.mark.parametrize("kind", ["save", "slot"])
def test_a_save_opens_whole_and_its_game_goes_on(keep, users_world, kind):
    world = users_world
    world.load(FOLDER / "keep.save") if kind == "save" else sf.load_slot(world, "quick")

    gate = world.find("Gate")
    ((_, pose, look, _),) = world.query(sf.Transform, sf.Renderable, keep.Drift)
    assert world.time.tick == 60
    assert world.resource(keep.Diary) == keep.Diary(keep.Charm.WARD, ["begun"])
    assert (world.get(gate, keep.Lock).key, world.extras(gate)["_tags"]) == ("gold", [1])
    assert world.world_position(gate).y == pytest.approx(3)
    assert world.get(world.find("guard"), sf.NavAgent).status == "walking"
    assert world.resource(sf.NavMesh).path((0, 0, 3), (0, 0, -3), world) is None
    assert (pose.position.x, look.mesh.positions.max()) == pytest.approx((1, 1.5), abs=1e-4)
    assert world.get(world.find("rock"), sf.RigidBody).velocity.y == pytest.approx(-9.81, abs=0.01)
    assert world.get(world.find("slider"), sf.Slider).value == 0.25
    assert world.get(world.find("field"), sf.TextField).text == "Zoë"
    assert_the_scene_plays_to_its_end(world, keep)


def test_a_users_folder_gives_its_settings_keys_and_slots(users_world):
    (slot,) = sf.list_slots(users_world)

    assert (users_world.settings.speed, users_world.input.label("jump")) == (5, "J")
    assert (slot.name, slot.label, slot.elapsed) == ("quick", "The gate", pytest.approx(1))
    assert slot.picture.image.size == (16, 9)


@pytest.mark.parametrize(
    ("name", "version", "walker", "jumper"), [("alone", 1, 0, 0), ("match", 2, 1, 2)]
)
def test_a_recording_plays_with_every_checksum_the_same(keep, name, version, walker, jumper):
    """A difference would be a warning, and so fail."""
    path = FOLDER / f"{name}.rec"
    header = json.loads(path.read_text("utf-8").partition("\n")[0])

    world = testing.replay(keep.make_game(), path)

    assert (header["stepframe"], header["version"]) == ("0.2.0", version)
    assert world.resource(keep.Diary).lines == ["begun", f"{jumper} jumped"]
    assert world.world_position(world.find(f"hero {walker}")).x > 6.9
