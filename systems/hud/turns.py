"""The HUD's two systems, which each give the widgets one turn of input, and what input asks."""

from itertools import takewhile

from stepframe.components.hud import WIDGETS, TextField, Tooltip
from stepframe.engine.input.keys import MOUSE
from stepframe.engine.input.state import link_of, strokes_of
from stepframe.engine.kernels.boxes import HAS_TIP, SOLID
from stepframe.engine.world.world import World
from stepframe.systems.hud import keys as by_keys
from stepframe.systems.hud.fades import Fade, advance_fade
from stepframe.systems.hud.focus import focuses_of, reachable_focuses, takes_mouse
from stepframe.systems.hud.hand import Hand
from stepframe.systems.hud.layout import Layout, has_elements, layout_of
from stepframe.systems.hud.memory import Frames, Grasp
from stepframe.systems.hud.mouse import LEFT, use_mouse
from stepframe.systems.hud.sharing import apply_given_clicks

_BOTH = frozenset({"mouse", "keys"})
_AT_REST = Grasp()


def press_buttons(world: World) -> None:
    """All that the HUD does in a step.

    Saves and checksums list a step's systems by name, so it stays one system, and keeps this name.
    """
    if (link := link_of(world.input)) is not None:
        apply_given_clicks(world, link)
    elif world.has_resource(Grasp) or _has_input(world):
        _take_turn_in_step(world)
    if world.has_resource(Fade):
        advance_fade(world)


def _take_turn_in_step(world: World) -> None:
    keys, has_grasp = world.input, world.has_resource(Grasp)
    hand = Hand(world, world.resource(Grasp) if has_grasp else Grasp(), _BOTH)
    frames = hand.frames
    if keys.presses or strokes_of(keys):
        frames.stepped.add("keys")
    if keys.released(LEFT) or keys.wheel != (0, 0):
        frames.stepped.add("mouse")
    spent, frames.spent = frames.spent, set()
    hand.take(*spent)
    _take_turn(hand, spent)
    if hand.grasp != _AT_REST:
        world.set_resource(hand.grasp)
    elif has_grasp:
        world.remove_resource(Grasp)


def press_buttons_in_frame(world: World) -> None:
    frames = world.cached(Frames)
    if frames.drafts:
        frames.settle_drafts(world, layout_of(world).tree.elements)
    if frames.grasp != _AT_REST or _has_input(world):
        shared = _BOTH
        if link_of(world.input) is None:
            # A step of this very frame may have had the input, and then paused the clock.
            shared = _BOTH - frames.stepped if world.time.paused else frozenset()
        _take_turn(Hand(world, frames.grasp, shared), set())
    frames.stepped.clear()
    if world.storage.has(Tooltip):
        _wait_for_tooltip(world, frames)


def _has_input(world: World) -> bool:
    """Of a kind that matters. While no widget has the focus, nothing is laid out until a click."""
    keys = world.input
    if keys.wheel != (0, 0) or keys.released(LEFT) or not keys.presses.isdisjoint(MOUSE):
        return True
    is_touched = keys.presses or strokes_of(keys) or keys.mouse_delta != (0, 0)
    if not (is_touched and any(map(world.storage.has, WIDGETS))):
        return False
    tree, frames = world.cached(Layout).tree, world.cached(Frames)
    tree.follow(world)
    return bool(tree.focused or tree.setting.modal_depth or frames.moved or frames.spent)


def _take_turn(hand: Hand, spent: set[str]) -> None:
    strokes = [each for each in strokes_of(hand.keys) if each.key not in spent]
    before_click = list(takewhile(lambda stroke: stroke.key != LEFT, strokes))
    if hand.grasp.lifted:
        by_keys.forget_lifted(hand)
    if hand.grasp.repeats:
        by_keys.repeat_keys(hand)
    # A text field gets its keys as strokes, so the widget that they lead to must not get them too.
    typists = {each.group for each in hand.focuses() if type(each.widget) is TextField}
    by_keys.use_strokes(hand, before_click)
    presses = hand.keys.presses - spent
    if typists:
        presses = frozenset(key for key in presses if key.startswith("pad_"))
    by_keys.use_keys(hand, presses, hand.focuses())
    use_mouse(hand)
    by_keys.use_strokes(hand, strokes[len(before_click) :])


def _wait_for_tooltip(world: World, frames: Frames) -> None:
    keys, layout = world.input, layout_of(world)
    if "tab" in keys.presses or not keys.presses.isdisjoint(by_keys.MOVES):
        frames.is_by_keys = True
    elif keys.mouse_delta != (0, 0) or keys.pressed(LEFT):
        frames.is_by_keys = False
    if frames.is_by_keys:
        front = next(reversed(focuses_of(world, layout).values()), None)
    else:
        is_busy = keys.held(LEFT) or keys.capture_mouse
        front = None if is_busy else layout.element_at(layout.pointer(world), SOLID | HAS_TIP)
    tipped = (each.entity for each in (front.upwards() if front else ()) if Tooltip in each.parts)
    entity, (before, seconds) = next(tipped, 0), frames.rested
    frames.rested = entity, (seconds if entity == before else 0) + world.time.frame_dt


def is_typing(world: World) -> bool:
    """Whether a text field has this machine's keyboard."""
    if not world.storage.has(TextField) or (world.in_step and link_of(world.input) is not None):
        return False
    focuses = reachable_focuses(world, layout_of(world))
    return any(type(each.widget) is TextField and takes_mouse(world, each) for each in focuses)


def uses_key(world: World, key: str) -> bool:
    """Whether the HUD has a key that is held."""
    if not has_elements(world):
        return False
    grasp = world.cached(Frames).grasp
    if world.in_step:
        grasp = world.resource(Grasp) if world.has_resource(Grasp) else _AT_REST
    hand = Hand(world, grasp, ())
    if key in MOUSE:
        return bool(grasp.armed or hand.layout.element_at(hand.pointer))
    return any(by_keys.uses(hand, focus, key) for focus in hand.focuses())
