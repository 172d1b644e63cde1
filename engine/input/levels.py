"""What input is at one moment, and what happened over a stretch of time.

Both are immutable, so to latch one for a step is to keep a reference.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from stepframe.engine.input.events import Event, check_event
from stepframe.engine.input.keys import GAMEPAD, STICK_KEYS, TRIGGER_KEYS
from stepframe.engine.input.strokes import Stroke, stroke_of, strokes_from_plain

ANY = -1
"""In place of a pad's number: the keyboard, the mouse and every pad."""

Pair = tuple[float, float]
Slot = tuple[str, int]
"""A key's or an action's name, and a source: a pad, `ANY`, or a player's `seat_of`."""
NamesOf = Mapping[str, tuple[str, ...]]
"""For each key, the names that it drives: its actions, and its own unless an action hides that."""

# An analogue key goes down and up at different amounts, so that a trembling stick does not chatter.
_DOWN_FROM, _UP_BELOW = 0.5, 0.4
_ON_PAD = frozenset(GAMEPAD)


def seat_of(player: int) -> int:
    """In place of a pad's number: that player's devices, and what was set for them."""
    return ANY - 1 - player


class Edges(NamedTuple):
    pressed: frozenset[Slot] = frozenset()
    released: frozenset[Slot] = frozenset()
    mouse: tuple[float, float] = (0.0, 0.0)
    wheel: tuple[float, float] = (0.0, 0.0)
    text: str = ""
    strokes: tuple[Stroke, ...] = ()
    """Of the keyboard and the mouse. Checksums leave them out, as those of 0.1.0 had none."""

    def then(self, later: "Edges") -> "Edges":
        if self is NOTHING:
            return later
        return Edges(
            self.pressed | later.pressed,
            self.released | later.released,
            (self.mouse[0] + later.mouse[0], self.mouse[1] + later.mouse[1]),
            (self.wheel[0] + later.wheel[0], self.wheel[1] + later.wheel[1]),
            self.text + later.text,
            self.strokes + later.strokes,
        )

    def plain(self, with_strokes: bool = True) -> list[Any]:
        pressed, released, mouse, wheel, text, strokes = self
        parts = [_listed(pressed), _listed(released), list(mouse), list(wheel), text]
        return [*parts, *map(list, strokes)] if with_strokes else parts

    @staticmethod
    def from_plain(data: Any) -> "Edges":
        pressed, released, mouse, wheel, text, *strokes = data
        parts = _slots(pressed), _slots(released), _pair(mouse), _pair(wheel), str(text)
        return Edges(*parts, strokes_from_plain(strokes))


NOTHING = Edges()


class Levels(NamedTuple):
    amounts: Mapping[Slot, float] = {}
    """Of each key that is not at rest, in (0, 1]. The keyboard and mouse are under ANY."""
    down: frozenset[Slot] = frozenset()
    held: frozenset[Slot] = frozenset()
    """The names that `down` and `fed` drive, under each source that has them."""
    position: tuple[float, float] = (0.0, 0.0)
    size: tuple[int, int] = (1280, 720)
    pads: tuple[int, ...] = ()
    fed: Mapping[Slot, Pair] = {}
    """The actions that were set to something other than rest, under their players' seats."""

    def amount(self, keys: Iterable[str], source: int) -> float:
        """Of the key among these that is furthest down."""
        most = 0.0
        for (key, its_pad), amount in self.amounts.items():
            if amount > most and key in keys and source in (ANY, its_pad, _seat_with(its_pad)):
                most = amount
        return most

    def fed_to(self, action: str, source: int) -> Pair:
        """What the action was set to. For `ANY`, by the first player who is not at rest."""
        if source == ANY:
            source = max((seat for name, seat in self.fed if name == action), default=ANY)
        return self.fed.get((action, source), (0.0, 0.0))

    def after(self, event: Event, names: NamesOf, seated: bool = False) -> tuple["Levels", Edges]:
        """The levels after a checked event, and what it did. `seated`: the game has players."""
        match event:
            case "set", action, x, y, player:
                return self._after_set((action, seat_of(player)), (x, y), names, seated)
            case "mouse", dx, dy, x, y:
                return self._replace(position=(x, y)), Edges(mouse=(dx, dy))
            case "wheel", dx, dy:
                return self, Edges(wheel=(dx, dy))
            case "text", text:
                return self, Edges(text=text, strokes=(Stroke("", text),) if text else ())
            case "command", command, text:
                return self, Edges(strokes=(Stroke(command, text),))
            case "press", key, _ if key not in _ON_PAD and (key, ANY) not in self.down:
                levels, edges = self._after_changes(event, names, seated)
                return levels, Edges(*edges[:-1], (stroke_of(key, self.down),))
            case "size", width, height:
                return self._replace(size=(width, height)), NOTHING
        return self._after_changes(event, names, seated)

    def rebound(self, names: NamesOf, seated: bool) -> "Levels":
        """With the same keys down, once they drive other names."""
        return self._replace(held=_driven(self.down, self.fed, names, seated))

    def _after_set(
        self, slot: Slot, value: Pair, names: NamesOf, seated: bool
    ) -> tuple["Levels", Edges]:
        before = self.fed.get(slot, (0.0, 0.0))
        if value == before:
            return self, NOTHING
        fed = {**self.fed, slot: value}
        if value == (0.0, 0.0):
            del fed[slot]
        if _is_down(value) == _is_down(before):
            return Levels(*self[:-1], fed), NOTHING
        if _is_down(value):
            held = self.held | {slot, (slot[0], ANY)}
        else:
            held = _driven(self.down, fed, names, seated)
        levels = Levels(self.amounts, self.down, held, self.position, self.size, self.pads, fed)
        return levels, Edges(held - self.held, self.held - held)

    def _after_changes(self, event: Event, names: NamesOf, seated: bool) -> tuple["Levels", Edges]:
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
        rest = self.position, self.size, tuple(sorted(pads)), self.fed
        if down == self.down:
            return Levels(amounts, self.down, self.held, *rest), NOTHING
        held = _driven(down, self.fed, names, seated)
        levels = Levels(amounts, frozenset(down), held, *rest)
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
        fed = [[*slot, *self.fed[slot]] for slot in sorted(self.fed)]
        return [keys, list(self.position), list(self.size), list(self.pads), *fed]

    @staticmethod
    def from_plain(data: Any, names: NamesOf, seated: bool = False) -> "Levels":
        keys, position, (width, height), pads, *set_actions = data
        fed = {}
        for action, seat, x, y in set_actions:
            check_event(("set", action, x, y, seat_of(seat)))
            fed[action, seat] = float(x), float(y)
        amounts = {(str(key), int(pad)): float(amount) for key, pad, amount, _ in keys}
        down = _slots((key, pad) for key, pad, _, is_down in keys if is_down)
        size, held = (int(width), int(height)), _driven(down, fed, names, seated)
        return Levels(amounts, down, held, _pair(position), size, tuple(map(int, pads)), fed)


def _seat_with(pad: int) -> int:
    """The keyboard and the mouse, which are under ANY, go with pad 0."""
    return seat_of(max(pad, 0))


def _is_down(fed: Pair) -> bool:
    return abs(fed[0]) >= _DOWN_FROM or abs(fed[1]) >= _DOWN_FROM


def _driven(
    down: Iterable[Slot], fed: Mapping[Slot, Pair], names: NamesOf, seated: bool
) -> frozenset[Slot]:
    held = {(name, pad) for key, pad in down for name in names[key]}
    if seated:
        held |= {(name, _seat_with(pad)) for name, pad in held}
    if fed:
        held |= {slot for slot, value in fed.items() if _is_down(value)}
    return frozenset(held | {(name, ANY) for name, _ in held})


def _listed(slots: Iterable[Slot]) -> list[list[Any]]:
    return [list(slot) for slot in sorted(slots)]


def _slots(data: Iterable[Any]) -> frozenset[Slot]:
    return frozenset((str(name), int(pad)) for name, pad in data)


def _pair(data: Any) -> tuple[float, float]:
    x, y = data
    return float(x), float(y)
