"""The dungeon demo in the fight with the king, as the tests' bot plays it.

GALLIUM_NOOP=1 GALLIUM_THREAD=0 python benchmarks/dungeon.py frame 1

`frame` is engine time, with sound planned. Its number is 1 for shadows and ambient occlusion, and 0
for neither. `step` is one step with nothing drawn, and `level` spawns the first level and bakes its
navigation mesh; they ignore the number. The fight starts again every second, so it never ends.
"""

import sys
from pathlib import Path

import common
from arena import frames_of

import stepframe as sf
from stepframe.demos.dungeon import game

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import dungeon_bot as bot

ROUND = 60


def fighting(world):
    """Returns a function that feeds each step its input."""
    starts, last = [], world.time.tick + ROUND

    def feed():
        if not starts:  # Taken late, so that it has the window's size and the frame's timing.
            starts.append(world.snapshot())
        if world.time.tick >= last:
            world.restore(starts[0])
        bot.play(world)

    return feed


def step(_):
    world = bot.mid_fight()
    feed = fighting(world)

    def run():
        feed()
        world.step()

    return run, lambda _: {"entities": world.count(), "characters": world.count(sf.Character)}


def frame(effects):
    world = bot.mid_fight()
    world.settings.shadows = world.settings.ambient_occlusion = bool(effects)
    return frames_of(world, fighting(world))


def level(_):
    world = game.start()
    return lambda: world.set_state("playing"), lambda _: {"entities": world.count()}


if __name__ == "__main__":
    common.main({f.__name__: f for f in (step, frame, level)})
