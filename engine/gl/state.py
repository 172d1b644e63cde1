"""GL's fixed-function switches, set from the states of a pass. What is set is not set again."""

from typing import Any

import moderngl
from moderngl import DST_COLOR, ONE, ONE_MINUS_SRC_ALPHA, ONE_MINUS_SRC_COLOR, ZERO

from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.render.passes import TESTS, ColorState, DepthState, StencilState

Factors = tuple[int, ...]
"""For premultiplied colour."""

OVER, ADD, SCREEN = (ONE, ONE_MINUS_SRC_ALPHA), (ONE, ONE), (ONE, ONE_MINUS_SRC_COLOR)
_BLENDS = {
    "replace": None,
    "alpha": OVER,
    "add": ADD,
    "multiply": (DST_COLOR, ONE_MINUS_SRC_ALPHA, ZERO, ONE),
}
_OPERATIONS = {
    "keep": 0x1E00,
    "zero": 0,
    "replace": 0x1E01,
    "increment": 0x1E02,
    "decrement": 0x1E03,
    "invert": 0x150A,
    "increment_wrap": 0x8507,
    "decrement_wrap": 0x8508,
}
_PLAIN_COLOR, _PLAIN_DEPTH = ColorState(), DepthState()


class Switches:
    """The states in `states` apply only between `resume` and the next `suspend`."""

    def __init__(self, device: Device) -> None:
        self._ctx: Any = raw.unwrapped(device.ctx)
        self._gl = device.gl
        self.states: dict[str, Any] = {}
        self._faces: tuple[bool, bool] | None = None
        self._factors: Factors | None = None
        self._flags = self._clips = 0
        self._stencilled = self._masked = self._casting = False

    def begin_frame(self) -> None:
        """Whoever else draws in this context may have changed these."""
        ctx = self._ctx
        self._factors = None
        ctx.depth_func = "<="
        ctx.cull_face = "back"
        ctx.blend_equation = (moderngl.FUNC_ADD,)

    def end_frame(self) -> None:
        """Also after an error, so that nothing reaches the next frame or the host's own drawing."""
        self.states.clear()
        self.for_screen()
        self._ctx.front_face = "ccw"

    def faces(self, double_sided: bool, mirrored: bool) -> None:
        if self._faces != (double_sided, mirrored):
            self._faces = double_sided, mirrored
            self._ctx.enable_only(self._flags | (0 if double_sided else moderngl.CULL_FACE))
            self._ctx.front_face = "cw" if mirrored else "ccw"

    def resume(self, transparent: bool = False) -> None:
        """Set up for geometry, once the target is in use. `faces` completes it."""
        blend: Factors | None = OVER if transparent else None
        if self.states or transparent or self._masked:
            color = self.states.get("color", _PLAIN_COLOR)
            depth = self.states.get("depth", _PLAIN_DEPTH)
            blend = blend if color.blend is None else _BLENDS[color.blend]
            self._masks(color.write, depth.write and not transparent, depth.test)
            if "stencil" in self.states:
                self._stencil(self.states["stencil"])
        self._flags = moderngl.DEPTH_TEST | self._blend(blend)
        self._faces = None

    def suspend(self) -> None:
        """Let every buffer be written, as clears and full-screen passes need."""
        if self._masked:
            self._masks("rgba", True, "<=")
        if self._stencilled:
            self._ctx.disable_direct(raw.STENCIL_TEST)
            self._gl.StencilMask(255)
        if self._casting:
            self._ctx.disable_direct(raw.DEPTH_CLAMP)
            self._ctx.disable_direct(raw.POLYGON_OFFSET_FILL)
        if self._clips:
            self.clip(0)
        self._masked = self._stencilled = self._casting = False

    def for_screen(self, blend: Factors | None = None) -> None:
        self.suspend()
        self._faces = None
        self._ctx.enable_only(self._blend(blend))

    def for_sky(self) -> None:
        """Under the pass's colour and stencil states, but with no depth."""
        self.resume()
        self._ctx.enable_only(self._flags & ~moderngl.DEPTH_TEST)

    def for_plain_geometry(self, depth: bool) -> None:
        """With no blending, whatever the pass's states. `faces` completes it."""
        self.suspend()
        self._flags = moderngl.DEPTH_TEST if depth else moderngl.NOTHING
        self._faces = None

    def for_shadows(self) -> None:
        self.resume()
        self.faces(True, False)
        self._casting = True
        self._ctx.enable_direct(raw.DEPTH_CLAMP)
        self._ctx.enable_direct(raw.POLYGON_OFFSET_FILL)
        self._gl.PolygonOffset(1.0, 2.0)
        self.clip(5)

    def clip(self, planes: int) -> None:
        switch = self._ctx.enable_direct if planes > self._clips else self._ctx.disable_direct
        for plane in range(*sorted((planes, self._clips))):
            switch(raw.CLIP_DISTANCE0 + plane)
        self._clips = planes

    def _blend(self, factors: Factors | None) -> int:
        if factors is not None and factors != self._factors:
            self._ctx.blend_func = self._factors = factors
        return 0 if factors is None else moderngl.BLEND

    def _masks(self, channels: str, depth: bool, test: str) -> None:
        self._masked = True
        self._gl.ColorMask(*(channel in channels for channel in "rgba"))
        self._gl.DepthMask(depth)
        self._gl.DepthFunc(raw.NEVER + TESTS.index(test))

    def _stencil(self, state: StencilState) -> None:
        self._stencilled = True
        self._ctx.enable_direct(raw.STENCIL_TEST)
        self._gl.StencilFunc(raw.NEVER + TESTS.index(state.test), state.value, state.read_mask)
        operations = state.failed, state.depth_failed, state.passed
        self._gl.StencilOp(*(_OPERATIONS[name] for name in operations))
        self._gl.StencilMask(state.write_mask)
