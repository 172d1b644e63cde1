"""Scenes of our own geometry that show what each effect does. `effects.py` times them."""

from dataclasses import dataclass

import numpy as np

import stepframe as sf
from stepframe.demos.figure import spawn_figure

FIELD_SPACING = 3.0


def looking(position, target):
    pose = sf.Transform(position)
    pose.look_at(target)
    return pose


def box(world, position, size, color, turn=0.0, name=None):
    look = sf.Renderable(sf.Mesh.cube(size), sf.Material(color, roughness=0.9))
    return world.spawn(
        sf.Transform(position, sf.Quat.from_axis_angle((0, 1, 0), turn)), look, name=name
    )


@dataclass
class Sway:
    metres: float = 0.01


def sway_the_lamp(world):
    swing = world.resource(Sway).metres * (world.time.tick % 2)
    world.get(world.find("lamp"), sf.Transform).position.x = -2.2 + swing


def hall(**camera):
    """A stone room with ambient light, a lamp, a railing, and a figure that runs on the spot."""
    world = sf.Game(fixed=[sway_the_lamp]).start()
    world.set_resource(Sway())
    world.spawn(looking((3.4, 2.2, 4.6), (-0.6, 0.9, -1.2)), sf.Camera(0.85, **camera), name="eye")
    world.spawn(sf.AmbientLight("#dfe6ff", 0.55))
    lamp = sf.PointLight("#ffb060", 9, range=12, shadows=True)
    world.spawn(sf.Transform((-2.2, 2.1, -2.2)), lamp, name="lamp")
    stone = "#8d93a8"
    box(world, (0, -0.1, 0), (12, 0.2, 12), "#9a9490")
    box(world, (0, 3, -3.1), (12, 6, 0.2), stone)
    box(world, (-4.1, 3, 0), (0.2, 6, 12), stone)
    for x in (-3.2, -0.6, 2.0):
        pillar = sf.Renderable(sf.Mesh.cylinder(0.25, 6), sf.Material("#b5b2ab", roughness=0.9))
        world.spawn(sf.Transform((x, 3, -2.6)), pillar)
        box(world, (x, 0.12, -2.6), (0.75, 0.24, 0.75), "#b5b2ab")
    for step in range(5):
        box(world, (-3.3, 0.1 + 0.1 * step, 1.6 - 0.4 * step), (1.4, 0.2 + 0.2 * step, 0.4), stone)
    for rail in range(22):
        box(world, (0.2 + 0.12 * rail, 0.5, -1.5), (0.012, 1, 0.012), "#20222a")
    box(world, (1.46, 1, -1.5), (2.6, 0.03, 0.03), "#20222a")
    box(world, (0.9, 0.35, 0.9), 0.7, "#a9743f", 0.5)
    box(world, (-1.9, 0.4, -2.3), 0.8, "#a9743f", 0.2, "crate")
    ball = sf.Renderable(sf.Mesh.sphere(0.35), sf.Material("#c8453a"))
    world.spawn(sf.Transform((-1.6, 0.35, 1.4)), ball)
    pose = sf.Transform((-0.7, 0, -0.4), sf.Quat.from_euler(0, 2.2))
    hero = spawn_figure(world, pose, name="hero")
    world.get(hero, sf.Animator).play("run")
    world.step(10)
    return world


def field(spawn, count, *parts, **camera):
    """`spawn(world, pose, *parts)` makes each of `count` animals, on a field seen from its edge."""
    world = sf.Game().start()
    half = FIELD_SPACING * count**0.5 / 2
    world.spawn(looking((0, 6, half + 6), (0, 0, half - 18)), sf.Camera(**camera), name="eye")
    world.spawn(sf.Sky())
    world.spawn(looking((2, 3, 2), (0, 0, 0)), sf.DirectionalLight(shadows=True))
    world.spawn(
        sf.Transform(), sf.Renderable(sf.Mesh.plane(2000), sf.Material("#6f8f58", roughness=1))
    )
    rng = np.random.default_rng(1)
    for x, z, turn in rng.uniform((-half, -half, 0), (half, half, 2 * np.pi), (count, 3)):
        animal = spawn(world, sf.Transform((x, 0, z), sf.Quat.from_euler(0, turn)), *parts)
        world.get(animal, sf.Animator).speed = rng.uniform(0.7, 1.3)
    world.step(20)
    return world


def runner(world, pose, *parts):
    figure = spawn_figure(world, pose, *parts)
    world.get(figure, sf.Animator).play("run")
    return figure


def foxes(path):
    """A `spawn` for the glTF sample "Fox", which is modelled in centimetres."""

    def spawn(world, pose, *parts):
        pose.scale = 0.01
        fox = sf.spawn_model(world, sf.load_model(path), pose, *parts)
        world.get(fox, sf.Animator).play("Run")
        return fox

    return spawn
