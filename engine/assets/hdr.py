"""Reads Radiance .hdr images: RGBE pixels, flat or in either run-length coding."""

import re

import numpy as np

from stepframe.engine.arrays import Floats, frozen
from stepframe.engine.assets import limits
from stepframe.engine.assets.reading import EXPORT_AGAIN, Reading
from stepframe.engine.errors import AssetError

_HEADER_BYTES = 65_536
# The axis from one scanline to the next, then the one along each. The usual is -Y, +X.
_RESOLUTION = re.compile(rb"\n\r?\n([-+])([XY]) +(\d{1,9}) +([-+])([XY]) +(\d{1,9}) *\r?\n")
_FORMAT = re.compile(rb"^FORMAT= *(\S{1,40})", re.MULTILINE)
_REPEAT = b"\1\1\1"
# What a mantissa of 1 stands for, by exponent byte. Exponent 0 is black.
_UNITS = np.r_[0, np.ldexp(1.0, np.arange(1, 256) - 136)].astype(np.float32)


def read_hdr(reading: Reading) -> Floats:
    data = reading.read(reading.path)
    resolution = _read_header(data)
    row_sign, row_axis, _, column_sign, column_axis, _ = resolution.groups()
    rows, columns = int(resolution[3]), int(resolution[6])
    if row_axis == column_axis or not rows or not columns:
        raise AssetError(f"the header's size line must give X and Y, above 0. {EXPORT_AGAIN}")
    limits.check_image("the image", columns, rows)
    reading.spend(12 * rows * columns, "the image")
    pixels = np.empty((rows, columns, 3), np.float32)
    start = resolution.end()
    for row in range(rows):
        reading.progress.show("row", row + 1, rows)
        try:
            planes, start = _scanline(data, start, columns)
        except (IndexError, ValueError):
            raise AssetError(
                f"scanline {row} is cut short or damaged. Copy or export the file again."
            ) from None
        rgbe = np.frombuffer(planes, np.uint8).reshape(4, columns)
        pixels[row] = (rgbe[:3] * _UNITS[rgbe[3]]).T
    for axis, direction in enumerate((row_sign + row_axis, column_sign + column_axis)):
        if direction in (b"+Y", b"-X"):
            pixels = np.flip(pixels, axis)
    return frozen(np.ascontiguousarray(pixels if row_axis == b"Y" else pixels.swapaxes(0, 1)))


def _read_header(data: bytes) -> re.Match[bytes]:
    if not data.startswith(b"#?"):
        raise AssetError("the header does not begin with #?RADIANCE. Save it as a Radiance .hdr.")
    resolution = _RESOLUTION.search(data, 0, _HEADER_BYTES)
    if resolution is None:
        raise AssetError(f"the header has no size line, such as -Y 512 +X 1024. {EXPORT_AGAIN}")
    named = _FORMAT.search(data, 0, resolution.start())
    if named and named[1].lower() != b"32-bit_rle_rgbe":
        raise AssetError(f"the header's FORMAT is {named[1].decode('latin-1')}. Save it as RGBE.")
    return resolution


def _scanline(data: bytes, start: int, width: int) -> tuple[bytearray, int]:
    """The red, green, blue and exponent bytes of a scanline, a plane each, and where it ends."""
    if not (8 <= width < 32768 and data[start : start + 2] == b"\2\2" and data[start + 2] < 128):
        return _whole_pixels(data, start, width)
    if int.from_bytes(data[start + 2 : start + 4]) != width:
        raise ValueError
    planes, at = bytearray(), start + 4
    while len(planes) < 4 * width:
        count = data[at]
        if count > 128:
            planes += data[at + 1 : at + 2] * (count - 128)
            at += 2
        else:
            planes += data[at + 1 : at + 1 + count]
            at += 1 + count
    if len(planes) != 4 * width:
        raise ValueError
    return planes, at


def _whole_pixels(data: bytes, start: int, width: int) -> tuple[bytearray, int]:
    """A scanline in the older coding, in which the pixel (1, 1, 1, n) repeats the one before."""
    size = 4 * width
    line, at = bytearray(data[start : start + size]), start + size
    if _REPEAT in line:
        line, at, shift = bytearray(), start, 0
        while len(line) < size:
            last = data[at + 3]
            if data[at : at + 3] != _REPEAT:
                line += data[at : at + 4]
                shift = 0
            elif line and shift < 16 and len(line) + 4 * (last << shift) <= size:
                line += line[-4:] * (last << shift)
                shift += 8  # A repeat that follows another gives the count's next byte.
            else:
                raise ValueError
            at += 4
    if len(line) != size:
        raise ValueError
    return line[0::4] + line[1::4] + line[2::4] + line[3::4], at
