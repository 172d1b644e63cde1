"""Shared widgets online. A frame finds a use, it travels as input, and every step then has it."""

import zlib
from collections import deque
from typing import Any

from stepframe.components.hud import (
    WIDGETS,
    Button,
    Changed,
    Checkbox,
    Choice,
    Dropped,
    ItemSlot,
    Slider,
    TextField,
)
from stepframe.components.hud.events import clicked_by
from stepframe.engine.input.intent import Click
from stepframe.engine.input.link import Link
from stepframe.engine.text.editing import on_one_line
from stepframe.engine.world.world import World
from stepframe.systems.hud.fades import is_fading_out
from stepframe.systems.hud.heritage import heritage_in_step

_CLICKED = Button, ItemSlot, TextField
_MOST_WAITING = 4
_TICKS_BETWEEN_TEXTS = 6
"""Each carries the whole text, and a packet repeats all that has not been acknowledged."""


class Outbox:
    """`world.cached(Outbox)`: the local player's uses that have not been sampled."""

    def __init__(self, _: World) -> None:
        self._clicks: deque[Click] = deque(maxlen=_MOST_WAITING)
        self._sent_for = -_TICKS_BETWEEN_TEXTS
        """The tick of the step that the latest is for."""

    def put(self, world: World, entity: int, value: float | str | None = None) -> None:
        """A widget's new value takes the place of the one before, if that is still here."""
        clicks = self._clicks
        is_newer = bool(clicks) and clicks[-1].entity == entity and clicks[-1].value is not None
        if is_newer and value is not None and not world.has(entity, ItemSlot):
            clicks.pop()
        clicks.append(Click(entity, _hash(world.name(entity)), value))

    def take(self, tick: int) -> Click | None:
        clicks = self._clicks
        is_soon = 0 <= tick - self._sent_for < _TICKS_BETWEEN_TEXTS
        if not clicks or (is_soon and len(clicks) == 1 and isinstance(clicks[0].value, str)):
            return None
        self._sent_for = tick
        return clicks.popleft()

    def is_on_its_way(self, tick: int) -> bool:
        """Whether a world at this tick has yet to get any of them."""
        return bool(self._clicks) or tick < self._sent_for


def apply_given_clicks(world: World, link: Link) -> None:
    """In a step. A peer may send any id and value, and its widget may have gone since."""
    for player, intent in link.stepped.items():
        if intent.click is not None and (entity := _meant(world, intent.click, player)):
            _apply(world, entity, intent.click.value, player)


def _apply(world: World, entity: int, sent: float | str | None, player: int) -> None:
    widget, name = _widget(world, entity), world.name(entity)
    if sent is None:
        if isinstance(widget, _CLICKED):
            world.emit(clicked_by(player, entity, name))
    elif isinstance(widget, ItemSlot) and isinstance(sent, float):
        if _can_drop(world, entity, int(sent), player):
            world.emit(Dropped(entity, int(sent) or None, player))
    elif (value := _allowed(widget, sent)) is not None and value != getattr(widget, widget._value):
        setattr(widget, widget._value, value)
        world.emit(Changed(entity, name, value, player))


def _can_drop(world: World, source: int, target: int, player: int) -> bool:
    """A `target` of 0 is clear of the HUD."""
    slot = world.get(source, ItemSlot)
    if not target:
        return slot.holds is not None
    is_offered = world.has(target, ItemSlot) and _is_offered(world, target, player)
    return target != source and is_offered and world.get(target, ItemSlot)._takes(slot)


def _allowed(widget: Any, sent: float | str) -> Any:
    """The value that a player could have given the widget, or None."""
    match widget, sent:
        case Slider(), float():
            return widget._nearest(min(max(sent, widget.low), widget.high))
        case Checkbox(), float():
            return bool(sent)
        case Choice(), float() if 0 <= sent < len(widget.options):
            return int(sent)
        case TextField(), str() if len(sent) <= max(widget.max_length, len(widget.text)):
            return on_one_line(sent)
    return None


def _meant(world: World, sent: Click, player: int) -> int:
    """The widget's entity, or 0."""

    def is_alike(entity: int) -> bool:
        return _widget(world, entity) is not None and _hash(world.name(entity)) == sent.name_hash

    if world.exists(sent.entity) and is_alike(sent.entity):
        return sent.entity if _is_offered(world, sent.entity, player) else 0
    # A rollback may have given it another id.
    every = {entity for kind in WIDGETS for entity, _ in world.query(kind)}
    alike = [each for each in every if is_alike(each) and _is_offered(world, each, player)]
    return alike[0] if len(alike) == 1 and world.name(alike[0]) else 0


def _widget(world: World, entity: int) -> Any:
    parts = world.components(entity)
    return next((parts[kind] for kind in WIDGETS if kind in parts), None)


def _is_offered(world: World, entity: int, player: int) -> bool:
    heritage, flags = heritage_in_step(world, entity)
    is_theirs = heritage.owner in (None, player)
    return not flags and is_theirs and _widget(world, entity).enabled and not is_fading_out(world)


def _hash(name: str | None) -> int:
    return zlib.crc32((name or "").encode(errors="replace")) & 0xFFFF
