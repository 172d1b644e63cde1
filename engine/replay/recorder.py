"""Writing a recording. docs/save-format.md has the format."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter
from typing import Any, Self

from stepframe.engine.errors import AssetError, Error, StateError, warn
from stepframe.engine.features.watcher import Watcher
from stepframe.engine.input.preferences import Preferences
from stepframe.engine.profile.profile import Profile
from stepframe.engine.replay.origin import Origin
from stepframe.engine.world.world import World

FORMAT, VERSION = "stepframe recording", 2
_VERSION_OFFLINE = 1
"""Version 2 only adds the lines of a match, so other recordings still say 1."""

# A checksum takes time by the entity, so larger worlds are checked less often.
_ENTITIES_A_STEP, _LONGEST_GAP = 500, 600
_SHARE_WHEN_LIVE = 0.25
"""Of a step's real time, the most that checksums may take on average while someone plays."""


class Recorder(Watcher):
    """Each frame is in the file before it runs, so the file has whatever led to a crash."""

    def __init__(
        self,
        world: World,
        path: Path,
        title: str = "",
        flags: Sequence[str] = (),
        *,
        live: bool = False,
    ) -> None:
        """`flags` are those of features, with which the world was launched."""
        if world.time.tick or any(isinstance(each, Recorder) for each in world._loop.watchers):
            raise StateError("A recording begins with its world. Record one fresh from game.start.")
        self._first_checksum = first = world.checksum()
        try:
            self._file = open(path, "w", encoding="ascii", newline="\n")  # noqa: SIM115
        except OSError as error:
            raise AssetError(
                f"{path} cannot be written ({error.strerror}). Choose another."
            ) from None
        self._world, self.path = world, path
        self.steps = self._checked = self._marks = 0
        self._live, self._costs = live, (0.0, 0.0)
        """Seconds that the last two checksums took. One alone may have met a stall."""
        self._clock = False, 1.0
        self.has_failed = False
        header = {"format": FORMAT, "version": _VERSION_OFFLINE} | Origin.here().header()
        rates = {
            "seed": world._parts.chance.seed,
            "hz": world.time._hz,
            "max_steps": world.time._max_steps,
        }
        if flags:
            header["flags"] = list(flags)
        profile, keys = world.cached(Profile), world.input
        if began_with := profile.began_with.since(Preferences(), keys._fields):
            header["begins_with"] = began_with
        self._header = header | {"title": title} | rates
        self._answers = profile.answers
        self._first_tick: int | None = None
        """Of the latest match, less the steps of earlier ones. None until there has been one."""
        self._steps_before_match = 0
        world.watch(self)
        self._write(self._header, *self._early_answers(), ["check", 0, first])
        self._answers.listener = lambda answer: self._write(answer.line())
        after_setup = world._first_input.preferences or Preferences()
        for event in keys._preferences.since(after_setup, keys._fields):
            self.on_input(world, event)

    def begin_match(self, world: World) -> None:
        """What came before is dropped, since to replay it would host or join again."""
        from stepframe.engine.net.peer_saves import save_of

        is_fresh = self._first_tick is None and world.checksum() == self._first_checksum
        try:
            save = None if is_fresh else base64.b64encode(save_of(world)).decode()
            if self._first_tick is None:
                self._file.seek(0)
                self._file.truncate()
                self.steps = 0
                self._put(self._header | {"version": VERSION}, *self._early_answers())
        except (Error, OSError) as error:
            self._fail(f"The match cannot be recorded in {self.path}. {error}")
            return
        self._first_tick = world.time.tick - self.steps
        self._steps_before_match = self.steps
        self._put(["match", world.local_player, save])

    def after_tick(self, inputs: Sequence[bytes | None]) -> None:
        self.steps += 1
        self._put(["tick", *(None if each is None else each.hex() for each in inputs)])

    def after_agreement(self, tick: int, checksum: str, *, is_last: bool) -> None:
        """Only the host's checksums are kept, so a guest's recording outlasts its desync.

        The state in which a match began is not, since that step's number is the last match's end.
        """
        if self._first_tick is not None and tick > self._first_tick + self._steps_before_match:
            self._put(["check", tick - self._first_tick, checksum])
            if is_last:
                self._put(["end", tick - self._first_tick, checksum])

    def before_frame(self, world: World, seconds: float) -> None:
        self._write(*self._clock_changes(), ["frame", seconds])

    def before_manual_steps(self, world: World, count: int) -> None:
        self._write(*self._clock_changes(), ["steps", count])

    def on_input(self, world: World, event: tuple[Any, ...]) -> None:
        self._write(["input", *event])

    def after_step(self, world: World) -> None:
        if self._first_tick is not None:
            return
        self.steps += 1
        gap = world.count() // _ENTITIES_A_STEP
        if self._live:
            gap = max(gap, int(min(self._costs) / (world.time.dt * _SHARE_WHEN_LIVE)))
        if self.steps - self._checked > min(gap, _LONGEST_GAP):
            self._checked, began = self.steps, perf_counter()
            self._write(["check", self.steps, world.checksum()])
            self._costs = self._costs[1], perf_counter() - began

    @property
    def moment(self) -> int:
        """The number of the latest step's end or mark. A "back" line names one."""
        return self.steps + self._marks

    def mark(self) -> None:
        self._marks += 1
        self.note("mark")

    def note(self, *line: Any) -> None:
        """Write what the overlay does between steps."""
        self._write(*self._clock_changes(), line)

    def close(self, *, whole: bool) -> None:
        """`whole` is false if a step may have been left half run, which no replay would match."""
        if whole and not self._file.closed and self._first_tick is None:
            self._write(*self._clock_changes(), ["end", self.steps, self._world.checksum()])
        self._world.unwatch(self)
        self._answers.listener = None
        try:
            self._file.close()
        except OSError:  # `_write` has said so.
            return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: object, *_: object) -> None:
        self.close(whole=raised is None)

    def _early_answers(self) -> list[Any]:
        return [answer.line() for answer in self._answers.early]

    def _clock_changes(self) -> list[Any]:
        """The overlay, for one, pauses from outside any system."""
        before, self._clock = self._clock, (self._world.time.paused, self._world.time.scale)
        return [] if before == self._clock else [["clock", *self._clock]]

    def _write(self, *lines: Any) -> None:
        """For what happens offline, which is not kept once there has been a match."""
        if self._first_tick is None:
            self._put(*lines)

    def _put(self, *lines: Any) -> None:
        if self._file.closed:
            return
        try:
            self._file.write("".join(f"{json.dumps(line)}\n" for line in lines))
            self._file.flush()
        except OSError as error:
            self._fail(
                f"{self.path} cannot be written ({error.strerror}), so the recording ends here."
            )

    def _fail(self, message: str) -> None:
        self.has_failed = True
        self.close(whole=False)
        warn(message)
