"""Meshes on the GPU."""

import moderngl
import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.assets.surface import uv_tangents
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import BufferTexture, Device
from stepframe.engine.gl.programs import Program, Unit
from stepframe.engine.render.frame import INSTANCE

_MODES = {"triangles": moderngl.TRIANGLES, "lines": moderngl.LINES, "points": moderngl.POINTS}
# Attribute locations, as in mesh_vertex.glsl.
_POSITION, _NORMAL, _UVS, _COLOR, _TANGENT, _JOINTS, _WEIGHTS = range(7)
_INSTANCE = 9


class GpuMesh:
    def __init__(self, device: Device, mesh: Mesh) -> None:
        self._device = device
        self._mode, self._corners = _MODES[mesh.mode], len(mesh.indices)
        self._indices = device.buffer(mesh.indices)
        self._attributes: dict[int, tuple[moderngl.Buffer, str, str]] = {}
        self._arrays: dict[Program, moderngl.VertexArray] = {}
        self._first: dict[Program, int] = {}
        self._add(_POSITION, mesh.positions)
        self._add(_NORMAL, mesh.normals)
        self._add(_COLOR, mesh.colors)
        self._add(_TANGENT, mesh.tangents)
        if sets := [uvs for uvs in (mesh.uvs, mesh.uvs1) if uvs is not None]:
            self._add(_UVS, np.hstack([sets[0], sets[-1]]))
        influences = 0
        if mesh.joints is not None and mesh.weights is not None:
            influences = mesh.joints.shape[1]
            for group in range(influences // 4):
                self._add(_JOINTS + 2 * group, mesh.joints[:, 4 * group : 4 * group + 4])
                self._add(_WEIGHTS + 2 * group, mesh.weights[:, 4 * group : 4 * group + 4])
        self._morphs: tuple[moderngl.Buffer, BufferTexture] | None = None
        self._morph_size = len(mesh._morph_reach), len(mesh.positions)
        self.defines = (
            ("INFLUENCES", influences),
            ("MORPH_PARTS", self._add_morphs(mesh)),
            ("HAS_UVS", _UVS in self._attributes),
            ("HAS_COLORS", _COLOR in self._attributes),
            ("FLAT", mesh.flat),
        )

    def _add(self, location: int, values: Array | None) -> None:
        if values is not None:
            kind = "f" if values.dtype.kind == "f" else "i"
            buffer = self._device.buffer(np.ascontiguousarray(values))
            self._attributes[location] = buffer, kind, f"{values.shape[1]}{kind}"

    def _add_morphs(self, mesh: Mesh) -> int:
        """Returns how many of position, normal and tangent are stored."""
        parts = [mesh.morph_positions, mesh.morph_normals, mesh.morph_tangents]
        while parts and parts[-1] is None:
            parts.pop()
        if parts:
            offsets = np.zeros((*self._morph_size, len(parts), 4), np.float32)
            for index, part in enumerate(parts):
                offsets[:, :, index, :3] = 0 if part is None else part
            buffer = self._device.buffer(offsets)
            self._morphs = buffer, BufferTexture(self._device, buffer, raw.RGBA32F, "morph targets")
        return len(parts)

    def has_tangents(self, mesh: Mesh) -> bool:
        """Makes them from the UVs, if there are any, when a normal map first needs them."""
        if _TANGENT not in self._attributes and mesh.uvs is not None and mesh.mode == "triangles":
            triangles = mesh.indices.reshape(-1, 3)
            self._add(_TANGENT, uv_tangents(mesh.positions, mesh.normals, mesh.uvs, triangles))
        return _TANGENT in self._attributes

    def draw(self, program: Program, instances: moderngl.Buffer, first: int, count: int) -> None:
        array = self._arrays.get(program) or self._new_array(program)
        if self._first.get(program) != first:  # OpenGL 3.3 has no base instance.
            self._first[program] = first
            for part, kind in enumerate("fffi"):
                offset = first * INSTANCE.itemsize + 16 * part
                array.bind(
                    _INSTANCE + part, kind, instances, f"4{kind}", offset, INSTANCE.itemsize, 1
                )
        if self._morphs is not None:
            self._morphs[1].use(Unit.morph_offsets)
            program.set("morph_size", self._morph_size)
        array.render(self._mode, self._corners, instances=count)

    def _new_array(self, program: Program) -> moderngl.VertexArray:
        array = self._device.ctx.vertex_array(program.program, [], self._indices)
        for location, (buffer, kind, layout) in self._attributes.items():
            array.bind(location, kind, buffer, layout)
        self._arrays[program] = self._device.own(array)
        return array

    def release(self) -> None:
        buffers = (buffer for buffer, _, _ in self._attributes.values())
        self._device.release(*self._arrays.values(), *buffers, self._indices, *(self._morphs or ()))
