"""Shader programs, compiled from the .glsl files for each set of features that is drawn."""

import re
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import Any

import moderngl

from stepframe.engine.assets.panorama import LEVELS
from stepframe.engine.assets.shader import MAX_TEXTURES, Shader
from stepframe.engine.errors import BadValueError, Error, PlatformError
from stepframe.engine.gl import features
from stepframe.engine.gl.device import Device
from stepframe.engine.kernels.blocks import GRID_COLUMNS, GRID_ROWS, MAX_PUNCTUAL_LIGHTS
from stepframe.engine.render.shadows import MAX_TILES

LIGHTS_BLOCK, VIEW_BLOCK, SHADOWS_BLOCK = range(3)
BLUR_TILE = 24

_BLOCKS = {"Lights": LIGHTS_BLOCK, "View": VIEW_BLOCK, "Shadows": SHADOWS_BLOCK}
_CONSTANTS = {
    "MAX_LIGHTS": MAX_PUNCTUAL_LIGHTS,
    "MAX_TILES": MAX_TILES,
    "GRID_COLUMNS": GRID_COLUMNS,
    "GRID_ROWS": GRID_ROWS,
    "SKY_LEVELS": LEVELS,
    "BLUR_TILE": BLUR_TILE,
}
# Drivers differ over naming a source in their logs, but all give its line.
_GAME_LINES = 20_000
_PLACE = re.compile(r"\b\d+[:(](\d+)\)?(?:\(\d+\))?\s*:\s*(?:error\b[^:\n]*:)?(.*)")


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
    depths = 13
    sky_map = 14
    sky_levels = 15  # Where a driver has 16 units moderngl uploads through this one, so no 2D map.
    shadow_atlas = 16
    # Other names for units that are free at the time.
    screen_occlusion = earlier_colors = outline_mask = 12
    earlier_notes = outline_rows = 14


GAME_UNITS = range(len(Unit), len(Unit) + MAX_TEXTURES)


@cache
def shader_source(name: str) -> str:
    """A file of `shaders`, with those that it includes."""
    text = files("stepframe.engine.gl").joinpath("shaders", name).read_text("utf-8")
    return re.sub(r'#include "(.+)"', lambda match: shader_source(match[1]), text)


def _stage(name: str, bits: int, shader: Shader | None, hook: str) -> str:
    hooked = shader is not None and hook in shader._hooks
    defines = _CONSTANTS | features.defines(bits) | {"HOOKED": hooked, hook.upper(): 1}
    header = "#version 330 core\n" + "".join(f"#define {n} {v:d}\n" for n, v in defines.items())
    own = f"#line {_GAME_LINES}\n{shader._code_for(hook)}\n#line 1" if shader and hooked else ""
    return header + shader_source(name).replace("#pragma hook", own)


def _explain(log: str, fragment: str, shader: Shader | None) -> Error:
    whole = " ".join(log.split())
    if shader is None:
        return PlatformError(f"The driver cannot compile {fragment}: {whole}")
    lines = shader.code.split("\n")
    for entry in log.splitlines():
        place = _PLACE.search(entry)
        if place and "error" in entry.lower() and 0 <= int(place[1]) - _GAME_LINES < len(lines):
            index = int(place[1]) - _GAME_LINES
            return BadValueError(
                f"{shader.file}, line {shader.line + index}: {place[2].strip()}, "
                f"in: {lines[index].strip()}"
            )
    return BadValueError(
        f"{shader.file}, line {shader.line}: the shader does not fit into the engine's. Check its "
        f"braces, its functions' arguments, and for names that the engine uses. {whole}"
    )


class Program:
    def __init__(self, device: Device, kind: str, bits: int, shader: Shader | None) -> None:
        fragment = f"{kind}_fragment.glsl"
        vertex = "mesh_vertex.glsl" if kind == "mesh" else "screen_vertex.glsl"
        try:
            made = device.ctx.program(
                _stage(vertex, bits, shader if kind == "mesh" else None, "vertex"),
                _stage(fragment, bits, shader, "fragment" if kind == "mesh" else "effect"),
            )
        except moderngl.Error as error:
            raise _explain(str(error), fragment, shader) from None
        self.program = device.own(made)
        self.name: int = made.glo
        self.bits = bits
        self.uniforms: dict[str, Any] = {name: made[name] for name in made}
        self.holds: object = None
        """The material whose values its uniforms have."""
        for name, binding in _BLOCKS.items():
            if name in self.uniforms:
                self.uniforms[name].binding = binding
        device.gl.UseProgram(made.glo)
        own = [n for n, (of, _) in shader._declared.items() if of == "sampler2D"] if shader else []
        for name, unit in (*Unit.__members__.items(), *zip(own, GAME_UNITS, strict=False)):
            if name in self.uniforms:  # moderngl would ignore a samplerBuffer's.
                device.gl.Uniform1i(self.uniforms[name].location, unit)

    def set(self, name: str, value: object) -> None:
        """Nothing happens if the compiler found the uniform unused."""
        if name in self.uniforms:
            self.uniforms[name].value = value

    def write(self, name: str, data: bytes, item_bytes: int) -> None:
        """As `set`. A driver may also trim the unused tail of an array."""
        if uniform := self.uniforms.get(name):
            uniform.write(data[: item_bytes * uniform.array_length])


class Programs:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._programs: dict[tuple[str, int, str | None], Program] = {}
        self._arrays: dict[Program, moderngl.VertexArray] = {}

    def get(self, kind: str, bits: int = 0, shader: Shader | None = None) -> Program:
        """The program of `kind`_fragment.glsl."""
        key = kind, bits, shader.code if shader else None
        if key not in self._programs:
            self._programs[key] = Program(self._device, kind, bits, shader)
        return self._programs[key]

    def cover(self, program: Program | str, **uniforms: object) -> None:
        """Run a fragment shader over the viewport of the framebuffer in use."""
        if isinstance(program, str):
            program = self.get(program)
        if program not in self._arrays:
            empty = self._device.ctx.vertex_array(program.program, [])
            self._arrays[program] = self._device.own(empty)
        for name, value in uniforms.items():
            program.set(name, value)
        self._arrays[program].render(moderngl.TRIANGLES, 3)
