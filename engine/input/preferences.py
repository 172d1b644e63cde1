"""What one player has chosen: settings, keys and a keyboard layout.

They are input. So they change by events, which a recording has, and no checksum or save holds them.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple
from typing import Any, NamedTuple, TypeVar

from stepframe.engine.errors import BadValueError, NotFoundError, suggest
from stepframe.engine.input.events import Event
from stepframe.engine.input.keys import Axis2, Binding, MouseAim, MouseLook
from stepframe.engine.input.labels import label_of
from stepframe.engine.input.places import Bound, Place, after_choice, check_place
from stepframe.engine.input.settings import Field, Plain, field_named

T = TypeVar("T")


class Preferences(NamedTuple):
    """It is immutable, and has only what differs from the game's defaults."""

    settings: Mapping[str, Plain] = {}
    keys: Mapping[str, tuple[Binding, ...]] = {}
    labels: Mapping[str, str] = {}
    awaited: Place | None = None
    """Where the next key that goes down is to be bound."""
    is_software: bool = False
    """Whether settings have their defaults for a software renderer."""

    def default_of(self, field: Field) -> Plain:
        return field.software_default if self.is_software else field.default

    def after(self, event: Event, fields: Mapping[str, Field], actions: Bound) -> "Preferences":
        """`event` has been checked for its form, and is now checked against the game."""
        if event[0] == "software":
            return self._replace(is_software=event[1])
        kind, name, value = event
        if kind == "setting":
            field = field_named(fields, name)
            settings = _with(self.settings, name, field.checked(value), self.default_of(field))
            return self._replace(settings=settings)
        if kind == "label":
            return self._replace(labels=_with(self.labels, name, value, label_of(name, {})))
        default = bindings_of(actions, name)
        if kind == "bind_next":
            return self._replace(awaited=value and check_place(Place(name, *value), actions))
        given = default if value is None else _fitted(name, default, map(_from_plain, value))
        return self._replace(keys=_with(self.keys, name, given, default))

    def after_choosing(self, key: str, actions: Bound) -> "Preferences":
        """`key` has gone down while one was awaited."""
        assert self.awaited is not None
        chosen = after_choice(self.awaited, key, {**actions, **self.keys}, actions)
        # The mouse goes back to its own place, where a file or a recording would put it.
        fitted = {
            name: _fitted(name, actions[name], map(_from_plain, plain_keys(each)))
            for name, each in chosen.items()
        }
        keys = {name: each for name, each in fitted.items() if each != actions[name]}
        return self._replace(keys=keys, awaited=None)

    def since(self, earlier: "Preferences", fields: Mapping[str, Field]) -> list[Event]:
        """The events that lead here from `earlier`."""
        events: list[Event] = []
        if self.is_software != earlier.is_software:
            events.append(("software", self.is_software))
        for name, value in _changes(earlier.settings, self.settings):
            if name in fields:  # An edit under --watch may have removed it.
                chosen = self.default_of(fields[name]) if value is None else value
                events.append(("setting", name, chosen))
        for name, keys in _changes(earlier.keys, self.keys):
            events.append(("bind", name, None if keys is None else plain_keys(keys)))
        for name, label in _changes(earlier.labels, self.labels):
            events.append(("label", name, label or label_of(name, {})))
        if place := self.awaited or earlier.awaited:
            events.append(("bind_next", place.action, self.awaited and place[1:]))
        return events


def bindings_of(actions: Bound, name: str) -> tuple[Binding, ...]:
    if name not in actions:
        hint = suggest(name, actions) if actions else "Give Game its actions."
        raise NotFoundError(f"There is no action named {name!r}. {hint}")
    return actions[name]


def plain_keys(bindings: Iterable[Binding]) -> tuple[str | tuple[str, ...], ...]:
    """As an event has them. The mouse is left out, since it stays as the game bound it."""
    keys = (each for each in bindings if isinstance(each, (str, Axis2)))
    return tuple(each if isinstance(each, str) else astuple(each) for each in keys)


def _from_plain(key: Any) -> str | Axis2:
    return key if isinstance(key, str) else Axis2(*key)


def _fitted(
    name: str, default: tuple[Binding, ...], keys: Iterable[str | Axis2]
) -> tuple[Binding, ...]:
    """An action keeps its kind, on which the game's code and the other players' machines rely."""
    given: list[Binding] = list(keys)
    has_axis = any(isinstance(each, Axis2) for each in given)
    if all(isinstance(each, str) for each in default):
        if has_axis:
            raise BadValueError(f"The action {name!r} has no direction. Bind it to single keys.")
    elif given and not has_axis and not any(isinstance(each, str) for each in default):
        raise BadValueError(
            f"The action {name!r} has a direction, so it takes four keys: left, right, down and "
            "up, as in an sf.Axis2."
        )
    for place, each in enumerate(default):
        if isinstance(each, (MouseLook, MouseAim)):
            given.insert(place, each)
    return tuple(given)


def _with(mapping: Mapping[str, T], name: str, value: T, default: T) -> Mapping[str, T]:
    if mapping.get(name, default) == value:
        return mapping
    changed = {**mapping, name: value}
    if value == default:
        del changed[name]
    return changed


def _changes(old: Mapping[str, T], new: Mapping[str, T]) -> Iterator[tuple[str, T | None]]:
    """None for one that is back at its default."""
    for name in sorted({*old, *new}):
        if old.get(name) != new.get(name):
            yield name, new.get(name)
