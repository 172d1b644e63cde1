"""Outlines. What has one is drawn into a mask, which is then widened across, and up and down."""

import ctypes
import math
from collections.abc import Sequence

from stepframe.engine.gl import features, raw
from stepframe.engine.gl.programs import Unit
from stepframe.engine.gl.site import Site
from stepframe.engine.gl.state import OVER
from stepframe.engine.gl.target import plane_of
from stepframe.engine.render.commands import Batch
from stepframe.engine.render.frame import PlannedOutline

_EMPTY = (ctypes.c_float * 4)()


def draw(site: Site, outlines: Sequence[PlannedOutline], occluders: Sequence[Batch]) -> None:
    """Over the layer's picture. Each costs only the pixels of its own rectangle.

    They are hidden by the `occluders`, or if there are none by the layer's own depth.
    """
    target, ctx = site.target, site.device.ctx
    left, bottom, width, height = site.rect
    # With four texels of the mask to each pixel, the line is smooth.
    site.device.check_size(
        (2 * width, 2 * height), "The mask of an outline, at twice its viewport,"
    )
    mask = target.scratch("outline", (2 * width, 2 * height), components=1)
    rows = target.scratch("outline rows", (width, height), components=2, dtype="f2")
    if occluders:
        _draw_depth(site, occluders)
    elif not all(outline.through_walls for outline in outlines):
        target.copy_depth().use(Unit.depths)
    plane_of(mask).use(Unit.outline_mask)
    plane_of(rows).use(Unit.outline_rows)
    for color, thickness, through_walls, (x, y, across, up), batches in outlines:
        mask.scissor = 2 * x, 2 * y, 2 * across, 2 * up
        mask.use()
        site.switches.for_plain_geometry(depth=False)
        site.device.gl.ClearBufferfv(raw.COLOR, 0, _EMPTY)
        site.draw(features.FOR_OUTLINE | features.WHERE_SEEN * (not through_walls), batches)

        bounds = x, y, x + across - 1, y + up - 1
        reach = math.ceil(thickness)
        site.switches.for_screen()
        raw.use_framebuffer(ctx, rows, (x, y, across, up))
        site.programs.cover("outline_rows", bounds=bounds, reach=reach)
        site.switches.for_screen(OVER)
        target.use((left + x, bottom + y, across, up), color_only=True)
        site.programs.cover("outline", bounds=bounds, reach=reach, width=thickness, color=color)
    site.switches.for_screen()


def _draw_depth(site: Site, occluders: Sequence[Batch]) -> None:
    depths = site.target.spare_depth()
    depths.use()
    site.device.gl.Viewport(*site.rect)
    site.switches.for_plain_geometry(depth=True)
    site.device.gl.clear_depth()
    site.draw(features.FOR_DEPTHS, occluders)
    depths.texture.use(Unit.depths)
