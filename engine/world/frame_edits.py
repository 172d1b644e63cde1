"""What frame systems change for show, such as a text, outlasts rollbacks.

A frame gets an event once, so it would not set again the text that a restore had taken back.
"""

import weakref
from typing import Any

from stepframe.engine.input.state import link_of
from stepframe.engine.world.ledger import HORIZON
from stepframe.engine.world.loop import active_worlds
from stepframe.engine.world.pose_buffer import glides_of

_MOST = 4096
"""Edits that are kept, in a match with no rollback to thin them out."""


def note_edit(component: object, name: str) -> None:
    """A field that no checksum covers has just been assigned."""
    if active_worlds and link_of((world := active_worlds[-1]).input) is not None:
        world.cached(_FrameEdits).note(component, name, world.in_step)


class _FrameEdits:
    def __init__(self, world: Any) -> None:
        self._clock = world.time
        self._edits: dict[tuple[int, str], tuple[weakref.ref[Any], object, int]] = {}
        """By a component's id and a field: the component, the value, and the tick before it."""
        self._is_redoing = False
        glides_of(world.poses).followers.append(self)

    def note(self, component: object, name: str, in_step: bool) -> None:
        key, tick = (id(component), name), self._clock.tick
        if in_step:
            if key in self._edits and self._edits[key][2] < tick:  # The later of the two counts.
                del self._edits[key]
        elif not self._is_redoing:
            self._edits[key] = weakref.ref(component), getattr(component, name), tick
            if len(self._edits) > _MOST:
                del self._edits[next(iter(self._edits))]

    def before_correction(self) -> None:
        oldest = self._clock.tick - HORIZON
        self._edits = {key: edit for key, edit in self._edits.items() if edit[2] >= oldest}

    def after_correction(self, left: float) -> None:
        self._is_redoing = True
        try:
            for (_, name), (reference, value, _) in self._edits.items():
                if (component := reference()) is not None and getattr(component, name) != value:
                    setattr(component, name, value)
        finally:
            self._is_redoing = False
