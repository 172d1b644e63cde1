"""What a HUD is made of. Lengths are points, with x right and y down.

An entity with any component of `elements` or `widgets` is an element. It draws its panel, widget,
bar, image and text, in that order, in one box, which its `Hud` places.
"""

from stepframe.components.hud.elements import Bar, Hud, HudImage, Panel, Pin, Text, Tooltip
from stepframe.components.hud.events import Changed, Clicked, Dropped
from stepframe.components.hud.looks import DesignSize, NineSlice, Span, Theme
from stepframe.components.hud.widgets import (
    Button,
    Checkbox,
    Choice,
    ItemSlot,
    Scroll,
    Slider,
    TextField,
)

WIDGETS = Button, Slider, Checkbox, Choice, TextField, ItemSlot, Scroll
"""Of several on one entity, the first of these takes the input."""
ELEMENTS = Hud, Text, Panel, Bar, HudImage, Pin, Tooltip, *WIDGETS

__all__ = [
    "ELEMENTS",
    "WIDGETS",
    "Bar",
    "Button",
    "Changed",
    "Checkbox",
    "Choice",
    "Clicked",
    "DesignSize",
    "Dropped",
    "Hud",
    "HudImage",
    "ItemSlot",
    "NineSlice",
    "Panel",
    "Pin",
    "Scroll",
    "Slider",
    "Span",
    "Text",
    "TextField",
    "Theme",
    "Tooltip",
]
