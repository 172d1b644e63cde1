"""Draws a world's HUD over the finished picture."""

from typing import TYPE_CHECKING

from stepframe.engine.world.world import World

if TYPE_CHECKING:
    from stepframe.engine.gl.backend import Backend


class HudPainter:
    def __init__(self, backend: "Backend") -> None:
        self._backend = backend

    def draw(self, world: World, size: tuple[int, int], alpha: float | None) -> None:
        """Runs with the back end's context current, after the scene and before presenting."""
