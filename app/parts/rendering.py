"""The public names of rendering, and the built-in systems behind them."""

from stepframe.components.atmosphere import Fog, Sky
from stepframe.components.renderable import Tint
from stepframe.engine.assets.loading import load_panorama, load_shader
from stepframe.engine.assets.panorama import Panorama
from stepframe.engine.assets.shader import Shader
from stepframe.engine.render.grammar import validate_commands
from stepframe.engine.render.passes import (
    Accumulation,
    ColorState,
    DepthState,
    Effect,
    Pass,
    StencilState,
)
from stepframe.engine.world.schedule import SystemLike
from stepframe.systems.debug_lines import draw_lines, forget_frame_lines
from stepframe.systems.picking import entity_at, screen_ray, world_to_screen

__all__ = [
    "Accumulation",
    "ColorState",
    "DepthState",
    "Effect",
    "Fog",
    "Panorama",
    "Pass",
    "Shader",
    "Sky",
    "StencilState",
    "Tint",
    "draw_lines",
    "entity_at",
    "load_panorama",
    "load_shader",
    "screen_ray",
    "validate_commands",
    "world_to_screen",
]

SYSTEMS: dict[str, list[SystemLike]] = {"before_frame": [forget_frame_lines]}
"""By stage: after_setup, before_fixed, before_late, after_late, before_frame or after_frame."""
