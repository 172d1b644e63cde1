"""The place: what `setup` builds once, and the props that each round sets out afresh."""

import math

import numpy as np
from numpy.typing import ArrayLike

import stepframe as sf
from stepframe.demos import knight, synth
from stepframe.demos.arena import art, sounds


def around(angle: float, radius: float, height: float = 0) -> sf.Transform:
    """On a circle, facing its middle. An angle of 0 is towards +Z."""
    turn = sf.Quat.from_euler(y=angle)
    return sf.Transform(turn @ (0, height, radius), turn)


def build(world: sf.World) -> None:
    world.set_resource(sf.DesignSize(1024, 576))
    blue, gold = "#34456e", "#ffd45e"
    world.set_resource(sf.Theme(button_color=blue, field_color=blue, accent_color=gold, radius=7))
    sun = sf.DirectionalLight("#ffe2b8", 4.2, shadows=True, shadow_distance=45)
    world.spawn(sf.Transform(rotation=art.SUN), sun, name="sun")
    world.spawn(sf.Sky(art.SKY, intensity=0.8), sf.Fog("#c3cfe6", 0.0022, start=25))
    world.spawn(sf.SoundSource(sounds.MUSIC, loop=True, volume=0.35, group="music"))
    world.spawn(sf.Transform((0, -0.5, 0)), art.FLOOR, sf.Collider.box((40, 1, 40)))
    barrier = sf.Collider.box((4, 40, 2), offset=(0, 19, 0.6), friction=0)  # Far above the wall.
    for angle in np.arange(24) * math.tau / 24:
        world.spawn(around(angle, art.RADIUS), art.WALL, barrier)
    for angle in (np.arange(6) + 0.5) * math.tau / 6:
        shaft = sf.Collider.box((1.1, 2.7, 1.1), offset=(0, 1.35, 0))
        pillar = world.spawn(around(angle, art.RADIUS - 1), art.PILLAR, shaft)
        crackle = sf.SoundSource(synth.FIRE, loop=True, volume=0.25, radius=3, range=14)
        world.spawn(sf.Transform((0, 2.9, 0)), art.flame(), crackle, parent=pillar)
    world.spawn(sf.Transform((0, -0.2, 0)), art.MEADOW)
    scatter(world, art.PINE, 110, (24, 70), (0.8, 1.6))
    scatter(world, art.MOUNTAIN, 36, (170, 260), ((90, 18, 90), (170, 55, 170)))
    # The menu shows the rest. These come only in a fight, which must not stop to compile them.
    sf.warm(world, art.GEM, art.HEART, art.flame(), knight.trail(), barrier)


def scatter(
    world: sf.World,
    thing: sf.Renderable,
    count: int,
    distances: tuple[float, float],
    scales: tuple[ArrayLike, ArrayLike],
) -> None:
    rng = np.random.default_rng(count)  # The scenery is the same whatever the seed.
    turn = sf.Quat.from_euler(y=rng.uniform(0, math.tau, count))
    position = turn @ sf.Vec3(0, -0.2, rng.uniform(*distances, count))
    least, most = np.array(scales)
    scale = least + (most - least) * rng.random((count, 1))
    world.spawn_many(count, sf.Transform.many(position=position, rotation=turn, scale=scale), thing)


def stack_crates(world: sf.World) -> None:
    for angle in (0.9, 2.5, 3.9, 5.3):
        base = around(angle, 8.5)
        for row in range(3):
            for across in np.arange(3 - row) - (2 - row) / 2:
                place = base.position + base.rotation @ (across, 0.45 + 0.9 * row, 0)
                body = sf.RigidBody(mass=3)
                world.spawn(
                    sf.Transform(place, base.rotation), art.CRATE, body, sf.Collider.box(0.9)
                )
