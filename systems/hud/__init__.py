"""Text, panels, images and widgets over the picture, and fades between states.

tree, heritage, element    which entities are elements, and what each takes from its ancestors
layout, content, pins      where they are
turns, hand, memory        the systems that give widgets their input, and where its results go
mouse, keys, focus,        what input does
fields, scrolling
sharing                    how it travels online
painter, drawing, moods    how they look
"""

from stepframe.components.hud import (
    ELEMENTS,
    WIDGETS,
    Changed,
    Clicked,
    DesignSize,
    Dropped,
    NineSlice,
    Panel,
    Span,
    Theme,
    Tooltip,
)
from stepframe.engine.features.feature import Feature, Scheduled
from stepframe.engine.text.canvas import Rect
from stepframe.engine.text.font import Font
from stepframe.systems.hud.fades import Fade
from stepframe.systems.hud.memory import Grasp
from stepframe.systems.hud.turns import press_buttons, press_buttons_in_frame

hud = Feature(
    "hud",
    fixed=[Scheduled(press_buttons, before="fixed", uses=[*WIDGETS, Panel, Grasp, Fade])],
    frame=[Scheduled(press_buttons_in_frame, before="frame", uses=[*WIDGETS, Panel, Tooltip])],
    types=[
        *ELEMENTS,
        *(Changed, Clicked, Dropped),
        *(DesignSize, Font, NineSlice, Rect, Span, Theme),
        *(Fade, Grasp),
    ],
)
