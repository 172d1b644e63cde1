"""Turning rigs by the mouse and actions, and the part of a turn that only a frame shows.

Yaw and pitch are simulation state. The mouse's part in them is never interpolated: a frame adds
the mouse movement that no step has taken yet, so the view follows the mouse with no delay.
"""

import math
import weakref
from collections.abc import Iterator
from operator import sub

from stepframe.components.rigs import FirstPerson, Look, Orbit
from stepframe.engine.errors import BadValueError
from stepframe.engine.input.bindings import STILL
from stepframe.engine.input.keys import MouseAim, MouseLook
from stepframe.engine.input.levels import Pair
from stepframe.engine.input.state import defaults_of, link_of, seats_of, setting_of
from stepframe.engine.kernels import layout
from stepframe.engine.world.pose_buffer import glides_of
from stepframe.engine.world.states import states_of
from stepframe.engine.world.world import World
from stepframe.systems.rigs.easing import begin_easing, finish_easing
from stepframe.systems.rigs.owners import owner_of, player_with_mouse

Turn = tuple[float, float, float]
"""Yaw, pitch and distance."""

_PITCH_SHARE = 0.5
"""Of a rig's `turn_speed`."""


def turn_rigs(world: World) -> None:
    """It runs before the game's systems, so that they steer by the new yaw."""
    for entity, rig in looks(world):
        mouse = _stepped_mouse(world, entity, rig)
        yaw, rig.pitch = _turned(world, rig, rig.yaw, rig.pitch, mouse)
        rig.yaw = math.remainder(yaw, math.tau)
        rig._began = rig._pose()
        rig._change = ()
        if rig.action is not None:  # After `_began`, so that frames interpolate this turn.
            _turn_by_action(world, entity, rig, rig.action)
        if isinstance(rig, Orbit):
            begin_easing(world, rig)


def settle_rigs(world: World) -> None:
    """Note how the game's systems changed each rig, so that frames can interpolate the change."""
    storage = world.storage
    for entity, rig in looks(world):
        rig.pitch = _limited(rig, rig.pitch)
        has_earlier_pose = storage.history.flags[storage.row(entity)] & layout.KNOWN
        now = rig._pose()
        # A camera that is new or snapped has nothing to interpolate from.
        rig._change = _between(now, rig._began if rig._began and has_earlier_pose else now)
        rig._began = ()
        if isinstance(rig, Orbit):
            finish_easing(world, entity, rig)


def shown_turn(world: World, entity: int, rig: Look, alpha: float) -> Turn:
    """How a rig stands in a frame."""
    yaw, pitch, distance = rig._pose()
    if rig._change:
        yaw -= (1 - alpha) * rig._change[0]
        pitch -= (1 - alpha) * rig._change[1]
        distance -= (1 - alpha) * rig._change[2]
    if world.in_step:
        return yaw, _limited(rig, pitch), distance
    if seats_of(world.input).count:
        errors = world.cached(_Glides).of(entity, alpha)
        yaw, pitch, distance = yaw + errors[0], pitch + errors[1], distance + errors[2]
    return *_turned(world, rig, yaw, pitch, _mouse_ahead(world, entity, rig)), distance


def looks(world: World) -> Iterator[tuple[int, Look]]:
    for kind in (Orbit, FirstPerson):
        if world.storage.has(kind):
            yield from world.query(kind)


def has_this_mouse(world: World, entity: int) -> bool:
    """Whether this machine's mouse is the one for a rig. One that is nobody's is player 0's."""
    return (owner_of(world, entity) or 0) == player_with_mouse(world)


def can_turn(world: World) -> bool:
    """While play is frozen or a dialog is open, the mouse and the sticks are for its widgets."""
    return not (world.frozen or states_of(world).modal_depth)


def stick_scale(world: World) -> Pair:
    """What this machine's settings multiply a stick by, when it turns a rig."""
    scale = float(setting_of(world.input, "sensitivity"))
    return scale, -scale if setting_of(world.input, "invert_y") else scale


def is_dragged(world: World, rig: Look) -> bool:
    if rig.drag is None:
        return True
    return world.input.held(rig.drag) and not seats_of(world.input).senses.drags_widget()


def _stepped_mouse(world: World, entity: int, rig: Look) -> Pair:
    link = link_of(world.input)
    if link is None:
        is_turned = is_dragged(world, rig) and has_this_mouse(world, entity)
        return world.input.mouse_delta if is_turned else STILL
    intent = link.stepped.get(owner_of(world, entity) or 0)
    return intent.motion if intent is not None and intent.turns_rigs else STILL


def _turn_by_action(world: World, entity: int, rig: Look, action: str) -> None:
    bindings = defaults_of(world.input).get(action, ())
    if all(isinstance(each, str) for each in bindings) or any(
        isinstance(each, (MouseLook, MouseAim)) for each in bindings
    ):
        raise BadValueError(
            f"The {type(rig).__name__} of {world.describe(entity)} has the action {action!r}, "
            "so Game's actions must bind that to sf.RIGHT_STICK or another sf.Axis2. Leave the "
            "mouse out of it, since that turns a rig by itself."
        )
    player, link = owner_of(world, entity) or 0, link_of(world.input)
    if not can_turn(world) or player not in world.players:
        return
    right, up = world.input.player(player).axis2(action)
    across, upward = stick_scale(world) if link is None else link.stepped[player].stick_scale
    turn = rig.turn_speed * world.time.dt
    rig.yaw -= right * across * turn
    rise = up * upward * turn * _PITCH_SHARE
    rig.pitch = _limited(rig, rig.pitch + (-rise if rig.invert_y else rise))


def _mouse_ahead(world: World, entity: int, rig: Look) -> Pair:
    if not has_this_mouse(world, entity):
        return STILL
    link = link_of(world.input)
    if link is None:
        return world.input.pending_mouse_delta if is_dragged(world, rig) else STILL
    if is_dragged(world, rig) and not seats_of(world.input).senses.is_in_menu():
        return world.input.pending_mouse_delta
    return link.turn_after(world.time.tick)


def _limited(rig: Look, pitch: float) -> float:
    return min(max(pitch, rig.min_pitch), rig.max_pitch)


def _turned(world: World, rig: Look, yaw: float, pitch: float, mouse: Pair) -> Pair:
    rate = rig.sensitivity if can_turn(world) else 0.0
    rise = mouse[1] if rig.invert_y else -mouse[1]
    return yaw - mouse[0] * rate, _limited(rig, pitch + rise * rate)


def _between(turn: tuple[float, ...], earlier: tuple[float, ...]) -> Turn:
    """Their difference, the short way round."""
    yaw, pitch, distance = map(sub, turn, earlier)
    return math.remainder(yaw, math.tau), pitch, distance


class _Glides:
    """After a rollback, a rig is shown turned as it was, and that error fades as poses' do."""

    def __init__(self, world: World) -> None:
        self._world = weakref.proxy(world)
        self._glides = weakref.proxy(glides_of(world.poses))
        self._before: dict[int, Turn] = {}
        self._errors: dict[int, Turn] = {}
        self._glides.followers.append(self)

    def of(self, entity: int, alpha: float) -> Turn:
        yaw, pitch, distance = self._errors.get(entity, (0.0, 0.0, 0.0))
        left = self._glides.left(alpha)
        return yaw * left, pitch * left, distance * left

    def before_correction(self) -> None:
        self._before = {entity: rig._pose() for entity, rig in looks(self._world)}

    def after_correction(self, left: float) -> None:
        earlier, self._errors = self._errors, {}
        for entity, rig in looks(self._world):
            if entity in self._before:
                old = earlier.get(entity, (0.0, 0.0, 0.0))
                shown = [a + b * left for a, b in zip(self._before[entity], old, strict=True)]
                self._errors[entity] = _between(tuple(shown), rig._pose())
