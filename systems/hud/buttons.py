"""Clicks on buttons. Steps find them. Where none can, frames do: in a local menu, online, and while
the clock is paused.
"""

from typing import SupportsIndex

from stepframe.components.hud import Button
from stepframe.components.players import LocalMenu
from stepframe.engine.errors import StateError
from stepframe.engine.input.state import link_of
from stepframe.engine.world.world import World
from stepframe.systems.hud.focus import move_focus, move_focus_in_frame, takes_mouse
from stepframe.systems.hud.layout import button_at, element_of, layout_of
from stepframe.systems.hud.sharing import click, emit_given_clicks

_KEY = "mouse_left"


class Pointer:
    """What frames know of the mouse. It is no part of the simulation."""

    def __init__(self, _: World) -> None:
        self.armed = 0
        """The button on which the mouse went down."""
        self.stepped = False
        """Whether a step has had a release since the latest frame."""


def press_buttons(world: World) -> None:
    keys = world.input
    if (link := link_of(keys)) is not None:
        emit_given_clicks(world, link)
        return
    if keys.presses or keys.mouse_delta != (0, 0):
        move_focus(world)
    came_up = keys.released(_KEY)
    if not came_up and _KEY not in keys.presses:
        return
    if came_up:
        world.cached(Pointer).stepped = True
    if buttons := list(world.query(Button)):
        clicked, armed = _follow(world, next((e for e, button in buttons if button._armed), 0))
        for entity, button in buttons:
            button._armed = entity == armed
        if clicked:
            click(world, element_of(world, clicked), 0)


def press_buttons_in_frame(world: World) -> None:
    move_focus_in_frame(world, has_menus=world.storage.has(LocalMenu))
    pointer = world.cached(Pointer)
    stepped = pointer.stepped
    pointer.stepped = False
    if _KEY in world.input.presses or world.input.released(_KEY):
        clicked, pointer.armed = _follow(world, pointer.armed)
        # A step of this very frame may have had the click, and then paused the clock.
        has_all = link_of(world.input) is not None or (world.time.paused and not stepped)
        if clicked and ((button := element_of(world, clicked)).menu is not None or has_all):
            click(world, button, 0)


def _follow(world: World, armed: int) -> tuple[int, int]:
    """The button that was clicked, and the one that is armed afterwards, each 0 for none."""
    keys = world.input
    layout = layout_of(world)
    if under := button_at(layout.shown, keys.mouse_position):
        button = layout.elements[under]
        if not takes_mouse(world, button) or (world.in_step and button.menu is not None):
            under = 0
    went_down = keys.pressed(_KEY)
    held = keys.held(_KEY)
    if went_down and not held:  # A whole click within one step.
        armed = under
    clicked = under if keys.released(_KEY) and under == armed else 0
    return clicked, under if went_down and held else 0


def click_button(world: World, button: SupportsIndex | str) -> None:
    """For tests: click a button, given as an entity or a name, and run the frame that follows.

    That frame has one step, or none while the clock is paused.
    """
    element = element_of(world, button)
    keys = world.input
    time = world.time
    world.get(element.entity, Button)
    x, y = element.rect.center
    width, height = keys.window_size
    if element.hidden or not element.parts[Button].enabled:
        fault = "is hidden" if element.hidden else "is not enabled"
    elif not takes_mouse(world, element):
        fault = f"is player {element.owner}'s, who has no mouse"
    elif not (0 <= x < width and 0 <= y < height):
        fault = f"has its middle at ({x:g}, {y:g}), outside the {width} x {height} window"
    elif button_at(layout_of(world).shown, (x, y)) != element.entity:
        fault = "is covered by a panel or another button"
    else:
        if world.cached(Pointer).stepped:  # Or frames would take that click and this for one.
            world.advance(0)
        paused = time.paused
        keys.move_mouse(0, 0, to=(x, y))
        keys.release(_KEY)
        keys.press(_KEY)
        keys.release(_KEY)
        if not world.advance(time.dt / (time.scale or 1)) and not paused and link_of(keys) is None:
            world.step()
        return
    raise StateError(
        f"The button on {world.label(element.entity)} {fault}, so no click reaches it."
    )
