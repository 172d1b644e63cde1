"""`Canvas`: boxes, images, text and lines, gathered into a sketch.

Callers give points from the top left of whatever the sketch will be placed at.
`engine/kernels/sketches.py` describes its rows.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Floats
from stepframe.engine.assets.texture import Texture
from stepframe.engine.kernels import sketches
from stepframe.engine.kernels.boxes import FAR
from stepframe.engine.kernels.sketches import BOX, FIRST_IMAGE, GLYPH, LINE, QUAD_FLOATS
from stepframe.engine.maths.color import Rgba
from stepframe.engine.text.atlas import PHASES, Atlas
from stepframe.engine.text.font import Font
from stepframe.engine.text.shaping import ICON, Block, Glyph, Stretch, shape

Four = tuple[float, float, float, float]

CLEAR: Rgba = (0.0, 0.0, 0.0, 0.0)
WHITE: Rgba = (1.0, 1.0, 1.0, 1.0)
# In pixels to the em. Larger glyphs are enlarged from this; those above _SMALL sit on whole pixels.
_LARGEST, _SMALL = 512, 40
_ICON_RISE = 0.83
"""In ems, from the baseline to the top of an icon. Its middle is then that of a capital letter."""
_NOTHING = 0, 0, 0, 0
_UNCLIPPED = -FAR, -FAR, FAR, FAR
_REST_OF_HEADER = (0,) * (QUAD_FLOATS - sketches.WRITTEN)


class Rect(NamedTuple):
    """An area in window points, from the top left."""

    x: float
    y: float
    width: float
    height: float

    @property
    def center(self) -> tuple[float, float]:
        """Its middle."""
        return self.x + self.width / 2, self.y + self.height / 2

    def contains(self, point: tuple[float, float]) -> bool:
        """The left and top edges are inside, and the other two are not."""
        return 0 <= point[0] - self.x < self.width and 0 <= point[1] - self.y < self.height


class Accent(NamedTuple):
    """A span of a `Lettering`: what is shaped, and how that is drawn."""

    stretch: Stretch
    color: Rgba | None = None
    icon: Texture | None = None
    region: Four = _NOTHING


class Lettering(NamedTuple):
    """A string and all that decides its look. Lengths are in points."""

    text: str
    size: float
    color: Rgba
    fonts: tuple[Font, ...] = ()
    wrap: float = math.inf
    align: float | None = None
    """From 0 for left to 1 for right. None is the side that each line starts from."""
    spacing: float = 1
    outline: float = 0
    outline_color: Rgba = CLEAR
    shadow: tuple[float, float] | None = None
    shadow_color: Rgba = CLEAR
    spans: tuple[Accent, ...] = ()

    def shaped(self) -> Block:
        spans = tuple(each.stretch for each in self.spans) if self.spans else ()
        return shape(self.text, self.fonts, max(self.wrap, 0) / self.size, spans)

    def extent(self) -> tuple[float, float]:
        block = self.shaped()
        lines = 1 + (len(block.lines) - 1) * self.spacing
        return block.width * self.size, lines * block.line_height * self.size


class Sketch(NamedTuple):
    rows: Floats
    images: list[tuple[int, Texture]]
    """The row of each header whose piece shows a texture, which has yet to be given a number."""


class Canvas:
    """Later shapes cover earlier ones. `size` is in points, and `ratio` is pixels to a point."""

    def __init__(self, atlas: Atlas) -> None:
        self.atlas = atlas
        self.size: tuple[float, float] = (0, 0)
        self.ratio = 1.0
        self._parts: list[Floats] = []
        self._floats: list[float] = []
        """Rows that follow `_parts`. A small array costs more to make than to fill."""
        self._length = 0
        self._images: list[tuple[int, Texture]] = []
        self._glyphs = lru_cache(maxsize=512)(self._place_glyphs)

    def begin(self, size: tuple[float, float], ratio: float) -> None:
        self.size = size
        self.ratio = ratio
        self._parts, self._floats, self._images = [], [], []
        self._length = 0

    def take(self) -> Sketch:
        """What has been drawn since `begin` or the previous call."""
        self._flush()
        parts, images = self._parts, self._images
        self.begin(self.size, self.ratio)
        return Sketch(parts[0] if len(parts) == 1 else np.concatenate(parts), images)

    def forget_glyphs(self) -> None:
        """For when the atlas has started afresh."""
        self._glyphs.cache_clear()

    def box(
        self,
        rect: Rect,
        color: Rgba,
        *,
        radius: float = 0,
        border: float = 0,
        border_color: Rgba = CLEAR,
        part: Rect | None = None,
    ) -> None:
        """A rectangle with round corners, or only what lies of it in `part`."""
        ratio = self.ratio
        style = BOX, radius * ratio, max(round(border * ratio), 1) if border else 0, 0
        self._header(_edges(rect), part, 1)
        self._floats += (*_NOTHING, *_NOTHING, *color, *border_color, *style)

    def image(self, rect: Rect, texture: Texture, region: Rect, color: Rgba) -> None:
        """`region` of a texture, in its pixels."""
        self._image(_edges(rect), _NOTHING, texture, _edges(region), color)

    def nine_slice(
        self, rect: Rect, texture: Texture, region: Rect, edges: Four, scale: float, color: Rgba
    ) -> None:
        """`edges` are in the texture's pixels. A box too small for them has smaller corners."""
        left, top, right, bottom = edges
        scale = min(
            scale, rect.width / (left + right or 1e-9), rect.height / (top + bottom or 1e-9)
        )
        xs, ys = _cuts(rect, edges, scale)
        us, vs = _cuts(region, edges, 1)
        for row in range(3):
            for column in range(3):
                place = xs[column], ys[row], xs[column + 1], ys[row + 1]
                source = us[column], vs[row], us[column + 1], vs[row + 1]
                self._image(place, _NOTHING, texture, source, color)

    def lines(self, ends: Array, color: Rgba, width: float = 1) -> None:
        """`ends` is (n, 2, 2). Nothing clips them."""
        quads = np.zeros((len(ends), QUAD_FLOATS), np.float32)
        quads[:, :4] = ends.reshape(-1, 4) * self.ratio
        quads[:, sketches.COLOR : sketches.COLOR + 4] = color
        quads[:, sketches.KIND] = LINE
        quads[:, sketches.RADIUS] = width * self.ratio / 2
        self._header(_NOTHING, None, len(quads))
        self._flush()
        self._parts.append(quads)

    def text(
        self, lettering: Lettering, x: float, y: float, width: float = 0, part: Rect | None = None
    ) -> None:
        """Lines that are aligned between `x` and `x + width`, with their top at `y`."""
        pages, icons = self._glyphs(lettering, width, self.ratio)
        for page, quads in pages:
            self._header((x, y, x, y), part, len(quads), -1 - page)
            self._flush()
            self._parts.append(quads)
        for span, corners in icons:
            _, color, texture, region = lettering.spans[span]
            assert texture is not None
            tint = _faded(color or WHITE, lettering.color)
            self._image((x, y, x, y), corners, texture, _edges(region), tint)

    def _header(self, edges: Four, part: Rect | None, count: int, picture: int = 0) -> None:
        clip = _UNCLIPPED if part is None else _edges(part)
        self._floats += (*edges, *clip, count, picture, *_REST_OF_HEADER)
        self._length += 1 + count

    def _image(
        self, edges: Four, corners: Four, texture: Texture, source: Four, tint: Rgba
    ) -> None:
        self._images.append((self._length, texture))
        self._header(edges, None, 1)
        self._floats += (*corners, *source, *tint, *source, FIRST_IMAGE, 0, 0, 0)

    def _flush(self) -> None:
        if self._floats or not self._parts:
            self._parts.append(np.array(self._floats, np.float32).reshape(-1, QUAD_FLOATS))
            self._floats = []

    def _place_glyphs(
        self, style: Lettering, width: float, ratio: float
    ) -> tuple[list[tuple[int, Floats]], list[tuple[int, Four]]]:
        """Quads by page, and the span and corners of each icon.

        All outlines come before any fill, so that none covers a neighbour.
        """
        outline, spans = min(style.outline, style.size) * ratio, style.spans
        fills = [_faded(each.color, style.color) if each.color else style.color for each in spans]
        edges = [_faded(style.outline_color, style.color)] * (len(spans) + 1)
        layers = [(outline, edges)] * bool(outline) + [(0, [style.color, *fills])]
        passes = [(widen, colors, (0, 0)) for widen, colors in layers]
        if style.shadow:
            shades = [_faded(style.shadow_color, style.color)] * len(edges)
            shift = _whole(style.shadow[0] * ratio), _whole(style.shadow[1] * ratio)
            passes[:0] = [(widen, shades, shift) for widen, _ in layers]
        em = style.size * ratio
        lines = _lines(style, width * ratio, em)
        pages = [
            (page, np.array(floats, np.float32).reshape(-1, QUAD_FLOATS))
            for widen, colors, shift in passes
            for page, floats in self._quads(lines, em, widen, colors, shift).items()
        ]
        return pages, _icons(style, lines, em) if spans else []

    def _quads(
        self, lines: "_Lines", em: float, outline: float, colors: list[Rgba], shift: tuple[int, int]
    ) -> dict[int, list[float]]:
        """By page, end to end. `colors` are by span."""
        slot_of = self.atlas.slot
        # Sizes are rounded, so that text which grows smoothly does not flood the atlas.
        size = min(max(round(em * 4) / 4, 1), _LARGEST)
        zoom = max(em / _LARGEST, 1)
        phases = PHASES if size <= _SMALL else 1
        outline = round(outline / zoom * 4) / 4
        rests = [(*color, *CLEAR, GLYPH, 0, 0, 0) for color in colors]
        quads: dict[int, list[float]] = {}
        for glyphs, start, baseline in lines:
            for font, number, x, y, span in glyphs:
                pen, phase = divmod(round((start + x * em) * phases), phases)
                if number != ICON and (slot := slot_of(font, number, size, outline, phase)):
                    page, u, v, across, down, left, top = slot
                    x = shift[0] + pen + left * zoom
                    y = shift[1] + baseline + round(y * em) + top * zoom
                    floats = quads.setdefault(page, [])
                    floats += x, y, x + across * zoom, y + down * zoom, u, v, u + across, v + down
                    floats += rests[span]
        return quads


_Lines = list[tuple[list[Glyph], float, int]]
"""For each line: its glyphs, and in pixels where it starts and its baseline."""


def _lines(style: Lettering, width: float, em: float) -> _Lines:
    block, lines = style.shaped(), []
    for index, line in enumerate(block.lines):
        align = line.right_to_left if style.align is None else style.align
        baseline = _whole((block.ascent + index * block.line_height * style.spacing) * em)
        lines.append((line.glyphs, (width - line.width * em) * align, baseline))
    return lines


def _icons(style: Lettering, lines: _Lines, em: float) -> list[tuple[int, Four]]:
    icons: list[tuple[int, Four]] = []
    for glyphs, start, baseline in lines:
        for glyph in glyphs:
            if glyph.number == ICON:
                across = _whole(style.spans[glyph.span - 1].stretch.icon_width * em)
                x, y = _whole(start + glyph.x * em), baseline - _whole(_ICON_RISE * em)
                icons.append((glyph.span - 1, (x, y, x + across, y + _whole(em))))
    return icons


def _faded(color: Rgba, by: Rgba) -> Rgba:
    """Fading a text's colour fades its spans, its outline and its shadow with it."""
    return color[0], color[1], color[2], color[3] * by[3]


def _edges(rect: Four) -> Four:
    x, y, width, height = rect
    return x, y, x + width, y + height


def _cuts(rect: Rect, edges: Four, scale: float) -> tuple[Four, Four]:
    """Where the three columns and the three rows of a nine-slice begin and end."""
    x, y, end_x, end_y = _edges(rect)
    left, top, right, bottom = (edge * scale for edge in edges)
    return (x, x + left, end_x - right, end_x), (y, y + top, end_y - bottom, end_y)


def _whole(pixels: float) -> int:
    return math.floor(pixels + 0.5)
