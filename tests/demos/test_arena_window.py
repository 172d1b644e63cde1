"""Arena in a real window, driven by xdotool."""

import sys

import stepframe as sf
from stepframe import testing
from stepframe.demos.arena import game, rules
from support.display import PATIENCE, running, wait_for, x_display

# The game, with one more frame system, which only tells the test how far it has come.
LAUNCHER = """
import stepframe as sf
from stepframe.demos.arena import game

def report(world):
    hero = world.get(world.find("hero"), sf.Character)
    slashes = world.get(world.find("hero"), sf.Animator).playing(layer=1)
    turned = "turned" * any(orbit.yaw for _, orbit in world.query(sf.Orbit))
    print(world.state, "running" * bool(hero.velocity.length() > 3), slashes, turned, flush=True)
    worlds[:] = [world]

worlds = []
game.frame += (report,)
game.run()
print(worlds[0].checksum())
"""


def test_a_recording_made_in_a_real_window_replays_to_the_same_checksum(tmp_path):
    log, recording = tmp_path / "out", tmp_path / "arena.rec"
    command = [sys.executable, "-c", LAUNCHER, "--size", "160x120", "--record", recording]
    with (
        x_display() as display,
        log.open("w") as out,
        running(command, env=display.env, stdout=out, stderr=out) as process,
    ):

        def until(words):
            def has_come():
                assert process.poll() is None, log.read_text()
                return words in "".join(log.read_text().split("\n")[-2:])

            wait_for(has_come, lambda: f"{words!r} after {log.read_text()[-500:]}")

        until("menu")
        window = display.window(game.title)
        display.xdotool("windowactivate", "--sync", window, "key", "Return")
        until("playing")
        display.xdotool("keydown", "w", "mousedown", 1)
        until("running slash")
        display.xdotool("mousemove_relative", 30, 5, "mousemove_relative", 30, 5)
        until("turned")
        display.xdotool("keyup", "w", "mouseup", 1, "key", "Escape")
        until("paused")
        display.xdotool("key", "Escape")
        until("playing")
        display.xdotool("key", "alt+F4")
        assert process.wait(PATIENCE) == 0, log.read_text()

    world = testing.replay(game, recording)

    assert world.checksum() == log.read_text().split()[-1]
    assert rules.position_of(world, world.find("hero")).z < 3
    assert world.get(world.find("camera"), sf.Orbit).yaw != 0
