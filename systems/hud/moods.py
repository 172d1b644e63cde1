"""What a frame shows of input: the widgets' moods, a dragged item, and a tooltip."""

import copy
from collections import defaultdict
from typing import Any, NamedTuple

from stepframe.components.hud import Button, ItemSlot, Tooltip
from stepframe.components.hud.fields import Pair
from stepframe.components.hud.looks import PLAIN
from stepframe.engine.text.canvas import WHITE, Canvas, Lettering, Rect
from stepframe.engine.text.font import as_fonts
from stepframe.engine.world.world import World
from stepframe.systems.hud.drawing import Mood, draw_content, frame
from stepframe.systems.hud.element import Element, themed
from stepframe.systems.hud.focus import focuses_of
from stepframe.systems.hud.layout import Layout
from stepframe.systems.hud.memory import Frames, Grasp
from stepframe.systems.hud.mouse import LEFT, can_drop

_DRAG_FROM = 4
"""Points that the pointer must go before an item is shown to follow it."""
_LIFT = 10
_TIP_WIDTH, _TIP_PADDING, _TIP_SIZE = 320, (10, 6), 0.8


class Carried(NamedTuple):
    slot: Element
    shift: Pair
    """From its slot to where it is drawn."""


class Moods(NamedTuple):
    by_box: dict[int, Mood]
    """Of the widgets that are not calm."""
    carried: list[Carried]


def moods_of(world: World, layout: Layout) -> Moods:
    frames, elements = world.cached(Frames), layout.tree.elements
    found: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    if hovered := layout.widget_at(layout.pointer(world)):
        found[hovered.box] |= {
            "hovered": True,
            "pressed": _armed(world, layout, hovered) is hovered,
        }
    for focus in focuses_of(world, layout).values():
        found[focus.box]["focused"] = True
    for entity, draft in frames.drafts.items():
        if entity in elements and type(elements[entity].widget) is type(draft):
            found[elements[entity].box]["draft"] = copy.copy(draft)
    carried = _carried(world, layout) if world.storage.has(ItemSlot) else []
    for slot, _ in carried:
        found[slot.box]["carried"] = True
        for entity, target in world.query(ItemSlot):
            if target.accepts is not None and can_drop(slot, elements[entity]):
                found[elements[entity].box]["welcoming"] = True
    return Moods({box: Mood(**mood) for box, mood in found.items()}, carried)


def _grasps(world: World) -> list[Grasp]:
    of_steps = [world.resource(Grasp)] if world.has_resource(Grasp) else []
    return [world.cached(Frames).grasp, *of_steps]


def _armed(world: World, layout: Layout, hovered: Element | None = None) -> Element | None:
    if not world.input.held(LEFT):
        return None
    if hovered is not None and type(hovered.widget) is Button and hovered.widget._armed:
        return hovered
    return layout.tree.elements.get(max(each.armed for each in _grasps(world)))


def _carried(world: World, layout: Layout) -> list[Carried]:
    carried = []
    if slot := _armed(world, layout):
        (x, y), start = layout.pointer(world), world.cached(Frames).down_at
        start = start if slot.rect.contains(start) else slot.rect.center
        if abs(x - start[0]) + abs(y - start[1]) >= _DRAG_FROM:
            carried.append(Carried(slot, (x - start[0], y - start[1])))
    focuses = focuses_of(world, layout)
    for group, entity in (pair for each in _grasps(world) for pair in each.lifted.items()):
        if (slot := layout.tree.elements.get(entity)) and group in focuses:
            (x, y), start = focuses[group].rect.center, slot.rect.center
            carried.append(Carried(slot, (x - start[0] + _LIFT, y - start[1] - _LIFT)))
    return [each for each in carried if each.slot.is_usable and _holds(each.slot)]


def _holds(slot: Element) -> bool:
    return type(slot.widget) is ItemSlot and slot.widget.holds is not None


def draw_carried(canvas: Canvas, layout: Layout, carried: Carried) -> None:
    for element in layout.shown:
        if carried.slot in element.upwards():
            x, y, _, _ = element.rect
            draw_content(canvas, element, x + carried.shift[0], y + carried.shift[1], 1)


def due_tooltip(world: World, layout: Layout) -> Element | None:
    entity, seconds = world.cached(Frames).rested
    element = layout.tree.elements.get(entity)
    tip = None if element is None or element.hidden else element.parts.get(Tooltip)
    return element if tip is not None and tip.text and seconds >= tip.delay else None


def draw_tooltip(canvas: Canvas, element: Element, pointer: Pair | None) -> None:
    """Under its element, or over it if there is no room, and never off the window."""
    theme, rect, (across, down) = element.theme, element.rect, _TIP_PADDING
    fonts = as_fonts(theme.font)
    wrap = min(_TIP_WIDTH, canvas.size[0]) - 2 * across
    size = theme.text_size * _TIP_SIZE
    label = Lettering(element.parts[Tooltip].text, size, theme.text_color, fonts, wrap)
    width, height = label.extent()[0] + 2 * across, label.extent()[1] + 2 * down
    x, y = (rect.center[0] if pointer is None else pointer[0]) - width / 2, rect.y + rect.height + 4
    if y + height > canvas.size[1]:
        y = rect.y - height - 4
    box = Rect(max(min(x, canvas.size[0] - width), 0), max(y, 0), width, height)
    if theme.panel_image is not None:
        frame(canvas, box, theme.panel_image, themed(theme.panel_color, PLAIN.panel_color, WHITE))
    else:
        solid = *theme.panel_color[:3], 1.0
        canvas.box(box, solid, radius=theme.radius, border=1, border_color=theme.accent_color)
    canvas.text(label, box.x + across, box.y + down, width - 2 * across)
