"""Materials and their images on the GPU."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from stepframe.engine.assets.material import Material
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.errors import PlatformError
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.lifetime import Copies
from stepframe.engine.gl.programs import Defines, Program, Unit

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

    def texture(self, image: Image, srgb: bool) -> moderngl.Texture:
        if srgb not in self._textures:
            device, (height, width, _) = self._device, image.pixels.shape
            if max(width, height) > device.max_side:
                raise PlatformError(
                    f"A texture is {width} x {height}, but this driver's limit is "
                    f"{device.max_side} a side. Scale it down."
                )
            encoding = raw.SRGB8_ALPHA8 if srgb else None
            made = device.ctx.texture(
                (width, height), 4, image.pixels.data, internal_format=encoding
            )
            self._textures[srgb] = device.own(made)
            made.build_mipmaps()
            device.uploaded_bytes += image.pixels.nbytes
        return self._textures[srgb]

    def release(self) -> None:
        self._device.release(*self._textures.values())


class GpuMaterial(NamedTuple):
    defines: Defines
    values: bytes
    """The shader's `material` array."""
    maps: list[tuple[Unit, moderngl.Texture, moderngl.Sampler]]

    def use(self, program: Program) -> None:
        uniform = program.uniforms["material"]
        uniform.write(self.values[: 16 * uniform.array_length])  # A driver may trim its tail.
        for unit, texture, sampler in self.maps:
            texture.use(unit)
            sampler.use(unit)


class Materials:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.images: Copies[Image, GpuImage] = Copies(lambda _: GpuImage(device))
        self._materials: WeakKeyDictionary[Material, GpuMaterial] = WeakKeyDictionary()
        self._samplers: dict[tuple[object, ...], moderngl.Sampler] = {}

    def __getitem__(self, material: Material) -> GpuMaterial:
        found = self._materials.get(material)
        if found is None:
            found = self._materials[material] = self._translate(material)
        return found

    def unbind_samplers(self) -> None:
        """They would override the settings of whatever texture comes to their units next."""
        for unit in _MAPS if self._samplers else ():
            self._device.gl.BindSampler(unit, 0)

    def _translate(self, m: Material) -> GpuMaterial:
        values = np.zeros((3 + 2 * len(_MAPS), 4), np.float32)
        values[0] = m.color
        values[1] = *(min(part * m.emissive_strength, 1e30) for part in m.emissive), m.alpha_cutoff
        values[2] = m.metallic, m.roughness, m.normal_scale, m.occlusion_strength
        defines, maps = [("MASK", m.alpha_mode == "mask"), ("BLEND", m.alpha_mode == "blend")], []
        for unit, name in _MAPS.items():
            texture: Texture | None = getattr(m, name)
            defines.append((unit.name.upper(), texture is not None))
            if texture is not None:
                values[3 + 2 * unit : 5 + 2 * unit] = _uv_rows(texture)
                image = self.images[texture.image].texture(texture.image, unit in _SRGB_MAPS)
                maps.append((unit, image, self._sampler(texture)))
        return GpuMaterial(tuple(defines), values.tobytes(), maps)

    def _sampler(self, texture: Texture) -> moderngl.Sampler:
        key = texture.filter, texture.min_filter, texture.mipmap_filter, texture.wrap
        if key not in self._samplers:
            mipmap = f"_mipmap_{texture.mipmap_filter}" if texture.mipmap_filter else ""
            names = texture.min_filter + mipmap, texture.filter
            shrunk, enlarged = (getattr(moderngl, name.upper()) for name in names)
            sampler = self._device.ctx.sampler(filter=(shrunk, enlarged))
            for axis, mode in zip(
                (raw.TEXTURE_WRAP_S, raw.TEXTURE_WRAP_T), texture.wrap, strict=True
            ):
                self._device.gl.SamplerParameteri(raw.sampler_name(sampler), axis, raw.WRAPS[mode])
            self._samplers[key] = self._device.own(sampler)
        return self._samplers[key]


def _uv_rows(texture: Texture) -> list[tuple[float, ...]]:
    """KHR_texture_transform's matrix. With v down, a positive rotation turns UVs anticlockwise."""
    cos, sin = math.cos(texture.rotation), math.sin(texture.rotation)
    (across, down), (u, v) = texture.scale, texture.offset
    return [(cos * across, sin * down, u, texture.uv_set), (-sin * across, cos * down, v, 0)]
