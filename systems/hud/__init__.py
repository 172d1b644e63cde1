"""Text, panels, images and widgets over the picture, and fades between states.

element, tree, heritage     which entities are elements, and what each takes from its ancestors
layout, content, pins       where they are
running, turns              the systems, which give the widgets a turn of input
hand, memory, sharing       where the results of that go, and how they travel online
mouse, keys, focus          what input does, and `fields` and `scrolling` for those widgets
painter, picture            a frame's commands, made again only for what has changed
drawing, moods              how elements look
fades                       `fade_to`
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
from stepframe.engine.features.feature import Feature, Scheduled, newer_built_in
from stepframe.engine.text.canvas import Rect
from stepframe.engine.text.font import Font
from stepframe.systems.hud.fades import Fade, change_faded_state
from stepframe.systems.hud.memory import Grasp
from stepframe.systems.hud.running import press_buttons, press_buttons_in_frame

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

fading = newer_built_in("fades", late=[Scheduled(change_faded_state, after="late", uses=[Fade])])
