"""Which widgets have the focus, and which is next. Keys do nothing until one has it.

The shared widgets have one focus, and so do each player's own, and each local menu's. It is kept in
the components, except where frames move a shared one for this machine alone: online, and while the
clock is paused.
"""

from itertools import chain

import numpy as np

from stepframe.components.hud import WIDGETS, Button, Scroll
from stepframe.engine.input.state import link_of
from stepframe.engine.kernels.boxes import CORNER, FINAL, OVERFLOW
from stepframe.engine.world.world import World
from stepframe.systems.hud.element import Element, Group
from stepframe.systems.hud.layout import Layout
from stepframe.systems.hud.memory import Frames

Way = tuple[int, int]

_OTHER_WIDGETS = [kind for kind in WIDGETS if kind is not Button]


def has_only_buttons(world: World, layout: Layout) -> bool:
    """Then no key repeats and Tab does nothing, which games that were made of buttons rely on."""
    return not (layout.tree.setting.modal_depth or any(map(world.storage.has, _OTHER_WIDGETS)))


def given_focuses(layout: Layout) -> dict[Group, Element]:
    """In each group, the front usable widget whose component says that it has the focus."""
    focused = [each for each in layout.tree.focused.values() if each.is_usable]
    if len(focused) > 1:
        focused.sort(key=lambda each: int((layout.shown_boxes == each.box).argmax()))
    return {each.group: each for each in focused}


def focuses_of(world: World, layout: Layout) -> dict[Group, Element]:
    """As the running step, or else frames, have them."""
    focuses = given_focuses(layout)
    for group, (occasion, entity) in () if world.in_step else world.cached(Frames).moved.items():
        if occasion == occasion_of(world, focuses.get(group)):
            moved_to = layout.tree.elements.get(entity)
            if not entity:
                focuses.pop(group, None)
            elif moved_to is not None and moved_to.is_usable and moved_to.group == group:
                focuses[group] = moved_to
    return focuses


def occasion_of(world: World, given: Element | None) -> object:
    """A frame's move lasts until the game gives the focus elsewhere, or a step could move it."""
    paused_at = None if link_of(world.input) is not None else world.time.tick
    return given and given.entity, paused_at


def reachable_focuses(world: World, layout: Layout) -> list[Element]:
    """Those that keys can move. An open local menu keeps keys from all else."""
    focuses = list(focuses_of(world, layout).values())
    if focuses and has_open_menu(layout):
        focuses = [each for each in focuses if each.menu is not None]
    return [each for each in focuses if is_uncovered(layout, each)]


def has_open_menu(layout: Layout) -> bool:
    return any(not each.hidden for each in layout.tree.in_menus.values())


def takes_mouse(world: World, widget: Element) -> bool:
    """Offline the mouse and the keyboard are player 0's. Online, no other's widgets are shown."""
    return not widget.owner or link_of(world.input) is not None


def scroller_of(element: Element) -> Element | None:
    """Its nearest ancestor with a `Scroll`."""
    above = (each for each in element.upwards() if each is not element)
    return next((each for each in above if Scroll in each.parts), None)


def is_uncovered(layout: Layout, widget: Element) -> bool:
    """Whether a click could reach its middle, after scrolling if need be."""
    if widget.clip.contains(widget.rect.center) and Scroll not in widget.parts:
        return layout.widget_at(widget.rect.center) is widget
    box = widget if Scroll in widget.parts else scroller_of(widget)
    while box is not None and not box.clip.contains(box.rect.center):
        box = scroller_of(box)
    front = None if box is None else layout.element_at(box.rect.center)
    return front is not None and any(each is box for each in front.upwards())


def is_stop(layout: Layout, widget: Element, group: Group | None) -> bool:
    """Whether keys can go to it. They go to a `Scroll` only if it holds no widget and can move."""
    if not (widget.is_usable and group in (None, widget.group) and is_uncovered(layout, widget)):
        return False
    if type(widget.widget) is not Scroll:
        return True
    held = (each for each in layout.shown if each.is_usable and scroller_of(each) is widget)
    return any(widget.sizes(OVERFLOW)) and not any(held)


def next_in_order(layout: Layout, focus: Element, step: int) -> Element:
    """For Tab, and with a `step` of -1 for Shift+Tab. After the last comes the first."""
    shown = layout.shown[::step]
    after = shown.index(focus) + 1
    return next(
        (e for e in shown[after:] + shown[:after] if is_stop(layout, e, focus.group)), focus
    )


def neighbour(layout: Layout, focus: Element, way: Way, by_middles: bool) -> Element:
    """The nearest widget that way, or else the focus.

    It leaves a scrolling box only at the end of that, and enters one where it shows.
    """
    nearest_first = [layout.tree.by_box[box] for box in _beyond(layout, focus, way, by_middles)]
    own, around = scroller_of(focus), set(focus.upwards())
    within = (each for each in nearest_first if own is not None and scroller_of(each) is own)
    in_view = (
        e for e in nearest_first if scroller_of(e) in around or e.clip.contains(e.rect.center)
    )
    return next((e for e in chain(within, in_view) if is_stop(layout, e, focus.group)), focus)


def _beyond(layout: Layout, focus: Element, way: Way, by_middles: bool) -> list[int]:
    """The boxes that lie that way, nearest first, and preferring those in line.

    Unless it goes `by_middles`, any overlap is in line, as of a checkbox with the slider above.
    """
    boxes, shown, origin = layout.tree.tables.boxes, layout.shown_boxes, focus.rect
    axis, other = (0, 1) if way[0] else (1, 0)
    sizes = boxes.sizes[shown, FINAL : FINAL + 2]
    apart = boxes.places[shown, CORNER : CORNER + 2] + sizes / 2 - origin.center
    along, aside = apart[:, axis] * way[axis], np.abs(apart[:, other])
    is_beyond = along >= origin[2 + axis] / 2
    if not by_middles:
        along = along - sizes[:, axis] / 2  # To the near edge, or a wide slider above is "beside".
        is_beyond &= along >= 0
        gap = aside - (sizes[:, other] + origin[2 + other]) / 2
        aside = np.maximum(gap, 0) + aside / 100
    ranks = np.argsort(along + 2 * aside, kind="stable")
    found: list[int] = shown[ranks[is_beyond[ranks]]].tolist()
    return found
