"""Importing glfw quickly."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
            with _hidden("cffi"):  # pyGLFW takes 20 ms to set it up, for Vulkan's sake alone.
                import glfw  # noqa: F401
        except ImportError:
            pass  # It did not load. The window's own import will look further.
        finally:
            del os.environ[_CHOICE]


@contextmanager
def _hidden(module: str) -> Iterator[None]:
    """Meanwhile, importing it raises `ImportError`, unless it has been imported already."""
    if module in sys.modules:
        yield
        return
    sys.modules[module] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules[module]
