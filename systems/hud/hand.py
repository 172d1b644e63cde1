"""`Hand`: one turn of input at the HUD, and where the results of that go.

Steps work the widgets, and write their components. Where no step can, frames do:

    in a local menu       they write the components, and only frames get the events
    the clock is paused   they write the values, but move the focus for themselves alone
    online                they change drafts, and each use travels to the steps as input
"""

from collections.abc import Collection
from typing import Any

from stepframe.components.hud import Button, Changed, Dropped
from stepframe.components.hud.events import clicked_by
from stepframe.engine.input.intent import MOST_TEXT_BYTES
from stepframe.engine.input.state import interface_of, link_of
from stepframe.engine.world.shown_events import emit_for_frames
from stepframe.engine.world.world import World
from stepframe.systems.hud.element import Element, Group
from stepframe.systems.hud.fades import is_fading_out
from stepframe.systems.hud.focus import (
    focuses_of,
    given_focuses,
    occasion_of,
    reachable_focuses,
)
from stepframe.systems.hud.layout import Layout, layout_of
from stepframe.systems.hud.memory import Frames, Grasp, Listeners
from stepframe.systems.hud.sharing import Outbox


class Hand:
    """`shared` has "mouse" and "keys" if this turn works the shared widgets with those."""

    def __init__(self, world: World, grasp: Grasp, shared: Collection[str]) -> None:
        self.world, self.keys, self.grasp = world, world.input, grasp
        self.frames = world.cached(Frames)
        self.layout: Layout = layout_of(world)
        self.pointer = self.layout.pointer(world)
        self.seconds = world.time.dt if world.in_step else world.time.frame_dt
        self._shared = () if is_fading_out(world) else shared
        self._link = link_of(world.input)

    def works(self, element: Element, by: str) -> bool:
        """Whether this turn acts on it, with "mouse" or "keys". If not, another will."""
        return by in self._shared if element.menu is None else not self.world.in_step

    def refresh(self) -> None:
        """After a change that moves boxes or the focus."""
        layout_of(self.world)

    def focuses(self) -> list[Element]:
        return reachable_focuses(self.world, self.layout)

    def take(self, *keys: str) -> None:
        interface_of(self.keys).take(keys, self.world.in_step)

    def is_drafted(self, element: Element) -> bool:
        return self._link is not None and element.menu is None

    def widget(self, element: Element) -> Any:
        """The component to read a value from and write one to."""
        return self.frames.draft_of(element) if self.is_drafted(element) else element.widget

    def can_hold(self, element: Element, text: str) -> bool:
        """A text that travels must fit in one tick's input."""
        return not self.is_drafted(element) or len(text.encode(errors="replace")) <= MOST_TEXT_BYTES

    def change(self, element: Element, value: Any, player: int = 0) -> None:
        widget = self.widget(element)
        if getattr(widget, widget._value) != value:
            setattr(widget, widget._value, value)
            event = Changed(element.entity, self.world.name(element.entity), value, player)
            self._send(element, event, value if isinstance(value, str) else float(value))

    def click(self, element: Element, player: int = 0) -> None:
        player = 0 if element.menu is not None else player
        self._send(
            element, clicked_by(player, element.entity, self.world.name(element.entity)), None
        )

    def drop(self, source: Element, target: Element | None, player: int = 0) -> None:
        entity = None if target is None else target.entity
        self._send(source, Dropped(source.entity, entity, player), float(entity or 0))

    def focus(self, group: Group, after: Element | None) -> None:
        """Give a group's focus to a widget, or to none."""
        before = focuses_of(self.world, self.layout).get(group)
        if before is after:
            return
        if not (self.world.in_step or group[1]):
            occasion = occasion_of(self.world, given_focuses(self.layout).get(group))
            self.frames.moved[group] = occasion, 0 if after is None else after.entity
            return
        losers = [e for e in self.layout.tree.focused.values() if e.group == group and e.is_usable]
        if before and after and type(before.widget) is type(after.widget) is Button:
            losers = [before]  # The menu under a dialog keeps its own, for when that closes.
        for each in losers:
            each.widget.focused = False
        if after is not None:
            after.widget.focused = True
        self.refresh()

    def _send(self, element: Element, event: object, value: float | str | None) -> None:
        for listener in self.world.cached(Listeners).on_use:
            listener(self.world, element, event)
        if element.menu is not None:
            emit_for_frames(self.world, event)
        elif self._link is None:
            self.world.emit(event)
        elif self._link.local_player is not None:
            self.world.cached(Outbox).put(self.world, element.entity, value)
