"""GPU copies of assets, which are released once nothing refers to the asset."""

import weakref
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar


class Releasable(Protocol):
    def release(self) -> None: ...


K = TypeVar("K")
V = TypeVar("V", bound=Releasable)


class Copies(Generic[K, V]):
    """A copy must not refer to its asset. Assets are told apart by identity."""

    def __init__(self, make: Callable[[K], V]) -> None:
        self._make = make
        self._copies: dict[int, tuple[weakref.ref[K], V]] = {}
        self._orphans: list[V] = []

    def __getitem__(self, asset: K) -> V:
        key = id(asset)
        if key not in self._copies:
            copies, orphans = self._copies, self._orphans
            # The collector may call this with another context current, so it only takes note.
            watch = weakref.ref(asset, lambda _: orphans.append(copies.pop(key)[1]))
            copies[key] = watch, self._make(asset)
        return self._copies[key][1]

    def release_orphans(self) -> None:
        while self._orphans:
            self._orphans.pop().release()
