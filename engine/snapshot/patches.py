"""What a game says about its own past, so that saves from its earlier versions still load."""

import dataclasses
import enum
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, BadValueError, describe, suggest
from stepframe.engine.snapshot.derived import Derived
from stepframe.engine.storage.component import ColumnComponent

T = TypeVar("T")
Upgrade = Callable[[Any, int], object]


class Renames:
    """From the names in an older save to the game's present ones."""

    def __init__(self) -> None:
        self._kinds: dict[str, str] = {}
        self._states: dict[str, str] = {}
        self._members: dict[type, dict[str, str]] = {}

    def add(
        self,
        renamed: Mapping[str, str] | None,
        kinds: Mapping[str, tuple[str, type]],
        states: Collection[str] = (),
        *,
        owner: str,
        prefix: str = "",
    ) -> None:
        """`renamed` maps an old name to one of `kinds`, of `states`, or of a kind's members.

        `kinds` has each class's name in saves too. `prefix` goes before an old class's name there,
        and `owner` is for errors.
        """
        if not isinstance(renamed, Mapping | None):
            raise BadTypeError(
                f"{owner} must be a dict from old names to new, not {describe(renamed)}."
            )
        for old, new in (renamed or {}).items():
            checks.instance(old, str, f"{owner}: each old name")
            checks.instance(new, str, f"{owner}: the new name of {old!r}")
            if new in kinds:
                _refuse_reuse(owner, old, kinds, "class")
                self._kinds[prefix + old] = kinds[new][0]
            if new in states:
                _refuse_reuse(owner, old, states, "state")
                self._states[old] = new
            if new in kinds or new in states:
                continue
            holder, _, member = new.rpartition(".")
            if holder not in kinds:
                raise BadValueError(
                    f"{owner} maps {old!r} to {new!r}, which is no state, no class in its types, "
                    "and no field of one, written as 'Class.field'. "
                    f"{suggest(holder or new, [*kinds, *states])}"
                )
            self._add_member(owner, kinds[holder][1], old, member)

    def kind(self, name: str) -> str:
        return self._kinds.get(name, name)

    def state(self, name: str) -> str:
        return self._states.get(name, name)

    def system(self, label: str) -> str:
        """A processor goes by its class's name, with a number after it if there are several."""
        name, space, number = label.rpartition(" ")
        return self.kind(name) + space + number if number.isdecimal() else self.kind(label)

    def member(self, kind: type, name: str) -> str:
        return self._members_of(kind).get(name, name)

    def fields(self, kind: Any, saved: dict[str, T]) -> dict[str, T]:
        """A save with the new name is a newer one, in which the old name means another field."""
        if not self._members:
            return saved
        names = {old: new for old, new in self._members_of(kind).items() if new not in saved}
        return {names.get(name, name): value for name, value in saved.items()}

    def _members_of(self, kind: type) -> dict[str, str]:
        """With those that it inherits."""
        tables = (
            self._members.get(base, {}) for base in reversed(getattr(kind, "__mro__", [kind]))
        )
        return {old: new for table in tables for old, new in table.items()}

    def _add_member(self, owner: str, kind: Any, old: str, new: str) -> None:
        declared, before = _declared_members(kind), old.rpartition(".")[2]
        if declared is not None and new not in declared:
            raise BadValueError(
                f"{owner} maps {old!r} to {kind.__qualname__}.{new}, which that class "
                f"lacks. {suggest(new, declared)}"
            )
        if isinstance(kind, type) and issubclass(kind, enum.Enum):
            others = [name for name, each in kind.__members__.items() if each is not kind[new]]
            _refuse_reuse(owner, before, others, f"member of {kind.__qualname__}")
        self._members.setdefault(kind, {})[before] = new


def _declared_members(kind: Any) -> list[str] | None:
    """None for a plain class, whose attributes only its instances know."""
    if isinstance(kind, Derived):
        return kind._parameters
    if not isinstance(kind, type):  # A script gives a function its arguments by position.
        return []
    if issubclass(kind, enum.Enum):
        return list(kind.__members__)
    if issubclass(kind, ColumnComponent):
        return [field.name for field in kind._fields]
    if issubclass(kind, tuple):
        return list(getattr(kind, "_fields", ()))
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return None


def _refuse_reuse(owner: str, old: str, present: Iterable[str], what: str) -> None:
    if old in present:
        raise BadValueError(
            f"{owner} has {old!r} as an old name, but the game still has a {what} of that "
            "name, so saves could mean either. Give that one a name that was never used."
        )


@dataclasses.dataclass(frozen=True)
class Patches:
    renames: Renames = dataclasses.field(default_factory=Renames)
    version: int = 1
    """The game's own number, which goes into its saves."""
    upgrade: Upgrade | None = None
    """Called with a world that has just loaded an older save, and that save's version."""
