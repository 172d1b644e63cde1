"""Widgets that show and change the player's settings and keys, and a screen made of them."""

from stepframe.components.settings import ForKey, ForSetting
from stepframe.engine.features.feature import Scheduled, newer_built_in
from stepframe.systems.settings.following import (
    KeyWait,
    follow_settings,
    listen_to_widgets,
    show_settings,
)

settings = newer_built_in(
    "settings",
    setup=listen_to_widgets,
    after_setup=follow_settings,
    frame=[Scheduled(show_settings, after="frame", uses=[ForSetting, ForKey, KeyWait])],
    types=[ForKey, ForSetting],
)
