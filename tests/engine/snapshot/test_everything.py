"""Snapshots and saves of a world that holds every exported class at once."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import stepframe as sf
from support import everything
from support.looks import looks_of
from support.saves import array_of, columns_of, edit_save

# What acts on a world, or describes a game or a frame. Any other export is something to keep.
NOT_STATE = {
    "ColumnComponent", "FramePlanner", "Game", "Mixer", "PaletteStatus", "PoseBuffer", "RenderList",
    "RenderOp", "Renderer", "SceneLights", "SkinPalette", "Snapshot", "SoundPlanner", "State",
    "Transient", "World", "Feature", "Scheduled", "Native", "Watcher", "Drawing", "Settings",
    "Step",
}  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("everything")
    everything.write_files(folder)
    return folder


@pytest.fixture(scope="module")
def game(folder):
    return everything.game_in(folder)


@pytest.fixture
def saved(game, folder):
    world = game.start()
    world.step(20)
    world.save(folder / "all.save")
    return world, folder / "all.save"


def future(world):
    now = world.checksum()
    world.step(30)
    assert world.checksum() != now
    return [now, world.checksum()]


def test_the_world_holds_every_exported_class(saved):
    with zipfile.ZipFile(saved[1]) as archive:
        text = archive.read("state.json").decode()
    kinds = {name: getattr(sf, name) for name in sf.__all__}
    kept = {n for n, k in kinds.items() if isinstance(k, type) and not issubclass(k, Exception)}

    files = {entry.get("file") for entry in json.loads(text)["objects"]}
    assert {name for name in kept - NOT_STATE if f'"sf.{name}"' not in text} == set()
    assert files >= {"Model", "Image", "Panorama", "Shader", "Font", "Sound", "streamed Sound"}


@pytest.mark.parametrize("way", ["restore", "restore elsewhere", "load", "load elsewhere"])
def test_it_comes_back_and_runs_on_the_same(game, saved, way):
    world, path = saved
    looks = looks_of(world)
    snapshot, expected = world.snapshot(), future(world)

    if way == "load elsewhere":
        world = game.load(path)
    elif way == "load":
        world.load(path)
    else:
        world = world if way == "restore" else game.start(seed=9)
        world.restore(snapshot)

    assert looks_of(world) == looks
    assert future(world) == expected


def test_a_fresh_process_that_never_ran_setup_loads_it_and_runs_on_the_same(saved):
    world, path = saved
    code = (
        "import sys, stepframe as sf; from support.everything import TYPES, stir\n"
        "world = sf.Game(late=[stir], types=TYPES).load(sys.argv[1])\n"
        "print(world.checksum()); world.step(30); print(world.checksum())"
    )
    env = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": str(Path(__file__).parents[2])}

    done = subprocess.run(
        [sys.executable, "-c", code, path], env=env, capture_output=True, text=True
    )

    assert done.stdout.split() == future(world), done.stderr


def test_a_loaded_world_looks_and_sounds_the_same(game, saved, offscreen):
    world, path = saved
    renderer, pictures, voices = offscreen((96, 64)), [], []
    for each in (world, game.load(path)):
        renderer.draw(each)
        pictures.append(renderer.read())
        voices.append(
            [(repr(v.sound), v.gain, v.position) for v in sf.SoundPlanner().plan(each).voices]
        )

    np.testing.assert_array_equal(*pictures)
    assert len(np.unique(pictures[0])) > 100
    assert voices[0] == voices[1]
    assert len(voices[0]) == 3


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("Emitter", "_kept", 10**9),
        ("Emitter", "_alive", -1),
        ("Emitter", "_owed", np.nan),
        ("Emitter", "_owed", 1e18),
        ("Sprite", "facing", 3),
        ("Sprite", "_length", -1),
        ("Sprite", "_played", np.nan),
        ("RigidBody", "kind", 3),
        ("RigidBody", "_pushes", np.inf),
        ("HingeJoint", "_rest", np.nan),
        ("BallJoint", "_rest", 0),
    ],
)
def test_a_damaged_column_is_refused_and_nothing_changes(saved, kind, field, value):
    world, path = saved
    before = world.checksum()
    edit_save(path, lambda doc, arrays: array_of(columns_of(doc, kind)[field], arrays).fill(value))

    with pytest.raises(sf.AssetError, match=rf"all\.save.*{kind}"):
        world.load(path)

    assert world.checksum() == before


@pytest.mark.parametrize(
    ("field", "first"), [("size", 0), ("color", 0), ("color", 3), ("_particles", 9)]
)
def test_an_emitters_lists_must_be_whole(game, saved, field, first):
    def move_the_boundary(document, arrays):
        lengths = array_of(columns_of(document, "Emitter")[field]["lengths"], arrays)
        lengths[:] = first, lengths.sum() - first

    edit_save(saved[1], move_the_boundary)

    with pytest.raises(sf.AssetError, match="Emitter"):
        game.load(saved[1])
