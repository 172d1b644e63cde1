"""Scenes and readings for the physics tests."""

import copy
import hashlib
import math

import numpy as np

import stepframe as sf
from stepframe.components.colliders import Touches
from stepframe.systems.physics.native import Physics

G, DT = 9.81, 1 / 60
EVENTS = sf.ContactBegan, sf.ContactEnded, sf.TriggerEntered, sf.TriggerExited


def block(world, position, size, *more, tilt=0, **options):
    """A box, turned by `tilt` degrees about Z."""
    rotation = sf.Quat.from_axis_angle((0, 0, 1), math.radians(tilt))
    return world.spawn(sf.Transform(position, rotation), sf.Collider.box(size, **options), *more)


def floor(world, **options):
    """Its top is at y = 0."""
    return block(world, (0, -0.5, 0), (100, 1, 100), **options)


def hills(points=17, size=16):
    """A heightfield within a metre of y = 0, with slopes under 20 degrees."""
    x, z = np.meshgrid(*[np.linspace(-size / 2, size / 2, points)] * 2)
    return sf.Collider.heightfield(0.6 * np.sin(x / 2) * np.cos(z / 3), size)


def ball(world, position, *more, parent=None, **body):
    parts = sf.Transform(position), sf.Collider.sphere(0.5), sf.RigidBody(**body)
    return world.spawn(*parts, *more, parent=parent)


def where(world, entity):
    return world.world_matrix(entity)[:3, 3]


def weightless(world):
    world.set_resource(sf.Gravity((0, 0, 0)))


def run(world, steps, each=lambda: None):
    """Call `each` before every step. Returns the physics events, in order."""
    events = []
    for _ in range(steps):
        each()
        world.step()
        events += [event for event in world.events(object) if isinstance(event, EVENTS)]
    return events


def playground(world):
    """A little of everything, in motion."""
    floor(world)
    ramp = sf.Mesh([(-9, 0, 2), (-3, 0, 2), (-9, 2, -4), (-3, 2, -4)], [0, 1, 2, 2, 1, 3])
    world.spawn(sf.Transform(), sf.Collider.mesh(ramp))
    rng = np.random.default_rng(3)
    for number in range(18):
        shape = (sf.Collider.box(0.8), sf.Collider.sphere(0.4), sf.Collider.convex(sf.Mesh.cube()))
        pose = sf.Transform((*rng.uniform(-1, 1, 1), 1 + number * 0.7, 0), rng.normal(size=4))
        world.spawn(pose, shape[number % 3], sf.RigidBody(), name="prop")
    ball(world, (-6, 3, -2))
    arm = ball(world, (6, 4, 0), sf.HingeJoint(anchor=(1, 0, 0), axis=(0, 0, 1)))
    ball(world, (4.5, 4, 0), sf.BallJoint(arm, anchor=(1.5, 0, 0)))
    block(world, (0, 0.2, 6), (4, 0.4, 4), sf.RigidBody("kinematic", velocity=(0.2, 0, 0)))
    block(world, (0, 1, 2), 2, trigger=True)
    world.spawn(sf.Transform((0, 0.4, 6)), sf.Character(), name="hero")


def play(world):
    """A fixed system for the playground, which depends on the tick alone."""
    tick, hero = world.time.tick, world.get(world.find("hero"), sf.Character)
    hero.move((0, 0, -2))
    if tick % 50 == 0:
        hero.jump(0.5)
    if tick % 20 == 0:
        world.despawn(world.find("prop"))
        world.spawn(sf.Transform((0.3, 5, 0.1)), sf.Collider.box(), sf.RigidBody(), name="prop")
    world.get(world.find("prop"), sf.RigidBody).apply_force((3, 0, 1), at=(0, 1, 0))


def fingerprint(world):
    """Of rapier's state, and of all that the game can see."""
    digest = hashlib.sha256(world.native(Physics).digest(world))
    for kind in (sf.Transform, sf.RigidBody, sf.Character):
        digest.update(repr(list(world.query(kind))).encode())
    digest.update(repr(world.resource(Touches)).encode())
    return digest.hexdigest()


def twin(game, world):
    """A new world with the same components, and nothing of rapier's, as a restore would make it."""
    other = sf.Game(fixed=game.fixed).start()
    for entity in range(1, world._parts.esper.counter.next):
        parts = map(copy.copy, world._entities.records.get(entity, {}).values())
        other.spawn(*parts, name=world._entities.names.by_entity.get(entity))
        if not world.exists(entity):
            other.despawn(entity)
    other.time._tick = world.time.tick
    other.poses.capture()
    other.set_resource(copy.deepcopy(world.resource(Touches)))
    return other


def meddle(world):
    """A fixed system that makes random changes of every kind, to all but the first entity."""
    rng, cube = world.rng, sf.Mesh.cube()
    shapes = sf.Collider.box(), sf.Collider.sphere(trigger=True), sf.Collider.capsule(0.2, 1)
    shapes += sf.Collider.mesh(cube), sf.Collider.convex(cube)
    for change in rng.integers(12, size=3).tolist():
        entities = [entity for entity, _ in world.query(sf.Transform)][1:] or [0]
        entity, other = rng.choice(entities, 2).tolist()
        shape, pose = shapes[rng.integers(5)], sf.Transform(rng.uniform((-2, 0, -2), (2, 3, 2)))
        kind = ("dynamic", "dynamic", "kinematic", "fixed")[rng.integers(4)]
        body = sf.RigidBody(kind, sleeping=rng.random() < 0.3)
        walks, rigid = world.has(entity, sf.Character), world.has(entity, sf.RigidBody)
        joints = sf.FixedJoint, sf.BallJoint, sf.HingeJoint
        if change < 2 or not entity:
            world.spawn(pose, *([shape, body], [shape], [sf.Character()])[rng.integers(4) % 3])
        elif change == 2:
            world.despawn(entity)
        elif change in (3, 4) and not walks:
            world.add(entity, shape if change == 3 else body)
        elif change == 5 and rigid and not any(world.has(entity, each) for each in joints):
            world.remove(entity, sf.RigidBody)
        elif change == 6:
            world.get(entity, sf.Transform).position = pose.position
        elif change == 7 and rigid and other != entity:
            world.add(entity, joints[rng.integers(3)](other))
        elif change == 8 and other < entity:
            world.set_parent(entity, other, keep_world=True)
        elif change == 9:
            world.get(entity, sf.Transform).scale = rng.uniform(0.7, 1.3)
        elif walks:
            world.get(entity, sf.Character).move(rng.normal(size=3) * 9)
        elif rigid:
            world.get(entity, sf.RigidBody).apply_impulse(rng.normal(size=3))
