"""`State`: one phase of a game, such as its menu, with the systems that run only then."""

from collections.abc import Callable, Iterable

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError, BadValueError, describe
from stepframe.engine.features.systems import System, check_system, check_systems
from stepframe.engine.world.world import World


class State:
    """Its systems run after the game's own, while it is `world.state`.

    It owns what `enter` and its systems spawn, and that is despawned after `exit`. While a
    `frozen` state is current, animation, physics, particles and timers stand still.

    While a `modal` state is in the stack, the widgets under it take no focus, mouse or keys. With
    `hides_below`, the HUD elements of the states under it are hidden.
    """

    def __init__(
        self,
        name: str,
        *,
        enter: Callable[[World], object] | None = None,
        exit: Callable[[World], object] | None = None,
        fixed: Iterable[System] = (),
        late: Iterable[System] = (),
        frame: Iterable[System] = (),
        frozen: bool = False,
        modal: bool = False,
        hides_below: bool = False,
    ) -> None:
        self.name = checks.instance(name, str, "A State's name")
        for what, system in (("enter", enter), ("exit", exit)):
            if system is not None:
                check_system(system, f"The {what} of the state {name!r}")
        self.enter, self.exit = enter, exit
        self.fixed = check_systems(fixed, f"The fixed of the state {name!r}")
        self.late = check_systems(late, f"The late of the state {name!r}")
        self.frame = check_systems(frame, f"The frame of the state {name!r}")
        self.frozen = checks.flag(frozen, "A State's frozen")
        self.modal = checks.flag(modal, "A State's modal")
        self.hides_below = checks.flag(hides_below, "A State's hides_below")


def check_states(states: Iterable[State]) -> tuple[State, ...]:
    if not checks.is_iterable(states) or isinstance(states, (str, set, frozenset)):
        raise BadTypeError(f"Game's states must be a list of sf.State, not {describe(states)}.")
    listed = tuple(checks.instance(each, State, "Each of Game's states") for each in states)
    names = [state.name for state in listed]
    for name in names:
        if names.count(name) > 1:
            raise BadValueError(f"Game's states has two named {name!r}. Rename one.")
    return listed
