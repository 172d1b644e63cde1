"""Input events: short tuples of plain values, which JSON keeps exactly.

    ("press", key, pad)             ("mouse", dx, dy, x, y)     ("stick", side, x, y, pad)
    ("release", key, pad)           ("wheel", dx, dy)           ("trigger", side, amount, pad)
    ("release_all",)                ("text", text)              ("connect", pad)
    ("size", width, height)         ("command", command, text)  ("disconnect", pad)
    ("set", action, x, y, player)
    ("bind", action, keys)          ("setting", name, value)    ("label", key, text)
    ("bind_next", action, place)    ("software", is_software)

`pad` is 0 for the keyboard and mouse. Sticks and triggers are past their dead zone, so a
recording does not depend on the player's setting. An action without a direction is set to its
amount in `x`. Each of `keys` is a name, or four names for a direction; None is the game's own.
A `place` is an index and a direction, or None to stop waiting for a key.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, describe
from stepframe.engine.input.keys import GAMEPAD, MAX_PADS, MAX_PLAYERS, SIDES, key_name
from stepframe.engine.input.places import WAYS
from stepframe.engine.input.strokes import COMMANDS

Event = tuple[Any, ...]

MOST_FED = 4000
"""The bound of each part of a mouse action that is set."""


def pad_number(pad: object) -> int:
    return checks.integer(pad, "pad", 0, MAX_PADS - 1)


def _player_number(player: object) -> int:
    return checks.integer(player, "A player's number", 0, MAX_PLAYERS - 1)


def _number(what: str, most: float = 1e30, least: float | None = None) -> Callable[[Any], float]:
    """The default bound keeps sums finite."""
    return partial(checks.number, what=what, low=-most if least is None else least, high=most)


def _keys(keys: Any) -> tuple[Any, ...] | None:
    if keys is None:
        return None
    if isinstance(keys, (tuple, list)):
        ways = [each for each in keys if isinstance(each, (tuple, list))]
        if all(len(each) == 4 for each in ways):
            return tuple(tuple(map(key_name, it)) if it in ways else key_name(it) for it in keys)
    raise BadValueError(
        f"An action's keys are a list of names, with four for a direction, not {describe(keys)}."
    )


def _place(place: Any) -> tuple[int, str | None] | None:
    if place is None:
        return None
    if not isinstance(place, (tuple, list)) or len(place) != 2:
        raise BadValueError(f"A key's place is an index and a direction, not {describe(place)}.")
    index, direction = place
    index = checks.integer(index, "A binding's index", 0)
    if direction is not None:
        direction = checks.choice(direction, "A binding's direction", WAYS)
    return index, direction


def _text(what: str) -> Callable[[Any], str]:
    return partial(checks.instance, kind=str, what=what)


_side = partial(checks.choice, what="side", options=SIDES)
_DELTA = _number("dx"), _number("dy")
_SIZE = (partial(checks.integer, what=f"window_size's {way}", low=0) for way in ("width", "height"))
_ARGUMENTS: dict[str, tuple[Callable[[Any], Any], ...]] = {
    "press": (key_name, pad_number),
    "release": (key_name, pad_number),
    "release_all": (),
    "mouse": (*_DELTA, _number("The mouse's x"), _number("The mouse's y")),
    "wheel": _DELTA,
    "text": (_text("Typed text"),),
    "size": (*_SIZE,),
    "stick": (_side, _number("A stick's x", 1), _number("A stick's y", 1), pad_number),
    "trigger": (_side, _number("A trigger's amount", 1, 0), pad_number),
    "command": (
        partial(checks.choice, what="A text field's command", options=tuple(COMMANDS.values())),
        partial(checks.instance, kind=str, what="Pasted text"),
    ),
    "connect": (pad_number,),
    "disconnect": (pad_number,),
    "set": (
        _text("An action's name"),
        _number("An action's x", MOST_FED),
        _number("An action's y", MOST_FED),
        _player_number,
    ),
    "bind": (_text("An action's name"), _keys),
    "bind_next": (_text("An action's name"), _place),
    "setting": (_text("A setting's name"), lambda value: value),  # Its field checks the value.
    "label": (key_name, _text("A key's label")),
    "software": (partial(checks.flag, what="Whether the renderer is software"),),
}
PREFERENCES = frozenset({"bind", "bind_next", "setting", "label", "software"})
"""The kinds of event that change what the player has chosen."""


def check_event(event: object) -> Event:
    """`event` as a tuple of plain values. It may be a list, as JSON gives it back."""
    if isinstance(event, (tuple, list)) and event and isinstance(event[0], str):
        kind, *given = event
        if kind in _ARGUMENTS and len(given) == len(_ARGUMENTS[kind]):
            values = [check(value) for check, value in zip(_ARGUMENTS[kind], given, strict=True)]
            if kind in ("press", "release") and values[1] and values[0] not in GAMEPAD:
                raise BadValueError(f"{values[0]!r} is not on a gamepad. Leave out pad=.")
            return kind, *values
    raise BadValueError(f"{describe(event)} is not an input event of this version of Stepframe.")


def past_dead_zone(x: float, y: float, dead_zone: float) -> tuple[float, float]:
    """The same direction, with a length that runs from 0 at the zone's edge to 1 at the rim."""
    length = math.sqrt(x * x + y * y)
    if length <= dead_zone:
        return 0.0, 0.0
    wanted = (min(length, 1.0) - dead_zone) / (1 - dead_zone)
    return x / length * wanted, y / length * wanted
