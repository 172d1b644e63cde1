"""Uploads an image in bands of rows, so that no frame pays for all of a large one."""

from collections.abc import Iterator

import moderngl
import numpy as np

from stepframe.engine.arrays import Bytes
from stepframe.engine.assets.texture import Image
from stepframe.engine.gl import raw
from stepframe.engine.gl.device import Device
from stepframe.engine.gl.images import Form, GpuImage, texels_in

_BAND_BYTES = 1 << 20
_BAND_LEVELS = 4
"""The most mipmaps that are made band by band. The rest take 1/256 of the time."""
_RGBA, _RGBA8, _UNSIGNED_BYTE = 0x1908, 0x8058, 0x1401


def upload(device: Device, held: GpuImage, image: Image, form: Form) -> Iterator[None]:
    """It pauses between pieces. The result is the same as that of `held.texture`."""
    form = held.stored_form(image, form)
    if image.kind != "fixed" or held.is_uploaded(form):
        return
    version = image.version
    for _ in _pieces(device, held.reserve(image, form), image.pixels, form):
        yield
        if held.is_uploaded(form):  # A frame needed it meanwhile, and uploaded all of it.
            return
    held.mark_uploaded(form, version)


def _pieces(device: Device, texture: moderngl.Texture, pixels: Bytes, form: Form) -> Iterator[None]:
    width, height = texture.size
    encoding = _RGBA8 if form == Form.DATA else raw.SRGB8_ALPHA8
    levels, last = _levels_by_band(device, pixels), max(width, height).bit_length() - 1
    if levels:
        yield  # Software clears the memory at each of the two allocations.
        device.gl.TextureStorage2D(texture.glo, last + 1, encoding, width, height)
    rows = max(_BAND_BYTES // (4 * width) >> levels, 1) << levels
    shrunk = []
    for top in range(0, height, rows):
        yield
        band = texels_in(form, pixels[top : top + rows])
        texture.write(band.data, (0, top, width, len(band)))
        device.uploaded_bytes += band.nbytes
        if levels:
            shrunk.append(_shrink(device, texture, encoding, band, top, range(1, levels + 1)))
    yield
    if levels:
        _shrink(device, texture, encoding, np.concatenate(shrunk), 0, range(levels + 1, last + 1))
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


def _shrink(
    device: Device, texture: moderngl.Texture, encoding: int, band: Bytes, top: int, levels: range
) -> Bytes:
    """Fill in `levels` from a band of the level before them. Returns the band in the last."""
    rows, width = band.shape[:2]
    alone = device.ctx.texture((width, rows), 4, band.data, internal_format=encoding)
    try:
        alone.build_mipmaps(0, len(levels))
        device.ctx.finish()  # Without this, llvmpipe may read a level before it has drawn it.
        for halvings, level in enumerate(levels, 1):
            size = max(width >> halvings, 1), max(rows >> halvings, 1)
            data = alone.read(halvings)
            area = 0, top >> halvings, *size
            device.gl.TextureSubImage2D(texture.glo, level, *area, _RGBA, _UNSIGNED_BYTE, data)
            band = np.frombuffer(data, np.uint8).reshape(size[1], size[0], 4)
    finally:
        alone.release()
    return band
