"""Drawing over the picture that a host has made, and sharing its depth.

Our own target starts as a copy of the host's framebuffer, so blending is as it is anywhere else.
Only the pixels that changed go back, so the rest keep their samples and their range.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

import moderngl

from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.programs import Unit
from stepframe.engine.gl.resources import Resources
from stepframe.engine.gl.run import Run, handlers_of
from stepframe.engine.gl.target import Format
from stepframe.engine.render.commands import Area, RenderOp
from stepframe.engine.render.frame import Frame, Rect, View

_BACK_LEFT, _FRONT_LEFT, _DOUBLEBUFFER, _ALWAYS, _LESS_OR_EQUAL = 0x402, 0x400, 0xC32, 0x207, 0x203
_OBJECT_TYPE, _ENCODING, _COMPONENT_TYPE, _SRGB = 0x8CD0, 0x8210, 0x8211, 0x8C40
_RED_BITS, _ALPHA_BITS, _DEPTH_BITS, _STENCIL_BITS = 0x8212, 0x8215, 0x8216, 0x8217
_RGBA8, _DEPTH24, _DEPTH_COMPONENT = 0x8058, 0x81A6, 0x1902
_COLOR_FORMATS = {
    (8, False): 0x8051,
    (10, True): 0x8059,
    (11, False): 0x8C3A,
    (16, False): 0x881B,
    (16, True): 0x881A,
    (32, False): 0x8815,
    (32, True): raw.RGBA32F,
}
"""By the bits of red, and whether there is alpha. Samples resolve only into their own format."""
_DEPTH_FORMATS = {
    (16, False, False): (0x81A5, _DEPTH_COMPONENT, raw.FLOAT),
    (24, False, False): (_DEPTH24, _DEPTH_COMPONENT, raw.FLOAT),
    (24, False, True): (raw.DEPTH24_STENCIL8, raw.DEPTH_STENCIL, raw.UNSIGNED_INT_24_8),
    (32, False, False): (0x81A7, _DEPTH_COMPONENT, raw.FLOAT),
    (32, True, False): (0x8CAC, _DEPTH_COMPONENT, raw.FLOAT),
    (32, True, True): (0x8CAD, raw.DEPTH_STENCIL, 0x8DAD),
}
"""By bits, whether they are a float, and whether there is a stencil. A blit needs the same one."""


def leaves_picture(frame: Frame) -> bool:
    """Whether a viewport on the screen clears nothing, and so shows what was there."""
    areas = (data for op, data in frame._commands if op is RenderOp.START_VIEWPORT)
    return any(area.target is None and area.clear_color is None for area in areas)


class HostPicture:
    """A copy of a host's colour and depth, with one sample a pixel, at the host's own places."""

    color: moderngl.Texture
    depth: moderngl.Texture | None

    def __init__(self, device: Device) -> None:
        self._device = device
        self._made_for: object = None
        self._objects: list[object] = []

    def take(self, host: moderngl.Framebuffer, size: tuple[int, int]) -> None:
        ctx, gl = self._device.ctx, self._device.gl
        self.host, self.origin = host, host.viewport[:2]
        corner = self.origin[0] + size[0], self.origin[1] + size[1]
        gl.BindFramebuffer(raw.FRAMEBUFFER, host.glo)
        wanted = corner, self._color_format(host), self._depth_format(host)
        if wanted != self._made_for:
            self._make(*wanted)
            self._made_for = wanted
        self._copy.use()
        gl.BindFramebuffer(raw.READ_FRAMEBUFFER, host.glo)
        read_buffer = gl.integer(raw.READ_BUFFER)
        if host.glo:
            gl.ReadBuffer(raw.COLOR_ATTACHMENT0)
        planes = raw.COLOR_BUFFER_BIT | (0 if self.depth is None else raw.DEPTH_BUFFER_BIT)
        ctx.disable_direct(raw.FRAMEBUFFER_SRGB)
        gl.BlitFramebuffer(*self.origin, *corner, *self.origin, *corner, planes, moderngl.NEAREST)
        ctx.enable_direct(raw.FRAMEBUFFER_SRGB)
        gl.ReadBuffer(read_buffer)

    def release(self) -> None:
        self._device.release(*self._objects)
        self._objects, self._made_for = [], None

    def _make(self, size: tuple[int, int], color: int, depth: tuple[int, ...] | None) -> None:
        device, ctx = self._device, self._device.ctx
        device.check_size(size, "The host's framebuffer")
        self.release()
        self.is_decoded = color == raw.SRGB8_ALPHA8
        """Whether reading `color` gives linear light, and not the bytes that are shown."""
        self.color = ctx.texture(size, 4, internal_format=color)
        self.depth = None if depth is None else ctx.depth_texture(size)
        if self.depth is not None and depth is not None:
            self.depth.compare_func = ""
            self.depth.filter = moderngl.NEAREST, moderngl.NEAREST
            self.depth.use(ctx.default_texture_unit)
            device.gl.TexImage2D(raw.TEXTURE_2D, 0, depth[0], *size, 0, *depth[1:], None)
        self._copy = ctx.framebuffer(self.color, self.depth)
        self._objects = [device.own(each) for each in (self._copy, self.color, self.depth) if each]

    def _ask(self, attachment: int, question: int) -> int:
        answer = ctypes.c_int()
        ask = self._device.gl.GetFramebufferAttachmentParameteriv
        ask(raw.FRAMEBUFFER, attachment, question, ctypes.byref(answer))
        return answer.value

    def _color_format(self, host: moderngl.Framebuffer) -> int:
        gl = self._device.gl
        if not gl.integer(raw.SAMPLES):
            return _RGBA8
        of_window = _BACK_LEFT if gl.integer(_DOUBLEBUFFER) else _FRONT_LEFT
        plane = raw.COLOR_ATTACHMENT0 if host.glo else of_window
        if host.glo and self._ask(plane, _ENCODING) == _SRGB:
            return raw.SRGB8_ALPHA8
        layout = self._ask(plane, _RED_BITS), self._ask(plane, _ALPHA_BITS) > 0
        return _COLOR_FORMATS.get(layout, _RGBA8)

    def _depth_format(self, host: moderngl.Framebuffer) -> tuple[int, ...] | None:
        plane = raw.DEPTH_ATTACHMENT if host.glo else raw.DEPTH
        if self._ask(plane, _OBJECT_TYPE) == raw.NONE:
            return None
        is_float = self._ask(plane, _COMPONENT_TYPE) == raw.FLOAT
        has_stencil = self._ask(plane, _STENCIL_BITS) > 0
        return _DEPTH_FORMATS.get((self._ask(plane, _DEPTH_BITS), is_float, has_stencil))


class GuestRun(Run):
    """A frame that starts from the host's picture.

    A viewport that clears nothing, and lies over none of ours, shares the host's depth in its first
    layer. Later layers clear depth, as they do anywhere.
    """

    def __init__(self, resources: Resources, frame: Frame, form: Format, host: HostPicture) -> None:
        super().__init__(resources, frame, form)
        self.handlers = _HANDLERS
        self._host = host
        self._drawn: list[Rect] = []
        self._shares_depth = False

    def start_viewport(self, area: Area) -> None:
        super().start_viewport(area)
        self._shares_depth = False
        if area.target is not None:
            return
        host = self._host
        if not self._drawn:
            self.target.use((0, 0, *self.target.size), color_only=True)
            self.switches.for_screen()
            host.color.use(Unit.picture)
            self.resources.programs.cover(
                "from_host", origin=host.origin, is_decoded=host.is_decoded
            )
            self.target.use(self.rect)
            if area.clear_color is not None:
                self.target.clear_color(area.clear_color)
        is_on_host = area.clear_color is None and not any(_meet(self.rect, r) for r in self._drawn)
        self._shares_depth = is_on_host and host.depth is not None
        self._drawn.append(self.rect)

    def start_layer(self, view: View) -> None:
        super().start_layer(view)
        if self._shares_depth and self._host.depth is not None:
            self._host.depth.use(Unit.depths)
            with self._writing_depth():
                self.resources.programs.cover(
                    "host_depth", offset=self._host.origin, only_changes=False
                )
            self.switches.resume()

    def stop_layer(self, view: View) -> None:
        host = self._host
        if self._shares_depth and host.depth is not None:
            self._shares_depth = False
            view.outline_occluders = ()  # They lack what the host drew.
            self.switches.suspend()
            self.target.copy_depth().use(Unit.depths)
            host.depth.use(Unit.picture)
            host.host.use()
            (left, bottom), (x, y, width, height) = host.origin, self.rect
            self.gl.Viewport(left + x, bottom + y, width, height)
            with self._writing_depth():
                self.resources.programs.cover(
                    "host_depth", offset=(-left, -bottom), only_changes=True
                )
            self.target.use(self.rect)
        super().stop_layer(view)

    @contextmanager
    def _writing_depth(self) -> Iterator[None]:
        """And no colour."""
        self.switches.for_screen()
        self.resources.device.ctx.enable_only(moderngl.DEPTH_TEST)
        self.gl.ColorMask(False, False, False, False)
        self.gl.DepthMask(True)
        self.gl.DepthFunc(_ALWAYS)
        yield
        self.gl.ColorMask(True, True, True, True)
        self.gl.DepthFunc(_LESS_OR_EQUAL)


_HANDLERS = handlers_of(GuestRun)


def _meet(one: Rect, other: Rect) -> bool:
    return all(
        one[axis] < other[axis] + other[axis + 2] and other[axis] < one[axis] + one[axis + 2]
        for axis in range(2)
    )
