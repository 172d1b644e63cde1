"""Who is playing: the events of joining and leaving, and what the engine asks about a player."""

from collections.abc import Callable
from dataclasses import dataclass

from stepframe.engine.input.intent import Click
from stepframe.engine.input.levels import Pair


@dataclass(frozen=True)
class PlayerJoined:
    """An event, for every system of the first step in which `player` is among `world.players`."""

    player: int


@dataclass(frozen=True)
class PlayerLeft:
    """An event, for every system of the first step without `player`."""

    player: int


class Senses:
    """What input must know of cameras and menus. This one is for a world that has neither."""

    def pointer(self, position: Pair, window: tuple[int, int]) -> Pair:
        """From the middle of the view of whoever has the mouse, in halves of its height, y up."""
        return from_middle(position, (0, 0, *window))

    def turns_rigs(self) -> bool:
        """Whether the mouse now turns a rig of the local player."""
        return False

    def stick_scale(self) -> Pair:
        """`Intent.stick_scale`, for the local player."""
        return 1.0, 1.0

    def take_click(self, tick: int) -> Click | None:
        """The local player's oldest unsent use of a shared widget, for the step `tick`."""
        return None

    def is_typing(self) -> bool:
        """Whether a text field has this machine's keyboard."""
        return False

    def drags_widget(self) -> bool:
        """Whether the mouse has hold of a slider or the like, and so turns no rig."""
        return False

    def hud_uses(self, key: str) -> bool:
        """Whether the HUD would take a press of this key now."""
        return False

    def is_in_menu(self) -> bool:
        """Whether a local menu or a text field has the keys, so that the player's actions rest."""
        return False


def from_middle(position: Pair, view: tuple[float, float, float, float]) -> Pair:
    """`view` is x, y, width and height, in the units of `position`."""
    x, y, width, height = view
    half = max(height, 1) / 2
    return (position[0] - x - width / 2) / half, (y + height / 2 - position[1]) / half


class Seats:
    """One world's players."""

    def __init__(self, count: int = 0, emit: Callable[[object], object] = id) -> None:
        self.count = count
        """The game's `players`, or 0 for a game without. That has player 0, who never joins."""
        self.everyone = tuple(range(count or 1))
        self.present = () if count else self.everyone
        """It is simulation state."""
        self.senses = Senses()
        self._emit = emit

    def seat(self, players: tuple[int, ...]) -> None:
        """Make these, which are sorted, the players of the step that is beginning."""
        for player in self.present:
            if player not in players:
                self._emit(PlayerLeft(player))
        for player in players:
            if player not in self.present:
                self._emit(PlayerJoined(player))
        self.present = players
