"""`world.input`: what systems read, and what the window and tests feed."""

import math
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, NotFoundError, suggest
from stepframe.engine.input.delivery import Delivery
from stepframe.engine.input.events import pad_number, past_dead_zone
from stepframe.engine.input.keys import KEYS, Actions, Axis2, key_name, keys_of, parse_actions
from stepframe.engine.input.levels import ANY, Slot

Side = Literal["left", "right"]

_NONE: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Quit:
    """An event. `world.emit(sf.Quit())` closes the window after this frame, if there is one."""


class Input(Delivery):
    """A name is an action's or a key's; an action hides a key of the same name.

    An action is held while any of its keys is. With `pad=`, only that gamepad counts. Outside a
    system, `pressed`, `released`, `mouse_delta`, `wheel` and `text` are those of the latest step
    or frame.
    """

    def __init__(self, actions: Actions | None = None) -> None:
        self._bindings = parse_actions(actions)
        self._keys_of = {key: frozenset({key}) for key in KEYS}
        self._ways: dict[str, list[frozenset[str]]] = {}
        """For each action with a direction, its keys for left, right, down and up."""
        for name, bindings in self._bindings.items():
            self._keys_of[name] = keys_of(bindings)
            if axes := [vars(each).values() for each in bindings if isinstance(each, Axis2)]:
                self._ways[name] = [frozenset(way) for way in zip(*axes, strict=True)]
        names: dict[str, tuple[str, ...]] = dict.fromkeys(KEYS, ())
        for name, keys in self._keys_of.items():
            for key in keys:
                names[key] += (name,)
        super().__init__(names)
        self._dead_zone = 0.15
        self._capture_mouse = False

    def held(self, name: str, *, pad: int | None = None) -> bool:
        """Whether it is down now. A trigger or a way of a stick is down from half its travel."""
        return self._slot(name, pad) in self._levels().held

    def pressed(self, name: str, *, pad: int | None = None) -> bool:
        """Whether it went down since the previous step, or, in a frame system, frame."""
        return self._slot(name, pad) in self._shown.pressed

    def released(self, name: str, *, pad: int | None = None) -> bool:
        """Whether it came up since the previous step, or, in a frame system, frame."""
        return self._slot(name, pad) in self._shown.released

    @property
    def presses(self) -> frozenset[str]:
        """Every name of a key or an action for which `pressed` is true."""
        pressed = self._shown.pressed
        return frozenset(name for name, _ in pressed) if pressed else _NONE

    def value(self, name: str, *, pad: int | None = None) -> float:
        """How far down it is, from 0 to 1. Only triggers and sticks give values in between."""
        name, pad = self._slot(name, pad)
        return self._levels().amount(self._keys_of[name], pad)

    def axis2(self, name: str, *, pad: int | None = None) -> tuple[float, float]:
        """The direction of an action bound to an `Axis2`: x right, y up, no longer than 1."""
        name, pad = self._slot(name, pad)
        if name not in self._ways:
            raise BadValueError(f"{name!r} has no direction. Bind it to sf.WASD or an sf.Axis2.")
        levels = self._levels()
        if not levels.amounts:
            return 0.0, 0.0
        amount, (left, right, down, up) = levels.amount, self._ways[name]
        x, y = amount(right, pad) - amount(left, pad), amount(up, pad) - amount(down, pad)
        length = max(math.hypot(x, y), 1.0)
        return x / length, y / length

    @property
    def mouse_delta(self) -> tuple[float, float]:
        """How far the mouse moved since the previous step or frame: x right, y down."""
        return self._shown.mouse

    @property
    def mouse_ahead(self) -> tuple[float, float]:
        """Movement that no step has had yet, which a camera can show at once.

        It is zero in a step, since it depends on frames, and while paused.
        """
        return self._unstepped_mouse()

    @property
    def mouse_position(self) -> tuple[float, float]:
        """From the window's top left, in the units of `window_size`."""
        return self._levels().position

    @property
    def wheel(self) -> tuple[float, float]:
        """Notches turned since the previous step or frame: x right, y away from the player."""
        return self._shown.wheel

    @property
    def text(self) -> str:
        """What was typed since the previous step or frame, in the player's keyboard layout."""
        return self._shown.text

    @property
    def pads(self) -> tuple[int, ...]:
        """The numbers of the gamepads that are plugged in, ascending."""
        return self._levels().pads

    @property
    def window_size(self) -> tuple[int, int]:
        """Width and height in points, which are pixels divided by the screen's scale.

        A test may set it.
        """
        return self._levels().size

    @window_size.setter
    def window_size(self, size: tuple[int, int]) -> None:
        size = checks.size(size, "window_size")
        if size != self._now.size:
            self._feed(("size", *size))

    @property
    def capture_mouse(self) -> bool:
        """Set it to hide the pointer and keep it in the window, whenever that has the focus.

        It is a setting, which snapshots leave out, so do not let the simulation depend on it.
        """
        return self._capture_mouse

    @capture_mouse.setter
    def capture_mouse(self, wanted: bool) -> None:
        self._capture_mouse = checks.flag(wanted, "capture_mouse")

    @property
    def dead_zone(self) -> float:
        """How much of a stick's or trigger's travel counts as none: 0.15 unless set. A setting."""
        return self._dead_zone

    @dead_zone.setter
    def dead_zone(self, share: float) -> None:
        self._dead_zone = checks.number(share, "dead_zone", 0, 0.9)

    def press(self, key: str, *, pad: int = 0) -> None:
        """Put a key down. Nothing happens if it is down already, so repeats do not count."""
        self._feed(("press", self._not_an_action(key), pad))

    def release(self, key: str, *, pad: int = 0) -> None:
        """Let a key up. Nothing happens if it is up already."""
        self._feed(("release", self._not_an_action(key), pad))

    def release_all(self) -> None:
        """Let every key up and centre the sticks, as the window does when it loses the focus."""
        self._feed(("release_all",))

    def move_mouse(self, dx: float, dy: float, *, to: ArrayLike | None = None) -> None:
        """Move the mouse by (dx, dy). `to` is where it ends, if that is not the sum."""
        dx, dy = checks.number(dx, "dx"), checks.number(dy, "dy")
        if to is None:
            x, y = self._now.position[0] + dx, self._now.position[1] + dy
        else:
            x, y = checks.finite_floats(to, "The mouse's position", 2).tolist()
        self._feed(("mouse", dx, dy, x, y))

    def scroll(self, dx: float, dy: float) -> None:
        """Turn the wheel by notches. A plain mouse has only `dy`."""
        self._feed(("wheel", dx, dy))

    def type_text(self, text: str) -> None:
        """Type some text. It presses no key."""
        self._feed(("text", text))

    def move_stick(self, side: Side, x: float, y: float, *, pad: int = 0) -> None:
        """Hold a stick at x right and y up, each from -1 to 1. The dead zone applies."""
        x, y = checks.number(x, "A stick's x", -1, 1), checks.number(y, "A stick's y", -1, 1)
        self._feed(("stick", side, *past_dead_zone(x, y, self._dead_zone), pad))

    def move_trigger(self, side: Side, amount: float, *, pad: int = 0) -> None:
        """Hold a trigger at an amount from 0 to 1. The dead zone applies."""
        amount = checks.number(amount, "A trigger's amount", 0, 1)
        self._feed(("trigger", side, past_dead_zone(amount, 0, self._dead_zone)[0], pad))

    def connect_pad(self, pad: int = 0) -> None:
        """Plug a gamepad in. Pressing or moving anything on it does that too."""
        self._feed(("connect", pad))

    def disconnect_pad(self, pad: int = 0) -> None:
        """Unplug a gamepad, which releases all that it held."""
        self._feed(("disconnect", pad))

    def _slot(self, name: str, pad: int | None) -> Slot:
        if not isinstance(name, str):
            key_name(name, "key or action")
        if name not in self._keys_of:
            hint = suggest(name.lower(), [*self._bindings, *KEYS], len(self._bindings) + 3)
            raise NotFoundError(f"There is no action or key named {name!r}. {hint}")
        return name, ANY if pad is None else pad_number(pad)

    def _not_an_action(self, key: str) -> str:
        if isinstance(key, str) and key in self._bindings and key not in self._names:
            keys = ", ".join(map(repr, sorted(self._keys_of[key])))
            raise NotFoundError(f"{key!r} is an action, not a key. Use one of its keys: {keys}.")
        return key
