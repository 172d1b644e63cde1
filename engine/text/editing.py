"""One line of text with a caret, which stands only between graphemes: what a reader calls letters.

Places count characters. Lengths are in ems.
"""

import re
from bisect import bisect_left, bisect_right
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from stepframe.engine.text.bidi import embedding_levels, visual_order
from stepframe.engine.text.font import Font
from stepframe.engine.text.shaping import advances_of

_BREAKS = "[\x00-\x1f\x7f-\x9f\u2028\u2029]"
"""Control characters, and all else that would end a line."""
_SURROGATES = "[\ud800-\udfff]"


def on_one_line(text: str) -> str:
    """As it is shown, with as many characters."""
    return re.sub(_SURROGATES, "\ufffd", re.sub(_BREAKS, " ", text))


@lru_cache(maxsize=64)
def boundaries(text: str) -> tuple[int, ...]:
    """The places where a caret can stand, with both ends."""
    if text.isascii():
        return tuple(range(len(text) + 1))
    import regex

    return 0, *(each.end() for each in regex.finditer(r"\X", on_one_line(text)))


class Editor(NamedTuple):
    """The selection runs from `mark` to `caret`."""

    text: str
    caret: int
    mark: int

    @staticmethod
    def of(text: str, caret: int | None, mark: int | None) -> "Editor":
        """None is the end for the caret, and the caret for the mark. Both go on to a boundary."""
        places = boundaries(text)

        def place(at: int) -> int:
            return places[bisect_left(places, min(at, len(text)))]

        caret = len(text) if caret is None else place(caret)
        return Editor(text, caret, caret if mark is None else place(mark))

    @property
    def selection(self) -> tuple[int, int]:
        return min(self.caret, self.mark), max(self.caret, self.mark)

    def to(self, place: int, selects: bool) -> "Editor":
        return Editor(self.text, place, self.mark if selects else place)

    def beside(self, way: int, by_word: bool) -> int:
        """The place after the caret, or for a `way` of -1 before it."""
        places, text = boundaries(self.text), self.text
        at, has_met_a_word = places.index(self.caret), False
        while 0 <= at + way < len(places):
            is_in_word = text[places[min(at, at + way)]].isalnum()
            if has_met_a_word and not is_in_word:
                break
            has_met_a_word = is_in_word
            at += way
            if not by_word:
                break
        return places[at]

    def arrow(self, way: int, by_word: bool, selects: bool) -> "Editor":
        """`way` is 1 for right and -1 for left. In a right-to-left line, right goes back."""
        way *= -1 if embedding_levels(self.text)[0] else 1
        if self.caret != self.mark and not selects:
            return self.to(self.selection[way > 0], False)
        return self.to(self.beside(way, by_word), selects)

    def erase(self, way: int, by_word: bool) -> "Editor":
        """The selection, or if there is none what lies beside the caret."""
        chosen = self if self.caret != self.mark else self.to(self.beside(way, by_word), True)
        return chosen.insert("", len(self.text))

    def insert(self, text: str, most: int) -> "Editor":
        """In place of the selection, as much as keeps the line within `most` characters."""
        start, stop = self.selection
        room = max(most - len(self.text) + stop - start, 0)
        text = on_one_line(text.replace("\r\n", "\n")[: room + 1])
        places = boundaries(text)
        text = text[: places[bisect_right(places, room) - 1]]
        return Editor.of(self.text[:start] + text + self.text[stop:], start + len(text), None)


class Letter(NamedTuple):
    """A grapheme: its places in the text, and where a caret before it and after it is drawn."""

    start: int
    stop: int
    leading: float
    trailing: float


@lru_cache(maxsize=64)
def letters_of(text: str, fonts: tuple[Font, ...]) -> tuple[Letter, ...]:
    """In the order of the text, measured from the left of its line."""
    advances, levels = advances_of(on_one_line(text), fonts)
    spans = list(pairwise(boundaries(text)))
    widths = _shared_out([sum(advances[start:stop]) for start, stop in spans])
    letters, pen = {}, 0.0
    for index in visual_order([levels[start] for start, _ in spans]):
        start, stop = spans[index]
        sides = pen, pen + widths[index]
        letters[index] = Letter(start, stop, *(sides[::-1] if levels[start] % 2 else sides))
        pen += widths[index]
    return tuple(letters[index] for index in range(len(spans)))


def _shared_out(widths: list[float]) -> list[float]:
    """A ligature's whole width comes with its first letter, and each of its letters needs some."""
    firsts = [at for at, width in enumerate(widths) if width or not at]
    runs = pairwise([*firsts, len(widths)])
    return [widths[start] / (stop - start) for start, stop in runs for _ in range(start, stop)]


def x_of(letters: tuple[Letter, ...], place: int) -> float:
    """Where a caret is drawn: after the letter before it, since that is where typing goes on."""
    if not place:
        return letters[0].leading if letters else 0.0
    return letters[bisect_left(letters, place, key=lambda each: each.stop)].trailing


def place_at(letters: tuple[Letter, ...], x: float) -> int:
    """The place whose caret is drawn nearest."""
    carets = [(x_of(letters, 0), 0), *((each.trailing, each.stop) for each in letters)]
    return min(carets, key=lambda caret: abs(caret[0] - x))[1]


def covered(letters: tuple[Letter, ...], start: int, stop: int) -> list[tuple[float, float]]:
    """The left and right of each part of a selection. Mixed directions can split it."""
    chosen = (each for each in letters if start <= each.start < stop)
    parts: list[tuple[float, float]] = []
    for left, right in sorted(sorted((each.leading, each.trailing)) for each in chosen):
        if parts and left - parts[-1][1] < 1e-6:
            left = parts.pop()[0]
        parts.append((left, right))
    return parts
