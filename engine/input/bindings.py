"""A game's actions as tables, and how far one is down or which way it points."""

from collections.abc import Mapping

from stepframe.engine.errors import BadValueError, NotFoundError, suggest
from stepframe.engine.input.keys import (
    KEYS,
    Actions,
    Axis2,
    Binding,
    MouseAim,
    MouseLook,
    key_name,
    keys_of,
    parse_actions,
)
from stepframe.engine.input.levels import Levels, Pair
from stepframe.engine.maths import portable

STILL = 0.0, 0.0


class Bindings:
    def __init__(
        self, actions: Actions | None, rebound: Mapping[str, tuple[Binding, ...]] | None = None
    ) -> None:
        self.defaults = parse_actions(actions)
        """As the game gave them."""
        rebound = rebound or {}
        self.actions = {name: rebound.get(name, keys) for name, keys in self.defaults.items()}
        self.keys_of = {key: frozenset({key}) for key in KEYS}
        """For each name of a key or an action."""
        self.ways: dict[str, list[frozenset[str]]] = {}
        """For each action with a direction, its keys for left, right, down and up."""
        self.mouse_of: dict[str, MouseLook | MouseAim] = {}
        """For each action that the mouse drives."""
        for name, bindings in self.actions.items():
            self.keys_of[name] = keys_of(bindings)
            for each in self.defaults[name]:
                if isinstance(each, (MouseLook, MouseAim)):
                    self.mouse_of[name] = each
                if not isinstance(each, str):
                    self.ways[name] = [frozenset()] * 4
            if axes := [vars(each).values() for each in bindings if isinstance(each, Axis2)]:
                self.ways[name] = [frozenset(way) for way in zip(*axes, strict=True)]
        self.names: dict[str, tuple[str, ...]] = dict.fromkeys(KEYS, ())
        """For each key, the names that it drives."""
        for name, keys in self.keys_of.items():
            for key in keys:
                self.names[key] += (name,)

    def known(self, name: str) -> str:
        """The name of an action or a key."""
        if not isinstance(name, str):
            key_name(name, "key or action")
        if name not in self.keys_of:
            hint = suggest(name.lower(), [*self.actions, *KEYS], len(self.actions) + 3)
            raise NotFoundError(f"There is no action or key named {name!r}. {hint}")
        return name

    def directed(self, name: str) -> str:
        """The name of an action that has a direction."""
        if self.known(name) not in self.ways:
            raise BadValueError(f"{name!r} has no direction. Bind it to sf.WASD or an sf.Axis2.")
        return name

    def value(self, levels: Levels, name: str, source: int) -> float:
        amount = levels.amount(self.keys_of[name], source)
        if levels.fed:
            x, y = levels.fed_to(name, source)
            return min(max(amount, abs(x), abs(y)), 1.0)
        return amount

    def direction(self, levels: Levels, name: str, source: int) -> Pair:
        """As it was fed, or else by its keys and sticks. The mouse is left out."""
        if levels.fed and (fed := levels.fed_to(name, source)) != STILL:
            return fed
        if not levels.amounts:
            return STILL
        amount, (left, right, down, up) = levels.amount, self.ways[name]
        x, y = (
            amount(right, source) - amount(left, source),
            amount(up, source) - amount(down, source),
        )
        length = max(portable.hypot(x, y), 1.0)
        return x / length, y / length

    def with_look(self, name: str, direction: Pair, motion: Pair) -> Pair:
        """Add the mouse's movement to the direction of an action that is bound to that."""
        mouse = self.mouse_of.get(name)
        if not isinstance(mouse, MouseLook):
            return direction
        return direction[0] + motion[0] * mouse.scale, direction[1] - motion[1] * mouse.scale
