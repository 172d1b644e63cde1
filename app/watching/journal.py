"""`Journal`: how to take back each change of a reload, since a mistake may show only at its end."""

from collections.abc import Callable
from typing import Any

_ABSENT = object()


class Journal:
    def __init__(self) -> None:
        self._undoings: list[Callable[[], object]] = []

    def on_undo(self, action: Callable[[], object]) -> None:
        self._undoings.append(action)

    def keep(self, held: dict[Any, Any] | list[Any] | set[Any]) -> None:
        """Note what a container holds now. It may be an object's `vars`."""
        before = held.copy()

        def put_back() -> None:
            held.clear()
            if isinstance(held, list):
                held.extend(before)
            else:
                held.update(before)

        self.on_undo(put_back)

    def assign(self, target: object, name: str, value: object) -> None:
        self._keep_attribute(target, name)
        setattr(target, name, value)

    def delete(self, target: object, name: str) -> None:
        self._keep_attribute(target, name)
        delattr(target, name)

    def undo(self) -> None:
        while self._undoings:
            self._undoings.pop()()

    def _keep_attribute(self, target: object, name: str) -> None:
        if isinstance(target, type):  # Its own, not a base's, and a staticmethod still wrapped.
            before = vars(target).get(name, _ABSENT)
        else:
            before = getattr(target, name, _ABSENT)
        if before is _ABSENT:
            self.on_undo(lambda: delattr(target, name))
        else:
            self.on_undo(lambda: setattr(target, name, before))
