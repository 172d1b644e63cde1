"""The way in to OpenGL: it makes a context current, executes a frame and presents the picture."""

import moderngl

from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.gl import raw
from stepframe.engine.gl.context import claim_driver, is_forked
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.programs import Unit
from stepframe.engine.gl.resources import Resources
from stepframe.engine.gl.run import Run
from stepframe.engine.gl.target import COLOR, Target, format_for
from stepframe.engine.gl.warming import Warmer
from stepframe.engine.render.frame import NO_SHADOW_KEYS, Frame

Context = moderngl.Context


class Backend:
    def __init__(self, ctx: moderngl.Context, samples: int) -> None:
        claim_driver()
        raw.make_current(ctx)
        if samples > ctx.max_samples:
            raise BadValueError(
                f"samples is {samples}, but this driver has {ctx.max_samples} at most."
            )
        self.ctx = ctx
        self._switch = raw.unwrapped(ctx)
        self._samples = samples if samples > 1 else 0
        self.device = Device(ctx)
        self.alignment = self.device.gl.integer(raw.UNIFORM_BUFFER_OFFSET_ALIGNMENT)
        self._resources = Resources(self.device)
        self._outer: list[moderngl.Framebuffer | None] = []
        self._released = False
        self.shadow_keys = NO_SHADOW_KEYS
        """Of the shadow maps that it holds, which the next frame need not draw."""

    @property
    def target(self) -> Target | None:
        """What holds the latest picture."""
        return self._resources.screen.target

    def current(self) -> "Backend":
        """`with` it, our context is current. Then its framebuffer and switches are put back."""
        if self._released or raw.is_released(self.ctx):
            raise StateError("This Renderer was released. Make a new one.")
        claim_driver()
        return self

    def __enter__(self) -> None:
        raw.make_current(self.ctx)
        self._outer.append(self.ctx.fbo)
        self._switch.enable_direct(raw.FRAMEBUFFER_SRGB)

    def __exit__(self, *_: object) -> None:
        self._switch.disable_direct(raw.FRAMEBUFFER_SRGB)
        self._switch.enable_only(moderngl.NOTHING)
        outer = self._outer.pop()
        if outer is not None and not raw.is_deleted(outer):
            outer.use()

    def execute(self, frame: Frame, motion: bool) -> tuple[int, int, int, int, int]:
        """Draw a frame into `target`.

        Returns its draw calls, instances and triangles, and its shadows' draw calls and triangles.
        """
        self.shadow_keys = NO_SHADOW_KEYS  # An error may leave any map half drawn.
        resources = self._resources
        resources.release_orphans()
        if not frame.atlas_size[0]:
            resources.atlas.release()
        resources.streams.upload(frame)
        resources.switches.begin_frame()
        run = Run(resources, frame, format_for(frame, self._samples, motion))
        try:
            run.execute()
        finally:
            resources.switches.end_frame()
            resources.materials.unbind_samplers()
        self.shadow_keys = frame.shadow_keys
        return (
            run.draw_calls,
            run.instances,
            run.triangles,
            run.shadow_draw_calls,
            run.shadow_triangles,
        )

    def new_warmer(self, motion: bool) -> Warmer:
        return Warmer(self._resources, self._samples, motion)

    def forget_materials(self) -> None:
        """For when a shader's file has been edited, which changes its materials in place."""
        self._resources.materials.copies.forget()

    def present(self, framebuffer: moderngl.Framebuffer) -> None:
        """Copy the picture into the framebuffer's viewport."""
        assert self.target is not None
        self.target.texture(COLOR).use(Unit.picture)
        framebuffer.use()
        self.ctx.disable_direct(raw.FRAMEBUFFER_SRGB)
        self.ctx.enable_only(moderngl.NOTHING)
        self._resources.programs.cover("present", origin=framebuffer.viewport[:2])

    def release(self, *, with_context: bool) -> None:
        """In a forked process the objects are the parent's, and are only forgotten."""
        if not (self._released or raw.is_released(self.ctx) or is_forked()):
            raw.make_current(self.ctx)
            self.device.release(*reversed(self.device.objects.values()))
            if with_context:
                self.ctx.release()
        self._released = True
        self._resources.screen.target = None
