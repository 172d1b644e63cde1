import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

import stepframe as sf
from stepframe import testing
from stepframe.demos.arena import game, rules, sounds
from support import arena_bot as bot
from support.saves import edit_save
from support.sounds import loopback, loudness, strongest_hertz


class Played(NamedTuple):
    """One uninterrupted game by the bot."""

    fight: sf.Snapshot
    checksum: str
    """600 steps after `fight`."""
    last_wave: sf.Snapshot
    end: sf.Snapshot
    world: sf.World


@pytest.fixture(scope="module")
def played():
    world = bot.mid_fight()
    fight, checksum = world.snapshot(), bot.run(world, 600).checksum()
    bot.run_until(world, lambda w: w.resource(rules.Round).wave == 3 and w.count(rules.Slime) == 3)
    last_wave = world.snapshot()
    bot.run_until(world, lambda world: world.count(sf.Button))
    return Played(fight, checksum, last_wave, world.snapshot(), world)


def at(snapshot):
    world = game.start()
    world.restore(snapshot)
    return world


def tap(world, *keys):
    for key in keys:
        world.input.press(key)
        world.input.release(key)
        world.advance(1 / 60)
    return world


def test_a_bot_plays_from_the_menu_to_a_win(played):
    world = at(played.end)
    state = world.resource(rules.Round)

    # By rank: a slime's own points, its pickup's, and those of the three that it bursts into.
    worth = [150, 250 + 3 * 150, 350 + 3 * (250 + 3 * 150)]
    assert world.state == "won"
    assert (
        state.score == sum(worth[rank] for wave in rules.WAVES for rank in wave) + 10 * state.health
    )
    assert f"{state.score:,} points" in [text.text for _, text in world.query(sf.Text)]


def test_the_sword_sweeps_from_right_to_left_while_the_legs_run_on():
    running, slashing = tap(game.start(), "enter"), tap(game.start(), "enter")
    running.input.press("w")
    slashing.input.press("w")
    slashing.input.press("f")
    sideways = []
    for _ in range(15):
        running.step()
        slashing.step()
        sideways.append(slashing.world_matrix(slashing.find("trail"))[0, 3])

    feet = [world.world_matrix(world.find("left_foot")) for world in (running, slashing)]
    np.testing.assert_array_equal(*feet)
    assert sideways[5] > 1
    assert sideways[-1] < -1


def test_standing_still_loses():
    world = game.start()
    testing.click_button(world, "Play")

    testing.step_until(world, bot.is_over)

    assert (world.state, world.resource(rules.Round).score) == ("lost", 0)


def test_a_restart_gives_a_fresh_round(played):
    first, again, paused = tap(game.start(), "enter"), at(played.end), at(played.fight)
    tap(again, "pad_a")
    tap(paused, "pad_start", "pad_down", "pad_a")

    for world in (again, paused):
        assert (world.state, world.resource(rules.Round)) == ("playing", rules.Round())
        assert world.count() == first.count()
        bodies = [
            [t.position.tolist() for _, t, _ in w.query(sf.Transform, sf.RigidBody)]
            for w in (world, first)
        ]
        assert bodies[0] == bodies[1]


def test_the_menu_can_quit():
    assert tap(game.start(), "down", "enter").events(sf.Quit)


def test_pause_holds_everything(played, offscreen):
    world, straight, renderer = at(played.fight), at(played.fight), offscreen((160, 90))
    for each, keys in ((world, ["escape"]), (straight, ["tab"])):
        each.input.release_all()
        tap(each, *keys)
    pictures = []
    for seconds in (0.021, 0.1, 0.007):
        world.advance(seconds)
        renderer.draw(world)
        pictures.append(renderer.read())
        world.input.move_mouse(900, 0)

    assert (world.state, world.input.capture_mouse) == ("paused", False)
    np.testing.assert_array_equal(pictures[0], pictures[1])
    np.testing.assert_array_equal(pictures[0], pictures[2])
    assert [voice.sound for voice in sf.SoundPlanner().plan(world).voices if voice.loop] == [
        sounds.MUSIC
    ]

    world.input.press("escape")
    world.step()
    poses = []
    for each in (world, straight):
        each.step(30)
        poses.append([pose.position.tolist() for _, pose in each.query(sf.Transform)])
    assert poses[0] == poses[1]
    assert world.resource(rules.Round) == straight.resource(rules.Round)


def test_it_is_deterministic_through_the_menu_into_the_fight():
    lives = set()

    def play(world):
        lives.update(slime.lives for _, slime in world.query(rules.Slime))
        bot.play(world)

    testing.assert_deterministic(game, steps=113, play=play)

    assert 1 in lives, "No blow was struck."


@pytest.mark.parametrize("elsewhere", [False, True])
def test_restoring_in_mid_fight_runs_on_the_same(played, elsewhere):
    world = game.start(seed=5) if elsewhere else played.world

    world.restore(played.fight)

    assert bot.run(world, 600).checksum() == played.checksum


def test_a_fresh_process_runs_on_the_same_from_a_save(played, tmp_path):
    at(played.fight).save(tmp_path / "fight.save")
    code = "from support.arena_bot import *; print(run(game.load('fight.save'), 600).checksum())"
    tests = os.path.dirname(os.path.dirname(bot.__file__))
    env = os.environ | {"PYTHONHASHSEED": "77", "PYTHONPATH": tests}

    done = subprocess.run([sys.executable, "-c", code], env=env, cwd=tmp_path, capture_output=True)

    assert done.stdout.decode().strip() == played.checksum, done.stderr.decode()


def test_a_save_from_another_version_of_physics_plays_on_to_a_win(played, tmp_path):
    def upgrade(document, _):
        document["natives"]["Physics"]["format"] = "1/rapier3d-0.1.0"

    exact, path = at(played.last_wave), tmp_path / "old.save"
    exact.save(path)
    edit_save(path, upgrade)

    world = game.load(path)

    assert world.checksum() != exact.checksum(), "It took up rapier's state all the same."
    assert bot.run_until(world, bot.is_over).state == "won"


def test_a_hit_is_heard():
    world, planner = game.start(), sf.SoundPlanner()
    for entity, _ in world.query(sf.SoundSource):
        world.remove(entity, sf.SoundSource)
    while not any(slime.lives == 1 for _, slime in world.query(rules.Slime)):
        planner.plan(world)  # It takes the earlier sounds, which the mixer then never gets.
        bot.run(world, 1)

    with loopback() as mixer:
        hit, after = mixer.render(world, 0.05), mixer.render(world, 0.5)[-1000:]

    assert loudness(hit).max() > 0.15
    assert 150 < strongest_hertz(hit.sum(axis=1)) < 300  # The thud slides down from 260.
    assert loudness(after).max() < 0.001


def test_a_picture_of_the_fight_has_its_colours_and_shadows(played, offscreen):
    world, renderer, pictures = at(played.fight), offscreen((320, 180)), []
    for shadows in (True, False):
        world.get(world.find("sun"), sf.DirectionalLight).shadows = shadows
        renderer.draw(world)
        pictures.append(renderer.read()[..., :3].astype(int))

    darkened = (pictures[1] - pictures[0]).mean(axis=2)
    assert len(np.unique(pictures[0].reshape(-1, 3) // 16, axis=0)) > 200
    assert 0.01 < (darkened > 25).mean() < 0.4
    assert darkened.min() >= 0


@pytest.mark.parametrize("size", [(640, 360), (3840, 2160), (600, 800)])
def test_every_menu_fits_the_window(size):
    world = game.start()
    world.input.window_size = size

    def assert_fits(title):
        world.advance(1 / 60)
        heading = next(
            entity for entity, text in world.query(sf.Text) if text.size > 40 and text.text == title
        )
        x, y, width, height = sf.hud_rect(world, world.parent(heading))
        assert 0 < x < x + width < size[0]
        assert 0 < y < y + height < size[1]
        assert height > min(size) / 4

    assert_fits("ARENA")
    testing.click_button(world, "Settings")
    assert_fits("Settings")
    testing.click_button(world, "Back")
    testing.click_button(world, "Play")
    world.push_state("paused")
    assert_fits("Paused")
    world.pop_state()
    world.push_state("won")
    world.step(80)
    assert_fits("Victory!")


def test_the_settings_screen_changes_the_game_and_leads_back():
    world = game.start()
    testing.click_button(world, "Play")
    tap(world, "escape")
    testing.click_button(world, "Settings")
    testing.set_slider(world, "music", 0.5)
    testing.set_slider(world, "sensitivity", 2)
    testing.click_button(world, "look 0 left")
    testing.press_keys(world, "escape")  # It cancels, and does not leave the screen.
    testing.click_button(world, "look 0 left")
    testing.press_keys(world, "q", "escape")
    assert world.state == "paused"

    tap(world, "escape")
    world.input.press("q")
    world.step(6)

    assert sf.get_volume(world, "music") == 0.5
    assert world.get(world.find("camera"), sf.Orbit).yaw == pytest.approx(2 * 2.6 * 0.1)
