"""Widgets that show and change the player's settings and keys, and a screen made of them."""

from stepframe.components.settings import ForKey, ForSetting
from stepframe.engine.features.feature import Feature, Scheduled
from stepframe.systems.settings.following import follow_settings, listen_to_widgets, show_settings

settings = Feature(
    "settings",
    setup=listen_to_widgets,
    after_setup=follow_settings,
    frame=[Scheduled(show_settings, after="frame", uses=[ForSetting, ForKey])],
    types=[ForKey, ForSetting],
)
settings.name = "sf-settings"  # `Feature` refuses this prefix, so that no game has the name.
