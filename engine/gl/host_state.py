"""The GL state of a program that lends a renderer its context: noted, made plain, and put back."""

from ctypes import byref, c_float, c_int
from typing import Any

import moderngl

from stepframe.engine.gl import raw
from stepframe.engine.gl.programs import GAME_UNITS, SHADOWS_BLOCK

_MODERNGL_FLAGS = {
    0xBE2: moderngl.BLEND,
    0xB71: moderngl.DEPTH_TEST,
    0xB44: moderngl.CULL_FACE,
    0x8C89: moderngl.RASTERIZER_DISCARD,
    0x8642: moderngl.PROGRAM_POINT_SIZE,
}
"""By GL's names. moderngl remembers these, and so has to be the one that sets them."""
_MULTISAMPLE, _ALPHA_TO_COVERAGE, _LOGIC_OP = 0x809D, 0x809E, 0xBF2
_SWITCHES = (
    *(raw.STENCIL_TEST, raw.SCISSOR_TEST, raw.FRAMEBUFFER_SRGB, raw.POLYGON_OFFSET_FILL),
    *(raw.DEPTH_CLAMP, _MULTISAMPLE, _ALPHA_TO_COVERAGE, _LOGIC_OP),
    *range(raw.CLIP_DISTANCE0, raw.CLIP_DISTANCE0 + 8),
)
_FRONT, _BACK, _FRONT_AND_BACK, _FILL = 0x404, 0x405, 0x408, 0x1B02
_DRAW_FRAMEBUFFER, _UNIFORM_BUFFER, _ARRAY_BUFFER = 0x8CA9, 0x8A11, 0x8892
_UNIFORM_BINDING, _UNIFORM_START, _UNIFORM_SIZE = 0x8A28, 0x8A29, 0x8A2A
_SAMPLER_BINDING, _POLYGON_MODE, _OFFSET_FACTOR, _OFFSET_UNITS = 0x8919, 0xB40, 0x8038, 0x2A00
_TEXTURE_BINDINGS = {
    raw.TEXTURE_2D: 0x8069,
    raw.TEXTURE_BUFFER: 0x8C2C,
    0x8C1A: 0x8C1D,  # 2D arrays.
    0x9100: 0x9104,  # Multisampled ones.
}
_SETTINGS: tuple[tuple[str, tuple[int, ...], tuple[int, ...]], ...] = (
    ("BlendFuncSeparate", (), (0x80C9, 0x80C8, 0x80CB, 0x80CA)),
    ("BlendEquationSeparate", (), (0x8009, 0x883D)),
    ("DepthFunc", (), (0xB74,)),
    ("DepthMask", (), (0xB72,)),
    ("CullFace", (), (0xB45,)),
    ("FrontFace", (), (0xB46,)),
    ("StencilFuncSeparate", (_FRONT,), (0xB92, 0xB97, 0xB93)),
    ("StencilFuncSeparate", (_BACK,), (0x8800, 0x8CA3, 0x8CA4)),
    ("StencilOpSeparate", (_FRONT,), (0xB94, 0xB95, 0xB96)),
    ("StencilOpSeparate", (_BACK,), (0x8801, 0x8802, 0x8803)),
    ("StencilMaskSeparate", (_FRONT,), (0xB98,)),
    ("StencilMaskSeparate", (_BACK,), (0x8CA5,)),
    ("BindFramebuffer", (_DRAW_FRAMEBUFFER,), (raw.FRAMEBUFFER_BINDING,)),
    ("BindFramebuffer", (raw.READ_FRAMEBUFFER,), (0x8CAA,)),
    ("BindBuffer", (_UNIFORM_BUFFER,), (_UNIFORM_BINDING,)),
    ("BindBuffer", (_ARRAY_BUFFER,), (0x8894,)),
    ("BindVertexArray", (), (0x85B5,)),
    ("ActiveTexture", (), (0x84E0,)),
)
"""A call that sets state, its leading arguments, and the queries that give the rest of them."""
_FOURFOLD = {"Viewport": 0xBA2, "Scissor": 0xC10, "ColorMask": 0xC23}
_PROGRAM, _DELETE_STATUS = 0x8B8D, 0x8B80

Call = tuple[Any, tuple[Any, ...]]


class HostState:
    """Making one notes the state, and switches off whatever would change our picture."""

    def __init__(self, ctx: moderngl.Context, gl: raw.Raw) -> None:
        self._ctx: Any = ctx
        self._gl = gl
        self._values = (c_int * 4)()
        self._flags = sum(flag for name, flag in _MODERNGL_FLAGS.items() if gl.IsEnabled(name))
        self._faces = ctx.front_face, ctx.cull_face
        settings = [*self._settings(), *self._program()]  # Before the active texture is changed.
        self._calls = [*self._switches(), *self._units(), *self._blocks(), *settings]
        self._ctx.enable_only(moderngl.NOTHING)
        gl.StencilMask(255)
        gl.PolygonMode(_FRONT_AND_BACK, _FILL)

    def restore(self) -> None:
        self._ctx.enable_only(self._flags)
        self._ctx.front_face, self._ctx.cull_face = self._faces
        for call, arguments in self._calls:
            call(*arguments)

    def _first(self, name: int) -> int:
        self._gl.GetIntegerv(name, self._values)
        return int(self._values[0])

    def _settings(self) -> list[Call]:
        gl = self._gl
        calls = [
            (getattr(gl, name), (*leading, *map(self._first, queries)))
            for name, leading, queries in _SETTINGS
        ]
        for name, query in _FOURFOLD.items():
            gl.GetIntegerv(query, self._values)
            calls.append((getattr(gl, name), tuple(self._values)))
        factor, units = c_float(), c_float()
        gl.GetFloatv(_OFFSET_FACTOR, byref(factor))
        gl.GetFloatv(_OFFSET_UNITS, byref(units))
        mode = _FRONT_AND_BACK, self._first(_POLYGON_MODE)
        return [*calls, (gl.PolygonOffset, (factor, units)), (gl.PolygonMode, mode)]

    def _program(self) -> list[Call]:
        """One that has been deleted lives only for as long as it is in use."""
        if program := self._first(_PROGRAM):
            self._gl.GetProgramiv(program, _DELETE_STATUS, self._values)
        return [(self._gl.UseProgram, (0 if self._values[0] else program,))]

    def _switches(self) -> list[Call]:
        gl = self._gl
        calls = [(gl.Enable if gl.IsEnabled(name) else gl.Disable, (name,)) for name in _SWITCHES]
        for name in _SWITCHES:
            (gl.Enable if name == _MULTISAMPLE else gl.Disable)(name)
        return calls

    def _units(self) -> list[Call]:
        """Ours, and the one that moderngl uploads through."""
        gl = self._gl
        calls: list[Call] = []
        for unit in {*range(GAME_UNITS.stop), self._ctx.default_texture_unit}:
            gl.ActiveTexture(raw.TEXTURE0 + unit)
            calls.append((gl.ActiveTexture, (raw.TEXTURE0 + unit,)))
            for kind, query in _TEXTURE_BINDINGS.items():
                calls.append((gl.BindTexture, (kind, self._first(query))))
            if sampler := self._first(_SAMPLER_BINDING):
                gl.BindSampler(unit, 0)
                calls.append((gl.BindSampler, (unit, sampler)))
        return calls

    def _blocks(self) -> list[Call]:
        gl = self._gl
        calls: list[Call] = []
        for index in range(SHADOWS_BLOCK + 1):
            found = []
            for query in (_UNIFORM_BINDING, _UNIFORM_START, _UNIFORM_SIZE):
                gl.GetIntegeri_v(query, index, self._values)
                found.append(self._values[0])
            buffer, start, size = found
            if buffer and size:
                calls.append((gl.BindBufferRange, (_UNIFORM_BUFFER, index, buffer, start, size)))
            else:
                calls.append((gl.BindBufferBase, (_UNIFORM_BUFFER, index, buffer)))
        return calls
