"""The system's clipboard, and the keys that use it, under each window library."""

import sys
import warnings
from typing import Any

from stepframe.engine.input.strokes import COMMANDS, Clipboard, Stroke


def _encodable(text: str) -> str:
    """Both libraries refuse half of a surrogate pair."""
    return text.encode(errors="replace").decode()


class PygletClipboard(Clipboard):
    def __init__(self, window: Any) -> None:
        self._window = window

    def read(self) -> str:
        return str(self._window.get_clipboard_text())

    def write(self, text: str) -> None:
        self._window.set_clipboard_text(_encodable(text))


class GlfwClipboard(Clipboard):
    def __init__(self, glfw: Any, handle: Any) -> None:
        self._glfw, self._handle = glfw, handle

    def read(self) -> str:
        with warnings.catch_warnings(action="ignore"):  # glfw warns of one that holds no text.
            data: bytes | None = self._glfw.get_clipboard_string(None)
        return (data or b"").decode(errors="replace")

    def write(self, text: str) -> None:
        self._glfw.set_clipboard_string(None, _encodable(text))

    def command_of(self, stroke: Stroke) -> str | None:
        """By the letter on the key, though glfw names its place. A Mac's Command counts as Ctrl."""
        glfw = self._glfw
        supers = (glfw.KEY_LEFT_SUPER, glfw.KEY_RIGHT_SUPER) if sys.platform == "darwin" else ()
        if not (stroke.ctrl or any(glfw.get_key(self._handle, key) for key in supers)):
            return None
        code = getattr(glfw, f"KEY_{stroke.key.upper()}", None)
        letter = (code and glfw.get_key_name(code, 0)) or ""
        # A layout with no Latin letters, such as Russian, has its shortcuts in the US places.
        return COMMANDS.get(letter if letter.isascii() else stroke.key)
