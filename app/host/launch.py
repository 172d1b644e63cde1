"""From flags to an open window, and back out however the game ends."""

import argparse
import ctypes
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import moderngl_window

from stepframe.display import has_display as has_display
from stepframe.engine.errors import BadTypeError, BadValueError, PlatformError
from stepframe.engine.gl.context import claim_driver, no_opengl
from stepframe.host.first_start import prepare_kernels
from stepframe.host.flags import parse_flags, reconcile
from stepframe.host.glfw_library import import_glfw
from stepframe.host.playable import Playable
from stepframe.host.window import LONGEST_SIDE, GameWindow, config_for
from stepframe.reporting import one_line_errors


def run(game: Playable, args: Sequence[str] | None) -> None:
    if isinstance(args, str):
        raise BadTypeError(f"run takes a list of flags, such as {args.split()}, not one string.")
    words = sys.argv[1:] if args is None else args
    with one_line_errors(in_full="--traceback" in words):
        flags = parse_flags(words, game)
    with one_line_errors(in_full=flags.traceback):
        config = config_for(game)
        config.argv = flags
        reconcile(flags)
        window = open_window(flags, game.title)
        try:
            if prepare_kernels(window):
                _loop(config(ctx=window.ctx, wnd=window))
        finally:
            close_window(window)


def open_window(flags: argparse.Namespace, title: str) -> Any:
    width, height = (side * flags.size_mult for side in flags.size or GameWindow.window_size)
    if not (1 <= width <= LONGEST_SIDE and 1 <= height <= LONGEST_SIDE):
        raise BadValueError(
            f"The window would be {width:g} x {height:g}. Give a --size such as 1280x720."
        )
    if flags.window != "headless" and not has_display():
        raise PlatformError(
            "There is no display to open a window on. To draw offscreen, add: "
            "--window headless --frames 60 --screenshot picture.png"
        )
    claim_driver()
    if flags.window == "glfw":
        import_glfw()
    try:
        window_class = moderngl_window.get_local_window_cls(flags.window)
    except ImportError as error:
        raise PlatformError(
            f"The {flags.window} window cannot be loaded ({error}). Install its library, or "
            "choose another with --window."
        ) from error
    with warnings.catch_warnings(record=True) as said:  # glfw gives its reasons as warnings.
        warnings.simplefilter("always")
        try:
            window = window_class(
                title=title, size=(int(width), int(height)),
                resizable=flags.resizable is not False, visible=not flags.hidden,
                vsync=flags.vsync is not False, cursor=flags.cursor is not False,
                aspect_ratio=None, samples=0, backend=flags.backend,
            )  # fmt: skip
            if flags.fullscreen:  # As an argument, it crashes the pyglet window.
                window.fullscreen = True
        except Exception as error:
            raise _explain(flags.window, said[0].message if said else error) from error
    moderngl_window.activate_context(window=window)
    return window


def close_window(window: Any) -> None:
    """The window goes first. On Windows, moderngl's release deletes even a window's context."""
    if window.name == "pyglet":
        _close_pyglet(window._window)
    if sys.platform == "win32" and window.name == "glfw":
        # glfw unloads this library, and under Wine its thread then crashes the process.
        with suppress(OSError):
            ctypes.WinDLL("xinput1_4")
    window.destroy()
    window.ctx.release()


def _close_pyglet(window: Any) -> None:
    """moderngl-window leaves this to the collector, which may run in another renderer's draw."""
    context = window.context
    window.close()
    if context is not None:
        # pyglet's finalisers would delete their GL names from whatever context is then current.
        # In a space of objects that no live context shares, they only take note.
        context.object_space = type(context.object_space)()


def _explain(window: str, cause: object) -> PlatformError:
    if window != "headless" and any(word in str(cause) for word in ("display", "connect")):
        return PlatformError(
            f"Cannot open a window ({cause}). Check DISPLAY, or use --window headless."
        )
    return no_opengl("draw offscreen" if window == "headless" else "open a window", cause)


def _loop(config: GameWindow) -> None:
    window = config.wnd
    window.config = config
    try:
        while not window.is_closing:
            window.use()
            window.render()
            if not window.is_closing:
                window.swap_buffers()
        config.on_close()
    finally:
        config.release()
