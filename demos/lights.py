"""A hundred moving lights over a court at night, with shadows from the moon, a lamp and a torch.

The spheres run from smooth to rough: metal at the back, and paint in front. Space pauses.
"""

import colorsys

import numpy as np

import stepframe as sf
from stepframe.demos.common import pause_on_space, quit_on_escape, spawn_caption

FIREFLIES = 100


class Orbit(sf.ColumnComponent):
    radius: sf.Float
    angle: sf.Float
    rate: sf.Float
    height: sf.Float


def setup(world: sf.World) -> None:
    camera = sf.Transform(position=(0, 5.2, 12.5))
    camera.look_at((0, 0.6, 0))
    world.spawn(camera, sf.Camera(0.8, tonemap="agx", bloom=0.5))
    world.spawn(sf.Sky(sf.Panorama.gradient("#101a38", "#39406b", "#15161f")))
    world.spawn(sf.Fog("#22284f", 0.035, start=14))
    moon = sf.DirectionalLight("#a9c1ff", 0.45, shadows=True, shadow_distance=45)
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.6, 2.4)), moon)
    build_court(world)
    spawn_lights(world)
    shows = f"{FIREFLIES} moving lights, with shadows from the moon, a lamp and a torch."
    spawn_caption(world, shows, "Space: pause.")


def build_court(world: sf.World) -> None:
    squares = np.indices((256, 256)) // 128
    tiles = sf.Texture(np.where(squares.sum(axis=0) % 2, 255, 205), scale=(60, 60))
    floor = sf.Material("#b9b6b0", roughness=0.55, texture=tiles)
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.plane(240), floor))
    pillar = sf.Renderable(sf.Mesh.cylinder(0.35, 4), sf.Material("#d8d2c4", roughness=0.8))
    for angle in np.linspace(-1.9, 1.9, 10):
        world.spawn(sf.Transform((8 * np.sin(angle), 2, -8 * np.cos(angle))), pillar)
    for x, roughness in zip(np.linspace(-4, 4, 5), np.linspace(0.12, 0.9, 5), strict=True):
        metal = sf.Material("#ffd98a", metallic=1, roughness=roughness)
        paint = sf.Material("#d8453a", roughness=roughness)
        for z, material in ((-1.7, metal), (1.7, paint)):
            world.spawn(sf.Transform((x, 0.6, z)), sf.Renderable(sf.Mesh.sphere(0.6), material))


def spawn_lights(world: sf.World) -> None:
    rng, n = world.rng, FIREFLIES
    bulb = sf.Renderable(
        sf.Mesh.sphere(0.05, segments=12), sf.Material(unlit=True), cast_shadows=False
    )
    colors = np.array([colorsys.hsv_to_rgb(hue, 0.92, 1) for hue in rng.uniform(size=n)])
    orbits = Orbit.many(
        radius=rng.uniform(5, 13, n),
        angle=rng.uniform(0, 2 * np.pi, n),
        rate=rng.uniform(0.08, 0.3, n) * rng.choice((-1, 1), n),
        height=rng.uniform(0.45, 1.1, n),
    )
    lights = sf.PointLight.many(color=colors, intensity=1.1, range=2.8)
    world.spawn_many(n, sf.Transform(), orbits, lights, bulb, sf.Tint.many(color=colors * 14))
    lamp = sf.PointLight("#ffd7a8", 20, range=14, shadows=True)
    circle = Orbit(radius=0.9, angle=0, rate=0.6, height=2.4)
    world.spawn(sf.Transform(scale=2.5), circle, lamp, bulb, sf.Tint((20, 14, 8)))
    torch = sf.SpotLight("#dfeaff", 130, range=25, inner=0.2, outer=0.3, shadows=True)
    world.spawn(sf.Transform(position=(-7, 6, 7)), torch, name="torch")
    move(world)


def move(world: sf.World) -> None:
    for transform, orbit in world.columns(sf.Transform, Orbit):
        orbit.angle += orbit.rate * world.time.dt
        transform.position.x = orbit.radius * np.cos(orbit.angle)
        transform.position.y = orbit.height + 0.15 * np.sin(9 * orbit.angle)
        transform.position.z = orbit.radius * np.sin(orbit.angle)
    aim = (-3.5 * np.cos(0.4 * world.time.elapsed), 0, 1.5)
    world.get(world.find("torch"), sf.Transform).look_at(aim)


game = sf.Game(
    setup, fixed=[move], frame=[pause_on_space, quit_on_escape], title="Stepframe: lights"
)

if __name__ == "__main__":
    game.run()
