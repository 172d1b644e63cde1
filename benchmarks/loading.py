"""The longest frame while the Knight and a 4,096 x 4,096 texture load, and the first frames after.

    python benchmarks/loading.py [FOLDER_OF_MODELS]

Each way runs in a fresh process, at 60 frames a second, behind a scene of 100 draw calls.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import PIL.Image

import stepframe as sf

WAYS = "blocking", "preload"


def make_texture(path: Path) -> None:
    noise = np.random.default_rng(0).integers(0, 255, (256, 256, 3), np.uint8)
    PIL.Image.fromarray(noise).resize((4096, 4096)).save(path, compress_level=1)


def setup(world: sf.World) -> None:
    world.spawn(sf.Transform((0, 1, 8)), sf.Camera())
    world.spawn(sf.Transform(), sf.DirectionalLight())
    world.spawn(sf.Hud("bottom"), sf.Text("Loading"))
    cube = sf.Mesh.cube(0.1)
    for index in range(100):
        look = sf.Renderable(cube, sf.Material((index / 100, 0.5, 0.5)))
        world.spawn(sf.Transform((index % 10 / 4, index // 10 / 4, 0)), look)


def show(world: sf.World, knight: str, texture: str) -> None:
    sf.spawn_model(world, sf.load_model(knight))
    material = sf.Material(texture=sf.load_texture(texture))
    world.spawn(sf.Transform(), sf.Renderable(sf.Mesh.plane(2), material))


def measure(way: str, knight: str, texture: str) -> None:
    world = sf.Game(setup).start()
    with sf.Renderer.offscreen((320, 180)) as renderer:

        def frame(seconds: float = 1 / 60, first: object = None) -> float:
            began = time.perf_counter()
            if callable(first):
                first()
            world.advance(seconds)
            renderer.draw(world)
            renderer.ctx.finish()
            took = time.perf_counter() - began
            time.sleep(max(1 / 60 - took, 0))
            return 1000 * took

        usual = statistics.median(frame() for _ in range(30))
        began, during = time.perf_counter(), []
        if way == "preload":
            during.append(frame(first=lambda: sf.preload(world, knight, texture)))
            while not (status := sf.preload_status(world)).done:
                during.append(frame(0 if status.waiting else 1 / 60))
        after = [frame(first=lambda: show(world, knight, texture))]
        took = time.perf_counter() - began
        after += [frame() for _ in range(10)]
    print(f"{way}: {took:.2f} s in all; a usual frame takes {usual:.1f} ms")
    if during:
        slowest = ", ".join(f"{each:.0f}" for each in sorted(during)[:-6:-1])
        median = statistics.median(during)
        print(f"  {len(during)} frames while loading: median {median:.1f} ms, slowest {slowest} ms")
    print(
        f"  the frame that shows it: {after[0]:.0f} ms; the next ten: {max(after[1:]):.0f} at most"
    )


def main() -> None:
    if len(sys.argv) == 4:
        measure(*sys.argv[1:])
        return
    models = Path(sys.argv[1] if len(sys.argv) > 1 else os.environ["STEPFRAME_MODELS"])
    with tempfile.TemporaryDirectory() as folder:
        make_texture(texture := Path(folder, "large.png"))
        for way in WAYS:
            files = models / "KayKitKnight" / "Knight.glb", texture
            subprocess.run([sys.executable, __file__, way, *files], check=True)


if __name__ == "__main__":
    main()
