"""Using widgets in a test as a player would, through the world's input.

Each helper takes an entity or a name, scrolls it into view, and raises an error if a player could
not reach it. Each runs one frame or a few, with a step in each unless the clock is paused.
"""

from typing import Any, SupportsIndex

from stepframe.components.hud import Button, Checkbox, Choice, ItemSlot, Slider, TextField
from stepframe.components.hud.fields import Pair
from stepframe.engine import checks
from stepframe.engine.errors import NotFoundError, StateError, suggest
from stepframe.engine.input.keys import key_name
from stepframe.engine.input.state import link_of
from stepframe.engine.kernels.boxes import OVERFLOW, SHUT_OUT
from stepframe.engine.world.world import World
from stepframe.systems.hud.element import Element
from stepframe.systems.hud.fades import is_fading_out
from stepframe.systems.hud.focus import scroller_of, takes_mouse
from stepframe.systems.hud.layout import element_of, layout_of
from stepframe.systems.hud.memory import Frames
from stepframe.systems.hud.mouse import LEFT
from stepframe.systems.hud.scrolling import NOTCH

Named = SupportsIndex | str

_MODIFIERS = {"ctrl": "left_ctrl", "shift": "left_shift", "alt": "left_alt"}


def click_button(world: World, button: Named) -> None:
    """For tests: click a button or another widget in its middle, and run the frame that follows.

    That frame has one step, or none while the clock is paused.
    """
    element = element_of(world, button)
    _click(
        world, _reached(world, element, Button if element.widget is None else type(element.widget))
    )


def set_slider(world: World, slider: Named, value: float) -> None:
    """Click a slider where it takes a value, to a ten-thousandth of its range."""
    element = _reached(world, element_of(world, slider), Slider)
    low, high = element.widget.low, element.widget.high
    share = (checks.number(value, "The slider's value", low, high) - low) / (high - low or 1)
    inner = element.inner()
    x = element.rect.x + inner.x + min(max(share, 2e-5), 1 - 2e-5) * inner.width
    _click(world, element, (x, element.rect.center[1]))


def set_checkbox(world: World, checkbox: Named, checked: bool) -> None:
    """Click a checkbox, unless it is that way already."""
    element = _reached(world, element_of(world, checkbox), Checkbox)
    if _shown(world, element).checked != checks.flag(checked, "checked"):
        _click(world, element)


def set_choice(world: World, choice: Named, option: str) -> None:
    """Click a `Choice` until it shows an option. It emits `Changed` for each on the way."""
    element = _reached(world, element_of(world, choice), Choice)
    options = element.widget.options
    if option not in options:
        raise NotFoundError(
            f"{world.describe(element.entity)} has no option {option!r}. {suggest(option, options)}"
        )
    now = min(_shown(world, element).index, len(options) - 1)
    for _ in range((options.index(option) - now) % len(options)):
        click_button(world, choice)


def type_into(world: World, field: Named, text: str) -> None:
    """Click a text field, select all that is in it, and type over that."""
    checks.instance(text, str, "The text to type")
    _click(world, _reached(world, element_of(world, field), TextField))
    _tap(world, ["left_ctrl", "a"])
    if text:
        world.input.type_text(text)
    else:
        _tap(world, ["backspace"])
    _run_frame(world)


def drag_item(world: World, source: Named, target: Named | None) -> None:
    """Drag from one `ItemSlot` to another, or for None out of the window."""
    slot = _reached(world, element_of(world, source), ItemSlot)
    other = None if target is None else element_of(world, target)
    _point(world, slot.rect.center)
    world.input.release(LEFT)
    world.input.press(LEFT)
    try:
        _run_frame(world)
        _point(
            world, (-1e4, -1e4) if other is None else _reached(world, other, ItemSlot).rect.center
        )
    finally:
        world.input.release(LEFT)
    _run_frame(world)


def press_keys(world: World, *keys: str) -> None:
    """Tap each key, such as "down" or "pad_a", or chord, such as "ctrl+v", and run a frame."""
    chords = [checks.instance(each, str, "A key").split("+") for each in keys]
    for chord in [[key_name(_MODIFIERS.get(key, key)) for key in each] for each in chords]:
        _tap(world, chord)
        _run_frame(world)


def scroll_to(world: World, element: Named) -> None:
    """Turn the wheel over the boxes around an element, until its middle shows."""
    _scroll_to(world, element_of(world, element))


def _scroll_to(world: World, element: Element) -> None:
    box = scroller_of(element)
    if box is None or element.hidden or element.clip.contains(element.rect.center):
        return
    _scroll_to(world, box)
    can_go = box.sizes(OVERFLOW)
    x, y = ((element.rect.center[i] - box.rect.center[i]) * bool(can_go[i]) for i in (0, 1))
    # Over its bar, so that no box inside it takes the wheel.
    _point(world, (box.rect.x + box.rect.width - 1, box.rect.center[1]) if y else box.rect.center)
    world.input.scroll(x / NOTCH, -y / NOTCH)
    _run_frame(world)
    layout_of(world)


def _reached(world: World, element: Element, kind: type) -> Element:
    widget: Any = world.get(element.entity, kind)
    _scroll_to(world, element)
    layout = layout_of(world)
    x, y = (each * layout.scale for each in element.rect.center)
    width, height = world.input.window_size
    if element.hidden or not widget.enabled:
        fault = "is hidden" if element.hidden else "is not enabled"
    elif element.flags & SHUT_OUT:
        fault = "does not belong to the modal state"
    elif element.menu is None and is_fading_out(world):
        fault = "is fading out"
    elif not takes_mouse(world, element):
        fault = f"is player {element.owner}'s, who has no mouse"
    elif not (0 <= x < width and 0 <= y < height):
        fault = f"has its middle at ({x:g}, {y:g}), outside the {width} x {height} window"
    elif layout.widget_at(element.rect.center) is not element:
        fault = "is covered by a panel or another widget, clipped or wholly clear"
    else:
        return element
    what = "button" if kind is Button else kind.__name__
    raise StateError(
        f"The {what} on {world.describe(element.entity)} {fault}, so no click reaches it."
    )


def _shown(world: World, element: Element) -> Any:
    """Online, with the changes that are on their way."""
    frames = world.cached(Frames)
    frames.settle_drafts(world, layout_of(world).tree.elements)
    return frames.drafts.get(element.entity, element.widget)


def _point(world: World, point: Pair) -> None:
    if world.cached(Frames).stepped:  # Or frames would take what a step has had and this for one.
        world.advance(0)
    scale = layout_of(world).scale
    world.input.move_mouse(0, 0, to=(point[0] * scale, point[1] * scale))


def _click(world: World, element: Element, point: Pair | None = None) -> None:
    _point(world, point or element.rect.center)
    world.input.release(LEFT)
    _tap(world, [LEFT])
    _run_frame(world)


def _tap(world: World, chord: list[str]) -> None:
    for key in chord:
        world.input.press(key)
    for key in reversed(chord):
        world.input.release(key)


def _run_frame(world: World) -> None:
    time = world.time
    paused = time.paused
    is_offline = link_of(world.input) is None
    if not world.advance(time.dt / (time.scale or 1)) and not paused and is_offline:
        world.step()
