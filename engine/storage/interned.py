"""Immutable values that many rows share, each known by a small number while any row uses it."""

from typing import Generic, TypeVar

import numpy as np

from stepframe.engine.arrays import Longs, grown
from stepframe.engine.value import Value

T = TypeVar("T")


class SharedComponent(Value):
    """A component that is stored once for all the entities that have an equal one."""


class Interned(Generic[T]):
    """Number 0 stands for no value. Numbers are reused; serials are not."""

    def __init__(self) -> None:
        self.values: list[T | None] = [None]
        self.uses = [0]
        self.serials: Longs = np.zeros(4, np.int64)
        """By number: when the value came into use, counting from 1, or 0 if there is none."""
        self.version = 0
        self.numbers: dict[T, int] = {}
        self.free: list[int] = []

    def acquire(self, value: T, uses: int = 1) -> int:
        number = self.numbers.get(value)
        if number is None:
            if not self.free:
                self.free.append(len(self.values))
                self.values.append(None)
                self.uses.append(0)
                self.serials = grown(self.serials, len(self.values))
            number = self.numbers[value] = self.free.pop()
            self.version += 1
            self.values[number], self.serials[number] = value, self.version
        self.uses[number] += uses
        return number

    def release(self, number: int, uses: int = 1) -> None:
        self.uses[number] -= uses
        if not self.uses[number]:
            del self.numbers[self[number]]
            self.values[number], self.serials[number] = None, 0
            self.free.append(number)
            self.version += 1

    def __getitem__(self, number: int) -> T:
        value = self.values[number]
        assert value is not None
        return value


class Watcher(Generic[T]):
    """Tells something derived from interned values which of them came or went."""

    def __init__(self, interned: Interned[T]) -> None:
        self.interned = interned
        self.seen: Longs = np.zeros(0, np.int64)
        self._version = 0

    def changes(self) -> list[tuple[int, T | None]]:
        """The numbers whose value changed since the last call, each with the present value."""
        interned = self.interned
        if self._version == interned.version:
            return []
        self._version = interned.version
        count = len(interned.serials)
        changed = np.flatnonzero(grown(self.seen, count)[:count] != interned.serials)
        self.seen = interned.serials.copy()
        return [(number, interned.values[number]) for number in changed.tolist()]
