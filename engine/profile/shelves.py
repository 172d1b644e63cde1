"""Where slots are kept. Each is one ZIP archive, so it is replaced whole or not at all."""

import io
import os
import zipfile
import zlib
from pathlib import Path
from typing import IO

from stepframe.engine.errors import AssetError
from stepframe.engine.snapshot.files import replacing, try_writing

_PREFIX, _SUFFIX = "slot-", ".save"
"""With the prefix, no slot has a name that Windows reserves, such as "con"."""
_LARGEST_MEMBER = 4 << 20
"""Bytes of a label or a picture."""
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError


class Shelf:
    """Every failure is an `AssetError`. Those of reading leave the slot's name to the caller."""

    def names(self) -> list[str]:
        raise NotImplementedError

    def check_writable(self, name: str) -> None:
        pass

    def write(self, name: str, content: bytes) -> None:
        raise NotImplementedError

    def delete(self, name: str) -> None:
        raise NotImplementedError

    def read(self, name: str, member: str | None = None) -> bytes:
        """The whole archive, or one small member of it."""
        try:
            with self._open(name) as file:
                if member is None:
                    return file.read()
                with zipfile.ZipFile(file) as archive, archive.open(member) as inside:
                    return inside.read(_LARGEST_MEMBER)
        except FileNotFoundError:
            raise AssetError("there is no such slot. sf.list_slots gives them.") from None
        except (OSError, *_DAMAGE) as error:
            reason = getattr(error, "strerror", None) or error
            raise AssetError(f"it is damaged, or cannot be read ({reason}).") from None

    def _open(self, name: str) -> IO[bytes]:
        raise NotImplementedError


class MemoryShelf(Shelf):
    """For tests, replays and headless runs. It lasts as long as its world."""

    def __init__(self) -> None:
        self._slots: dict[str, bytes] = {}

    def names(self) -> list[str]:
        return sorted(self._slots)

    def write(self, name: str, content: bytes) -> None:
        self._slots[name] = content

    def delete(self, name: str) -> None:
        self._slots.pop(name, None)

    def _open(self, name: str) -> IO[bytes]:
        if name not in self._slots:
            raise FileNotFoundError
        return io.BytesIO(self._slots[name])


class FolderShelf(Shelf):
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        files = filter(os.path.isfile, self._folder.glob(f"{_PREFIX}?*{_SUFFIX}"))
        return sorted(file.stem[len(_PREFIX) :] for file in files)

    def check_writable(self, name: str) -> None:
        make_folder(self._folder)
        try_writing(self._path(name))

    def write(self, name: str, content: bytes) -> None:
        make_folder(self._folder)
        with replacing(self._path(name)) as file:
            file.write(content)

    def delete(self, name: str) -> None:
        try:
            self._path(name).unlink(missing_ok=True)
        except OSError as error:
            raise AssetError(
                f"{self._path(name)} cannot be deleted ({error.strerror}). Check its permissions."
            ) from None

    def _open(self, name: str) -> IO[bytes]:
        if not os.path.isfile(self._path(name)):  # To open a pipe could block for ever.
            raise FileNotFoundError
        return open(self._path(name), "rb")

    def _path(self, name: str) -> Path:
        return self._folder / f"{_PREFIX}{name}{_SUFFIX}"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AssetError(
            f"The folder {folder} cannot be made ({error.strerror}). Give another with "
            "--user-folder."
        ) from None
