"""Shader programs, compiled from the .glsl files for each set of features that is drawn."""

import re
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import Any

import moderngl

from stepframe.engine.errors import PlatformError
from stepframe.engine.gl.device import Device
from stepframe.engine.render.lights import MAX_PUNCTUAL_LIGHTS

Defines = tuple[tuple[str, int], ...]

LIGHTS_BLOCK, VIEW_BLOCK = 0, 1


class Unit(IntEnum):
    """The texture unit of each sampler, by its name in the shaders."""

    color_map = 0
    metallic_roughness_map = 1
    normal_map = 2
    occlusion_map = 3
    emissive_map = 4
    palette = 5
    morph_weights = 6
    morph_offsets = 7
    previous_rows = 8
    previous_ints = 9
    picture = 10
    motion = 11
    tiles = 12


@cache
def _source(name: str) -> str:
    text = files("stepframe.engine.gl").joinpath("shaders", name).read_text("utf-8")
    return re.sub(r'#include "(.+)"', lambda match: _source(match[1]), text)


class Program:
    def __init__(self, device: Device, vertex: str, fragment: str, defines: Defines) -> None:
        lines = (f"#define {n} {v:d}\n" for n, v in (("MAX_LIGHTS", MAX_PUNCTUAL_LIGHTS), *defines))
        header = "#version 330 core\n" + "".join(lines)
        try:
            made = device.ctx.program(header + _source(vertex), header + _source(fragment))
        except moderngl.Error as error:
            log = " ".join(str(error).split())
            raise PlatformError(f"The driver cannot compile {fragment}: {log}") from error
        self.program = device.own(made)
        self.uniforms: dict[str, Any] = {name: made[name] for name in made}
        for name, binding in (("Lights", LIGHTS_BLOCK), ("View", VIEW_BLOCK)):
            if name in self.uniforms:
                self.uniforms[name].binding = binding
        device.gl.UseProgram(made.glo)
        for unit in Unit:
            if unit.name in self.uniforms:  # moderngl would ignore a samplerBuffer's.
                device.gl.Uniform1i(self.uniforms[unit.name].location, unit)

    def set(self, name: str, value: object) -> None:
        """Nothing happens if the compiler found the uniform unused."""
        if name in self.uniforms:
            self.uniforms[name].value = value


class Programs:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._meshes: dict[Defines, Program] = {}
        self._screens: dict[str, tuple[Program, moderngl.VertexArray]] = {}

    def for_mesh(self, defines: Defines) -> Program:
        if defines not in self._meshes:
            stages = "mesh_vertex.glsl", "mesh_fragment.glsl"
            self._meshes[defines] = Program(self._device, *stages, defines)
        return self._meshes[defines]

    def cover(self, fragment: str, defines: Defines = (), **uniforms: object) -> None:
        """Run a fragment shader over the viewport of the framebuffer in use."""
        if fragment not in self._screens:
            made = Program(self._device, "screen_vertex.glsl", fragment, defines)
            empty = self._device.own(self._device.ctx.vertex_array(made.program, []))
            self._screens[fragment] = made, empty
        program, array = self._screens[fragment]
        for name, value in uniforms.items():
            program.set(name, value)
        array.render(moderngl.TRIANGLES, 3)
