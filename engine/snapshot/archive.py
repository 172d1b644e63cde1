"""The save file: a ZIP archive of a JSON document and its arrays. See docs/save-format.md."""

import json
import math
import os
import secrets
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from stepframe.engine.assets.paths import PathLike
from stepframe.engine.errors import AssetError, BadTypeError, describe

FORMAT, VERSION = "stepframe save", 1
MOST_BYTES = 4 << 30
"""Of each member, unpacked."""

_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {}
"""By version, what turns its document into the next version's."""

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, OverflowError),
    *(NotImplementedError, RuntimeError, OSError, MemoryError),
)


def as_path(path: PathLike, what: str) -> Path:
    if not isinstance(path, (str, os.PathLike)):
        raise BadTypeError(f"The path of {what} must be a string or a Path, not {describe(path)}.")
    return Path(os.path.expanduser(path)).absolute()


def write(path: Path, document: dict[str, Any]) -> None:
    """Atomic: whatever happens meanwhile, `path` holds all of the old save or all of the new."""
    blobs: list[bytes] = []
    size = 0

    def place(array: Any) -> dict[str, Any]:
        nonlocal size
        little = array.astype(array.dtype.newbyteorder("<"), copy=False)
        blobs.append(little.tobytes())
        size += len(blobs[-1])
        layout = np.lib.format.dtype_to_descr(little.dtype)
        return {"$array": layout, "shape": array.shape, "at": size - len(blobs[-1])}

    text = json.dumps({"format": FORMAT, "version": VERSION} | document, default=place)
    if max(size, len(text)) > MOST_BYTES:
        raise AssetError(f"{path}: a save holds {MOST_BYTES >> 30} GiB at most. Keep less state.")
    real = Path(os.path.realpath(path))
    spare = real.with_name(f".{real.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with open(spare, "xb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr("state.json", text)
                archive.writestr("arrays.bin", b"".join(blobs))
            file.flush()
            os.fsync(file.fileno())
        os.replace(spare, real)
    except OSError as error:
        raise AssetError(
            f"{path} cannot be written ({error.strerror or error}). Any earlier save is whole. "
            "Check that the folder exists and has room."
        ) from None
    finally:
        if os.path.lexists(spare):
            os.unlink(spare)


def read(path: Path) -> dict[str, Any]:
    """The document, brought up to this version. Errors leave the file's name to the caller."""
    if not path.is_file():
        raise AssetError("there is no such file. Check its name and place.")
    try:
        with zipfile.ZipFile(path) as archive:
            text = _member(archive, "state.json")
            version = check_version(json.loads(text), FORMAT, VERSION)
            blob = _member(archive, "arrays.bin")
        document: dict[str, Any] = json.loads(text, object_hook=lambda each: _array(each, blob))
    except AssetError:
        raise
    except _DAMAGE as error:
        raise AssetError(
            f"it is cut short, damaged, or not a save ({error}). Use another copy."
        ) from None
    for older in range(version, VERSION):
        document = _MIGRATIONS[older](document)
    return document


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
