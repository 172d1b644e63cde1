"""The buffers that are written each frame.

A write to a buffer that a queued draw reads may wait for that draw, even if it reads another part:
Apple's driver does. So each buffer here either takes turns with others, or gets new memory.
"""

from collections import deque
from itertools import chain, cycle
from weakref import ref

from stepframe.engine.gl import raw
from stepframe.engine.gl.device import BufferTexture, Device
from stepframe.engine.gl.programs import LIGHTS_BLOCK, SHADOWS_BLOCK, VIEW_BLOCK, Unit
from stepframe.engine.kernels.blocks import LIGHT_UNIFORMS, VIEW_UNIFORMS
from stepframe.engine.render.frame import Frame, View
from stepframe.engine.render.palettes import PalettePool
from stepframe.engine.render.shadows import SHADOW_UNIFORMS

_LIGHTS_BYTES = LIGHT_UNIFORMS.itemsize
_SHADOWS_BYTES = SHADOW_UNIFORMS.itemsize
_VIEW_BYTES = VIEW_UNIFORMS.itemsize
_FRAMES_IN_FLIGHT = 3
"""What every frame writes goes to buffers that take turns, so the driver allocates nothing."""


class _Joints:
    """Copies of the palette pool's matrices, which take turns in the frames that change any."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._copies = deque(
            (buffer, BufferTexture(device, buffer, raw.RGBA32F, "joint palettes"))
            for buffer in (device.buffer() for _ in range(_FRAMES_IN_FLIGHT))
        )
        """The first is drawn from, and the second has been idle for longest."""
        self._changes: deque[list[tuple[int, int]]] = deque(maxlen=_FRAMES_IN_FLIGHT)
        """The ranges that changed in each of the latest turns: what a copy lacks at its own."""
        self._pool: ref[PalettePool] | None = None

    def upload(self, pool: PalettePool) -> None:
        matrices = pool.arrays.matrices
        changes = pool.take_changes()
        is_known = self._pool is not None and self._pool() is pool
        if not is_known or matrices.nbytes > self._copies[0][0].size:
            self._pool = ref(pool)
            self._changes.clear()
            for buffer, _ in self._copies:
                self._device.fill(buffer, matrices)
        elif changes:
            self._changes.append(changes)
            self._copies.rotate(-1)
            buffer, _ = self._copies[0]
            for start, stop in _merged(sorted(chain(*self._changes))):
                self._device.write(buffer, matrices[start:stop], start * matrices.strides[0])

    def use(self) -> None:
        _, texture = self._copies[0]
        texture.use(Unit.palette)


def _merged(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorted ranges, with those that touch or overlap joined."""
    joined = ranges[:1]
    for start, stop in ranges[1:]:
        last_start, last_stop = joined[-1]
        if start > last_stop:
            joined.append((start, stop))
        else:
            joined[-1] = last_start, max(stop, last_stop)
    return joined


class Streams:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._turns = cycle([[device.buffer() for _ in range(3)] for _ in range(_FRAMES_IN_FLIGHT)])
        self.instances, self.styles, self._uniforms = next(self._turns)
        self._weights = device.buffer()
        self._motion = device.buffer()
        self._joints = _Joints(device)
        self._weight_texture = BufferTexture(device, self._weights, raw.RG32F, "morph weights")
        what = "motion vectors' instances"
        self._motion_floats = BufferTexture(device, self._motion, raw.RGBA32F, what)
        self._motion_ints = BufferTexture(device, self._motion, raw.RGBA32I, what)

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
            self._motion_floats.use(Unit.previous_rows)
            self._motion_ints.use(Unit.previous_ints)
            reads_buffers = True
        if frame.palettes is not None and len(frame.palettes.arrays.matrices):
            self._joints.upload(frame.palettes)
            reads_buffers = True
        if reads_buffers:
            self._joints.use()
            self._weight_texture.use(Unit.morph_weights)

    def bind_view(self, view: View) -> None:
        bind = raw.unwrapped(self._uniforms).bind_to_uniform_block
        bind(LIGHTS_BLOCK, view.lights_at, _LIGHTS_BYTES)
        if view.shadows_at is not None:
            bind(SHADOWS_BLOCK, view.shadows_at, _SHADOWS_BYTES)
        bind(VIEW_BLOCK, view.uniforms_at, _VIEW_BYTES)

    def bind_pass(self, at: int) -> None:
        self._uniforms.bind_to_uniform_block(VIEW_BLOCK, offset=at, size=_VIEW_BYTES)
