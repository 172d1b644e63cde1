"""Laying the overlay's rows out in panels, and painting them."""

import textwrap
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stepframe.components.transform import Transform
from stepframe.engine.arrays import Array
from stepframe.engine.maths.color import Rgba, linear_rgba
from stepframe.engine.text.canvas import CLEAR, Canvas, Lettering, Rect
from stepframe.engine.world.world import World
from stepframe.overlay.projector import Projector
from stepframe.systems.navigation.mesh import NavMesh
from stepframe.systems.physics.queries import collider_lines

# In points.
WIDTH = 290
MARGIN = 8
GRAPH = 44
_ROW = 17
_CELL = 62
_CELLS = 192
"""The most that the cells of one row take together."""
_TEXT = 13

_MOST_LINES = 20_000
"""Of each kind. A level's mesh may have millions."""
_FRAMES = 137
"""Bars in the graph."""
_LETTERS = 46
"""In a row."""
WHITE, GREY, GOLD, RED, _GREEN = (
    linear_rgba(color, "color") for color in ("white", "#b0b8c4", "#ffd060", "#ff9488", "#50f080")
)
BLUE, _BACK, _WELL = (linear_rgba(color, "color") for color in ("#35507a", "#0c1016f8", "#242c3a"))
_NAVIGATION = {
    "seams": (linear_rgba("#40c8ff58", "color"), 1),
    "borders": (linear_rgba("#40c8ff", "color"), 1.5),
    "open_doors": (WHITE, 2),
    "shut_doors": (linear_rgba("#ff3030", "color"), 2),
    "links": (linear_rgba("#ff50ff", "color"), 2),
    "paths": (linear_rgba("#ff9020", "color"), 2.5),
}
"""The colour and the width of each of a mesh's `Outlines`."""
_AXES: tuple[Rgba, ...] = (1, 0.05, 0.05, 1), (0.05, 1, 0.05, 1), (0.1, 0.3, 1, 1)


class Cell(NamedTuple):
    """One number or bool of a row, which can be edited."""

    text: str
    place: Any
    is_current: bool


class Row(NamedTuple):
    label: str
    value: str = ""
    color: Rgba = GREY
    back: Rgba = CLEAR
    action: Callable[[Any], None] | None = None
    """What a click does. It is given the overlay."""
    cells: tuple[Cell, ...] = ()
    """They are shown in place of `value`."""


class View:
    """What is to be painted. The world holds it, so it does not refer to the world."""

    def __init__(self, world: World) -> None:
        self.panels: list[Rect] = []
        self.rows: list[tuple[Rect, Row]] = []
        self.frame_times: deque[float] = deque(maxlen=_FRAMES)
        self.selected: int | None = None
        self.shows_colliders = self.shows_navigation = False
        self._projector = Projector(world)

    def add_panel(self, x: float, headroom: float, height: float, rows: list[Row]) -> None:
        """Rows that the window has no room for go on in further columns, to the left."""
        top = 2 * MARGIN + headroom
        room = _rows_in_a_column(height - headroom)
        for start in range(0, len(rows), room):
            column = rows[start : start + room]
            self.panels.append(Rect(x, MARGIN, WIDTH, top + len(column) * _ROW))
            for index, row in enumerate(column):
                rect = Rect(x + MARGIN, top + index * _ROW, WIDTH - 2 * MARGIN, _ROW - 1)
                self.rows.append((rect, row))
            x -= WIDTH + MARGIN
            if x < WIDTH + 2 * MARGIN:
                break

    def paint(self, world: World, canvas: Canvas, alpha: float) -> None:
        if self.shows_colliders or self.shows_navigation or self.selected:
            self._paint_lines(world, canvas, alpha)
        for panel in self.panels:
            canvas.box(panel, _BACK, radius=4)
        self._paint_graph(canvas)
        for rect, (label, value, color, back, _, cells) in self.rows:
            if back is not CLEAR:
                canvas.box(rect, back)
            if cells:
                _paint_cells(canvas, rect, label, cells)
                continue
            value = _cut(value, max(_LETTERS - len(label), _LETTERS // 2))
            label = _cut(label, _LETTERS - len(value))
            canvas.text(Lettering(label, _TEXT, color, align=0), rect.x + 3, rect.y)
            canvas.text(Lettering(value, _TEXT, WHITE, align=1), rect.x, rect.y, rect.width - 3)

    def _paint_lines(self, world: World, canvas: Canvas, alpha: float) -> None:
        projector = self._projector
        projector.begin(world, canvas.size, canvas.ratio, alpha)
        if self.shows_colliders:
            for are_triggers, color in ((False, _GREEN), (True, GOLD)):
                self._paint_nearest(canvas, collider_lines(world, triggers=are_triggers), color)
        if self.shows_navigation and world.has_resource(NavMesh):
            self._paint_navigation(world, canvas)
        if self.selected and world.has(self.selected, Transform):
            matrix = projector.composer.matrix(world.storage.row(self.selected))[:3]
            for axis, color in enumerate(_AXES):
                line = np.array([[matrix[:, 3], matrix[:, 3] + matrix[:, axis]]])
                canvas.lines(projector.project(line), color, 2)

    def _paint_navigation(self, world: World, canvas: Canvas) -> None:
        from stepframe.systems.navigation.outlines import outlines_of  # It loads agents' kernels.

        for kind, lines in outlines_of(world)._asdict().items():
            self._paint_nearest(canvas, lines, *_NAVIGATION[kind])

    def _paint_nearest(self, canvas: Canvas, lines: Array, color: Rgba, width: float = 1) -> None:
        projector = self._projector
        canvas.lines(projector.project(projector.nearest(lines, _MOST_LINES)), color, width)

    def _paint_graph(self, canvas: Canvas) -> None:
        """A bar for each frame. The line is at 1/60 s, and the top at twice that."""
        left, bottom = 2 * MARGIN, 2 * MARGIN + GRAPH
        ends = np.full((len(self.frame_times), 2, 2), float(bottom))
        ends[:, :, 0] = left + 1 + 2 * np.arange(len(ends))[:, None]
        ends[:, 1, 1] -= np.minimum(np.array(self.frame_times) * 30, 1) * GRAPH
        canvas.lines(ends, _GREEN, 2)
        canvas.box(Rect(left, bottom - GRAPH / 2, 2 * _FRAMES, 1), GREY)


def room_for_rows(x: float, height: float) -> int:
    """How many rows `add_panel` shows from `x` leftwards, with no headroom."""
    columns = max(int((x - MARGIN) // (WIDTH + MARGIN)), 1)
    return columns * _rows_in_a_column(height)


def cell_rects(row: Rect, count: int) -> list[Rect]:
    width = 2 * _CELL if count == 1 else min(_CELL, _CELLS / count)
    left = row.x + row.width - count * width
    return [Rect(left + index * width + 2, row.y, width - 2, row.height) for index in range(count)]


def words(text: str, color: Rgba) -> list[Row]:
    """A message, in as many rows as it takes."""
    lines = textwrap.wrap(text, _LETTERS - 2, max_lines=12, placeholder="\u2026")
    return [Row(line, color=color) for line in lines]


def _rows_in_a_column(height: float) -> int:
    return max(int((height - 4 * MARGIN) // _ROW), 1)


def _paint_cells(canvas: Canvas, row: Rect, label: str, cells: tuple[Cell, ...]) -> None:
    rects = cell_rects(row, len(cells))
    letters = int((rects[0].x - row.x) / row.width * _LETTERS) + 2
    canvas.text(Lettering(_cut(label, letters), _TEXT, GREY, align=0), row.x + 3, row.y)
    for rect, cell in zip(rects, cells, strict=True):
        canvas.box(rect, BLUE if cell.is_current else _WELL, radius=2)
        lettering = Lettering(cell.text, _TEXT, WHITE, align=1)
        # A long number is set smaller, since one that was cut would read as another.
        if (width := lettering.extent()[0]) > rect.width - 4:
            lettering = lettering._replace(size=max(int(_TEXT * (rect.width - 4) / width), 4))
        top = rect.y + (_TEXT - lettering.size) / 2
        canvas.text(lettering, rect.x, top, rect.width - 2)


def _cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}\u2026"
