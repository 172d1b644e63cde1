"""A game's actions as a Gymnasium space, and a member of that space as input to a world."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, BadValueError, NotFoundError, describe, suggest
from stepframe.engine.input.keys import GAMEPAD, KEYS, PAD_BUTTONS, Binding
from stepframe.engine.world.world import World

_ANALOGUE = frozenset(GAMEPAD) - frozenset(PAD_BUTTONS)


class _Control(NamedTuple):
    name: str
    kind: str
    """One of "direction", "amount", "button" and "key". A key is a button that is no action."""
    start: int
    """Of its numbers, among those of all the controls."""

    @property
    def width(self) -> int:
        return 2 if self.kind == "direction" else 1

    def space(self) -> spaces.Space[Any]:
        if self.kind in ("button", "key"):
            return spaces.Discrete(2)
        return spaces.Box(0 if self.kind == "amount" else -1, 1, (self.width,), np.float32)


class Controls:
    """The actions that an agent has. An action is first parsed into a flat list of numbers, so a
    bad one feeds nothing.
    """

    def __init__(
        self, bound: Mapping[str, Sequence[Binding]], names: Iterable[str] | None, flat: bool
    ) -> None:
        self._is_flat = checks.flag(flat, "flat_actions")
        self._controls: list[_Control] = []
        self.width = 0
        for name in _names(bound, names):
            self._controls.append(control := _Control(name, _kind(bound, name), self.width))
            self.width += control.width

    def check_player(self, player: int) -> None:
        keys = [each.name for each in self._controls if each.kind == "key"]
        if keys and player:
            raise BadValueError(
                f"{keys[0]!r} is a key, and player {player} has no keyboard. Bind an action to it "
                "in Game(actions=...), and name that."
            )

    def space(self) -> spaces.Space[Any]:
        """A new one, since each has its own random numbers."""
        if self._is_flat:
            return spaces.Box(-1, 1, (self.width,), np.float32)
        if len(self._controls) == 1:
            return self._controls[0].space()
        return spaces.Dict([(each.name, each.space()) for each in self._controls])

    def parse(self, action: Any) -> list[float]:
        """Numbers beyond their bounds are clipped, as a Gaussian policy needs."""
        if self._is_flat:
            return self._parse_flat(action)
        if len(self._controls) == 1:
            return _parse(self._controls[0], action)
        names = [each.name for each in self._controls]
        if not isinstance(action, Mapping) or action.keys() != set(names):
            kind = BadValueError if isinstance(action, Mapping) else BadTypeError
            raise kind(f"The action must be a dict with the keys {names}, not {describe(action)}.")
        return [part for each in self._controls for part in _parse(each, action[each.name])]

    def feed(self, world: World, player: int, numbers: Sequence[float]) -> None:
        actions: dict[str, object] = {}
        for name, kind, start in self._controls:
            if kind == "key":
                (world.input.press if numbers[start] else world.input.release)(name)
            else:
                actions[name] = (
                    numbers[start : start + 2] if kind == "direction" else numbers[start]
                )
        world.input.player(player).set(**actions)

    def _parse_flat(self, action: Any) -> list[float]:
        numbers = _clipped(action, ", ".join(each.name for each in self._controls), self.width, -1)
        for _, kind, start in self._controls:
            if kind == "amount":
                numbers[start] = (numbers[start] + 1) / 2
            elif kind != "direction":
                numbers[start] = float(numbers[start] > 0)
        return numbers


def _names(bound: Mapping[str, object], given: Iterable[str] | None) -> list[str]:
    if given is not None and (isinstance(given, str) or not checks.is_iterable(given)):
        raise BadTypeError(f"actions must be a list, such as ['move'], not {describe(given)}.")
    names = list(bound if given is None else given)
    if not names:
        raise BadValueError(
            "The agent has no actions. Give the Game some, or name keys: actions=['space']."
        )
    for name in names:
        if checks.instance(name, str, "Each of actions") not in bound and name not in KEYS:
            raise NotFoundError(f"The game has no action named {name!r}. {suggest(name, bound)}")
        if names.count(name) > 1:
            raise BadValueError(f"actions has {name!r} twice. Name each once.")
    return names


def _kind(bound: Mapping[str, Sequence[Binding]], name: str) -> str:
    if name not in bound:
        return "key"
    if not all(isinstance(each, str) for each in bound[name]):
        return "direction"
    return "amount" if _ANALOGUE.issuperset(bound[name]) else "button"


def _parse(control: _Control, value: Any) -> list[float]:
    if control.kind == "direction":
        return _clipped(value, control.name, 2, -1)
    if control.kind == "amount":
        return _clipped(value, control.name, 1, 0)
    array = checks.numbers(value, f"The action {control.name}", "fiub")
    if array.shape or array.item() not in (0, 1):
        raise BadValueError(
            f"The action {control.name} is a button, so it takes 0 or 1, not {describe(value)}."
        )
    return [float(array)]


def _clipped(value: Any, name: str, width: int, low: float) -> list[float]:
    array = checks.numbers(value, f"The action {name}")
    if array.shape != (width,):
        raise BadValueError(
            f"The action {name} must have shape ({width},), not {array.shape}. See action_space."
        )
    numbers: list[float] = array.tolist()
    if not all(map(math.isfinite, numbers)):
        raise BadValueError(
            f"The action {name} is {numbers}, with NaN or infinity. Has the policy diverged?"
        )
    return [low if each < low else 1.0 if each > 1 else each for each in numbers]
