"""Making an offscreen context beside a host's, and saying why when there can be no OpenGL."""

import os
import platform
import sys
from typing import Any

import moderngl

from stepframe.engine.errors import PlatformError, StateError
from stepframe.engine.gl import current, raw

_INSTALL = {
    "debian": "sudo apt-get install libegl1 libgl1 libgl1-mesa-dri",
    "fedora": "sudo dnf install mesa-libEGL mesa-libGL mesa-dri-drivers",
    "arch": "sudo pacman -S mesa libglvnd",
    "suse": "sudo zypper install Mesa-libEGL1 Mesa-libGL1 Mesa-dri",
    "alpine": "sudo apk add mesa-egl mesa-gl mesa-dri-gallium",
}
_driver_process: int | None = None
"""The id of the process in which the driver started, once it has."""
_offscreen_handles: dict[int, int] = {}
"""The platform's name for each context that `offscreen_context` made, by the context's id."""


def is_forked() -> bool:
    """Whether this process has a copy of another's driver, without that driver's threads."""
    return _driver_process not in (None, os.getpid())


def claim_driver() -> None:
    """Call before using OpenGL. After a fork, even a new context would wait for ever."""
    global _driver_process
    process = os.getpid()
    if _driver_process not in (None, process):
        raise StateError(
            "This process was forked from one that had started OpenGL, and a graphics driver does "
            'not survive a fork. Start it with multiprocessing.get_context("spawn"), or fork '
            "before the first Renderer is made."
        )
    _driver_process = process


def no_opengl(what: str, cause: object) -> PlatformError:
    """The error for a context that could not be made, with the command that should mend it."""
    fix = "Install your graphics card's current driver."
    if sys.platform == "linux":
        try:
            release = platform.freedesktop_os_release()
        except OSError:
            release = {}
        family = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}"
        known = (command for name, command in _INSTALL.items() if name in family)
        fix = f"Install a driver, such as Mesa: {next(known, _INSTALL['debian'])}"
    return PlatformError(f"Cannot {what} with OpenGL 3.3 ({' '.join(str(cause).split())}). {fix}")


def offscreen_context() -> moderngl.Context:
    """A context with no window. On Linux it is EGL's: the default would open X display :0."""
    settings: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
    claim_driver()
    try:
        ctx = moderngl.create_context(require=330, standalone=True, **settings)
    except Exception as error:  # glcontext raises the base class.
        raise no_opengl("draw offscreen", error) from error
    if made := current.binding():
        _offscreen_handles[id(ctx)] = made.context
    return ctx


def release_offscreen(ctx: moderngl.Context) -> None:
    _offscreen_handles.pop(id(ctx), None)
    ctx.release()


class Beside:
    """`with` it, an offscreen context may be made current. A host's is then current again.

    If the thread had no context, or had an offscreen one, the latest stays current.
    """

    def __enter__(self) -> None:
        found = current.binding()
        self._host = None if found and found.context in _offscreen_handles.values() else found
        if self._host is not None:
            self._default = raw.default_context()
            self._host.suspend()

    def __exit__(self, *_: object) -> None:
        if self._host is not None:
            self._host.resume()
            raw.set_default_context(self._default)


def is_software(ctx: moderngl.Context) -> bool:
    """Whether the CPU does the drawing, so that costly filtering should not be the default."""
    driver = raw.Raw(ctx).text(raw.RENDERER).lower()
    return any(name in driver for name in ("llvmpipe", "softpipe", "swrast"))
