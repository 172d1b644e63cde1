"""What input is at one moment, and what happened over a stretch of time.

Both are immutable, so to latch one for a step is to keep a reference.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from stepframe.engine.input.events import Event
from stepframe.engine.input.keys import GAMEPAD, STICK_KEYS, TRIGGER_KEYS

ANY = -1
"""In place of a pad's number: the keyboard, the mouse and every pad."""

Slot = tuple[str, int]
"""A key's or an action's name, and a pad."""
NamesOf = Mapping[str, tuple[str, ...]]
"""For each key, the names that it drives: its actions, and its own unless an action hides that."""

# An analogue key goes down and up at different amounts, so that a trembling stick does not chatter.
_DOWN_FROM, _UP_BELOW = 0.5, 0.4
_ON_PAD = frozenset(GAMEPAD)


class Edges(NamedTuple):
    pressed: frozenset[Slot] = frozenset()
    released: frozenset[Slot] = frozenset()
    mouse: tuple[float, float] = (0.0, 0.0)
    wheel: tuple[float, float] = (0.0, 0.0)
    text: str = ""

    def then(self, later: "Edges") -> "Edges":
        if self is NOTHING:
            return later
        return Edges(
            self.pressed | later.pressed,
            self.released | later.released,
            (self.mouse[0] + later.mouse[0], self.mouse[1] + later.mouse[1]),
            (self.wheel[0] + later.wheel[0], self.wheel[1] + later.wheel[1]),
            self.text + later.text,
        )

    def plain(self) -> list[Any]:
        pressed, released, mouse, wheel, text = self
        return [_listed(pressed), _listed(released), list(mouse), list(wheel), text]

    @staticmethod
    def from_plain(data: Any) -> "Edges":
        pressed, released, mouse, wheel, text = data
        return Edges(_slots(pressed), _slots(released), _pair(mouse), _pair(wheel), str(text))


NOTHING = Edges()


class Levels(NamedTuple):
    amounts: Mapping[Slot, float] = {}
    """Of each key that is not at rest, in (0, 1]. The keyboard and mouse are under ANY."""
    down: frozenset[Slot] = frozenset()
    held: frozenset[Slot] = frozenset()
    """The names that `down` drives, under their pads and under ANY."""
    position: tuple[float, float] = (0.0, 0.0)
    size: tuple[int, int] = (1280, 720)
    pads: tuple[int, ...] = ()

    def amount(self, keys: Iterable[str], pad: int) -> float:
        """Of the key among these that is furthest down."""
        most = 0.0
        for (key, its_pad), amount in self.amounts.items():
            if amount > most and key in keys and pad in (ANY, its_pad):
                most = amount
        return most

    def after(self, event: Event, names: NamesOf) -> tuple["Levels", Edges]:
        """The levels after a checked event, and what it did."""
        match event:
            case "mouse", dx, dy, x, y:
                return self._replace(position=(x, y)), Edges(mouse=(dx, dy))
            case "wheel", dx, dy:
                return self, Edges(wheel=(dx, dy))
            case "text", text:
                return self, Edges(text=text)
            case "size", width, height:
                return self._replace(size=(width, height)), NOTHING
        return self._after_changes(event, names)

    def _after_changes(self, event: Event, names: NamesOf) -> tuple["Levels", Edges]:
        """Bots and sticks feed events in every step, so only what one changes is worked out."""
        amounts, down, pads = dict(self.amounts), set(self.down), set(self.pads)
        for slot, amount in self._changes(event).items():
            if amount:
                amounts[slot] = amount
                pads.add(slot[1])
            else:
                amounts.pop(slot, None)
            if amount >= _DOWN_FROM:
                down.add(slot)
            elif amount < _UP_BELOW:
                down.discard(slot)
        pads.discard(ANY)
        if event[0] in ("connect", "disconnect"):
            (pads.add if event[0] == "connect" else pads.discard)(event[1])
        plugged = tuple(sorted(pads))
        if down == self.down:
            return Levels(amounts, self.down, self.held, self.position, self.size, plugged), NOTHING
        held = _driven(down, names)
        levels = Levels(amounts, frozenset(down), held, self.position, self.size, plugged)
        return levels, Edges(held - self.held, self.held - held)

    def _changes(self, event: Event) -> dict[Slot, float]:
        match event:
            case "press" | "release" as kind, key, pad:
                return {(key, pad if key in _ON_PAD else ANY): float(kind == "press")}
            case "stick", side, x, y, pad:
                ways = zip(STICK_KEYS[side], (-x, x, -y, y), strict=True)
                return {(key, pad): max(0.0, amount) for key, amount in ways}
            case "trigger", side, amount, pad:
                return {(TRIGGER_KEYS[side], pad): amount}
            case "disconnect", pad:
                return {slot: 0.0 for slot in self.amounts if slot[1] == pad}
            case ("release_all",):
                return dict.fromkeys(self.amounts, 0.0)
        return {}

    def plain(self) -> list[Any]:
        keys = [[*slot, self.amounts[slot], slot in self.down] for slot in sorted(self.amounts)]
        return [keys, list(self.position), list(self.size), list(self.pads)]

    @staticmethod
    def from_plain(data: Any, names: NamesOf) -> "Levels":
        keys, position, (width, height), pads = data
        amounts = {(str(key), int(pad)): float(amount) for key, pad, amount, _ in keys}
        down = _slots((key, pad) for key, pad, _, is_down in keys if is_down)
        size, held = (int(width), int(height)), _driven(down, names)
        return Levels(amounts, down, held, _pair(position), size, tuple(map(int, pads)))


def _driven(down: Iterable[Slot], names: NamesOf) -> frozenset[Slot]:
    return frozenset((name, at) for key, pad in down for name in names[key] for at in (pad, ANY))


def _listed(slots: Iterable[Slot]) -> list[list[Any]]:
    return [list(slot) for slot in sorted(slots)]


def _slots(data: Iterable[Any]) -> frozenset[Slot]:
    return frozenset((str(name), int(pad)) for name, pad in data)


def _pair(data: Any) -> tuple[float, float]:
    x, y = data
    return float(x), float(y)
