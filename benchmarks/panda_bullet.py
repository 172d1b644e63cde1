"""Panda3D's side of the step's workloads, on its Bullet physics, in which Z is up."""

import itertools

import common
import levels
import numpy as np
from panda3d import bullet
from panda3d.core import BitMask32, NodePath, Point3, Vec3

SCENERY, PEOPLE = BitMask32(0b11), BitMask32(0b10)
SEEN = BitMask32(0b01)


def converted(kind, rows):
    return [kind(x, -z, y) for x, y, z in np.asarray(rows, float).tolist()]


class Level:
    def __init__(self):
        self.world, self.root = bullet.BulletWorld(), NodePath("root")
        self.world.set_gravity(Vec3(0, 0, -9.81))

    def add(self, node, position, mask):
        path = self.root.attach_new_node(node)
        path.set_pos(position)
        path.set_collide_mask(mask)
        self.world.attach(node)
        return path

    def add_scenery(self, shape, position):
        body = bullet.BulletRigidBodyNode("scenery")
        body.add_shape(shape)
        self.add(body, position, SCENERY)

    def add_boxes(self, middles, sizes):
        for middle, (x, y, z) in zip(converted(Point3, middles), sizes.tolist(), strict=True):
            self.add_scenery(bullet.BulletBoxShape(Vec3(x, z, y) / 2), middle)
        self.step()

    def add_people(self, feet):
        shape = bullet.BulletCapsuleShape(0.3, 1.2, bullet.ZUp)
        return [
            self.add(bullet.BulletCharacterControllerNode(shape, 0.3, "person"), middle, PEOPLE)
            for middle in converted(Point3, np.add(feet, (0, 0.9, 0)))
        ]

    def step(self):
        self.world.do_physics(common.DT, 1, common.DT)


def field_and_paths(n):
    level, (origins, directions) = Level(), levels.rays(n)
    level.add_boxes(*levels.field(1000))
    ends = converted(Point3, origins + levels.REACH * directions)
    return level, list(zip(converted(Point3, origins), ends, strict=True))


def rays(n):
    """Bullet's binding has no call for many rays."""
    level, paths = field_and_paths(n)

    def frame():
        return [level.world.ray_test_closest(*path).hit_fraction for path in paths]

    return frame, lambda _: {"mean": levels.REACH * float(np.mean(frame()))}


def ray_by_ray(n):
    level, paths = field_and_paths(n)

    def frame():
        return [level.world.ray_test_closest(*path) for path in paths]

    return frame, lambda _: {"hits": sum(hit.has_hit() for hit in frame())}


def characters(n):
    level, (points, triangles) = Level(), levels.terrain()
    mesh, corners = bullet.BulletTriangleMesh(), converted(Point3, points)
    for triangle in triangles.tolist():
        mesh.add_triangle(*(corners[each] for each in triangle))
    level.add_scenery(bullet.BulletTriangleMeshShape(mesh, dynamic=False), Point3())
    people = [path.node() for path in level.add_people(levels.spots(n))]
    walks = itertools.cycle([converted(Vec3, each) for each in levels.walks(n)])

    def frame():
        for person, velocity in zip(people, next(walks), strict=True):
            person.set_linear_movement(velocity, False)
        level.step()

    for _ in range(30):
        frame()
    return frame, lambda _: {"grounded": float(np.mean([each.is_on_ground() for each in people]))}


def agent(n):
    level = Level()
    level.add_boxes(*levels.room())
    (hero,) = level.add_people([(0, 0, 10)])
    fans = itertools.cycle([converted(Vec3, fan * levels.SIGHT) for fan in levels.fans(n)])
    person, cast = hero.node(), level.world.ray_test_closest

    def frame():
        fan = next(fans)
        person.set_linear_movement(fan[0] * (5 / levels.SIGHT), False)
        level.step()
        eye = hero.get_pos()
        return levels.SIGHT * np.array([cast(eye, eye + way, SEEN).hit_fraction for way in fan])

    return frame, lambda _: {"mean": float(frame().mean())}


if __name__ == "__main__":
    common.main(common.by_name(rays, ray_by_ray, characters, agent))
