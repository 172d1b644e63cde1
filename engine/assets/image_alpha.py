"""The alpha that an image's format defines, where Pillow reads it otherwise.

Each format's function takes the picture, the bytes of its file and its RGBA pixels as Pillow gives
them, and corrects the pixels in place. Pillow is right about GIF, WebP and TIFF.
"""

import io
import struct
from collections.abc import Callable

import numpy as np
import PIL.Image

from stepframe.engine.arrays import Array

_PNG_GREY, _PNG_RGB, _PNG_PALETTE = 0, 2, 3
_BMP_PLAIN, _BMP_HEADER_WITH_ALPHA = 0, 56
_TGA_SIGNATURE = b"TRUEVISION-XFILE.\0"
_TGA_ALPHA_TYPE_AT = 494  # In the extension area.
_TGA_NOT_ALPHA, _TGA_STRAIGHT, _TGA_PREMULTIPLIED = (0, 1, 2), 3, 4
_DDS_FOURCC, _DDS_LUMINANCE_AND_ALPHA = 0x4, 0x20001
_DDS_PREMULTIPLIED, _DDS_OPAQUE = 2, 3


def correct(picture: PIL.Image.Image, data: bytes, pixels: Array) -> None:
    if picture.format in _RULES:
        _RULES[picture.format](picture, data, pixels)


def _png(picture: PIL.Image.Image, data: bytes, pixels: Array) -> None:
    """tRNS has an alpha for each entry of a palette, or else one colour that is clear.

    That colour is compared with the samples as they are stored, before they are scaled to bytes.
    """
    chunk = _png_chunk(data, b"tRNS")
    if not chunk:
        return
    depth, color_type = struct.unpack_from(">8x2B", _png_chunk(data, b"IHDR"))
    if color_type == _PNG_PALETTE:
        alphas = np.frombuffer(chunk.ljust(256, b"\xff"), np.uint8)
        pixels[..., 3] = alphas[np.asarray(picture)]
    elif color_type in (_PNG_GREY, _PNG_RGB):
        channels = 3 if color_type == _PNG_RGB else 1
        largest = 2**depth - 1
        key = np.frombuffer(chunk, ">u2", channels) & largest
        if depth < 16:
            samples = pixels[..., :channels] // (255 // largest)
        elif color_type == _PNG_GREY:
            samples = np.asarray(picture)[..., None]
        else:
            samples = pixels[..., :3].astype(np.uint16) << 8 | _png_low_bytes(data)
        pixels[..., 3] = 255
        pixels[(samples == key).all(axis=2), 3] = 0


def _png_chunk(data: bytes, wanted: bytes) -> bytes:
    """The content of a chunk that comes before the pixels. Empty if there is none."""
    at = 8
    while at + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        if kind == wanted:
            return data[at + 8 : at + 8 + length]
        if kind == b"IDAT":
            break
        at += 12 + length
    return b""


def _png_low_bytes(data: bytes) -> Array:
    """Pillow keeps the high byte of 16-bit RGB. Told the other byte order, it keeps the low."""
    with PIL.Image.open(io.BytesIO(data), formats=["PNG"]) as picture:
        picture.tile = [tile._replace(args="RGB;16L") for tile in picture.tile]
        return np.asarray(picture)


def _bmp(picture: PIL.Image.Image, data: bytes, pixels: Array) -> None:
    """The spare bits of a 16- or 32-bit pixel are alpha only if the header has a mask for them."""
    start, header_size = struct.unpack_from("<2I", data, 10)
    if header_size < _BMP_HEADER_WITH_ALPHA or picture.mode == "RGBA":
        return
    signed_height, bits, compression = struct.unpack_from("<i2xHI", data, 22)
    (mask,) = struct.unpack_from("<I", data, 66)
    if bits not in (16, 32) or not 0 < mask < 2**bits:
        return
    size = bits // 8
    stride = -(-picture.width * size // 4) * 4
    words = np.ndarray(pixels.shape[:2], f"<u{size}", data, start, (stride, size))
    alpha = np.rint((words & mask) * (255 / mask))
    # Some programs fill in the mask of a plain BMP, and leave the bits themselves at zero.
    if compression != _BMP_PLAIN or alpha.any():
        pixels[..., 3] = alpha[::-1] if signed_height > 0 else alpha


def _tga(picture: PIL.Image.Image, data: bytes, pixels: Array) -> None:
    """The extension area says what a pixel's spare bits are. Failing that, the header does."""
    is_mapped = picture.mode == "P"
    depth = data[7] if is_mapped else data[16]
    alpha_bits = data[17] & 0xF
    has_one_bit = depth == 16 and picture.mode != "LA"
    alpha = pixels[..., 3]
    if has_one_bit:
        np.invert(alpha, out=alpha)  # Pillow takes a set bit for clear.
    alpha_type = _tga_alpha_type(data)
    if alpha_type == _TGA_PREMULTIPLIED:
        unmultiply(pixels)
    elif alpha_type in _TGA_NOT_ALPHA:
        alpha[:] = 255
    elif alpha_type != _TGA_STRAIGHT:
        # Many programs miscount. They write 0 for a byte of real alpha, or 1 for an unused bit.
        is_unused = not alpha.any() and (has_one_bit or not alpha_bits)
        if is_unused or (has_one_bit and not alpha_bits):
            alpha[:] = 255


def _tga_alpha_type(data: bytes) -> int | None:
    if not data.endswith(_TGA_SIGNATURE):
        return None
    (extension,) = struct.unpack_from("<I", data, len(data) - 26)
    at = extension + _TGA_ALPHA_TYPE_AT
    return data[at] if extension and at < len(data) else None


def _dds(picture: PIL.Image.Image, data: bytes, pixels: Array) -> None:
    """A DX10 header says what alpha means. An older file may pack grey and alpha in a byte."""
    flags, code, bits = struct.unpack_from("<I4sI", data, 80)
    if flags & _DDS_FOURCC and code == b"DX10":
        alpha_mode = data[144] & 0x7
        if alpha_mode == _DDS_PREMULTIPLIED:
            unmultiply(pixels)
        elif alpha_mode == _DDS_OPAQUE:
            pixels[..., 3] = 255
    elif (flags, bits, data[104]) == (_DDS_LUMINANCE_AND_ALPHA, 8, 0xF0):
        pixels[..., 3] = (pixels[..., 0] >> 4) * 17
        pixels[..., :3] = (pixels[..., :3] & 0xF) * 17


def unmultiply(pixels: Array) -> None:
    height, width, _ = pixels.shape
    multiplied = PIL.Image.frombytes("RGBa", (width, height), pixels.tobytes())
    pixels[:] = np.asarray(multiplied.convert("RGBA"))


_RULES: dict[str | None, Callable[[PIL.Image.Image, bytes, Array], None]] = {
    "PNG": _png,
    "BMP": _bmp,
    "TGA": _tga,
    "DDS": _dds,
}
