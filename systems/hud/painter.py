"""Turns a world's HUD, and over that whatever a tool has to show, into a frame's last commands."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from stepframe.components.hud.fields import Pair
from stepframe.engine.arrays import Longs, grown
from stepframe.engine.render.commands import Command, HudBatch, RenderOp
from stepframe.engine.render.sheet import Sheet
from stepframe.engine.text.canvas import Canvas, Rect
from stepframe.engine.world.world import World
from stepframe.systems.hud.drawing import CALM, Mood, draw_element
from stepframe.systems.hud.fades import Fade, veil_of
from stepframe.systems.hud.layout import Layout
from stepframe.systems.hud.memory import Frames
from stepframe.systems.hud.moods import Carried, draw_carried, draw_tooltip, due_tooltip, moods_of

_DEFAULT_WINDOW = 1280, 720


class OnTop:
    """`world.cached(OnTop).paint`, if set, gets the world, a canvas and alpha each frame."""

    def __init__(self, _: World) -> None:
        self.paint: Callable[[World, Canvas, float], None] | None = None


class HudPainter:
    """Paints one world's HUD: each element once, and then again only when its look changes.

    `canvas` holds the glyphs that have been rasterised, so it may outlive the world.
    """

    def __init__(self, world: World, canvas: Canvas) -> None:
        self._layout = world.cached(Layout)
        self._on_top = world.cached(OnTop)
        self._canvas = canvas
        self._sheet = Sheet()
        self._stamps: Longs = np.zeros(0, np.int64)
        """By box: the layout's stamp when it was painted, or 0."""
        self._moods: dict[int, Mood] = {}
        self._ratio = 0.0
        self._painted: list[Command] = []
        self._painted_for: object = None
        self._loose = Sheet(), Sheet(), Sheet()
        """For what is drawn anew in each frame: by the pointer, by a fade, and by a tool."""

    def plan(self, world: World, size: tuple[int, int], alpha: float) -> list[Command]:
        """A `RENDER_HUD` for each draw call, for a target of `size` pixels."""
        has_elements, is_fading = self._layout.tree.follow(world), world.storage.holds(Fade)
        if not has_elements and self._painted_for is not None:
            self._sheet, self._painted, self._painted_for = (
                Sheet(),
                [],
                None,
            )  # And its textures go.
            self._stamps[:] = 0
        if not (has_elements or is_fading or self._on_top.paint):
            return []
        canvas, (points, ratio) = self._canvas, fit(world.input.window_size, size)
        if canvas.atlas.tidy():
            canvas.forget_glyphs()
            self._ratio = 0.0
        commands = self._plan_elements(world, points, ratio, alpha) if has_elements else []
        canvas.begin(points, ratio)
        if is_fading:
            canvas.box(Rect(0, 0, size[0] / ratio, size[1] / ratio), veil_of(world, alpha))
            commands = commands + _commands(self._loose[1].batches_of(canvas))
        if self._on_top.paint:
            self._on_top.paint(world, canvas, alpha)
            commands = commands + _commands(self._loose[2].batches_of(canvas))
        return commands

    def _plan_elements(
        self, world: World, points: Pair, ratio: float, alpha: float
    ) -> list[Command]:
        layout = self._layout.arrange(world, points, alpha)
        self._canvas.begin(layout.size, ratio * layout.scale)
        moods, carried = moods_of(world, layout)
        now = layout.tree.version, layout.passes
        if now != self._painted_for or moods != self._moods or self._canvas.ratio != self._ratio:
            self._paint(moods)
            self._painted_for = now
        return self._painted + self._plan_floating(world, carried)

    def _paint(self, moods: dict[int, Mood]) -> None:
        canvas, sheet, tree = self._canvas, self._sheet, self._layout.tree
        boxes, shown = tree.tables.boxes, self._layout.shown_boxes
        self._stamps = stamps = grown(self._stamps, len(boxes.stamps))
        if canvas.ratio != self._ratio:
            stamps[:] = 0
        for box in moods.keys() | self._moods.keys():
            if moods.get(box) != self._moods.get(box):
                stamps[box] = 0
        self._ratio, self._moods = canvas.ratio, moods
        for box in sheet.textured.keys() - tree.by_box.keys() if sheet.textured else ():
            sheet.drop(box)
        for box in shown[stamps[shown] != boxes.stamps[shown]].tolist():
            draw_element(canvas, tree.by_box[box], moods.get(box, CALM))
            sheet.put(box, canvas.take())
            stamps[box] = boxes.stamps[box]
        self._painted = _commands(sheet.batches(shown, boxes.places, canvas))

    def _plan_floating(self, world: World, carried: list[Carried]) -> list[Command]:
        layout, canvas = self._layout, self._canvas
        tipped = due_tooltip(world, layout)
        if not (carried or tipped):
            if self._loose[0].textured:
                self._loose[0].drop(0)
            return []
        for each in carried:
            draw_carried(canvas, layout, each)
        if tipped is not None and not carried:
            is_by_keys = world.cached(Frames).is_by_keys
            draw_tooltip(canvas, tipped, None if is_by_keys else layout.pointer(world))
        return _commands(self._loose[0].batches_of(canvas))


def _commands(batches: list[HudBatch]) -> list[Command]:
    return [Command(RenderOp.RENDER_HUD, batch) for batch in batches]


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
