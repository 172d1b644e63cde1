"""`Intent`: all that one player did for one step of an online game, with no trace of devices."""

from collections.abc import Mapping
from typing import NamedTuple

from stepframe.engine.input.levels import Pair

MOST_TEXT_BYTES = 200
"""Of a click's value, in UTF-8."""


class Click(NamedTuple):
    """A use of a widget of the shared HUD."""

    entity: int
    name_hash: int
    """16 bits of its name. A rollback can give a new button another id, but not another name."""
    value: float | str | None = None
    """What the widget is set to, or the slot that its item is dropped on. None is a plain click."""


class Intent(NamedTuple):
    held: frozenset[str] = frozenset()
    amounts: Mapping[str, float] = {}
    """Of the actions that are not at rest. Likewise `directions`."""
    directions: Mapping[str, Pair] = {}
    pressed: frozenset[str] = frozenset()
    released: frozenset[str] = frozenset()
    motion: Pair = (0.0, 0.0)
    """Of the mouse, in points: x right, y down. It is 0 unless an action or a rig uses it."""
    turns_rigs: bool = False
    """Whether `motion` turns the player's camera rigs."""
    click: Click | None = None
    stick_scale: Pair = (1.0, 1.0)
    """The player's `sensitivity` and `invert_y`, for a direction that turns a camera rig."""

    def continued(self) -> "Intent":
        """The next step's, if the player does nothing new."""
        return Intent(self.held, self.amounts, self.directions, stick_scale=self.stick_scale)


AT_REST = Intent()
