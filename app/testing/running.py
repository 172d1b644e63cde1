"""Ways to run a world in a test."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager

from stepframe.engine import checks
from stepframe.engine.assets.paths import PathLike, locate
from stepframe.engine.errors import BadTypeError, StateError, describe
from stepframe.engine.features.systems import System, check_system, slot_for
from stepframe.engine.replay.player import Player, Recording
from stepframe.engine.replay.recorder import Recorder
from stepframe.engine.snapshot.archive import as_path
from stepframe.engine.world.schedule import Turn
from stepframe.engine.world.world import World
from stepframe.game import Game


def run_system(world: World, system: System, steps: int = 1) -> None:
    """Run steps in which this is the only system: no animation, physics or other system runs.

    It gets the input that was fed, and the events of the latest step and since.
    """
    schedule = checks.instance(world, World, "run_system's first argument")._parts.schedule
    check_system(system, "run_system")
    turn, usual = Turn(slot_for(system)), schedule.step
    turn.cursor = world._parts.events.call_began
    schedule.step = [turn]
    try:
        world.step(steps)
    finally:
        schedule.step = usual


def step_until(world: World, condition: Callable[[World], object], *, limit: int = 3600) -> int:
    """Step until `condition(world)` is true, and return the steps run. Fails after `limit`."""
    __tracebackhide__ = True
    checks.instance(world, World, "step_until's first argument")
    if not callable(condition):
        raise BadTypeError(f"The condition is {describe(condition)}. Write lambda world: ...")
    for steps in range(checks.integer(limit, "limit", 0) + 1):
        if steps:
            world.step()
        if condition(world):
            return steps
    raise AssertionError(
        f"The condition was still false after {limit} steps, at tick {world.time.tick}."
    )


def record(world: World, path: PathLike) -> AbstractContextManager[object]:
    """A context in which a fresh world's time and input go to a file, as with `--record`."""
    checks.instance(world, World, "world")
    # The recorder itself writes any settings and keys that have changed.
    now = world.input._capture()._replace(preferences=world._first_input.preferences)
    if not world.time.tick and now != world._first_input:
        raise StateError("This world has had input that a replay would lack. Record first.")
    return Recorder(world, as_path(path, "a recording"))


def replay(game: Game, path: PathLike, *, check: bool = True) -> World:
    """Play a recording, and return the world at its end. Fails at the first step that differs.

    One from another platform or version warns there instead, and plays on. A fix changes what
    happens, so its test passes `check=False` and asserts the right outcome.
    """
    __tracebackhide__ = True
    recording = Recording(locate(path))
    if not checks.flag(check, "check"):
        recording.forget_checksums()
    with checks.instance(game, Game, "game")._preparing(recording.prepare):
        world = game.start(recording.seed, hz=recording.hz)
    deque(Player(recording, world).frames(), 0)
    return world
