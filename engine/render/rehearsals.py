"""Frames that show nothing. Drawing one compiles what a real frame with the same things will need.

To link a program is not enough: drivers finish the work at its first draw, for the blending, the
textures and the target that it then meets.
"""

from typing import NamedTuple

import numpy as np

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.kernels import blocks
from stepframe.engine.render.commands import (
    Area,
    Batch,
    Command,
    HudBatch,
    RenderOp,
    object_commands,
)
from stepframe.engine.render.frame import Frame, History, PlannedOutline, View
from stepframe.engine.render.passes import Effect

SIZE = 16, 16
_UNIFORM_FLOATS = 1 << 14
"""Enough for any block: OpenGL promises none larger than 64 KB."""
_AREA = Area(0, 0, *SIZE, (0.5, 0.5, 0.5, 1.0))


class Look(NamedTuple):
    """All about a view that decides which programs draw it."""

    sky: Panorama | None = None
    foggy: bool = False
    shadows: bool = False
    blooms: bool = False
    blurs: bool = False
    effects: tuple[Effect, ...] = ()
    is_agx: bool = False
    occludes: bool = False
    is_temporal: bool = False
    """Whether the view has temporal anti-aliasing."""
    has_temporal_target: bool = False
    """Whether any view of the frame has."""


def of_view(look: Look) -> Frame:
    """The backdrop, and what is done to the picture afterwards."""
    frame, view = _frame(look)
    view.shows_sky = True
    view.bloom = float(look.blooms)
    view.motion_blur = float(look.blurs)
    view.effects = look.effects
    frame._commands = _layer(view, [])
    return frame


def of_mesh(look: Look, mesh: Mesh, material: Material, is_styled: bool) -> Frame:
    frame, view = _frame(look)
    batches = [Batch(mesh, material, False, 0, 1, is_styled)]
    if look.occludes and not material._blended:
        view.occluders = batches
    frame._commands = _layer(view, object_commands(batches))
    return frame


def of_outline(look: Look, mesh: Mesh, material: Material, is_styled: bool) -> Frame:
    frame, view = _frame(look)
    batches = [Batch(mesh, material, False, 0, 1, is_styled)]
    view.outlines = [
        PlannedOutline((1, 1, 1, 1), 1, through_walls, (0, 0, *SIZE), batches)
        for through_walls in (False, True)
    ]
    if look.is_temporal and not material._blended:
        view.outline_occluders = batches
    frame._commands = _layer(view, [])
    return frame


def of_shadow(look: Look, mesh: Mesh, material: Material, is_styled: bool) -> Frame:
    frame, view = _frame(look)
    frame._commands = [
        Command(RenderOp.START_SHADOW, view),
        *object_commands([Batch(mesh, material, False, 0, 1, is_styled)]),
        Command(RenderOp.STOP_SHADOW, view),
    ]
    return frame


def of_hud(look: Look, batch: HudBatch) -> Frame:
    frame, _ = _frame(look)
    frame._commands = [Command(RenderOp.RENDER_HUD, batch)]
    return frame


def _frame(look: Look) -> tuple[Frame, View]:
    """It has one instance, and every number in its buffers is 0."""
    frame = Frame(SIZE)
    frame.glows = look.blooms
    frame.is_temporal = look.has_temporal_target
    frame.atlas_size = SIZE
    frame.uniforms = np.zeros(_UNIFORM_FLOATS, np.float32)
    frame.instances = np.zeros(1, blocks.INSTANCE)
    frame.styles = np.zeros(1, blocks.STYLE)
    if look.blurs or look.has_temporal_target:
        frame.motion = np.zeros((1, blocks.MOTION_WORDS), np.float32)
    view = View(0, _AREA, np.eye(4), np.eye(4), np.zeros(0, np.int64))
    view.sky = look.sky
    view.foggy = look.foggy
    view.shadows_at = 0 if look.shadows else None
    view.is_agx = look.is_agx
    view.history = History(0, False) if look.is_temporal else None
    return frame, view


def _layer(view: View, objects: list[Command]) -> list[Command]:
    return [
        Command(RenderOp.START_VIEWPORT, _AREA),
        Command(RenderOp.START_LAYER, view),
        *objects,
        Command(RenderOp.STOP_LAYER, view),
        Command(RenderOp.STOP_VIEWPORT),
    ]
