"""A step with awake boxes, in Stepframe and in bare rapier3d.

The boxes tumble into a pile and never sleep. Bare rapier only steps: it reads no pose and reports
no contact. Stepframe also writes every pose and velocity to its columns, captures the poses, and
emits contact events. A step's cost grows with the pile, so both must run the same number.
"""

import common
import numpy as np
import rapier3d as rp

import stepframe as sf


def scene(count):
    """Positions in layers of ten by ten, and a random rotation for each."""
    number = np.arange(count)
    positions = np.column_stack([number % 10, number // 100, number // 10 % 10]) * 1.8
    rotations = np.random.default_rng(1).normal(size=(count, 4))
    return positions + np.array([-8, 1, -8]), rotations / np.linalg.norm(rotations, axis=1)[:, None]


def boxes(n):
    positions, rotations = scene(n)
    world = sf.Game().start()
    world.spawn(sf.Transform((0, -0.5, 0)), sf.Collider.box((200, 1, 200)))
    poses = sf.Transform.many(position=positions, rotation=rotations)
    world.spawn_many(len(positions), poses, sf.Collider.box(), sf.RigidBody(can_sleep=False))

    def finish(_):
        bodies = world.query(sf.Transform, sf.RigidBody)
        return {"height": float(np.mean([pose.position.y for _, pose, _ in bodies]))}

    return world.step, finish


def bare_boxes(n):
    positions, rotations = scene(n)
    world = rp.PhysicsWorld(gravity=(0, -9.81, 0))
    world.set_num_threads(1)  # As Stepframe does.
    world.add_collider(rp.Collider.cuboid(100, 0.5, 100, translation=(0, -0.5, 0)))
    for position, rotation in zip(positions.tolist(), rotations.tolist(), strict=True):
        pose = rp.Isometry3(tuple(position), tuple(rotation))
        body = rp.RigidBody.dynamic().position(pose).angular_damping(0.05).can_sleep(False)
        world.add_body(body, [rp.Collider.cuboid(0.5, 0.5, 0.5)])
    return world.step, lambda _: {}


if __name__ == "__main__":
    common.main(common.by_name(boxes, bare_boxes))
