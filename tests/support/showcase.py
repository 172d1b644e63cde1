"""One scene that takes every path through the GL back end. As a script, it saves its pictures."""

import json
import sys

import numpy as np

import stepframe as sf
from stepframe.demos import multipass
from support.scenes import drawn, quad, skinned_quad

SIZE = 144, 64
HAZE = sf.Shader("vec4 effect(vec2 uv) { return color_at(uv) / (1.0 + depth_at(uv) / 50.0); }")


def setup(world):
    multipass.setup(world)  # Shadows, sky, fog, stencil, clip planes, accumulation and a HUD.
    screen = sf.Texture.target((16, 16))
    world.spawn(sf.Transform((0, 1, 5)), sf.Camera(target=screen))
    lit_screen = sf.Material(texture=screen, emissive="white", emissive_strength=4)
    skinned_quad(world, material=lit_screen)
    bulging = sf.Renderable(quad(morph_positions=[[(0, 1, 0)] * 4]), sf.Material("teal"))
    world.spawn(sf.Transform((1, 1, 2)), bulging, sf.Morph([0.5]), sf.Outlined())
    world.spawn(sf.Transform((0, 2, 3)), sf.PointLight("red", 9, range=8, shadows=True))
    inset = sf.Viewport((0.3, 0.3, 0.4, 0.7), clear_color="#406080", order=1)
    camera = sf.Camera(viewport=inset, bloom=0.3, motion_blur=0.5, effects=[sf.Effect(HAZE)])
    camera.ambient_occlusion, camera.temporal_antialiasing, camera.tonemap = 1, True, "agx"
    world.spawn(sf.Transform((0, 1, 5)), camera)
    world.spawn(sf.Hud("top_left"), sf.Text(""), name="counter")


def move(world):
    for _, skin in world.query(sf.Skin):
        world.get(skin.joints[0], sf.Transform).position.y += 0.1
    world.get(world.find("counter"), sf.Text).text = str(world.time.tick)


game = sf.Game(setup, fixed=[move])


def picture(renderer):
    world = game.start()
    for _ in range(3):
        world.step()
        last = drawn(renderer, world)
    return last


if __name__ == "__main__":
    for samples in (0, 4):
        with sf.Renderer.offscreen(SIZE, samples=samples) as renderer:
            np.save(f"{sys.argv[1]}/{samples}.npy", picture(renderer))
            print(json.dumps([renderer.ctx.error, renderer.ctx.version_code]))
