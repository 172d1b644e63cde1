"""The `WindowConfig` that feeds a world its time and input, and draws it."""

import argparse
import logging
import math
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from moderngl_window.context.base import WindowConfig
from PIL import Image

from stepframe.engine.errors import BadValueError
from stepframe.host.keymap import MOUSE_BUTTONS, key_names
from stepframe.systems.renderer import Renderer

if TYPE_CHECKING:
    from stepframe.game import Game

HEADLESS_FRAME = 1 / 60


def _at_least(least: int) -> Any:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"give a whole number from {least} up, not {text!r}")
        return int(text)

    return whole_number


def _rate(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give steps a second, above 0, not {text!r}")


def _picture_path(text: str) -> Path:
    path = Path(text).expanduser().absolute()
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".webp", ".bmp"):
        raise argparse.ArgumentTypeError(f"end {text!r} in .png, .jpg, .webp or .bmp")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {path.parent}; make it first")
    return path


class GameWindow(WindowConfig):
    game: ClassVar["Game"]
    aspect_ratio = None  # type: ignore[assignment]  # The default would letterbox.
    clear_color = None  # type: ignore[assignment]  # The renderer covers every pixel.
    log_level = logging.WARNING
    resizable = True

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--frames", type=_at_least(1), metavar="N", help="Exit after N frames")
        add("--screenshot", type=_picture_path, metavar="FILE", help="Save the last frame")
        add("--seed", type=_at_least(0), default=0, help="The seed of world.rng")
        add("--hz", type=_rate, help="Steps a second, in place of the game's own rate")
        # Only the headless window reads the back end. Its default would open X display :0.
        parser.set_defaults(window="glfw", backend="egl" if sys.platform == "linux" else None)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        flags: Any = self.argv or argparse.Namespace(frames=None, screenshot=None, seed=0, hz=None)
        self._screenshot: Path | None = flags.screenshot
        self._frames_left: float = flags.frames or math.inf
        if self.wnd.headless and not flags.frames and flags.screenshot:
            self._frames_left = 1
        self._names = key_names(self.wnd.name, self.wnd.keys)
        self._then: float | None = None
        self._mouse_seen = False
        self.renderer = Renderer(self.ctx, samples=getattr(flags, "multisamples", self.wnd.samples))
        self.world = self.game.start(flags.seed, hz=flags.hz)
        self._watch_focus()

    def on_render(self, time: float, frame_time: float) -> None:
        self.world.input.window_size = self.wnd.size
        self.world.advance(self._frame_seconds())
        self.renderer.size = size = self._pixels()
        self.wnd.fbo.viewport = 0, 0, *size
        self.wnd.fbo.scissor = 0, 0, *size  # The screen's default is its size at the start.
        self.renderer.draw(self.world)
        self._frames_left -= 1
        if self._frames_left <= 0:
            self.wnd.is_closing = True
            self.save_screenshot()

    def _frame_seconds(self) -> float:
        """moderngl-window's timer is the wall clock, which can go backwards."""
        if self.wnd.headless:
            return HEADLESS_FRAME
        then, self._then = self._then, time.perf_counter()
        return 0.0 if then is None else self._then - then

    def _pixels(self) -> tuple[int, int]:
        if self.wnd.name != "glfw":
            return self.wnd.size if self.wnd.headless else self.wnd.buffer_size
        import glfw

        # Moving to a screen of another density changes this with no resize event.
        width, height = glfw.get_framebuffer_size(self.wnd._window)  # type: ignore[attr-defined]
        return width, height

    def save_screenshot(self) -> None:
        """Write the latest frame to the --screenshot file, once."""
        path, self._screenshot = self._screenshot, None
        if path is not None:
            try:
                Image.fromarray(self.renderer.read()[..., :3]).save(path)
            except OSError as error:
                raise BadValueError(
                    f"Cannot write {path} ({error}). Choose another file."
                ) from None
            print(f"Saved a picture to {path}")

    def _watch_focus(self) -> None:
        """moderngl-window has no callback for it. A key let go elsewhere would stay held."""
        native: Any = getattr(self.wnd, "_window", None)
        release_all = self.world.input.release_all
        if self.wnd.name == "glfw":
            import glfw

            glfw.set_window_focus_callback(native, lambda _, has: None if has else release_all())
        elif self.wnd.name == "pyglet":
            native.push_handlers(on_deactivate=release_all)

    def on_iconify(self, iconified: bool) -> None:
        if iconified:
            self.world.input.release_all()

    def on_key_event(self, key: Any, action: Any, modifiers: Any) -> None:
        if key in self._names and action == self.wnd.keys.ACTION_PRESS:
            self.world.input.press(self._names[key])
        elif key in self._names and action == self.wnd.keys.ACTION_RELEASE:
            self.world.input.release(self._names[key])

    def on_mouse_press_event(self, x: int, y: int, button: int) -> None:
        self.world.input.move_mouse(0, 0, to=(x, y))
        self.world.input.press(MOUSE_BUTTONS[button])

    def on_mouse_release_event(self, x: int, y: int, button: int) -> None:
        self.world.input.release(MOUSE_BUTTONS[button])

    def on_mouse_position_event(self, x: int, y: int, dx: int, dy: int) -> None:
        # The first event's movement is measured from the corner, where the mouse never was.
        self.world.input.move_mouse(dx * self._mouse_seen, dy * self._mouse_seen, to=(x, y))
        self._mouse_seen = True

    on_mouse_drag_event = on_mouse_position_event


def config_for(game: "Game") -> type[GameWindow]:
    return type("GameWindow", (GameWindow,), {"game": game, "title": game.title})
