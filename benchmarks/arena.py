"""The arena demo in mid-fight, as the tests' bot plays it. Shadows, sky and HUD are all on.

GALLIUM_NOOP=1 GALLIUM_THREAD=0 python benchmarks/arena.py frame 3

The number is the wave. `frame` is engine time, with sound planned; `rollback` is a snapshot plus a
restore; and `checksum` is one checksum.
"""

import sys
from pathlib import Path

import common
from PIL import Image
from steps import roll_back

import stepframe as sf

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import arena_bot as bot


def frame(wave):
    world = bot.mid_fight(wave)
    return frames_of(world, lambda: bot.play(world))


def frames_of(world, feed):
    """`feed` gives each frame its input. It is counted too, though a player costs nothing."""
    renderer, sound = sf.Renderer.offscreen(common.SIZE), sf.SoundPlanner()
    world.input.window_size = 1600, 900  # So that the HUD shrinks with the picture.
    world.advance(common.DT / 2)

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
        names = "draw_calls", "instances", "uploaded_bytes"
        return {name: getattr(renderer.stats, name) for name in names}

    return run, finish


def rollback(wave):
    """Each restore goes between two snapshots that are 8 steps apart, so it has changes to undo."""
    world = bot.mid_fight(wave)
    other = [world.snapshot()]
    bot.run(world, 8)

    def run():
        other.append(world.snapshot())
        world.restore(other.pop(0))

    return run, lambda _: {"entities": world.count()}


def resimulate(wave):
    """A restore, and then 8 steps with a snapshot after each. The bot's keys stay as they were."""
    return roll_back(bot.mid_fight(wave), 8)


def checksum(wave):
    world = bot.mid_fight(wave)
    return world.checksum, lambda _: {"entities": world.count()}


if __name__ == "__main__":
    common.main({f.__name__: f for f in (frame, rollback, resimulate, checksum)})
