"""The game that editing.py edits. It prints the time whenever the wall's colour has changed."""

import os
import time
from dataclasses import dataclass

import stepframe as sf

LEVEL = 1.0


class Glow(sf.ColumnComponent):
    strength: sf.Float = 1.0


@dataclass
class Health:
    points: int = 100


def setup(world):
    world.spawn(sf.Transform((0, 0, 3)), sf.Camera(tonemap="none"))
    world.spawn(sf.Transform(), sf.DirectionalLight(intensity=3))
    shade = 1.0
    wall = sf.load_model("wall.obj").nodes[0].primitives[0]
    world.spawn(sf.Transform((0, 0, -1)), sf.Renderable(wall.mesh, wall.material))
    texture, shader = sf.load_texture("wall.png"), sf.load_shader("wall.glsl")
    paint = sf.Material((shade, shade, shade), texture=texture, shader=shader)
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.cube(), paint), sf.Tint(), Glow())
    count = int(os.environ["ENTITIES"])
    behind = sf.Transform.many(position=world.rng.uniform(10, 90, (count, 3)))
    world.spawn_many(count, behind, sf.Renderable(sf.Mesh.cube(), sf.Material()), Health())


def glow(world):
    for tint, glowing in world.columns(sf.Tint, Glow):
        tint.color[:] = LEVEL * glowing.strength[:, None]


def reporting(draw):
    seen = [None]

    def draw_and_report(renderer, world):
        draw(renderer, world)
        pixels = renderer.read()[90, [160, 230]].tolist()
        if pixels != seen[0]:
            seen[0] = pixels
            print(time.time(), flush=True)

    return draw_and_report


game = sf.Game(setup, fixed=[glow])

if __name__ == "__main__":
    sf.Renderer.draw = reporting(sf.Renderer.draw)
    game.run()
