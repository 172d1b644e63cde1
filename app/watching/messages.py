"""A mistake in words, and those words over the picture."""

import linecache
import os
import sys
import traceback
from typing import NamedTuple

from stepframe.engine.errors import Error
from stepframe.engine.maths.color import Rgba, linear_rgba
from stepframe.engine.text.canvas import Canvas, Lettering, Rect
from stepframe.watching.program import is_the_games

_PLACES = 4
"""How many of the innermost calls are shown."""
_LETTERS = 600
# In points.
_MARGIN, _PADDING, _WIDEST, _TEXT = 12, 12, 900, 16

_WHITE, _GREY, _GOLD, _RED, _BACK, _VEIL = (
    linear_rgba(color, "color")
    for color in ("white", "#b0b8c4", "#ffd060", "#e5484d", "#0c1016fc", "#00000070")
)


class Mistake(NamedTuple):
    what: str
    places: list[tuple[str, str]]
    """In the game's own code, innermost first: the file and line, and the code there."""
    notes: list[str]

    def __str__(self) -> str:
        places = (f"  {place}: {code}" for place, code in self.places)
        return "\n".join([self.what, *places, *(f"  {note}" for note in self.notes)])


def mistake_from(error: BaseException) -> Mistake:
    linecache.checkcache()
    places = [
        (f"{_short(file)}, line {line}{_within(frame.f_code.co_qualname)}", _code_at(file, line))
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_the_games(frame.f_globals, file := frame.f_code.co_filename)
    ]
    what = _words(error)
    if isinstance(error, SyntaxError) and error.filename:
        what = f"{type(error).__name__}: {error.msg}"
        code = (error.text or _code_at(error.filename, error.lineno or 0)).strip()
        places.append((f"{_short(error.filename)}, line {error.lineno or 1}", code))
    notes = list(map(str, getattr(error, "__notes__", ())))
    return Mistake(what[:_LETTERS], places[::-1][:_PLACES], notes)


def _words(error: BaseException) -> str:
    said = " ".join(str(error).split()).replace(os.path.join(_folder(), ""), "")
    return said if isinstance(error, Error) else f"{type(error).__name__}: {said}".rstrip(": ")


def _folder() -> str:
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    return os.path.dirname(os.path.abspath(script)) if script else os.getcwd()


def _short(file: str) -> str:
    return os.path.abspath(file).removeprefix(os.path.join(_folder(), ""))


def _within(function: str) -> str:
    return "" if function == "<module>" else f", in {function.replace('.<locals>', '')}"


def _code_at(file: str, line: int) -> str:
    return linecache.getline(file, line).strip()[:_LETTERS]


def paint_mistake(canvas: Canvas, mistake: Mistake, tick: int) -> None:
    rows = [(mistake.what, _WHITE, 1.15)]
    for place, code in mistake.places:
        rows += [(place, _GOLD, 1), (f"      {code}", _GREY, 1)]
    rows += [(note, _GREY, 1) for note in mistake.notes]
    rows.append((f"Paused after tick {tick}. Save a fix to go on. F12 starts again.", _GREY, 0.9))
    canvas.box(Rect(0, 0, *canvas.size), _VEIL)
    _paint_panel(canvas, rows, _RED, at_top=True)


def paint_notices(canvas: Canvas, notices: list[str]) -> None:
    _paint_panel(canvas, [(each[:_LETTERS], _WHITE, 1) for each in notices], _GOLD, at_top=False)


def _paint_panel(
    canvas: Canvas, rows: list[tuple[str, Rgba, float]], edge: Rgba, *, at_top: bool
) -> None:
    """Each row is a text, its colour and a factor for its size. A small window gets small text."""
    width = max(min(canvas.size[0] - 2 * _MARGIN, _WIDEST), 3 * _PADDING)
    size = min(max(width / 36, 9), _TEXT)
    letterings = [
        Lettering(text, size * factor, color, wrap=width - 2 * _PADDING, align=0)
        for text, color, factor in rows
    ]
    heights = [each.extent()[1] + size / 4 for each in letterings]
    height = sum(heights) + 2 * _PADDING
    x, y = (canvas.size[0] - width) / 2, _MARGIN if at_top else canvas.size[1] - _MARGIN - height
    canvas.box(Rect(x, y, width, height), _BACK, radius=4, border=2, border_color=edge)
    y += _PADDING
    for lettering, step in zip(letterings, heights, strict=True):
        canvas.text(lettering, x + _PADDING, y)
        y += step
