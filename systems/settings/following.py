"""Widgets follow the settings, and only a player's use of one changes its setting.

So a save that was made with the screen open brings no old value back.
"""

from collections.abc import Iterator
from typing import Any, TypeVar

from stepframe.components.hud import Button, Changed, Checkbox, Choice, Slider, Text, TextField
from stepframe.components.hud.widgets import key_stride
from stepframe.components.settings import ForKey, ForSetting
from stepframe.engine.errors import BadTypeError, Error, warn
from stepframe.engine.input.labels import label_of
from stepframe.engine.input.places import Place, check_place, key_at
from stepframe.engine.input.preferences import bindings_of
from stepframe.engine.input.settings import Field, field_named, fields_of
from stepframe.engine.input.state import defaults_of, link_of, preferences_of, setting_of
from stepframe.engine.snapshot.objects import Transient
from stepframe.engine.world.world import World
from stepframe.systems.hud.element import Element
from stepframe.systems.hud.layout import layout_of
from stepframe.systems.hud.memory import Listeners

T = TypeVar("T")

_NO_KEY = "—"
_MOST_PLACES = 12
"""Decimals, as a slider keeps."""


class KeyWait(Transient):
    """A resource while a `ForKey` button waits for its key, so that the wait ends with its menu."""

    def __init__(self, place: Place) -> None:
        self.place = place


def listen_to_widgets(world: World) -> None:
    """It has no system in a step, since a new one would change every game's checksums."""
    listeners = world.cached(Listeners)
    listeners.before_step.append(follow_settings)
    listeners.on_use.append(_on_use)


def _on_use(world: World, element: Element, event: object) -> None:
    """An event could wait in a save, or reach both a step and a frame. This is called once."""
    entity = element.entity
    is_for_a_key = world.has(entity, ForKey) and type(element.widget) is Button
    if not (is_for_a_key or (world.has(entity, ForSetting) and isinstance(event, Changed))):
        return
    if link_of(world.input) is not None and element.menu is None:
        warn(
            f"{world.describe(entity)} is shared online, so it cannot change this player's "
            "settings. Put it under an sf.LocalMenu."
        )
    elif isinstance(event, Changed):
        field, value = _field_for(world, element), event.value
        if field.options:
            value = list(field.options)[min(value, len(field.options) - 1)]
        elif type(element.widget) is Slider:
            value = min(max(value, field.low), field.high)
        setattr(world.settings, field.name, round(value) if field.kind is int else value)
    else:
        key = world.get(entity, ForKey)
        world.input.bind_next(key.action, key.index, key.direction)
        world.set_resource(KeyWait(Place(key.action, key.index, key.direction)))


def follow_settings(world: World) -> None:
    """The values of widgets outside local menus are simulation state."""
    if link_of(world.input) is None and world.storage.has(ForSetting):
        for element, _ in _elements(world, ForSetting):
            if element.menu is None and element.widget is not None:
                _set_widget(world, element)


def show_settings(world: World) -> None:
    if world.has_resource(KeyWait):
        _check_wait(world, world.resource(KeyWait).place)
    for element, _ in _elements(world, ForSetting):
        if element.hidden:
            continue
        if element.widget is None:
            if Text in element.parts:
                field = _field_for(world, element)
                element.parts[Text].text = _in_words(field, setting_of(world.input, field.name))
        elif element.menu is not None or world.time.paused:
            _set_widget(world, element)
    if world.storage.has(ForKey):
        _show_keys(world)


def _check_wait(world: World, place: Place) -> None:
    """Otherwise the next key of play would be bound, with no prompt on the screen."""
    if preferences_of(world.input).awaited == place:
        buttons = (key for element, key in _elements(world, ForKey) if element.is_usable)
        if any((key.action, key.index, key.direction) == place for key in buttons):
            return
        world.input.bind_next(None)
    world.remove_resource(KeyWait)


def _show_keys(world: World) -> None:
    actions, defaults = world.input.bindings, defaults_of(world.input)
    chosen = preferences_of(world.input)
    for element, wanted in _elements(world, ForKey):
        if element.hidden or Text not in element.parts:
            continue
        place = Place(wanted.action, wanted.index, wanted.direction)
        if (key := key_at(actions, place)) is None:
            bindings_of(defaults, place.action)
            check_place(place, defaults)
        said = _NO_KEY if key is None else label_of(key, chosen.labels)
        element.parts[Text].text = wanted.prompt if place == chosen.awaited else said


def _elements(world: World, kind: type[T]) -> Iterator[tuple[Element, T]]:
    elements = layout_of(world).tree.elements
    return ((elements[entity], part) for entity, part in world.query(kind) if entity in elements)


def _set_widget(world: World, element: Element) -> None:
    field = _field_for(world, element)
    widget, value = element.widget, setting_of(world.input, field.name)
    if field.options:
        if len(widget.options) != len(field.options):  # As many are the game's own words for them.
            widget.options = option_labels(field)
        value = list(field.options).index(value)
    elif field.kind is int and key_stride(widget.step, widget.low, widget.high) < 1:
        widget.step = 1  # A smaller move by a key would be rounded away.
    if getattr(widget, widget._value) != value:
        setattr(widget, widget._value, value)


def _field_for(world: World, element: Element) -> Field:
    try:
        field = field_named(fields_of(world.settings), world.get(element.entity, ForSetting).name)
    except Error as error:
        raise type(error)(f"The ForSetting of {world.describe(element.entity)}: {error}") from None
    if element.widget is not None and type(element.widget) is not widget_kind(field):
        raise BadTypeError(
            f"{world.describe(element.entity)} has a {type(element.widget).__name__}, but the "
            f"setting {field.name!r} is {field.allowed()}. Give it a {widget_kind(field).__name__}."
        )
    return field


def widget_kind(field: Field) -> type:
    return Choice if field.options else {bool: Checkbox, str: TextField}.get(field.kind, Slider)


def option_labels(field: Field) -> list[str]:
    return [_in_words(field, each) for each in field.options]


def _in_words(field: Field, value: Any) -> str:
    if field.options:
        words = str(value).replace("_", " ")
        return words.capitalize() if words.islower() or words.isupper() else words
    if field.kind is bool:
        return "On" if value else "Off"
    if field.kind is float:
        stride = key_stride(field.step, field.low, field.high)
        if (field.low, field.high) == (0, 1):
            return _in_digits(value * 100, stride * 100, 0) + "%"
        return _in_digits(value, stride, 2)
    return str(value)


def _in_digits(value: float, stride: float, places: int) -> str:
    """With more decimal `places` if it takes more to show each move of `stride`."""
    while places < _MOST_PLACES and stride * 10**places < 1 - 1e-9:
        places += 1
    digits = f"{value:z.{places}f}"
    return digits.rstrip("0").rstrip(".") if places else digits
