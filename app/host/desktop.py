"""What moderngl-window leaves out or gets wrong: focus, screen scale, capture and gamepads.

There are three units. Pixels are drawn. Points are pixels divided by the screen's scale, and are
what a game sees. A library's own units are pixels on X11 and Windows, and points elsewhere.
"""

import sys
from typing import Any

from stepframe.engine.input.labels import CHARACTER_KEYS
from stepframe.engine.input.state import Input, interface_of
from stepframe.host.clipboards import GlfwClipboard, PygletClipboard
from stepframe.host.gamepads import Gamepads
from stepframe.host.keymap import key_names


class Desktop:
    """Feeds a world's input from any window, using only what moderngl-window offers."""

    def __init__(self, window: Any, input: Input) -> None:
        self._window, self._input = window, input
        self._focused = True
        self._captured = False
        self._points_per_unit = 1.0
        self._mouse_seen = False

    def pixels(self) -> tuple[int, int]:
        width, height = self._window.size if self._window.headless else self._window.buffer_size
        return width, height

    def poll(self, may_capture: bool) -> None:
        """Before each frame. A minimised window may have no pixels, and keeps its last size."""
        (width, height), (own_width, scale) = self.pixels(), self._measure()
        if width and height and own_width:
            self._input.window_size = max(round(width / scale), 1), max(round(height / scale), 1)
            self._points_per_unit = width / scale / own_width
        wanted = self._input.capture_mouse and self._focused and may_capture
        if wanted != self._captured:
            self._captured = wanted
            self._capture(wanted)

    def resize(self, points: tuple[int, int]) -> None:
        width, height = (max(round(side / self._points_per_unit), 1) for side in points)
        if not self._window.fullscreen and (width, height) != self._window.size:
            self._window.size = width, height

    def on_focus(self, focused: bool) -> None:
        """A key that is let go in another window would stay held."""
        self._focused = focused
        if not focused:
            self._input.release_all()

    def on_mouse(self, x: float, y: float, dx: float, dy: float) -> None:
        # The first movement is measured from the corner, where the mouse never was.
        self._move(x, y, dx * self._mouse_seen, dy * self._mouse_seen)
        self._mouse_seen = True

    def on_click(self, x: float, y: float) -> None:
        self._move(x, y, 0, 0)

    def on_scroll(self, dx: float, dy: float) -> None:
        self._input.scroll(dx, dy)

    def _move(self, x: float, y: float, dx: float, dy: float) -> None:
        scale = self._points_per_unit
        to = self._input.mouse_position if self._captured else (x * scale, y * scale)
        self._input.move_mouse(dx * scale, dy * scale, to=to)

    def _measure(self) -> tuple[int, float]:
        """The window's width in its library's units, and the pixels in a point."""
        width = self._window.size[0]
        return width, self.pixels()[0] / width if width else 1.0

    def _capture(self, captured: bool) -> None:
        self._window.mouse_exclusivity = captured


class PygletDesktop(Desktop):
    def __init__(self, window: Any, input: Input) -> None:
        super().__init__(window, input)
        interface_of(input).clipboard = PygletClipboard(window._window)
        window._window.push_handlers(
            on_activate=lambda: self.on_focus(True), on_deactivate=lambda: self.on_focus(False)
        )

    def _move(self, x: float, y: float, dx: float, dy: float) -> None:
        # On X11, pyglet and moderngl-window each flip y, and differ by a pixel.
        super()._move(x, y - (sys.platform == "linux"), dx, dy)

    def _measure(self) -> tuple[int, float]:
        return self._window.size[0], self._window._window.get_pixel_ratio()


class GlfwDesktop(Desktop):
    def __init__(self, window: Any, input: Input) -> None:
        import glfw

        super().__init__(window, input)
        self._glfw, self._handle = glfw, window._window
        self._pads = Gamepads(glfw, input)
        interface_of(input).clipboard = GlfwClipboard(glfw, self._handle)
        self._cursor: tuple[float, float] | None = None
        glfw.set_window_focus_callback(self._handle, lambda _, has: self.on_focus(bool(has)))
        glfw.set_cursor_enter_callback(self._handle, self._on_crossing)
        glfw.set_cursor_pos_callback(self._handle, self._on_cursor)  # Its own drops fractions.
        if glfw.raw_mouse_motion_supported():  # It applies only while the mouse is captured.
            glfw.set_input_mode(self._handle, glfw.RAW_MOUSE_MOTION, True)

    def pixels(self) -> tuple[int, int]:
        # Moving to a screen of another scale changes this with no resize event.
        width, height = self._glfw.get_framebuffer_size(self._handle)
        return width, height

    def poll(self, may_capture: bool) -> None:
        super().poll(may_capture)
        self._pads.poll(self._focused)

    def on_scroll(self, dx: float, dy: float) -> None:
        super().on_scroll(-dx, dy)  # glfw counts to the left.

    def _on_crossing(self, _: object, entered: int) -> None:
        """The way from where the pointer left to where it comes back is not a movement."""
        self._cursor = None

    def _on_cursor(self, _: object, x: float, y: float) -> None:
        last_x, last_y = self._cursor or (x, y)
        self._cursor = x, y
        self._move(x, y, x - last_x, y - last_y)

    def _measure(self) -> tuple[int, float]:
        glfw, handle = self._glfw, self._handle
        return glfw.get_window_size(handle)[0], glfw.get_window_content_scale(handle)[0] or 1.0

    def _capture(self, captured: bool) -> None:
        self._window.mouse_exclusivity = captured
        self._cursor = self._glfw.get_cursor_pos(self._handle)


def feed_labels(window: Any, input: Input) -> None:
    """Tell the input what the layout has on each key. Under pyglet, names follow it anyway."""
    if window.name != "glfw":
        return
    import glfw

    for code, key in key_names(window.name, window.keys).items():
        if key in CHARACTER_KEYS and (sign := (glfw.get_key_name(code, 0) or "").strip()):
            input._feed(("label", key, sign.upper() if len(sign.upper()) == len(sign) else sign))


def desktop_for(window: Any, input: Input) -> Desktop:
    return {"glfw": GlfwDesktop, "pyglet": PygletDesktop}.get(window.name, Desktop)(window, input)
