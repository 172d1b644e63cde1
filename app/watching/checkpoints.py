"""`Checkpoints`: the way back to the last good step, after a system has failed halfway.

A snapshot at every step would cost a large game most of its frame. So one is taken now and then,
the time and input since are noted, and the good steps are run again from there.
"""

from time import perf_counter
from typing import Any

from stepframe.engine.errors import Error
from stepframe.engine.features.watcher import Watcher
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.world.world import World

_SHARE = 0.02
"""Of the time, the most that snapshots take."""
_LONGEST_GAP = 2.0
"""Seconds. It is also about the longest that running the steps again can take."""


class Checkpoints(Watcher):
    def __init__(self) -> None:
        self._snapshot: Snapshot | None = None
        self._due = 0.0
        self._calls: list[tuple[str, Any]] = []
        """Since the snapshot: each input, frame and call of `step`, with its argument."""
        self._steps = 0
        """Those that have ended in the latest frame or call of `step`."""
        self._has_warned = False

    def keep(self, world: World, *, now: bool = False) -> str | None:
        """Before a frame. `now` is for when the world has been changed from outside.

        The first time that no snapshot can be taken, it returns the reason.
        """
        began = perf_counter()
        if began < self._due and not now:
            return None
        self._calls.clear()
        try:
            self._snapshot = world.snapshot()
        except Error as error:
            self._snapshot, self._due = None, began + _LONGEST_GAP
            has_warned, self._has_warned = self._has_warned, True
            said = f"After a mistake, the game cannot go back to its last good step. {error}"
            return None if has_warned else said
        self._due = began + min((perf_counter() - began) / _SHARE, _LONGEST_GAP)
        return None

    def drop(self) -> None:
        """For each frame in which there is to be no way back."""
        self._snapshot, self._due = None, 0.0
        self._calls.clear()

    def before_frame(self, world: World, seconds: float) -> None:
        self._calls.append(("frame", seconds))
        self._steps = 0

    def before_manual_steps(self, world: World, count: int) -> None:
        self._calls.append(("steps", count))
        self._steps = 0

    def after_step(self, world: World) -> None:
        self._steps += 1

    def on_input(self, world: World, event: tuple[Any, ...]) -> None:
        self._calls.append(("input", event))

    @property
    def mark(self) -> int:
        """Where the next call will be noted."""
        return len(self._calls)

    def go_back(self, world: World, mark: int) -> None:
        """To the last step that ended, if a frame or a step has begun since the `mark`."""
        failed = [at for at in range(mark, self.mark) if self._calls[at][0] != "input"]
        if self._snapshot is None or not failed:
            return
        watchers = world._loop.watchers
        world._use_watchers(())  # They have been told of these steps.
        try:
            world.restore(self._snapshot)
            self._run_again(world, self._calls[: failed[-1]])
        except Exception:  # The game depends on something outside its world.
            world.restore(self._snapshot)
        finally:
            world._use_watchers(watchers)

    def _run_again(self, world: World, calls: list[tuple[str, Any]]) -> None:
        for kind, argument in calls:
            if kind == "input":
                world.input._feed(argument)
            elif kind == "frame":
                world.advance(argument)
            else:
                world.step(argument)
        # The step that failed is to get its key presses again, once it has been mended.
        world.input._route(to_steps=not world.time.paused)
        world.step(self._steps)
