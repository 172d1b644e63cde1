"""The latest steps of a world, to go back through."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from stepframe.engine.errors import AssetError, Error
from stepframe.engine.features.watcher import Watcher
from stepframe.engine.replay import edits
from stepframe.engine.replay.recorder import Recorder
from stepframe.engine.snapshot.snapshot import Snapshot
from stepframe.engine.world.world import World

MOST_STEPS = 600
MOST_BYTES = 128 << 20
"""Of what changes from step to step. One whole copy of the world comes on top."""

_SAMPLED_FROM = 64
"""A list this long is judged by its first member."""
_ATOM_BYTES = 32
_RECORDS = tuple(f"stepframe.engine.{name}." for name in ("snapshot", "storage", "world", "poses"))


class _Kept(NamedTuple):
    snapshot: Snapshot
    size: int
    """The bytes that it does not share with the one before."""
    moment: int
    """Of the recording, if one is being made."""


class History(Watcher):
    """While it watches a world, it keeps a snapshot of each step. The last is the present.

    Edits and steps back go through it, so that they reach any recording that is being made.
    """

    def __init__(self) -> None:
        self.fault = ""
        """Why the latest snapshot could not be taken, if it could not."""
        self._kept: deque[_Kept] = deque()
        self._bytes = 0
        self._met: set[int] = set()
        """The ids of what the latest snapshot is made of."""

    @property
    def steps(self) -> int:
        """How far it can go back."""
        return max(len(self._kept) - 1, 0)

    def after_step(self, world: World) -> None:
        if world.online is not None:  # A match cannot go back, and runs some steps several times.
            self.forget()
            return
        try:
            snapshot = world.snapshot()
        except Error as error:  # A game that never rewinds may hold what cannot be captured.
            self.forget()
            self.fault = str(error)
            return
        self.fault = ""
        size, recorder = self._weigh(snapshot), _recorder_of(world)
        self._kept.append(_Kept(snapshot, size, recorder.moment if recorder else 0))
        self._bytes += size
        while self.steps > MOST_STEPS or (self.steps > 1 and self._is_too_large()):
            self._bytes -= self._kept.popleft().size

    def keep_present(self, world: World) -> None:
        """Between steps. It takes the place of the latest step's snapshot."""
        if self._kept:
            self._drop_latest()
        if recorder := _recorder_of(world):
            recorder.mark()
        self.after_step(world)

    def edit(self, world: World, edit: edits.Edit, check: Callable[[Any], None]) -> None:
        edits.apply(world, edit, check)
        if recorder := _recorder_of(world):
            recorder.note("edit", *edit)
        self.keep_present(world)

    def go_back(self, world: World) -> None:
        """By one step, of which there must be one."""
        self._drop_latest()
        if recorder := _recorder_of(world):
            recorder.note("back", self._kept[-1].moment)
        put_back(world, self._kept[-1].snapshot)

    def forget(self) -> None:
        self._kept.clear()
        self._bytes = 0
        self._met = set()

    def _is_too_large(self) -> bool:
        return self._bytes - self._kept[0].size > MOST_BYTES

    def _drop_latest(self) -> None:
        self._bytes -= self._kept.pop().size
        self._met = set()
        if self._kept:
            self._weigh(self._kept[-1].snapshot)

    def _weigh(self, snapshot: Snapshot) -> int:
        """Roughly. Snapshots share what has not changed, and that is known by its id."""
        earlier, met, total = self._met, set(), 0
        waiting: list[Any] = [snapshot._states, snapshot._objects]
        while waiting:
            value = waiting.pop()
            if id(value) not in met:
                met.add(id(value))
                if id(value) not in earlier:
                    members, size = _members_and_size(value)
                    waiting += members
                    total += size
        self._met = met
        return total


class Moments:
    """For a replay: snapshots of just those moments that its recording goes back to."""

    def __init__(self, wanted: Iterable[int]) -> None:
        self._visits_left = Counter(wanted)
        self._snapshots: dict[int, Snapshot] = {}
        self._moment = 0

    def pass_one(self, world: World) -> None:
        self._moment += 1
        if self._moment in self._visits_left:
            self._snapshots[self._moment] = world.snapshot()

    def go_back(self, world: World, moment: int) -> None:
        if moment not in self._snapshots:
            raise AssetError(
                f"The recording goes back to its moment {moment}, which the replay has not come "
                "to. Either it is damaged, or the game has changed."
            )
        put_back(world, self._snapshots[moment])
        self._visits_left[moment] -= 1
        if not self._visits_left[moment]:
            del self._snapshots[moment]


def put_back(world: World, snapshot: Snapshot) -> None:
    """Restore and pause, but leave the keys that are held, and the frame's time, as they are."""
    world._saving()._keeping_the_frame(lambda: world.restore(snapshot))
    world.time.paused = True


def _recorder_of(world: World) -> Recorder | None:
    return next((each for each in world._loop.watchers if isinstance(each, Recorder)), None)


def _members_and_size(value: Any) -> tuple[list[Any], int]:
    """It looks into containers and the engine's own records, and not into the game's objects."""
    size = sys.getsizeof(value)
    if isinstance(value, np.ndarray):
        return [] if value.base is None else [value.base], size
    if isinstance(value, (list, tuple, set, frozenset, deque, dict)):
        members = list(value.values() if isinstance(value, dict) else value)
        if len(members) >= _SAMPLED_FROM and not _may_be_large(members[0]):
            return [], size + _ATOM_BYTES * len(members)
        return [each for each in members if _may_be_large(each)], size
    if _is_record(value):
        names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        members = [getattr(value, name, None) for name in names]
        return [each for each in members if _may_be_large(each)], size
    return [], size


def _may_be_large(value: Any) -> bool:
    containers = list, tuple, set, frozenset, deque, dict
    return isinstance(value, (bytes, bytearray, str, np.ndarray, *containers)) or _is_record(value)


def _is_record(value: Any) -> bool:
    return type(value).__module__.startswith(_RECORDS) and not hasattr(value, "_family")
