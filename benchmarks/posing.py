"""Characters that walk up and down stairs, with and without their heads and feet adjusted."""

import time

import common
import numpy as np

import stepframe as sf
from stepframe.demos.figure import spawn_figure

RISE, TREAD, STAIRS = 0.15, 0.35, 6
ROW = 6
"""Metres between flights."""


def build_stairs(world, side):
    world.spawn(sf.Transform((0, -0.5, 0)), sf.Collider.box((1000, 1, 1000)))
    for row in range(side):
        for stair in range(STAIRS):
            size = 4 * side, RISE, 2 * (STAIRS - stair) * TREAD
            world.spawn(sf.Transform((0, (stair + 0.5) * RISE, row * ROW)), sf.Collider.box(size))


def pace(world):
    way = 1 if world.time.tick % 360 < 180 else -1
    for (characters,) in world.columns(sf.Character):
        characters.move((0, 0, 1.4 * way))
    world.get(world.find("lamp"), sf.Transform).position.x += way * world.time.dt


def crowd(n, looks, plants):
    """One step of `n` figures, in processor time."""
    side = int(np.ceil(n**0.5))

    def setup(world):
        build_stairs(world, side)
        lamp = world.spawn(sf.Transform((0, 3, -5)), name="lamp")
        for number, phase in enumerate(np.random.default_rng(1).uniform(size=n)):
            row, column = divmod(number, side)
            place = sf.Transform((2 * column - side, 1, row * ROW - 1.5 - phase))
            parts = [sf.LookAt(["spine", "head"], lamp)] * looks
            parts += [sf.Feet(["left_foot", "right_foot"])] * plants
            figure = spawn_figure(world, place, sf.Character(), *parts)
            world.get(figure, sf.Animator).play("walk", time=phase)

    world = sf.Game(setup, fixed=[pace]).start()
    world.step(30)

    def frame():
        began = time.thread_time()
        world.step()
        return time.thread_time() - began

    return frame, lambda _: {"entities": world.count()}


def plain(n):
    return crowd(n, False, False)


def looking(n):
    return crowd(n, True, False)


def planted(n):
    return crowd(n, False, True)


def both(n):
    return crowd(n, True, True)


if __name__ == "__main__":
    common.main(common.by_name(plain, looking, planted, both))
