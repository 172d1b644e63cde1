"""One turn of input for the widgets, in a step or in a frame."""

from itertools import takewhile

from stepframe.components.hud import TextField, Tooltip
from stepframe.engine.input.keys import MOUSE
from stepframe.engine.input.state import link_of, strokes_of
from stepframe.engine.kernels.boxes import HAS_TIP, SOLID
from stepframe.engine.world.world import World
from stepframe.systems.hud import keys as by_keys
from stepframe.systems.hud.focus import focuses_of, reachable_focuses, takes_mouse
from stepframe.systems.hud.hand import Hand
from stepframe.systems.hud.layout import layout_of
from stepframe.systems.hud.memory import AT_REST, Frames, Grasp
from stepframe.systems.hud.mouse import LEFT, use_mouse

_BOTH = frozenset({"mouse", "keys"})


def take_turn_in_step(world: World) -> None:
    has_grasp = world.has_resource(Grasp)
    hand = Hand(world, world.resource(Grasp) if has_grasp else Grasp(), _BOTH)
    frames = hand.frames
    spent, frames.spent = frames.spent, set()
    hand.take(*spent)
    _take_turn(hand, spent)
    if hand.grasp != AT_REST:
        world.set_resource(hand.grasp)
    elif has_grasp:
        world.remove_resource(Grasp)


def take_turn_in_frame(world: World, frames: Frames) -> None:
    shared = _BOTH
    if link_of(world.input) is None:
        # A step of this very frame may have had the input, and then paused the clock.
        shared = _BOTH - frames.stepped if world.time.paused else frozenset()
    _take_turn(Hand(world, frames.grasp, shared), set())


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


def wait_for_tooltip(world: World, frames: Frames) -> None:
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


def has_typist(world: World) -> bool:
    focuses = reachable_focuses(world, layout_of(world))
    return any(type(each.widget) is TextField and takes_mouse(world, each) for each in focuses)


def has_key(world: World, key: str) -> bool:
    grasp = world.cached(Frames).grasp
    if world.in_step:
        grasp = world.resource(Grasp) if world.has_resource(Grasp) else AT_REST
    hand = Hand(world, grasp, ())
    if key in MOUSE:
        return bool(grasp.armed or hand.layout.element_at(hand.pointer))
    return any(by_keys.uses(hand, focus, key) for focus in hand.focuses())
