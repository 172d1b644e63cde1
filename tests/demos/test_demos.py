"""What holds for every demo that the command line lists."""

import importlib
import os
import pkgutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from PIL import Image

import stepframe as sf
from stepframe import cli, demos

EVERY = pytest.mark.parametrize("name", cli.DEMOS)
WITH_MENUS = "arena", "dungeon"


def game_of(name):
    return importlib.import_module(f"stepframe.demos.{name}").game


def played(name, frames):
    """The checksum after frames that add up to a second."""
    world = game_of(name).start(3)
    if world.state == "menu":
        world.set_state("playing")
    for key in ("w", "left"):
        world.input.press(key)
    for seconds in frames:
        world.advance(seconds)
    return world.checksum()


@cache
def at_60_fps(name):
    return played(name, [1 / 60] * 60)


def test_every_game_among_the_demos_is_listed():
    names = [each.name for each in pkgutil.iter_modules(demos.__path__)]
    modules = {name: importlib.import_module(f"stepframe.demos.{name}") for name in names}

    assert {name for name in names if hasattr(modules[name], "game")} == set(cli.DEMOS)


@EVERY
@pytest.mark.usefixtures("offscreen")
def test_it_runs_headless_and_draws_a_picture(name, tmp_path):
    flags = "--window", "headless", "--size", "240x400", "--frames", "2"

    cli.main(["demo", name, *flags, "--screenshot", str(tmp_path / "a.png")])

    above_the_caption = np.asarray(Image.open(tmp_path / "a.png"))[:320]
    assert len(np.unique(above_the_caption.reshape(-1, 3), axis=0)) > 20


@EVERY
def test_it_has_the_same_checksum_at_30_60_144_and_uneven_fps(name):
    uneven = [0.004, 0.09, 0.017, 0, 0.05, 0.039] * 5

    found = {played(name, frames) for frames in ([1 / 30] * 30, [1 / 144] * 144, uneven)}

    assert found == {at_60_fps(name)}


def test_each_has_the_same_checksum_in_fresh_processes_with_other_hash_seeds():
    here = [at_60_fps(name) for name in cli.DEMOS]  # First, so that the kernels are compiled.

    def elsewhere(seed):
        env = os.environ | {"PYTHONHASHSEED": seed}
        return subprocess.check_output([sys.executable, __file__], env=env, text=True).split()

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(elsewhere, "12")) == [here, here]


@pytest.mark.parametrize("name", [name for name in cli.DEMOS if name not in WITH_MENUS])
def test_it_says_that_escape_quits_and_it_does(name):
    world = game_of(name).start()
    world.input.press("escape")

    world.advance(0)

    assert world.events(sf.Quit)
    assert "Esc: quit" in world.get(world.find("caption"), sf.Text).text


def test_rewind_retraces_bodies_and_particles_and_then_plays_the_same_again():
    def scene(world):
        poses = [pose.position.tolist() for _, pose, _ in world.query(sf.Transform, sf.RigidBody)]
        sparks = [sf.read_particles(world, each).tobytes() for each, _ in world.query(sf.Emitter)]
        return world.time.tick, poses, sparks

    def watch(steps):
        return [(world.step(), scene(world))[1] for _ in range(steps)]

    world = game_of("rewind").start()
    forwards = watch(90)
    assert forwards[-1][1][:40] != forwards[40][1][:40]
    assert len(forwards[-1][2]) > 1

    world.input.press("r")
    assert watch(100) == forwards[-2::-1] + forwards[:1] * 11
    world.input.release("r")
    assert watch(89) == forwards[1:]


if __name__ == "__main__":
    print(*map(at_60_fps, cli.DEMOS))
