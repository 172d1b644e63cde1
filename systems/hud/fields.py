"""Editing a text field, with the keyboard, the mouse or a gamepad."""

import string
from typing import NamedTuple

from stepframe.components.hud import TextField
from stepframe.engine.input.state import interface_of
from stepframe.engine.input.strokes import Stroke
from stepframe.engine.text.editing import Editor, Letter, letters_of, place_at, x_of
from stepframe.systems.hud.content import fonts_of, lettering, text_size
from stepframe.systems.hud.element import Element
from stepframe.systems.hud.hand import Hand

CARET_WIDTH = 2
REPEATED = frozenset({"left", "right", "backspace", "delete"})
PAD_KEYS = frozenset({"pad_x", "pad_y", "pad_left_bumper", "pad_right_bumper"})
_WHEEL = string.ascii_uppercase + string.ascii_lowercase + string.digits + " -."
"""The letters that a gamepad's bumpers go through."""


class Line(NamedTuple):
    """A field's text as it is shown."""

    editor: Editor
    letters: tuple[Letter, ...]
    size: float
    """Points to the em."""
    start: float
    """Of the text, from the left of the field's inner box."""


def line_of(element: Element, field: TextField) -> Line:
    """A text that is too long for the box is shifted as little as keeps the caret in view."""
    editor = Editor.of(field.text, field.caret, field.selection_anchor)
    letters, size = letters_of(field.text, fonts_of(element)), text_size(element)
    width = size * max((max(each.leading, each.trailing) for each in letters), default=0)
    room = element.inner().width - CARET_WIDTH
    if width <= room:
        is_reversed = bool(letters) and letters[0].leading > letters[0].trailing
        align = lettering(element).align
        return Line(
            editor, letters, size, (room - width) * (is_reversed if align is None else align)
        )
    caret = size * x_of(letters, editor.caret)
    shift = min(max(field._shift, caret - room, 0), caret, width - room)
    return Line(editor, letters, size, -shift)


def point_at(hand: Hand, element: Element, selects: bool) -> None:
    line = line_of(element, hand.widget(element))
    x = hand.pointer[0] - element.rect.x - element.inner().x - line.start
    _keep(hand, element, line.editor.to(place_at(line.letters, x / line.size), selects))


def strike(hand: Hand, element: Element, stroke: Stroke, player: int = 0) -> None:
    field = hand.widget(element)
    editor = Editor.of(field.text, field.caret, field.selection_anchor)
    start, stop = editor.selection
    if stroke.key in ("copy", "cut") and start < stop:
        interface_of(hand.keys).clipboard.write(editor.text[start:stop])
    after = _edited(editor, stroke, field.max_length)
    if after != editor and (after.text == editor.text or hand.can_hold(element, after.text)):
        _keep(hand, element, after, player)


def _edited(editor: Editor, stroke: Stroke, most: int) -> Editor:
    key, text, shift, ctrl = stroke
    match key:
        case "" | "paste" if text:
            return editor.insert(text, most)
        case "cut":
            return editor.insert("", most)
        case "select_all":
            return Editor(editor.text, len(editor.text), 0)
        case "left" | "right":
            return editor.arrow(-1 if key == "left" else 1, ctrl, shift)
        case "home" | "end":
            return editor.to(0 if key == "home" else len(editor.text), shift)
        case "backspace" | "delete" | "pad_x":
            return editor.erase(1 if key == "delete" else -1, ctrl)
        case "pad_y":
            return editor.insert(_WHEEL[0], most)
        case "pad_left_bumper" | "pad_right_bumper":
            start = editor.beside(-1, False)
            place = _WHEEL.find(editor.text[start : editor.caret] or "\n")
            turned = 0 if place < 0 else place + (-1 if key == "pad_left_bumper" else 1)
            return editor._replace(mark=start).insert(_WHEEL[turned % len(_WHEEL)], most)
    return editor


def _keep(hand: Hand, element: Element, editor: Editor, player: int = 0) -> None:
    field = hand.widget(element)
    field._shift = max(-line_of(element, field).start, 0)  # The game may have set the text.
    hand.change(element, editor.text, player)
    field.caret = None if editor.caret == len(editor.text) else editor.caret
    field.selection_anchor = None if editor.mark == editor.caret else editor.mark
    field._shift = max(-line_of(element, field).start, 0)
