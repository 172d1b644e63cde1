"""How a layout hears of an assignment to a HUD component, and so redoes only what that affects."""

import weakref
from typing import TYPE_CHECKING, Any, ClassVar

from stepframe.components.checked import Checked
from stepframe.engine.world.frame_edits import note_edit

MOVES, RESTYLES, RESIZES = range(3)
"""What an edit does. Each may also do what those before it do."""

Edited = tuple[set[int], set[int], set[int]]
"""For each of those, the boxes of one world's layout that have had such an edit."""


class EditLink(weakref.ref[Any]):
    """While it is kept, an edit of one HUD component puts `box` in `edited`.

    A component finds its links among its weak references. So it holds nothing that a copy, a
    snapshot or a save would take along, and it may be in several worlds.
    """

    __slots__ = ("box", "edited")
    box: int
    edited: Edited


def link_edits(component: object, box: int, edited: Edited) -> EditLink:
    link = EditLink(component)
    link.box = box
    link.edited = edited
    return link


class Part(Checked):
    """A base for the components of elements."""

    _is_for_show: ClassVar[bool] = True
    """Checksums leave its fields out, so that a frame system may change them."""

    _effects: ClassVar[dict[str, int]] = {}
    """Of the fields that resize nothing."""

    def _note(self, name: str, value: Any) -> None:
        fields = self.__dict__
        before = fields.get(name, self)
        if before is self:
            self._assign(name, value)
            return
        fields[name] = value = self._checks[name](value, f"{type(self).__name__}.{name}")
        note_edit(self, name)
        if before != value:
            effect = self._effects.get(name, RESIZES)
            for link in weakref.getweakrefs(self):
                if type(link) is EditLink:
                    link.edited[effect].add(link.box)

    if not TYPE_CHECKING:
        __setattr__ = _note


def restyling(*names: str) -> dict[str, int]:
    return dict.fromkeys(names, RESTYLES)
