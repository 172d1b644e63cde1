"""Turns a world's HUD, and over that whatever a tool has to show, into a frame's last commands."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from stepframe.engine.render.commands import Command, RenderOp
from stepframe.engine.render.frame import Frame
from stepframe.engine.render.sheet import Sheet
from stepframe.engine.text.canvas import Canvas, Rect
from stepframe.engine.world.world import World
from stepframe.systems.hud.fades import Fade, veil_of
from stepframe.systems.hud.layout import Layout

if TYPE_CHECKING:
    from stepframe.systems.hud.picture import Picture

_DEFAULT_WINDOW = 1280, 720


class OnTop:
    """`world.cached(OnTop).paint`, if set, gets the world, a canvas and alpha each frame."""

    def __init__(self, _: World) -> None:
        self.paint: Callable[[World, Canvas, float], None] | None = None


class HudPainter:
    """`canvas` holds the glyphs that have been rasterised, so it may outlive the world."""

    def __init__(self, world: World, canvas: Canvas) -> None:
        self._layout = world.cached(Layout)
        self._on_top = world.cached(OnTop)
        self._canvas = canvas
        self._picture: Picture | None = None
        self._over = Sheet()
        """For a fade, and for a tool."""

    def plan(self, world: World, frame: Frame, alpha: float) -> list[Command]:
        """A `RENDER_HUD` for each draw call, for a frame whose views have been planned."""
        size = frame.size
        has_elements, is_fading = self._layout.tree.follow(world), world.storage.holds(Fade)
        paint_on_top = self._on_top.paint
        if not has_elements:
            self._picture = None  # Its textures go with it.
            if not (is_fading or paint_on_top):
                return []
        canvas, (points, ratio) = self._canvas, fit(world.input.window_size, size)
        if canvas.atlas.tidy():
            canvas.forget_glyphs()
            self._picture = None
        batches = []
        if has_elements:
            self._layout.arrange(world, points, alpha, frame.views)
            batches = self._pictured().plan(world, ratio)
        if is_fading or paint_on_top:
            canvas.begin(points, ratio)
            if is_fading:
                canvas.box(Rect(0, 0, size[0] / ratio, size[1] / ratio), veil_of(world, alpha))
            if paint_on_top:
                paint_on_top(world, canvas, alpha)
            batches += self._over.batches_of(canvas)
        return [Command(RenderOp.RENDER_HUD, batch) for batch in batches]

    def _pictured(self) -> "Picture":
        if self._picture is None:
            from stepframe.systems.hud.picture import Picture  # A game with no HUD does not pay.

            self._picture = Picture(self._layout, self._canvas)
        return self._picture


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
