"""The buffers that are written each frame."""

from itertools import cycle
from weakref import ref

from stepframe.engine.gl import raw
from stepframe.engine.gl.device import BufferTexture, Device
from stepframe.engine.gl.programs import LIGHTS_BLOCK, SHADOWS_BLOCK, VIEW_BLOCK, Unit
from stepframe.engine.render.frame import Frame, View
from stepframe.engine.render.lights import LIGHT_UNIFORMS
from stepframe.engine.render.palettes import PalettePool
from stepframe.engine.render.shadows import SHADOW_UNIFORMS
from stepframe.engine.render.uniforms import VIEW_UNIFORMS

_FRAMES_IN_FLIGHT = 3
"""What every frame writes goes to buffers that take turns, so the driver allocates nothing."""


class Streams:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._turns = cycle([[device.buffer() for _ in range(3)] for _ in range(_FRAMES_IN_FLIGHT)])
        self.instances, self.styles, self._uniforms = next(self._turns)
        self._joints, self._weights, self._motion = (device.buffer() for _ in range(3))
        self._palettes: ref[PalettePool] | None = None
        self._textures = {
            unit: BufferTexture(device, buffer, texel, what)
            for unit, buffer, texel, what in (
                (Unit.palette, self._joints, raw.RGBA32F, "joint palettes"),
                (Unit.morph_weights, self._weights, raw.RG32F, "morph weights"),
                (Unit.previous_rows, self._motion, raw.RGBA32F, "motion vectors' instances"),
                (Unit.previous_ints, self._motion, raw.RGBA32I, "motion vectors' instances"),
            )
        }

    def upload(self, frame: Frame) -> None:
        device = self._device
        self.instances, self.styles, self._uniforms = next(self._turns)
        device.fill(self._uniforms, frame.uniforms, idle=True)
        device.fill(self.instances, frame.instances, idle=True)
        if frame.styles is not None:
            device.fill(self.styles, frame.styles, idle=True)
        reads_buffers = len(frame.weights) > 0
        if reads_buffers:
            device.fill(self._weights, frame.weights)
        if frame.motion is not None:
            device.fill(self._motion, frame.motion)
            reads_buffers = True
        if frame.palettes is not None and len(frame.palettes.arrays.matrices):
            self._upload_palettes(frame.palettes)
            reads_buffers = True
        if reads_buffers:
            for unit, texture in self._textures.items():
                texture.use(unit)

    def _upload_palettes(self, pool: PalettePool) -> None:
        matrices, changes = pool.arrays.matrices, pool.take_changes()
        if (
            self._palettes is None
            or self._palettes() is not pool
            or matrices.nbytes > self._joints.size
        ):
            self._palettes = ref(pool)
            self._device.fill(self._joints, matrices)
            return
        for start, stop in changes:
            self._device.write(self._joints, matrices[start:stop], start * matrices.strides[0])

    def bind_view(self, view: View) -> None:
        bind = self._uniforms.bind_to_uniform_block
        bind(LIGHTS_BLOCK, offset=view.lights_at, size=LIGHT_UNIFORMS.itemsize)
        if view.shadows_at is not None:
            bind(SHADOWS_BLOCK, offset=view.shadows_at, size=SHADOW_UNIFORMS.itemsize)
        self.bind_pass(view.uniforms_at)

    def bind_pass(self, at: int) -> None:
        self._uniforms.bind_to_uniform_block(VIEW_BLOCK, offset=at, size=VIEW_UNIFORMS.itemsize)
