"""Uploads an image in bands of rows, so that no frame pays for all of a large one."""

from collections.abc import Iterator

import moderngl

from stepframe.engine.arrays import Bytes
from stepframe.engine.assets.texture import Image
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.materials import GpuImage

_BAND_BYTES = 1 << 20
_BAND_LEVELS = 4
"""The most mipmaps that are made band by band. The rest take 1/256 of the time."""
_RGBA, _RGBA8, _UNSIGNED_BYTE, _BASE_LEVEL = 0x1908, 0x8058, 0x1401, 0x813C


def upload(device: Device, held: GpuImage, image: Image, srgb: bool) -> Iterator[None]:
    """It pauses between pieces. The result is the same as that of `held.texture`."""
    if image.kind != "fixed" or held.is_uploaded(srgb):
        return
    version = image.version
    for _ in _pieces(device, held.reserve(image, srgb), image.pixels, srgb):
        yield
        if held.is_uploaded(srgb):  # A frame needed it meanwhile, and uploaded all of it.
            return
    held.mark_uploaded(srgb, version)


def _pieces(device: Device, texture: moderngl.Texture, pixels: Bytes, srgb: bool) -> Iterator[None]:
    gl, (width, height) = device.gl, texture.size
    encoding = raw.SRGB8_ALPHA8 if srgb else _RGBA8
    levels = _levels_by_band(device, pixels)
    if levels:
        yield  # Software clears the memory at each of the two allocations.
        gl.TextureStorage2D(texture.glo, max(width, height).bit_length(), encoding, width, height)
    rows = max(_BAND_BYTES // (4 * width) >> levels, 1) << levels
    for top in range(0, height, rows):
        yield
        band = pixels[top : top + rows]
        texture.write(band.data, (0, top, width, len(band)))
        device.uploaded_bytes += band.nbytes
        if levels:
            _shrink_band(device, texture, band, top, levels, encoding)
    yield
    if levels:
        gl.TextureParameteri(texture.glo, _BASE_LEVEL, levels)
        gl.GenerateTextureMipmap(texture.glo)
        gl.TextureParameteri(texture.glo, _BASE_LEVEL, 0)
    else:
        texture.build_mipmaps()


def _levels_by_band(device: Device, pixels: Bytes) -> int:
    """A GPU makes all mipmaps in no time, but software takes a third of a second for 4,096².

    A band has the whole image's mipmaps only for as long as both sides halve exactly.
    """
    if not (device.is_software and device.gl.has_4_5) or pixels.nbytes <= _BAND_BYTES:
        return 0
    sides = pixels.shape[0] | pixels.shape[1]
    halvings = (sides & -sides).bit_length() - 1
    return min(halvings, _BAND_LEVELS)


def _shrink_band(
    device: Device, texture: moderngl.Texture, band: Bytes, top: int, levels: int, encoding: int
) -> None:
    rows, width = band.shape[:2]
    alone = device.ctx.texture((width, rows), 4, band.data, internal_format=encoding)
    try:
        alone.build_mipmaps(0, levels)
        for level in range(1, levels + 1):
            area = 0, top >> level, width >> level, rows >> level
            shrunk = alone.read(level)
            device.gl.TextureSubImage2D(texture.glo, level, *area, _RGBA, _UNSIGNED_BYTE, shrunk)
    finally:
        alone.release()
