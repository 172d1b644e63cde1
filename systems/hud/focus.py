"""Choosing buttons with keys and gamepads. Nothing happens until a game gives one the focus.

The shared buttons have one focus, and so do each player's own, and each local menu's. Steps move
it, in the components. Where they cannot, frames move it for this machine alone: in a local menu,
online, and while the clock is paused.
"""

from stepframe.components.hud import Button
from stepframe.engine.input.state import link_of, seats_of
from stepframe.engine.world.world import World
from stepframe.systems.hud.layout import Element, Group, button_at, layout_of
from stepframe.systems.hud.sharing import click

_WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_MOVES = {
    prefix + name: way for name, way in _WAYS.items() for prefix in ("", "pad_", "pad_left_stick_")
}
_CLICKS = frozenset({"enter", "numpad_enter", "pad_a"})
_KEYS = _CLICKS.union(_MOVES)


class _Frames:
    """What frames know of the focus. It is no part of the simulation."""

    def __init__(self, _: World) -> None:
        self.moved: dict[Group, tuple[object, int]] = {}
        """The `_occasion` on which each focus was moved, and the button that it has gone to."""
        self.stepped = False
        """Whether a step has had keys since the latest frame."""


def focuses_of(world: World, shown: list[Element]) -> list[Element]:
    """In each group, the topmost usable button that has the focus."""
    buttons = _usable(shown)
    focuses = {each.group: each for each in buttons if each.parts[Button].focused}
    if not world.in_step:
        for group, (occasion, entity) in world.cached(_Frames).moved.items():
            if (focus := focuses.get(group)) and occasion == _occasion(world, focus):
                focuses[group] = next((each for each in buttons if each.entity == entity), focus)
    return list(focuses.values())


def move_focus(world: World) -> None:
    if not _KEYS.isdisjoint(world.input.presses):
        world.cached(_Frames).stepped = True
    elif world.input.mouse_delta == (0, 0):
        return
    for before in _reachable(world):
        if before.menu is None and (after := _follow(world, before)) is not before:
            before.parts[Button].focused = False
            after.parts[Button].focused = True


def move_focus_in_frame(world: World, has_menus: bool) -> None:
    frames = world.cached(_Frames)
    # A step of this very frame may have had the keys, and then paused the clock.
    has_all = link_of(world.input) is not None or (world.time.paused and not frames.stepped)
    frames.stepped = False
    if not (has_all or has_menus) or not (world.input.presses or world.input.mouse_delta != (0, 0)):
        return
    for before in _reachable(world):
        if has_all or before.menu is not None:
            given = [
                each
                for each in _usable(layout_of(world).shown, before)
                if each.parts[Button].focused
            ]
            after = _follow(world, before)
            frames.moved[before.group] = _occasion(world, given[-1]), after.entity


def _occasion(world: World, given: Element) -> object:
    """A frame's move lasts until the game gives the focus elsewhere, or a step could move it."""
    is_for_frames = given.menu is not None or link_of(world.input) is not None
    return ("given", given.entity) if is_for_frames else ("paused", world.time.tick)


def _usable(shown: list[Element], beside: Element | None = None) -> list[Element]:
    buttons = [each for each in shown if Button in each.parts and each.parts[Button].enabled]
    return buttons if beside is None else [each for each in buttons if each.group == beside.group]


def _reachable(world: World) -> list[Element]:
    """The focuses that keys can move. An open local menu keeps keys from all else."""
    if not any(button.focused for _, button in world.query(Button)):
        return []
    shown = layout_of(world).shown
    focuses = focuses_of(world, shown)
    if any(each.menu is not None for each in shown):
        focuses = [each for each in focuses if each.menu is not None]
    return [each for each in focuses if _is_uncovered(shown, each)]


def _presses(world: World, owner: int | None) -> dict[str, int]:
    """The keys that went down for a focus, each with the player who pressed it."""
    keys = world.input
    pressed = _KEYS.intersection(keys.presses)
    if link_of(keys) is not None or not seats_of(keys).count:
        return dict.fromkeys(pressed, 0)
    players = [each for each in reversed(seats_of(keys).everyone) if owner in (None, each)]
    return {key: each for each in players for key in pressed if keys.player(each).pressed(key)}


def _follow(world: World, focus: Element) -> Element:
    """The focus after this step's or frame's input. Makes the click of a key."""
    shown, presses = layout_of(world).shown, _presses(world, focus.owner)
    buttons = _usable(shown, focus)
    if world.input.mouse_delta != (0, 0) and takes_mouse(world, focus):
        under = button_at(shown, world.input.mouse_position)
        focus = next((each for each in buttons if each.entity == under), focus)
    for key, way in _MOVES.items():
        if key in presses:
            focus = _neighbour(shown, focus, way)
    if players := [presses[key] for key in _CLICKS if key in presses]:
        click(world, focus, min(players))
    return focus


def takes_mouse(world: World, button: Element) -> bool:
    """Offline the mouse is player 0's. Online, the other players' buttons are not shown."""
    return not button.owner or link_of(world.input) is not None


def _is_uncovered(shown: list[Element], button: Element) -> bool:
    return button_at(shown, button.rect.center) == button.entity


def _neighbour(shown: list[Element], focus: Element, way: tuple[int, int]) -> Element:
    """The nearest uncovered button that way, preferring those in line, or else the focus."""
    costs = {}
    for each in _usable(shown, focus):
        x, y = (a - b for a, b in zip(each.rect.center, focus.rect.center, strict=True))
        along = x * way[0] + y * way[1]
        across = abs(x * way[1] - y * way[0])
        if along >= (focus.rect.width if way[0] else focus.rect.height) / 2:
            costs[each] = along + 2 * across
    # Whether a button is covered takes a look at every element, so ask it of as few as possible.
    nearest_first = sorted(costs, key=costs.__getitem__)
    return next((each for each in nearest_first if _is_uncovered(shown, each)), focus)
