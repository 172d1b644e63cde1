"""One simulation at 10 steps a second, shown twice: interpolated in green, and raw in red.

The only difference between the two is `world.poses.untrack`.
"""

import numpy as np

import stepframe as sf
from stepframe.demos.common import quit_on_escape, spawn_caption

TURN_RATE = 1.6
"""Radians a second."""


class Wheel:
    """Marks what turns."""


def setup(world: sf.World) -> None:
    spawn_wheel(world, "smooth", -3.2, "#4cc38a")
    world.poses.untrack(spawn_wheel(world, "raw", 3.2, "#f2545b"))
    backdrop = sf.Viewport(clear_color="#10141c")
    world.spawn(sf.Transform(position=(0, 0, 12)), sf.Camera(0.65, viewport=backdrop))
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.5, 0.4)), sf.DirectionalLight())
    world.spawn(sf.AmbientLight(intensity=0.25))
    spawn_caption(world, "One simulation at 10 steps a second: interpolated in green, raw in red.")


def spawn_wheel(world: sf.World, name: str, x: float, color: str) -> int:
    hub = world.spawn(sf.Transform(position=(x, 0, 0)), Wheel(), name=name)
    turns = sf.Quat.from_euler(z=np.arange(3) * 2 * np.pi / 3)
    spokes = sf.Transform.many(position=turns @ (0, 1.1, 0), rotation=turns)
    spoke = sf.Renderable(sf.Mesh.cylinder(0.06, 2.2), sf.Material("#c9d1dc"))
    world.spawn_many(3, spokes, spoke, parent=hub)
    ball = sf.Renderable(sf.Mesh.sphere(0.45), sf.Material(color, roughness=0.35))
    world.spawn_many(3, sf.Transform.many(position=turns @ (0, 2.2, 0)), ball, parent=hub)
    return hub


def turn(world: sf.World) -> None:
    for (transform,) in world.columns(sf.Transform, having=[Wheel]):
        transform.rotate((0, 0, -1), TURN_RATE * world.time.dt)


game = sf.Game(
    setup,
    fixed=[turn],
    frame=[quit_on_escape],
    hz=10,
    title="Stepframe: 10 Hz, interpolated and raw",
)

if __name__ == "__main__":
    game.run()
