"""`world.input`: each press, release and movement reaches one step and one run of frame systems."""

import math
from dataclasses import astuple, dataclass, field

from stepframe.engine import checks
from stepframe.engine.errors import BadValueError, NotFoundError, suggest
from stepframe.engine.input.keys import KEYS, Actions, Axis2, key_name, parse_actions


@dataclass(slots=True)
class Edges:
    """What happened over some stretch of time. The sets hold keys' and actions' names."""

    pressed: set[str] = field(default_factory=set)
    released: set[str] = field(default_factory=set)
    dx: float = 0.0
    dy: float = 0.0

    def add(self, later: "Edges") -> None:
        self.pressed |= later.pressed
        self.released |= later.released
        self.dx += later.dx
        self.dy += later.dy


class Input:
    """A name is an action's or a key's; an action hides a key of the same name.

    An action is held while any of its keys is. Outside a system, `pressed`, `released` and
    `mouse_delta` are those of the latest step or frame.
    """

    def __init__(self, actions: Actions | None = None) -> None:
        self._bindings = parse_actions(actions)
        self._keys_of = {key: frozenset({key}) for key in KEYS}
        for name, bindings in self._bindings.items():
            groups = (astuple(each) if isinstance(each, Axis2) else (each,) for each in bindings)
            self._keys_of[name] = frozenset().union(*groups)
        self._held: set[str] = set()
        self._position = (0.0, 0.0)
        self._size = (1280, 720)
        self._fed: Edges | None = None
        self._to_steps = True
        self._for_step, self._for_frame, self._shown = Edges(), Edges(), Edges()

    def held(self, name: str) -> bool:
        """Whether it is down now."""
        return not self._held.isdisjoint(self._keys_of[self._known(name)])

    def pressed(self, name: str) -> bool:
        """Whether it went down since the previous step, or, in a frame system, frame."""
        return self._known(name) in self._shown.pressed

    def released(self, name: str) -> bool:
        """Whether it came up since the previous step, or, in a frame system, frame."""
        return self._known(name) in self._shown.released

    def axis2(self, name: str) -> tuple[float, float]:
        """The direction of an action bound to an `Axis2`: x right, y up, no longer than 1."""
        axes = [
            each for each in self._bindings.get(self._known(name), ()) if isinstance(each, Axis2)
        ]
        if not axes:
            raise BadValueError(f"{name!r} has no direction. Bind it to sf.WASD or an sf.Axis2.")
        held = self._held
        x = any(axis.right in held for axis in axes) - any(axis.left in held for axis in axes)
        y = any(axis.up in held for axis in axes) - any(axis.down in held for axis in axes)
        length = max(math.hypot(x, y), 1.0)
        return x / length, y / length

    @property
    def mouse_delta(self) -> tuple[float, float]:
        """How far the mouse moved since the previous step or frame: x right, y down."""
        return self._shown.dx, self._shown.dy

    @property
    def mouse_position(self) -> tuple[float, float]:
        """From the window's top left, in the units of `window_size`."""
        return self._position

    @property
    def window_size(self) -> tuple[int, int]:
        """Width and height in the units that the mouse moves in. A test may set it."""
        return self._size

    @window_size.setter
    def window_size(self, size: tuple[int, int]) -> None:
        self._size = checks.size(size, "window_size")

    def press(self, key: str) -> None:
        """Put a key down. Nothing happens if it is down already, so repeats do not count."""
        if key_name(key) not in self._held:
            self._feeding().pressed.update(self._idle_names(key))
            self._held.add(key)

    def release(self, key: str) -> None:
        """Let a key up. Nothing happens if it is up already."""
        if key_name(key) in self._held:
            self._held.remove(key)
            self._feeding().released.update(self._idle_names(key))

    def release_all(self) -> None:
        """Let every key up, as the window does when it loses the focus."""
        for key in sorted(self._held):
            self.release(key)

    def move_mouse(self, dx: float, dy: float, *, to: tuple[float, float] | None = None) -> None:
        """Move the mouse by (dx, dy). `to` is where it ends, if that is not the sum."""
        dx, dy = checks.number(dx, "dx"), checks.number(dy, "dy")
        if to is None:
            self._position = self._position[0] + dx, self._position[1] + dy
        else:
            x, y = checks.finite_floats(to, "The mouse's position", 2).tolist()
            self._position = x, y
        self._feeding().add(Edges(dx=dx, dy=dy))

    def _unstepped_mouse(self) -> tuple[float, float]:
        """Movement that has been fed but has not reached a step. Zero while paused."""
        if not self._to_steps:
            return 0.0, 0.0
        fed = self._fed or Edges()
        return self._for_step.dx + fed.dx, self._for_step.dy + fed.dy

    def _known(self, name: str) -> str:
        if not isinstance(name, str):
            key_name(name, "key or action")
        if name not in self._keys_of:
            hint = suggest(name.lower(), [*self._bindings, *KEYS], len(self._bindings) + 3)
            raise NotFoundError(f"There is no action or key named {name!r}. {hint}")
        return name

    def _idle_names(self, key: str) -> list[str]:
        """The names that `key` belongs to and of which no key is held."""
        names = ((name, self._keys_of[name]) for name in (key, *self._bindings))
        return [name for name, keys in names if key in keys and self._held.isdisjoint(keys)]

    def _feeding(self) -> Edges:
        if self._fed is None:
            self._fed = Edges()
        return self._fed

    def _route(self, to_steps: bool) -> None:
        self._to_steps = to_steps
        if self._fed is not None:
            self._for_frame.add(self._fed)
            if to_steps:
                self._for_step.add(self._fed)
            self._fed = None

    def _begin_step(self) -> None:
        self._route(to_steps=True)
        self._shown, self._for_step = self._for_step, Edges()

    def _begin_frame(self) -> None:
        self._shown, self._for_frame = self._for_frame, Edges()
