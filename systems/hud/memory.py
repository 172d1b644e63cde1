"""What is remembered from one turn of input to the next, by steps and by frames."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from stepframe.components.checked import Checked
from stepframe.components.hud import TextField
from stepframe.components.hud.fields import Check, Pair, optional
from stepframe.engine import checks
from stepframe.engine.input.keys import key_name
from stepframe.engine.input.state import link_of
from stepframe.engine.world.world import World
from stepframe.systems.hud.element import Element, Group
from stepframe.systems.hud.sharing import Outbox


def _grip(value: Any, what: str) -> tuple[int, float]:
    axis, along = value
    return checks.integer(axis, what, 0, 1), checks.number(along, what)


def _repeat(value: Any, what: str) -> tuple[str, float]:
    key, seconds = value
    return key_name(key), checks.number(seconds, what, 0)


def _by_group(check: Check) -> Check:
    return lambda value, what: {group: check(each, what) for group, each in dict(value).items()}


@dataclass
class Grasp(Checked):
    """What the player is in the middle of. That of steps is a resource, while there is anything."""

    armed: int = 0
    """The widget on which the mouse went down. Steps note a button in `Button._armed`."""
    grip: tuple[int, float] | None = None
    """For a scroll bar: its axis, and how far along its thumb it is held."""
    lifted: dict[Group, int] = field(default_factory=dict)
    """The slots whose items keys have picked up."""
    repeats: dict[Group, tuple[str, float]] = field(default_factory=dict)
    """The key that is held, and for how many seconds."""

    _checks: ClassVar[dict[str, Check]] = {
        "armed": checks.integer,
        "grip": optional(_grip),
        "lifted": _by_group(checks.integer),
        "repeats": _by_group(_repeat),
    }


AT_REST = Grasp()


class Listeners:
    """`world.cached(Listeners)`: for a feature that ties widgets to something outside them."""

    def __init__(self, _: World) -> None:
        self.before_step: list[Callable[[World], None]] = []
        """Offline, before the widgets have a step's input."""
        self.on_use: list[Callable[[World, Element, object], None]] = []
        """Each gets a widget's event once, at the machine that uses it."""


class Frames:
    """`world.cached(Frames)`: what frames know. It is no part of the simulation."""

    def __init__(self, _: World) -> None:
        self.grasp = Grasp()
        self.down_at: Pair = 0, 0
        """Where the mouse went down."""
        self.stepped: set[str] = set()
        """Of "mouse" and "keys", those that a step has had since the latest frame."""
        self.spent: set[str] = set()
        """The keys that a local menu has used before any step had them."""
        self.moved: dict[Group, tuple[object, int]] = {}
        """The occasion on which each focus was moved, and the entity that it has gone to, or 0."""
        self.drafts: dict[int, Any] = {}
        """Online, by entity: copies of shared widgets, with this player's changes."""
        self.is_by_keys = False
        """Whether keys have been used since the mouse was."""
        self.rested: tuple[int, float] = 0, 0.0
        """The entity whose tooltip is due, and for how many seconds the player has been on it."""

    def draft_of(self, element: Element) -> Any:
        if type(self.drafts.get(element.entity)) is not type(element.widget):
            self.drafts[element.entity] = copy.copy(element.widget)
        return self.drafts[element.entity]

    def settle_drafts(self, world: World, elements: dict[int, Element]) -> None:
        """Once steps have had all that was sent, the world's own values count again."""
        is_online = link_of(world.input) is not None
        if is_online and world.cached(Outbox).is_on_its_way(world.time.tick):
            return
        for entity, draft in list(self.drafts.items()):
            widget = elements[entity].widget if entity in elements else None
            if is_online and type(widget) is type(draft) is TextField:  # Its caret stays local.
                vars(draft).update(text=widget.text, max_length=widget.max_length)
            else:
                del self.drafts[entity]
