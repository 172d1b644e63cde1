"""A step with 1,000 awake boxes, in Stepframe and in bare rapier3d in turn.

    python benchmarks/physics.py [--boxes N] [--steps N]

The boxes tumble into a pile and never sleep. Bare rapier only steps: it reads no pose and reports
no contact. Stepframe also writes every pose and velocity to its columns, captures the poses, and
emits contact events. The target is a ratio of at most 1.5.
"""

import argparse
import time

import numpy as np
import rapier3d as rp

import stepframe as sf

WARM_UP = 30


def scene(count):
    """Positions in layers of ten by ten, and a random rotation for each."""
    number = np.arange(count)
    positions = np.column_stack([number % 10, number // 100, number // 10 % 10]) * 1.8
    rotations = np.random.default_rng(1).normal(size=(count, 4))
    return positions + np.array([-8, 1, -8]), rotations / np.linalg.norm(rotations, axis=1)[:, None]


def ours(positions, rotations):
    world = sf.Game().start()
    world.spawn(sf.Transform((0, -0.5, 0)), sf.Collider.box((200, 1, 200)))
    poses = sf.Transform.many(position=positions, rotation=rotations)
    world.spawn_many(len(positions), poses, sf.Collider.box(), sf.RigidBody(can_sleep=False))
    return world.step


def bare(positions, rotations):
    world = rp.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(1)  # As Stepframe does.
    world.add_collider(rp.Collider.cuboid(100, 0.5, 100, translation=(0, -0.5, 0)))
    for position, rotation in zip(positions.tolist(), rotations.tolist(), strict=True):
        pose = rp.Isometry3(tuple(position), tuple(rotation))
        body = rp.RigidBody.dynamic().position(pose).angular_damping(0.05).can_sleep(False)
        world.add_body(body, [rp.Collider.cuboid(0.5, 0.5, 0.5)])
    return world.step


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--boxes", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=300)
    flags = parser.parse_args()
    steps = [make(*scene(flags.boxes)) for make in (ours, bare)]
    times = np.zeros((WARM_UP + flags.steps, 2))
    for row in times:
        for index, step in enumerate(steps):
            began = time.perf_counter()
            step()
            row[index] = 1000 * (time.perf_counter() - began)
    for name, average in (("median", np.median), ("mean", np.mean)):
        a, b = average(times[WARM_UP:], axis=0)
        print(f"{name:6}  Stepframe {a:.2f} ms  rapier3d {b:.2f} ms  ratio {a / b:.2f}")


if __name__ == "__main__":
    main()
