"""A base for plain components whose fields are checked whenever they are assigned."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from stepframe.engine.errors import Error, suggest


class NoFieldError(Error, AttributeError):
    """An assignment to a field that the component does not have."""


class Checked:
    """Checks each field whenever it is assigned."""

    _checks: ClassVar[dict[str, Callable[[Any, str], Any]]]

    def _assign(self, name: str, value: Any) -> None:
        kind = type(self).__name__
        if name not in self._checks:
            raise NoFieldError(f"{kind} has no field {name!r}. {suggest(name, self._checks)}")
        self.__dict__[name] = self._checks[name](value, f"{kind}.{name}")

    if not TYPE_CHECKING:  # A type checker that saw it would allow any name.
        __setattr__ = _assign
