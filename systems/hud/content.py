"""What is in an element's own box, and how much room that wants."""

import math
from typing import Any

from stepframe.components.hud import (
    Bar,
    Button,
    Checkbox,
    Choice,
    HudImage,
    ItemSlot,
    Slider,
    Span,
    Text,
    TextField,
)
from stepframe.components.hud.fields import Pair, region_in
from stepframe.components.hud.looks import PLAIN
from stepframe.engine.kernels.boxes import GIVEN
from stepframe.engine.text.canvas import Accent, Lettering
from stepframe.engine.text.font import Font, as_fonts, default_font
from stepframe.engine.text.shaping import Stretch
from stepframe.systems.hud.element import Element, themed

_NO_TEXT = Text()
_BAR_SIZE = 200, 16
_SLIDER_SIZE = 200, 24
_FIELD_WIDTH = 180
_ITEM_SIZE = 48, 48
_TICK_BOX, _TICK_GAP = 1.2, 0.5
"""In ems of a checkbox's label."""
_SIDES = {None: None, "left": 0.0, "top": 0.0, "center": 0.5, "right": 1.0, "bottom": 1.0}
_CENTRED = Button, Slider, Choice, ItemSlot
_ON_ONE_LINE = Choice, TextField
_OBJECT = "\ufffc"
"""Stands for an icon among the characters."""


def text_of(element: Element) -> Text:
    text: Text = element.parts.get(Text, _NO_TEXT)
    return text


def text_size(element: Element) -> float:
    size: float = themed(text_of(element).size, PLAIN.text_size, element.theme.text_size)
    return size


def fonts_of(element: Element) -> tuple[Font, ...]:
    return as_fonts(text_of(element).font or element.theme.font)


def tick_box(element: Element) -> float:
    """The side of a checkbox's box."""
    return round(_TICK_BOX * text_size(element))


def indent(element: Element) -> float:
    """From the left of its inner box to where its text begins."""
    if type(element.widget) is not Checkbox:
        return 0
    return tick_box(element) + _TICK_GAP * text_size(element)


def lettering(element: Element) -> Lettering:
    text: Any = text_of(element)
    width = element.sizes(GIVEN)[0]
    wrap = math.inf
    if text.wrap and not math.isnan(width) and not isinstance(element.widget, _ON_ONE_LINE):
        wrap = width - 2 * element.padding[0] - element.gutter[0] - indent(element)
    is_centred = isinstance(element.widget, _CENTRED) or Bar in element.parts
    return Lettering(
        text.text,
        text_size(element),
        themed(text.color, PLAIN.text_color, element.theme.text_color),
        fonts_of(element),
        wrap,
        _SIDES[text.align or ("center" if is_centred else None)],
        text.line_spacing,
        text.outline,
        text.outline_color,
        text.shadow,
        text.shadow_color,
        tuple(map(_accent, text.spans)),
    )


def valign(element: Element) -> float:
    """Where its text lies, from 0 at the top to 1."""
    is_centred = (
        isinstance(element.widget, (*_CENTRED, Checkbox, TextField)) or Bar in element.parts
    )
    return _SIDES[text_of(element).valign or ("center" if is_centred else "top")] or 0.0


def with_option(label: Lettering, option: str) -> Lettering:
    return label._replace(spans=(*label.spans, Accent(Stretch(option))))


def content_size(element: Element) -> Pair:
    """Without its padding and its children."""
    parts = element.parts
    sizes: list[Any] = [] if element.widget is None else _widget_sizes(element)
    if Text in parts and not isinstance(element.widget, _ON_ONE_LINE):
        width, height = lettering(element).extent()
        sizes.append((width + indent(element), height))
    if Bar in parts:
        sizes.append(_BAR_SIZE[:: -1 if parts[Bar].direction in ("up", "down") else 1])
    if HudImage in parts:
        natural = parts[HudImage]._region()[2:]
        sides = zip(element.sizes(GIVEN), element.padding, natural, strict=True)
        scales = ((side - 2 * pad) / own for side, pad, own in sides if not math.isnan(side))
        scale = next(scales, 1)
        sizes.append((natural[0] * scale, natural[1] * scale))
    widths, heights = zip((0, 0), *sizes, strict=True)
    return max(widths), max(heights)


def _widget_sizes(element: Element) -> list[Pair]:
    match element.widget:
        case Slider():
            return [_SLIDER_SIZE]
        case Checkbox():
            return [(tick_box(element), tick_box(element))]
        case Choice(options=options):  # As wide as its widest, so that the arrows stay put.
            label = lettering(element)
            return [with_option(label, each).extent() for each in options]
        case TextField():
            return [(_FIELD_WIDTH, lettering(element)._replace(text="", spans=()).extent()[1])]
        case ItemSlot():
            return [_ITEM_SIZE]
    return []


def _accent(span: Span) -> Accent:
    if span.icon is not None:
        region = region_in(span.icon, span.region, "Span.region")
        return Accent(Stretch(_OBJECT, (), region[2] / region[3]), span.color, span.icon, region)
    fonts: tuple[Font, ...] = () if span.font is None else (span.font,)
    if span.italic or span.weight != "regular":
        fonts += (default_font(span.weight, span.italic),)
    return Accent(Stretch(span.text, fonts), span.color)
