"""The GL calls that moderngl lacks. This is the only module that uses its private names."""

import ctypes
from ctypes import c_int, c_uint, c_void_p
from typing import Any

import moderngl

from stepframe.engine.errors import PlatformError

COLOR = 0x1800
COLOR_ATTACHMENT0 = 0x8CE0
COLOR_BUFFER_BIT = 0x4000
DRAW_FRAMEBUFFER = 0x8CA9
FRAMEBUFFER_SRGB = 0x8DB9
READ_FRAMEBUFFER = 0x8CA8
RG32F = 0x8230
RGBA32F = 0x8814
RGBA32I = 0x8D82
SRGB8_ALPHA8 = 0x8C43
TEXTURE0 = 0x84C0
TEXTURE_BUFFER = 0x8C2A
TEXTURE_WRAP_S, TEXTURE_WRAP_T = 0x2802, 0x2803
WRAPS = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
MAX_TEXTURE_BUFFER_SIZE = 0x8C2B

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "ActiveTexture": (c_uint,),
    "BindFramebuffer": (c_uint, c_uint),
    "BindSampler": (c_uint, c_uint),
    "BindTexture": (c_uint, c_uint),
    "BlitFramebuffer": (*[c_int] * 8, c_uint, c_uint),
    "ClearBufferfv": (c_uint, c_int, c_void_p),
    "DeleteTextures": (c_int, c_void_p),
    "GenTextures": (c_int, c_void_p),
    "GetIntegerv": (c_uint, c_void_p),
    "ReadBuffer": (c_uint,),
    "SamplerParameteri": (c_uint, c_uint, c_int),
    "TexBuffer": (c_uint, c_uint, c_uint),
    "Uniform1i": (c_int, c_int),
    "UseProgram": (c_uint,),
}


class Raw:
    """`raw.BindTexture(...)` calls `glBindTexture` in one context."""

    def __init__(self, ctx: moderngl.Context) -> None:
        prototype = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)
        load = ctx.mglo._context.load_opengl_function
        for name, arguments in _SIGNATURES.items():
            address = load(f"gl{name}")
            if not address:
                raise PlatformError(f"The driver has no gl{name}. Stepframe needs OpenGL 3.3.")
            setattr(self, name, prototype(None, *arguments)(address))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"gl{name} is not in _SIGNATURES")

    def limit(self, name: int) -> int:
        value = c_int()
        self.GetIntegerv(name, ctypes.byref(value))
        return value.value


def make_current(ctx: moderngl.Context) -> None:
    """And leave it so: `with ctx` would leave no context current at all."""
    ctx.mglo.__enter__()


def is_released(ctx: moderngl.Context) -> bool:
    return not hasattr(ctx.mglo, "_context")


def is_deleted(framebuffer: moderngl.Framebuffer) -> bool:
    return not hasattr(framebuffer.mglo, "use")


def sampler_name(sampler: Any) -> int:
    """Of moderngl's objects, only a sampler has no `glo`."""
    return int(sampler._glo)
