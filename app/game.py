"""`Game`: a description of a game, with no state of its own."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import esper

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, describe
from stepframe.engine.input.keys import Actions, parse_actions
from stepframe.engine.world.schedule import check_system, check_systems
from stepframe.engine.world.world import World
from stepframe.parts import hud, media, physics, rendering
from stepframe.systems.animation import animate, pose_animators

if TYPE_CHECKING:
    from moderngl_window.context.base import WindowConfig

System = Callable[[World], object] | esper.Processor
"""A function of the world, or a processor, whose `process` gets `dt`, or `frame_dt` in `frame`."""


def _built_in(stage: str) -> list[System]:
    parts = physics, rendering, hud, media
    return [system for part in parts for system in part.SYSTEMS.get(stage, ())]


class Game:
    """`setup` runs once. Then each step runs `fixed`, animation and `late`, and each frame `frame`.

    `actions` maps a name to keys: `{"jump": ["space", "pad_a"], "move": sf.WASD}`. `hz` is the
    steps in a second, and `max_steps` the most in one frame. `types` lists the game's own
    component and resource classes.
    """

    def __init__(
        self,
        setup: Callable[[World], object] | None = None,
        *,
        fixed: Iterable[System] = (),
        late: Iterable[System] = (),
        frame: Iterable[System] = (),
        actions: Actions | None = None,
        types: Iterable[type] = (),
        hz: float = 60,
        max_steps: int = 8,
        title: str = "Stepframe",
    ) -> None:
        if setup is not None:
            check_system(setup, "Game's setup")
        if not isinstance(types, Iterable):
            raise BadTypeError(f"Game's types must be a list of classes, not {describe(types)}.")
        self.setup = setup
        self.fixed = check_systems(fixed, "Game's fixed")
        self.late = check_systems(late, "Game's late")
        self.frame = check_systems(frame, "Game's frame")
        self.actions = parse_actions(actions)
        self.types = tuple(checks.instance(each, type, "Each of Game's types") for each in types)
        self.hz = checks.number(hz, "hz", 0, above=True)
        self.max_steps = checks.integer(max_steps, "max_steps", 1)
        self.title = checks.instance(title, str, "title")

    def start(self, seed: int = 0, *, hz: float | None = None) -> World:
        """A new world, after `setup`. Needs no window, GL or sound. `hz` overrides the game's."""
        rate = self.hz if hz is None else hz
        world = World(seed=seed, hz=rate, max_steps=self.max_steps, actions=self.actions)
        once = [pose_animators] if self.setup is None else [self.setup, pose_animators]
        step = [*self.fixed, animate, *_built_in("before_late"), *self.late]
        world._install(
            [*once, *_built_in("after_setup")],
            [*_built_in("before_fixed"), *step, *_built_in("after_late")],
            [*_built_in("before_frame"), *self.frame, *_built_in("after_frame")],
        )
        return world

    def run(self, args: Sequence[str] | None = None) -> None:
        """Run in a window until it closes. `args` are flags, by default the command line's.

        An error of Stepframe's that no system raised is printed as one line, and exits with 1.
        """
        from stepframe.host.launch import run  # Importing stepframe loads no window library.

        run(self, args)

    def window_config(self) -> "type[WindowConfig]":
        """A class for moderngl-window to run. An instance has `world` and `renderer`."""
        from stepframe.host.window import config_for

        return config_for(self)
