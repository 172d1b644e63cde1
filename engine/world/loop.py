"""Running a world's systems: its steps, its frames, and its changes of state."""

import gc
from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import Any, SupportsIndex

from stepframe.engine import checks
from stepframe.engine.errors import StateError
from stepframe.engine.world.blueprint import Slot, WatcherLike
from stepframe.engine.world.parts import Parts
from stepframe.engine.world.pose_buffer import PoseBuffer
from stepframe.engine.world.schedule import Turn

_MOST_CHANGES = 100

active_worlds: list[Any] = []
"""The last is `World.current()`. esper's functions take no world, so this has to be global."""


class Loop:
    """It is handed the world at each call, so as not to keep that alive."""

    def __init__(self, parts: Parts, poses: PoseBuffer) -> None:
        self.watchers: tuple[WatcherLike, ...] = ()
        self.deferred: list[Callable[[], object]] = []
        """For the end of the running step or frame system."""
        self.timings: dict[str, float] | None = None
        """While it is a dict, each system adds the seconds that it takes, under its name."""
        self.driver: Any = None
        """Online, the session, which runs the steps in place of the clock."""
        self.on_hold: list[Callable[[], object]] = []
        """Online, what the running step does outside the world, for when it is confirmed."""
        self._parts, self._poses = parts, poses
        self._phase, self._clock, self._input = parts.phase, parts.clock, parts.input
        self._entities, self._events, self._states = parts.entities, parts.events, parts.states
        self._store, self._changes = parts.entities.store, parts.entities.changes
        self._component_types = parts.esper.index
        self._resource_types = parts.resources.by_type

    def enter(self, world: Any) -> None:
        """Have esper's functions address this world, until `leave`."""
        self._parts.esper.enter()
        active_worlds.append(world)

    def leave(self) -> None:
        active_worlds.pop()
        self._parts.esper.leave()

    def step(self, world: Any, n: SupportsIndex) -> None:
        count = n if type(n) is int and n >= 0 else checks.integer(n, "The number of steps", 0)
        if self.driver is not None:
            raise StateError("An online world is stepped by its match. Call world.advance.")
        self._begin_call(world, "step")
        try:
            for watcher in self.watchers:
                watcher.before_manual_steps(world, count)
            self._clock._stepped_by_hand |= count > 0
            for _ in range(count):
                self._step(world)
        except BaseException:
            self._abandon()
            raise
        finally:
            self.leave()

    def advance(self, world: Any, seconds: float) -> int:
        clock, steps = self._clock, 0
        steps_due = clock._steps_due(seconds)  # A bad time is refused before anything changes.
        if self.driver is not None:
            return self._advance_online(world, seconds)
        self._begin_call(world, "advance")
        try:
            due = clock._pass(seconds, steps_due)
            for watcher in self.watchers:
                watcher.before_frame(world, clock.frame_dt)
            self._input._route(to_steps=not clock.paused)
            if not due:
                self._entities.settle()
                self._poses._absorb()
            while steps < due and not clock.paused:  # A step may pause the game.
                self._step(world)
                steps += 1
            self._frame(world)
        except BaseException:
            self._abandon()
            raise
        finally:
            self.leave()
        return steps

    def _advance_online(self, world: Any, seconds: float) -> int:
        self._begin_call(world, "advance")
        try:
            for watcher in self.watchers:
                watcher.before_frame(world, float(seconds))
            self._input._route(to_steps=True)
            self._entities.settle()
            self._poses._absorb()
            steps, fraction = self.driver._run_steps(float(seconds))
            self._clock._set_frame(seconds, fraction)
            self._frame(world)
        except BaseException:
            self._abandon()
            raise
        finally:
            self.leave()
        return int(steps)

    def run_step(self, world: Any, *, is_watched: bool) -> None:
        """For a match. Watchers hear of each tick once, however often it is run."""
        watchers = self.watchers
        if not is_watched:
            self.watchers = ()
        try:
            self._step(world)
        finally:
            if not is_watched:
                self.watchers = watchers

    def run_outside_steps(self, world: Any, slots: Iterable[Slot] = ()) -> None:
        """Run these once, then any change of state, then whatever those put off until their end."""
        self.enter(world)
        try:
            if self._states.requests and self._clock._is_shared:
                raise StateError(
                    "In an online game only a step may change the state, so that every machine "
                    "does. Bind an action to it, or use sf.LocalMenu for a menu of one's own."
                )
            self._phase.is_midway = True
            for slot in slots:
                self.run_once(world, slot)
            self._change_state(world)
            self._phase.is_midway = False
            self._do_deferred()
        except BaseException:
            self._drop_requests()
            raise
        finally:
            self.leave()

    def run_once(self, world: Any, slot: Slot | None) -> None:
        """A system that is in no step or frame, such as `setup`. It gets no events."""
        if slot is not None:
            turn = Turn(slot)
            turn.is_on, turn.cursor = True, self._events.count
            self._run(world, (turn,), 0.0)

    def _begin_call(self, world: Any, name: str) -> None:
        if self._phase.system:
            raise StateError(
                f"The system {self._phase.system} called world.{name}, but the world is running "
                "it. To change how time passes, set world.time.scale or world.time.paused."
            )
        if self._store.unfinished:
            self._store.check_whole()
        self._events.begin_call()
        self.enter(world)

    def _step(self, world: Any) -> None:
        # What a step spawns and despawns cancels out in the cycle collector's count. A collection
        # in between would count the new as survivors, and soon walk the whole game: a hitch.
        collecting = gc.isenabled()
        gc.disable()
        try:
            self._step_once(world)
        finally:
            if collecting:
                gc.enable()

    def _step_once(self, world: Any) -> None:
        if self._changes or self._store.untidy:
            self._entities.settle()
        self._poses._absorb()
        self._clock._tick += 1
        self._phase.in_step = True
        self._input._begin_step()  # It emits the events of joining, which belong to this step.
        self._run(world, self._parts.schedule.step, self._clock.dt)
        if self._states.requests:
            self._change_state(world)
        self._phase.in_step = False
        self._events.step_ends.append(self._events.count)
        self._poses._capture(self._store.stamp())
        if self.deferred:
            self._do_deferred()
        for watcher in self.watchers:
            watcher.after_step(world)

    def _frame(self, world: Any) -> None:
        self._input._begin_frame()
        for turn in self._parts.schedule.frame:
            self._events.before_frame_system(turn)
            self._run(world, (turn,), self._clock._frame_dt)
            if self._states.requests:
                self.run_outside_steps(world)
            if self.deferred:
                self._do_deferred()

    def _run(self, world: Any, turns: Sequence[Turn], dt: float) -> None:
        events, components, resources = self._events, self._component_types, self._resource_types
        for turn in turns:
            first = turn.cursor
            turn.cursor = events.count
            if not turn.is_on:
                continue
            for kind in turn.uses:
                if kind in components or kind in resources:
                    break
            else:
                if turn.uses:  # It would find nothing to work on.
                    continue
            events.offered = first, turn.cursor
            self._call(world, turn, dt)

    def _call(self, world: Any, turn: Turn, dt: float) -> None:
        phase, entities, timings = self._phase, self._entities, self.timings
        phase.system = turn.name
        phase.owner = len(self._states.stack) if turn.state else 0
        began = 0.0 if timings is None else perf_counter()
        try:
            if turn.takes_dt:
                turn.system.process(dt)
            elif turn.processor:
                turn.system.process()
            else:
                turn.system(world)
            if entities.changes or entities.store.untidy:
                entities.settle()
        except Exception as error:
            error.add_note(f"Raised in the system {turn.name}, at tick {self._clock.tick}.")
            raise
        finally:
            phase.system, phase.owner = None, 0
        if timings is not None:
            timings[turn.name] = timings.get(turn.name, 0.0) + perf_counter() - began

    def _change_state(self, world: Any) -> None:
        """Leave and enter states as was asked. Their `enter` and `exit` may ask for more."""
        states = self._states
        for _ in range(_MOST_CHANGES):
            if not states.requests:
                break
            keep, name = states.requests.pop(0)
            while len(states.stack) > keep:
                self.run_once(world, states.stages[states.stack[-1]].exit)
                self._entities.sync()
                self._entities.destroy_owned(len(states.stack))
                states.restore(states.stack[:-1])
            if name is not None:
                states.restore((*states.stack, name))
                self.run_once(world, states.stages[name].enter)
        else:
            raise StateError(
                "The states go on switching to each other as they are entered. Stop one."
            )
        self._entities.settle()
        for slot in self._parts.blueprint.after_setup:
            self.run_once(world, slot)

    def _do_deferred(self) -> None:
        while self.deferred:
            self.deferred.pop(0)()

    def _abandon(self) -> None:
        """Ctrl-C can land anywhere, even in a `finally` that would have reset the phase."""
        self._phase.reset()
        self._drop_requests()

    def _drop_requests(self) -> None:
        """After an error. The end that they waited for never came, and a later one is not it."""
        self._phase.is_midway = False
        self._states.requests.clear()
        self.deferred.clear()
