"""From a string to lines of placed glyphs. Lengths are in ems, so a result suits every size."""

import math
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from stepframe.engine.text.bidi import embedding_levels, visual_order
from stepframe.engine.text.font import Font, default_font

ICON = -1
"""In place of a glyph's number."""
_SPACES = " \u200b\u3000"
_BREAK_AFTER = _SPACES + "-\u2010\u2013\u2014"
# Chinese and Japanese break between any two characters, but for these.
_NEVER_FIRST = (
    ",.!?:;)]}\u3001\u3002\u3009\u300b\u300d\u300f\u3011\u30fc\uff01\uff09\uff0c\uff1a\uff1b\uff1f"
)
_NEVER_LAST = "([{\u3008\u300a\u300c\u300e\u3010\uff08"


class Glyph(NamedTuple):
    font: Font
    number: int
    x: float
    """From the left of its line."""
    y: float
    """Down from the baseline."""
    span: int = 0
    """0 in the text itself, and then from 1."""


class Stretch(NamedTuple):
    """What shaping must know of a span. An icon is one character, `icon_width` wide."""

    text: str
    fonts: tuple[Font, ...] = ()
    icon_width: float = 0


class Line(NamedTuple):
    glyphs: list[Glyph]
    """From left to right."""
    width: float
    right_to_left: bool


class Block(NamedTuple):
    lines: list[Line]
    width: float
    ascent: float
    """From the top of a line to its baseline."""
    line_height: float


class _Style(NamedTuple):
    """What all the characters of a run share."""

    level: int
    font: Font
    script: str
    span: int = 0
    icon_width: float = 0


@lru_cache(maxsize=4096)
def shape(
    text: str, fonts: tuple[Font, ...], width: float = math.inf, spans: tuple[Stretch, ...] = ()
) -> Block:
    """`text`, then `spans`, each character in the first of `fonts` or the default that has it."""
    fonts = (*fonts, default_font())
    stretches = [each._replace(text=_cleaned(each.text)) for each in (Stretch(text), *spans)]
    whole = "".join(each.text for each in stretches) + "\n"
    lines: list[Line] = []
    start = 0
    for paragraph, with_end in zip(whole.splitlines(), whole.splitlines(True), strict=True):
        base, levels = embedding_levels(paragraph)
        if spans:
            styles = _span_styles(stretches, start, levels, fonts)
        else:
            styles = _styles(paragraph, levels, fonts)
        lines += _lines(paragraph, styles, base, width)
        start += len(with_end)
    return Block(lines, max(line.width for line in lines), fonts[0]._ascent, fonts[0]._line)


def advances_of(text: str, fonts: tuple[Font, ...]) -> tuple[list[float], list[int]]:
    """For each character of one line: how far it moves the pen, and its level of embedding."""
    base, levels = embedding_levels(text)
    return _shape_line(text, _styles(text, levels, (*fonts, default_font())), base)[1], levels


def _cleaned(text: str) -> str:
    # A lone surrogate, as from a file name, has no UTF-8 form for HarfBuzz to read.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\t", "    ")


def _span_styles(
    stretches: list[Stretch], start: int, levels: list[int], fonts: tuple[Font, ...]
) -> list[_Style]:
    """For the paragraph that begins at `start` in the stretches' text, and has these levels."""
    styles: list[_Style] = []
    for span, stretch in enumerate(stretches):
        text = stretch.text[max(start, 0) :][: len(levels) - len(styles)]
        own_levels = levels[len(styles) : len(styles) + len(text)]
        own = _styles(text, own_levels, (*stretch.fonts, *fonts)) if text else []
        styles += (each._replace(span=span, icon_width=stretch.icon_width) for each in own)
        start -= len(stretch.text)
    return styles


def _lines(text: str, styles: list[_Style], base: int, width: float) -> Iterator[Line]:
    whole, advances = _shape_line(text, styles, base)
    if whole.width <= width + 1e-6:
        yield whole
        return
    start = 0
    while start < len(text):
        stop = _end_of_line(text, advances, start, width)
        kept = text[start:stop].rstrip(_SPACES)
        yield _shape_line(kept, styles[start : start + len(kept)], base)[0]
        start = stop


def _attaches(character: str) -> bool:
    """Whether it belongs with the character before: a mark, a joiner or a variation selector."""
    return unicodedata.category(character)[0] == "M" or character in "\u200c\u200d"


def _styles(text: str, levels: list[int], fonts: tuple[Font, ...]) -> list[_Style]:
    if text.isascii() and not any(levels) and (len(fonts) == 1 or fonts[0]._has(set(text))):
        return [_Style(0, fonts[0], "")] * len(text)
    starts = [at for at, character in enumerate(text) if not at or not _attaches(character)]
    styles: list[_Style] = []
    for start, stop in zip(starts, [*starts[1:], len(text)], strict=True):
        cluster = text[start:stop]
        script = styles[-1].script if styles else ""
        if cluster[0].isalpha():  # unicodedata has no scripts, but a letter's name begins with its.
            script = unicodedata.name(cluster[0], "").partition(" ")[0]
        styles += [_Style(levels[start], _font_for(cluster, fonts), script)] * len(cluster)
    return styles


def _font_for(cluster: str, fonts: tuple[Font, ...]) -> Font:
    """A letter and its marks come from one font. The last draws a box for what all lack."""
    spellings = cluster, unicodedata.normalize("NFC", cluster)
    whole = (font for font in fonts if any(map(font._has, spellings)))
    return next(whole, None) or next((font for font in fonts if font._has(cluster[0])), fonts[-1])


def _shape_line(text: str, styles: list[_Style], base: int) -> tuple[Line, list[float]]:
    """Also returns how far each character moves the pen."""
    import uharfbuzz

    runs = []
    start = 0
    for style, members in groupby(styles):
        runs.append((style, start, len(list(members))))
        start += runs[-1][2]
    glyphs = []
    advances = [0.0] * len(text)
    pen = 0.0
    codes = list(map(ord, text))
    for index in visual_order([style.level for style, _, _ in runs]):
        (level, font, _, span, icon_width), start, length = runs[index]
        if icon_width:
            glyphs.append(Glyph(font, ICON, pen, 0, span))
            advances[start] = icon_width
            pen += icon_width
            continue
        buffer = uharfbuzz.Buffer()
        em = font._units
        buffer.add_codepoints(codes, start, length)
        # The default language is the process's locale, which would make layout differ by machine.
        buffer.direction = "rtl" if level % 2 else "ltr"
        buffer.language = "und"
        buffer.guess_segment_properties()
        uharfbuzz.shape(font._shaper, buffer)
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            x, y = pen + place.x_offset / em, -place.y_offset / em
            glyphs.append(Glyph(font, info.codepoint, x, y, span))
            advances[info.cluster] += place.x_advance / em
            pen += place.x_advance / em
    return Line(glyphs, pen, bool(base)), advances


def _end_of_line(text: str, advances: list[float], start: int, width: float) -> int:
    """The last break that fits. A word wider than a whole line is cut."""
    used = 0.0
    best = start
    for at in range(start, len(text)):
        if at > start and _may_break(text[at - 1], text[at]):
            best = at
        used += advances[at]
        is_ink = text[at] not in _SPACES and (advances[at] or best == at)
        if used > width + 1e-6 and at > start and is_ink:
            return best if best > start else at
    return len(text)


def _may_break(before: str, after: str) -> bool:
    if after in _SPACES or after in _NEVER_FIRST or before in _NEVER_LAST:
        return False
    if before in _BREAK_AFTER:
        return not (before == "-" and after.isdigit())
    return "W" in map(unicodedata.east_asian_width, before + after) and not _attaches(after)
