"""The user's folder, the full screen and the keyboard's layout, in real runs."""

import subprocess
import tomllib

import pytest

import stepframe as sf
from stepframe.engine.profile.profile import FOLDER_VARIABLE

GAME = """
import json
import stepframe as sf

def setup(world):
    camera = sf.Camera(tonemap="none", viewport=sf.Viewport(clear_color="blue"))
    world.spawn(sf.Transform(), camera)
    world.spawn(sf.Hud(size=("100%", "100%")), sf.Panel("red"))
    print("{}")

def obey(world):
    if world.input.pressed("f5"):
        world.settings.fullscreen, world.settings.volume = False, 0.25
        world.input.bind("move", sf.ARROWS)
        sf.save_slot(world, "quick")
    if world.input.pressed("f6"):
        world.emit(sf.Quit())

def report(world):
    line = {"full": world.settings.fullscreen, "size": world.input.window_size}
    line |= {"move": world.input.label("move"), "slots": len(sf.list_slots(world))}
    print(json.dumps(line), flush=True)

given = {"actions": {"move": sf.WASD}, "settings": sf.Settings, "title": "A: b"}
sf.Game(setup, fixed=[obey], frame=[report], **given).run()
"""


def test_a_run_in_a_window_keeps_its_choices_and_its_replay_touches_no_folder(
    launch, display, tmp_path, monkeypatch
):
    monkeypatch.delenv(FOLDER_VARIABLE)
    assert display.env.pop(FOLDER_VARIABLE) == ""  # As the plugin left it for every test.
    folder = tmp_path / "data" / "A b"
    folder.mkdir(parents=True)
    (folder / "settings.toml").write_text("fullscreen = true")
    subprocess.run(["setxkbmap", "fr"], env=display.env, check=True)
    user = {"script": ("-c", GAME), "XDG_DATA_HOME": str(tmp_path / "data")}

    game = launch("--size", "160x120", "--record", "run.rec", on=display, **user)
    game.until(full=True, size=[800, 600], move="ZQSD")
    display.xdotool("windowactivate", "--sync", display.window("A: b"), "key", "F5")
    game.until(full=False, size=[160, 120], move="Arrows", slots=1)
    display.xdotool("key", "F11")
    game.until(full=True, size=[800, 600])
    display.xdotool("key", "F6")
    assert game.wait() == 0, game.stderr

    keys = {"move": [{"left": "left", "right": "right", "down": "down", "up": "up"}]}
    kept = tomllib.loads((folder / "settings.toml").read_text())
    assert kept == {"fullscreen": True, "volume": 0.25, "keys": keys}
    (slot,) = sf.list_slots(sf.Game().start(user_folder=folder))
    assert slot.picture.image.pixels[180, 240] == pytest.approx((0, 0, 255, 255), abs=3)

    user["XDG_DATA_HOME"] = str(tmp_path / "other")
    replay = launch("--replay", "run.rec", "--window", "headless", **user)
    assert replay.wait() == 0, replay.stderr
    assert replay.frames() == game.frames()
    assert not (tmp_path / "other" / "A b").exists()


@pytest.mark.parametrize(
    ("variable", "flags", "volume"),
    [(None, [], 1), ("", [], 1), ("given", [], 0.5), ("other", ["--user-folder", "given"], 0.5)],
)
def test_a_headless_run_has_only_a_folder_that_it_is_given(
    offscreen, tmp_path, monkeypatch, variable, flags, volume
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("stepframe.host.user.usual_folder", lambda name: tmp_path / "given")
    monkeypatch.delenv(FOLDER_VARIABLE)
    if variable is not None:
        monkeypatch.setenv(FOLDER_VARIABLE, variable)
    (tmp_path / "given").mkdir()
    (tmp_path / "given" / "settings.toml").write_text("volume = 0.5")
    seen = []

    def setup(world):
        seen.append(world.settings.volume)
        world.spawn(sf.Panel())

    game = sf.Game(setup, settings=sf.Settings)
    game.run(["--window", "headless", "--size", "16x16", "--frames", "1", *flags])

    assert seen == [volume]


COSTLY = """
import json
import stepframe as sf

class Options(sf.Settings):
    shadows: bool = sf.setting(True, software=False)
    detail: int = sf.setting(3, 1, 3, software=1)

def choose(world):
    if world.time.tick == 1:
        print(json.dumps(repr(world.settings)))
        world.settings.reset()
        world.settings.detail += 2 * (world.settings.detail == 1)
        world.spawn(name=repr(world.settings))
        world.emit(sf.Quit())

sf.Game(fixed=[choose], settings=Options).run()
"""


def test_a_software_window_has_its_own_defaults_and_so_has_its_replay(launch, display, tmp_path):
    def began_with(*flags, **options):
        game = launch(*flags, script=("-c", COSTLY), **options)
        assert game.wait() == 0, game.stderr
        return game.stdout.partition("shadows=")[2].partition(")")[0]

    kept = tmp_path / "user" / "settings.toml"
    kept.parent.mkdir()
    kept.write_text("shadows = true")
    in_window = "--size", "64x64", "--user-folder", str(kept.parent), "--record", "run.rec"

    assert began_with(*in_window, on=display) == "True, detail=1"
    assert tomllib.loads(kept.read_text()) == {"detail": 3, "keys": {}}
    assert "# shadows = false" in kept.read_text()
    assert began_with("--window", "headless", "--replay", "run.rec") == "True, detail=1"
    assert began_with("--window", "headless", "--size", "64x64") == "True, detail=3"
