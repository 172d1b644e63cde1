"""From each window library's key codes to our names."""

from typing import Any

from stepframe.engine.input.keys import KEYBOARD

MOUSE_BUTTONS = {1: "mouse_left", 2: "mouse_right", 3: "mouse_middle"}

# Keys for which moderngl-window has no constant, or under pyglet a wrong one (it takes the
# brackets for braces): glfw's code, then X's keysym, which pyglet uses.
_FURTHER = {
    "right_ctrl": (345, 0xFFE4),
    "left_alt": (342, 0xFFE9),
    "right_alt": (346, 0xFFEA),
    "apostrophe": (39, 39),
    "grave": (96, 96),
    "left_bracket": (91, 91),
    "right_bracket": (93, 93),
    "numpad_decimal": (330, 0xFFAE),
    "numpad_divide": (331, 0xFFAF),
    "numpad_multiply": (332, 0xFFAA),
    "numpad_subtract": (333, 0xFFAD),
    "numpad_add": (334, 0xFFAB),
    "numpad_enter": (335, 0xFF8D),
}
# Under X, pyglet reports the number pad by the keysyms that it has without Num Lock.
_UNLOCKED = 0xFF9E, 0xFF9C, 0xFF99, 0xFF9B, 0xFF96, 0xFF9D, 0xFF98, 0xFF95, 0xFF97, 0xFF9A, 0xFF9F
_PYGLET_ALIASES = {
    code: f"numpad_{name}" for code, name in zip(_UNLOCKED, [*range(10), "decimal"], strict=True)
}


def key_names(window_name: str, keys: Any) -> dict[Any, str]:
    """Our name for each code that a window reports. `keys` is moderngl-window's class of them."""
    names: dict[Any, str] = dict(_PYGLET_ALIASES) if window_name == "pyglet" else {}
    for name in KEYBOARD:
        code = getattr(keys, f"NUMBER_{name}" if name.isdigit() else name.upper(), "undefined")
        if name in _FURTHER and window_name in ("glfw", "pyglet"):
            code = _FURTHER[name][window_name == "pyglet"]
        names[name if code == "undefined" else code] = name
    return names
