"""A save from a peer is trusted in nothing."""

import importlib.util
import io
import json
import os
import zipfile

import pytest
from PIL import Image

import stepframe as sf
from stepframe.engine.net import peer_saves

SCRIPT = """
import stepframe as sf

upgraded = []
game = sf.Game(players=2, save_version=2, upgrade=lambda world, version: upgraded.append(version))
"""


@pytest.fixture
def script(tmp_path):
    """A game in a folder of its own, with a picture in that folder and another outside it."""
    (tmp_path / "game" / "art").mkdir(parents=True)
    for name in ("game/art/own.png", "private.png"):
        Image.new("RGB", (2, 2), "red").save(tmp_path / name)
    (tmp_path / "game" / "game.py").write_text(SCRIPT)
    spec = importlib.util.spec_from_file_location("game", tmp_path / "game" / "game.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def save_with(script, picture):
    world = script.game.start()
    world.spawn(sf.Transform(), sf.Sprite(sf.load_texture(picture)))
    return peer_saves.save_of(world)


def rewritten(save, change):
    with zipfile.ZipFile(io.BytesIO(save)) as old:
        document, arrays = json.loads(old.read("state.json")), old.read("arrays.bin")
    change(document)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as new:
        new.writestr("state.json", json.dumps(document))
        new.writestr("arrays.bin", arrays)
    return file.getvalue()


def naming(**paths):
    def change(document):
        (entry,) = (each for each in document["objects"] if "from_game" in each)
        entry.update(paths)

    return change


def test_a_file_in_the_games_folder_is_loaded(script, tmp_path):
    world = script.game.start()

    peer_saves.load_from_peer(world, save_with(script, tmp_path / "game/art/own.png"))

    assert world.count(sf.Sprite) == 1


@pytest.mark.parametrize(
    "paths",
    [
        {"from_game": "../private.png"},
        {"from_game": "art/../../private.png"},
        {"from_game": "..\\private.png"},
        {"from_game": "{tmp}/private.png"},
        {"from_game": "../nothing.png"},
        {"from_game": "../game-2/own.png"},
        {"from_game": "../x", "from_save": "../private.png"},
        {"from_game": "../x", "from_package": "stepframe/{up}{tmp}/private.png"},
        {"from_game": "../x", "from_package": "json/__init__.py"},
    ],
)
def test_a_file_outside_it_is_refused_without_a_look(script, tmp_path, monkeypatch, paths):
    paths = {key: path.format(tmp=tmp_path, up="../" * 20) for key, path in paths.items()}
    save = rewritten(save_with(script, tmp_path / "game/art/own.png"), naming(**paths))
    world, looked_at = script.game.start(), []
    before = world.checksum()
    for name in ("isfile", "exists"):
        monkeypatch.setattr(os.path, name, looked_at.append)

    with pytest.raises(sf.Error, match="outside the game's folder"):
        peer_saves.load_from_peer(world, save)

    monkeypatch.undo()
    assert (looked_at, world.checksum()) == ([], before)


def test_a_file_outside_it_that_the_game_has_loaded_itself_is_allowed(script, tmp_path):
    held, world = sf.load_texture(tmp_path / "private.png"), script.game.start()

    peer_saves.load_from_peer(world, save_with(script, tmp_path / "private.png"))

    ((_, sprite),) = world.query(sf.Sprite)
    assert sprite.sheet.texture.image is held.image


def test_a_peer_cannot_have_the_games_upgrade_run(script):
    save = peer_saves.save_of(script.game.start())
    older = rewritten(save, lambda document: document.update(save_version=1))

    with pytest.raises(sf.Error, match="another version of the game"):
        peer_saves.load_from_peer(script.game.start(), older)

    assert script.upgraded == []


@pytest.mark.parametrize("form", [{"type": "os.system"}, {"derived": "os.system", "arguments": {}}])
def test_a_name_in_a_save_is_never_imported_or_called(script, tmp_path, form):
    def change(document):
        objects = document["objects"]
        objects[next(n for n, each in enumerate(objects) if "from_game" in each)] = form

    save = rewritten(save_with(script, tmp_path / "game/art/own.png"), change)

    with pytest.raises(sf.Error, match=r"os\.system, which this game does not know"):
        peer_saves.load_from_peer(script.game.start(), save)


def test_a_save_that_would_unpack_to_too_much_is_refused_unread(script, monkeypatch):
    monkeypatch.setitem(peer_saves._MOST_UNPACKED, "state.json", 100)
    save = peer_saves.save_of(script.game.start())
    monkeypatch.setattr(zipfile.ZipFile, "open", None)

    with pytest.raises(sf.Error, match="too large"):
        peer_saves.load_from_peer(script.game.start(), save)


@pytest.mark.parametrize("spoil", [lambda data: data[:-9], lambda data: b"?"])
def test_damage_is_reported(script, spoil):
    world = script.game.start()
    summary = rewritten(peer_saves.summary_of(world), lambda document: document.update(groups=3))

    with pytest.raises(sf.Error, match="damaged"):
        peer_saves.load_from_peer(world, spoil(peer_saves.save_of(world)))
    assert "damaged" in peer_saves.difference_from(world, summary)
    assert "damaged" in peer_saves.difference_from(world, spoil(summary))
