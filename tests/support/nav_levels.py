"""Pieces of levels, built from colliders, for the tests of navigation. Floors are at y = 0."""

import math

import numpy as np

import stepframe as sf


def world_of(build):
    return sf.Game(build).start()


def turn(degrees, axis=(0, 1, 0)):
    return sf.Quat.from_axis_angle(axis, math.radians(degrees))


def block(world, low, high, *more, parent=None, **options):
    """A box between two corners."""
    low, high = np.array(low, float), np.array(high, float)
    shape = sf.Collider.box(high - low, **options)
    return world.spawn(sf.Transform((low + high) / 2), shape, *more, parent=parent)


def ground(world, size=12, parent=None):
    return block(world, (-size / 2, -1, -size / 2), (size / 2, 0, size / 2), parent=parent)


def doorway(world, width=1.0, thickness=0.2, length=12, parent=None):
    """A wall along X, with a gap at the origin."""
    half = thickness / 2
    block(world, (-length / 2, 0, -half), (-width / 2, 3, half), parent=parent)
    block(world, (width / 2, 0, -half), (length / 2, 3, half), parent=parent)


def landing(world, x, y, width=2.0, parent=None):
    """Three metres long, from `x`, with its top at `y`."""
    return block(world, (x, y - 0.2, -width / 2), (x + 3, y, width / 2), parent=parent)


def stairs(world, count=10, rise=0.2, tread=0.3, width=2.0, parent=None):
    """Up along X from the origin, to a landing. Returns a point on that."""
    for k in range(count):
        high = (k + 1) * tread, (k + 1) * rise, width / 2
        block(world, (k * tread, 0, -width / 2), high, parent=parent)
    landing(world, count * tread, count * rise, width, parent)
    return count * tread + 1.5, count * rise, 0


def ramp(world, degrees, top=2.0, width=2.0, parent=None):
    """As `stairs`. It is one sheet of a mesh."""
    run, half = top / math.tan(math.radians(degrees)), width / 2
    points = [(0, 0, -half), (0, 0, half), (run, top, half), (run, top, -half)]
    sheet = sf.Collider.mesh(sf.Mesh(points, [0, 1, 2, 0, 2, 3]))
    world.spawn(sf.Transform(), sheet, parent=parent)
    landing(world, run, top, width, parent)
    return run + 1.5, top, 0


def spiral(world, count=40, rise=0.18, degrees=20):
    """Stairs round a post at the origin. Returns a point near the top."""
    world.spawn(sf.Transform((0, 5, 0)), sf.Collider.capsule(0.3, 12))
    tread = sf.Collider.box((2.2, 0.1, 0.9), offset=(1.3, -0.05, 0))
    for k in range(count):
        world.spawn(sf.Transform((0, (k + 1) * rise, 0), turn(k * degrees)), tread)
    return tuple(turn((count - 2) * degrees) @ sf.Vec3(1.5, (count - 1) * rise, 0))


def hills(world, seed=0, size=16, points=17, roughness=0.1):
    rng = np.random.default_rng(seed)
    x, z = np.meshgrid(*[np.linspace(-size / 2, size / 2, points)] * 2)
    heights = 0.8 * np.sin(x / 2 + seed) * np.cos(z / 3) + rng.normal(0, roughness, x.shape)
    return world.spawn(sf.Transform(), sf.Collider.heightfield(heights, size))


def jumble(world, seed, count=14):
    """All kinds of thing, thrown together on flat ground or, for every third seed, on hills."""
    rng = np.random.default_rng(seed)
    hills(world, seed) if seed % 3 == 2 else ground(world, 16)
    for _ in range(count):
        x, z = rng.uniform(-7, 7, 2)
        place = world.spawn(sf.Transform((x, 0, z), turn(rng.uniform(0, 360))))
        kind = rng.integers(8)
        if kind == 0:
            rise, tread, width = rng.uniform((0.1, 0.22, 1), (0.3, 0.5, 3))
            stairs(world, rng.integers(2, 12), rise, tread, width, place)
        elif kind == 1:
            ramp(world, *rng.uniform((10, 0.5, 1), (55, 3, 3)), parent=place)
        elif kind == 2:
            doorway(world, *rng.uniform((0.5, 0.01, 3), (1.5, 0.5, 6)), parent=place)
        elif kind == 3:
            y, width = rng.choice([0.1, 0.25, 0.4, 1.2, 1.9, 2.1, 2.6]), rng.uniform(0.5, 4)
            landing(world, 0, y, width, place)
        else:
            _lump(world, rng, place)


def _lump(world, rng, parent):
    shapes = (
        sf.Collider.box(1),
        sf.Collider.sphere(0.5),
        sf.Collider.capsule(0.2, 2),
        sf.Collider.convex(rng.uniform(-0.7, 0.7, (10, 3))),
        sf.Collider.mesh(sf.Mesh.cube()),
    )
    rotation = rng.normal(size=4) if rng.random() < 0.6 else (0, 0, 0, 1)
    scale = rng.uniform(0.2, 2.5, 3) * rng.choice([1, 1, -1], 3)
    pose = sf.Transform((0, rng.uniform(-0.5, 1.5), 0), rotation, scale)
    world.spawn(pose, shapes[rng.integers(len(shapes))], parent=parent)
