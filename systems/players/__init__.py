"""Players. It has no system: it tells input what cameras and menus make of the mouse."""

from stepframe.components.players import ForPlayer, LocalMenu
from stepframe.engine.features.feature import newer_built_in
from stepframe.engine.input.keys import MouseAim, MouseLook
from stepframe.engine.input.player import PlayerInput
from stepframe.engine.input.seats import PlayerJoined, PlayerLeft
from stepframe.systems.players.senses import give_senses

players = newer_built_in(
    "players",
    setup=give_senses,
    types=[ForPlayer, LocalMenu, MouseAim, MouseLook, PlayerInput, PlayerJoined, PlayerLeft],
)
