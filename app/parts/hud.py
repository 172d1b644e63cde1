"""The public names of the HUD, particles and sprites, and the built-in systems behind them."""

from stepframe.components.hud import Bar, Button, Clicked, Hud, HudImage, Panel, Text
from stepframe.components.particles import Emitter
from stepframe.components.sprite import Sprite, SpriteSheet
from stepframe.engine.text.canvas import Rect
from stepframe.engine.text.font import Font, load_font
from stepframe.engine.world.schedule import SystemLike
from stepframe.systems.hud_buttons import click_button, press_buttons, press_buttons_while_paused
from stepframe.systems.hud_layout import hud_rect
from stepframe.systems.layers import SOURCES
from stepframe.systems.particles import read_particles, step_particles
from stepframe.systems.quads import particle_quads, sprite_quads
from stepframe.systems.sprites import animate_sprites

__all__ = [
    "Bar",
    "Button",
    "Clicked",
    "Emitter",
    "Font",
    "Hud",
    "HudImage",
    "Panel",
    "Rect",
    "Sprite",
    "SpriteSheet",
    "Text",
    "click_button",
    "hud_rect",
    "load_font",
    "read_particles",
]

SOURCES.extend((sprite_quads, particle_quads))

SYSTEMS: dict[str, list[SystemLike]] = {
    "before_fixed": [press_buttons],
    "before_late": [animate_sprites],
    "after_late": [step_particles],
    "before_frame": [press_buttons_while_paused],
}
"""By stage: after_setup, before_fixed, before_late, after_late, before_frame or after_frame."""
