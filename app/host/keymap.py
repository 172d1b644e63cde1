"""From each window library's key codes to our names."""

from typing import Any

from stepframe.engine.input.keys import KEYBOARD

MOUSE_BUTTONS = {1: "mouse_left", 2: "mouse_right", 3: "mouse_middle"}

# Keys that moderngl-window has no constant for: glfw's code, then X's keysym, which pyglet uses.
_FURTHER = {
    "left_ctrl": (341, 0xFFE3),
    "right_ctrl": (345, 0xFFE4),
    "left_alt": (342, 0xFFE9),
    "right_alt": (346, 0xFFEA),
    "apostrophe": (39, 39),
    "grave": (96, 96),
}


def key_names(window_name: str, keys: Any) -> dict[Any, str]:
    """Our name for each code that a window reports. `keys` is moderngl-window's class of them."""
    names = {}
    for name in KEYBOARD:
        code = getattr(keys, f"NUMBER_{name}" if name.isdigit() else name.upper(), "undefined")
        if name in _FURTHER and window_name in ("glfw", "pyglet"):
            code = _FURTHER[name][window_name == "pyglet"]
        names[name if code == "undefined" else code] = name
    return names
