"""`World`: entities, resources, events and time, and the loop that runs systems over them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NoReturn, SupportsIndex, TypeVar, cast

import numpy as np

from stepframe.engine import checks
from stepframe.engine.clock.clock import Clock
from stepframe.engine.errors import BadTypeError, NotFoundError, StateError
from stepframe.engine.input.keys import Actions
from stepframe.engine.input.state import Input
from stepframe.engine.poses.buffer import PoseBuffer
from stepframe.engine.storage.views import without_views
from stepframe.engine.world.events import EventLog
from stepframe.engine.world.native import Native
from stepframe.engine.world.queries import Queries
from stepframe.engine.world.schedule import SystemLike, Turn

T = TypeVar("T")
N = TypeVar("N", bound=Native)

_active: list["World"] = []


class World(Queries):
    """One running game. `Game.start` makes it. Worlds share nothing, and none is thread-safe."""

    time: Clock
    input: Input
    rng: np.random.Generator
    """The only source of chance that a repeatable game may use."""
    poses: PoseBuffer

    def __init__(
        self, *, seed: int = 0, hz: float = 60, max_steps: int = 8, actions: Actions | None = None
    ) -> None:
        super().__init__()
        self.rng = np.random.default_rng(checks.integer(seed, "seed", 0))
        self.time = Clock(hz, max_steps)
        self.input = Input(actions)
        self.poses = PoseBuffer(self)
        self._resources: dict[type, Any] = {}
        self._derived: dict[Callable[..., Any], Any] = {}
        self._natives: dict[type, Native] = {}
        self._timings: dict[str, float] | None = None
        """While it is a dict, each system adds the seconds that it takes, under its name."""
        self._fixed: list[Turn] = []
        self._frame: list[Turn] = []
        self._running: Turn | None = None
        self._events = EventLog()
        self._offered = (0, 0)
        """The range of events that the running system gets."""
        self._call_began = 0
        self._step_ends: deque[int] = deque([0], maxlen=max_steps + 1)
        """The event count at the end of each of the last steps."""

    @staticmethod
    def current() -> "World":
        """The world whose system is running, or that is activated. For an `esper.Processor`."""
        if not _active:
            raise StateError("No world is current. Call this in a system or in world.activate().")
        return _active[-1]

    @contextmanager
    def activate(self) -> Iterator[None]:
        """A context in which esper's own functions address this world, as they do in a system."""
        self._enter()
        try:
            yield
        finally:
            self._leave()

    def step(self, n: SupportsIndex = 1) -> None:
        """Run exactly `n` fixed steps, even when paused."""
        count = checks.integer(n, "The number of steps", 0)
        self._begin_call("step")
        try:
            self.time._stepped_by_hand |= count > 0
            for _ in range(count):
                self._step()
        finally:
            self._leave()

    def advance(self, seconds: float) -> int:
        """Run one frame: the steps that are due, then the frame systems. Returns the steps run."""
        time, steps = self.time, 0
        self._begin_call("advance")
        try:
            due = time._pass(seconds)
            self.input._route(to_steps=not time.paused)
            if not due:
                self._settle()
                self.poses._absorb()
            while steps < due and not time.paused:  # A step may pause the game.
                self._step()
                steps += 1
            self.input._begin_frame()
            for turn in self._frame:
                turn.cursor = max(turn.cursor, self._step_ends[0])
                self._run(turn, time.frame_dt)
        finally:
            self._leave()
        return steps

    def emit(self, event: object) -> None:
        """Send any object to every system that asks for its type."""
        _refuse_class(event, "An event")
        self._events.add(without_views(event))

    def events(self, kind: type[T]) -> list[T]:
        """The events of this type, or of a subclass, in the order emitted.

        A system gets those emitted between the starts of its previous turn and this one. Outside
        a system they are those emitted since the latest `step` or `advance` began.
        """
        checks.instance(kind, type, "The kind of event")
        span = self._offered if self._running else (self._call_began, self._events.count)
        return self._events.between(kind, *span)

    def set_resource(self, value: object) -> None:
        """Keep one value of its type for the whole world, in place of any earlier one."""
        _refuse_class(value, "A resource")
        self._resources[type(value)] = without_views(value)

    def resource(self, kind: type[T]) -> T:
        """The resource of exactly this type."""
        if checks.instance(kind, type, "The kind of resource") not in self._resources:
            name = kind.__name__
            raise NotFoundError(f"There is no {name}. Call world.set_resource({name}(...)) first.")
        value: T = self._resources[kind]
        return value

    def __reduce__(self) -> NoReturn:
        raise BadTypeError("a World cannot be copied or pickled")

    def _cached(self, make: Callable[["World"], T]) -> T:
        """The one `make(world)` of this world: data derived from it, which must not refer to it."""
        if make not in self._derived:
            self._derived[make] = make(self)
        value: T = self._derived[make]
        return value

    def _native(self, kind: type[N]) -> N:
        """This world's one `kind()`, whose state is part of the simulation's."""
        if kind not in self._natives:
            self._natives[kind] = kind()
        return cast(N, self._natives[kind])

    def _install(
        self, once: Sequence[SystemLike], fixed: Sequence[SystemLike], frame: Sequence[SystemLike]
    ) -> None:
        """Take on the systems of each step and each frame, and run those that start the game."""
        copies: dict[int, Any] = {}  # Processors that share an object go on sharing its copy.
        first, self._fixed, self._frame = (
            [Turn(system, copies) for system in systems] for systems in (once, fixed, frame)
        )
        for turn in self._fixed + self._frame:
            if turn.is_processor:
                self._esper.processors[type(turn.system)] = turn.system
        with self.activate():
            for turn in first:
                self._run(turn, 0.0)

    def _enter(self) -> None:
        self._esper.enter()
        _active.append(self)

    def _leave(self) -> None:
        _active.pop()
        self._esper.leave()

    def _begin_call(self, name: str) -> None:
        if self._running:
            raise StateError(
                f"The system {self._running.name} called world.{name}, but the world is running "
                "it. To change how time passes, set world.time.scale or world.time.paused."
            )
        events = self._events
        self._call_began = events.count
        if events.by_type:
            waiting = [turn.cursor for turn in self._fixed]
            waiting += (max(turn.cursor, self._step_ends[0]) for turn in self._frame)
            events.forget_before(min(waiting, default=events.count))
        self._enter()

    def _settle(self) -> None:
        """Between systems: views have lapsed, so rows may move."""
        self._sync()
        self._store.tidy()

    def _step(self) -> None:
        self._settle()
        self.poses._absorb()
        self.input._begin_step()
        self.time._tick += 1
        self._in_step = True
        try:
            dt = self.time.dt
            for turn in self._fixed:
                self._run(turn, dt)
        finally:
            self._in_step = False
        self._step_ends.append(self._events.count)
        self.poses._capture(expiry=self._store.stamp())

    def _run(self, turn: Turn, dt: float) -> None:
        self._offered = turn.cursor, self._events.count
        turn.cursor, self._running = self._events.count, turn
        timings = self._timings
        began = 0.0 if timings is None else perf_counter()
        try:
            if turn.is_processor:
                turn.system.process(dt)
            else:
                turn.system(self)
            self._settle()
        except Exception as error:
            error.add_note(f"Raised in the system {turn.name}, at tick {self.time.tick}.")
            raise
        finally:
            self._running = None
        if timings is not None:
            timings[turn.name] = timings.get(turn.name, 0.0) + perf_counter() - began


def _refuse_class(value: object, what: str) -> None:
    if isinstance(value, type):
        raise BadTypeError(f"{what} is an instance, not a class. Write {value.__name__}().")
