"""What cut-outs and glass cost to fill. Each is `n` layers that cover the picture."""

import common
import numpy as np
from scenes import staged

import stepframe as sf


def layers(n, mesh, material):
    def setup(world):
        for layer in range(n):
            world.spawn(
                sf.Transform((0, 0, layer), scale=(60, 40, 0.5)), sf.Renderable(mesh, material)
            )

    return staged(setup, [], eye=(0, 0, 20))


def cut_outs(n, repeats=16):
    """Detail finer than a pixel throughout, which is the most that keeping their cover costs."""
    pixels = np.full((512, 512, 4), 255, np.uint8)
    pixels[..., 3] *= np.random.default_rng(1).random((512, 512)) < 0.25
    texture = sf.Texture(pixels, scale=(repeats, repeats))
    return layers(n, sf.Mesh.cube(), sf.Material(texture=texture, alpha_mode="mask"))


def near_cut_outs(n):
    return cut_outs(n, repeats=1)


def glass(n):
    look = sf.Material((1, 1, 1, 0.3), alpha_mode="blend", double_sided=True)
    return layers(n, sf.Mesh.cube(), look)


if __name__ == "__main__":
    common.main(common.by_name(cut_outs, near_cut_outs, glass))
