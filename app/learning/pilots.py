"""A trained policy as a player of a running game."""

from collections.abc import Callable, Iterable
from typing import Any

from stepframe.engine import checks
from stepframe.engine.features.feature import Feature, Scheduled
from stepframe.engine.features.systems import check_function
from stepframe.engine.world.world import World
from stepframe.learning.actions import Controls
from stepframe.learning.observations import check_space, fitted, space_of


def pilot(
    policy: Callable[[Any], Any],
    observe: Callable[[World], Any],
    *,
    actions: Iterable[str] | None = None,
    repeat: int = 4,
    player: int = 0,
    observation_space: Any = None,
    flat_actions: bool = False,
) -> Feature:
    """A feature in which `policy(observation)` gives a player's action every `repeat` steps.

    Give it the arguments of the `Env` that the policy learned in. It then sees and acts at the same
    ticks. Other players keep their devices.
    """
    check_function(policy, "policy", "an observation")
    check_function(observe, "observe", "the world")
    checks.integer(repeat, "repeat", 1)
    checks.integer(player, "player", 0)
    if observation_space is not None:
        check_space(observation_space, "observation_space")
    is_listed = checks.is_iterable(actions) and not isinstance(actions, str)
    names: Any = list(actions or ()) if is_listed else actions

    def controls_of(world: World) -> Controls:
        controls = Controls(world.input._bindings.actions, names, flat_actions)
        controls.check_player(player)
        return controls

    def steer(world: World) -> None:
        # What is fed at the end of a step reaches the next. Players join in the first.
        first_tick = 1 if world.input._seats.count else 0
        if world.time.tick >= first_tick and (world.time.tick - first_tick) % repeat == 0:
            controls, seen = world.cached(controls_of), observe(world)
            space = space_of(seen) if observation_space is None else observation_space
            controls.feed(world, player, controls.parse(policy(fitted(seen, space))))

    def steer_unless_leaving(world: World) -> None:
        """An `Env` observes after a step's change of state, which comes after every system."""
        if not world._parts.states.requests:
            steer(world)

    def steer_in_new_state(world: World) -> None:
        if world.in_step or not world.time.tick:
            steer(world)

    last = Scheduled(steer_unless_leaving, after=["late", "rigs", "particles"])
    return Feature(f"pilot {player}", after_setup=steer_in_new_state, late=[last])
