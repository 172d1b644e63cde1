"""Players. It has no system: it tells input what cameras and menus make of the mouse."""

from stepframe.components.players import ForPlayer, LocalMenu
from stepframe.engine.features.feature import Feature
from stepframe.engine.input.keys import MouseAim, MouseLook
from stepframe.engine.input.player import PlayerInput
from stepframe.engine.input.seats import PlayerJoined, PlayerLeft
from stepframe.systems.players.senses import give_senses

players = Feature(
    "players",
    setup=give_senses,
    types=[ForPlayer, LocalMenu, MouseAim, MouseLook, PlayerInput, PlayerJoined, PlayerLeft],
)
players.name = "sf-players"  # `Feature` refuses this prefix, so that no game has the name.
