"""Takes each input event to exactly one step and exactly one run of the frame systems."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from stepframe.engine.clock.clock import Clock
from stepframe.engine.clock.phase import Phase
from stepframe.engine.errors import BadValueError, StateError
from stepframe.engine.input.bindings import STILL, Bindings
from stepframe.engine.input.events import PREFERENCES, Event, check_event
from stepframe.engine.input.interface import Interface
from stepframe.engine.input.keys import MouseAim
from stepframe.engine.input.levels import ANY, NOTHING, Edges, Levels, Pair, seat_of
from stepframe.engine.input.link import Link
from stepframe.engine.input.preferences import Preferences
from stepframe.engine.input.seats import Seats
from stepframe.engine.input.settings import Plain, Settings, fields_of


class InputState(NamedTuple):
    """All of it, and immutable. The dead zone and the mouse's capture are not state."""

    stepped: Levels = Levels()
    step_edges: Edges = NOTHING
    now: Levels = Levels()
    shown: Edges = NOTHING
    for_step: Edges = NOTHING
    for_frame: Edges = NOTHING
    fed: tuple[Edges, ...] = ()
    using_gamepad: bool = False
    preferences: Preferences | None = None
    """None leaves them as they are. No document has them, so no load brings old ones back."""

    def seen_by_step(self) -> dict[str, Any]:
        """What the latest step saw, as plain data. Nothing in it depends on frames."""
        edges = self.step_edges.plain(with_strokes=False)
        return {"stepped": self.stepped.plain(), "step_edges": edges}

    def plain(self) -> dict[str, Any]:
        """As data that JSON keeps."""
        return self.seen_by_step() | {
            "step_edges": self.step_edges.plain(),
            "now": self.now.plain(),
            "shown": self.shown.plain(),
            "for_step": self.for_step.plain(),
            "for_frame": self.for_frame.plain(),
            "fed": [edges.plain() for edges in self.fed],
            **({"using_gamepad": True} if self.using_gamepad else {}),
        }


class Delivery:
    """The side of `Input` that the world, snapshots and recordings use."""

    def __init__(self, bindings: Bindings, settings: type[Settings]) -> None:
        self._bindings, self._names = bindings, bindings.names
        self._fields = fields_of(settings)
        self._preferences = Preferences()
        self._phase, self._clock, self._seats = Phase(), Clock(), Seats()
        """A world puts its own here."""
        self._interface = Interface()
        self._link: Link | None = None
        """While the world is online."""
        self._tap: Callable[[Event], object] | None = None
        """Gets each event that changes something, bar those from systems, which a replay reruns."""
        self._now = self._stepped = Levels()
        self._step_edges = self._shown = self._for_step = self._for_frame = NOTHING
        self._using_gamepad = False
        self._fed: list[Edges] = []
        """Not yet routed. They stay apart, so that sums do not depend on where frames fell."""

    def _feed(self, event: Sequence[Any]) -> None:
        """The one way in. `events.py` lists the events."""
        checked = check_event(event)
        (self._prefer if checked[0] in PREFERENCES else self._take)(checked)

    def _prefer(self, event: Event) -> None:
        """Unlike other input it counts at once, even in a step."""
        if self._link is not None and self._phase.in_step:
            raise StateError(
                "A step cannot change keys or settings in an online game, since each machine has "
                "its own. Use a frame system, or an sf.LocalMenu."
            )
        before = self._preferences
        self._change(before.after(event, self._fields, self._bindings.defaults), self._now)
        if self._preferences != before:
            self._tell(event)

    def _unbind(self) -> None:
        for action in self._preferences.keys:
            self._prefer(("bind", action, None))

    def _change(self, preferences: Preferences, now: Levels) -> None:
        """A key that is down as it is bound was pressed to choose it, so it presses nothing."""
        held, self._now = self._now.held, now
        self._adopt(preferences)
        if released := held - self._now.held:
            self._fed.append(Edges(released=released))

    def _adopt(self, preferences: Preferences) -> None:
        if preferences.keys != self._preferences.keys:
            self._use(Bindings(self._bindings.defaults, preferences.keys))
        self._preferences = preferences

    def _use(self, bindings: Bindings) -> None:
        self._bindings, self._names = bindings, bindings.names
        self._now = self._now.rebound(bindings.names, self._seats.count > 0)
        self._stepped = self._stepped.rebound(bindings.names, self._seats.count > 0)
        if self._link is not None:
            self._link.rebind(bindings)

    def _setting(self, name: str) -> Plain:
        if self._link is not None and self._phase.in_step:
            raise StateError(
                f"A step cannot read the setting {name!r} in an online game, since each machine "
                "has its own. Read it in a frame system, or keep a rule of the match in a resource."
            )
        return self._preferences.settings.get(name, self._default(name))

    def _default(self, name: str) -> Plain:
        return self._preferences.default_of(self._fields[name])

    def _take(self, event: Event) -> None:
        if self._link is not None and self._phase.in_step:
            raise StateError(
                "A step cannot feed input in an online game, since a rollback runs it again. "
                "Feed it from a frame system, or have the step act on the world itself."
            )
        now, edges = self._now.after(event, self._names, self._seats.count > 0)
        self._note_device(now, edges)
        if self._preferences.awaited is not None and (went_down := now.down - self._now.down):
            key, _ = max(sorted(went_down), key=now.amounts.__getitem__)
            self._change(self._preferences.after_choosing(key, self._bindings.defaults), now)
        elif edges != NOTHING:
            self._fed.append(edges)
            self._now = now
        elif now != self._now:
            self._now = now
        else:
            return
        self._tell(event)

    def _note_device(self, now: Levels, edges: Edges) -> None:
        """A stick counts once it is down as a key, so one that drifts does not."""
        if now.down is not self._now.down and (went_down := now.down - self._now.down):
            self._using_gamepad = any(pad != ANY for _, pad in went_down)
        elif self._using_gamepad and (any(edges.mouse) or any(edges.wheel) or not now.pads):
            self._using_gamepad = False

    def _tell(self, event: Event) -> None:
        if self._tap is not None and not self._phase.system:
            self._tap(event)

    def _levels(self) -> Levels:
        """A step sees what was latched as it began. Everyone else sees the present."""
        return self._stepped if self._phase.in_step else self._now

    def _direction(self, name: str, source: int) -> Pair:
        """Of an action, by this machine's devices."""
        bindings, levels = self._bindings, self._levels()
        direction = bindings.direction(levels, name, source)
        if name not in bindings.mouse_of or source not in (ANY, seat_of(0)):
            return direction
        if isinstance(bindings.mouse_of[name], MouseAim) and direction == STILL:
            return self._seats.senses.pointer(levels.position, levels.size)
        return bindings.with_look(name, direction, self._shown.mouse)

    def _refuse_in_step(self, what: str) -> None:
        """For a read of something that only this machine knows."""
        if self._link is not None and self._phase.in_step:
            raise StateError(
                f"A step cannot read {what} in an online game, since the other machines do not "
                "have it. Bind an action and read world.input.player(n), or use a frame system. "
                "sf.MouseLook and sf.MouseAim bind the mouse."
            )

    def _go_online(self, local_player: int | None) -> Link:
        if not self._seats.count:
            raise StateError("Only a game with players can go online. Give Game players=2 or more.")
        self._take_devices()
        for action, seat in list(self._now.fed):
            if seat != seat_of(0):  # What was set for the others here is not this player's doing.
                self._now = self._now.after(
                    ("set", action, 0.0, 0.0, seat_of(seat)), self._names, True
                )[0]
        devices = weakref.proxy(self)
        self._link = Link(self._bindings, self._seats, lambda: devices._take_devices())
        self._link.local_player = local_player
        return self._link

    def _take_devices(self) -> tuple[Levels, Edges]:
        self._route(to_steps=True)
        edges, self._for_step = self._for_step, NOTHING
        return self._now, edges

    def _route(self, to_steps: bool) -> None:
        for edges in self._fed:
            self._for_frame = self._for_frame.then(edges)
            if to_steps:
                self._for_step = self._for_step.then(edges)
        self._fed.clear()

    def _begin_step(self) -> None:
        seats = self._seats
        if seats.count:
            if self._link is not None:
                self._link.begin_step(self._clock.tick)
                return
            if seats.present is not seats.everyone:
                seats.seat(seats.everyone)
        if self._fed:
            self._route(to_steps=True)
        self._stepped = self._now
        self._shown = self._step_edges = self._for_step
        self._for_step = NOTHING
        self._interface.taken = ()

    def _begin_frame(self) -> None:
        self._shown, self._for_frame = self._for_frame, NOTHING
        self._interface.begin_frame()
        if self._link is not None:
            self._link.begin_frame()

    def _unstepped_mouse(self) -> tuple[float, float]:
        if self._clock.paused or self._phase.in_step:
            return 0.0, 0.0
        waiting = self._for_step
        for edges in self._fed:
            waiting = waiting.then(edges)
        if self._link is None:
            return waiting.mouse
        sampled = self._link.turn_after(self._clock.tick)
        return waiting.mouse[0] + sampled[0], waiting.mouse[1] + sampled[1]

    def _capture(self) -> InputState:
        if self._link is not None:  # A save that is sent to a guest must not hold the host's keys.
            return InputState()
        return InputState(
            stepped=self._stepped,
            step_edges=self._step_edges,
            now=self._now,
            shown=self._shown,
            for_step=self._for_step,
            for_frame=self._for_frame,
            fed=tuple(self._fed),
            using_gamepad=self._using_gamepad,
            preferences=self._preferences,
        )

    def _resume(self, state: InputState) -> None:
        if self._link is not None:
            return
        if state.preferences is not None and state.preferences is not self._preferences:
            self._adopt(state.preferences)
        self._stepped, self._step_edges = state.stepped, state.step_edges
        self._now, self._shown = state.now, state.shown
        self._for_step, self._for_frame = state.for_step, state.for_frame
        self._fed = list(state.fed)
        self._using_gamepad = state.using_gamepad

    def _resume_plain(self, data: Any) -> None:
        """Take up what `InputState.plain` gave. If that is damaged, nothing changes."""
        try:
            names, seated = self._names, self._seats.count > 0
            levels = {
                key: Levels.from_plain(data[key], names, seated) for key in ("now", "stepped")
            }
            parts = "step_edges", "shown", "for_step", "for_frame"
            edges = {key: Edges.from_plain(data[key]) for key in parts}
            fed = tuple(map(Edges.from_plain, data["fed"]))
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise BadValueError(f"The saved state of the input is damaged ({error!r}).") from None
        fields: dict[str, Any] = {**levels, **edges, "fed": fed}
        self._resume(InputState(**fields, using_gamepad=bool(data.get("using_gamepad"))))
