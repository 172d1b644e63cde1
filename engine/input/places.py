"""The place of one key among an action's, and what follows when a player chooses another for it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from stepframe.engine.errors import BadValueError
from stepframe.engine.input.keys import GAMEPAD, Axis2, Binding, keys_of

Bound = Mapping[str, tuple[Binding, ...]]
"""By action."""

WAYS = "up", "down", "left", "right"
"""In the order in which a menu lists them."""


class Place(NamedTuple):
    action: str
    binding: int
    """Which of the action's bindings, from 0."""
    direction: str | None = None
    """Which key of an `Axis2`."""


def places_of(action: str, bindings: tuple[Binding, ...]) -> Iterator[Place]:
    for index, each in enumerate(bindings):
        if isinstance(each, str):
            yield Place(action, index)
        elif isinstance(each, Axis2):
            yield from (Place(action, index, direction) for direction in WAYS)


def key_at(actions: Bound, place: Place) -> str | None:
    """None if the action has no such binding."""
    bindings = actions.get(place.action, ())
    each = bindings[place.binding] if place.binding < len(bindings) else None
    if place.direction is None:
        return each if isinstance(each, str) else None
    return str(getattr(each, place.direction)) if isinstance(each, Axis2) else None


def check_place(place: Place, defaults: Bound) -> Place:
    """It is one that the game bound, or else a further key for an action that has no direction."""
    given = defaults[place.action]
    is_further = place.direction is None and all(isinstance(each, str) for each in given)
    if not (is_further or place in places_of(place.action, given)):
        there = ", ".join(
            f"{index} {direction!r}" for _, index, direction in places_of(place.action, given)
        )
        raise BadValueError(
            f"The action {place.action!r} has no key with the index and direction {place.binding} "
            f"{place.direction!r}. It has: {there or 'only the mouse'}."
        )
    return place


def after_choice(place: Place, key: str, actions: Bound, defaults: Bound) -> Bound:
    """The actions once `key` has been pressed for `place`. They are the same if that cancels."""
    old, usual = key_at(actions, place), key_at(defaults, place)
    if (key == "escape" and usual != key) or not _suits(place, key, actions, defaults):
        return actions
    changed, own_keys = dict(actions), keys_of(defaults[place.action])
    for name, bindings in actions.items():
        # Actions that the game itself gave a key in common are not used at the same time.
        if name == place.action or own_keys.isdisjoint(keys_of(defaults[name])):
            for other in reversed(list(places_of(name, bindings))):
                if other != place and key_at(actions, other) == key:
                    changed[name] = _with_key(changed[name], other, old, defaults)
    changed[place.action] = _with_key(changed[place.action], place, key, defaults)
    return changed


def _suits(place: Place, key: str, actions: Bound, defaults: Bound) -> bool:
    """Whether a key is of the device that a place is for: a gamepad, or else keyboard and mouse."""

    def count_alike(bindings: tuple[Binding, ...]) -> int:
        return sum(isinstance(k, str) and (k in GAMEPAD) == (key in GAMEPAD) for k in bindings)

    old, usual = key_at(actions, place), key_at(defaults, place)
    if usual and not old and place.direction is None:
        # Keys move up when one is dropped, so the empty place may not be the dropped key's own.
        return count_alike(actions[place.action]) < count_alike(defaults[place.action])
    like = old or usual
    return not like or (like in GAMEPAD) == (key in GAMEPAD)


def _with_key(
    bindings: tuple[Binding, ...], place: Place, key: str | None, defaults: Bound
) -> tuple[Binding, ...]:
    """With no key, a single one is dropped, unless a direction would then leave its own place.

    A direction needs all four keys, so it stays. A binding of another kind is never replaced.
    """
    is_there = key_at({place.action: bindings}, place) is not None
    before, after = bindings[: place.binding], bindings[place.binding + is_there :]
    if key is None:
        must_stay = place.direction or any(isinstance(each, Axis2) for each in after)
        return bindings if must_stay else (*before, *after)
    if place.direction is None:
        return *before, key, *after
    axis = (bindings if is_there else defaults[place.action])[place.binding]
    assert isinstance(axis, Axis2)
    return *before, replace(axis, **{place.direction: key}), *after
