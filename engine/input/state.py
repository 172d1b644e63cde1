"""`world.input`: what systems read, and what the window and tests feed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, SupportsIndex

from numpy.typing import ArrayLike

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, NotFoundError, StateError
from stepframe.engine.input.bindings import STILL, Bindings
from stepframe.engine.input.delivery import Delivery
from stepframe.engine.input.events import pad_number, past_dead_zone
from stepframe.engine.input.interface import Interface
from stepframe.engine.input.keys import (
    GAMEPAD,
    Actions,
    Binding,
    MouseAim,
    MouseLook,
    keys_of,
    parse_bindings,
)
from stepframe.engine.input.labels import label_of
from stepframe.engine.input.levels import ANY, Slot
from stepframe.engine.input.link import Link
from stepframe.engine.input.player import PlayerInput
from stepframe.engine.input.preferences import Preferences, bindings_of, plain_keys
from stepframe.engine.input.seats import Seats
from stepframe.engine.input.settings import Plain, Settings
from stepframe.engine.input.strokes import MOST_PASTED, Stroke, stroke_of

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

    In a step of an online game it reads any player's actions, and refuses to read devices.
    """

    def __init__(self, actions: Actions | None = None, settings: type[Settings] = Settings) -> None:
        super().__init__(Bindings(actions), settings)
        self._dead_zone = 0.15
        self._capture_mouse = False

    def player(self, number: SupportsIndex) -> PlayerInput:
        """One player's actions. A game without `players` has only player 0, with every device."""
        last = len(self._seats.everyone) - 1
        return PlayerInput(
            self, checks.integer(number, "A player's number, by Game's players,", 0, last)
        )

    def held(self, name: str, *, pad: int | None = None) -> bool:
        """Whether it is down now. A trigger or a stick's direction is down from half travel."""
        if self._link is not None and self._phase.in_step:
            return any(each.held(name) for each in self._everyone(name, pad))
        return self._slot(name, pad) in self._levels().held

    def pressed(self, name: str, *, pad: int | None = None) -> bool:
        """Whether it went down since the previous step, or, in a frame system, frame."""
        if self._link is not None and self._phase.in_step:
            return any(each.pressed(name) for each in self._everyone(name, pad))
        return self._slot(name, pad) in self._shown.pressed

    def released(self, name: str, *, pad: int | None = None) -> bool:
        """Whether it came up since the previous step, or, in a frame system, frame."""
        if self._link is not None and self._phase.in_step:
            return any(each.released(name) for each in self._everyone(name, pad))
        return self._slot(name, pad) in self._shown.released

    @property
    def presses(self) -> frozenset[str]:
        """Every name of a key or an action for which `pressed` is true."""
        if self._link is not None and self._phase.in_step:
            return _NONE.union(*(intent.pressed for intent in self._link.stepped.values()))
        pressed = self._shown.pressed
        return frozenset(name for name, _ in pressed) if pressed else _NONE

    def value(self, name: str, *, pad: int | None = None) -> float:
        """How far down it is, from 0 to 1. Only triggers and sticks give values in between."""
        if self._link is not None and self._phase.in_step:
            return max((each.value(name) for each in self._everyone(name, pad)), default=0.0)
        return self._bindings.value(self._levels(), *self._slot(name, pad))

    def axis2(self, name: str, *, pad: int | None = None) -> tuple[float, float]:
        """The direction of an action bound to an `Axis2`: x right, y up, no longer than 1.

        The mouse, and what `player(n).set` feeds, can make it longer.
        """
        self._bindings.directed(name)
        if self._link is not None and self._phase.in_step:
            directions = (each.axis2(name) for each in self._everyone(name, pad))
            return next(filter(any, directions), STILL)
        return self._direction(name, ANY if pad is None else pad_number(pad))

    def taken(self, name: str) -> bool:
        """Whether the HUD took this press of a key or an action. It is true until the release.

        That is a click on a widget or a panel, or a key that the widget with the focus uses. The
        name "wheel" asks about the mouse's wheel.
        """
        self._refuse_in_step("what the HUD has taken")
        if name == "wheel" and name not in self._bindings.actions:
            return name in self._interface.taken
        keys, taken = self._bindings.keys_of[self._bindings.known(name)], self._interface.taken
        if name in taken or not keys.isdisjoint(taken):
            return True
        held = (key for key, _ in self._levels().down if key in keys)
        return not self.pressed(name) and any(map(self._seats.senses.hud_uses, held))

    @property
    def clipboard(self) -> str:
        """The system's clipboard, or with no window the world's own. No step may read it."""
        if self._phase.in_step:
            raise StateError(
                "A step cannot read the clipboard, since a replay would find other text there. "
                "Let the player paste into an sf.TextField, which is recorded."
            )
        return self._interface.clipboard.read()

    @clipboard.setter
    def clipboard(self, text: str) -> None:
        self._interface.clipboard.write(checks.instance(text, str, "The clipboard's text"))

    @property
    def mouse_delta(self) -> tuple[float, float]:
        """How far the mouse moved since the previous step or frame: x right, y down.

        The settings `sensitivity` and `invert_y` have been applied.
        """
        self._refuse_in_step("mouse_delta")
        return self._shown.mouse

    @property
    def pending_mouse_delta(self) -> tuple[float, float]:
        """Movement that no step has had yet, which a camera can show at once.

        It is zero in a step, since it depends on frames, and while paused.
        """
        return self._unstepped_mouse()

    @property
    def mouse_position(self) -> tuple[float, float]:
        """From the window's top left, in the units of `window_size`."""
        self._refuse_in_step("mouse_position")
        return self._levels().position

    @property
    def wheel(self) -> tuple[float, float]:
        """Notches turned since the previous step or frame: x right, y away from the player."""
        self._refuse_in_step("the wheel")
        return self._shown.wheel

    @property
    def text(self) -> str:
        """What was typed since the previous step or frame, in the player's keyboard layout."""
        self._refuse_in_step("typed text")
        return self._shown.text

    @property
    def pads(self) -> tuple[int, ...]:
        """The numbers of the gamepads that are plugged in, ascending."""
        self._refuse_in_step("pads")
        return self._levels().pads

    @property
    def using_gamepad(self) -> bool:
        """Whether a gamepad was used more recently than the keyboard and the mouse."""
        self._refuse_in_step("using_gamepad")
        return self._using_gamepad

    @property
    def window_size(self) -> tuple[int, int]:
        """Width and height in points, which are pixels divided by the screen's scale.

        A test may set it.
        """
        self._refuse_in_step("window_size")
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
        self._refuse_in_step("capture_mouse")
        return self._capture_mouse

    @capture_mouse.setter
    def capture_mouse(self, wanted: bool) -> None:
        self._capture_mouse = checks.flag(wanted, "capture_mouse")

    @property
    def dead_zone(self) -> float:
        """How much of a stick's or trigger's travel counts as none: 0.15 unless set."""
        self._refuse_in_step("dead_zone")
        return self._dead_zone

    @dead_zone.setter
    def dead_zone(self, share: float) -> None:
        self._dead_zone = checks.number(share, "dead_zone", 0, 0.9)

    @property
    def bindings(self) -> dict[str, tuple[Binding, ...]]:
        """A new dict of each action's keys, as they are now bound."""
        self._refuse_in_step("bindings")
        return dict(self._bindings.actions)

    def bind(self, action: str, keys: Binding | Iterable[Binding] | None) -> None:
        """Give an action these keys in place of those that it has, or with None the game's own.

        An action keeps its kind: one with a direction takes `Axis2`s, and keeps the mouse.
        """
        bindings_of(self._bindings.defaults, checks.instance(action, str, "An action's name"))
        if keys is None:
            self._feed(("bind", action, None))
            return
        given, own = parse_bindings(action, keys), self._bindings.mouse_of.get(action)
        if any(isinstance(each, (MouseLook, MouseAim)) and each != own for each in given):
            raise BadValueError(
                f"The mouse's part in the action {action!r} is as Game's actions gave it, so bind "
                "only keys. For the mouse's speed, set world.settings.sensitivity."
            )
        self._feed(("bind", action, plain_keys(given)))

    def bind_next(self, action: str | None, index: int = 0, direction: str | None = None) -> None:
        """Bind the next key that goes down, which does nothing else. None stops the wait.

        `index` counts the action's bindings from 0, and `direction` is "up", "down", "left" or
        "right" in an `Axis2`. Escape cancels, and so does a key of the other device. If the key is
        in use, the two bindings swap keys.
        """
        if action is not None:
            self._feed(("bind_next", action, (index, direction)))
        elif (pending := self.pending_binding) is not None:
            self._feed(("bind_next", pending[0], None))

    @property
    def pending_binding(self) -> tuple[str, int, str | None] | None:
        """The arguments of `bind_next`, until its key has come."""
        self._refuse_in_step("pending_binding")
        return self._preferences.awaited

    def label(self, name: str, *, gamepad: bool = False) -> str:
        """What to call a key, in the player's layout: "w" is "Z" on a French keyboard.

        For an action, it describes the first keyboard or mouse binding, or with `gamepad` the first
        gamepad binding. It is "" if there is none.
        """
        self._refuse_in_step("a key's label")
        is_for_pad, layout = checks.flag(gamepad, "label's gamepad"), self._preferences.labels
        if self._bindings.known(name) not in self._bindings.actions:
            return label_of(name, layout)
        for binding in self._bindings.actions[name]:
            if is_for_pad != keys_of([binding]).isdisjoint(GAMEPAD):
                return label_of(binding, layout)
        return ""

    def press(self, key: str, *, pad: int = 0) -> None:
        """Put a key down. Nothing happens if it is down already, so repeats do not count."""
        before = self._now.down
        self._feed(("press", self._not_an_action(key), pad))
        if self._now.down is not before and self._seats.senses.is_typing():
            # Only now is the clipboard read, so no recording holds what was never pasted.
            clipboard = self._interface.clipboard
            if command := clipboard.command_of(stroke_of(key, before)):
                pasted = clipboard.read()[:MOST_PASTED] if command == "paste" else ""
                self._feed(("command", command, pasted))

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
        # A recording and the other players get the movement with this player's settings in it.
        scale = float(self._setting("sensitivity"))
        dx, dy = dx * scale, (0 - dy if self._setting("invert_y") else dy) * scale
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
        return self._bindings.known(name), ANY if pad is None else pad_number(pad)

    def _everyone(self, name: str, pad: int | None) -> list[PlayerInput]:
        """Whom a step of an online game reads, when it names no player."""
        if self._bindings.known(name) not in self._bindings.actions:
            self._refuse_in_step(f"the key {name!r}")
        if pad is not None:
            self._refuse_in_step(f"pad {pad_number(pad)}")
        return [PlayerInput(self, number) for number in self._seats.present]

    def _not_an_action(self, key: str) -> str:
        if isinstance(key, str) and key in self._bindings.actions and key not in self._names:
            keys = ", ".join(map(repr, sorted(self._bindings.keys_of[key])))
            raise NotFoundError(f"{key!r} is an action, not a key. Use one of its keys: {keys}.")
        return key


def link_of(keys: Input) -> Link | None:
    """For the built-in features. None while the world is offline."""
    return keys._link


def preferences_of(keys: Input) -> Preferences:
    """For the built-in features."""
    return keys._preferences


def setting_of(keys: Input, name: str) -> Plain:
    """For the built-in features: a setting's value, in its plain form."""
    return keys._setting(name)


def defaults_of(keys: Input) -> dict[str, tuple[Binding, ...]]:
    """For the built-in features: the actions as the game gave them."""
    return keys._bindings.defaults


def seats_of(keys: Input) -> Seats:
    """For the built-in features."""
    return keys._seats


def interface_of(keys: Input) -> Interface:
    """For the HUD and the window."""
    return keys._interface


def strokes_of(keys: Input) -> tuple[Stroke, ...]:
    """For the HUD: this step's or frame's, in order."""
    return keys._shown.strokes


def held_stroke(keys: Input, key: str) -> Stroke | None:
    """For the HUD: a key of the keyboard that is down, with the modifiers that are down now."""
    down = keys._levels().down
    return stroke_of(key, down) if (key, ANY) in down else None
