"""Compiles the kernels before the tests, half in each of two processes: `python warm_up.py HALF`.

Otherwise each worker would compile most of them for itself, and then carry numba's leavings through
every collection of garbage.
"""

import gc
import sys

import stepframe as sf


def characters_and_casts():
    world = sf.Game().start()
    world.spawn(sf.Transform(), sf.Collider.mesh(sf.Mesh.plane(9)))
    hero = world.spawn(sf.Transform(), sf.Character())
    world.step()
    sf.cast_ray(world, (0, 1, 0), (0, -1, 0))
    sf.overlapping(world, sf.Collider.box(), (0, 0, 0))
    sf.has_room(world, hero)


def frames_and_bodies():
    from stepframe.demos import crowd, lights, swarm

    for demo in (swarm, crowd, lights):
        world = demo.game.start()
        world.spawn(sf.Transform(), sf.Emitter(rate=600))
        planner = sf.FramePlanner()
        for _ in range(2):
            world.advance(1 / 45)
            planner.plan(world, (64, 64))
    world = sf.Game().start()
    world.spawn(sf.Transform(), sf.Collider.box(), sf.RigidBody())
    world.spawn(sf.Transform(), sf.RigidBody("kinematic", velocity=(1, 0, 0)))
    world.step()


if __name__ == "__main__":
    gc.disable()
    (characters_and_casts, frames_and_bodies)[int(sys.argv[1])]()
