"""Where a save goes or comes from: a path, or a binary file object such as `io.BytesIO`."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from stepframe.engine.assets.paths import PathLike
from stepframe.engine.errors import AssetError, BadTypeError, describe
from stepframe.engine.snapshot import archive
from stepframe.engine.snapshot.files import replacing, try_writing

PathOrFile = PathLike | IO[bytes]


class SaveFile:
    """Errors of `write` and `check_writable` name it. Those of `read` leave that to the caller."""

    given: str
    """As the game named it."""
    label: str
    """As errors name it."""
    folder: Path | None
    """The one that it is in, if any."""

    def check_writable(self) -> None:
        raise NotImplementedError

    def write(self, members: archive.Members) -> None:
        raise NotImplementedError

    def read(self) -> dict[str, Any]:
        raise NotImplementedError


def save_file(given: Any) -> SaveFile:
    if isinstance(given, SaveFile):
        return given
    if isinstance(given, (str, os.PathLike)):
        return _AtPath(given)
    if isinstance(given, type) or not (hasattr(given, "read") or hasattr(given, "write")):
        is_content = isinstance(given, (bytes, bytearray, memoryview))
        what = "bytes. Wrap a save's content in io.BytesIO" if is_content else describe(given)
        raise BadTypeError(
            f"The path of a save must be a string or a Path, or else a binary file, not {what}."
        )
    return _Opened(given)


class _AtPath(SaveFile):
    def __init__(self, given: PathLike) -> None:
        self._path = archive.as_path(given, "a save")
        self.given, self.label, self.folder = os.fsdecode(given), str(self._path), self._path.parent

    def check_writable(self) -> None:
        try_writing(self._path)

    def write(self, members: archive.Members) -> None:
        """Atomic: whatever happens meanwhile, the path holds all of the old save or of the new."""
        with replacing(self._path) as file:
            archive.write(file, members)

    def read(self) -> dict[str, Any]:
        if not os.path.isfile(self._path):
            raise AssetError("there is no such file. Check its name and place.")
        return archive.read(self._path)


class _Opened(SaveFile):
    """The game owns the file, and closes it. It need not be able to seek."""

    def __init__(self, file: Any) -> None:
        self._file = file
        name = getattr(file, "name", None)
        is_on_disk = isinstance(name, (str, os.PathLike)) and os.path.isfile(name)
        self.given = os.fsdecode(name) if name and is_on_disk else f"<{type(file).__name__}>"
        self.label = self.given
        self.folder = Path(self.given).absolute().parent if is_on_disk else None

    def check_writable(self) -> None:
        with self._writing():
            try:
                self._file.write(b"")
            except TypeError:
                raise self._is_text("wb") from None

    def write(self, members: archive.Members) -> None:
        self.check_writable()
        packed = io.BytesIO()
        archive.write(packed, members)
        rest = packed.getvalue()
        with self._writing():
            while rest:
                # An unbuffered file may take only a part. Most others return None for all.
                taken = self._file.write(rest)
                if taken == 0 or (taken is None and isinstance(self._file, io.RawIOBase)):
                    raise OSError("it takes no more bytes")
                rest = rest[taken:] if type(taken) is int else b""
            # A ZIP archive is read from its end, where a longer save may have been.
            with suppress(OSError, AttributeError):
                self._file.truncate()
            if hasattr(self._file, "flush"):
                self._file.flush()

    def read(self) -> dict[str, Any]:
        try:
            if isinstance(self._file.read(0), str):
                raise self._is_text("rb")
            content = self._file.read() or self._from_the_start()
        except (OSError, ValueError, AttributeError, EOFError) as error:
            raise AssetError(
                f"it cannot be read ({error}). Give a file that is open for reading, as with 'rb'."
            ) from None
        if not content:
            raise AssetError("it is empty. A save that is asked for in a step comes at its end.")
        return archive.read(io.BytesIO(content))

    def _from_the_start(self) -> Any:
        """For a file that stands at its end, as it does once a save has been written to it."""
        with suppress(OSError, AttributeError):
            self._file.seek(0)
            return self._file.read()
        return b""

    def _is_text(self, mode: str) -> BadTypeError:
        return BadTypeError(
            f"{self.label} is a text file, but a save is bytes. Open it with {mode!r}, or use "
            "io.BytesIO."
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, AttributeError) as error:
            fix = "Give a file that is open for writing, as with 'wb', and has room."
            if getattr(self._file, "closed", False):
                fix = "Keep it open until the save is written. In a step, that is at its end."
            raise AssetError(f"{self.label} cannot be written ({error}). {fix}") from None
