"""Panda3D's side of the step's workloads, on its Bullet physics, in which Z is up."""

import itertools

import common
import levels
import numpy as np
import reaching
from panda3d import bullet
from panda3d.core import BitMask32, NodePath, Point3, Vec3
from reaching import layouts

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
        return self.add(body, position, SCENERY)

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


class Room:
    """For `reaching.Env`. A step that falls short is a crash, which is cheaper than to ask."""

    def __init__(self):
        self.level = level = Level()
        level.add_boxes(*map(np.array, zip(layouts.FLOOR, *layouts.WALLS, strict=True)))
        wide, tall, deep = layouts.CRATE
        crate = bullet.BulletBoxShape(Vec3(wide, deep, tall) / 2)
        self.crates = [level.add_scenery(crate, Point3()) for _ in range(layouts.CRATES)]
        (self.hero,) = level.add_people([(0, 0, 0)])
        self.person, self.fan = self.hero.node(), converted(Vec3, reaching.FAN * layouts.SIGHT)

    def furnish(self, crates, start):
        for path, middle in zip(self.crates, converted(Point3, crates), strict=True):
            path.set_pos(middle)
        self.place = Point3(start[0], -start[2], 0.9)
        self.hero.set_pos(self.place)
        self.person.set_linear_movement(Vec3(0), False)
        self.level.step()  # Until then, rays would meet the crates where they were.

    def walk(self, vx, vz):
        velocity = Vec3(vx, -vz, 0)
        self.person.set_linear_movement(velocity, False)
        self.level.step()
        wanted, self.place = self.place + velocity * common.DT, self.hero.get_pos()
        x, y, _ = self.place
        return x, -y, (wanted - self.place).xy.length_squared() > 1e-4

    def look(self):
        eye, cast = self.place, self.level.world.ray_test_closest
        return [cast(eye, eye + way, SEEN).hit_fraction for way in self.fan]


def reaching_alone(n):
    return reaching.timed(reaching.Env(Room(), n))


if __name__ == "__main__":
    common.main(common.by_name(rays, ray_by_ray, characters, agent, reaching_alone))
