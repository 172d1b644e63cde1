"""Clicks in an online game. A frame finds one, it travels as input, and every step then has it."""

import zlib
from collections import deque

from stepframe.components.hud import Button, Clicked, clicked_by
from stepframe.components.players import LocalMenu
from stepframe.components.visibility import Hidden
from stepframe.engine.input.intent import Click
from stepframe.engine.input.link import Link
from stepframe.engine.input.state import link_of
from stepframe.engine.world.shown_events import emit_for_frames
from stepframe.engine.world.world import World
from stepframe.systems.hud.layout import Element
from stepframe.systems.rigs.owners import owner_of

_MOST_WAITING = 4


class Outbox:
    """`world.cached(Outbox)`: the local player's clicks that have not been sampled."""

    def __init__(self, _: World) -> None:
        self.clicks: deque[Click] = deque(maxlen=_MOST_WAITING)


def click(world: World, button: Element, player: int) -> None:
    """Make a click that was found at this machine, by `player` if the game is offline."""
    entity, name, link = button.entity, world.name(button.entity), link_of(world.input)
    if button.menu is not None:
        emit_for_frames(world, Clicked(entity, name))
    elif link is None:
        world.emit(clicked_by(player, entity, name))
    elif link.local_player is not None:
        world.cached(Outbox).clicks.append(Click(entity, _hash(name)))


def emit_given_clicks(world: World, link: Link) -> None:
    """In a step. A peer may send any id, and its button may have gone since it was clicked."""
    for player, intent in link.stepped.items():
        if intent.click is not None and (entity := _button(world, intent.click, player)):
            world.emit(clicked_by(player, entity, world.name(entity)))


def _button(world: World, sent: Click, player: int) -> int:
    """The one that was meant, or 0."""
    alike = [
        entity
        for entity, button in world.query(Button)
        if button.enabled
        and _hash(world.name(entity)) == sent.name_hash
        and _is_offered(world, entity, player)
    ]
    if sent.entity in alike:
        return sent.entity
    # A rollback may have given it another id. If the id is still its own, it cannot be clicked.
    has_moved = not (
        world.has(sent.entity, Button) and _hash(world.name(sent.entity)) == sent.name_hash
    )
    return alike[0] if has_moved and len(alike) == 1 and world.name(alike[0]) else 0


def _is_offered(world: World, entity: int, player: int) -> bool:
    at: int | None = entity
    while at is not None:
        if world.has(at, Hidden) or world.has(at, LocalMenu):
            return False
        at = world.parent(at)
    return owner_of(world, entity) in (None, player)


def _hash(name: str | None) -> int:
    return zlib.crc32((name or "").encode(errors="replace")) & 0xFFFF
