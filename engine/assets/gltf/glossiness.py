"""Converts KHR_materials_pbrSpecularGlossiness to metallic-roughness, texel by texel.

A base colour c with a metallic m reflects 0.04 (1 - m) + c m, and scatters 0.96 (1 - m) c. The
older model gives those two amounts directly, so the conversion solves them for c and m.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Bytes, Floats
from stepframe.engine.assets import limits, pacing
from stepframe.engine.assets.reading import Reading
from stepframe.engine.assets.texture import Image, Texture
from stepframe.engine.maths.color import srgb_to_linear

_DIELECTRIC = 0.04
"""The share of light that what is not metal reflects head on."""
_BAND_PIXELS = 1 << 15
_LIGHT_STEPS = 1 << 14
"""In the table that encodes light as sRGB. The darkest byte is five steps wide."""


class Glossy(NamedTuple):
    diffuse: tuple[float, ...]
    """Linear colour, and alpha."""
    specular: tuple[float, ...]
    """Linear colour, and glossiness."""
    diffuse_map: Texture | None
    specular_map: Texture | None


class Converter:
    """For one file. Materials that differ only in other ways share their new images."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._baked: dict[Glossy, tuple[Image, Image]] = {}

    def convert(self, glossy: Glossy, place: object) -> dict[str, Any]:
        """`Material`'s arguments for colour, metal and roughness."""
        diffuse_map, specular_map = glossy.diffuse_map, glossy.specular_map
        guide = diffuse_map or specular_map
        if guide is None or (specular_map is None and max(glossy.specular[:3]) <= _DIELECTRIC):
            return _from_factors(glossy)
        if specular_map and _placing(specular_map) != _placing(guide):
            # Their texels do not line up, so the diffuse map stays as it is.
            finish = self._bake(
                glossy._replace(diffuse=_mean_diffuse(glossy), diffuse_map=None), place
            )
            return _from_maps(glossy.diffuse, guide, specular_map.replace(image=finish[1]))
        color, finish_image = self._bake(glossy, place)
        maps = guide.replace(image=color), (specular_map or guide).replace(image=finish_image)
        return _from_maps((1, 1, 1, glossy.diffuse[3]), *maps)

    def _bake(self, glossy: Glossy, place: object) -> tuple[Image, Image]:
        """The base colour and the metallic-roughness images, as fine as the finer map."""
        if glossy in self._baked:
            return self._baked[glossy]
        maps = glossy.diffuse_map, glossy.specular_map
        width, height = np.max([each.image.size for each in maps if each], axis=0).tolist()
        limits.check_image(f"the image that {place} is converted to", width, height)
        self._reading.spend(2 * 4 * width * height, place)
        color, finish = np.full((2, height, width, 4), 255, np.uint8)
        rows = max(_BAND_PIXELS // width, 1)
        for top in range(0, height, rows):
            pacing.breathe()
            band = slice(top, min(top + rows, height))
            diffuse, specular = (_band(each, band, width, height) for each in maps)
            base, metallic = _solve(
                _light(diffuse, glossy.diffuse), _light(specular, glossy.specular)
            )
            color[band, :, :3] = np.moveaxis(_encoded(base), 0, -1)
            color[band, :, 3] = diffuse[3]
            finish[band, :, 1] = np.rint(255 - specular[3] * np.float32(glossy.specular[3]))
            finish[band, :, 2] = np.rint(255 * metallic)
        self._baked[glossy] = Image(color), Image(finish)
        return self._baked[glossy]


def _from_factors(glossy: Glossy) -> dict[str, Any]:
    """A diffuse map needs no conversion, if the surface is not metal."""
    diffuse, specular = (np.array(each[:3], np.float32)[:, None] for each in glossy[:2])
    base, metallic = _solve(diffuse, specular)
    return {
        "color": (*base[:, 0].tolist(), glossy.diffuse[3]),
        "metallic": metallic.item(),
        "roughness": 1 - glossy.specular[3],
        "texture": glossy.diffuse_map,
    }


def _from_maps(color: tuple[float, ...], texture: Texture, finish: Texture) -> dict[str, Any]:
    factors = {"color": color, "metallic": 1, "roughness": 1}
    return factors | {"texture": texture, "metallic_roughness_texture": finish}


def _solve(diffuse: Floats, specular: Floats) -> tuple[Floats, Floats]:
    """The base colour and the metallic, from linear colours whose first axis is the channel."""
    scattered = diffuse * (1 - specular.max(axis=0)) / (1 - _DIELECTRIC)  # It is c (1 - m).
    reflected = _brightness(specular)
    # With c taken out, brightness alone leaves a quadratic equation in m.
    linear = _brightness(scattered) + reflected - 2 * _DIELECTRIC
    constant = np.minimum(_DIELECTRIC - reflected, 0)
    root = (np.sqrt(linear * linear - 4 * _DIELECTRIC * constant) - linear) / (2 * _DIELECTRIC)
    metallic = np.where(reflected > _DIELECTRIC, np.clip(root, 0, 1), 0)
    # c is c (1 - m) + c m. What is no metal takes nothing from its reflections.
    of_metal = np.clip(specular - _DIELECTRIC * (1 - metallic), 0, metallic)
    return np.clip(scattered + of_metal, 0, 1), metallic


def _brightness(color: Floats) -> Floats:
    red, green, blue = color
    return np.asarray(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _placing(texture: Texture) -> tuple[object, ...]:
    return texture.uv_set, texture.offset, texture.rotation, texture.scale


def _mean_diffuse(glossy: Glossy) -> tuple[float, ...]:
    assert glossy.diffuse_map is not None
    pixels = glossy.diffuse_map.image.pixels.reshape(-1, 4)
    means = pixels[:: len(pixels) // _BAND_PIXELS + 1].mean(axis=0).round().astype(np.uint8)
    return *_light(means[:, None, None], glossy.diffuse).ravel().tolist(), glossy.diffuse[3]


def _band(texture: Texture | None, band: slice, width: int, height: int) -> Bytes:
    """(4, rows, width): some rows of a map, enlarged to a size. No map is one white texel."""
    if texture is None:
        return np.full((4, 1, 1), 255, np.uint8)
    pixels = texture.image.pixels
    if texture.image.size == (width, height):
        return np.asarray(np.moveaxis(pixels[band], -1, 0))
    lines = (2 * np.arange(band.start, band.stop) + 1) * len(pixels) // (2 * height)
    columns = (2 * np.arange(width) + 1) * pixels.shape[1] // (2 * width)
    return np.asarray(np.moveaxis(pixels[lines][:, columns], -1, 0))


def _light(texels: Bytes, factors: tuple[float, ...]) -> Floats:
    """(3, rows, width): linear colours times their factors."""
    return _decoding().take(texels[:3]) * np.array(factors[:3], np.float32)[:, None, None]


def _encoded(light: Floats) -> Bytes:
    steps = (light * (_LIGHT_STEPS - 1) + 0.5).astype(np.int32)
    return np.asarray(_encoding().take(steps))


@cache
def _decoding() -> Floats:
    return np.array([srgb_to_linear(value / 255) for value in range(256)], np.float32)


@cache
def _encoding() -> Bytes:
    between = (_decoding()[1:] + _decoding()[:-1]) / 2
    return between.searchsorted(np.arange(_LIGHT_STEPS) / (_LIGHT_STEPS - 1)).astype(np.uint8)
