"""`--video`: an animated GIF or WebP, written a picture at a time.

Pillow encodes each picture. Its writers of whole animations would keep them all in memory.
"""

import io
import math
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from PIL import GifImagePlugin, Image, ImageChops, ImageOps

from stepframe.engine.arrays import Bytes
from stepframe.engine.errors import BadValueError, warn

LONGEST_SIDE, MOST_SECONDS = 640, 300


class _Gif:
    rate = 20
    """Its delays are in hundredths of a second, and this also divides 60."""

    def __init__(self, file: BinaryIO, size: tuple[int, int]) -> None:
        self._file = file
        self._before: Image.Image | None = None
        file.write(b"GIF89a" + struct.pack("<HHBBB", *size, 0x70, 0, 0))
        file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01\0\0\0")  # Loop for ever.

    def add(self, picture: Image.Image, milliseconds: int) -> None:
        """Only the box that changed, with a palette of its own."""
        box = 0, 0, *picture.size
        if self._before is not None:
            box = ImageChops.difference(picture, self._before).getbbox() or (0, 0, 1, 1)
        self._before, part = picture, picture.crop(box).quantize()
        options = {"duration": milliseconds, "disposal": 1, "include_color_table": True}
        self._file.write(b"".join(GifImagePlugin.getdata(part, box[:2], **options)))

    def finish(self) -> None:
        self._file.write(b";")


class _WebP:
    rate = 30

    def __init__(self, file: BinaryIO, size: tuple[int, int]) -> None:
        self._file, self._size = file, _uint24(size[0] - 1) + _uint24(size[1] - 1)
        file.write(b"RIFF\0\0\0\0WEBP")
        self._chunk(b"VP8X", b"\x02\0\0\0" + self._size)  # The flag for an animation.
        self._chunk(b"ANIM", bytes(6))  # No background, and loop for ever.

    def add(self, picture: Image.Image, milliseconds: int) -> None:
        picture.save(still := io.BytesIO(), "WEBP", quality=85, method=2)
        place = bytes(6) + self._size + _uint24(milliseconds) + b"\x02"  # It replaces the last.
        self._chunk(b"ANMF", place + still.getvalue()[12:])

    def finish(self) -> None:
        length = self._file.tell()
        self._file.seek(4)
        self._file.write(struct.pack("<I", length - 8))

    def _chunk(self, name: bytes, data: bytes) -> None:
        self._file.write(name + struct.pack("<I", len(data)) + data)


FORMATS: dict[str, type[_Gif | _WebP]] = {".gif": _Gif, ".webp": _WebP}


class Video:
    """Time is what the game was given, in slots of equal length. A slow frame fills several."""

    def __init__(self, path: Path) -> None:
        self._path, self._format = path, FORMATS[path.suffix.lower()]
        self._open: tuple[BinaryIO, _Gif | _WebP, tuple[int, int]] | None = None
        self._seconds, self._filled = 0.0, 0
        self._is_over = False

    def pass_time(self, seconds: float) -> None:
        self._seconds += seconds

    @property
    def wants_picture(self) -> bool:
        return not self._is_over and self._slots() > self._filled

    def add(self, pixels: Bytes) -> None:
        picture, rate = Image.fromarray(pixels[..., :3]), self._format.rate
        began, self._filled = self._filled, self._slots()
        try:
            if self._open is None:
                shrink = min(LONGEST_SIDE / max(picture.size), 1)
                width, height = (max(round(side * shrink), 1) for side in picture.size)
                file = open(self._path, "wb")  # noqa: SIM115
                self._open = file, self._format(file, (width, height)), (width, height)
            _, writer, size = self._open
            milliseconds = self._filled * 1000 // rate - began * 1000 // rate
            writer.add(ImageOps.pad(picture, size, Image.Resampling.LANCZOS), milliseconds)
        except OSError as error:
            raise self._give_up(error) from None
        if self._filled == MOST_SECONDS * rate:
            warn(f"A video holds {MOST_SECONDS} seconds at most, so {self._path} ends here.")
            self.close()

    def close(self) -> None:
        self._is_over = True
        if self._open is None:
            return
        file, writer, _ = self._open
        try:
            writer.finish()
            file.close()
        except OSError as error:
            raise self._give_up(error) from None
        self._open = None
        print(f"Saved {self._filled / self._format.rate:.1f} s of video to {self._path}")

    def _slots(self) -> int:
        """How many have begun. The margin is for rounding in the sum of frame times."""
        seconds = min(self._seconds, MOST_SECONDS)
        return max(math.ceil(seconds * self._format.rate - 1e-6), 1)

    def _give_up(self, error: OSError) -> BadValueError:
        if self._open is not None:
            with suppress(OSError):
                self._open[0].close()
        self._open, self._is_over = None, True
        return BadValueError(f"Cannot write {self._path} ({error.strerror}). Choose another file.")


def _uint24(number: int) -> bytes:
    return number.to_bytes(3, "little")
