"""What a text field needs of input: keys and text in the order that they came, and a clipboard."""

from typing import Any, NamedTuple

COMMANDS = {"a": "select_all", "c": "copy", "v": "paste", "x": "cut"}
"""By the letter that is pressed with Ctrl."""
MOST_PASTED = 100_000
"""Characters. A recording holds each paste, and a clipboard may hold a whole book."""


class Stroke(NamedTuple):
    key: str
    """A key that went down, whatever the game's actions are called; a command; or "" for text."""
    text: str = ""
    """What was typed or pasted."""
    shift: bool = False
    ctrl: bool = False


def stroke_of(key: str, down: frozenset[tuple[str, int]]) -> Stroke:
    """`key` with the modifiers among `down`, which has each key with its pad."""
    held = {name.removeprefix("left_").removeprefix("right_") for name, _ in down}
    # Windows reports AltGr as Ctrl and Alt, and it types letters.
    return Stroke(key, "", "shift" in held, "ctrl" in held and "alt" not in held)


def strokes_from_plain(data: Any) -> tuple[Stroke, ...]:
    return tuple(
        Stroke(str(key), str(text), bool(shift), bool(ctrl)) for key, text, shift, ctrl in data
    )


class Clipboard:
    """A world's own, until a window puts the system's in its place. It is not simulation state."""

    def __init__(self) -> None:
        self._text = ""

    def read(self) -> str:
        return self._text

    def write(self, text: str) -> None:
        self._text = text

    def command_of(self, stroke: Stroke) -> str | None:
        """The one of `COMMANDS` that a key gives, if any."""
        return COMMANDS.get(stroke.key) if stroke.ctrl else None
