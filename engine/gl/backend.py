"""The way in to OpenGL: it makes a context current, executes a frame and presents the picture."""

from contextlib import nullcontext
from typing import Literal

import moderngl

from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.gl import raw
from stepframe.engine.gl.context import Beside, claim_driver, is_forked, release_offscreen
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.host_picture import GuestRun, HostPicture, leaves_picture
from stepframe.engine.gl.host_state import HostState
from stepframe.engine.gl.programs import Unit
from stepframe.engine.gl.resources import Resources
from stepframe.engine.gl.run import Run
from stepframe.engine.gl.target import COLOR, Format, Target, format_for
from stepframe.engine.gl.warming import Warmer
from stepframe.engine.render.frame import NO_SHADOW_KEYS, Frame

Context = moderngl.Context
Role = Literal["guest", "window", "offscreen"]
"""A guest shares its context with a host that draws too. The others have theirs to themselves."""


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
        self.role: Role = "guest"
        self._outer: list[tuple[moderngl.Framebuffer | None, HostState | None, Beside | None]] = []
        self._released = False
        self.shadow_keys = NO_SHADOW_KEYS
        """Of the shadow maps that it holds, which the next frame need not draw."""
        with self:
            self._resources = Resources(self.device)
        self._host_picture = HostPicture(self.device)
        self._is_over_host = False
        """Whether the latest frame started from the host's picture."""

    @property
    def target(self) -> Target | None:
        """What holds the latest picture."""
        return self._resources.screen.target

    def current(self) -> "Backend":
        """`with` it, our context is current. Then what a host had is put back."""
        if self._released or raw.is_released(self.ctx):
            raise StateError("This Renderer was released. Make a new one.")
        claim_driver()
        return self

    def __enter__(self) -> None:
        beside = Beside() if self.role == "offscreen" else None
        if beside is not None:
            beside.__enter__()
        raw.make_current(self.ctx)
        state = HostState(self.ctx, self.device.gl) if self.role == "guest" else None
        self._outer.append((self.ctx.fbo, state, beside))
        self._switch.enable_direct(raw.FRAMEBUFFER_SRGB)

    def __exit__(self, *_: object) -> None:
        self._switch.disable_direct(raw.FRAMEBUFFER_SRGB)
        self._switch.enable_only(moderngl.NOTHING)
        outer, state, beside = self._outer.pop()
        if outer is not None and not raw.is_deleted(outer):
            outer.use()
        if state is not None:
            state.restore()
        if beside is not None:
            beside.__exit__()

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
        run = self._run(frame, format_for(frame, self._samples, motion))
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

    def _run(self, frame: Frame, form: Format) -> Run:
        host = self.ctx.fbo
        self._is_over_host = self.role == "guest" and host is not None and leaves_picture(frame)
        if not self._is_over_host:
            self._host_picture.release()
            return Run(self._resources, frame, form)
        self._host_picture.take(host, frame.size)
        return GuestRun(self._resources, frame, form, self._host_picture)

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
        cover, origin = self._resources.programs.cover, framebuffer.viewport[:2]
        if self._is_over_host:
            self._host_picture.color.use(Unit.tiles)
            cover("to_host", origin=origin, is_decoded=self._host_picture.is_decoded)
        else:
            cover("present", origin=origin)

    def release(self) -> None:
        """In a forked process the objects are the parent's, and are only forgotten."""
        if not (self._released or raw.is_released(self.ctx) or is_forked()):
            with Beside() if self.role == "offscreen" else nullcontext():
                raw.make_current(self.ctx)
                self.device.release(*reversed(self.device.objects.values()))
                if self.role == "offscreen":
                    release_offscreen(self.ctx)
        self._released = True
        self._resources.screen.target = None
