"""Vertex arrays, and how each draw points one at its own rows of the frame's instances.

OpenGL 3.3 has no base instance, so there every attribute of an instance is bound again for each
draw. With 4.5 a draw names its first row, and one call a frame points at that frame's buffer.
"""

from typing import NamedTuple

import moderngl

from stepframe.engine.gl import features, raw
from stepframe.engine.gl.streams import Streams
from stepframe.engine.kernels.blocks import INSTANCE, INSTANCE_MASK, STYLE, STYLE_UV_RECT


class _Attribute(NamedTuple):
    location: int
    """As in mesh_vertex.glsl."""
    offset: int
    """In a row, in bytes."""
    kind: str
    """It is "f" if the shader reads floats, and "i" for integers."""
    layout: str
    """In moderngl's terms. `parts` and `gl_type` say the same in GL's."""
    parts: int
    gl_type: int


_OF_INSTANCE = (
    _Attribute(9, 0, "f", "4f", 4, raw.FLOAT),
    _Attribute(10, 16, "f", "4f", 4, raw.FLOAT),
    _Attribute(11, 32, "f", "4f", 4, raw.FLOAT),
    _Attribute(12, 4 * INSTANCE_MASK, "i", "3i", 3, raw.INT),
)
_OF_STYLE = (
    _Attribute(13, 0, "f", "4f2", 4, raw.HALF_FLOAT),
    _Attribute(14, 4 * STYLE_UV_RECT, "f", "4u2", 4, raw.UNSIGNED_SHORT),
)
# A mesh's own attributes use the bindings of their locations, which are all lower.
_INSTANCE_BINDING, _STYLE_BINDING = _OF_INSTANCE[0].location, _OF_STYLE[0].location
_INSTANCE_BYTES, _STYLE_BYTES = INSTANCE.itemsize, STYLE.itemsize


class InstancedArray:
    """For OpenGL 3.3. `mode` and `corners` are those of its mesh, and `bits` of its program."""

    def __init__(
        self, gl: raw.Raw, array: moderngl.VertexArray, bits: int, mode: int, corners: int
    ) -> None:
        self.array = array
        self._gl = gl
        self._is_styled = bool(bits & features.STYLED)
        self._repeats = 2 if bits & features.WALLS_IN_TURN else 1
        self._mode = mode
        self._corners = corners

    def draw(self, streams: Streams, first: int, length: int) -> None:
        """Draw rows of this frame's instances, with their styles. Its program is in use."""
        self._bind(_OF_INSTANCE, streams.instances, first, _INSTANCE_BYTES)
        if self._is_styled:
            self._bind(_OF_STYLE, streams.styles, first, _STYLE_BYTES)
        raw.renderer(self.array)(self._mode, self._corners, 0, length * self._repeats)

    def _bind(
        self, attributes: tuple[_Attribute, ...], buffer: moderngl.Buffer, first: int, stride: int
    ) -> None:
        bind = raw.binder(self.array)
        rows = raw.unwrapped(buffer)
        for location, offset, kind, layout, _, _ in attributes:
            bind(
                location, kind, rows, layout, first * stride + offset, stride, self._repeats, False
            )


class BaseInstanceArray(InstancedArray):
    """For OpenGL 4.5. The attributes of an instance share a binding, as do those of its style."""

    def __init__(
        self, gl: raw.Raw, array: moderngl.VertexArray, bits: int, mode: int, corners: int
    ) -> None:
        super().__init__(gl, array, bits, mode, corners)
        self._name = array.glo
        self._reads: moderngl.Buffer | None = None
        """The buffer of instances that it points at. Each has its own buffer of styles."""
        self._share(_OF_INSTANCE, _INSTANCE_BINDING)
        if self._is_styled:
            self._share(_OF_STYLE, _STYLE_BINDING)

    def _share(self, attributes: tuple[_Attribute, ...], binding: int) -> None:
        gl, name = self._gl, self._name
        gl.VertexArrayBindingDivisor(name, binding, self._repeats)
        for location, offset, kind, _, parts, gl_type in attributes:
            if kind == "i":
                gl.VertexArrayAttribIFormat(name, location, parts, gl_type, offset)
            else:
                gl.VertexArrayAttribFormat(name, location, parts, gl_type, False, offset)
            gl.VertexArrayAttribBinding(name, location, binding)
            gl.EnableVertexArrayAttrib(name, location)

    def draw(self, streams: Streams, first: int, length: int) -> None:
        gl = self._gl
        if self._reads is not streams.instances:
            self._point_at(streams)
        gl.BindVertexArray(self._name)
        gl.DrawElementsInstancedBaseInstance(
            self._mode, self._corners, raw.UNSIGNED_INT, None, length * self._repeats, first
        )

    def _point_at(self, streams: Streams) -> None:
        self._reads = streams.instances
        point = self._gl.VertexArrayVertexBuffer
        point(self._name, _INSTANCE_BINDING, streams.instances.glo, None, _INSTANCE_BYTES)
        if self._is_styled:
            point(self._name, _STYLE_BINDING, streams.styles.glo, None, _STYLE_BYTES)
