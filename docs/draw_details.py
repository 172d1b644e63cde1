"""Draws one row of details.png: `python docs/draw_details.py ROW.png`.

It uses only names that 0.1.0 has, so the same script draws that version's row.
"""

import math
import sys

import numpy as np
from PIL import Image

import stepframe as sf

SIDE = 200
SQUARE = sf.Mesh(
    [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)],
    [0, 1, 2, 0, 2, 3],
    uvs=[(0, 1), (1, 1), (1, 0), (0, 0)],
)


def grid(side):
    """x to the right and y upwards, from -1 to 1, at the middle of each texel."""
    across = (np.arange(side) + 0.5) / side * 2 - 1
    return np.meshgrid(across, -across)


def stage(world, eye, backdrop):
    pose = sf.Transform(eye)
    pose.look_at((0, 0, 0))
    world.spawn(pose, sf.Camera(viewport=sf.Viewport(clear_color=backdrop), tonemap="none"))


def clouds(world):
    stage(world, (0, 0, 3), "#cfe6ff")
    x, y = grid(24)
    puffs = [np.hypot(x - a, y - b) < r for a, b, r in ((-0.45, -0.1, 0.4), (0.05, 0.1, 0.5))]
    is_cloud = np.any([*puffs, np.hypot(x - 0.55, y + 0.15) < 0.35], axis=0)
    cloud = sf.Texture(255 * is_cloud[..., None] * np.ones(4, int))
    for place in ((-0.3, 0.5, 0), (0.4, -0.1, 0.1), (-0.3, -0.6, 0.2)):
        world.spawn(sf.Transform(place), sf.Sprite(cloud, size=2.2))


def fence(world):
    stage(world, (0.9, 0.2, 3), "#cfe6ff")
    rows, columns = np.indices((256, 256))
    is_wire = ((rows + columns) % 32 < 4) | ((rows - columns) % 32 < 4)
    wire = sf.Texture(is_wire[..., None] * np.array([40, 60, 50, 255]), scale=(16, 1))
    look = sf.Material(texture=wire, unlit=True, alpha_mode="mask")
    pose = sf.Transform((2.5, 0, -11), sf.Quat.from_euler(0, 1.25), (14, 1, 1))
    world.spawn(pose, sf.Renderable(SQUARE, look))


def glass(world):
    stage(world, (1.1, 0.8, 1.5), "white")
    cube = sf.Mesh.cube()
    is_near = cube.normals.sum(axis=1, keepdims=True) > 0
    colors = np.where(is_near, (1, 0.25, 0.02), (0.02, 0.15, 1)) * (
        1 - cube.normals[:, :1] ** 2 / 3
    )
    box = sf.Mesh(cube.positions, cube.indices, colors=colors)
    look = sf.Material((1, 1, 1, 0.8), unlit=True, alpha_mode="blend", double_sided=True)
    world.spawn(sf.Transform(), sf.Renderable(box, look))


def studs(world):
    stage(world, (0, 0, 2.1), "black")
    x, y = (part * (np.hypot(*grid(64)) < 0.75) for part in grid(64))
    normals = np.dstack([x, y, np.sqrt(1 - x * x - y * y)])
    bumps = sf.Texture(np.rint(127.5 + 127.5 * normals).astype(int), scale=(2, 2), rotation=math.pi)
    look = sf.Material("tan", normal_texture=bumps)
    world.spawn(sf.Transform(scale=1.3), sf.Renderable(SQUARE, look))
    ball = sf.Renderable(sf.Mesh.sphere(0.25), sf.Material("tan"))
    world.spawn(sf.Transform(), ball)
    world.spawn(
        sf.Transform(rotation=sf.Quat.from_euler(-0.9, 0)), sf.DirectionalLight(intensity=3)
    )


def smoke(world):
    stage(world, (1.3, 0.9, 4), "#202830")
    x, y = grid(64)
    shade = np.clip(255 - 170 * np.hypot(x + 0.3, y - 0.3), 0, 255).astype(int)
    ball = sf.Texture(np.dstack([shade, shade, shade, 255 * (np.hypot(x, y) < 0.95)]))
    looks = {"size": 0.7, "color": ("orangered", "white"), "texture": ball}
    jet = sf.Emitter(rate=14, speed=4, direction=(0, 0, 1), spread=0.15, seed=1, **looks)
    world.spawn(sf.Transform((0.3, 0.2, -1.7)), jet)
    world.step(70)


if __name__ == "__main__":
    panels = []
    with sf.Renderer.offscreen((SIDE, SIDE)) as renderer:
        for setup in (clouds, fence, glass, studs, smoke):
            world = sf.Game().start()
            setup(world)
            renderer.draw(world)
            panels.append(renderer.read()[..., :3])
    Image.fromarray(np.hstack(panels)).save(sys.argv[1])
