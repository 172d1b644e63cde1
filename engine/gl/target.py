"""What a frame is drawn into: sRGB colour, so that blending is linear, depth, and maybe motion."""

import ctypes
from typing import Any, cast

import moderngl
import numpy as np

from stepframe.engine.arrays import Array, Bytes, Floats
from stepframe.engine.errors import PlatformError
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.maths.color import Rgba

Rect = tuple[int, int, int, int]
"""x, y, width and height, from GL's bottom left."""

COLOR, MOTION = 0, 1


def plane_of(framebuffer: moderngl.Framebuffer) -> moderngl.Texture:
    return cast(moderngl.Texture, framebuffer.color_attachments[0])


class Target:
    def __init__(self, device: Device, size: tuple[int, int], samples: int, motion: bool) -> None:
        if max(size) > device.max_side:
            raise PlatformError(
                f"The target is {size[0]} x {size[1]}, but this driver's limit is "
                f"{device.max_side} a side. Make it smaller."
            )
        self._device = device
        self.size, self.samples, self.has_motion = size, samples, motion
        self._objects: list[Any] = []
        self._copies: dict[int, moderngl.Framebuffer] = {}
        self._tiles: moderngl.Framebuffer | None = None
        self._planes = [self._plane(which, samples) for which in range(1 + motion)]
        depth = self._own(device.ctx.depth_renderbuffer(size, samples=samples))
        self.framebuffer = self._own(device.ctx.framebuffer(self._planes, depth))
        self._bare = [self._own(device.ctx.framebuffer(plane)) for plane in self._planes]
        self._depth_only = self._own(device.ctx.framebuffer([], depth))

    def _own(self, made: Any) -> Any:
        self._objects.append(self._device.own(made))
        return made

    def _plane(self, which: int, samples: int) -> moderngl.Texture:
        ctx = self._device.ctx
        if which == MOTION:
            plane = ctx.texture(self.size, 2, samples=samples, dtype="f4")
        else:
            plane = ctx.texture(self.size, 4, samples=samples, internal_format=raw.SRGB8_ALPHA8)
        self._own(plane)
        return plane

    def use(self, rect: Rect, *, color_only: bool = False) -> None:
        framebuffer = self._bare[COLOR] if color_only else self.framebuffer
        framebuffer.viewport = framebuffer.scissor = rect
        framebuffer.use()

    def clear_color(self, rect: Rect, color: Rgba) -> None:
        """Clears motion too, and leaves the target in use."""
        self.use(rect)
        for which, value in enumerate((color, (0, 0, 0, 0))[: len(self._planes)]):
            self._device.gl.ClearBufferfv(raw.COLOR, which, (ctypes.c_float * 4)(*value))

    def clear_depth(self, rect: Rect) -> None:
        self._depth_only.clear(viewport=rect)

    def copy(self, which: int) -> moderngl.Texture:
        """A plane as it is now, in a texture with one sample a pixel. Changes what is in use."""
        if which not in self._copies:
            self._copies[which] = self._own(self._device.ctx.framebuffer(self._plane(which, 0)))
        copy, gl, whole = self._copies[which], self._device.gl, (0, 0, *self.size)
        copy.use()
        gl.BindFramebuffer(raw.READ_FRAMEBUFFER, self._bare[which].glo)
        gl.ReadBuffer(raw.COLOR_ATTACHMENT0)
        gl.BlitFramebuffer(*whole, *whole, raw.COLOR_BUFFER_BIT, moderngl.NEAREST)
        return plane_of(copy)

    def texture(self, which: int) -> moderngl.Texture:
        """As `copy`, but the plane itself if it has one sample a pixel."""
        return self.copy(which) if self.samples else self._planes[which]

    def tiles(self, side: int) -> moderngl.Framebuffer:
        """A motion plane with a pixel for each square of `side` pixels."""
        if self._tiles is None:
            size = -(-self.size[0] // side), -(-self.size[1] // side)
            plane = self._own(self._device.ctx.texture(size, 2, dtype="f4"))
            self._tiles = self._own(self._device.ctx.framebuffer(plane))
        return self._tiles

    def read_color(self) -> Bytes:
        return self._read(COLOR, np.uint8, 4)

    def read_motion(self) -> Floats:
        return self._read(MOTION, np.float32, 2)

    def _read(self, which: int, dtype: Any, parts: int) -> Array:
        pixels = np.frombuffer(self.texture(which).read(), dtype)
        return pixels.reshape(self.size[1], self.size[0], parts)[::-1].copy()

    def release(self) -> None:
        self._device.release(*reversed(self._objects))
