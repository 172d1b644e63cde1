"""Where a process gets its kernels: a packaged game's pack, a cached one, a new one, or numba."""

import os
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from stepframe.engine.errors import PlatformError, warn
from stepframe.engine.jit import cache, loading, packs, signatures, target
from stepframe.engine.jit.cache import CORE
from stepframe.engine.jit.packs import Piece
from stepframe.engine.jit.progress import Show, Terminal
from stepframe.engine.jit.target import Target

WAY_VARIABLE = "STEPFRAME_KERNELS"
"""Set to "numba", it has numba compile each kernel in this process, as it is first called."""


class Supply(NamedTuple):
    addresses: dict[str, int]
    """Of each kernel's entry. Empty if numba has to run them."""
    path: Path | None = None


_locks = {pack: threading.RLock() for pack in cache.PACKS}
_supplies: dict[str, Supply] = {}
"""By pack."""


def prepare(show: Show | None = None, pack: str = CORE) -> Supply:
    """Load a pack. If it must first be compiled, `show` is told how far that has got."""
    is_shipped = getattr(sys, "frozen", False)
    pack = CORE if is_shipped else pack
    if pack not in _supplies:
        with _locks[pack]:
            if pack not in _supplies:
                _supplies[pack] = _shipped() if is_shipped else _installed(show, pack)
    return _supplies[pack]


def needs_compiling(pack: str) -> bool:
    """Whether `prepare` would have a wait."""
    if getattr(sys, "frozen", False) or os.environ.get(WAY_VARIABLE) == "numba":
        return False
    return pack not in _supplies and cache.find(target.usable()[0], pack) is None


def compiled(
    name: str, function: Callable[..., Any], refuse: Callable[..., Any]
) -> Callable[..., Any]:
    signature = signatures.of(function)
    if address := prepare(pack=cache.pack_of(name)).addresses.get(name):
        return loading.function_at(address, name, signature, refuse)
    fallback = import_module("stepframe.engine.compiler.fallback")  # It imports this package.
    return fallback.compiled(name, function, signature)  # type: ignore[no-any-return]


def pack_for(
    wanted: Target, show: Show | None = None, pack: str = CORE
) -> tuple[Path | None, list[Piece]]:
    """From the cache, or else built and put there."""
    if not cache.digest_of_sources():
        raise loading.CannotLoadError("their source files cannot be read")
    if found := cache.find(wanted, pack):
        return found
    terminal = Terminal()

    def show_all(done: float) -> None:
        terminal.show(done)
        if show is not None:
            show(done)

    try:
        return _build_or_wait(wanted, show_all, pack)
    finally:
        terminal.erase()


def _build_or_wait(wanted: Target, show: Show, pack: str) -> tuple[Path | None, list[Piece]]:
    from stepframe.engine.jit.building import SECONDS_BETWEEN_SHOWS, build

    while True:
        with cache.turn_to_build(wanted, pack) as is_ours:
            if found := cache.find(wanted, pack):
                return found
            if is_ours:
                pieces = build(wanted, show, pack)
                return cache.store(wanted, pieces, pack), pieces
        show(0)
        time.sleep(SECONDS_BETWEEN_SHOWS)


def _installed(show: Show | None, pack: str) -> Supply:
    if os.environ.get(WAY_VARIABLE) == "numba":
        return Supply({})
    best = target.usable()[0]
    try:
        loading.check_layouts()
        path, pieces = pack_for(best, show, pack)
        addresses = loading.addresses_of(pieces, is_x86=best.is_x86)
    except (loading.CannotLoadError, ImportError) as error:
        reason = str(error).rpartition("\n")[2]
        warn(
            f"The kernels cannot be made ready ahead of time ({reason}). numba will compile each "
            "when it is first needed, with a pause. `stepframe doctor --compile` says more."
        )
        return Supply({})
    if path is None:
        warn(
            "No cache folder can be written, so every start compiles the kernels again. "
            f"Set {cache.FOLDER_VARIABLE} to a folder that can."
        )
    return Supply(addresses, path)


def _shipped() -> Supply:
    """A packaged game has no compiler, so it takes the best whole pack that it can run."""
    reason = "they are missing or damaged, or this processor is too old"
    for each in target.usable():
        path = cache.SHIPPED / f"{each.name}{cache.SUFFIX}"
        if (pieces := packs.read(each.name, path)) is None:
            continue
        try:
            loading.check_layouts()
            return Supply(loading.addresses_of(pieces, is_x86=each.is_x86), path)
        except loading.CannotLoadError as error:
            reason = str(error)
    raise PlatformError(f"The game's kernels cannot be loaded: {reason}. Install the game again.")
