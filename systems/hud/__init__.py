"""Text, panels, bars, images and buttons over the picture."""

from stepframe.components.hud import Bar, Button, Clicked, Hud, HudImage, Panel, Text
from stepframe.engine.features.feature import Feature, Scheduled
from stepframe.engine.text.canvas import Rect
from stepframe.engine.text.font import Font
from stepframe.systems.hud.buttons import press_buttons, press_buttons_in_frame

hud = Feature(
    "hud",
    fixed=[Scheduled(press_buttons, before="fixed", uses=[Button])],
    frame=[Scheduled(press_buttons_in_frame, before="frame", uses=[Button])],
    types=[Bar, Button, Clicked, Font, Hud, HudImage, Panel, Rect, Text],
)
