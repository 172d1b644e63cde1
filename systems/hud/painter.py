"""Turns a world's HUD, and over that whatever a tool has to show, into a frame's last commands."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from stepframe.components.hud import Bar, Button, HudImage, Panel, Text
from stepframe.engine.maths.color import Rgba
from stepframe.engine.render.commands import Command, HudBatch, RenderOp
from stepframe.engine.text.canvas import Canvas, Rect
from stepframe.engine.world.world import World
from stepframe.systems.hud.buttons import Pointer
from stepframe.systems.hud.focus import focuses_of
from stepframe.systems.hud.layout import Element, Layout, button_at

_DEFAULT_WINDOW = 1280, 720
_WHITE = 1.0, 1.0, 1.0, 1.0


class OnTop:
    """`world.cached(OnTop).paint`, if set, gets the world, a canvas and alpha each frame."""

    def __init__(self, _: World) -> None:
        self.paint: Callable[[World, Canvas, float], None] | None = None


class HudPainter:
    """Paints one world's HUD, and gives the same commands again until its look changes.

    `canvas` holds the glyphs that have been rasterised, so it may outlive the world.
    """

    def __init__(self, world: World, canvas: Canvas) -> None:
        self._layout = world.cached(Layout)
        self._on_top = world.cached(OnTop)
        self._canvas = canvas
        self._shown: list[Element] = []
        self._buttons: list[Element] = []
        """And the panels, which may cover them."""
        self._painted: list[Command] = []
        self._painted_for: object = None

    def plan(self, world: World, size: tuple[int, int], alpha: float) -> list[Command]:
        """A `RENDER_HUD` for each draw call, for a target of `size` pixels."""
        paint_on_top = self._on_top.paint
        if not self._layout.gather(world) and not paint_on_top:
            if self._shown:  # Let go of the last elements, and of their textures.
                self._shown = self._buttons = []
                self._painted = []
            return []
        points, ratio = fit(world.input.window_size, size)
        if self._canvas.atlas.tidy():
            self._canvas.forget_glyphs()
            self._painted_for = None
        self._paint_elements(world, points, ratio)
        if not paint_on_top:
            return self._painted
        self._canvas.begin(points, ratio)
        paint_on_top(world, self._canvas, alpha)
        return self._painted + _commands(self._canvas)

    def _paint_elements(self, world: World, points: tuple[float, float], ratio: float) -> None:
        shown = self._layout.arrange(points).shown
        if shown is not self._shown:
            self._shown = shown
            self._buttons = [each for each in shown if Button in each.parts or Panel in each.parts]
            self._painted_for = None
        hovered = button_at(self._buttons, world.input.mouse_position)
        pressed = hovered != 0 and _is_pressed(world, hovered)
        focuses = focuses_of(world, self._buttons)
        look = self._layout.edits.to_look, ratio, hovered, pressed, focuses
        if self._painted_for != look:
            self._canvas.begin(points, ratio)
            for element in shown:
                _paint(
                    self._canvas, element, element.entity == hovered, pressed, element in focuses
                )
            self._painted = _commands(self._canvas)
            self._painted_for = look


def _commands(canvas: Canvas) -> list[Command]:
    commands = []
    for batch in canvas.batches:
        if batch.parts:
            page = None if batch.page is None else canvas.atlas.pages[batch.page]
            planned = HudBatch(np.concatenate(batch.parts), page, batch.textures)
            commands.append(Command(RenderOp.RENDER_HUD, planned))
    return commands


@lru_cache(maxsize=16)
def fit(window: tuple[int, int], pixels: tuple[int, int]) -> tuple[tuple[float, float], float]:
    """The size in points to lay a target out at, and its pixels to a point."""
    if window == pixels or 0 in window:
        return pixels, 1.0
    ratio = min(pixels[0] / window[0], pixels[1] / window[1])
    # At a fractional scale, a window's size in points is rounded.
    same_shape = all(abs(p / ratio - w) <= 2 for p, w in zip(pixels, window, strict=True))
    if window == _DEFAULT_WINDOW and not (same_shape and ratio > 1):
        return pixels, 1.0  # No screen is like that: nothing has told the world its window's size.
    return window if same_shape else (pixels[0] / ratio, pixels[1] / ratio), ratio


def _is_pressed(world: World, entity: int) -> bool:
    armed = world.cached(Pointer).armed == entity or world.get(entity, Button)._armed
    return bool(armed and world.input.held("mouse_left"))


def _paint(canvas: Canvas, element: Element, hovered: bool, pressed: bool, focused: bool) -> None:
    parts, rect = element.parts, element.rect
    if panel := parts.get(Panel):
        edge = {"border": panel.border, "border_color": panel.border_color}
        canvas.box(rect, panel.color, radius=panel.radius, **edge)
    if button := parts.get(Button):
        color = _button_color(button, hovered or focused, hovered and pressed)
        canvas.box(rect, color, radius=button.radius, border=2 * focused, border_color=_WHITE)
    if bar := parts.get(Bar):
        inner = element.inner()
        canvas.box(inner, bar.back_color, radius=bar.radius)
        canvas.box(inner, bar.color, radius=bar.radius, part=_filled(inner, bar))
    if image := parts.get(HudImage):
        canvas.image(element.inner(), image.texture, Rect(*image._region()), image.color)
    if (text := parts.get(Text)) and text.text:
        x, y, width, height = element.inner()
        lettering = element.lettering()
        if button and not button.enabled:
            lettering = lettering._replace(color=_faded(lettering.color))
        if side := element.side(text.valign):
            y += (height - lettering.extent()[1]) * side
        canvas.text(lettering, x, y, width)


def _faded(color: Rgba) -> Rgba:
    return color[0], color[1], color[2], color[3] * 0.35


def _button_color(button: Any, hovered: bool, pressed: bool) -> Any:
    *parts, alpha = button.color
    if not hovered:
        return button.color if button.enabled else _faded(button.color)
    if pressed:
        return button.press_color or (*(part * 0.55 for part in parts), alpha)
    return button.hover_color or (*(min(part * 1.5 + 0.02, 1) for part in parts), alpha)


def _filled(rect: Rect, bar: Bar) -> Rect:
    x, y, width, height = rect
    share = min(max(bar.value, 0), 1)
    if bar.direction in ("right", "left"):
        return Rect(x + width * (1 - share) * (bar.direction == "left"), y, width * share, height)
    return Rect(x, y + height * (1 - share) * (bar.direction == "up"), width, height * share)
