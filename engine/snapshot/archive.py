"""The save file: a ZIP archive of a JSON document and its arrays. See docs/save-format.md."""

import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from stepframe.engine.assets.paths import PathLike, checked
from stepframe.engine.errors import AssetError, describe
from stepframe.engine.snapshot.migrations import migrated

FORMAT, VERSION = "stepframe save", 2
MOST_BYTES = 4 << 30
"""Of each member, unpacked."""
_WORTH_SHARING = 256
"""Bytes from which equal arrays are written once."""

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, OverflowError),
    *(NotImplementedError, RuntimeError, IndexError, AttributeError, OSError, MemoryError),
)


class Members(NamedTuple):
    """What the archive holds."""

    text: str | bytes
    arrays: bytes


def as_path(path: PathLike, what: str) -> Path:
    return Path(os.path.expanduser(checked(path, what))).absolute()


def pack(document: dict[str, Any]) -> Members:
    blobs: list[bytes] = []
    starts: dict[bytes, int] = {}
    size = 0

    def place(array: Any) -> dict[str, Any]:
        nonlocal size
        little = array.astype(array.dtype.newbyteorder("<"), copy=False)
        content, start = little.tobytes(), size
        if len(content) >= _WORTH_SHARING:  # As a chunk's blocks and its derived mesh's copy are.
            start = starts.setdefault(content, size)
        if start == size:
            blobs.append(content)
            size += len(content)
        layout = np.lib.format.dtype_to_descr(little.dtype)
        return {"$array": layout, "shape": array.shape, "at": start}

    text = json.dumps({"format": FORMAT, "version": VERSION} | document, default=place)
    if max(size, len(text)) > MOST_BYTES:
        raise AssetError(f"A save holds {MOST_BYTES >> 30} GiB at most. Keep less state.")
    return Members(text, b"".join(blobs))


def unpack(members: Members) -> dict[str, Any]:
    """The document, brought up to this version."""
    text, arrays = members
    try:
        document: dict[str, Any] = json.loads(text, object_hook=lambda each: _array(each, arrays))
    except _DAMAGE:
        check_version(json.loads(text), FORMAT, VERSION)  # A newer format is not damage.
        raise
    return migrated(document, check_version(document, FORMAT, VERSION))


def write(file: IO[bytes], members: Members) -> None:
    text, arrays = members
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("state.json", text)
        archive.writestr("arrays.bin", arrays)


def read(file: Path | IO[bytes]) -> dict[str, Any]:
    """Errors leave the file's name to the caller."""
    try:
        with zipfile.ZipFile(file) as archive:
            text = _member(archive, "state.json")
            if "arrays.bin" not in archive.namelist():  # Explain a newer format that has none.
                check_version(json.loads(text), FORMAT, VERSION)
            return unpack(Members(text, _member(archive, "arrays.bin")))
    except AssetError:
        raise
    except _DAMAGE as error:
        raise AssetError(
            f"it is cut short, damaged, or not a save ({error}). Use another copy."
        ) from None


def check_version(header: Any, name: str, newest: int) -> int:
    if not isinstance(header, dict) or header.get("format") != name:
        raise AssetError(f"it is not a {name.capitalize()}. Check the path.")
    version = header.get("version")
    if type(version) is not int or version < 1:
        raise AssetError(f"its version is {describe(version)}, so it is damaged. Use another copy.")
    if version > newest:
        raise AssetError(
            f"it is in format {version}, and this Stepframe reads up to {newest}. Upgrade it."
        )
    return version


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    entry = archive.getinfo(name)
    if entry.file_size > MOST_BYTES or entry.compress_type not in (0, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is too large, or packed in another way")
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)  # Reading past the end checks the CRC.


def _array(data: dict[str, Any], blob: bytes) -> Any:
    if "$array" not in data:
        return data
    dtype, shape = _dtype(data["$array"]), data["shape"]
    if dtype.hasobject or min(shape, default=0) < 0:
        raise ValueError("an array has a bad layout")
    array = np.frombuffer(blob, dtype, math.prod(shape), data["at"]).reshape(shape)
    return array.astype(dtype.newbyteorder("="))


def _dtype(layout: Any) -> Any:
    def restore(part: Any) -> Any:
        """JSON has made lists of numpy's tuples."""
        if isinstance(part, str):
            return part
        return [(name, restore(kind), *map(tuple, shape)) for name, kind, *shape in part]

    return np.lib.format.descr_to_dtype(restore(layout))
