"""The GL calls that moderngl lacks. This is the only module that uses its private names."""

import ctypes
from ctypes import c_char_p, c_float, c_int, c_ssize_t, c_ubyte, c_uint, c_void_p
from typing import Any

import moderngl

from stepframe.engine.errors import PlatformError

CLIP_DISTANCE0 = 0x3000
COLOR, DEPTH, STENCIL, DEPTH_STENCIL = 0x1800, 0x1801, 0x1802, 0x84F9
COLOR_ATTACHMENT0 = 0x8CE0
COLOR_BUFFER_BIT = 0x4000
DEPTH24_STENCIL8 = 0x88F0
DEPTH_ATTACHMENT = 0x8D00
DEPTH_BUFFER_BIT = 0x100
DEPTH_CLAMP = 0x864F
FRAMEBUFFER = 0x8D40
FRAMEBUFFER_BINDING = 0x8CA6
FRAMEBUFFER_COMPLETE = 0x8CD5
FRAMEBUFFER_SRGB = 0x8DB9
NEVER = 0x200
NONE = 0
POLYGON_OFFSET_FILL = 0x8037
READ_BUFFER = 0xC02
READ_FRAMEBUFFER = 0x8CA8
RENDERBUFFER = 0x8D41
RENDERER = 0x1F01
RG32F = 0x8230
RGBA32F = 0x8814
RGBA32I = 0x8D82
SAMPLES = 0x80A9
SCISSOR_TEST = 0xC11
SRGB8_ALPHA8 = 0x8C43
STENCIL_ATTACHMENT = 0x8D20
STENCIL_TEST = 0xB90
TEXTURE0 = 0x84C0
TEXTURE_2D = 0xDE1
TEXTURE_BUFFER = 0x8C2A
TEXTURE_WRAP_S, TEXTURE_WRAP_T = 0x2802, 0x2803
UNSIGNED_SHORT, INT, UNSIGNED_INT, FLOAT, HALF_FLOAT = 0x1403, 0x1404, 0x1405, 0x1406, 0x140B
UNSIGNED_INT_24_8 = 0x84FA
WRAPS = {"repeat": 0x2901, "clamp": 0x812F, "mirror": 0x8370}
MAX_TEXTURE_BUFFER_SIZE = 0x8C2B
MAX_TEXTURE_SIZE = 0xD33
UNIFORM_BUFFER_OFFSET_ALIGNMENT = 0x8A34

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "BindBufferRange": (c_uint, c_uint, c_uint, c_ssize_t, c_ssize_t),
    "BindFramebuffer": (c_uint, c_uint),
    "BindRenderbuffer": (c_uint, c_uint),
    "BlitFramebuffer": (*[c_int] * 8, c_uint, c_uint),
    "CheckFramebufferStatus": (c_uint,),
    "ClearBufferfi": (c_uint, c_int, c_float, c_int),
    "ClearBufferfv": (c_uint, c_int, c_void_p),
    "ClearBufferiv": (c_uint, c_int, c_void_p),
    "ColorMask": (c_ubyte,) * 4,
    "DeleteFramebuffers": (c_int, c_void_p),
    "DeleteTextures": (c_int, c_void_p),
    "DepthFunc": (c_uint,),
    "DepthMask": (c_ubyte,),
    "DrawBuffer": (c_uint,),
    "FramebufferRenderbuffer": (c_uint,) * 4,
    "FramebufferTexture2D": (*[c_uint] * 4, c_int),
    "GenFramebuffers": (c_int, c_void_p),
    "GenTextures": (c_int, c_void_p),
    "GetString": (c_uint,),
    "PolygonOffset": (c_float, c_float),
    "ReadBuffer": (c_uint,),
    "RenderbufferStorageMultisample": (c_uint, c_int, c_uint, c_int, c_int),
    "SamplerParameteri": (c_uint, c_uint, c_int),
    "Scissor": (c_int,) * 4,
    "StencilFunc": (c_uint, c_int, c_uint),
    "StencilMask": (c_uint,),
    "StencilOp": (c_uint,) * 3,
    "TexBuffer": (c_uint, c_uint, c_uint),
    "TexImage2D": (c_uint, *[c_int] * 5, c_uint, c_uint, c_void_p),
    "Uniform1i": (c_int, c_int),
    "Viewport": (c_int,) * 4,
}
# These take only Python ints, or None for a null pointer or an offset of 0. ctypes passes those on
# three times as fast if it has no signature to check them by.
_PLAIN = "ActiveTexture", "BindSampler", "BindTexture", "BindVertexArray", "UseProgram"
_PLAIN_FOR_GUESTS = (
    *("BindBuffer", "BindBufferBase", "BlendEquationSeparate", "BlendFuncSeparate", "CullFace"),
    *("Disable", "Enable", "FrontFace", "GetFloatv", "GetFramebufferAttachmentParameteriv"),
    *("GetIntegeri_v", "GetIntegerv", "GetProgramiv", "IsEnabled", "PolygonMode", "Scissor"),
    *("StencilFuncSeparate", "StencilMaskSeparate", "StencilOpSeparate"),
)
"""These also take arrays and references of ctypes."""
_PLAIN_SINCE_4_5 = (
    "DrawElementsInstancedBaseInstance",
    "EnableVertexArrayAttrib",
    "TextureStorage2D",
    "TextureSubImage2D",
    "VertexArrayAttribBinding",
    "VertexArrayAttribFormat",
    "VertexArrayAttribIFormat",
    "VertexArrayBindingDivisor",
    "VertexArrayVertexBuffer",
)
_RESULTS = {"CheckFramebufferStatus": c_uint, "GetString": c_char_p, "IsEnabled": c_ubyte}


class Raw:
    """`raw.BindTexture(...)` calls `glBindTexture` in one context."""

    def __init__(self, ctx: moderngl.Context) -> None:
        for name, arguments in _SIGNATURES.items():
            setattr(self, name, _function(ctx, name, arguments))
        self.has_4_5 = ctx.version_code >= 450
        """macOS stops at OpenGL 4.1."""
        for name in _PLAIN + _PLAIN_FOR_GUESTS + (_PLAIN_SINCE_4_5 if self.has_4_5 else ()):
            setattr(self, name, _function(ctx, name, None))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"gl{name} is not in _SIGNATURES")

    def integer(self, name: int) -> int:
        """Use this and `text`, not `ctx.info`, whose queries of OpenGL 4.1 are errors in 3.3."""
        value = c_int()
        self.GetIntegerv(name, ctypes.byref(value))
        return value.value

    def text(self, name: int) -> str:
        return str((self.GetString(name) or b"").decode(errors="replace"))

    def clear_depth(self) -> None:
        self.ClearBufferfv(DEPTH, 0, ctypes.byref(c_float(1)))

    def clear_stencil(self, value: int) -> None:
        self.ClearBufferiv(STENCIL, 0, ctypes.byref(c_int(value)))

    def is_complete(self) -> bool:
        return bool(self.CheckFramebufferStatus(FRAMEBUFFER) == FRAMEBUFFER_COMPLETE)

    def add_stencil(self, depth: moderngl.Texture) -> None:
        """Give a depth texture the format of a target's, without which none can be copied to it."""
        depth.use(depth.ctx.default_texture_unit)
        storage = DEPTH24_STENCIL8, *depth.size, 0, DEPTH_STENCIL, UNSIGNED_INT_24_8
        self.TexImage2D(TEXTURE_2D, 0, *storage, None)


def _function(ctx: moderngl.Context, name: str, arguments: tuple[Any, ...] | None) -> Any:
    address = ctx.mglo._context.load_opengl_function(f"gl{name}")
    if not address:
        raise PlatformError(f"The driver has no gl{name}. Stepframe needs OpenGL 3.3.")
    # 64-bit Windows has one calling convention, and WINFUNCTYPE refuses unlisted arguments.
    prototype: Any = ctypes.CFUNCTYPE
    function = prototype(_RESULTS.get(name), *arguments or ())(address)
    if arguments is None:
        function.argtypes = None
    return function


def unwrapped(wrapper: Any) -> Any:
    """What a moderngl context or buffer passes its calls on to. It takes no keyword arguments."""
    return wrapper.mglo


def use_framebuffer(ctx: Any, framebuffer: Any, rect: tuple[int, int, int, int]) -> None:
    """Setting `viewport` and `scissor` and calling `use`, at half the cost."""
    ctx.fbo = framebuffer
    inner = framebuffer.mglo
    inner.viewport = inner.scissor = rect
    inner.use()


def binder(array: Any) -> Any:
    """`array.bind`, with all of its arguments in order and no wrapper."""
    return array.mglo.bind


def renderer(array: Any) -> Any:
    """Takes a mode, and the numbers of vertices, of the first vertex and of instances."""
    return array.mglo.render


def make_current(ctx: moderngl.Context) -> None:
    """And leave it so: `with ctx` would leave no context current at all."""
    ctx.mglo.__enter__()


def default_context() -> Any:
    """What `moderngl.get_context` gives, or None if that has yet to look for one."""
    return moderngl._store.default_context  # type: ignore[attr-defined]


def set_default_context(ctx: Any) -> None:
    moderngl._store.default_context = ctx  # type: ignore[attr-defined]


def is_released(ctx: moderngl.Context) -> bool:
    return not hasattr(ctx.mglo, "_context")


def is_deleted(framebuffer: moderngl.Framebuffer) -> bool:
    return not hasattr(framebuffer.mglo, "use")


def sampler_name(sampler: Any) -> int:
    """Of moderngl's objects, only a sampler has no `glo`."""
    return int(sampler._glo)
