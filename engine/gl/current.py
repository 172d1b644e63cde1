"""Which context is current, so that an offscreen renderer can leave a host's as it found it.

moderngl cannot tell, and on EGL it forgets the context that it replaces. So this asks the platform.
"""

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_void_p
from functools import cache
from typing import Any, NamedTuple

_EGL_DRAW, _EGL_READ = 0x3059, 0x305A


class Binding(NamedTuple):
    """A current context, and the call that makes it so again."""

    context: int
    make_current: Callable[..., Any]
    arguments: tuple[int | None, ...]
    """The last is the context."""
    is_glx: bool = False

    def suspend(self) -> None:
        """A thread cannot take an EGL context while it has one of GLX, or the other way round."""
        if self.is_glx:
            self.make_current(self.arguments[0], None, None, None)

    def resume(self) -> None:
        if self.is_glx and (ours := _egl()) is not None:
            ours.make_current(ours.arguments[0], None, None, None)
        self.make_current(*self.arguments)


def binding() -> Binding | None:
    """Of this thread."""
    if sys.platform == "win32":
        return _wgl()
    return _cgl() if sys.platform == "darwin" else _egl() or _glx()


def _egl() -> Binding | None:
    library = "libEGL.so.1"
    if not (context := _function(library, "eglGetCurrentContext", 0)()):
        return None
    surfaces = map(_function(library, "eglGetCurrentSurface", 1), (_EGL_DRAW, _EGL_READ))
    arguments = _function(library, "eglGetCurrentDisplay", 0)(), *surfaces, context
    return Binding(context, _function(library, "eglMakeCurrent", 4), arguments)


def _glx() -> Binding | None:
    library = "libGL.so.1"
    if not (context := _function(library, "glXGetCurrentContext", 0)()):
        return None
    names = "glXGetCurrentDisplay", "glXGetCurrentDrawable", "glXGetCurrentReadDrawable"
    arguments = *(_function(library, name, 0)() for name in names), context
    return Binding(context, _function(library, "glXMakeContextCurrent", 4), arguments, True)


def _wgl() -> Binding | None:
    library = "opengl32"
    if not (context := _function(library, "wglGetCurrentContext", 0)()):
        return None
    arguments = _function(library, "wglGetCurrentDC", 0)(), context
    return Binding(context, _function(library, "wglMakeCurrent", 2), arguments)


def _cgl() -> Binding | None:
    library = "/System/Library/Frameworks/OpenGL.framework/OpenGL"
    if not (context := _function(library, "CGLGetCurrentContext", 0)()):
        return None
    return Binding(context, _function(library, "CGLSetCurrentContext", 1), (context,))


@cache
def _function(library: str, name: str, parameters: int) -> Callable[..., Any]:
    """Its parameters and its result are handles. A library that is missing has no context."""
    try:
        return ctypes.CFUNCTYPE(c_void_p, *[c_void_p] * parameters)((name, ctypes.CDLL(library)))
    except (OSError, AttributeError):
        return lambda *_: None
