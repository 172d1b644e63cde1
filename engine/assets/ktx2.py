"""KTX2 images with Basis Universal data, which its own transcoder turns into plain pixels.

The transcoder trusts a file's sizes, so they are checked here first. It also leaves out what the
file says about its channels and its orientation.
"""

import struct
from typing import NamedTuple

import numpy as np

from stepframe.engine.arrays import Bytes
from stepframe.engine.assets import image_alpha, limits
from stepframe.engine.assets.reading import Reading
from stepframe.engine.errors import AssetError

_HEADER = struct.Struct("<12s13I16x3Q")
_MOST_BYTES_A_BLOCK = 16
# Places in the data format descriptor, and values found there.
_MODEL, _FLAGS, _FIRST_CHANNEL, _SAMPLE_BYTES = 12, 15, 31, 16
_ETC1S, _UASTC = 163, 166
_PREMULTIPLIED = 1
_GREEN_IN_ALPHA = {_ETC1S: [3, 4], _UASTC: [5]}
"""By model, the ids of the channels that hold two-channel data as (R, R, R, G)."""
_AS_BASIS = "Save it as ETC1S or UASTC, or as PNG."


class _Header(NamedTuple):
    """It ends with the entry of the largest mipmap, which is the only one that is read."""

    signature: bytes
    vulkan_format: int
    type_size: int
    width: int
    height: int
    depth: int
    layers: int
    faces: int
    levels: int
    supercompression: int
    descriptor_start: int
    descriptor_length: int
    notes_start: int
    notes_length: int
    level_start: int
    level_length: int
    level_unpacked_length: int


def decode_ktx2(reading: Reading, data: bytes, place: str) -> Bytes:
    """(height, width, 4) bytes, top row first, with colours that are not multiplied by alpha."""
    try:
        import opengl_basisu
    except ImportError:
        raise AssetError(
            f"{place} is a KTX2 image, whose decoder is not installed. Run `pip install "
            "opengl-basisu==0.1.0a2`, which on Linux for ARM needs a C++ compiler."
        ) from None
    header = _checked_header(data, place)
    reading.spend(4 * header.width * header.height + header.level_unpacked_length, place)
    try:
        transcoded = opengl_basisu.open(data).transcode("rgba8")
    except opengl_basisu.UnsupportedError as error:
        raise AssetError(
            f"{place} is a kind of KTX2 that is not read ({error}). {_AS_BASIS}"
        ) from None
    except opengl_basisu.BasisuError as error:
        raise _damaged(place, error) from None
    pixels = np.asarray(transcoded.data, np.uint8)
    _mend_channels(pixels, data[header.descriptor_start :][: header.descriptor_length])
    notes = data[header.notes_start : header.notes_start + header.notes_length]
    orientation = notes.partition(b"KTXorientation\0")[2][:2]
    return pixels[:: -1 if orientation[1:] == b"u" else 1, :: -1 if orientation[:1] == b"l" else 1]


def _damaged(place: str, why: object) -> AssetError:
    return AssetError(f"{place} is a damaged image ({why}). Save it again.")


def _checked_header(data: bytes, place: str) -> _Header:
    if len(data) < _HEADER.size:
        raise _damaged(place, "its KTX2 header is cut short")
    header = _Header._make(_HEADER.unpack_from(data))
    limits.check_image(place, header.width, header.height)
    if header.depth or header.layers > 1 or header.faces != 1:
        raise AssetError(
            f"{place} is a cube map, an array or a volume, and not one flat image. "
            "Save each image by itself."
        )
    if header.level_start + header.level_length > len(data):
        raise _damaged(place, "its KTX2 data is cut short")
    blocks = -(-header.width // 4) * -(-header.height // 4)
    if header.vulkan_format == 0 and header.level_unpacked_length > blocks * _MOST_BYTES_A_BLOCK:
        raise _damaged(place, "its KTX2 data is too long for its size")
    return header


def _mend_channels(pixels: Bytes, descriptor: bytes) -> None:
    if len(descriptor) <= _FIRST_CHANNEL:
        return
    channels = [each & 15 for each in descriptor[_FIRST_CHANNEL::_SAMPLE_BYTES]]
    if channels == _GREEN_IN_ALPHA.get(descriptor[_MODEL]):
        # Encoders write normal maps so, and leave the third part to be worked out.
        x, y = (pixels[..., channel] / np.float32(127.5) - 1 for channel in (0, 3))
        pixels[..., 1] = pixels[..., 3]
        pixels[..., 2] = np.sqrt(np.maximum(1 - x * x - y * y, 0)) * 127.5 + 128
        pixels[..., 3] = 255
    elif descriptor[_FLAGS] & _PREMULTIPLIED:
        image_alpha.unmultiply(pixels)
