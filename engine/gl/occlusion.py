"""Ambient occlusion. It is worked out before a layer is drawn, so that it dims no direct light."""

import ctypes
from collections.abc import Sequence

from stepframe.engine.gl import features, raw
from stepframe.engine.gl.programs import Unit
from stepframe.engine.gl.site import Site
from stepframe.engine.gl.target import plane_of
from stepframe.engine.render.commands import Batch

_MOST_ROWS_AT_FULL_SIZE = 360
_NOTHING_THERE = (ctypes.c_float * 4)(1e9)
"""A depth in metres, as in occlusion_fragment.glsl."""


def prepare(site: Site, occluders: Sequence[Batch], strength: float, is_mirrored: bool) -> None:
    """Leave the plane that `sf_openness` reads on its unit. It changes the framebuffer in use."""
    _, _, width, height = site.rect
    if height > _MOST_ROWS_AT_FULL_SIZE:
        width, height = (width + 1) // 2, (height + 1) // 2
    size = width, height
    depths = site.target.scratch("occluders", size, depth=True, components=1, dtype="f4")
    first, second = (
        site.target.scratch(("occlusion", turn), size, components=2, dtype="f4") for turn in (0, 1)
    )

    depths.use()
    site.switches.for_plain_geometry(depth=True)
    site.device.gl.ClearBufferfv(raw.COLOR, 0, _NOTHING_THERE)
    site.device.gl.clear_depth()
    site.switches.clip(is_mirrored)
    site.draw(features.FOR_DEPTHS | features.CLIPPED * is_mirrored, occluders)

    site.switches.for_screen()
    plane_of(depths).use(Unit.depths)
    first.use()
    site.programs.cover("occlusion", strength=strength)
    for source, target, axis in ((first, second, (1, 0)), (second, first, (0, 1))):
        plane_of(source).use(Unit.screen_occlusion)
        target.use()
        site.programs.cover("occlusion_blur", axis=axis)
    plane_of(first).use(Unit.screen_occlusion)
