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
        self.orphans: list[V] = []

    def __getitem__(self, asset: K) -> V:
        found = self._copies.get(id(asset))
        return self._add(asset) if found is None else found[1]

    def _add(self, asset: K) -> V:
        key = id(asset)
        copies = self._copies
        orphans = self.orphans
        made = self._make(asset)
        # The collector may call this with another context current, so it only takes note.
        copies[key] = weakref.ref(asset, lambda _: orphans.append(copies.pop(key)[1])), made
        return made

    def forget(self) -> None:
        """Have every copy made again when it is next needed."""
        self.orphans += (copy for _, copy in list(self._copies.values()))
        self._copies.clear()

    def release_orphans(self) -> None:
        while self.orphans:
            self.orphans.pop().release()
