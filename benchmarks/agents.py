"""Learning: the environments of examples/learning, and camera sensors."""

import common
import reaching  # It puts the example's folder on the path.

# isort: split
import reach

import stepframe as sf
from stepframe import learning

VIEW = 64, 64


def reaching_alone(n):
    """1,000 steps through `Env`, of `n` world steps each."""
    return reaching.timed(reach.make_env(n))


def resets(n):
    env = reach.make_env()

    def frame():
        for _ in range(n):
            env.reset()

    return frame, lambda _: {"entities": env.world.count()}


def reaching_together(n, repeat=1):
    """A step of `n` agents in one world."""
    env = reach.make_vector_env(n, repeat)
    latest = [env.reset(seed=0)[0]]

    def frame():
        latest[0] = env.step(latest[0][:, -3:-1] * (1, -1))[0]

    return frame, lambda _: {"agents": len(latest[0])}


def reaching_together_by_4(n):
    return reaching_together(n, 4)


def rooms(n):
    env = reach.make_vector_env(n)
    env.reset(seed=0)
    return env.world, env.world.resource(reach.Rooms).heroes


def views(n):
    (world, heroes), sensor = rooms(n), learning.CameraSensor(VIEW, far=16, offset=(0, 1, 0))

    def frame():
        return sensor.capture(world, heroes)

    return frame, lambda _: {"views": len(frame().color)}


def views_one_by_one(n):
    """With the renderer: colour alone, and without the shadows that the sensor lacks."""
    (world, heroes), renderer = rooms(n), sf.Renderer.offscreen(VIEW)
    for _, sun in world.query(sf.DirectionalLight):
        sun.shadows = False
    ((old, _),) = world.query(sf.Camera)
    world.despawn(old)
    eye = world.get(world.spawn(sf.Transform(), sf.Camera(1.5708, far=16)), sf.Transform)

    def frame():
        pictures = []
        for place in world.gather(heroes, sf.Transform)[0].position + sf.Vec3(0, 1, 0):
            eye.position = place
            renderer.draw(world, alpha=1)
            pictures.append(renderer.read())
        return pictures

    return frame, lambda _: {"views": len(frame())}


if __name__ == "__main__":
    together = reaching_together, reaching_together_by_4
    common.main(common.by_name(reaching_alone, resets, *together, views, views_one_by_one))
