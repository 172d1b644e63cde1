"""What an element takes from its ancestors, which need not be elements, and from the world."""

from typing import Any, NamedTuple

from stepframe.components.hud import ELEMENTS, Theme
from stepframe.components.hud.looks import PLAIN
from stepframe.components.players import ForPlayer, LocalMenu, open_menus
from stepframe.components.visibility import Hidden
from stepframe.engine.input.state import link_of
from stepframe.engine.kernels.boxes import COVERED, HIDDEN, SHUT_OUT
from stepframe.engine.world.states import states_of
from stepframe.engine.world.world import World
from stepframe.systems.hud.element import Element
from stepframe.systems.rigs.owners import WHOLE, Screen, Share

PASSED_ON = ForPlayer, LocalMenu, Theme
"""The components that change what every descendant is. `Hidden` is passed on by the layout."""
MARKS = Hidden, *PASSED_ON


class Setting(NamedTuple):
    """All that bears on every element. When it changes, each finds its place again."""

    theme: Theme = PLAIN
    modal_depth: int = 0
    hiding_depth: int = 0
    disownings: int = 0
    open_menus: tuple[int, ...] = ()
    only: tuple[int | None] | None = None
    """Online, the local player."""
    shares: dict[int, Share] = {}  # noqa: RUF012 (it is never changed)


def setting_of(world: World) -> Setting:
    storage, states = world.storage, states_of(world)
    theme = world.resource(Theme) if storage.holds(Theme) and world.has_resource(Theme) else PLAIN
    modal, hiding = states.modal_depth, states.hiding_depth
    of_states = theme, modal, hiding, storage.disownings if modal or hiding else 0
    if not (storage.holds(ForPlayer) or storage.holds(LocalMenu)):
        return Setting(*of_states)
    menus = world.query(LocalMenu) if storage.has(LocalMenu) else ()
    link = link_of(world.input)
    return Setting(
        *of_states,
        open_menus=tuple(entity for entity, menu in menus if menu in open_menus),
        only=None if link is None else (link.local_player,),
        shares=world.cached(Screen).shares(world),
    )


class Heritage(NamedTuple):
    """What an entity passes on to its children."""

    theme: Theme
    holder: Element | None = None
    """The nearest element, from that entity up."""
    is_hidden: bool = False
    """Whether a plain entity on the way to the holder is."""
    owner: int | None = None
    menu: int | None = None
    depth: int = 0
    """Of the highest state that owns it or an ancestor."""

    def through(
        self, entity: int, parts: dict[type, Any], depth: int, setting: Setting
    ) -> "Heritage":
        """With what one more entity adds."""
        is_shut = LocalMenu in parts and entity not in setting.open_menus
        return Heritage(
            parts.get(Theme, self.theme),
            self.holder,
            self.is_hidden or is_shut or Hidden in parts,
            parts[ForPlayer].player if ForPlayer in parts else self.owner,
            entity if LocalMenu in parts else self.menu,
            max(self.depth, depth),
        )

    def flags(self, setting: Setting) -> int:
        """Of the element that has it."""
        is_anothers = setting.only is not None and self.owner not in (None, *setting.only)
        is_above_states = self.menu is not None and not self.depth
        return (
            HIDDEN * (self.is_hidden or is_anothers)
            | COVERED * (0 < self.depth < setting.hiding_depth)
            | SHUT_OUT * (self.depth < setting.modal_depth and not is_above_states)
        )

    def room(self, setting: Setting) -> Share:
        """For a root: the window, or in a split screen its owner's share of that."""
        return WHOLE if self.owner is None else setting.shares.get(self.owner, WHOLE)


def heritage_in_step(world: World, entity: int) -> tuple[Heritage, int]:
    """With its flags, from simulation state alone. So every local menu counts as shut."""
    states = states_of(world)
    setting = Setting(PLAIN, states.modal_depth, states.hiding_depth)
    line = [entity]
    while (parent := world.parent(line[-1])) is not None:
        line.append(parent)
    heritage, flags = Heritage(PLAIN), 0
    for each in reversed(line):
        parts = world.components(each)
        heritage = heritage.through(each, parts, world.storage.state_depth(each), setting)
        is_element = each == entity or any(kind in parts for kind in ELEMENTS)
        flags |= heritage.flags(setting) & COVERED * is_element
    return heritage, flags | heritage.flags(setting)
