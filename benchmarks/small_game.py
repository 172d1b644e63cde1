"""A small lit game, for launch.py. It prints the time once its first frame has been shown."""

import itertools
import time

import stepframe as sf

frames = itertools.count()


def setup(world):
    eye = sf.Transform((0, 3, 6))
    eye.look_at((0, 0, 0))
    world.spawn(eye, sf.Camera())
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.6, 0.4)), sf.DirectionalLight())
    world.spawn(sf.Transform((0, -1, 0)), sf.Renderable(sf.Mesh.plane(8), sf.Material("gray")))
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.cube(), sf.Material("orange")), name="cube")


def turn(world):
    world.get(world.find("cube"), sf.Transform).rotate((0, 1, 0), world.time.dt)


def report(_):
    if next(frames) == 1:  # A frame system runs before its frame is drawn.
        print(time.time(), flush=True)


game = sf.Game(setup, fixed=[turn], frame=[report])

if __name__ == "__main__":
    game.run()
