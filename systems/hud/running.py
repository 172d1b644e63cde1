"""The HUD's two systems, and what input asks of it. They find out cheaply that there is no work."""

from types import ModuleType

from stepframe.components.hud import WIDGETS, Button, TextField, Tooltip
from stepframe.engine.input.keys import MOUSE
from stepframe.engine.input.state import link_of, strokes_of
from stepframe.engine.world.world import World
from stepframe.systems.hud.fades import Fade, advance_fade
from stepframe.systems.hud.layout import Layout, has_elements, layout_of
from stepframe.systems.hud.memory import AT_REST, Frames, Grasp, Listeners
from stepframe.systems.hud.sharing import apply_given_clicks


def press_buttons(world: World) -> None:
    """All that the HUD does in a step.

    Saves and checksums list a step's systems by name, so it stays one system, and keeps this name.
    """
    if (link := link_of(world.input)) is not None:
        apply_given_clicks(world, link)
    else:
        _note_stepped(world)
        for listener in world.cached(Listeners).before_step:
            listener(world)
        if world.has_resource(Grasp) or _has_input(world):
            _turns().take_turn_in_step(world)
    if world.has_resource(Fade):
        advance_fade(world)


def press_buttons_in_frame(world: World) -> None:
    frames = world.cached(Frames)
    if frames.drafts:
        frames.settle_drafts(world, layout_of(world).tree.elements)
    if frames.grasp != AT_REST or _has_input(world):
        _turns().take_turn_in_frame(world, frames)
    frames.stepped.clear()
    if world.storage.has(Tooltip):
        _turns().wait_for_tooltip(world, frames)


def is_typing(world: World) -> bool:
    """Whether a text field has this machine's keyboard."""
    is_shared_step = world.in_step and link_of(world.input) is not None
    return world.storage.has(TextField) and not is_shared_step and _turns().has_typist(world)


def drags_widget(world: World) -> bool:
    """Whether the mouse has hold of one. A button does not count, as it did not in 0.1.0."""
    armed = world.cached(Layout).tree.elements.get(world.cached(Frames).grasp.armed)
    if armed is not None and (armed.menu is not None or link_of(world.input) is not None):
        return type(armed.widget) is not Button
    return world.has_resource(Grasp) and bool(world.resource(Grasp).armed)


def uses_key(world: World, key: str) -> bool:
    """Whether the HUD has a key that is held."""
    return has_elements(world) and _turns().has_key(world, key)


def _note_stepped(world: World) -> None:
    """Even what no widget takes: the key that opens a pause menu must not click in it too."""
    keys = world.input
    if keys.presses or strokes_of(keys):
        world.cached(Frames).stepped.add("keys")
    if keys.released("mouse_left") or keys.wheel != (0, 0):
        world.cached(Frames).stepped.add("mouse")


def _has_input(world: World) -> bool:
    """Of a kind that matters. While no widget has the focus, nothing is laid out until a click."""
    keys = world.input
    if keys.wheel != (0, 0) or keys.released("mouse_left") or not keys.presses.isdisjoint(MOUSE):
        return True
    is_touched = keys.presses or strokes_of(keys) or keys.mouse_delta != (0, 0)
    if not (is_touched and any(map(world.storage.has, WIDGETS))):
        return False
    tree, frames = world.cached(Layout).tree, world.cached(Frames)
    tree.follow(world)
    return bool(tree.focused or tree.setting.modal_depth or frames.moved or frames.spent)


def _turns() -> ModuleType:
    """A game that has no widgets does not pay to import what works them."""
    from stepframe.systems.hud import turns

    return turns
