"""Importing glfw quickly."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_CHOICE = "PYGLFW_LIBRARY"


def import_glfw() -> None:
    """Outside Windows, pyGLFW starts a Python for each copy of its library, to learn the version.

    It does not if it is told which to take. So it is told the one in its wheel, if that is there.
    """
    spec = find_spec("glfw")
    is_chosen = any(name.startswith(_CHOICE) for name in os.environ)
    if is_chosen or getattr(sys, "frozen", False) or not (spec and spec.origin):
        return
    system = "wayland" if os.environ.get("XDG_SESSION_TYPE") == "wayland" else "x11"
    copies = (
        Path(spec.origin).parent / name for name in (f"{system}/libglfw.so", "libglfw.3.dylib")
    )
    if found := next(filter(Path.exists, copies), None):
        os.environ[_CHOICE] = str(found)
        try:
            import glfw  # noqa: F401
        except ImportError:
            pass  # It did not load. The window's own import will look further.
        finally:
            del os.environ[_CHOICE]
