"""`Renderer`: plans a world's frame and has the GL back end draw it."""

import gc
import math
import time
from typing import TYPE_CHECKING, NamedTuple, Self

from stepframe.engine import checks
from stepframe.engine.arrays import Bytes, Floats
from stepframe.engine.errors import BadTypeError, StateError, describe
from stepframe.engine.render.frame import Frame
from stepframe.engine.world.world import World
from stepframe.systems.render.planner import FramePlanner
from stepframe.systems.render.warming import Stage, Warming

if TYPE_CHECKING:
    from stepframe.engine.gl.backend import Context
    from stepframe.engine.gl.target import Target
    from stepframe.engine.gl.warming import Warmer

_WARMING_SECONDS = 0.004
"""In a frame. The piece of work that runs past this is the frame's last."""


class RenderStats(NamedTuple):
    """What the latest `draw` did. Times are seconds of CPU, without waiting for the GPU."""

    draw_calls: int = 0
    """Of scene geometry, without shadow maps and the HUD, as is `instances`."""
    instances: int = 0
    uploaded_bytes: int = 0
    gl_objects: int = 0
    """How many are alive."""
    lights_dropped: int = 0
    shadow_draw_calls: int = 0
    shadows_dropped: int = 0
    """Lights in view that shone without the shadows that they asked for."""
    plan_time: float = 0.0
    draw_time: float = 0.0
    triangles: int = 0
    """In the `instances`."""
    shadow_triangles: int = 0


class Renderer:
    """Draws into the viewport of the framebuffer that is in use in a moderngl context.

    As a context manager it releases its GL objects at the end. A draw leaves GL's state as it found
    it. A viewport that clears nothing draws over the framebuffer's picture, and shares its depth.
    """

    def __init__(self, ctx: "Context", *, samples: int = 0, motion_vectors: bool = False) -> None:
        from stepframe.engine.gl.backend import Backend, Context  # Importing stepframe loads no GL.

        if not isinstance(ctx, Context):
            raise BadTypeError(
                f"Renderer takes a moderngl context, not {describe(ctx)}. "
                "To draw with no window, use Renderer.offscreen((width, height))."
            )
        self.ctx = ctx
        self.stats = RenderStats()
        self._motion_vectors = checks.flag(motion_vectors, "motion_vectors")
        self._backend = Backend(ctx, checks.integer(samples, "samples", 0))
        self.planner = FramePlanner(
            alignment=self._backend.alignment,
            max_texture=self._backend.device.max_side,
            motion_vectors=motion_vectors,
        )
        self._size: tuple[int, int] | None = None
        self._warmer: Warmer | None = None

    @classmethod
    def offscreen(
        cls, size: tuple[int, int], *, samples: int = 0, motion_vectors: bool = False
    ) -> Self:
        """A renderer with a context and a target of its own. `size` is (width, height)."""
        from stepframe.engine.gl.context import Beside, offscreen_context, release_offscreen

        size = checks.size(size)
        with Beside():
            ctx = offscreen_context()
            try:
                renderer = cls(ctx, samples=samples, motion_vectors=motion_vectors)
            except BaseException:
                release_offscreen(ctx)
                raise
        renderer._size = size
        renderer._backend.role = "offscreen"
        return renderer

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in pixels. Until it is set, those of the context's viewport."""
        if self._size is not None:
            return self._size
        if self.ctx.fbo is None:
            raise StateError("The context has no framebuffer in use. Call use() on one first.")
        return self.ctx.fbo.viewport[2:]

    @size.setter
    def size(self, size: tuple[int, int]) -> None:
        self._size = checks.size(size)

    def draw(self, world: World, *, alpha: float | None = None) -> None:
        """Plan and draw a frame. `alpha` defaults to the clock's. With no pixels, do nothing."""
        # A frame's commands are thousands of tuples that die with it. A collection that met them
        # would count them as survivors, and soon walk the whole game: a hitch every few seconds.
        collecting = gc.isenabled()
        gc.disable()
        try:
            self._draw(world, alpha)
        finally:
            if collecting:
                gc.enable()

    def _draw(self, world: World, alpha: float | None) -> None:
        backend = self._backend
        draw_calls = instances = triangles = shadow_draw_calls = shadow_triangles = 0
        with backend.current():
            screen = None if backend.role == "offscreen" else self.ctx.fbo
            began = time.perf_counter()
            self.planner._held_shadows = backend.shadow_keys
            frame = self.planner.plan(world, self.size, alpha=alpha)
            planned = time.perf_counter()
            backend.device.uploaded_bytes = 0
            if all(frame.size):
                counts = backend.execute(frame, self._motion_vectors)
                draw_calls, instances, triangles, shadow_draw_calls, shadow_triangles = counts
                self._warm(world, frame)
                if screen is not None:
                    backend.present(screen)
        self.stats = RenderStats(  # By position, at half the cost.
            draw_calls,
            instances,
            backend.device.uploaded_bytes,
            len(backend.device.objects),
            frame.lights_dropped,
            shadow_draw_calls,
            frame.shadows_dropped,
            planned - began,
            time.perf_counter() - planned,
            triangles,
            shadow_triangles,
        )

    def _warm(self, world: World, frame: Frame) -> None:
        """Do a little of what `sf.warm` asked for, or in a world's first frame all of it."""
        warming = world.cached(Warming)
        is_first = not warming.is_drawn
        warming.is_drawn = True
        if not warming.requests:
            return
        if self._warmer is None:
            self._warmer = self._backend.new_warmer(self._motion_vectors)
        stage = Stage(world, frame, self.planner._canvas)
        warming.work(stage, self._warmer, math.inf if is_first else _WARMING_SECONDS)

    def read(self) -> Bytes:
        """The latest picture: (height, width, 4) sRGB bytes, top row first."""
        with self._backend.current():
            return self._target().read_color()

    def read_motion(self) -> Floats:
        """(height, width, 2): the pixels that each surface moved since the frame before.

        x is right and y is down.
        """
        with self._backend.current():
            if not self._target().has_motion:
                raise StateError("This Renderer keeps no motion. Make it with motion_vectors=True.")
            return self._target().read_motion()

    def release(self) -> None:
        """Release its GL objects, and its context if it made that. Harmless the second time."""
        self._backend.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _target(self) -> "Target":
        if self._backend.target is None:
            raise StateError("Nothing has been drawn yet. Call renderer.draw(world) first.")
        return self._backend.target
