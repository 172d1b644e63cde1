"""Where a window's frames come from: a player, or a recording."""

from argparse import Namespace
from time import perf_counter, sleep
from typing import Any

from stepframe.engine.input.state import Input, Quit
from stepframe.engine.replay.player import Player
from stepframe.engine.replay.recorder import Recorder
from stepframe.engine.world.world import World
from stepframe.overlay import Overlay
from stepframe.systems.loading.preloading import is_waiting
from stepframe.systems.render.renderer import Renderer

HEADLESS_FRAME = 1 / 60
_MOST_LAG = 0.1
"""Seconds that a replay makes up for by drawing fewer frames. Past that, it runs slow."""
_LONGEST_WAIT = 0.5
"""A recorded frame may have lasted hours, in a laptop that slept."""


class Live:
    """Real time, or 1/60 s a frame when headless, and real input."""

    def __init__(self, world: World, headless: bool, recorder: Recorder | None) -> None:
        self.input = world.input
        self.overlay: Overlay | None = Overlay(world)
        self.is_over = False
        self._world, self._headless, self._recorder = world, headless, recorder
        self._then: float | None = None
        self._match: Any = None
        """The session that --host or --join began."""

    def go_online(self, flags: Namespace) -> None:
        from stepframe.host import matches  # An offline run imports none of it.

        self._match = matches.go_online(self._world, flags)

    def advance(self) -> None:
        """moderngl-window's timer is the wall clock, which can go backwards."""
        world, seconds = self._world, HEADLESS_FRAME if self._headless else 0.0
        match = world.online
        if self._then is not None and (match is not None or not self._headless):
            if self._headless:  # The other machines keep real time.
                sleep(max(self._then + HEADLESS_FRAME - perf_counter(), 0))
            then, self._then = self._then, perf_counter()
            seconds = self._then - then
        asked_before = world.events(Quit)  # By setup, or in a step that the overlay ran.
        world.advance(0.0 if not self._headless and is_waiting(world) else seconds)
        quits = asked_before + world.events(Quit)
        if match is None:
            self.is_over = bool(quits)
        else:
            from stepframe.host.matches import ends_the_run

            self.is_over = ends_the_run(match, quits, is_from_flags=match is self._match)

    def draw(self, renderer: Renderer) -> None:
        if self.overlay is not None:
            self.overlay.update(renderer)
        renderer.draw(self._world)

    def keep_pace(self) -> bool:
        """Whether to draw this frame."""
        return True

    def start_clock(self) -> None:
        """After the first frame, which compiles shaders. That is not play time."""
        self._then = perf_counter()

    def close(self, *, normally: bool) -> None:
        try:
            self._leave_the_match(normally)
        finally:
            self._close_the_recording(normally)

    def _leave_the_match(self, normally: bool) -> None:
        of_flags, self._match = self._match, None
        if (match := of_flags or self._world.online) is not None:
            from stepframe.host import matches

            matches.close(match, normally=normally, is_from_flags=match is of_flags)

    def _close_the_recording(self, normally: bool) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder is not None:
            recorder.close(whole=normally)
            if not recorder.has_failed:
                print(f"Saved a recording of {recorder.steps} steps to {recorder.path}")


class Replay:
    """At the recorded pace, or flat out when headless."""

    def __init__(self, player: Player, headless: bool, drawn: bool) -> None:
        self.input = Input()
        """The window's own input goes here, and so nowhere."""
        self.overlay: Overlay | None = None
        """It would repeat the pauses and steps that the recording has already."""
        self.is_over = False
        self._world, self._headless, self._drawn = player.world, headless, drawn
        self._player = player
        self._frames = self._player.frames()
        self._left = sum(kind in ("frame", "tick") for kind, _ in player.recording.entries)
        self._due: float | None = None
        self._drawn_at = 0.0
        self._closed = False

    def advance(self) -> None:
        seconds, self._left = next(self._frames, 0.0), self._left - 1
        if self._due is not None:
            self._due += min(seconds, _LONGEST_WAIT)
        if self._left <= 0:
            self.is_over = next(self._frames, None) is None

    def draw(self, renderer: Renderer) -> None:
        renderer.draw(self._world)

    def keep_pace(self) -> bool:
        if self._headless:  # Motion blur needs the frame before the one that is kept.
            return self._drawn and self._left <= 1
        if self._due is None:
            return True
        now = perf_counter()
        if now > self._due and now - self._drawn_at < _MOST_LAG:
            return False
        sleep(max(self._due - now, 0))
        self._due, self._drawn_at = max(self._due, now - _MOST_LAG), perf_counter()
        return True

    def start_clock(self) -> None:
        self._due = self._drawn_at = perf_counter()

    def close(self, *, normally: bool) -> None:
        if normally and not self._closed:
            print(f"{self._verdict()} The final checksum is {self._world.checksum()}.")
        self._closed = True

    def _verdict(self) -> str:
        steps, matched, path = self._player.steps, self._player.matched, self._player.recording.path
        if drifted := self._player.drifted:
            return (
                f"Replayed {steps} steps of {path}, which is from another platform or version "
                f"and first differs {drifted}."
            )
        if not self._player.compares:
            return f"Replayed {steps} steps of {path}, with no checksums to compare."
        if not self.is_over:
            return f"Stopped after {steps} steps of {path}. The first {matched} matched."
        if matched < steps:
            return f"{path} was cut short. Of its {steps} steps, the first {matched} matched."
        return f"All {steps} steps matched {path}."
