"""What the mouse does to widgets: its left button, and its wheel."""

from stepframe.components.hud import Button, Checkbox, Choice, ItemSlot, Scroll, Slider, TextField
from stepframe.engine.input.keys import MOUSE
from stepframe.systems.hud import fields, scrolling
from stepframe.systems.hud.element import Element
from stepframe.systems.hud.focus import focuses_of, takes_mouse
from stepframe.systems.hud.hand import Hand

LEFT = "mouse_left"


def use_mouse(hand: Hand) -> None:
    keys = hand.keys
    went_down, came_up, is_held = keys.pressed(LEFT), keys.released(LEFT), keys.held(LEFT)
    armed = _armed(hand) if went_down or came_up or hand.grasp.armed else None
    clicks = [key for key in MOUSE if keys.pressed(key) or keys.released(key)]
    if clicks and (armed or hand.layout.element_at(hand.pointer)):
        hand.take(*clicks)
    if keys.wheel != (0, 0):
        scrolling.turn_wheel(hand)
    if came_up and is_held:  # It came up before it went down again.
        _release(hand, armed)
    if went_down:
        armed = _press(hand)
    elif is_held and armed is not None:
        _drag(hand, armed)
    if came_up and not is_held:
        _release(hand, armed)
    if went_down or came_up or not is_held:
        _arm(hand, armed if went_down and is_held else None, went_down or came_up)


def widget_under(hand: Hand) -> Element | None:
    under = hand.layout.widget_at(hand.pointer)
    return under if under is not None and takes_mouse(hand.world, under) else None


def _armed(hand: Hand) -> Element | None:
    entity = hand.grasp.armed
    if not entity and hand.world.in_step and hand.world.storage.has(Button):
        entity = next((each for each, button in hand.world.query(Button) if button._armed), 0)
    armed = hand.layout.tree.elements.get(entity)
    return armed if armed is not None and armed.is_usable else None


def _arm(hand: Hand, armed: Element | None, is_at_an_edge: bool) -> None:
    """Steps note a button in the component, where saves and checksums of 0.1.0 have it."""
    world, grasp = hand.world, hand.grasp
    if world.in_step and armed is not None and armed.menu is not None:
        armed = None
    grasp.armed = 0 if armed is None else armed.entity
    if armed is None:
        grasp.grip = None
    if world.in_step and is_at_an_edge:
        for entity, button in world.query(Button):
            if button._armed != (entity == grasp.armed) and _is_shared(hand, entity):
                button._armed = entity == grasp.armed
        if armed is not None and type(armed.widget) is Button:
            grasp.armed = 0


def _is_shared(hand: Hand, entity: int) -> bool:
    return hand.layout.tree.elements[entity].menu is None


def _press(hand: Hand) -> Element | None:
    under = widget_under(hand)
    if not hand.world.in_step:
        hand.frames.down_at = hand.pointer
    _move_focus(hand, under)
    if under is not None and hand.works(under, "mouse"):
        hand.grasp.lifted.pop(under.group, None)
        if type(under.widget) is Scroll:
            scrolling.grip_bar(hand, under)
        elif type(under.widget) is TextField:
            is_shifted = any(map(hand.keys.held, ("left_shift", "right_shift")))
            fields.point_at(hand, under, selects=is_shifted)
        _drag(hand, under)
    return under


def _move_focus(hand: Hand, under: Element | None) -> None:
    """Any click takes it from a text field, and one clear of the HUD from all but buttons."""
    is_clear = hand.layout.element_at(hand.pointer) is None
    for group, focus in focuses_of(hand.world, hand.layout).items():
        kind = type(focus.widget)
        is_left = focus is not under and (kind is TextField or (is_clear and kind is not Button))
        if is_left and takes_mouse(hand.world, focus) and hand.works(focus, "mouse"):
            is_heir = under is not None and under.group == group and type(under.widget) is Button
            hand.focus(group, under if is_heir else None)
    if under and type(under.widget) not in (Button, Scroll) and hand.works(under, "mouse"):
        hand.focus(under.group, under)


def _drag(hand: Hand, armed: Element) -> None:
    if not hand.works(armed, "mouse"):
        return
    match armed.widget:
        case Slider() as slider:
            inner = armed.inner()
            share = (hand.pointer[0] - armed.rect.x - inner.x) / max(inner.width, 1e-6)
            share = round(min(max(share, 0), 1), 4)
            hand.change(armed, slider._nearest(slider.low + share * (slider.high - slider.low)))
        case TextField():
            fields.point_at(hand, armed, selects=True)
        case Scroll():
            scrolling.drag_bar(hand, armed)


def _release(hand: Hand, armed: Element | None) -> None:
    if armed is None or not hand.works(armed, "mouse"):
        return
    _drag(hand, armed)
    under = widget_under(hand)
    if under is armed:
        _click(hand, armed)
    elif type(armed.widget) is ItemSlot and armed.widget.holds is not None:
        if hand.layout.element_at(hand.pointer) is None:
            hand.drop(armed, None)
        elif under is not None and can_drop(armed, under):
            hand.drop(armed, under)


def can_drop(source: Element, target: Element) -> bool:
    is_slot = type(target.widget) is type(source.widget) is ItemSlot and target is not source
    return is_slot and source.menu == target.menu and target.widget._takes(source.widget)


def _click(hand: Hand, element: Element) -> None:
    match element.widget:
        case Button() | ItemSlot():
            hand.click(element)
        case Checkbox():
            hand.change(element, not hand.widget(element).checked)
        case Choice():
            is_back = hand.pointer[0] < element.rect.x + element.padding[0]
            turn_choice(hand, element, -1 if is_back else 1)


def turn_choice(hand: Hand, element: Element, way: int, player: int = 0) -> None:
    count = len(element.widget.options)
    hand.change(element, (min(hand.widget(element).index, count - 1) + way) % count, player)
