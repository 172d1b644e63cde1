"""The `WindowConfig` that feeds a world its time and input, and draws it."""

import argparse
import logging
import math
import sys
import unicodedata
from pathlib import Path
from time import perf_counter, sleep
from typing import TYPE_CHECKING, Any, ClassVar

from moderngl_window.context.base import WindowConfig
from PIL import Image

from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.input.keys import keys_of
from stepframe.engine.input.state import Quit
from stepframe.host.desktop import desktop_for
from stepframe.host.keymap import MOUSE_BUTTONS, key_names
from stepframe.systems.mixer import Mixer
from stepframe.systems.renderer import Renderer

if TYPE_CHECKING:
    from stepframe.game import Game

HEADLESS_FRAME = 1 / 60
_MINIMISED_FRAME = 1 / 30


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
        self._minimised = self._drawn = False
        self.world = self.game.start(flags.seed, hz=flags.hz)
        self.renderer = Renderer(self.ctx, samples=getattr(flags, "multisamples", self.wnd.samples))
        self.mixer = Mixer()
        self._desktop = desktop_for(self.wnd, self.world.input)
        self.wnd.exit_key = None  # Escape is the game's.
        if any("f11" in keys_of(bindings) for bindings in self.game.actions.values()):
            self.wnd.fullscreen_key = None
        if self.world.events(Quit):
            self._frames_left = 1

    def on_render(self, time: float, frame_time: float) -> None:
        try:
            self._run_frame()
        except (
            BaseException
        ):  # Under moderngl-window's own loop, nothing else would stop the sound.
            self.mixer.release()
            raise

    def _run_frame(self) -> None:
        self._desktop.poll()
        self.world.advance(self._frame_seconds())
        self._frames_left -= 1
        is_last = self._frames_left <= 0 or bool(self.world.events(Quit))
        if is_last or not self._minimised:
            self._draw()
        else:
            sleep(_MINIMISED_FRAME)  # No vsync holds the loop back now.
        if not self.wnd.headless:
            self.mixer.play(self.world)
        if self._then is None:  # The first frame compiles shaders, which is not play time.
            self._then = perf_counter()
        if is_last:
            self.wnd.is_closing = True
            self.on_close()

    def on_close(self) -> None:
        self.mixer.release()
        self._save_screenshot()

    def release(self) -> None:
        """Free what the game holds, while its GL context is still there."""
        self.mixer.release()
        self.renderer.release()

    def _frame_seconds(self) -> float:
        """moderngl-window's timer is the wall clock, which can go backwards."""
        if self.wnd.headless:
            return HEADLESS_FRAME
        if self._then is None:
            return 0.0
        then, self._then = self._then, perf_counter()
        return self._then - then

    def _draw(self) -> None:
        size = self._desktop.pixels()
        if all(size):
            self.renderer.size = size
            self.wnd.fbo.viewport = 0, 0, *size
            self.wnd.fbo.scissor = 0, 0, *size  # The screen's default is its size at the start.
            self.renderer.draw(self.world)
            self._drawn = True

    def _save_screenshot(self) -> None:
        """Write the latest frame to the --screenshot file, once."""
        path, self._screenshot = self._screenshot, None
        if path is None:
            return
        if not self._drawn:
            raise StateError(f"The window closed before it drew a frame, so there is no {path}.")
        try:
            Image.fromarray(self.renderer.read()[..., :3]).save(path)
        except OSError as error:
            raise BadValueError(f"Cannot write {path} ({error}). Choose another file.") from None
        print(f"Saved a picture to {path}")

    def on_iconify(self, iconified: bool) -> None:
        self._minimised = iconified
        if iconified:
            self.world.input.release_all()

    def on_key_event(self, key: Any, action: Any, modifiers: Any) -> None:
        if key in self._names and action == self.wnd.keys.ACTION_PRESS:
            self.world.input.press(self._names[key])
        elif key in self._names and action == self.wnd.keys.ACTION_RELEASE:
            self.world.input.release(self._names[key])

    def on_unicode_char_entered(self, char: str) -> None:
        # pyglet types "\r" for Enter, and glfw types no control characters.
        self.world.input.type_text("".join(c for c in char if unicodedata.category(c) != "Cc"))

    def on_mouse_press_event(self, x: int, y: int, button: int) -> None:
        self._desktop.on_click(x, y)
        self.world.input.press(MOUSE_BUTTONS[button])

    def on_mouse_release_event(self, x: int, y: int, button: int) -> None:
        self.world.input.release(MOUSE_BUTTONS[button])

    def on_mouse_position_event(self, x: int, y: int, dx: int, dy: int) -> None:
        self._desktop.on_mouse(x, y, dx, dy)

    on_mouse_drag_event = on_mouse_position_event

    def on_mouse_scroll_event(self, x_offset: float, y_offset: float) -> None:
        self._desktop.on_scroll(x_offset, y_offset)


def config_for(game: "Game") -> type[GameWindow]:
    return type("GameWindow", (GameWindow,), {"game": game, "title": game.title})
