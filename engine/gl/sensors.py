"""The back end of camera sensors: many small views, drawn as the tiles of one picture.

It has a context of its own, on a thread of its own. So a sensor can be read at any moment, also
in a window's game, and the context that is current there stays so.
"""

import ctypes
import math
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from stepframe.engine.arrays import Array, Bytes, Floats
from stepframe.engine.assets.material import BILLBOARDS, Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.gl import raw
from stepframe.engine.gl.context import claim_driver, offscreen_context
from stepframe.engine.gl.device import BufferTexture, Device
from stepframe.engine.gl.lifetime import Copies
from stepframe.engine.gl.materials import Materials
from stepframe.engine.gl.programs import Unit, shader_source
from stepframe.engine.render.sensed import SHEET_SIDE, Batch, SensedScene, Sheet

_MAPS = {"color_map": "texture", "emissive_map": "emissive_texture"}
_TABLES = {
    "pairs": raw.RGBA32I,
    "items": raw.RGBA32I,
    "lights": raw.RGBA32I,
    "frames": raw.RGBA32F,
    "palette": raw.RGBA32F,
    "morph_weights": raw.RG32F,
}
_FIRST_FREE_UNIT = max(Unit[name] for name in _MAPS) + 1
_UNITS = {name: int(Unit[name]) for name in _MAPS}
_UNITS |= {name: unit for unit, name in enumerate([*_TABLES, "morph_offsets"], _FIRST_FREE_UNIT)}
_BLENDED_CUTOFF = 0.5
"""A pixel has one depth and one entity, so a blended surface is either there or not."""


def draw_sheet(scene: SensedScene, sheet: Sheet) -> tuple[Bytes, Floats]:
    """Each view's sRGB colours, (views, height, width, 3), and its depths and items, (..., 2).

    An item is one more than its number, and 0 where there is none.
    """
    claim_driver()
    return _thread().submit(lambda: _drawer().draw(scene, sheet)).result()


@cache
def _thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "stepframe sensors")


@cache
def _drawer() -> "_Drawer":
    return _Drawer(Device(offscreen_context()))


class _Table:
    """An array that shaders read by index."""

    def __init__(self, device: Device, name: str, texel: int) -> None:
        self._device, self._unit = device, _UNITS[name]
        self._buffer = device.buffer()
        self._texture = BufferTexture(device, self._buffer, texel, f"sensors' {name}")

    def fill(self, values: Array) -> None:
        data = values.reshape(-1).view(np.uint8)
        if len(data) % 16:  # A last texel that is not whole could not be read.
            data = np.concatenate([data, np.zeros(8, np.uint8)])
        self._device.fill(self._buffer, data)
        self.use()

    def use(self) -> None:
        self._texture.use(self._unit)

    def release(self) -> None:
        self._device.release(self._texture, self._buffer)


class _Shape:
    """A mesh on the GPU."""

    def __init__(self, device: Device, mesh: Mesh) -> None:
        self._device = device
        self._load(mesh)

    def follow(self, mesh: Mesh) -> None:
        if self._version != mesh._version:
            self.release()
            self._load(mesh)

    def _load(self, mesh: Mesh) -> None:
        inputs = {"position": mesh.positions, "normal": mesh.normals, "color": mesh.colors}
        if sets := [uvs for uvs in (mesh.uvs, mesh.uvs1) if uvs is not None]:
            inputs["uvs"] = np.hstack([sets[0], sets[-1]])
        influences = 0 if mesh.joints is None else mesh.joints.shape[1]
        for name in ("joints", "weights"):
            for group in range(influences // 4):
                inputs[f"{name}{group}"] = getattr(mesh, name)[:, 4 * group : 4 * group + 4]
        self._inputs = {
            f"in_{name}": (
                self._device.buffer(np.ascontiguousarray(values)),
                f"{values.shape[1]}{values.dtype.kind}",
            )
            for name, values in inputs.items()
            if values is not None
        }
        self._indices = self._device.buffer(mesh.indices)
        self._arrays: dict[int, moderngl.VertexArray] = {}
        self._version = mesh._version
        self._load_morphs(mesh)
        self.defines = {
            "INFLUENCES": influences,
            "MORPHED": self._morphs is not None,
            "HAS_UVS": bool(sets),
            "HAS_COLORS": mesh.colors is not None,
            "FLAT": mesh.flat,
        }

    def _load_morphs(self, mesh: Mesh) -> None:
        self._morphs = None
        if mesh.morph_positions is not None:
            self._morph_size = mesh.morph_positions.shape[:2]
            offsets = np.zeros((*self._morph_size, 2, 4), np.float32)
            offsets[:, :, 0, :3] = mesh.morph_positions
            offsets[:, :, 1, :3] = 0 if mesh.morph_normals is None else mesh.morph_normals
            self._morphs = _Table(self._device, "morph_offsets", raw.RGBA32F)
            self._morphs.fill(offsets)

    def draw(self, program: Any, instances: int) -> None:
        if program.glo not in self._arrays:
            used = [(*each, name) for name, each in self._inputs.items() if program.get(name, None)]
            array = self._device.ctx.vertex_array(program, used, self._indices)
            self._arrays[program.glo] = self._device.own(array)
        if self._morphs is not None:
            self._morphs.use()
            _set(program, morph_size=self._morph_size)
        self._arrays[program.glo].render(moderngl.TRIANGLES, instances=instances)

    def release(self) -> None:
        buffers = (buffer for buffer, _ in self._inputs.values())
        self._device.release(*self._arrays.values(), *buffers, self._indices)
        if self._morphs is not None:
            self._morphs.release()


class _Drawer:
    def __init__(self, device: Device) -> None:
        self._device, self._ctx = device, device.ctx
        self._materials = Materials(device)
        self._shapes: Copies[Mesh, _Shape] = Copies(lambda mesh: _Shape(device, mesh))
        self._tables = {name: _Table(device, name, texel) for name, texel in _TABLES.items()}
        self._programs: dict[tuple[int, ...], moderngl.Program] = {}
        self._maps_of: WeakKeyDictionary[Material, Material] = WeakKeyDictionary()
        """For each material, an opaque one with only the maps that sensors read."""
        self._target: Any = None
        self._ctx.enable_direct(raw.FRAMEBUFFER_SRGB)
        for edge in range(4):
            self._ctx.enable_direct(raw.CLIP_DISTANCE0 + edge)

    def draw(self, scene: SensedScene, sheet: Sheet) -> tuple[Bytes, Floats]:
        for copies in (self._shapes, self._materials.copies, self._materials.images):
            copies.release_orphans()
        (width, height), views = sheet.size, len(sheet.frames)
        columns = min(math.ceil(math.sqrt(views * height / width)), views, SHEET_SIDE // width)
        rows = math.ceil(views / columns)
        area = 0, 0, columns * width, rows * height
        self._clear(area, sheet)
        tables = sheet.pairs, scene.items, scene.lights, sheet.frames, scene.joints, scene.weights
        for table, values in zip(self._tables.values(), tables, strict=True):
            table.fill(values)
        shared = {"grid": (columns, rows), "lens": sheet.lens, "light_count": len(scene.lights)}
        shared |= {"above": scene.above, "below": scene.below}
        for batch in sheet.batches:
            self._draw_batch(batch, shared)

        def read(attachment: int, parts: int, dtype: str, layout: str) -> Array:
            pixels = np.empty((rows, height, columns, width, parts), dtype)
            self._target.read_into(pixels, area, parts, attachment, dtype=layout)
            return pixels.swapaxes(1, 2).reshape(-1, height, width, parts)[:views]

        return read(0, 4, "u1", "f1")[..., :3], read(1, 2, "f4", "f4")

    def _clear(self, area: tuple[int, int, int, int], sheet: Sheet) -> None:
        if self._target is None or area[2] > self._target.width or area[3] > self._target.height:
            self._grow_target(*area[2:])
        raw.use_framebuffer(self._ctx, self._target, area)
        gl = self._device.gl
        gl.ClearBufferfv(raw.COLOR, 0, (ctypes.c_float * 4)(*sheet.background))
        gl.ClearBufferfv(raw.COLOR, 1, (ctypes.c_float * 4)(sheet.lens.far))
        gl.clear_depth()

    def _grow_target(self, width: int, height: int) -> None:
        ctx, own, old = self._ctx, self._device.own, self._target
        size = (width, height) if old is None else (max(width, old.width), max(height, old.height))
        self._device.check_size(size, "The picture of all the sensors' views")
        if old is not None:
            self._device.release(old, *old.color_attachments, old.depth_attachment)
        colors = own(ctx.texture(size, 4, internal_format=raw.SRGB8_ALPHA8))
        places, depths = own(ctx.texture(size, 2, dtype="f4")), own(ctx.depth_renderbuffer(size))
        self._target = own(ctx.framebuffer([colors, places], depths))

    def _draw_batch(self, batch: Batch, shared: dict[str, Any]) -> None:
        shape, material = self._shapes[batch.mesh], batch.material
        shape.follow(batch.mesh)
        program = self._program(shape.defines | _defines_of(material))
        cutoff = material.alpha_cutoff if material.alpha_mode == "mask" else _BLENDED_CUTOFF
        emission = tuple(min(part * material.emissive_strength, 1e30) for part in material.emissive)
        _set(program, color=material.color, emission=emission, cutoff=cutoff)
        _set(program, first_pair=batch.first, **shared)
        if any(getattr(material, name) for name in _MAPS.values()):
            self._use_maps(program, material)
        culling = moderngl.NOTHING if material.double_sided else moderngl.CULL_FACE
        self._ctx.enable_only(moderngl.DEPTH_TEST | culling)
        self._ctx.front_face = "ccw" if batch.is_mirrored else "cw"  # Tiles are upside down.
        shape.draw(program, batch.length)

    def _use_maps(self, program: Any, material: Material) -> None:
        rows = np.zeros((len(_MAPS), 2, 4), np.float32)
        for pair, name in zip(rows, _MAPS.values(), strict=True):
            if texture := getattr(material, name):
                pair[:] = [(*row, texture.uv_set) for row in texture._uv_rows]
        if uniform := program.get("map_rows", None):
            uniform.write(rows.reshape(-1, 4)[: uniform.array_length].tobytes())
        if material not in self._maps_of:
            self._maps_of[material] = Material(**{n: getattr(material, n) for n in _MAPS.values()})
        maps = self._materials.copies[self._maps_of[material]].maps
        for unit, copy, image, form, sampler in maps:
            copy.texture(image, form).use(unit)
            sampler.use(unit)

    def _program(self, defines: dict[str, int]) -> moderngl.Program:
        key = tuple(defines.values())
        if key not in self._programs:
            header = "#version 330 core\n"
            header += "".join(f"#define {name} {value:d}\n" for name, value in defines.items())
            vertex, fragment = (
                header + shader_source(f"sensor_{stage}.glsl") for stage in ("vertex", "fragment")
            )
            program: Any = self._ctx.program(vertex, fragment)
            self._programs[key] = program
            self._device.gl.UseProgram(program.glo)
            for name, unit in _UNITS.items():
                if uniform := program.get(name, None):  # moderngl would ignore a samplerBuffer's.
                    self._device.gl.Uniform1i(uniform.location, unit)
        return self._programs[key]


def _defines_of(material: Material) -> dict[str, int]:
    return {
        "LIT": not material.unlit,
        "CUT": material.alpha_mode != "opaque",
        "BILLBOARD": BILLBOARDS.index(material.billboard) + 1 if material.billboard else 0,
        **{name.upper(): getattr(material, field) is not None for name, field in _MAPS.items()},
    }


def _set(program: Any, **uniforms: object) -> None:
    """Nothing happens for one that the compiler found unused."""
    for name, value in uniforms.items():
        if uniform := program.get(name, None):
            uniform.value = value
