"""Fading the picture out, changing the state, and fading it in again."""

import math
from dataclasses import dataclass
from typing import ClassVar

from stepframe.components.checked import Checked
from stepframe.components.hud import fields
from stepframe.components.hud.fields import Check
from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.input.state import link_of
from stepframe.engine.maths.color import ColorLike, Rgba
from stepframe.engine.world.states import states_of
from stepframe.engine.world.world import World


@dataclass
class Fade(Checked):
    """A resource, while a fade lasts."""

    state: str | None
    push: bool
    color: Rgba
    steps: int
    """In each half."""
    counted: int = 0
    """The state changes when this reaches `steps`."""

    _checks: ClassVar[dict[str, Check]] = {
        "state": fields.optional(fields.instance_of(str)),
        "push": checks.flag,
        "color": fields.color,
        "steps": fields.at_least(1),
        "counted": fields.at_least(0),
    }


def fade_to(
    world: World,
    state: str | None,
    seconds: float = 0.6,
    color: ColorLike = "black",
    *,
    push: bool = False,
) -> None:
    """Fade the picture to a colour, set or `push` a state, and fade back, in `seconds` altogether.

    A `state` of None pops. Shared widgets take no input on the way out. A call during a fade goes
    on from how far that has got.
    """
    states = states_of(checks.instance(world, World, "world"))
    half = checks.number(seconds, "fade_to's seconds", 0, 3600) / 2 / world.time.dt
    tint, steps = fields.color(color, "fade_to's color"), max(math.ceil(half - 1e-6), 1)
    if checks.flag(push, "fade_to's push") and state is None:
        raise BadValueError("fade_to cannot push None. Name a state, or leave push out to pop.")
    states.check_change(state, push)
    if link_of(world.input) is not None and not world.in_step:
        raise StateError("In an online game only a step may fade, so that every machine does.")
    fade = Fade(state, push, tint, steps)
    if world.has_resource(Fade):
        earlier = world.resource(Fade)
        is_changing = world.in_step and earlier.counted == earlier.steps
        if is_changing and (earlier.state, earlier.push) == (state, push):
            return  # That change comes as this step ends, and must not come twice.
        fade.counted = min(round(_level(earlier, 1) * steps), steps - 1)
    world.set_resource(fade)


def advance_fade(world: World) -> None:
    fade = world.resource(Fade)
    fade.counted += 1
    if fade.counted > 2 * fade.steps:
        world.remove_resource(Fade)


def change_faded_state(world: World) -> None:
    """It comes after the game's systems, whose pushes and pops are meant for the old state."""
    fade = world.resource(Fade)
    if fade.counted != fade.steps:
        return
    stack = states_of(world).coming_stack()  # The game may have made the change meanwhile.
    if fade.state is None:
        if len(stack) > 1:
            world.pop_state()
    elif not fade.push:
        world.set_state(fade.state)
    elif fade.state not in stack:
        world.push_state(fade.state)


def is_fading_out(world: World) -> bool:
    return world.has_resource(Fade) and (fade := world.resource(Fade)).counted < fade.steps


def veil_of(world: World, alpha: float) -> Rgba:
    """The colour to draw over a frame while there is a `Fade`."""
    fade = world.resource(Fade)
    red, green, blue, opacity = fade.color
    # The state changes a step before the poses that are drawn catch up with it.
    clear = 0.0 if fade.counted == fade.steps else 1 - _level(fade, alpha)
    # Squared, since it is blended in linear light and should look even.
    return red, green, blue, opacity * (1 - clear * clear)


def _level(fade: Fade, alpha: float) -> float:
    """From 0 for clear to 1."""
    return max(1 - abs(fade.counted - 1 + alpha - fade.steps) / fade.steps, 0)
