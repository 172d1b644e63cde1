"""The `WindowConfig` that feeds a world its time and input, and draws it."""

import argparse
import logging
import sys
import unicodedata
from contextlib import ExitStack
from math import inf
from pathlib import Path
from time import sleep
from typing import Any, ClassVar

from moderngl_window.context.base import WindowConfig
from PIL import Image

from stepframe.engine.arrays import Bytes
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.gl.context import is_software
from stepframe.engine.replay.player import Player
from stepframe.engine.replay.recorder import Recorder
from stepframe.host.desktop import desktop_for
from stepframe.host.flags import add_flags, parse_flags, reconcile
from stepframe.host.hooks import feature_flags_given, launch_features
from stepframe.host.keymap import MOUSE_BUTTONS, key_names
from stepframe.host.playable import Playable
from stepframe.host.sessions import Live, Replay
from stepframe.host.user import User
from stepframe.host.video import Video
from stepframe.systems.audio.mixer import Mixer
from stepframe.systems.render.renderer import Renderer

LONGEST_SIDE = 16384
HEADLESS_FRAMES = 600
"""Where a headless run stops if nothing says when: it has no window to close."""
_MINIMISED_FRAME = 1 / 30


class GameWindow(WindowConfig):
    game: ClassVar[Playable]
    aspect_ratio = None  # type: ignore[assignment]  # The default would letterbox.
    clear_color = None  # type: ignore[assignment]  # The renderer covers every pixel.
    log_level = logging.WARNING
    resizable = True

    @classmethod
    def add_arguments(cls, parser: argparse.ArgumentParser) -> None:
        add_flags(parser, cls.game)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        flags, headless = self.argv or parse_flags([], self.game), self.wnd.headless
        reconcile(flags)
        self._screenshot: Path | None = flags.screenshot
        self._video = Video(flags.video) if flags.video else None
        self._frames, self._last_frame = 0, flags.frames or inf
        self._is_endless = headless and not (flags.frames or flags.replay)
        if self._is_endless and flags.screenshot and not (flags.video or flags.record):
            self._last_frame = 1
        self._names = key_names(self.wnd.name, self.wnd.keys)
        self._minimised = self._drawn = False
        self._replayed_size = self.wnd.size
        self._user = User(self.game, self.wnd, flags)
        self.world = world = self._user.start_world()
        samples = getattr(flags, "multisamples", self.wnd.samples)
        if samples is None:
            samples = 0 if is_software(self.ctx) else min(4, self.ctx.max_samples)
        self.renderer = Renderer(self.ctx, samples=samples)
        self.renderer._backend.role = "window"
        self.mixer = Mixer()
        with ExitStack() as launched:
            launched.enter_context(self._user.attending(world, self._picture_of_the_world))
            watched = self._begin_watching(flags, until=launched) if flags.sf_watch else None
            launch_features(world, flags, until=launched)
            self._session = watched or self._open_session(flags)
            self._input = self._session.input
            self._desktop = desktop_for(self.wnd, self._input)
            self._launched = launched.pop_all()
        self.wnd.exit_key = None  # Escape is the game's.

    def on_render(self, time: float, frame_time: float) -> None:
        try:
            self._run_frame()
        except BaseException:  # Under moderngl-window's own loop, nothing else would.
            self._stop(normally=False)
            raise

    def on_close(self) -> None:
        self._stop(normally=True)
        self._save_screenshot()

    def release(self) -> None:
        """Free what the game holds, while its GL context is still there."""
        try:
            self._stop(normally=False)
        finally:
            self.renderer.release()

    def _begin_watching(self, flags: argparse.Namespace, until: ExitStack) -> Live:
        """Before the features are launched, since it notes the world as `setup` left it."""
        from stepframe.host.watched import Watched

        watched = Watched(self.game, self.world, self.wnd.headless, flags)
        until.callback(watched.close, normally=False)
        return watched

    def _open_session(self, flags: argparse.Namespace) -> Live | Replay:
        world, headless, given = self.world, self.wnd.headless, feature_flags_given(flags)
        if flags.recording:
            player = Player(flags.recording, world, given)
            return Replay(player, headless, drawn=bool(flags.screenshot))
        recorder = None
        if flags.record:
            recorder = Recorder(world, flags.record, self.game.title, given, live=not headless)
        live = Live(world, headless, recorder)
        if flags.sf_host is not None or flags.sf_join is not None:
            live.go_online(flags)
        return live

    def _run_frame(self) -> None:
        session, video, is_first = self._session, self._video, not self._frames
        self._user.poll(self.world)
        self._desktop.poll(may_capture=session.may_capture)
        while True:  # A replay may run several frames for each one that it draws.
            is_last = self._advance()
            is_filmed = video is not None and video.wants_picture
            if session.keep_pace() or is_last or is_filmed:
                break
        if isinstance(session, Replay):
            self._follow_recorded_size()
        if self._minimised and not (is_last or is_filmed):
            sleep(_MINIMISED_FRAME)  # No vsync holds the loop back now.
        else:
            self._draw()
        if video is not None and is_filmed and self._drawn:
            video.add(self.renderer.read())
        if is_first:
            session.start_clock()
        if is_last:
            self.wnd.is_closing = True
            self.on_close()

    def _advance(self) -> bool:
        """Run one frame of the world, and return whether it was the last."""
        self._session.advance()
        self._frames += 1
        if self._video is not None:
            self._video.pass_time(self.world.time.frame_dt)
        if not self.wnd.headless:
            self.mixer.play(self.world)
        if self._session.is_over or self._frames >= self._last_frame:
            return True
        if self._is_endless and self._frames >= HEADLESS_FRAMES and self.world.online is None:
            said = f"A headless run stops after {HEADLESS_FRAMES} frames. For more, give --frames."
            print(f"stepframe: {said}", file=sys.stderr)
            return True
        return False

    def _follow_recorded_size(self) -> None:
        size = self.world.input.window_size
        if size != self._replayed_size and all(0 < side <= LONGEST_SIDE for side in size):
            self._replayed_size = size
            self._desktop.resize(size)

    def _draw(self) -> None:
        size = self._desktop.pixels()
        if all(size):
            self.renderer.size = size
            self.wnd.use()
            self.wnd.fbo.viewport = 0, 0, *size
            self.wnd.fbo.scissor = 0, 0, *size  # The screen's default is its size at the start.
            self._session.draw(self.renderer)
            self._drawn = True

    def _picture_of_the_world(self) -> Bytes | None:
        """For a save slot. The frame's own picture is drawn over it before it could be shown."""
        if not all(size := self._desktop.pixels()):
            return None
        self.renderer.size = size
        self.wnd.use()
        with self.renderer.planner._without_hud():
            self.renderer.draw(self.world, alpha=1)
        return self.renderer.read()

    def _stop(self, *, normally: bool) -> None:
        """Each of these is harmless the second time, and none waits on another's success."""
        with ExitStack() as stack:
            stack.callback(self._launched.close)
            if self._video is not None:
                stack.callback(self._video.close)
            stack.callback(self._session.close, normally=normally)
            self.mixer.release()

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
            self._input.release_all()

    def on_key_event(self, key: Any, action: Any, modifiers: Any) -> None:
        if key in self._names and action == self.wnd.keys.ACTION_PRESS:
            overlay = self._session.overlay
            if not (overlay and overlay.take_key(self._names[key])):
                self._input.press(self._names[key])
        elif key in self._names and action == self.wnd.keys.ACTION_RELEASE:
            self._input.release(self._names[key])

    def on_unicode_char_entered(self, char: str) -> None:
        # pyglet types "\r" for Enter, and glfw types no control characters.
        text = "".join(c for c in char if unicodedata.category(c) != "Cc")
        if not (self._session.overlay and self._session.overlay.take_text(text)):
            self._input.type_text(text)

    def on_mouse_press_event(self, x: int, y: int, button: int) -> None:
        self._desktop.on_click(x, y)
        name, overlay = MOUSE_BUTTONS[button], self._session.overlay
        if not (
            name == "mouse_left" and overlay and overlay.take_click(self._input.mouse_position)
        ):
            self._input.press(name)

    def on_mouse_release_event(self, x: int, y: int, button: int) -> None:
        self._input.release(MOUSE_BUTTONS[button])

    def on_mouse_position_event(self, x: int, y: int, dx: int, dy: int) -> None:
        self._desktop.on_mouse(x, y, dx, dy)

    on_mouse_drag_event = on_mouse_position_event

    def on_mouse_scroll_event(self, x_offset: float, y_offset: float) -> None:
        if not (self._session.overlay and self._session.overlay.take_scroll(y_offset)):
            self._desktop.on_scroll(x_offset, y_offset)


def config_for(game: Playable) -> type[GameWindow]:
    return type("GameWindow", (GameWindow,), {"game": game, "title": game.title})
