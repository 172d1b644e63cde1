"""The names of keys and buttons, which are the same under every window, and action bindings."""

import string
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, BadValueError, NotFoundError, describe, suggest

KEYBOARD = (
    *string.ascii_lowercase,
    *string.digits,
    *(f"f{number}" for number in range(1, 13)),
    *(f"numpad_{digit}" for digit in string.digits),
    *(f"numpad_{sign}" for sign in ("decimal", "divide", "multiply", "subtract", "add", "enter")),
    *("space", "enter", "escape", "tab", "backspace", "insert", "delete", "caps_lock"),
    *("left", "right", "up", "down", "home", "end", "page_up", "page_down"),
    *("left_shift", "right_shift", "left_ctrl", "right_ctrl", "left_alt", "right_alt"),
    *("comma", "period", "slash", "backslash", "semicolon", "apostrophe", "grave"),
    *("minus", "equal", "left_bracket", "right_bracket"),
)
MOUSE = ("mouse_left", "mouse_right", "mouse_middle")
PAD_BUTTONS = (
    *("pad_a", "pad_b", "pad_x", "pad_y", "pad_left_bumper", "pad_right_bumper"),
    *("pad_back", "pad_start", "pad_guide", "pad_left_thumb", "pad_right_thumb"),
    *("pad_up", "pad_right", "pad_down", "pad_left"),
)
"""In glfw's order."""
SIDES = ("left", "right")
_WAYS = ("left", "right", "down", "up")
STICK_KEYS = {side: tuple(f"pad_{side}_stick_{way}" for way in _WAYS) for side in SIDES}
TRIGGER_KEYS = {side: f"pad_{side}_trigger" for side in SIDES}
GAMEPAD = (*PAD_BUTTONS, *TRIGGER_KEYS.values(), *STICK_KEYS["left"], *STICK_KEYS["right"])
KEYS = KEYBOARD + MOUSE + GAMEPAD
"""The name of every key, mouse button and gamepad button."""
MAX_PADS = 16
MAX_PLAYERS = 1024
_KNOWN = frozenset(KEYS)


def key_name(key: object, what: str = "key") -> str:
    if not isinstance(key, str):
        raise BadTypeError(f"A {what} is a name such as 'space' or 'w', not {describe(key)}.")
    if key not in _KNOWN:
        hint = suggest(key.lower(), KEYS, 0).partition("There")[0]
        raise NotFoundError(f"There is no {what} named {key!r}. {hint}sf.KEYS lists the keys.")
    return key


@dataclass(frozen=True)
class Axis2:
    """Four keys that `input.axis2` reads as a direction. Each way of a stick is a key."""

    left: str
    right: str
    down: str
    up: str

    def __post_init__(self) -> None:
        for key in astuple(self):
            key_name(key)


WASD = Axis2("a", "d", "s", "w")
"""The keys W, A, S and D, as a direction."""
ARROWS = Axis2("left", "right", "down", "up")
"""The arrow keys, as a direction."""
DPAD = Axis2("pad_left", "pad_right", "pad_down", "pad_up")
"""A gamepad's direction pad."""
LEFT_STICK = Axis2(*STICK_KEYS["left"])
"""A gamepad's left stick."""
RIGHT_STICK = Axis2(*STICK_KEYS["right"])
"""A gamepad's right stick."""


@dataclass(frozen=True)
class MouseLook:
    """Binds an action to the mouse's movement, which `axis2` adds to that of its keys and sticks.

    It gives the points moved since the previous step or frame, times `scale`: x right, y up.
    """

    scale: float = 0.05

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", checks.number(self.scale, "MouseLook.scale", -1e3, 1e3))


@dataclass(frozen=True)
class MouseAim:
    """Binds an action to the pointer, which `axis2` gives while its keys and sticks are at rest.

    It is measured from the middle of the player's view: x right, y up, and 1 at the top edge.
    """


Binding = str | Axis2 | MouseLook | MouseAim
Actions = Mapping[str, Binding | Iterable[Binding]]
"""The type of `Game`'s `actions`: for each name, a key, a direction or a list of them."""


def parse_actions(actions: Actions | None) -> dict[str, tuple[Binding, ...]]:
    if not isinstance(actions, Mapping | None):
        example = "{'jump': ['space']}"
        raise BadTypeError(f"actions must be a dict such as {example}, not {describe(actions)}.")
    parsed = {}
    for name, given in (actions or {}).items():
        if not isinstance(name, str):
            raise BadTypeError(f"An action's name must be a string, not {describe(name)}.")
        parsed[name] = parse_bindings(name, given)
        if not parsed[name]:
            raise BadValueError(f"The action {name!r} has no keys. Give it at least one.")
    return parsed


def parse_bindings(action: str, given: Binding | Iterable[Binding]) -> tuple[Binding, ...]:
    is_several = checks.is_iterable(given) and not isinstance(given, str)
    bindings = tuple(given) if is_several else (given,)  # type: ignore[arg-type]
    if sum(isinstance(each, (MouseLook, MouseAim)) for each in bindings) > 1:
        raise BadValueError(f"The action {action!r} has the mouse twice. Make two actions.")
    return tuple(
        each
        if isinstance(each, (Axis2, MouseLook, MouseAim))
        else key_name(each, f"key (for the action {action!r})")
        for each in bindings
    )


def keys_of(bindings: Iterable[Binding]) -> frozenset[str]:
    groups = (astuple(each) if isinstance(each, Axis2) else (each,) for each in bindings)
    return frozenset(key for group in groups for key in group if isinstance(key, str))
