"""Materials and their images on the GPU."""

from typing import Any

import moderngl
import numpy as np

from stepframe.engine.assets.material import BILLBOARDS, Material
from stepframe.engine.assets.shader import Shader, Uniforms
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.gl import features, raw
from stepframe.engine.gl.device import Device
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
_SRGB_MAPS = Unit.color_map, Unit.emissive_map


class GpuImage:
    """An image goes up once as sRGB and once as linear, if it is ever read both ways."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._textures: dict[bool, moderngl.Texture] = {}
        self._versions: dict[bool, int] = {}

    def texture(self, image: Image, srgb: bool) -> moderngl.Texture:
        """With the image's latest pixels. A target is always read as the light that was drawn."""
        srgb |= image.kind == "target"
        if self._versions.get(srgb) != image.version:
            device = self._device
            if srgb in self._textures and self._textures[srgb].size != image.size:
                device.release(self._textures.pop(srgb))  # Its file has been edited.
            if srgb in self._textures:
                self._textures[srgb].write(image.pixels.data)
            else:
                device.check_size(image.size, "A texture")
                encoding = raw.SRGB8_ALPHA8 if srgb else None
                made = device.ctx.texture(
                    image.size, 4, image.pixels.data, internal_format=encoding
                )
                self._textures[srgb] = device.own(made)
            self._textures[srgb].build_mipmaps()
            self._versions[srgb] = image.version
            device.uploaded_bytes += image.pixels.nbytes
        return self._textures[srgb]

    def is_uploaded(self, srgb: bool) -> bool:
        return srgb in self._versions

    def reserve(self, image: Image, srgb: bool) -> moderngl.Texture:
        """For the caller to fill in pieces. Until `mark_uploaded`, `texture` uploads it whole."""
        if srgb not in self._textures:
            self._device.check_size(image.size, "A texture")
            encoding = raw.SRGB8_ALPHA8 if srgb else None
            made = self._device.ctx.texture(image.size, 4, internal_format=encoding)
            self._textures[srgb] = self._device.own(made)
        return self._textures[srgb]

    def mark_uploaded(self, srgb: bool, version: int) -> None:
        self._versions[srgb] = version

    def release(self) -> None:
        self._device.release(*self._textures.values())


class GpuMaterial:
    """The uniforms and textures of a material or an effect."""

    def __init__(self) -> None:
        self.bits = 0
        self.values: list[tuple[str, bytes, int]] = []
        self.maps: list[tuple[int, GpuImage, Image, bool, moderngl.Sampler]] = []
        self.programs: dict[int, Program] = {}
        """By the features of the mesh, the batch and the view."""
        self._token = object()

    def use(self, program: Program) -> None:
        if program.holds is not self._token:
            program.holds = self._token  # Not itself, which would keep its images alive.
            for name, data, item_bytes in self.values:
                program.write(name, data, item_bytes)
        for unit, copy, image, srgb, sampler in self.maps:
            copy.texture(image, srgb).use(unit)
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
                values[3 + 2 * unit : 5 + 2 * unit] = [
                    (*r, texture.uv_set) for r in texture._uv_rows
                ]
                self._add_map(made, int(unit), texture, unit in _SRGB_MAPS)
        made.values.append(("material", values.tobytes(), 16))

    def _add_uniforms(self, made: GpuMaterial, shader: Shader, uniforms: Uniforms) -> None:
        units = iter(GAME_UNITS)
        for name, value in uniforms:
            kind, length = shader._declared[name]
            if kind == "sampler2D":
                self._add_map(made, next(units), value, not name.endswith("_data"))
            else:
                array: Any = np.array(value, np.int32 if kind in ("int", "bool") else np.float32)
                data = (array.reshape(-1, 4, 4).mT if kind == "mat4" else array).tobytes()
                made.values.append((name, data, len(data) // length))

    def _add_map(self, made: GpuMaterial, unit: int, texture: Texture, srgb: bool) -> None:
        self._units.add(unit)
        image = texture.image
        made.maps.append((unit, self.images[image], image, srgb, self._sampler(texture)))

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
