"""How each element looks. It is drawn from its own corner, so moving it needs no new drawing."""

from typing import Any, NamedTuple

from stepframe.components.hud import (
    Bar,
    Button,
    Checkbox,
    Choice,
    HudImage,
    ItemSlot,
    NineSlice,
    Panel,
    Scroll,
    Slider,
    Text,
    TextField,
)
from stepframe.components.hud.fields import region_in
from stepframe.components.hud.looks import PLAIN
from stepframe.engine.kernels.boxes import FINAL, OVERFLOW
from stepframe.engine.maths.color import Rgba
from stepframe.engine.text.canvas import CLEAR, WHITE, Canvas, Lettering, Rect
from stepframe.engine.text.editing import covered, on_one_line, x_of
from stepframe.systems.hud import content
from stepframe.systems.hud.element import Element, panel_color, themed
from stepframe.systems.hud.fields import CARET_WIDTH, line_of
from stepframe.systems.hud.scrolling import thumb_of, track_of

_RING = 2
_DISABLED = 0.35
_TRACK = 6
"""The thickness of a slider's track and of a scroll bar."""


class Mood(NamedTuple):
    """What input makes of a widget's look."""

    hovered: bool = False
    pressed: bool = False
    focused: bool = False
    carried: bool = False
    """Its item is being dragged."""
    welcoming: bool = False
    """It would take the item that is being dragged."""
    draft: Any = None
    """Online, the copy to show in place of its component."""


CALM = Mood()


def draw_element(canvas: Canvas, element: Element, mood: Mood) -> None:
    parts, whole = element.parts, Rect(0, 0, *element.sizes(FINAL))
    if panel := parts.get(Panel):
        color = panel_color(element)
        if image := panel.image or (panel.color == PLAIN.panel_color and element.theme.panel_image):
            frame(canvas, whole, image, themed(color, PLAIN.panel_color, WHITE))
        else:
            edge = {"border": panel.border, "border_color": panel.border_color}
            canvas.box(whole, color, radius=panel.radius, **edge)
    if draw_widget := _WIDGETS.get(type(element.widget)):
        draw_widget(canvas, element, whole, mood.draft or element.widget, mood)
    if Scroll in parts:
        _scroll_bars(canvas, element, whole, mood)
    draw_content(canvas, element, 0, 0, _DISABLED if mood.carried else 1)


def draw_content(canvas: Canvas, element: Element, x: float, y: float, opacity: float) -> None:
    """Its bar, image and text, with its corner at a point."""
    parts, inner = element.parts, element.inner()
    inner = Rect(x + inner.x, y + inner.y, inner.width, inner.height)
    if bar := parts.get(Bar):
        canvas.box(inner, bar.back_color, radius=bar.radius)
        canvas.box(inner, bar.color, radius=bar.radius, part=_filled(inner, bar))
    if image := parts.get(HudImage):
        canvas.image(inner, image.texture, Rect(*image._region()), faded(image.color, opacity))
    text = parts.get(Text)
    if text and (text.text or text.spans) and type(element.widget) not in (Choice, TextField):
        indent = content.indent(element)
        room = Rect(inner.x + indent, inner.y, inner.width - indent, inner.height)
        _write(canvas, element, _label(element, opacity), room)


def frame(canvas: Canvas, rect: Rect, image: NineSlice, tint: Rgba) -> None:
    region = Rect(*region_in(image.texture, image.region, "NineSlice.region"))
    canvas.nine_slice(rect, image.texture, region, image.edges, image.scale, tint)


def faded(color: Rgba, opacity: float) -> Rgba:
    return color[0], color[1], color[2], color[3] * opacity


def _strength(element: Element) -> float:
    return 1 if element.widget is None or element.widget.enabled else _DISABLED


def _label(element: Element, opacity: float = 1) -> Lettering:
    label = content.lettering(element)
    opacity *= _strength(element)
    return label if opacity == 1 else label._replace(color=faded(label.color, opacity))


def _write(canvas: Canvas, element: Element, label: Lettering, room: Rect, **options: Any) -> None:
    x, y, width, height = room
    if side := content.valign(element):
        y += (height - label.extent()[1]) * side
    canvas.text(label, x, y, width, **options)


def _filled(rect: Rect, bar: Bar) -> Rect:
    x, y, width, height = rect
    share = min(max(bar.value, 0), 1)
    if bar.direction in ("right", "left"):
        return Rect(x + width * (1 - share) * (bar.direction == "left"), y, width * share, height)
    return Rect(x, y + height * (1 - share) * (bar.direction == "up"), width, height * share)


def _lit(color: Any, element: Element, mood: Mood, most: float = 1) -> Any:
    """Lighter under the pointer or the focus, darker when pressed, and faint when disabled."""
    *parts, alpha = color
    if mood.pressed and mood.hovered:
        return *(part * 0.55 for part in parts), alpha
    if mood.hovered or mood.focused:
        return *(min(part * 1.5 + 0.02, most) for part in parts), alpha
    return faded(color, _strength(element))


def _face(canvas: Canvas, element: Element, rect: Rect, mood: Mood, is_raised: bool) -> None:
    """A button's face, or else the well of a field. The focus gives either an edge."""
    theme, button = element.theme, element.parts.get(Button)
    image = theme.button_image if is_raised else theme.field_image
    color = theme.button_color if is_raised else theme.field_color
    radius, exact = theme.radius, None
    if button is not None:
        color = themed(button.color, PLAIN.button_color, color)
        radius = themed(button.radius, PLAIN.radius, radius)
        if mood.hovered or mood.focused:
            exact = button.press_color if mood.pressed and mood.hovered else button.hover_color
    ring = theme.accent_color if mood.welcoming and not mood.focused else theme.focus_color
    edge: Any = {"border": _RING * (mood.focused or mood.welcoming), "border_color": ring}
    if image is None:
        canvas.box(rect, exact or _lit(color, element, mood), radius=radius, **edge)
        return
    tint = themed(color, PLAIN.button_color if is_raised else PLAIN.field_color, WHITE)
    frame(canvas, rect, image, exact or _lit(tint, element, mood, most=1.4))
    if edge["border"]:
        canvas.box(rect, CLEAR, radius=radius, **edge)


def _button(canvas: Canvas, element: Element, whole: Rect, _: Button, mood: Mood) -> None:
    _face(canvas, element, whole, mood, is_raised=True)


def _slot(canvas: Canvas, element: Element, whole: Rect, _: ItemSlot, mood: Mood) -> None:
    _face(canvas, element, whole, mood._replace(pressed=False), is_raised=False)


def _slider(canvas: Canvas, element: Element, whole: Rect, slider: Slider, mood: Mood) -> None:
    theme, (x, y, width, height) = element.theme, element.inner()
    accent = _lit(theme.accent_color, element, mood._replace(pressed=False))
    if Text in element.parts:  # A knob would cross the text, so it fills as a bar does.
        inner, filled = element.inner(), Rect(x, y, width * slider._share(), height)
        _face(canvas, element, inner, CALM, is_raised=False)
        canvas.box(inner, faded(accent, 0.6), radius=theme.radius, part=filled)
        ring: Any = {"border": _RING * mood.focused, "border_color": theme.focus_color}
        canvas.box(inner, CLEAR, radius=theme.radius, **ring)
        return
    side = min(height, width, 20)
    # The knob stays in the box, and wherever the pointer has put it, it is under the pointer.
    knob = Rect(x + (width - side) * slider._share(), y + (height - side) / 2, side, side)
    track = Rect(x, y + (height - _TRACK) / 2, width, _TRACK)
    radius = min(theme.radius * 2, side / 2)
    canvas.box(track, _lit(theme.field_color, element, CALM), radius=radius)
    canvas.box(track, accent, radius=radius, part=Rect(x, y, knob.center[0] - x, height))
    canvas.box(knob, accent, radius=radius)
    if mood.focused:  # Around the knob alone it would be lost against a light accent.
        canvas.box(whole, CLEAR, radius=theme.radius, border=_RING, border_color=theme.focus_color)


def _checkbox(canvas: Canvas, element: Element, _: Rect, checkbox: Checkbox, mood: Mood) -> None:
    inner, side, theme = element.inner(), content.tick_box(element), element.theme
    box = Rect(inner.x, inner.y + (inner.height - side) / 2, side, side)
    _face(canvas, element, box, mood, is_raised=False)
    if theme.field_image is None and not mood.focused:  # Or an empty one is lost on a dark panel.
        edge = faded(theme.accent_color, 0.5 * _strength(element))
        canvas.box(box, CLEAR, radius=theme.radius, border=1, border_color=edge)
    if checkbox.checked:
        mark = Rect(box.x + 3, box.y + 3, side - 6, side - 6)
        accent = faded(theme.accent_color, _strength(element))
        canvas.box(mark, accent, radius=max(theme.radius - 3, 0))
        is_light = theme.accent_color[1] > 0.5  # Green gives most of a colour's brightness.
        tick = theme.field_color if is_light else _label(element).color
        _sign(canvas, "\N{CHECK MARK}", side * 0.7, tick, mark)


def _choice(canvas: Canvas, element: Element, whole: Rect, choice: Choice, mood: Mood) -> None:
    _face(canvas, element, whole, mood, is_raised=True)
    label, side = _label(element), element.padding[0]
    _write(canvas, element, content.with_option(label, choice.option), element.inner())
    arrows = "\N{BLACK LEFT-POINTING TRIANGLE}", "\N{BLACK RIGHT-POINTING TRIANGLE}"
    for arrow, x in zip(arrows, (0, whole.width - side), strict=True):
        _sign(canvas, arrow, label.size * 0.7, label.color, Rect(x, 0, side, whole.height))


def _sign(canvas: Canvas, character: str, size: float, color: Rgba, room: Rect) -> None:
    sign = Lettering(character, size, color, align=0.5)
    canvas.text(sign, room.x, room.y + (room.height - sign.extent()[1]) / 2, room.width)


def _text_field(
    canvas: Canvas, element: Element, whole: Rect, field: TextField, mood: Mood
) -> None:
    _face(canvas, element, whole, mood._replace(pressed=False), is_raised=False)
    inner, line, label = element.inner(), line_of(element, field), _label(element)
    shown = Rect(inner.x, 0, inner.width, whole.height)
    typed = label._replace(text=on_one_line(field.text), spans=(), align=0)
    height = typed.extent()[1]
    x, y = inner.x + line.start, inner.y + (inner.height - height) * content.valign(element)
    if mood.focused:
        for left, right in covered(line.letters, *line.editor.selection):
            selected = Rect(x + left * line.size, y, (right - left) * line.size, height)
            canvas.box(selected, faded(element.theme.accent_color, 0.5), part=shown)
    if field.text:
        canvas.text(typed, x, y, part=shown)
    else:
        _write(canvas, element, _label(element, _DISABLED), inner, part=shown)
    if mood.focused:
        caret = x + x_of(line.letters, line.editor.caret) * line.size
        canvas.box(Rect(caret, y, CARET_WIDTH, height), label.color)


def _scroll_bars(canvas: Canvas, element: Element, whole: Rect, mood: Mood) -> None:
    theme = element.theme
    for axis in (0, 1):
        if element.sizes(OVERFLOW)[axis]:
            x, y, width, height = track = track_of(element, axis)
            start, length = thumb_of(element, axis)
            if axis:
                x, width = track.center[0] - _TRACK / 2, _TRACK
            else:
                y, height = track.center[1] - _TRACK / 2, _TRACK
            thumb = (
                Rect(x, y + start, width, length) if axis else Rect(x + start, y, length, height)
            )
            canvas.box(Rect(x, y, width, height), theme.field_color, radius=theme.radius)
            canvas.box(thumb, faded(theme.accent_color, _strength(element)), radius=theme.radius)
    if mood.focused and type(element.widget) is Scroll:
        canvas.box(whole, CLEAR, radius=theme.radius, border=_RING, border_color=theme.focus_color)


_WIDGETS: dict[type, Any] = {
    Button: _button,
    Slider: _slider,
    Checkbox: _checkbox,
    Choice: _choice,
    TextField: _text_field,
    ItemSlot: _slot,
}
