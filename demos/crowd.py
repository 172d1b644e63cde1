"""Three hundred skinned figures that stand, walk and run in rings. They are one draw call."""

import numpy as np

import stepframe as sf
from stepframe.demos.common import quit_on_escape, spawn_caption
from stepframe.demos.figure import spawn_figure

FIGURES = 300
GAITS = {0.0: "idle", 1.4: "walk", 4.0: "run"}
"""The clip for each speed, in metres a second."""


class Runner(sf.ColumnComponent):
    radius: sf.Float
    angle: sf.Float
    mood: sf.Float
    """The phase of its slow swing between standing and running."""


def setup(world: sf.World) -> None:
    for _ in range(FIGURES):
        angle, mood = world.rng.uniform(0, 2 * np.pi, 2)
        runner = Runner(radius=np.sqrt(world.rng.uniform(3**2, 17**2)), angle=angle, mood=mood)
        world.get(spawn_figure(world, sf.Transform(), runner), sf.Animator).blend(GAITS)
    run(world)
    ground = sf.Renderable(
        sf.Mesh.cylinder(19, 0.2, segments=96), sf.Material("#7d9470", roughness=1)
    )
    world.spawn(sf.Transform(position=(0, -0.1, 0)), ground)
    camera = sf.Transform(position=(0, 7, 23))
    camera.look_at((0, 0, 5))
    world.spawn(camera, sf.Camera(0.8, viewport=sf.Viewport(clear_color="#a9c6e8")))
    world.spawn(sf.Transform(rotation=sf.Quat.from_euler(-0.8, 0.7)), sf.DirectionalLight())
    world.spawn(sf.AmbientLight("#cfe0ff", 0.4))
    spawn_caption(world, f"{FIGURES} skinned figures, each at its own gait, in one draw call.")


def run(world: sf.World) -> None:
    for transform, runner, animator in world.columns(sf.Transform, Runner, sf.Animator):
        speed = np.clip(1.8 + 2.6 * np.sin(0.4 * world.time.elapsed + runner.mood), 0, 4)
        animator.blend_value = speed
        runner.angle += speed / runner.radius * world.time.dt
        transform.rotation = sf.Quat.from_axis_angle((0, 1, 0), runner.angle)
        transform.position = transform.right * runner.radius[:, None]


game = sf.Game(setup, fixed=[run], frame=[quit_on_escape], title="Stepframe: crowd")

if __name__ == "__main__":
    game.run()
