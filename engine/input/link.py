"""`Link`: input as a session sees it, while a world is online.

This machine's devices then reach a step only as bytes, by `sample` and `give`, exactly as another
machine's do. They are no part of the world's state.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from stepframe.engine import checks
from stepframe.engine.input.bindings import STILL, Bindings
from stepframe.engine.input.intent import AT_REST, Intent
from stepframe.engine.input.keys import MouseAim, MouseLook
from stepframe.engine.input.levels import ANY, Edges, Levels, Pair, Slot
from stepframe.engine.input.packing import FURTHEST_MOTION, STEPS_IN_A_POINT, Packing
from stepframe.engine.input.seats import Seats

T = TypeVar("T")

TakeDevices = Callable[[], tuple[Levels, Edges]]
"""Gives this machine's levels, and what has happened since it was last called."""

_REMEMBERED_TICKS = 240


class Link:
    def __init__(self, bindings: Bindings, seats: Seats, take_devices: TakeDevices) -> None:
        self.local_player: int | None = None
        """None for a watcher."""
        self.stepped: Mapping[int, Intent] = {}
        """What the running or latest step was given."""
        self.shown: frozenset[tuple[int, str, bool]] = frozenset()
        """For the running frame: each player and action that went down (True) or came up."""
        self._bindings, self._seats, self._take_devices = bindings, seats, take_devices
        self._packing = Packing(bindings)
        self.max_bytes, self.signature = self._packing.max_bytes, self._packing.signature
        self._has_look = any(isinstance(each, MouseLook) for each in bindings.mouse_of.values())
        self._given: Mapping[int, Intent] | None = None
        self._held: frozenset[str] = frozenset()
        """In the latest sample."""
        self._withheld: set[str] = set()
        """The keys that a menu has used, until they come up."""
        self._unsent_motion = STILL
        """What rounding has left over. Without it a slow mouse would never turn a camera."""
        self._turns: dict[int, Pair] = {}
        """By recent tick: the sampled movement that turns the local player's rigs."""
        self._edges: dict[int, set[tuple[int, str, bool]]] = {}
        """By recent tick: those that any run of the step has had."""
        self._unshown: set[tuple[int, str, bool]] = set()

    def sample(self, tick: int) -> bytes:
        """What the local player has done since the previous sample, for the step `tick`."""
        senses = self._seats.senses
        levels, edges = self._take_devices()
        if self._withheld:
            levels, edges = self._without_withheld(levels, edges)
        intent = AT_REST if senses.is_in_menu() else self._intent(levels, edges)
        # A menu that opens, or a pause, can change what is held with no press or release.
        intent = intent._replace(
            pressed=intent.pressed | (intent.held - self._held),
            released=intent.released | (self._held - intent.held),
            click=senses.take_click(tick),
        )
        self._held = intent.held
        if intent.turns_rigs and intent.motion != STILL:
            self._turns = _recent(self._turns, tick) | {tick: intent.motion}
        return self._packing.pack(intent)

    def withhold(self, keys: Iterable[str]) -> None:
        """For what the HUD takes. The button that shuts a menu must not then make the hero jump."""
        if self._seats.senses.is_in_menu():
            self._withheld.update(key for key in keys if key in self._bindings.names)

    def rebind(self, bindings: Bindings) -> None:
        """The actions are the same, so the bytes that travel mean what they did."""
        self._bindings = bindings

    def check(self, data: bytes) -> None:
        """Raise an `sf.Error` unless `sample` could have made this."""
        self._packing.unpack(data)

    def predict(self, data: bytes) -> bytes:
        """The best guess at the input that follows: what is held stays so, and nothing happens."""
        intent = self._packing.unpack(data)
        if intent.pressed or intent.released or intent.click or intent.motion != STILL:
            return self._packing.pack(intent.continued())
        return data

    def give(self, inputs: Mapping[int, bytes]) -> None:
        """Say who is present in the next step, and what each does. Call it before every step."""
        last, unpack = self._seats.count - 1, self._packing.unpack
        self._given = {
            checks.integer(player, "A player's number", 0, last): unpack(inputs[player])
            for player in sorted(inputs)
        }

    def turn_after(self, tick: int) -> Pair:
        """The movement that has been sampled for later steps, and will turn the local rigs."""
        waiting = [motion for its_tick, motion in self._turns.items() if its_tick > tick]
        return sum(x for x, _ in waiting), sum(y for _, y in waiting)

    def begin_step(self, tick: int) -> None:
        assert self._given is not None, "a session gives each step its input"
        self.stepped, self._given = self._given, None
        if (players := tuple(self.stepped)) != self._seats.present:
            self._seats.seat(players)
        for player, intent in self.stepped.items():
            if intent.pressed or intent.released:
                self._note_edges(tick, player, intent)

    def begin_frame(self) -> None:
        self.shown = frozenset(self._unshown)
        self._unshown.clear()

    def _note_edges(self, tick: int, player: int, intent: Intent) -> None:
        """A frame gets each press once, however often its step is run."""
        if tick not in self._edges:
            self._edges = _recent(self._edges, tick) | {tick: set()}
        edges = {(player, name, True) for name in intent.pressed}
        edges |= {(player, name, False) for name in intent.released}
        self._unshown |= edges - self._edges[tick]
        self._edges[tick] |= edges

    def _without_withheld(self, levels: Levels, edges: Edges) -> tuple[Levels, Edges]:
        keys, names_of = self._withheld, self._bindings.names
        self._withheld = keys & {key for key, _ in levels.down}
        names = {name for key in keys for name in names_of[key]}
        levels = levels._replace(
            amounts={slot: it for slot, it in levels.amounts.items() if slot[0] not in keys},
            down=frozenset(slot for slot in levels.down if slot[0] not in keys),
        )
        edges = edges._replace(
            pressed=frozenset(slot for slot in edges.pressed if slot[0] not in names),
            released=frozenset(slot for slot in edges.released if slot[0] not in names),
        )
        return levels.rebound(names_of, self._seats.count > 0), edges

    def _intent(self, levels: Levels, edges: Edges) -> Intent:
        bindings, senses = self._bindings, self._seats.senses
        directions = {name: bindings.direction(levels, name, ANY) for name in bindings.ways}
        for name, mouse in bindings.mouse_of.items():
            if isinstance(mouse, MouseAim) and directions[name] == STILL:
                directions[name] = senses.pointer(levels.position, levels.size)
        turns_rigs = edges.mouse != STILL and senses.turns_rigs()
        is_steering = any(direction != STILL for direction in directions.values())
        return Intent(
            held=self._actions_in(levels.held),
            amounts={name: bindings.value(levels, name, ANY) for name in bindings.actions},
            directions=directions,
            pressed=self._actions_in(edges.pressed),
            released=self._actions_in(edges.released),
            motion=self._whole_motion(edges.mouse) if turns_rigs or self._has_look else STILL,
            turns_rigs=turns_rigs,
            stick_scale=senses.stick_scale() if is_steering else AT_REST.stick_scale,
        )

    def _actions_in(self, slots: frozenset[Slot]) -> frozenset[str]:
        actions = self._bindings.actions
        return frozenset(name for name, source in slots if source == ANY and name in actions)

    def _whole_motion(self, motion: Pair) -> Pair:
        if motion == STILL:
            return STILL
        x, y = (
            min(max(new + old, -FURTHEST_MOTION), FURTHEST_MOTION)
            for new, old in zip(motion, self._unsent_motion, strict=True)
        )
        sent_x, sent_y = (round(each * STEPS_IN_A_POINT) / STEPS_IN_A_POINT for each in (x, y))
        self._unsent_motion = x - sent_x, y - sent_y
        return sent_x, sent_y


def _recent(by_tick: dict[int, T], tick: int) -> dict[int, T]:
    return {at: each for at, each in by_tick.items() if abs(tick - at) <= _REMEMBERED_TICKS}
