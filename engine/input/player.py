"""`PlayerInput`: one player's actions, whether that player is at this machine or another."""

from typing import Any

import numpy as np

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, NotFoundError, StateError, describe, suggest
from stepframe.engine.input.bindings import STILL
from stepframe.engine.input.delivery import Delivery
from stepframe.engine.input.events import MOST_FED
from stepframe.engine.input.intent import AT_REST, Intent
from stepframe.engine.input.levels import ANY, Pair, seat_of


class PlayerInput:
    """What `world.input.player(n)` gives. It reads as `world.input` does, for one player.

    Offline, player 0 has the keyboard, the mouse and pad 0, and player n has pad n. Online, each
    has all the devices of their machine, and a step can read only actions.
    """

    __slots__ = ("_input", "_number", "_seat")

    def __init__(self, keys: Delivery, number: int) -> None:
        # A component may hold one, so it holds nothing that a snapshot would have to walk.
        self._input, self._number = keys, number
        self._seat = seat_of(number) if keys._seats.count else ANY

    def __repr__(self) -> str:
        return f"<The input of player {self._number}>"

    def held(self, name: str) -> bool:
        """Whether it is down now."""
        if (source := self._source(name)) is None:
            return name in self._intent().held
        return (name, source) in self._input._levels().held

    def pressed(self, name: str) -> bool:
        """Whether it went down since the previous step, or, in a frame system, frame."""
        if (source := self._source(name)) is None:
            return self._had_edge(name, True)
        return (name, source) in self._input._shown.pressed

    def released(self, name: str) -> bool:
        """Whether it came up since the previous step, or, in a frame system, frame."""
        if (source := self._source(name)) is None:
            return self._had_edge(name, False)
        return (name, source) in self._input._shown.released

    @property
    def presses(self) -> frozenset[str]:
        """Every action for which `pressed` is true."""
        return frozenset(filter(self.pressed, self._input._bindings.actions))

    def value(self, name: str) -> float:
        """How far down it is, from 0 to 1."""
        if (source := self._source(name)) is None:
            return self._intent().amounts.get(name, 0.0)
        return self._input._bindings.value(self._input._levels(), name, source)

    def axis2(self, name: str) -> Pair:
        """The direction of an action that has one: x right, y up."""
        if (source := self._source(self._input._bindings.directed(name))) is None:
            intent = self._intent()
            return self._input._bindings.with_look(
                name, intent.directions.get(name, STILL), intent.motion
            )
        return self._input._direction(name, source)

    def set(self, /, **actions: Any) -> None:
        """Feed actions as they are, with no dead zone, until they are set again.

        An action with a direction takes (x, y), each from -1 to 1. Any other takes True, False or
        an amount from 0 to 1. Online, only the local player's can be set, and not in a step.
        """
        keys, player = self._input, self._number
        if keys._link is not None:
            if player != keys._link.local_player and not keys._phase.in_step:
                raise StateError(
                    f"Player {player} is not at this machine, so their input cannot be set here. "
                    "Use world.input.player(world.local_player)."
                )
            player = 0  # Online, this machine's input is kept as that of one player.
        checked = [(name, *self._checked(name, value)) for name, value in actions.items()]
        for name, x, y in checked:
            keys._take(("set", name, x, y, player))

    def _checked(self, name: str, value: Any) -> Pair:
        bindings = self._input._bindings
        if name not in bindings.actions:
            hint = suggest(name, bindings.actions) if bindings.actions else "Give Game its actions."
            raise NotFoundError(f"There is no action named {name!r} to set. {hint}")
        if name not in bindings.ways:
            if isinstance(value, (bool, np.bool_)):
                return float(value), 0.0
            return checks.number(value, f"The action {name!r}, if not True or False,", 0, 1), 0.0
        try:
            x, y = value.tolist() if isinstance(value, np.ndarray) else value
        except (TypeError, ValueError):
            raise BadTypeError(
                f"The action {name!r} has a direction, so it takes (x, y), not {describe(value)}."
            ) from None
        most = MOST_FED if name in bindings.mouse_of else 1
        what = f"Each part of the action {name!r}"
        return checks.number(x, what, -most, most), checks.number(y, what, -most, most)

    def _source(self, name: str) -> int | None:
        """Where this machine's levels have the player, or None if a match gave the input."""
        self._input._bindings.known(name)
        link = self._input._link
        if link is None:
            return self._seat
        if link.local_player == self._number and not self._input._phase.in_step:
            return ANY
        if name not in self._input._bindings.actions:
            self._input._refuse_in_step(f"the key {name!r}")
        return None

    def _intent(self) -> Intent:
        link = self._input._link
        return AT_REST if link is None else link.stepped.get(self._number, AT_REST)

    def _had_edge(self, name: str, went_down: bool) -> bool:
        link = self._input._link
        if link is not None and not self._input._phase.in_step:
            return (self._number, name, went_down) in link.shown
        return name in (self._intent().pressed if went_down else self._intent().released)
