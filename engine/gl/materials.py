"""Materials on the GPU."""

import math
import re
from typing import Any

import moderngl
import numpy as np

from stepframe.engine.assets.material import BILLBOARDS, Material
from stepframe.engine.assets.shader import Shader, Uniforms
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.gl import features, raw
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.images import Form, GpuImage
from stepframe.engine.gl.lifetime import Copies
from stepframe.engine.gl.programs import GAME_UNITS, Program, Unit
from stepframe.engine.render.passes import Effect

_MAPS = {
    Unit.color_map: "texture",
    Unit.metallic_roughness_map: "metallic_roughness_texture",
    Unit.normal_map: "normal_texture",
    Unit.occlusion_map: "occlusion_texture",
    Unit.emissive_map: "emissive_texture",
}
_STRAIGHT, _PREMULTIPLIED, _MIPMAPPED_CUT_OUT = range(3)  # How maps.glsl reads a map.
_SETS_ALPHA = re.compile(r"\.alpha\s*\+?=(?!=)")


class GpuMaterial:
    """The uniforms and textures of a material or an effect."""

    def __init__(self) -> None:
        self.bits = 0
        self.values: list[tuple[str, bytes, int]] = []
        self.maps: list[tuple[int, GpuImage, Image, Form, moderngl.Sampler]] = []
        self.programs: dict[int, Program] = {}
        """By the features of the mesh, the batch and the view."""
        self._token = object()

    def use(self, program: Program) -> None:
        if program.holds is not self._token:
            program.holds = self._token  # Not itself, which would keep its images alive.
            for name, data, item_bytes in self.values:
                program.write(name, data, item_bytes)
        for unit, copy, image, form, sampler in self.maps:
            copy.texture(image, form).use(unit)
            sampler.use(unit)

    def release(self) -> None:
        """It owns no GL object."""


class Materials:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.images: Copies[Image, GpuImage] = Copies(lambda _: GpuImage(device))
        self.copies: Copies[Material | Effect, GpuMaterial] = Copies(self._translate)
        self._samplers: dict[tuple[object, ...], moderngl.Sampler] = {}
        self._units: set[int] = set()
        # Mesa's software filter is many times slower with it, and frays magnified texels.
        self._usual_anisotropy = 1 if device.is_software else 8

    def unbind_samplers(self) -> None:
        """They would override the settings of whatever texture comes to their units next."""
        for unit in self._units:
            self._device.gl.BindSampler(unit, 0)

    def _translate(self, source: Material | Effect) -> GpuMaterial:
        made = GpuMaterial()
        if isinstance(source, Material):
            self._add_surface(made, source)
        if source.shader is not None:
            self._add_uniforms(made, source.shader, source.uniforms)
        return made

    def _add_surface(self, made: GpuMaterial, m: Material) -> None:
        values = np.zeros((3 + 2 * len(_MAPS), 4), np.float32)
        values[0] = m.color
        values[1] = *(min(part * m.emissive_strength, 1e30) for part in m.emissive), m.alpha_cutoff
        values[2] = m.metallic, m.roughness, m.normal_scale, m.occlusion_strength
        made.bits = features.pack(
            LIT=not m.unlit,
            MASK=m.alpha_mode == "mask",
            BLEND=m.alpha_mode == "blend",
            ADD=m.alpha_mode == "add",
            BILLBOARD=BILLBOARDS.index(m.billboard) + 1 if m.billboard else 0,
            CUSTOM=m.shader is not None,
            FOGGED=not m.unlit if m.fog is None else m.fog,
        )
        for unit, name in _MAPS.items():
            if texture := getattr(m, name):
                made.bits |= features.pack(**{unit.name.upper(): 1})
                form = _form_of(m, unit, texture)
                across, down = texture._uv_rows
                values[3 + 2 * unit] = *across, texture.uv_set
                values[4 + 2 * unit] = *down, _reading(m, texture, form)
                self._add_map(made, int(unit), texture, form)
        made.values.append(("material", values.tobytes(), 16))
        if m.normal_texture:
            made.values.append(("normal_turn", _normal_turn(m.normal_texture), 16))

    def _add_uniforms(self, made: GpuMaterial, shader: Shader, uniforms: Uniforms) -> None:
        units = iter(GAME_UNITS)
        for name, value in uniforms:
            kind, length = shader._declared[name]
            if kind == "sampler2D":
                form = Form.DATA if name.endswith("_data") else Form.COLOR
                self._add_map(made, next(units), value, form)
            else:
                array: Any = np.array(value, np.int32 if kind in ("int", "bool") else np.float32)
                data = (array.reshape(-1, 4, 4).mT if kind == "mat4" else array).tobytes()
                made.values.append((name, data, len(data) // length))

    def _add_map(self, made: GpuMaterial, unit: int, texture: Texture, form: Form) -> None:
        self._units.add(unit)
        image = texture.image
        made.maps.append((unit, self.images[image], image, form, self._sampler(texture)))

    def _sampler(self, texture: Texture) -> moderngl.Sampler:
        smooth = texture.filter == texture.min_filter == texture.mipmap_filter == "linear"
        wanted = (texture.anisotropy or self._usual_anisotropy) if smooth else 1
        anisotropy = min(wanted, self._device.ctx.max_anisotropy)
        key = texture.filter, texture.min_filter, texture.mipmap_filter, texture.wrap, anisotropy
        if key not in self._samplers:
            mipmap = f"_mipmap_{texture.mipmap_filter}" if texture.mipmap_filter else ""
            names = texture.min_filter + mipmap, texture.filter
            shrunk, enlarged = (getattr(moderngl, name.upper()) for name in names)
            sampler = self._device.ctx.sampler(filter=(shrunk, enlarged))
            if anisotropy > 1:
                sampler.anisotropy = anisotropy
            for axis, mode in zip(
                (raw.TEXTURE_WRAP_S, raw.TEXTURE_WRAP_T), texture.wrap, strict=True
            ):
                self._device.gl.SamplerParameteri(raw.sampler_name(sampler), axis, raw.WRAPS[mode])
            self._samplers[key] = self._device.own(sampler)
        return self._samplers[key]


def _form_of(material: Material, unit: Unit, texture: Texture) -> Form:
    if unit not in (Unit.color_map, Unit.emissive_map):
        return Form.DATA
    # An emissive map's alpha means nothing, unless its image is also the one that cuts the surface.
    gives_alpha = material.texture is not None and texture.image is material.texture.image
    return Form.PREMULTIPLIED if gives_alpha and _hides_clear_texels(material) else Form.COLOR


def _hides_clear_texels(material: Material) -> bool:
    """If it may show them, they have to keep their colour."""
    if material.shader is not None and _SETS_ALPHA.search(material.shader.code):
        return False
    return material._blended or (material.alpha_mode == "mask" and material.alpha_cutoff > 0)


def _reading(material: Material, texture: Texture, form: Form) -> int:
    if form != Form.PREMULTIPLIED:
        return _STRAIGHT
    is_cut_out = material.alpha_mode == "mask" and texture.mipmap_filter is not None
    return _MIPMAPPED_CUT_OUT if is_cut_out else _PREMULTIPLIED


def _normal_turn(texture: Texture) -> bytes:
    """Undoes a normal map's rotation and mirroring. Its scale leaves the slopes as they are."""
    cos, sin = math.cos(texture.rotation), math.sin(texture.rotation)
    across, up = (-1 if part < 0 else 1 for part in texture.scale)
    columns = (across * cos, -up * sin), (across * sin, up * cos)
    return np.array(columns, np.float32).tobytes()
