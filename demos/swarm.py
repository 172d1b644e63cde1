"""Ten thousand cubes. Each is an entity, moved and turned every step, and a ring is one draw call.

Space pauses. Up and down change how fast time passes.
"""

import numpy as np

import stepframe as sf
from stepframe.demos.common import pause_on_space, quit_on_escape, spawn_caption

CUBES = 10_000
COLORS = ("#ffb02e", "#f2545b", "#3fa7d6")
PULL = 0.12
"""The spring towards the middle, in 1/s^2."""


class Motion(sf.ColumnComponent):
    velocity: sf.Vec3
    axis: sf.Vec3
    spin: sf.Float


def setup(world: sf.World) -> None:
    for ring, color in enumerate(COLORS):
        spawn_ring(world, len(range(ring, CUBES, len(COLORS))), 18 + 11 * ring, 0.45 * ring, color)
    camera = sf.Transform(position=(0, 26, 60))
    camera.look_at((0, -3, 0))
    world.spawn(camera, sf.Camera(viewport=sf.Viewport(clear_color="#10141c")))
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.8, 0.6)), sf.DirectionalLight())
    world.spawn(sf.AmbientLight("#b0c4ff", 0.25))
    shows = f"{CUBES:,} entities, each moved in every step and interpolated in every frame."
    spawn_caption(world, shows, "Space: pause. Up, down: faster, slower.")


def spawn_ring(world: sf.World, n: int, radius: float, tilt: float, color: str) -> None:
    rng = world.rng
    turn = sf.Quat.from_euler(z=tilt - 0.45) @ sf.Quat.from_euler(y=rng.uniform(0, 2 * np.pi, n))
    position = turn @ (radius, 0, 0) + rng.normal(0, 2, (n, 3))
    velocity = turn @ (0, 0, radius * PULL**0.5) + rng.normal(0, 0.6, (n, 3))
    world.spawn_many(
        n,
        sf.Transform.many(position=position, scale=rng.uniform(0.3, 0.9, (n, 1))),
        Motion.many(velocity=velocity, axis=rng.normal(size=(n, 3)), spin=rng.uniform(1, 4, n)),
        sf.Renderable(sf.Mesh.cube(), sf.Material(color)),
    )


def fly(world: sf.World) -> None:
    dt = world.time.dt
    for transform, motion in world.columns(sf.Transform, Motion):
        motion.velocity -= transform.position * (PULL * dt)
        transform.position += motion.velocity * dt
        transform.rotate(motion.axis, motion.spin * dt)


def control_time(world: sf.World) -> None:
    doublings = world.input.pressed("up") - world.input.pressed("down")
    world.time.scale = min(max(world.time.scale * 2**doublings, 1 / 64), 4)


game = sf.Game(
    setup,
    fixed=[fly],
    frame=[pause_on_space, control_time, quit_on_escape],
    title="Stepframe: swarm",
)

if __name__ == "__main__":
    game.run()
