"""Which widgets have the focus, and which is next. Keys do nothing until one has it.

The shared widgets have one focus, and so do each player's own, and each local menu's. It is kept in
the components, except where frames move a shared one for this machine alone: online, and while the
clock is paused.
"""

from stepframe.components.hud import WIDGETS, Button, Scroll
from stepframe.engine.input.state import link_of
from stepframe.engine.kernels.boxes import OVERFLOW
from stepframe.engine.text.canvas import Rect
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


def stops_of(layout: Layout, group: Group | None) -> list[Element]:
    """The widgets that keys can go to, in the order drawn. A `Scroll` is one if it holds none."""
    usable = [each for each in layout.shown if each.is_usable and group in (None, each.group)]
    holders = set(map(scroller_of, usable))
    return [
        each
        for each in usable
        if type(each.widget) is not Scroll or (each not in holders and any(each.sizes(OVERFLOW)))
    ]


def next_in_order(layout: Layout, focus: Element, step: int) -> Element:
    """For Tab, and with a `step` of -1 for Shift+Tab. After the last comes the first."""
    stops = stops_of(layout, focus.group)[::step]
    after = stops.index(focus) + 1 if focus in stops else 0
    return next((e for e in stops[after:] + stops[:after] if is_uncovered(layout, e)), focus)


def neighbour(layout: Layout, focus: Element, way: Way, by_middles: bool) -> Element:
    """The nearest uncovered widget that way, preferring those in line, or else the focus.

    It leaves a scrolling box only at the end of that, and enters one where it shows.
    """
    costs = {}
    origin, scrollers = focus.rect, set(focus.upwards())
    for each in stops_of(layout, focus.group):
        rect, scroller = each.rect, scroller_of(each)
        x, y = (a - b for a, b in zip(rect.center, origin.center, strict=True))
        along, across = x * way[0] + y * way[1], abs(x * way[1] - y * way[0])
        is_beyond = along >= (origin.width if way[0] else origin.height) / 2
        if not by_middles:  # To its near edge, or a wide slider above would count as beside.
            along -= (rect.width if way[0] else rect.height) / 2
            is_beyond &= along >= 0
        if is_beyond and (scroller in scrollers or each.clip.contains(rect.center)):
            aside = across if by_middles else _gap(origin, rect, int(not way[1])) + across / 100
            costs[each] = (
                scroller is not scroller_of(focus) and bool(scroller_of(focus)),
                along + 2 * aside,
            )
    nearest_first = sorted(costs, key=costs.__getitem__)
    return next((each for each in nearest_first if is_uncovered(layout, each)), focus)


def _gap(one: Rect, other: Rect, axis: int) -> float:
    """0 if they overlap along it, as a checkbox does with the slider above."""
    ends = one[axis] + one[axis + 2], other[axis] + other[axis + 2]
    return max(max(one[axis], other[axis]) - min(ends), 0)
