"""The folders that hold packs.

A pack is named for its target, its kernels and a digest of the sources, so upgrades, other CPUs
and other environments can share a folder. It does not depend on the numba that compiled it.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from stepframe.engine.jit import packs
from stepframe.engine.jit.packs import Piece
from stepframe.engine.jit.target import Target

FOLDER_VARIABLE = "STEPFRAME_CACHE"
CORE = "core"
PACKS = {CORE: ("kernels", "collision"), "navigation": ("navigation",), "posing": ("posing",)}
"""The packages of each pack. Every game needs the core. Another pack serves the built-in feature of
its name, and is compiled only for a game that uses that."""
KERNEL_PACKAGES = tuple(package for packages in PACKS.values() for package in packages)
"""Kernels live in these, and take nothing from elsewhere but annotations."""
ENGINE = Path(__file__).parent.parent
SHIPPED = Path(__file__).parent / "shipped"
"""A packaged game's packs. Each holds all the kernels, and is named for its target alone."""
SUFFIX = ".kernels"
_KEPT_UNUSED = 30 * 24 * 3600


def folders() -> list[Path]:
    """In order of preference."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return [Path(chosen)]
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "stepframe")]
    from platformdirs import user_cache_path

    return [user_cache_path("stepframe", appauthor=False), SHIPPED.with_name("__pycache__")]


@cache
def digest_of_sources() -> str:
    """Empty if Stepframe is installed without them."""
    packages = (ENGINE / name for name in (*KERNEL_PACKAGES, "compiler", "jit"))
    paths = [
        ENGINE / "arrays.py",
        *(path for each in packages for path in sorted(each.glob("*.py"))),
    ]
    try:
        return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()[:16]
    except OSError:
        return ""


def pack_of(kernel_name: str) -> str:
    package = kernel_name.removeprefix("stepframe.engine.").partition(".")[0]
    return package if package in PACKS else CORE


def label_of(target: Target, pack: str = CORE) -> str:
    return f"{target.name}-{pack}-{digest_of_sources()}"


def find(target: Target, pack: str = CORE) -> tuple[Path, list[Piece]] | None:
    label = label_of(target, pack)
    for folder in folders():
        path = folder / f"{label}{SUFFIX}"
        if (pieces := packs.read(label, path)) is not None:
            with suppress(OSError):
                os.utime(path)  # It is in use, so it will not be cleared away.
            return path, pieces
    return None


def store(target: Target, pieces: list[Piece], pack: str = CORE) -> Path | None:
    """Where it went, or None if no folder can be written."""
    label = label_of(target, pack)
    for folder in folders():
        path = folder / f"{label}{SUFFIX}"
        spare = folder / f"{label}.{os.urandom(4).hex()}{SUFFIX}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            spare.write_bytes(packs.encode(label, pieces))
            os.replace(spare, path)
        except OSError:
            with suppress(OSError):
                spare.unlink()
            continue
        _clear_unused(folder)
        return path
    return None


@contextmanager
def turn_to_build(target: Target, pack: str = CORE) -> Iterator[bool]:
    """False while another process is building this pack. The system frees a dead one's lock."""
    from filelock import FileLock, Timeout

    is_ours = True
    with ExitStack() as held:
        for folder in folders():
            try:
                held.enter_context(FileLock(folder / f"{label_of(target, pack)}.lock", timeout=0))
            except Timeout:
                is_ours = False
            except (OSError, NotImplementedError):
                continue  # With no lock at all, two may build, and either's pack is good.
            break
        yield is_ours


def _clear_unused(folder: Path) -> None:
    for path in folder.glob(f"*{SUFFIX}"):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_UNUSED:
                path.unlink()
                path.with_suffix(".lock").unlink()
