"""The event log. Events are numbered as they come; a reader is a range of those numbers."""

from bisect import bisect_left
from heapq import merge
from operator import itemgetter
from typing import Any

_number = itemgetter(0)


class EventLog:
    def __init__(self) -> None:
        self.count = 0
        """How many were ever emitted: the number of the next."""
        self.by_type: dict[type, list[tuple[int, Any]]] = {}

    def add(self, event: object) -> None:
        self.by_type.setdefault(type(event), []).append((self.count, event))
        self.count += 1

    def between(self, kind: type, start: int, stop: int) -> list[Any]:
        """The instances of `kind` numbered from `start` up to `stop`, in order."""
        parts = [
            log[bisect_left(log, start, key=_number) : bisect_left(log, stop, key=_number)]
            for logged, log in self.by_type.items()
            if issubclass(logged, kind)
        ]
        return [event for _, event in (parts[0] if len(parts) == 1 else merge(*parts, key=_number))]

    def forget_before(self, start: int) -> None:
        for kind, log in list(self.by_type.items()):
            del log[: bisect_left(log, start, key=_number)]
            if not log:
                del self.by_type[kind]
