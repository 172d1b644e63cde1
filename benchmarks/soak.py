"""Churn for 100,000 frames, and print the memory and the GL objects as it goes.

Each frame makes and drops meshes, textures, materials, skins, lights, bodies, emitters and text.
Run it on Linux with a real driver, since Mesa's null one leaks: python benchmarks/soak.py [FRAMES]
"""

import sys
from pathlib import Path

import numpy as np

import stepframe as sf

CORNERS = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def setup(world):
    world.spawn(sf.Transform((0, 0, 20)), sf.Camera(), sf.DirectionalLight())
    world.spawn(sf.Hud(), sf.Text(""), name="counter")


def churn(world):
    rng, tick = world.rng, world.time.tick
    root = world.spawn(sf.Transform(rng.uniform(-5, 5, 3)), sf.Timer(steps=10, despawn=True))
    joint = world.spawn(sf.Transform(), sf.PointLight(), parent=root, name=f"joint {tick}")
    mesh = sf.Mesh(CORNERS, joints=[[0]] * 3, weights=[[1]] * 3)
    paint = sf.Material(rng.random(3), texture=sf.Texture(np.zeros((4, 4), np.uint8)))
    world.spawn(sf.Renderable(mesh, paint), sf.Skin([joint], [np.eye(4)]), parent=root)
    world.spawn(sf.Transform(), sf.RigidBody(), sf.Collider.sphere(1 + rng.random()), parent=root)
    world.spawn(sf.Transform(), sf.Emitter(), parent=root)
    world.get(world.find("counter"), sf.Text).text = str(tick)
    world.emit(sf.TimerFired(root))


def main(frames):
    world = sf.Game(setup, fixed=[churn]).start()
    with sf.Renderer.offscreen((64, 36)) as renderer:
        for frame in range(1, frames + 1):
            world.advance(1 / 60)
            renderer.draw(world)
            renderer.ctx.finish()
            if frame % (frames // 10) == 0:
                pages = int(Path("/proc/self/statm").read_text().split()[1])
                megabytes, objects = pages * 4096 / 1e6, renderer.stats.gl_objects
                print(f"frame {frame:,}: {megabytes:.1f} MB, {objects} GL objects", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
