"""What keys and gamepads do to the widget that has the focus."""

from collections.abc import Iterable

from stepframe.components.hud import Button, Checkbox, Choice, ItemSlot, Scroll, Slider, TextField
from stepframe.components.hud.widgets import key_stride
from stepframe.engine.input.keys import KEYBOARD
from stepframe.engine.input.state import held_stroke, link_of, seats_of
from stepframe.engine.input.strokes import Stroke
from stepframe.systems.hud import fields, scrolling
from stepframe.systems.hud.element import Element
from stepframe.systems.hud.focus import (
    Way,
    has_only_buttons,
    has_open_menu,
    is_stop,
    neighbour,
    next_in_order,
    takes_mouse,
)
from stepframe.systems.hud.hand import Hand
from stepframe.systems.hud.mouse import can_drop, turn_choice, widget_under

_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
MOVES = {
    prefix + name: way for name, way in _WAYS.items() for prefix in ("", "pad_", "pad_left_stick_")
}
_CLICKS = frozenset({"enter", "numpad_enter", "pad_a"})
_CANCELS = frozenset({"escape", "pad_b"})
_PAGES = {"page_up": -1, "page_down": 1}
_TYPED = frozenset(KEYBOARD) - {"escape", *(f"f{number}" for number in range(1, 13))}
_OF_BUTTONS = _CLICKS.union(MOVES)
_NAMES = *MOVES, *_PAGES, *sorted(fields.PAD_KEYS), *sorted(_CANCELS), *sorted(_CLICKS)
"""Those that `use_keys` reads, in the order in which it acts on them."""
_REPEATED = frozenset({*MOVES, *_PAGES, *fields.REPEATED, *fields.PAD_KEYS} - {"pad_y"})
_REPEAT_AFTER = 0.4
_BETWEEN_EDITS, _BETWEEN_MOVES = 1 / 30, 1 / 12
"""Seconds."""


def uses(hand: Hand, focus: Element, key: str) -> bool:
    """Whether a key is the focus's, and so not the game's."""
    if key in _OF_BUTTONS:
        return True
    if type(focus.widget) is TextField:
        return key in fields.PAD_KEYS or (key in _TYPED and takes_mouse(hand.world, focus))
    if key in _PAGES:
        return any(Scroll in each.parts for each in focus.upwards())
    if key in _CANCELS:
        return focus.group in hand.grasp.lifted
    return key == "tab" and not has_only_buttons(hand.world, hand.layout)


def use_strokes(hand: Hand, strokes: Iterable[Stroke]) -> None:
    """Typing and Tab, for which order matters. The focus may move between two strokes."""
    for stroke in strokes:
        for focus in hand.focuses():
            is_typed = type(focus.widget) is TextField and takes_mouse(hand.world, focus)
            is_tab = stroke.key == "tab" and takes_mouse(hand.world, focus)
            if not (is_typed or is_tab):
                continue
            if uses(hand, focus, stroke.key):
                _take(hand, focus, stroke.key)
            if hand.works(focus, "keys"):
                _note_held(hand, focus, stroke.key)
                _strike(hand, focus, stroke)


def _strike(hand: Hand, focus: Element, stroke: Stroke) -> None:
    if stroke.key == "tab":
        if not has_only_buttons(hand.world, hand.layout):
            _go_to(hand, next_in_order(hand.layout, focus, -1 if stroke.shift else 1))
    elif stroke.key in ("up", "down", "enter", "numpad_enter"):
        hand.focus(focus.group, _act(hand, focus, stroke.key, 0))
    else:
        fields.strike(hand, focus, stroke)


def use_keys(hand: Hand, presses: frozenset[str], focuses: list[Element]) -> None:
    """Moving and clicking. `presses` are names, which may be those of the game's actions."""
    for focus in focuses:
        players = _players(hand, focus, [key for key in _NAMES if key in presses])
        for key in [key for key in players if uses(hand, focus, key)]:
            _take(hand, focus, key)
        if hand.works(focus, "keys"):
            _follow(hand, focus, players)
    if not focuses and hand.layout.tree.setting.modal_depth and not presses.isdisjoint(MOVES):
        _focus_on_first(hand, presses)


def repeat_keys(hand: Hand) -> None:
    """A key that is held acts again, by the time of steps or of frames, so a replay repeats it."""
    focuses = {each.group: each for each in hand.focuses() if hand.works(each, "keys")}
    for group, (key, seconds) in list(hand.grasp.repeats.items()):
        focus = focuses.get(group)
        is_typed = focus is not None and type(focus.widget) is TextField and key in _TYPED
        stroke = held_stroke(hand.keys, key) if is_typed else None
        player = None if focus is None or is_typed else _holder(hand, focus, key)
        if focus is None or (stroke is None and player is None) or key in hand.keys.presses:
            del hand.grasp.repeats[group]
            continue
        hand.grasp.repeats[group] = key, seconds + hand.seconds
        between = _BETWEEN_EDITS if is_typed and key in fields.REPEATED else _BETWEEN_MOVES
        before, now = (
            (t - _REPEAT_AFTER + 1e-6) // between for t in (seconds, seconds + hand.seconds)
        )
        if now > max(before, -1):
            if stroke is not None:
                _strike(hand, focus, stroke)
            else:
                hand.focus(group, _act(hand, focus, key, player or 0))


def _players(hand: Hand, focus: Element, keys: list[str]) -> dict[str, int]:
    """Those of the keys that went down for a focus, each with the player who pressed it."""
    if type(focus.widget) is TextField:  # `use_strokes` gives it the keyboard.
        keys = [key for key in keys if key.startswith("pad_")]
    if link_of(hand.keys) is not None or not seats_of(hand.keys).count:
        return dict.fromkeys(keys, 0)
    players = [
        each for each in reversed(seats_of(hand.keys).everyone) if focus.owner in (None, each)
    ]
    return {key: each for key in keys for each in players if hand.keys.player(each).pressed(key)}


def _holder(hand: Hand, focus: Element, key: str) -> int | None:
    if link_of(hand.keys) is not None or not seats_of(hand.keys).count:
        return 0 if hand.keys.held(key) else None
    players = (each for each in seats_of(hand.keys).everyone if focus.owner in (None, each))
    return next((each for each in players if hand.keys.player(each).held(key)), None)


def _take(hand: Hand, focus: Element, key: str) -> None:
    hand.take(key)
    world = hand.world
    is_before_steps = not (world.in_step or world.time.paused or "keys" in hand.frames.stepped)
    if focus.menu is not None and is_before_steps and link_of(hand.keys) is None:
        hand.frames.spent.add(key)


def _note_held(hand: Hand, focus: Element, key: str) -> None:
    if key in _REPEATED and not has_only_buttons(hand.world, hand.layout):
        hand.grasp.repeats[focus.group] = key, 0.0


def _follow(hand: Hand, focus: Element, players: dict[str, int]) -> None:
    if hand.keys.mouse_delta != (0, 0) and takes_mouse(hand.world, focus):
        focus = _hover(hand, focus)
    clickers = [player for key, player in players.items() if key in _CLICKS]
    for key, player in players.items():
        if key not in _CLICKS and uses(hand, focus, key):
            _note_held(hand, focus, key)
            focus = _act(hand, focus, key, player)
    if clickers:
        _act(hand, focus, "enter", min(clickers))
    hand.focus(focus.group, focus)


def _hover(hand: Hand, focus: Element) -> Element:
    """The pointer takes the focus along, but not into or out of a text field, nor in a drag."""
    under = widget_under(hand)
    if under is None or under.group != focus.group or (hand.grasp.armed and not _is_button(hand)):
        return focus
    if type(focus.widget) is TextField or type(under.widget) in (TextField, Scroll):
        return focus
    return under


def _is_button(hand: Hand) -> bool:
    return hand.world.has(hand.grasp.armed, Button)


def _act(hand: Hand, focus: Element, key: str, player: int) -> Element:
    """Returns the widget that is to have the focus afterwards."""
    if key in MOVES:
        if not _adjust(hand, focus, MOVES[key], player):
            by_middles = has_only_buttons(hand.world, hand.layout)
            focus = neighbour(hand.layout, focus, MOVES[key], by_middles)
            scrolling.reveal(hand, focus)
    elif key in _CLICKS:
        _click(hand, focus, player)
    elif key in _CANCELS:
        hand.grasp.lifted.pop(focus.group, None)
    elif key in _PAGES:
        for box in [each for each in focus.upwards() if Scroll in each.parts][:1]:
            scrolling.scroll_by(hand, box, 1, _PAGES[key] * 0.9 * box.inner().height)
    elif type(focus.widget) is TextField:
        fields.strike(hand, focus, Stroke(key), player)
    return focus


def _go_to(hand: Hand, widget: Element) -> None:
    hand.focus(widget.group, widget)
    scrolling.reveal(hand, widget)


def _adjust(hand: Hand, focus: Element, way: Way, player: int) -> bool:
    """Whether the widget keeps a direction for itself."""
    across, down = way
    match focus.widget:
        case Slider() as slider if across:
            stride = key_stride(slider.step, slider.low, slider.high)
            value = min(max(hand.widget(focus).value, slider.low), slider.high)
            hand.change(focus, slider._nearest(value + across * stride), player)
        case Choice() if across:
            turn_choice(hand, focus, across, player)
        case TextField() if across:  # A gamepad has no Tab, so it leaves at either end.
            before = hand.widget(focus).caret
            fields.strike(hand, focus, Stroke("left" if across < 0 else "right"), player)
            return bool(hand.widget(focus).caret != before)
        case Scroll():
            return scrolling.scroll_by(hand, focus, abs(down), (across + down) * scrolling.NOTCH)
        case _:
            return False
    return True


def _click(hand: Hand, focus: Element, player: int) -> None:
    match focus.widget:
        case Button() | TextField():
            hand.click(focus, player)
        case Checkbox():
            hand.change(focus, not hand.widget(focus).checked, player)
        case Choice():
            turn_choice(hand, focus, 1, player)
        case ItemSlot():
            _lift_or_drop(hand, focus, player)


def _lift_or_drop(hand: Hand, focus: Element, player: int) -> None:
    lifted = hand.grasp.lifted
    source = hand.layout.tree.elements.get(lifted.get(focus.group, 0))
    if source is None and focus.widget.holds is not None:
        lifted[focus.group] = focus.entity
    elif source is None or source is focus:
        lifted.pop(focus.group, None)
        hand.click(focus, player)
    elif can_drop(source, focus):
        del lifted[focus.group]
        hand.drop(source, focus, player)


def forget_lifted(hand: Hand) -> None:
    """Those that have been hidden, emptied or despawned."""
    for group, entity in list(hand.grasp.lifted.items()):
        slot = hand.layout.tree.elements.get(entity)
        if slot is None or not slot.is_usable or getattr(slot.widget, "holds", None) is None:
            del hand.grasp.lifted[group]


def _focus_on_first(hand: Hand, presses: frozenset[str]) -> None:
    """In a modal state the keys can be for nothing else, so they need not wait for a focus."""
    is_for_menu = has_open_menu(hand.layout)
    shown = (each for each in hand.layout.shown if each.menu or not is_for_menu)
    if first := next((each for each in shown if is_stop(hand.layout, each, None)), None):
        hand.take(*presses.intersection(MOVES))
        if hand.works(first, "keys"):
            _go_to(hand, first)
