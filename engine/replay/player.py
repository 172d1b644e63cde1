"""Reading a recording, and feeding it to a world."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from stepframe.engine import checks
from stepframe.engine.assets.paths import one_line
from stepframe.engine.assets.reading import decode_text
from stepframe.engine.errors import AssetError, Error, warn
from stepframe.engine.features.watcher import Watcher
from stepframe.engine.input.events import check_event
from stepframe.engine.profile.answers import Answer, Answers, RecordedAnswers
from stepframe.engine.profile.profile import Profile
from stepframe.engine.replay import edits
from stepframe.engine.replay.history import Moments
from stepframe.engine.replay.origin import Origin
from stepframe.engine.replay.recorder import FORMAT, VERSION
from stepframe.engine.snapshot.archive import check_version
from stepframe.engine.snapshot.encoding import digest
from stepframe.engine.world.world import World


def _step_and_sum(step: object, total: object) -> tuple[int, str]:
    return checks.integer(step, "A step", 0), checks.instance(total, str, "A sum")


def _match(player: object, save: Any) -> tuple[int | None, bytes]:
    number = None if player is None else checks.integer(player, "The local player", 0)
    return number, b"" if save is None else base64.b64decode(save, validate=True)


def _tick(*inputs: Any) -> tuple[bytes | None, ...]:
    return tuple(None if each is None else bytes.fromhex(each) for each in inputs)


_ENTRIES: dict[str, Callable[..., Any]] = {
    "frame": lambda seconds: checks.number(seconds, "A frame's time", 0),
    "steps": lambda count: checks.integer(count, "A number of steps", 0),
    "input": lambda *event: check_event(event),
    "clock": lambda paused, scale: (
        checks.flag(paused, "paused"),
        checks.number(scale, "scale", 0),
    ),
    "match": _match,
    "tick": _tick,
    "check": _step_and_sum,
    "end": _step_and_sum,
    "edit": edits.Edit.checked,
    "answer": Answer.checked,
    "mark": lambda: None,
    "back": lambda moment: checks.integer(moment, "A moment", 1),
}


class DivergenceError(Error, AssertionError):
    """Two runs that should have been the same are not."""


def is_recording(path: Path) -> bool:
    """By its first line, whatever its version."""
    try:
        with open(path, "rb") as file:
            return FORMAT in decode_text(file.read(1000)).strip().partition("\n")[0]
    except OSError:
        return False


class Recording:
    """All of a file, checked. A last line that was cut short is left out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: list[tuple[str, Any]] = []
        try:
            text = decode_text(path.read_bytes()).strip()
        except OSError as error:
            raise AssetError(f"{path}: {error.strerror}. Check its name and place.") from None
        if not text:
            raise AssetError(f"{path}: the file is empty. Record it again.")
        lines = re.split(r"\r\n?|\n", text)  # `splitlines` would also split typed text.
        try:
            self._read_header(lines[0])
            for number, line in enumerate(lines[1:], 2):
                self._read_entry(line, number, is_last=number == len(lines))
        except Error as error:
            raise AssetError(f"{path}: {error}") from None

    def _read_header(self, line: str) -> None:
        try:
            header = json.loads(line)
        except (ValueError, RecursionError):
            header = None
        check_version(header, FORMAT, VERSION)
        self.seed = checks.integer(header.get("seed"), "its seed", 0)
        self.hz = checks.number(header.get("hz"), "its hz", 0, above=True)
        self.max_steps = checks.integer(header.get("max_steps"), "its max_steps", 1)
        self.origin = Origin.of_header(header)
        self.flags = list(map(str, checks.instance(header.get("flags", []), list, "its flags")))
        begins_with = checks.instance(header.get("begins_with", []), list, "its begins_with")
        self._begins_with = list(map(check_event, begins_with))

    def _read_entry(self, line: str, number: int, is_last: bool) -> None:
        try:
            if line.strip():
                kind, *values = json.loads(line)
                checks.choice(kind, "Its first word", tuple(_ENTRIES))
                self.entries.append((kind, _ENTRIES[kind](*values)))
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            if not (is_last and isinstance(error, json.JSONDecodeError)):
                raise AssetError(
                    f"line {number} is damaged ({error}). To play up to there, cut the file at it."
                ) from None

    def prepare(self, world: World) -> None:
        """Before `setup`: give a world the settings, keys and slots of whoever made this."""
        answers = (data for kind, data in self.entries if kind == "answer")
        world.cached(Profile).answers = RecordedAnswers(answers)
        for event in self._begins_with:
            self.feed(world, event)

    def feed(self, world: World, event: Sequence[Any]) -> None:
        try:
            world.input._feed(event)
        except Error as error:
            raise AssetError(
                one_line(f"{self.path} is of another game, or another version of it. {error}")
            ) from None

    def forget_checksums(self) -> None:
        self.entries = [entry for entry in self.entries if entry[0] not in ("check", "end")]

    @property
    def window_size(self) -> tuple[int, int] | None:
        """In the first frame, unless that was the default."""
        early = takewhile(lambda entry: entry[0] != "frame", self.entries)
        sizes = (data[1:] for kind, data in early if kind == "input" and data[0] == "size")
        return next((size for size in sizes if all(size)), None)


class Player(Watcher):
    """Compares a replay with its recording, up to the first checksum that differs.

    That raises `DivergenceError` if the recording was made on this platform with these versions.
    Otherwise nothing promised that they would agree, so it warns, and the replay goes on.
    """

    def __init__(self, recording: Recording, world: World, flags: Sequence[str] = ()) -> None:
        """`world` is fresh, has had `recording.prepare`, and was launched with `flags`."""
        self.recording, self.world, self._flags = recording, world, list(flags)
        self.steps = self.matched = 0
        self._match: Any = None
        self._checksums = dict(data for kind, data in recording.entries if kind == "check")
        self._moments = Moments(data for kind, data in recording.entries if kind == "back")
        self.compares = bool(self._checksums)
        self.drifted: str | None = None
        """When a recording from elsewhere first differed, as in "at step 7", if it has."""
        self._compare()
        world.time._max_steps = recording.max_steps
        world.watch(self)

    def frames(self) -> Iterator[float]:
        """Runs a frame each time, and yields the seconds that it took when it was recorded."""
        world, clock = self.world, (False, 1.0)
        try:
            for kind, data in self.recording.entries:
                if kind == "input":
                    self.recording.feed(world, data)
                if kind in ("input", "check", "answer"):
                    continue
                # A line is written only when the clock is not as it was at the line before.
                world.time.paused, world.time.scale = clock = data if kind == "clock" else clock
                if kind == "end" and self.compares:
                    self._compare_end(*data)
                elif kind == "steps":
                    world.step(data)
                elif kind == "edit":
                    edits.apply(world, data)
                elif kind == "mark":
                    self._moments.pass_one(world)
                elif kind == "back":
                    self._moments.go_back(world, data)
                elif kind == "frame":
                    world.advance(data)
                    yield data
                elif kind in ("match", "tick"):
                    yield from self._play_match(kind, data)
        finally:
            if self._match is not None:
                self._match.close()
            world.unwatch(self)
            world.cached(Profile).answers = Answers()
        if self.steps < max(self._checksums, default=0):
            self._other_length(max(self._checksums))

    def _play_match(self, kind: str, data: Any) -> Iterator[float]:
        from stepframe.engine.replay.match import ReplayedSession

        if kind == "match":
            if self._match is not None:
                self._match.close()
            self._match = ReplayedSession(self.world, *data)
        elif self._match is None:
            raise AssetError(
                f"{self.recording.path} has a tick before its match, so it is damaged."
            )
        else:
            self._match.run_tick(data)
            yield self.world.time.dt

    def after_step(self, world: World) -> None:
        self.steps += 1
        self._moments.pass_one(world)
        self._compare()

    def _compare(self) -> None:
        if self.steps in self._checksums:
            self._hold_to(self._checksums[self.steps])

    def _compare_end(self, steps: int, checksum: str) -> None:
        if steps != self.steps:
            self._other_length(steps)
        else:
            self._hold_to(checksum)

    def _checksum(self) -> str:
        """The world's, worked out as the recording's were."""
        if self.recording.origin.checksum_scheme == 1:
            return digest(self.world._saving().summary(with_looks=True))
        return self.world.checksum()

    def _hold_to(self, checksum: str) -> None:
        if checksum == self._checksum():
            self.matched = self.steps
            return
        when = f"at step {self.steps}" if self.steps else "after setup, at step 0"
        if self.steps > self.matched + 1:
            when = f"between steps {self.matched + 1} and {self.steps}"
        elif self.steps == self.matched > 0:
            when = f"after its last step, step {self.steps}"
        self._diverge(
            when,
            f"The replay first differs from {self.recording.path} {when}.",
            "The platform and versions are the same, so either the game has changed, or it is "
            "not deterministic: try assert_deterministic.",
        )

    def _other_length(self, steps: int) -> None:
        self._diverge(
            "in its number of steps",
            f"The replay of {self.recording.path} ran {self.steps} steps, but the recording has "
            f"{steps}.",
            "Does the game pause or scale time differently now?",
        )

    def _diverge(self, when: str, finding: str, cause_if_local: str) -> None:
        if self._flags != self.recording.flags:
            then, now = (" ".join(each) or "none" for each in (self.recording.flags, self._flags))
            said = f"It was recorded with other flags of features: {then}, not {now}."
            raise DivergenceError(one_line(f"{finding} {said} Give --replay the same."))
        differences = self.recording.origin.differences(Origin.here())
        if not differences:
            raise DivergenceError(f"{finding} {cause_if_local}")
        self._checksums.clear()
        self.compares, self.drifted = False, when
        warn(
            one_line(
                f"{finding} It was recorded with {'; '.join(differences)}. It plays on with the "
                "recorded input and nothing more is compared, so it may end differently."
            )
        )
