"""The dungeon demo in the fight with the king, as the tests' bot plays it.

GALLIUM_NOOP=1 GALLIUM_THREAD=0 python benchmarks/dungeon.py frame 1

`frame` is engine time, with sound planned. Its number is 1 for shadows and ambient occlusion, and 0
for neither. `step` is one step with nothing drawn, and `level` spawns the first level and bakes its
navigation mesh; they ignore the number. The fight starts again every second, so it never ends.
"""

import sys
from pathlib import Path

import common
from PIL import Image

import stepframe as sf
from stepframe.demos.dungeon import game

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import dungeon_bot as bot

ROUND = 60


def fighting(world):
    """Gives what feeds each step. It is counted too, though a player costs nothing."""
    start, tick = world.snapshot(), world.time.tick

    def feed():
        if world.time.tick >= tick + ROUND:
            world.restore(start)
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
    world, renderer = bot.mid_fight(), sf.Renderer.offscreen(common.SIZE)
    world.settings.shadows = world.settings.ambient_occlusion = bool(effects)
    world.input.window_size = common.SIZE
    world.advance(common.DT / 2)
    feed, sound = fighting(world), sf.SoundPlanner()

    def run():
        feed()
        world.advance(common.DT)
        sound.plan(world)
        renderer.draw(world)
        renderer.ctx.finish()

    def finish(picture):
        assert world.state == "playing"
        if picture:
            Image.fromarray(renderer.read()).save(picture)
        names = "draw_calls", "shadow_draw_calls", "instances", "uploaded_bytes"
        return {name: getattr(renderer.stats, name) for name in names}

    return run, finish


def level(_):
    world = game.start()
    return lambda: world.set_state("playing"), lambda _: {"entities": world.count()}


if __name__ == "__main__":
    common.main({f.__name__: f for f in (step, frame, level)})
