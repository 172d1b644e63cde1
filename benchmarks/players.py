"""What players cost: feeding and reading actions, their bytes, and hiding a rollback.

    .venv/bin/python benchmarks/players.py

Times are CPU time, the least of several runs.
"""

import math
import time

import numpy as np

import stepframe as sf

ACTIONS = {
    "move": [sf.WASD, sf.LEFT_STICK],
    "look": [sf.MouseLook(), sf.RIGHT_STICK],
    "jump": "space",
    "fire": "mouse_left",
}


def microseconds(work, calls=200, runs=7):
    best = math.inf
    for _ in range(runs):
        began = time.process_time()
        for index in range(calls):
            work(index)
        best = min(best, time.process_time() - began)
    return best / calls * 1e6


def feeding():
    world = sf.Game(actions=ACTIONS, players=8).start()
    moves = np.random.default_rng(0).uniform(-1, 1, (200, 2)).astype(np.float32)

    def feed(index):
        world.input.player(index % 8).set(move=moves[index])
        if index % 8 == 7:
            world.step()

    print(f"set, with a step for each eight  {microseconds(feed):7.1f} us")
    print(f"axis2  {microseconds(lambda _: world.input.player(3).axis2('move')):33.1f} us")


def sampling():
    world = sf.Game(actions=ACTIONS, players=8).start()
    link, sizes = world._go_online(0), []

    def sample(index):
        world.input.move_stick("left", math.cos(index / 9), math.sin(index / 9))
        world.input.move_mouse(index % 23, index % 5)
        sizes.append(len(link.sample(index)))

    print(f"stick, mouse and sample  {microseconds(sample):15.1f} us, {np.mean(sizes):.1f} bytes")


def gliding(count, moved):
    """A correction that moves some of `count` entities, and the frame after it."""
    world = sf.Game(actions=ACTIONS, players=2).start()
    cube = sf.Renderable(sf.Mesh.cube(), sf.Material(unlit=True))
    places = np.random.default_rng(0).uniform(-40, 40, (count, 3))
    some = world.spawn_many(count, sf.Transform.many(position=places), cube)[:moved]
    world.spawn(sf.Transform((0, 0, 140)), sf.Camera())
    world.step()
    planner = sf.FramePlanner()

    def shove(index):
        world.scatter(some, sf.Transform, add=True, position=(index % 2 - 0.5, 0, 0))

    def plain(index):
        shove(index)
        planner.plan(world, (320, 180))

    def corrected(index):
        with world.poses._correcting():
            shove(index)
        planner.plan(world, (320, 180))

    without = microseconds(plain, 20)
    extra = microseconds(corrected, 20) - without
    print(
        f"glides, {moved:4} of {count:5} entities  {extra:8.1f} us more than {without:.0f} a frame"
    )


if __name__ == "__main__":
    feeding()
    sampling()
    for scene in ((100, 8), (10_000, 8), (10_000, 2000)):
        gliding(*scene)
