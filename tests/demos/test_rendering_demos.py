import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from stepframe.demos import lights, multipass, splitscreen
from stepframe.viewer import viewer
from support.display import running, wait_for, without_display, x_display
from support.needs import real_models
from support.scenes import drawn

SIZE = (192, 108)


@pytest.mark.parametrize("demo", [lights, multipass, splitscreen])
def test_a_demo_plans_a_valid_frame_and_a_picture_that_moves(offscreen, demo):
    world, renderer = demo.game.start(), offscreen(SIZE)
    sf.validate_commands(sf.FramePlanner().plan(world, SIZE).commands)
    first = drawn(renderer, world)
    world.step(20)
    assert 30 < first[..., :3].mean() < 200
    assert (drawn(renderer, world) != first).any()
    assert renderer.stats.shadow_draw_calls
    assert renderer.stats.lights_dropped == renderer.stats.shadows_dropped == 0


def test_each_player_sees_and_takes_only_their_own_coins():
    world = splitscreen.game.start()
    views = sf.FramePlanner().plan(world, SIZE).views
    owners = [
        {
            world.get(e, splitscreen.Coin).owner
            for e in view.entities
            if world.has(e, splitscreen.Coin)
        }
        for view in views
    ]
    assert owners == [{1}, {2}, set()]
    player = next(pose for _, pose, _ in world.query(sf.Transform, splitscreen.Player))
    for entity, pose, coin in list(world.query(sf.Transform, splitscreen.Coin))[::24]:
        player.position, mine = pose.position * (1, 0, 1), coin.owner == 1
        world.step()
        assert world.exists(entity) != mine


@pytest.mark.parametrize("name", ["lights", "multipass"])
def test_a_driver_held_to_opengl_3_3_draws_the_same(offscreen, tmp_path, name):
    held = without_display(MESA_GL_VERSION_OVERRIDE="3.3", MESA_GLSL_VERSION_OVERRIDE="330")
    flags = (
        f"--window headless --frames 1 --size {SIZE[0]}x{SIZE[1]} --samples 0 --screenshot a.png"
    )
    command = [sys.executable, "-m", "stepframe", "demo", name, *flags.split()]
    subprocess.run(command, cwd=tmp_path, env=held, check=True, capture_output=True)
    world = {"lights": lights, "multipass": multipass}[name].game.start()
    world.advance(1 / 60)
    expected = drawn(offscreen(SIZE), world)[..., :3].astype(int)
    assert np.abs(np.asarray(Image.open(tmp_path / "a.png")) - expected).mean() < 0.5


STILL = """
import stepframe as sf
from stepframe.demos import multipass
sf.Game(multipass.setup, title="still").run()
"""


def test_a_multisampled_window_shows_the_multipass_picture_that_is_drawn_offscreen(offscreen):
    expected = drawn(offscreen(SIZE, samples=4), multipass.game.start())[..., :3].astype(int)
    command = [sys.executable, "-c", STILL, "--size", f"{SIZE[0]}x{SIZE[1]}", "--samples", "4"]
    with x_display() as display, running(command, env=display.env):
        area = display.area(display.window("still"))
        shown = wait_for(lambda: [p for p in [display.grab(area)] if p.mean() > 30], "a picture")
    assert np.abs(shown[0] - expected).mean() < 0.5


@pytest.mark.parametrize("path", real_models("Fox.glb", "BoxInterleaved.glb", "Knight.glb"))
def test_the_viewer_frames_a_model_of_any_size_over_its_shadow(offscreen, path):
    world, renderer = viewer(sf.load_model(path)).start(), offscreen(SIZE)
    world.input.window_size = SIZE
    world.advance(0.1)
    points = sf.deformed_vertices(world, world.find("model"))
    x, y, _ = sf.world_to_screen(world, world.find("camera"), points, SIZE).T
    assert 0 < x.min() < x.max() < SIZE[0]
    assert 0 < y.min() < y.max() - 25 < SIZE[1] - 25
    for caption, _ in world.query(sf.Hud):  # It covers the floor of so small a picture.
        world.add(caption, sf.Hidden())
    shaded = drawn(renderer, world).astype(int)
    world.get(world.find("sun"), sf.DirectionalLight).shadows = False
    assert np.count_nonzero((drawn(renderer, world) - shaded)[..., 0] > 20) > 30
