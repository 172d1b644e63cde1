"""`EventLog`: events by type. They are numbered as they come, and a reader asks for a range."""

from bisect import bisect_left
from heapq import merge
from operator import itemgetter
from typing import Any

Logs = dict[type, list[tuple[int, Any]]]

number_of = itemgetter(0)


class EventLog:
    def __init__(self) -> None:
        self.count = 0
        """How many were ever emitted: the number of the next."""
        self.by_type: Logs = {}
        """No log is empty."""
        self.offered = 0, 0
        """The range that the running system gets."""
        self.call_began = 0
        """The count as the latest `step` or `advance` began."""

    def add(self, event: object) -> None:
        self.by_type.setdefault(type(event), []).append((self.count, event))
        self.count += 1

    def read(self, kind: type, in_system: bool) -> list[Any]:
        """What `world.events` gives."""
        if in_system:
            return self.between(kind, *self.offered)
        return self.between(kind, self.call_began, self.count)

    def between(self, kind: type, start: int, stop: int) -> list[Any]:
        """The instances of `kind` numbered from `start` up to `stop`, in order."""
        parts = []
        for logged, log in self.by_type.items():
            # Most systems ask in every step for events of which they have had every one.
            if log[-1][0] >= start and issubclass(logged, kind):
                first = bisect_left(log, start, key=number_of)
                parts.append(log[first : bisect_left(log, stop, first, key=number_of)])
        if not parts:
            return []
        return [
            event for _, event in (parts[0] if len(parts) == 1 else merge(*parts, key=number_of))
        ]

    def forget_before(self, first: int) -> None:
        for kind, log in list(self.by_type.items()):
            if log[-1][0] < first:
                del self.by_type[kind]
            elif log[0][0] < first:
                del log[: bisect_left(log, first, key=number_of)]
