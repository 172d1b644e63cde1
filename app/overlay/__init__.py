"""The developer overlay. It spawns nothing, and changes a world only when it is told to."""

from stepframe.overlay.controls import Overlay

__all__ = ["Overlay"]
