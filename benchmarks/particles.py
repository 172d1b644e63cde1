"""Our workloads of particles, sprites and a HUD."""

import common
import numpy as np
from scenes import Drift, drift, staged

import stepframe as sf

LIFETIME = 2


def particles(n, emitters=1, additive=True, height=0):
    """Fountains in their steady state, with `n` alive, being born and dying all the time."""

    def setup(world):
        for position in common.swarm(emitters)[0] * (emitters > 1):
            fountain = sf.Emitter(
                rate=n / emitters / LIFETIME, lifetime=(LIFETIME / 2, LIFETIME * 1.5),
                speed=(20, 60), spread=0.8, gravity=(0, -30, 0), drag=0.3, size=(0.6, 0.2),
                color=("gold", "orangered", (0.2, 0, 0, 0)), additive=additive,
            )  # fmt: skip
            world.spawn(sf.Transform(position + np.array([0, height, 0])), fountain)
        worlds.append(world)

    worlds = []
    timed = staged(setup, [])
    worlds[0].step(2 * LIFETIME * 60)
    return timed


def emitters(n):
    return particles(100 * n, n)


def smoke(n):
    """Blended, so that they must be sorted in each frame."""
    return particles(n, additive=False)


def unseen(n):
    """Far above the camera's view."""
    return particles(n, height=5000)


def sprites(n):
    """Animated and moving, at mixed depths, so that they must be sorted in each frame."""
    position, velocity, *_ = common.swarm(n)
    pixels = np.random.default_rng(1).integers(256, size=(64, 64, 4))
    sprite = sf.Sprite(sf.SpriteSheet(sf.Texture(pixels), 4, 4), facing="camera")
    sprite.play()
    parts = sf.Transform.many(position=position), Drift.many(velocity=velocity), sprite
    return staged(lambda world: world.spawn_many(n, *parts), [drift])


def hud(n, changing=False):
    def setup(world):
        for i in range(n):
            place = sf.Hud(offset=(i % 5 * 64, i // 5 * 18), size=(62, 16))
            world.spawn(place, sf.Bar(i / n), sf.Text(f"Gauge {i}", 12, outline=1))

    def count(world):
        world.get(1, sf.Text).text = f"Step {world.time.tick}"

    return staged(setup, [count] * changing)


def counter(n):
    return hud(n, changing=True)


if __name__ == "__main__":
    common.main(common.by_name(particles, emitters, smoke, unseen, sprites, hud, counter))
