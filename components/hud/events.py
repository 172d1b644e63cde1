"""What widgets emit. `name` is the one that the entity was spawned with."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Clicked:
    """The event of a click on a `Button` or an `ItemSlot`, or of Enter in a `TextField`.

    `name` is the one that its entity was spawned with.
    """

    entity: int
    name: str | None
    player = 0
    """The number of the player who clicked."""
    # It is not a dataclass field, so that a game without players keeps 0.1.0's checksums.


def clicked_by(player: int, entity: int, name: str | None) -> Clicked:
    event = Clicked(entity, name)
    if player:
        vars(event)["player"] = player
    return event


@dataclass(frozen=True)
class Changed:
    """The event of a player's change to a widget. A game's own assignments emit none.

    `value` is a `Slider`'s value, a `Checkbox`'s checked, a `Choice`'s index or a `TextField`'s
    text.
    """

    entity: int
    name: str | None
    value: Any
    player: int = 0


@dataclass(frozen=True)
class Dropped:
    """The event of an item's drag from one `ItemSlot` to another. The game moves the item.

    `target` is None if the mouse let go of it outside the HUD.
    """

    source: int
    target: int | None
    player: int = 0
