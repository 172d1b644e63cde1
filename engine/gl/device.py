"""One context, and every GL object that we have made in it. moderngl releases none by itself."""

import ctypes
from collections.abc import Iterable
from typing import Any, TypeVar

import moderngl

from stepframe.engine.arrays import Array
from stepframe.engine.errors import PlatformError
from stepframe.engine.gl import raw
from stepframe.engine.gl.context import is_software

T = TypeVar("T")


class Device:
    def __init__(self, ctx: moderngl.Context) -> None:
        if ctx.version_code < 330:
            version = ctx.info["GL_VERSION"]
            raise PlatformError(f"Stepframe needs OpenGL 3.3, not {version}. Update the driver.")
        self.ctx = ctx
        self.gl = raw.Raw(ctx)
        self.objects: dict[int, Any] = {}
        self.uploaded_bytes = 0
        self.max_texels = self.gl.integer(raw.MAX_TEXTURE_BUFFER_SIZE)
        self.max_side = self.gl.integer(raw.MAX_TEXTURE_SIZE)
        self.is_software = is_software(ctx)

    def check_size(self, size: tuple[int, int], what: str) -> None:
        if max(size) > self.max_side:
            raise PlatformError(
                f"{what} is {size[0]} x {size[1]}, but this driver's limit is {self.max_side} a "
                "side. Make it smaller."
            )

    def own(self, made: T) -> T:
        self.objects[id(made)] = made
        return made

    def release(self, *objects: Any) -> None:
        for each in objects:
            self.objects.pop(id(each)).release()

    def buffer(self, data: Array | None = None) -> moderngl.Buffer:
        """Filled once with `data`, or else for `fill` to write again and again."""
        if data is None:
            return self.own(self.ctx.buffer(reserve=64, dynamic=True))
        self.uploaded_bytes += data.nbytes
        return self.own(self.ctx.buffer(data.data))

    def fill(self, buffer: moderngl.Buffer, data: Array, *, idle: bool = False) -> None:
        """Replace a buffer's content: in new memory, unless it is `idle` and no draw reads it."""
        if data.nbytes:
            if buffer.size < data.nbytes:
                buffer.orphan(data.nbytes * 3 // 2)
            elif not idle:
                buffer.orphan()
            self.write(buffer, data, 0)

    def write(self, buffer: moderngl.Buffer, data: Array, offset: int) -> None:
        """The driver may first wait for every draw that reads the buffer, so pass an idle one."""
        buffer.write(data, offset)
        self.uploaded_bytes += data.nbytes


class BufferTexture:
    """Lets a shader read a buffer as a `samplerBuffer`, which moderngl cannot."""

    def __init__(self, device: Device, buffer: moderngl.Buffer, texel: int, what: str) -> None:
        self._device = device
        self._buffer = buffer
        self._texel = texel
        self._what = what
        self._name = ctypes.c_uint()
        self._size = 0
        device.gl.GenTextures(1, ctypes.byref(self._name))
        device.own(self)

    def use(self, unit: int) -> None:
        gl = self._device.gl
        gl.ActiveTexture(raw.TEXTURE0 + unit)
        gl.BindTexture(raw.TEXTURE_BUFFER, self._name.value)
        if self._size != self._buffer.size:
            if self._buffer.size > self._device.max_texels * (
                8 if self._texel == raw.RG32F else 16
            ):
                raise PlatformError(
                    f"The {self._what} take {self._buffer.size:,} bytes, but this driver's buffer "
                    f"textures hold {self._device.max_texels:,} texels. Use fewer."
                )
            self._size = self._buffer.size
            gl.TexBuffer(raw.TEXTURE_BUFFER, self._texel, self._buffer.glo)

    def release(self) -> None:
        self._device.gl.DeleteTextures(1, ctypes.byref(self._name))


class DepthFramebuffer:
    """A framebuffer with a depth texture and no colour. It owns the texture.

    Before OpenGL 4.1 it is complete only if its read buffer is NONE, which moderngl does not set.
    """

    def __init__(self, device: Device, texture: moderngl.Texture) -> None:
        self._device = device
        self.texture = texture
        self._name = ctypes.c_uint()
        gl = device.gl
        gl.GenFramebuffers(1, ctypes.byref(self._name))
        device.own(self)
        in_use = gl.integer(raw.FRAMEBUFFER_BINDING)
        gl.BindFramebuffer(raw.FRAMEBUFFER, self._name)
        gl.FramebufferTexture2D(
            raw.FRAMEBUFFER, raw.DEPTH_ATTACHMENT, raw.TEXTURE_2D, texture.glo, 0
        )
        gl.DrawBuffer(raw.NONE)
        gl.ReadBuffer(raw.NONE)
        is_complete = gl.is_complete()
        gl.BindFramebuffer(raw.FRAMEBUFFER, in_use)
        if not is_complete:
            device.release(self)
            width, height = texture.size
            raise PlatformError(
                f"This driver cannot draw into a depth texture of {width} x {height}. "
                "Ask for smaller shadow maps, or a smaller picture."
            )

    def use(self) -> None:
        """The whole of it, until the next framebuffer's `use`."""
        gl = self._device.gl
        gl.BindFramebuffer(raw.FRAMEBUFFER, self._name)
        gl.Viewport(0, 0, *self.texture.size)
        gl.DepthMask(True)
        self._device.ctx.disable_direct(raw.SCISSOR_TEST)

    def clear(self, rects: Iterable[tuple[int, int, int, int]]) -> None:
        """Parts of it, while it is in use."""
        device = self._device
        device.ctx.enable_direct(raw.SCISSOR_TEST)
        for rect in rects:
            device.gl.Scissor(*rect)
            device.gl.clear_depth()
        device.ctx.disable_direct(raw.SCISSOR_TEST)

    def release(self) -> None:
        self._device.gl.DeleteFramebuffers(1, ctypes.byref(self._name))
        self.texture.release()
