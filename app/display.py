"""Whether a window can be opened. It loads no window library."""

import os
import sys


def has_display() -> bool:
    on_x = sys.platform not in ("win32", "darwin")
    return not on_x or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
