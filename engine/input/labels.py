"""The names to show for keys. A window replaces those that depend on the keyboard's layout."""

import string
from collections.abc import Mapping
from dataclasses import astuple

from stepframe.engine.input.keys import ARROWS, DPAD, LEFT_STICK, RIGHT_STICK, Axis2, Binding

_SIGNS = {
    "comma": ",",
    "period": ".",
    "slash": "/",
    "backslash": "\\",
    "semicolon": ";",
    "apostrophe": "'",
    "grave": "`",
    "minus": "-",
    "equal": "=",
    "left_bracket": "[",
    "right_bracket": "]",
}
CHARACTER_KEYS = (*string.ascii_lowercase, *string.digits, *_SIGNS)
"""Those whose labels depend on the layout."""

_LABELS: dict[Binding, str] = {
    **{f"mouse_{side}": f"{side.capitalize()} click" for side in ("left", "right", "middle")},
    **{f"pad_{way}": f"D-pad {way}" for way in ("left", "right", "down", "up")},
    **{f"{side}_{key}": f"{side} {key}".title() for side in ("left", "right")
       for key in ("shift", "ctrl", "alt")},
    **{f"pad_{letter}": f"Pad {letter.upper()}" for letter in "abxy"},
    "pad_left_thumb": "Left stick click",
    "pad_right_thumb": "Right stick click",
    ARROWS: "Arrows",
    DPAD: "D-pad",
    LEFT_STICK: "Left stick",
    RIGHT_STICK: "Right stick",
}  # fmt: skip


def label_of(binding: Binding, layout: Mapping[str, str]) -> str:
    """`layout` has the labels of the keys that differ from a US keyboard's."""
    if binding in _LABELS:
        return _LABELS[binding]
    if isinstance(binding, Axis2):
        left, right, down, up = (label_of(key, layout) for key in astuple(binding))
        ways = up, left, down, right
        return ("" if all(way.isalnum() and len(way) == 1 for way in ways) else " / ").join(ways)
    if not isinstance(binding, str):
        return "Mouse"
    words = binding.removeprefix("pad_").replace("_", " ").capitalize()
    return layout.get(binding) or _SIGNS.get(binding, words)
