"""One load in progress: its files, its memory budget, its warnings and its progress line.

Readers raise `AssetError` with the place and the fix. `loading` puts the file's name in front.
"""

import codecs
import os
import stat
from pathlib import Path
from typing import NamedTuple

from stepframe.engine.assets import limits, pacing, paths
from stepframe.engine.assets.progress import Progress
from stepframe.engine.errors import AssetError


class Version(NamedTuple):
    """Of a file. Its times are in nanoseconds."""

    inode: int
    size: int
    modified: int
    changed: int


Stamp = Version | None

EXPORT_AGAIN = "Export the file again."
_LFS_POINTER = b"version https://git-lfs"


def stamp(path: Path) -> Stamp:
    """Something that changes when the file does. None if there is no file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Version(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class Reading:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.progress = Progress(paths.one_line(path.name))
        self.stamps: dict[Path, Stamp] = {}
        """Each file that was read or looked for."""
        self.warnings: dict[str, None] = {}
        self._spent = 0

    def spend(self, size: int, place: object) -> None:
        """Count `size` bytes that are about to be allocated for `place`."""
        pacing.breathe()
        self._spent += size
        if self._spent > limits.DECODED_BYTES:
            raise AssetError(
                f"{place} takes the decoded size past the limit of {limits.DECODED_BYTES:,} bytes. "
                "Use smaller meshes and images, or split the file up."
            )

    def warn(self, message: str) -> None:
        """Keep a warning, to be given once if the load succeeds."""
        self.warnings[message] = None

    def note(self, path: Path) -> None:
        """Have the asset read again when this file changes."""
        self.stamps[path] = stamp(path)

    def read(self, path: Path, place: str = "the file") -> bytes:
        """The content of a regular file."""
        self.note(path)
        try:
            status = os.stat(path)
            # To open a pipe or a device can block for ever.
            if not stat.S_ISREG(status.st_mode):
                raise AssetError(f"{place} is a folder, pipe or device. Name a regular file.")
            limits.check(place, status.st_size, limits.FILE_BYTES, "bytes")
            self.spend(status.st_size, place)
            with open(path, "rb") as file:
                data = file.read(status.st_size)
        except OSError as error:
            raise AssetError(
                f"{place} cannot be read: {error.strerror}. Check its permissions."
            ) from None
        if data.startswith(_LFS_POINTER):
            raise AssetError(f"{place} is a Git LFS pointer, not the data. Run `git lfs pull`.")
        return data

    def find(self, candidates: list[Path]) -> Path | None:
        """The first of `candidates` that exists."""
        for candidate in candidates:
            if found := paths.existing(candidate):
                return found
            self.stamps[candidate] = None  # So that the next load notices if it turns up.
        return None


def decode_text(data: bytes) -> str:
    """Text in UTF-8, in UTF-16 with a byte-order mark, or else in Windows' Western code page."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
