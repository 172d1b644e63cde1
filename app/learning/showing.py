"""Gymnasium's render modes: pictures as arrays, or in a window at the game's own pace."""

from time import perf_counter, sleep
from typing import Any

from stepframe.display import has_display
from stepframe.engine.arrays import Bytes
from stepframe.engine.world.world import World
from stepframe.systems.render.renderer import Renderer

MODES = "human", "rgb_array"
_MOST_LAG = 0.1
"""Seconds that a window makes up for by skipping pictures. Past that, it runs slow."""


def usable_modes() -> list[str]:
    """Gymnasium's checker tries every mode that is listed, also on a server with no screen."""
    return list(MODES) if has_display() else ["rgb_array"]


class Screen:
    """It starts OpenGL only for its first picture, so that workers can be forked until then."""

    def __init__(self, size: tuple[int, int], title: str) -> None:
        self._size, self._title = size, title
        self._renderer: Renderer | None = None
        self._window: Any = None
        self._due = self._drawn_at = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return Screen, (self._size, self._title)

    def picture(self, world: World) -> Bytes:
        """(height, width, 3)."""
        if self._renderer is None:
            self._renderer = Renderer.offscreen(self._size)
        self._renderer.draw(world, alpha=1)
        return self._renderer.read()[..., :3].copy()

    def show_step(self, world: World) -> None:
        """Wait until the step that has just run is due, and show it unless it is late."""
        self._due += world.time.dt
        now = perf_counter()
        if now <= self._due or now - self._drawn_at >= _MOST_LAG:
            sleep(max(self._due - now, 0))
            self.show(world)
            self._due = max(self._due, self._drawn_at - _MOST_LAG)

    def show(self, world: World) -> None:
        """Closing the window ends the program, which is most often a loop with no other end."""
        renderer = self._renderer or self._open_window()
        window = self._window
        if all(size := window.size if window.headless else window.buffer_size):
            renderer.size = size
            with renderer.ctx:
                window.use()
                window.fbo.viewport = window.fbo.scissor = 0, 0, *size
                renderer.draw(world, alpha=1)
                window.swap_buffers()
        self._drawn_at = perf_counter()
        if window.is_closing:
            self.close()
            raise SystemExit(0)

    def close(self) -> None:
        renderer, self._renderer = self._renderer, None
        window, self._window = self._window, None
        if renderer is not None:
            renderer.release()
        if window is not None:
            from stepframe.host.launch import close_window

            close_window(window)

    def _open_window(self) -> Renderer:
        from stepframe.host.flags import parse_flags
        from stepframe.host.launch import open_window

        flags = parse_flags(["--size", "{}x{}".format(*self._size), "--vsync", "false"])
        self._window = open_window(flags, self._title)
        self._renderer = Renderer(self._window.ctx)
        self._due = perf_counter()
        return self._renderer
