import random

import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from stepframe import testing
from support import busy_game
from support.kinds import Health, Note, position

remembered = {"steps": 0}


def hero(world):
    world.spawn(Health())
    world.spawn(sf.Transform(), Note([0]), name="hero")


def test_a_deterministic_game_passes_with_input():
    def play(world):
        (world.input.press if world.time.tick % 7 < 3 else world.input.release)("space")

    assert testing.assert_deterministic(busy_game.game, steps=40, play=play) is None


def test_the_random_module_is_caught_with_its_step_entity_and_field():
    def jitter(world):
        if world.time.tick >= 5:
            position(world, 2).y = random.random()

    with pytest.raises(
        AssertionError, match=r"step 5 differs: entity 2 \('hero'\): Transform\.position"
    ):
        testing.assert_deterministic(sf.Game(hero, fixed=[jitter]))


def test_a_global_is_caught_even_if_setup_resets_it():
    def setup(world):
        remembered["steps"] = 0
        hero(world)

    def count(world):
        remembered["steps"] += 1
        world.get(2, Note).value[0] = remembered["steps"]

    with pytest.raises(
        AssertionError, match=r"rollback, step 11 differs.*Note\.value\[0\] is 11 in one and 21"
    ):
        testing.assert_deterministic(sf.Game(setup, fixed=[count]), steps=20)


def test_a_frame_system_that_writes_simulation_state_is_caught():
    def heal(world):
        world.get(1, Health).points += 1

    with pytest.raises(
        AssertionError, match=r"30 frames a second, step 3 differs: entity 1: Health\.points"
    ):
        testing.assert_deterministic(sf.Game(hero, frame=[heal]))


def test_a_system_runs_alone_with_input_and_events():
    def hurt(world):
        world.get(1, Health).points -= len(world.events(Note)) + 10 * world.input.pressed("x")

    world = sf.Game(hero, fixed=[lambda world: world.spawn()]).start()
    world.emit(Note())
    world.input.press("x")

    testing.run_system(world, hurt, 2)
    assert (world.get(1, Health).points, world.count(), world.time.tick) == (-8, 2, 2)

    world.step()
    assert world.count() == 3


def test_step_until_counts_steps_and_fails_at_its_limit(world):
    assert testing.step_until(world, lambda world: world.time.tick == 7) == 7
    assert testing.step_until(world, lambda world: True) == 0
    with pytest.raises(AssertionError, match="after 5 steps, at tick 12"):
        testing.step_until(world, lambda world: False, limit=5)


def test_a_picture_is_compared_and_its_difference_saved(tmp_path, monkeypatch):
    picture, reference = np.full((20, 30, 4), 100, np.uint8), tmp_path / "grey.png"
    with pytest.raises(AssertionError, match="no reference"):
        testing.assert_picture(picture, reference)
    with monkeypatch.context() as patch:
        patch.setenv("STEPFRAME_UPDATE_PICTURES", "1")
        testing.assert_picture(picture, reference)
    testing.assert_picture(picture + 3, reference)
    assert list(tmp_path.iterdir()) == [reference]

    picture[2:4, 5:8, 1] = 110
    with pytest.raises(AssertionError, match=r"6 of 600 pixels differ.*up to 10"):
        testing.assert_picture(picture, reference)

    marked = np.array(Image.open(tmp_path / "grey.diff.png"))[..., 0] == 255
    assert np.array_equal(marked, picture[..., 1] == 110)
    with pytest.raises(AssertionError, match=r"is \(30, 20\), but the picture is \(30, 9\)"):
        testing.assert_picture(picture[:9], reference)
