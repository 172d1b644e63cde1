"""`Watcher`: something that is told how time passes in a world, and what input it gets."""

from typing import Any

from stepframe.engine.world.world import World


class Watcher:
    """Override what you need, and give an instance to `world.watch`. The recorder is one.

    It is not simulation state, and it must not change the world.
    """

    def before_frame(self, world: World, seconds: float) -> None:
        """`world.advance(seconds)` is about to run its steps."""

    def before_manual_steps(self, world: World, count: int) -> None:
        """`world.step(count)` was called directly. The steps of a frame do not call this."""

    def after_step(self, world: World) -> None:
        """A step has ended, and any save, restore or change of state that it asked for is done."""

    def on_input(self, world: World, event: tuple[Any, ...]) -> None:
        """Input has come from outside the systems, in the form that a recording has."""
