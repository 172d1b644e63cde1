"""The part of a world that knows which of the game's states it is in, and is about to be in."""

from collections.abc import Mapping
from typing import Any

from stepframe.engine.errors import AssetError, NotFoundError, StateError, suggest
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.snapshot import Capture, Document, Part
from stepframe.engine.world.blueprint import Stage
from stepframe.engine.world.schedule import Schedule

Stack = tuple[str, ...]


class States(Part):
    def __init__(self, stages: Mapping[str, Stage], schedule: Schedule) -> None:
        self.stages = stages
        self.stack: Stack = ()
        """The states that have been entered and not left. The last is the current one."""
        self.frozen = False
        self.modal_depth = self.hiding_depth = 0
        """From 1, of the highest state that is modal, and that hides those below it. 0 for none."""
        self.requests: list[tuple[int, str | None]] = []
        """Each is how many states to stay in, and which to enter on top of those."""
        self._schedule = schedule

    @property
    def current(self) -> str | None:
        return self.stack[-1] if self.stack else None

    def check_change(self, name: str | None, push: bool) -> None:
        """Raise if this state could not be set or pushed now, or for None if none can be popped."""
        stack = self.coming_stack()
        if name is None:
            if len(stack) < 2:
                raise StateError(
                    f"There is no state under {self.current!r} to go back to. Use set_state."
                )
            return
        self._check(name)
        if push and name in stack[:-1]:
            raise StateError(f"The state {name!r} is waiting under {stack[-1]!r}. Use pop_state.")

    def ask_to_set(self, name: str) -> None:
        self._check(name)
        self.requests[:] = [(0, name)]

    def ask_to_push(self, name: str) -> None:
        self._check(name)
        self.check_change(name, push=True)
        if name not in (stack := self.coming_stack()):
            self.requests.append((len(stack), name))

    def ask_to_pop(self, name: str | None) -> None:
        stack = self.coming_stack()
        if name is not None:
            self._check(name)
            if name not in stack[1:]:
                pushed = ", ".join(map(repr, stack[1:])) or "none"
                raise StateError(
                    f"The state {name!r} has not been pushed, so it cannot be popped. Those that "
                    f"have: {pushed}. Name one of them, or use set_state."
                )
        self.check_change(None, push=False)
        self.requests.append((len(stack) - 1 if name is None else stack.index(name), None))

    def capture(self, capture: Capture) -> Stack:
        return self.stack

    def restore(self, state: Stack) -> None:
        self.stack = state
        self.frozen = bool(state) and self.stages[state[-1]].frozen
        self.modal_depth = self.hiding_depth = 0
        for depth, name in enumerate(state, 1):
            if self.stages[name].modal:
                self.modal_depth = depth
            if self.stages[name].hides_below:
                self.hiding_depth = depth
        self._schedule.switch(self.current, self.frozen)

    @staticmethod
    def describe(state: Stack, encoder: Encoder) -> Document:
        return {"states": list(state)}

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        stack = tuple(map(decoder.renames.state, document["states"]))
        for name in stack:
            if name not in self.stages:
                raise AssetError(
                    f"it is in the state {name!r}, which this game lacks. Put that back, or give "
                    "its new name in Game(renamed=...)."
                )
        self.restore(stack)

    def _check(self, name: str) -> None:
        if not isinstance(name, str) or name not in self.stages:
            raise NotFoundError(f"The game has no state {name!r}. {suggest(name, self.stages)}")

    def coming_stack(self) -> Stack:
        stack = self.stack
        for keep, name in self.requests:
            stack = stack[:keep] if name is None else (*stack[:keep], name)
        return stack


def states_of(world: Any) -> States:
    """For the built-in features."""
    states: States = world._parts.states
    return states
