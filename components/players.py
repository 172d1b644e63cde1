"""What belongs to one player, and what belongs to one machine."""

from typing import SupportsIndex
from weakref import WeakSet

from stepframe.engine import checks
from stepframe.engine.errors import StateError
from stepframe.engine.input.keys import MAX_PLAYERS
from stepframe.engine.storage.interned import SharedComponent
from stepframe.engine.world.world import World


class ForPlayer(SharedComponent):
    """Makes the cameras, listeners and HUD elements of an entity and its descendants one player's.

    Online, only that player sees through them, hears by them and sees them. Offline, the players
    who have cameras split the screen. Only that player turns their rigs and clicks their buttons.
    """

    player: int

    def __init__(self, player: SupportsIndex) -> None:
        self._freeze(player=checks.integer(player, "ForPlayer.player", 0, MAX_PLAYERS - 1))


class LocalMenu:
    """Makes the HUD elements of an entity and its descendants a menu that each machine opens alone.

    Its clicks reach frame systems only. Online, the player's actions read as released while it is
    open.
    """

    __slots__ = ("__weakref__",)
    _is_local_root = True

    def __repr__(self) -> str:
        return "LocalMenu()"

    @property
    def is_open(self) -> bool:
        """Whether it is shown here. It is not simulation state, so no step may read or set it."""
        _refuse_in_step()
        return self in open_menus

    @is_open.setter
    def is_open(self, wanted: bool) -> None:
        _refuse_in_step()
        (open_menus.add if checks.flag(wanted, "LocalMenu.is_open") else open_menus.discard)(self)


open_menus: WeakSet[LocalMenu] = WeakSet()
"""It is kept apart from the components, so that no restore shuts a menu and no checksum sees it."""


def _refuse_in_step() -> None:
    try:
        in_step = World.current().in_step
    except StateError:  # No world is running.
        return
    if in_step:
        raise StateError(
            "LocalMenu.is_open differs between machines, so a step cannot use it. Use a frame "
            "system, or for a menu that everyone shares, sf.Hidden or a State."
        )
