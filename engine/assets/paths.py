"""Where files are: those that a game names, and those that other files refer to."""

import inspect
import os
import re
import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from stepframe.engine.errors import AssetError, BadTypeError, describe
from stepframe.engine.introspection import is_engine_module

PathLike = str | os.PathLike[str]

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)  # One letter would be a drive.


def checked(path: object, what: str = "a file") -> str:
    """A path that a game gives for `what`, as a string that the system's calls accept."""
    if not isinstance(path, (str, os.PathLike)):
        raise BadTypeError(f"The path of {what} must be a string or a Path, not {describe(path)}.")
    name = os.fsdecode(path)
    try:
        is_usable = b"\0" not in os.fsencode(name)
    except UnicodeEncodeError:
        is_usable = False
    if not is_usable:
        raise AssetError(
            f"The path of {what}, {describe(name)}, holds a NUL or another character that no "
            "file's name can. Leave it out."
        )
    return name


def locate(path: PathLike) -> Path:
    """The absolute path of a file that a game names: beside its script, else where it runs."""
    name = checked(path)
    if "://" in name:
        raise AssetError(f"{name!r} is a URL, and nothing is fetched. Download the file first.")
    given = os.path.expanduser(name)
    tried = list(dict.fromkeys(folder / given for folder in _game_folders()))
    for candidate in tried:
        if os.path.exists(candidate):
            return candidate
    raise AssetError(
        one_line(f"{name}: there is no such file. Tried {listed(tried)}. Check its name and place.")
    )


def _game_folders() -> list[Path]:
    frame = inspect.currentframe()
    while frame and is_engine_module(str(frame.f_globals.get("__name__"))):
        frame = frame.f_back
    scripts = [
        getattr(sys.modules.get("__main__"), "__file__", None),
        frame.f_globals.get("__file__") if frame else None,
    ]
    return [*(Path(script).absolute().parent for script in scripts if script), Path.cwd()]


def refuse_scheme(reference: str, place: str) -> None:
    if _SCHEME.match(reference.lstrip()):
        raise AssetError(
            f"{place} refers to {describe(reference)}, but URLs are never fetched. "
            "Put the file beside the model, and refer to it by a relative path."
        )


def candidates(folder: Path, spellings: Iterable[str]) -> list[Path]:
    """Where to look for a file that one in `folder` refers to, best first."""
    exact, by_name = [], []
    for spelling in spellings:
        if path := joined(folder, spelling):
            exact.append(path)
        # Exporters leave paths that hold only on the artist's machine.
        by_name.append(folder / spelling.replace("\\", "/").rpartition("/")[2])
    return list(dict.fromkeys(exact + by_name))


def joined(folder: Path, reference: str) -> Path | None:
    """Where a path that is written in a file leads from `folder`. None if to another share.

    On Windows, merely to look for //host/share is to log in to that host. The game chose
    `folder`, so the share that it is on is trusted, and no other.
    """
    name = reference.replace("\\", "/")
    if not name.startswith(("//", "/??/")):
        return folder / name
    share = folder.drive.replace("\\", "/") + "/"
    is_share = share.startswith("//") and not share.startswith(("//?/", "//./"))
    if is_share and name[: len(share)].lower() == share.lower():
        return folder / f"/{name[len(share) :].lstrip('/')}"
    return None


def existing(path: Path) -> Path | None:
    """`path` as it is spelt on disk, whatever its letter case and Unicode form."""
    if os.path.exists(path):
        return path
    found = Path(path.anchor)
    for part in path.parts[1:]:
        if not os.path.exists(found / part):
            try:
                part = min(name for name in os.listdir(found) if _folded(name) == _folded(part))
            except (OSError, ValueError):
                return None
        found /= part
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def listed(paths: Iterable[Path]) -> str:
    return ", ".join(text if len(text := str(path)) < 400 else f"{text[:400]}..." for path in paths)


def one_line(message: str) -> str:
    """`message`, with the control characters that a file or its name brought in escaped."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in message)
