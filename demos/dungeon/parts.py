"""The game's components and its one resource. With the engine's, they are all of its state."""

from dataclasses import dataclass, field
from typing import Literal

import stepframe as sf

LEVELS = {"keep": "The Keep", "crypt": "The Crypt"}
"""Each one's file and title."""
HAND, POCKETS = 0, range(1, 9)
"""Places in a `Bag`."""
Kind = Literal["sword", "runeblade", "key", "potion", "crown"]


@dataclass
class Bag:
    items: list[str | None] = field(default_factory=lambda: ["sword", *[None] * len(POCKETS)])


@dataclass
class Quest:
    """What lasts from one level to the next."""

    level: str = "keep"
    bag: Bag = field(default_factory=Bag)
    """As it was when the level began, so that another try starts with the same things."""

    @property
    def path(self) -> str:
        return f"levels/{self.level}.glb"


class Fighter(sf.ColumnComponent):
    health: sf.Float
    full_health: sf.Float
    damage: sf.Float = 0


class Foe(sf.ColumnComponent):
    awake: sf.Bool = False
    rest: sf.Float = 0
    """Seconds until it moves or strikes again."""
    bar: sf.Int
    """The entity of its health bar."""


@dataclass
class Hermit:
    page: str = "greeting"
    """What he says next."""


# The classes below come from the levels' custom properties.


@dataclass
class Spawn:
    who: Literal["hero", "hermit", "skeleton", "king"]


@dataclass
class Item:
    kind: Kind


@dataclass
class Lock:
    key: Kind


@dataclass
class Exit:
    to: str


class Ambush:
    """A trigger that starts the cut-scene."""


TYPES = Bag, Quest, Fighter, Foe, Hermit, Spawn, Item, Lock, Exit, Ambush
