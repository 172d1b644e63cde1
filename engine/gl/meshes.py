"""Meshes on the GPU."""

from collections.abc import Callable
from functools import partial

import moderngl
import numpy as np

from stepframe.engine.arrays import Array
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.gl import features, raw
from stepframe.engine.gl.arrays import BaseInstanceArray, InstancedArray
from stepframe.engine.gl.device import BufferTexture, Device
from stepframe.engine.gl.programs import Program, Unit
from stepframe.engine.gl.streams import Streams

Draw = Callable[[Streams, int, int], None]
"""Takes the first row to draw, and how many."""

_MODES = {"triangles": moderngl.TRIANGLES, "lines": moderngl.LINES, "points": moderngl.POINTS}
# Attribute locations, as in mesh_vertex.glsl.
_POSITION, _NORMAL, _UVS, _COLOR, _TANGENT, _JOINTS, _WEIGHTS = range(7)


class GpuMesh:
    def __init__(self, device: Device, mesh: Mesh) -> None:
        self._device = device
        self._load(mesh)

    def update(self, mesh: Mesh) -> None:
        """In new buffers, so that it waits for no draw that still reads the old ones."""
        self.release()
        self._load(mesh)

    def _load(self, mesh: Mesh) -> None:
        self.version = mesh._version
        self._mode = _MODES[mesh.mode]
        self._corners = len(mesh.indices)
        self.triangles = self._corners // 3 if mesh.mode == "triangles" else 0
        self._indices = self._device.buffer(mesh.indices)
        self._attributes: dict[int, tuple[moderngl.Buffer, str, str]] = {}
        self._arrays: dict[Program, InstancedArray] = {}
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
        self.bits = features.pack(
            INFLUENCES=influences // 4,
            MORPH_PARTS=self._add_morphs(mesh),
            HAS_UVS=_UVS in self._attributes,
            HAS_COLORS=_COLOR in self._attributes,
            FLAT=mesh.flat,
            HAS_TANGENTS=mesh.tangents is not None,
            FACELESS=mesh.mode != "triangles",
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

    def drawer(self, program: Program) -> Draw:
        """What draws rows of the frame's instances, while `program` is in use."""
        array = self._arrays.get(program) or self._new_array(program)
        if self._morphs is None and not program.bits & features.MOTION:
            return array.draw
        return partial(self._draw_with_uniforms, program, array)

    def _draw_with_uniforms(
        self, program: Program, array: InstancedArray, streams: Streams, first: int, length: int
    ) -> None:
        program.set("first_instance", first)
        if self._morphs is not None:
            self._morphs[1].use(Unit.morph_offsets)
            program.set("morph_size", self._morph_size)
        array.draw(streams, first, length)

    def _new_array(self, program: Program) -> InstancedArray:
        array = self._device.own(self._device.ctx.vertex_array(program.program, [], self._indices))
        for location, (buffer, kind, layout) in self._attributes.items():
            array.bind(location, kind, buffer, layout)
        gl = self._device.gl
        wrap = BaseInstanceArray if gl.has_4_5 else InstancedArray
        self._arrays[program] = wrap(gl, array, program.bits, self._mode, self._corners)
        return self._arrays[program]

    def release(self) -> None:
        arrays = (each.array for each in self._arrays.values())
        buffers = (buffer for buffer, _, _ in self._attributes.values())
        self._device.release(*arrays, *buffers, self._indices, *(self._morphs or ()))
