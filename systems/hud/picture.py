"""`Picture`: a world's elements as batches. Each is painted again only when its look changes."""

import numpy as np

from stepframe.engine.arrays import Longs, grown
from stepframe.engine.render.commands import HudBatch
from stepframe.engine.render.sheet import Sheet
from stepframe.engine.text.canvas import Canvas
from stepframe.engine.world.world import World
from stepframe.systems.hud.drawing import CALM, Mood, draw_element
from stepframe.systems.hud.layout import Layout
from stepframe.systems.hud.memory import Frames
from stepframe.systems.hud.moods import Carried, draw_carried, draw_tooltip, due_tooltip, moods_of


class Picture:
    def __init__(self, layout: Layout, canvas: Canvas) -> None:
        self._layout, self._canvas = layout, canvas
        self._sheet = Sheet()
        self._floating = Sheet()
        """For a tooltip and a dragged item, which are drawn anew in each frame."""
        self._stamps: Longs = np.zeros(0, np.int64)
        """By box: the layout's stamp when it was painted, or 0."""
        self._moods: dict[int, Mood] = {}
        self._ratio = 0.0
        self._painted: list[HudBatch] = []
        self._painted_for: object = None

    def plan(self, world: World, ratio: float) -> list[HudBatch]:
        """Of the layout as it was last arranged."""
        layout = self._layout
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
        self._painted = sheet.batches(shown, boxes.places, canvas)

    def _plan_floating(self, world: World, carried: list[Carried]) -> list[HudBatch]:
        layout, canvas = self._layout, self._canvas
        tipped = due_tooltip(world, layout)
        if not (carried or tipped):
            if self._floating.textured:
                self._floating.drop(0)
            return []
        for each in carried:
            draw_carried(canvas, layout, each)
        if tipped is not None and not carried:
            is_by_keys = world.cached(Frames).is_by_keys
            draw_tooltip(canvas, tipped, None if is_by_keys else layout.pointer(world))
        return self._floating.batches_of(canvas)
