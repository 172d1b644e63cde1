"""Executes a frame's commands. State that is already set is not set again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import moderngl

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.lifetime import Copies
from stepframe.engine.gl.materials import Materials
from stepframe.engine.gl.meshes import GpuMesh
from stepframe.engine.gl.programs import Program, Programs, Unit
from stepframe.engine.gl.streams import Streams
from stepframe.engine.gl.target import COLOR, MOTION, Rect, Target, plane_of
from stepframe.engine.render.commands import Area, Batch, RenderOp
from stepframe.engine.render.frame import Frame, View

Context = moderngl.Context

_BLACK = (0.0, 0.0, 0.0, 1.0)
_BLUR_TILE = 24
_OVER = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA


class Backend:
    def __init__(self, ctx: moderngl.Context, samples: int) -> None:
        raw.make_current(ctx)
        if samples > ctx.max_samples:
            raise BadValueError(
                f"samples is {samples}, but this driver has {ctx.max_samples} at most."
            )
        self.ctx, self._samples = ctx, samples if samples > 1 else 0
        self.device = device = Device(ctx)
        self.alignment: int = ctx.info["GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT"]
        self.programs, self.materials = Programs(device), Materials(device)
        self.meshes: Copies[Mesh, GpuMesh] = Copies(lambda mesh: GpuMesh(device, mesh))
        self.streams = Streams(device)
        self.target: Target | None = None
        self._released = False

    @contextmanager
    def current(self) -> Iterator[None]:
        """Make our context current, and afterwards put its framebuffer and switches back."""
        if self._released or raw.is_released(self.ctx):
            raise StateError("This Renderer was released. Make a new one.")
        raw.make_current(self.ctx)
        outer = self.ctx.fbo
        self.ctx.enable_direct(raw.FRAMEBUFFER_SRGB)
        try:
            yield
        finally:
            self.ctx.disable_direct(raw.FRAMEBUFFER_SRGB)
            self.ctx.enable_only(moderngl.NOTHING)
            self.ctx.front_face = "ccw"
            self.materials.unbind_samplers()
            if outer is not None and not raw.is_deleted(outer):
                outer.use()

    def execute(self, frame: Frame, motion: bool) -> tuple[int, int]:
        """Draw a frame into `target`. Returns the numbers of draw calls and of instances."""
        self.meshes.release_orphans()
        self.materials.images.release_orphans()
        motion = motion or frame.motion is not None
        if self.target is None or (self.target.size, self.target.has_motion) != (
            frame.size,
            motion,
        ):
            made = Target(self.device, frame.size, self._samples, motion)
            if self.target is not None:
                self.target.release()
            self.target = made
        self.streams.upload(frame)
        first = frame.commands[0].data if frame.commands else None
        if first is None or first[:4] != (0, 0, *frame.size) or first.clear_color is None:
            self.target.clear_color((0, 0, *frame.size), _BLACK)
        run = _Run(self, self.target)
        for op, data in frame.commands:
            if op in _HANDLERS:
                _HANDLERS[op](run, data)
        return run.draw_calls, run.instances

    def use_picture(self) -> None:
        """Draw from now on over the whole finished picture, in linear colour, with no depth."""
        assert self.target is not None
        self.target.use((0, 0, *self.target.size), color_only=True)

    def present(self, framebuffer: moderngl.Framebuffer) -> None:
        """Copy the picture into the framebuffer's viewport."""
        assert self.target is not None
        self.target.texture(COLOR).use(Unit.picture)
        framebuffer.use()
        self.ctx.disable_direct(raw.FRAMEBUFFER_SRGB)
        self.ctx.enable_only(moderngl.NOTHING)
        self.programs.cover("present_fragment.glsl", origin=framebuffer.viewport[:2])

    def release(self) -> None:
        if not self._released and not raw.is_released(self.ctx):
            raw.make_current(self.ctx)
            self.device.release(*reversed(self.device.objects.values()))
        self._released, self.target = True, None


class _Run:
    """The state of one frame's execution."""

    def __init__(self, backend: Backend, target: Target) -> None:
        self.backend, self.ctx, self.target = backend, backend.ctx, target
        self.draw_calls = self.instances = 0
        self.rect: Rect = (0, 0, *target.size)
        self.blending = False
        self.program: Program
        self.mesh: GpuMesh
        self.shading: tuple[Program, Material] | None = None
        self.switches: tuple[bool, bool, bool] | None = None
        self.ctx.depth_func, self.ctx.cull_face = "<=", "back"
        self.ctx.blend_func, self.ctx.blend_equation = _OVER, moderngl.FUNC_ADD  # type: ignore[assignment]

    def start_viewport(self, area: Area) -> None:
        self.rect = area.x, self.target.size[1] - area.y - area.height, area.width, area.height
        if area.clear_color is not None:
            self.target.clear_color(self.rect, area.clear_color)

    def start_layer(self, view: View) -> None:
        self.target.clear_depth(self.rect)
        self.target.use(self.rect)
        self.backend.streams.bind_view(view)

    def stop_layer(self, view: View) -> None:
        if view.motion_blur:
            self._blur(view.motion_blur)

    def start_transparent(self, _: None) -> None:
        self.blending, self.target.framebuffer.depth_mask = True, False

    def stop_transparent(self, _: None) -> None:
        self.blending, self.target.framebuffer.depth_mask = False, True

    def start_state(self, batch: Batch) -> None:
        backend, mesh, material = self.backend, batch.mesh, batch.material
        self.mesh, translated = backend.meshes[mesh], backend.materials[material]
        # Lines and points have no faces to be shaded by.
        lit = not material.unlit and not (mesh.flat and mesh.mode != "triangles")
        bumped = lit and material.normal_texture is not None and self.mesh.has_tangents(mesh)
        more = ("LIT", lit), ("HAS_TANGENTS", bumped), ("MOTION", self.target.has_motion)
        self.program = backend.programs.for_mesh(self.mesh.defines + translated.defines + more)
        if self.shading != (self.program, material):
            self.shading = self.program, material
            translated.use(self.program)
        switches = self.blending, material.double_sided, batch.mirrored
        if self.switches != switches:
            self.switches = switches
            culling = 0 if material.double_sided else moderngl.CULL_FACE
            self.ctx.enable_only(moderngl.DEPTH_TEST | culling | moderngl.BLEND * self.blending)
            self.ctx.front_face = "cw" if batch.mirrored else "ccw"

    def render_geometry(self, batch: Batch) -> None:
        if self.target.has_motion:
            self.program.set("first_instance", batch.first)
        self.mesh.draw(self.program, self.backend.streams.instances, batch.first, batch.length)
        self.draw_calls += 1
        self.instances += batch.length

    def _blur(self, shutter: float) -> None:
        target, cover, tile = self.target, self.backend.programs.cover, (("TILE", _BLUR_TILE),)
        self.switches = None
        self.ctx.enable_only(moderngl.NOTHING)
        target.copy(COLOR).use(Unit.picture)
        target.texture(MOTION).use(Unit.motion)
        tiles = target.tiles(_BLUR_TILE)
        tiles.use()
        cover("blur_tiles_fragment.glsl", tile)
        plane_of(tiles).use(Unit.tiles)
        target.use(self.rect, color_only=True)
        x, y, width, height = self.rect
        cover(
            "blur_fragment.glsl", tile, shutter=shutter, area=(x, y, x + width - 1, y + height - 1)
        )


_HANDLERS: dict[RenderOp, Callable[[_Run, Any], None]] = {
    op: getattr(_Run, op.name.lower()) for op in RenderOp if hasattr(_Run, op.name.lower())
}
