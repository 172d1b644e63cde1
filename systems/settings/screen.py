"""`spawn_settings`: the rows of a settings screen, from the game's settings and actions."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, SupportsIndex

from stepframe.components.hud import Button, Checkbox, Choice, Hud, Scroll, Slider, Text, TextField
from stepframe.components.settings import ForKey, ForSetting
from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.input.keys import GAMEPAD
from stepframe.engine.input.places import Bound, Place, key_at, places_of
from stepframe.engine.input.preferences import bindings_of
from stepframe.engine.input.settings import Field, field_named, fields_of
from stepframe.engine.input.state import defaults_of
from stepframe.engine.world.world import World
from stepframe.systems.settings.following import option_labels, widget_kind

Names = Iterable[str] | Mapping[str, str]
Cell = tuple[str | None, float, tuple[Any, ...]]
"""A name, a share of the room beside the label, and components."""
Row = tuple[str, list[Cell]]
"""A label, and what follows it."""

_ROW_HEIGHT, _GAP, _MARGIN = 34, 6, 16
"""Points. The margin leaves room for the scroll bar."""
_LABEL_SHARE = 0.24
_KEY_TEXT_SIZE = 16
_LEAST_KEYS = 3
"""A row has room for so many, so that one key's button is not as wide as a slider."""


def spawn_settings(
    world: World,
    parent: SupportsIndex | None = None,
    *,
    size: tuple[float, float] = (780, 380),
    settings: Names | None = None,
    actions: Names | None = None,
) -> int:
    """Spawn a box that scrolls, with a row for each setting and for each action's keys.

    `settings` and `actions` choose the rows: a list of names, or a dict of each name's label. The
    first widget has the focus. Each is named for its setting, or as in "jump 0" and "move 0 up".
    """
    checks.instance(world, World, "spawn_settings's first argument")
    box = Hud("center", size=size, stack="column", gap=_GAP, padding=(0, 3))
    width = checks.number(size[0], "The width of spawn_settings's size", 200) - _MARGIN
    fields, bound = fields_of(world.settings), defaults_of(world.input)
    usual = [name for name, field in fields.items() if _has_ends(field)]
    rows = [
        _setting_row(field_named(fields, name), label)
        for name, label in _labelled(usual if settings is None else settings, "settings")
    ]
    rows += _key_rows(_labelled(bound if actions is None else actions, "actions"), bound)
    if rows:
        rows[0][1][0][2][0].focused = True
    screen = world.spawn(box, Scroll(), parent=parent)
    for label, cells in rows:
        _spawn_row(world, screen, width, label, cells)
    return screen


def _labelled(given: Names, what: str) -> list[tuple[str, str | None]]:
    if isinstance(given, str) or not checks.is_iterable(given):
        raise BadTypeError(f"spawn_settings's {what} is a list or a dict, not {describe(given)}.")
    names = [checks.instance(name, str, f"Each of spawn_settings's {what}") for name in given]
    labels = given if isinstance(given, Mapping) else {}
    return [(name, labels[name] if isinstance(labels.get(name), str) else None) for name in names]


def _has_ends(field: Field) -> bool:
    return widget_kind(field) is not Slider or math.isfinite(field.high - field.low)


def _setting_row(field: Field, label: str | None) -> Row:
    """Its widget has the default, since an online step may not read the player's value."""
    if not _has_ends(field):
        raise BadValueError(
            f"The setting {field.name!r} has no range for a slider. Declare it as "
            "sf.setting(default, low, high)."
        )
    tie, kind = ForSetting(field.name), widget_kind(field)
    cells: list[Cell]
    if kind is Slider:
        step = field.step or (1 if field.kind is int else None)
        slider = Slider(float(field.default), field.low, field.high, step)
        value = Text(align="left", valign="center", wrap=False)
        cells = [(field.name, 2 / 3, (slider, tie)), (None, 1 / 3, (value, tie))]
    elif kind is Choice:
        cells = [(field.name, 2 / 3, (Choice(option_labels(field)), tie))]
    else:
        cells = [(field.name, 2 / 3, (Checkbox() if kind is Checkbox else TextField(), tie))]
    return label or field.label, cells


def _key_rows(actions: list[tuple[str, str | None]], bound: Bound) -> Iterator[Row]:
    """They are laid out by the game's own keys, so that every player has the same entities."""
    rows: dict[tuple[str, str], list[Place]] = {}
    for action, label in actions:
        label = label or action.replace("_", " ").capitalize()
        for place in places_of(action, bindings_of(bound, action)):
            words = f"{label} {place.direction}" if place.direction else label
            rows.setdefault((action, words), []).append(place)
    share = 1 / max([_LEAST_KEYS, *map(len, rows.values())])
    for (_, words), places in rows.items():
        yield words, [_key_cell(place, share, key_at(bound, place) in GAMEPAD) for place in places]


def _key_cell(place: Place, share: float, is_on_pad: bool) -> Cell:
    direction: Any = place.direction
    prompt = "Press a button…" if is_on_pad else "Press a key…"
    tie = ForKey(place.action, place.binding, direction, prompt=prompt)
    name = " ".join(str(part) for part in place if part is not None)
    return name, share, (Button(), Text(size=_KEY_TEXT_SIZE, wrap=False), tie)


def _spawn_row(world: World, screen: int, width: float, label: str, cells: list[Cell]) -> None:
    row = world.spawn(Hud(stack="row", gap=_GAP), parent=screen)
    world.spawn(Hud("left", size=(width * _LABEL_SHARE, None)), Text(label), parent=row)
    for name, share, parts in cells:
        size = width * (1 - _LABEL_SHARE) * share - _GAP, _ROW_HEIGHT
        world.spawn(Hud("left", size=size, padding=(8, 0)), *parts, parent=row, name=name)
