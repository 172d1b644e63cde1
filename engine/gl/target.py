"""What a frame is drawn into: sRGB colour, so that blending is linear, with depth and stencil.

Each fragment is exposed and tone mapped as it is shaded. So unlit colours stay exact, edges are
multisampled as they are seen, and a float plane is needed only for the light that blooms.

Only drawing converts to and from sRGB in the same way in every version of OpenGL. Blits encode
from 4.2 and decode from 4.4, and 4.1 does not promise that clears encode. So whatever needs the
conversion is drawn, and blits run with it off.
"""

import ctypes
from functools import lru_cache
from typing import Any, NamedTuple, cast

import moderngl
import numpy as np

from stepframe.engine.arrays import Array, Bytes, Floats
from stepframe.engine.errors import PlatformError
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import DepthFramebuffer, Device
from stepframe.engine.gl.programs import Programs, Unit
from stepframe.engine.maths.color import Rgba
from stepframe.engine.render.frame import Frame, Rect

COLOR, MOTION, GLOW = range(3)
_FORMATS: dict[int, dict[str, Any]] = {
    COLOR: {"components": 4, "internal_format": raw.SRGB8_ALPHA8},
    MOTION: {"components": 2, "dtype": "f4"},
    GLOW: {"components": 4, "dtype": "f2"},
}
_TEMPORAL_MOTION: dict[str, Any] = {"components": 4, "dtype": "f2"}
"""After x and y comes the share of the pixel whose motion is not known."""
_CLEAR = (0.0, 0.0, 0.0, 0.0)


class Format(NamedTuple):
    size: tuple[int, int]
    samples: int
    motion: bool
    glow: bool
    temporal: bool


def format_for(frame: Frame, samples: int, motion: bool) -> Format:
    has_motion = motion or frame.motion is not None
    return tuple.__new__(Format, (frame.size, samples, has_motion, frame.glows, frame.is_temporal))


def plane_of(framebuffer: moderngl.Framebuffer, index: int = 0) -> moderngl.Texture:
    return cast(moderngl.Texture, framebuffer.color_attachments[index])


@lru_cache(maxsize=16)
def _floats(color: Rgba) -> Any:
    return (ctypes.c_float * 4)(*color)


@lru_cache(maxsize=16)
def _needs_encoding(color: Rgba) -> bool:
    """0 and 1 are the same in sRGB."""
    return any(0 < part < 1 for part in color[:3])


class Target:
    def __init__(self, device: Device, programs: Programs, form: Format) -> None:
        device.check_size(form.size, "The target")
        self._device = device
        self._programs = programs
        self.format = form
        self.size, self.samples, self.has_motion, self.has_glow, is_temporal = form
        self._formats = _FORMATS | {MOTION: _TEMPORAL_MOTION} if is_temporal else _FORMATS
        self._objects: list[Any] = []
        self._scratch: dict[object, moderngl.Framebuffer] = {}
        self._depth_copy: DepthFramebuffer | None = None
        self._used: set[object] = set()
        try:
            self._attach()
        except moderngl.Error as error:
            self.release()
            raise PlatformError(
                f"This driver cannot draw into a target with {form.samples} samples"
                f"{', motion' * form.motion}{', bloom' * form.glow} and a stencil at "
                f"{form.size[0]} x {form.size[1]} ({error}). Ask for less."
            ) from None

    def _attach(self) -> None:
        ctx, gl = self._device.ctx, self._device.gl
        kinds = [COLOR, *[MOTION] * self.has_motion, *[GLOW] * self.has_glow]
        self._planes = {
            which: self._own(ctx.texture(self.size, samples=self.samples, **self._formats[which]))
            for which in kinds
        }
        # moderngl makes no stencil, so its depth buffer is given other storage.
        depth = self._own(ctx.depth_renderbuffer(self.size, samples=self.samples))
        gl.BindRenderbuffer(raw.RENDERBUFFER, depth.glo)
        gl.RenderbufferStorageMultisample(
            raw.RENDERBUFFER, self.samples, raw.DEPTH24_STENCIL8, *self.size
        )
        self._bare = {which: self._own(ctx.framebuffer(p)) for which, p in self._planes.items()}
        self.framebuffer = self._own(ctx.framebuffer(list(self._planes.values()), depth))
        self.framebuffer.use()
        gl.FramebufferRenderbuffer(
            raw.FRAMEBUFFER, raw.STENCIL_ATTACHMENT, raw.RENDERBUFFER, depth.glo
        )
        if not gl.is_complete():
            raise moderngl.Error("the framebuffer is not complete")
        self._given_samples = gl.integer(raw.SAMPLES)  # A driver rounds up to a number that it has.

    def _own(self, made: Any) -> Any:
        self._objects.append(self._device.own(made))
        return made

    def use(self, rect: Rect, *, color_only: bool = False) -> None:
        """This also lets every channel and depth be written."""
        framebuffer = self._bare[COLOR] if color_only else self.framebuffer
        raw.use_framebuffer(self._device.ctx, framebuffer, rect)

    def clear_color(self, color: Rgba) -> None:
        """Of the rectangle in use, as are the other clears. Clears motion and glow too.

        It may turn depth testing, culling and blending off.
        """
        device = self._device
        for index in range(len(self._planes)):
            device.gl.ClearBufferfv(raw.COLOR, index, _floats(_CLEAR if index else color))
        # Mesa's software clears do encode, and far outrun a draw.
        if not device.is_software and _needs_encoding(color):
            rect = self.framebuffer.viewport
            self.use(rect, color_only=True)
            device.ctx.enable_only(moderngl.NOTHING)
            self._programs.cover("fill", color=color)
            self.use(rect)

    def clear_glow(self) -> None:
        self._device.gl.ClearBufferfv(raw.COLOR, len(self._planes) - 1, _floats(_CLEAR))

    def scratch(
        self, name: object, size: tuple[int, int], planes: int = 1, depth: bool = False, **form: Any
    ) -> moderngl.Framebuffer:
        """Planes with one sample a pixel, which are kept for as long as each frame asks for them.

        New ones hold zeros.
        """
        key = name, size
        self._used.add(key)
        if key not in self._scratch:
            ctx, own = self._device.ctx, self._device.own
            colors = [own(ctx.texture(size, **form)) for _ in range(planes)]
            depths = own(ctx.depth_renderbuffer(size)) if depth else None
            self._scratch[key] = own(ctx.framebuffer(colors, depths))
            self._scratch[key].clear()
        return self._scratch[key]

    def begin_frame(self) -> None:
        """Release the planes that the frame before did not ask for."""
        if not self._scratch and self._depth_copy is None:
            return
        for key in self._scratch.keys() - self._used:
            self._drop(self._scratch.pop(key))
        if self._depth_copy is not None and "depth" not in self._used:
            self._device.release(self._depth_copy)
            self._depth_copy = None
        self._used.clear()

    def _drop(self, framebuffer: moderngl.Framebuffer) -> None:
        self._device.release(framebuffer, *framebuffer.color_attachments)
        if framebuffer.depth_attachment is not None:
            self._device.release(framebuffer.depth_attachment)

    def _blit(self, source: moderngl.Framebuffer, bit: int) -> None:
        """Into the framebuffer that is in use."""
        ctx = self._device.ctx
        gl = self._device.gl
        whole = 0, 0, *self.size
        gl.BindFramebuffer(raw.READ_FRAMEBUFFER, source.glo)
        gl.ReadBuffer(raw.COLOR_ATTACHMENT0)
        ctx.disable_direct(raw.FRAMEBUFFER_SRGB)
        gl.BlitFramebuffer(*whole, *whole, bit, moderngl.NEAREST)
        ctx.enable_direct(raw.FRAMEBUFFER_SRGB)

    def copy(self, which: int) -> moderngl.Texture:
        """A plane as it is now, in a texture with one sample a pixel.

        Changes what is in use, and may turn depth testing, culling and blending off.
        """
        copy = self.scratch(which, self.size, **self._formats[which])
        copy.use()
        if which == COLOR and self.samples:
            self._planes[COLOR].use(Unit.picture)
            self._device.ctx.enable_only(moderngl.NOTHING)
            self._programs.cover("resolve", samples=self._given_samples)
        else:
            self._blit(self._bare[which], raw.COLOR_BUFFER_BIT)
        return plane_of(copy)

    def spare_depth(self) -> DepthFramebuffer:
        """A depth plane with one sample a pixel. `copy_depth` writes over it."""
        self._used.add("depth")
        if self._depth_copy is None:
            plane = self._device.ctx.depth_texture(self.size)
            plane.compare_func = ""
            plane.filter = moderngl.NEAREST, moderngl.NEAREST
            self._device.gl.add_stencil(plane)
            self._depth_copy = DepthFramebuffer(self._device, plane)
        return self._depth_copy

    def copy_depth(self) -> moderngl.Texture:
        copy = self.spare_depth()
        copy.use()
        self._blit(self.framebuffer, raw.DEPTH_BUFFER_BIT)
        return copy.texture

    def texture(self, which: int) -> moderngl.Texture:
        """As `copy`, but the plane itself if it has one sample a pixel."""
        return self.copy(which) if self.samples else cast(moderngl.Texture, self._planes[which])

    def read_color(self) -> Bytes:
        return self._read(COLOR, np.uint8, 4)

    def read_motion(self) -> Floats:
        form = self._formats[MOTION]
        return self._read(MOTION, form["dtype"], form["components"])[..., :2].astype(np.float32)

    def _read(self, which: int, dtype: Any, parts: int) -> Array:
        pixels = np.frombuffer(self.texture(which).read(), dtype)
        return pixels.reshape(self.size[1], self.size[0], parts)[::-1].copy()

    def release(self) -> None:
        self._used.clear()
        self.begin_frame()
        self._device.release(*reversed(self._objects))


class Canvas:
    """A target that is made again when its format changes, and a texture's way to its picture."""

    def __init__(self, device: Device, programs: Programs) -> None:
        self._device = device
        self._programs = programs
        self.target: Target | None = None
        self._outlet: moderngl.Framebuffer | None = None

    def fit(self, form: Format) -> Target:
        if self.target is None or self.target.format != form:
            old = self.target
            self.target = Target(self._device, self._programs, form)
            if old is not None:
                old.release()
        self.target.begin_frame()
        return self.target

    def outlet(self, texture: moderngl.Texture) -> moderngl.Framebuffer:
        if self._outlet is None:
            self._outlet = self._device.own(self._device.ctx.framebuffer(texture))
        return self._outlet

    def release(self) -> None:
        if self.target is not None:
            self.target.release()
        if self._outlet is not None:
            self._device.release(self._outlet)


class Atlas:
    """The depth texture that holds a frame's shadow maps."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._made: DepthFramebuffer | None = None

    def fit(self, size: tuple[int, int]) -> DepthFramebuffer:
        if self._made is None or self._made.texture.size != size:
            self.release()
            texture = self._device.ctx.depth_texture(size)
            texture.compare_func = "<="
            texture.filter = moderngl.LINEAR, moderngl.LINEAR
            self._made = DepthFramebuffer(self._device, texture)
        return self._made

    def release(self) -> None:
        if self._made is not None:
            self._device.release(self._made)
            self._made = None
