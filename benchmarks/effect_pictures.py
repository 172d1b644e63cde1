"""Draws the before and after pictures of docs/rendering.md: python benchmarks/effect_pictures.py"""

from pathlib import Path

import effect_scenes as scenes
import numpy as np
from PIL import Image

import stepframe as sf

DOCS = Path(__file__).parents[1] / "docs"
SIZE = 480, 270


def picture(world, size=SIZE, samples=4, frames=1):
    with sf.Renderer.offscreen(size, samples=samples) as renderer:
        for _ in range(frames):
            renderer.draw(world)
        return renderer.read()[..., :3]


def enlarged(pixels):
    """The figure and the railing, with each pixel three times as large."""
    return pixels[80:170, 190:350].repeat(3, axis=0).repeat(3, axis=1)


def pairs():
    hall = scenes.hall
    yield (
        "occlusion",
        picture(hall(tonemap="agx")),
        picture(hall(tonemap="agx", ambient_occlusion=1)),
    )
    dim = {"exposure": 0.3, "ambient_occlusion": 1}
    yield "agx", picture(hall(**dim)), picture(hall(tonemap="agx", **dim))
    marked = hall(tonemap="agx", ambient_occlusion=1)
    plain = picture(marked)
    marked.add(marked.find("hero"), sf.Outlined("gold"))
    marked.add(marked.find("crate"), sf.Outlined("cyan", 1.5, through_walls=True))
    yield "outlines", plain, picture(marked)
    smooth = picture(hall(temporal_antialiasing=True), samples=0, frames=32)
    yield "temporal", enlarged(picture(hall(), samples=0)), enlarged(smooth)
    fields = (scenes.field(scenes.runner, 2000, *parts) for parts in ((), (sf.LevelsOfDetail(),)))
    yield "levels", *(picture(world, (1280, 720))[200:470, 400:880] for world in fields)


if __name__ == "__main__":
    for name, before, after in pairs():
        gap = np.full((len(before), 4, 3), 255, np.uint8)
        both = Image.fromarray(np.hstack([before, gap, after]))
        both.save(DOCS / f"effect_{name}.jpg", quality=85, subsampling=0, optimize=True)
