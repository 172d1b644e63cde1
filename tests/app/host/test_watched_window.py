"""The game that `stepframe new` writes is edited, broken and mended while it runs in a window."""

import os

import numpy as np
import pytest
from PIL import Image

from stepframe import cli
from support.display import wait_for

REPORT = (
    """    print('{"tick": %d, "x": %f}' % (world.time.tick, transform.position.x), flush=True)\n"""
)
EDGE_OF_A_MESSAGE = 229, 72, 77


def edit(path, old, new):
    """As many editors save: a new file takes the old one's name."""
    text = path.read_text()
    assert old in text
    path.with_suffix(".tmp").write_text(text.replace(old, new))
    os.replace(path.with_suffix(".tmp"), path)


def test_a_new_game_takes_a_speed_a_shader_and_a_texture_and_is_mended(launch, display, tmp_path):
    cli.main(["new", str(tmp_path / "coins")])
    script, art = tmp_path / "coins" / "game.py", tmp_path / "coins" / "art"
    edit(script, "SPEED = 6", "SPEED = 0.06")
    edit(script, "(-FIELD, FIELD)\n", "(-FIELD, FIELD)\n" + REPORT)
    edit(script, "shadows=True", "shadows=False")
    edit(script, '"agx"', '"neutral"')  # AgX would pale the pure colours that are looked for.
    game = launch("--watch", "--size", "320x240", script=[script], on=display)
    game.until()
    window = display.window("Coins")
    display.xdotool("windowactivate", "--sync", window, "keydown", "d")
    area = display.area(window)

    def until(condition):
        wait_for(condition, lambda: game.stderr, patience=20)

    def moves_at(speed):
        *_, before, now = (each["x"] for each in [{"x": 0}, *game.frames()])
        return (now - before) * 60 == pytest.approx(speed, abs=1e-3)

    def pixels_of(color, within=60):
        return np.count_nonzero(np.abs(display.grab(area) - np.array(color)).max(2) <= within)

    try:
        until(lambda: moves_at(0.06))
        edit(script, "SPEED = 0.06", "SPEED = 0.12")
        until(lambda: moves_at(0.12))

        assert (pixels_of((255, 0, 255)), pixels_of((0, 0, 255))) == (0, 0)
        edit(art / "coin.glsl", "s.emission +=", "s.color *= 0.0; s.emission = vec3(1, 0, 1) +")
        until(lambda: pixels_of((255, 0, 255)) > 50)
        Image.new("RGB", (4, 4), "blue").save(art / "grass.png")
        until(lambda: pixels_of((0, 0, 255)) > 5000)

        edit(script, "coin.spin *", "coin.spinn *")
        until(lambda: pixels_of(EDGE_OF_A_MESSAGE, within=2) > 500)
        assert "in spin: transform.rotate((0, 1, 0), coin.spinn" in game.stderr
        stopped = len(game.frames())
        edit(script, "coin.spinn *", "coin.spin *")
        until(lambda: len(game.frames()) > stopped + 2)
        until(lambda: pixels_of(EDGE_OF_A_MESSAGE, within=2) < 50)
        assert moves_at(0.12)
    finally:
        display.xdotool("keyup", "d")

    # The step that failed, in which the player had already moved, is run again and moves it once.
    assert game.frames()[stopped] == max(game.frames()[:stopped], key=lambda each: each["tick"])
    assert game.process.poll() is None


def test_a_run_without_the_flag_imports_none_of_it(launch, tmp_path):
    script = tmp_path / "plain.py"
    script.write_text("import sys, stepframe as sf\nsf.Game().run()\nprint(*sys.modules)")

    game = launch("--window", "headless", "--frames", "1", "--size", "8x8", script=[script])

    assert game.wait() == 0
    assert "stepframe.host.window" in game.stdout
    assert not {"stepframe.watching", "stepframe.engine.world.revising"} & {*game.stdout.split()}
