"""The built-in system that runs every `Script`. Kernels count them and write their tweens, and say
which few need Python.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from stepframe.components.scripts.plan import Op
from stepframe.components.scripts.script import Script
from stepframe.components.scripts.steps import PlayClip, WaitUntil, WalkTo
from stepframe.engine.arrays import Array, Bools, Ints, Longs, grown
from stepframe.engine.kernels import scripts as k
from stepframe.engine.world.states import states_of
from stepframe.engine.world.world import World
from stepframe.systems.scripts import tweening
from stepframe.systems.scripts.advancing import InterruptedScript, Runner
from stepframe.systems.scripts.claims import Claims
from stepframe.systems.scripts.table import Table
from stepframe.systems.scripts.waiting import News, are_playing, have_stopped

_MOST_JUMPS = 2000
"""How often a skip moves its script on in one step. One that is longer goes on in the next."""


class _Room:
    """Working space for the kernels."""

    def __init__(self, world: World) -> None:
        self.active: Array = np.zeros(0, k.ACTIVE)
        self.for_python: Longs = np.zeros(0, np.int64)
        self.latest: Ints = np.zeros(0, np.int32)


def run_scripts(world: World) -> None:
    """An error ends one script. It is raised once the others have had their turn."""
    turn = _Turn(world)
    turn.run()
    if turn.errors:
        raise turn.errors[0]


class _Turn:
    def __init__(self, world: World) -> None:
        self.errors: list[Exception] = []
        self._world, self._storage = world, world.storage
        self._table, self._room = world.cached(Table), world.cached(_Room)
        self._frozen_depth = len(states_of(world).stack) if world.frozen else 0
        self._news = News(world)
        self._claims = Claims()

    def run(self) -> None:
        stage = self._table.scripts.stage
        rows = self._storage.rows(Script)
        unsettled = rows[stage.take(rows) < k.RUNNING]
        if len(unsettled):
            self._settle_all(unsettled)
            rows = self._storage.rows(Script)
            rows = rows[stage.take(rows) == k.RUNNING]
            self._take_over_from(rows)
        active = self._list(rows, self._frozen_depth)
        if self._frozen_depth:
            self._claims.note(self._table.scripts, active)
            if self._claims:
                self._take_over_from(rows[self._are_frozen(rows)])
        self._count(active, 1, is_skipping=False)

    def _are_frozen(self, rows: Ints) -> Bools:
        scripts = self._table.scripts
        are_frozen: Bools = scripts.freezes[rows] & (scripts.owner[rows] != self._frozen_depth)
        return are_frozen

    def _take_over_from(self, rows: Ints) -> None:
        """Tell these scripts of the tweens that began while they were not being counted."""
        if self._claims:
            scripts, storage = self._table.refresh(self._world), self._storage
            older = np.empty(storage.pool(Script, "_lanes").top // k.LANE_WIDTH, k.ACTIVE)
            count, _ = k.list_lanes(scripts, storage.tree, rows, 0, older)
            self._claims.take_from(scripts, older[:count])

    def _settle_all(self, rows: Ints) -> None:
        """Start, cancel or skip these scripts. The last two are done even to one that is frozen."""
        scripts = self._table.scripts
        may_start = scripts.stage[rows] == k.NEW
        is_asked = ~may_start
        if self._frozen_depth:
            may_start &= ~self._are_frozen(rows)
        is_due = may_start | is_asked
        starting = may_start[is_due].tolist()
        for (row, entity), starts in zip(self._with_entities(rows[is_due]), starting, strict=True):
            self._for_script(entity, row, self._settle, starts)

    def _with_entities(self, rows: Ints) -> list[tuple[int, int]]:
        return list(zip(rows.tolist(), self._storage.entities[rows].tolist(), strict=True))

    def _for_script(self, entity: int, row: int, act: Callable[..., None], *more: Any) -> None:
        """Call `act(runner, *more)`, unless something has taken the entity's script meanwhile."""
        if not self._world.has(entity, Script):
            return
        runner = Runner(self._world, self._table.scripts, entity, row)
        try:
            act(runner, *more)
        except InterruptedScript:
            pass
        except Exception as error:
            self._note(error, entity)
            runner.fail()

    def _note(self, error: Exception, entity: int) -> None:
        error.add_note(f"Raised by the Script of {self._world.describe(entity)}, which has ended.")
        self.errors.append(error)

    def _settle(self, runner: Runner, may_start: bool) -> None:
        """An earlier script's call may have changed its stage, or put a new one in its place."""
        if runner.stage == k.CANCELLING:
            runner.end(k.CANCELLED)
            return
        if runner.stage == k.SKIPPING_NEW or (runner.stage == k.NEW and may_start):
            runner.start()
        self._skip(runner)

    def _skip(self, runner: Runner) -> None:
        """If it is skipping, jump from each end of a step to the next, in their usual order."""
        row = runner.row
        for _ in range(_MOST_JUMPS):
            if runner.stage != k.SKIPPING or not runner.is_attached:
                return
            active = self._list(np.array([row], np.int32), 0)
            if len(active):
                scripts = self._table.scripts
                self._claims.note(scripts, active)
                left = scripts.ops["due"][active["op"]] - scripts.lanes[active["lane"], k.COUNTED]
                self._count(active, max(float(left.min()), 1), is_skipping=True)
            else:
                self._for_script(runner.entity, row, Runner.leave_a_loop)

    def _list(self, rows: Ints, frozen_depth: int) -> Array:
        """The lanes of these scripts that are at steps which take time, ready to be counted."""
        storage, room = self._storage, self._room
        storage.version  # noqa: B018 (it takes in what esper's functions have changed)
        scripts = self._table.refresh(self._world)
        room.active = grown(room.active, storage.pool(Script, "_lanes").top // k.LANE_WIDTH)
        room.for_python = grown(room.for_python, len(room.active))
        room.latest = grown(room.latest, storage.top)
        count, needy = k.list_lanes(scripts, storage.tree, rows, frozen_depth, room.active)
        active = room.active[:count]
        if needy:
            self._find_targets(active)
            errors = len(self.errors)
            self._begin_tweens(active.compress(active["python"]))
            if len(self.errors) > errors:  # Some of these lanes' scripts have ended.
                return self._list(rows, frozen_depth)
            active["python"] = 0
        k.begin_tweens(scripts, storage.tree.table, active, room.latest)
        return active

    def _find_targets(self, active: Array) -> None:
        """Of those whose slots were guessed wrongly. A target that is dead keeps row 0."""
        (wrong,) = ((active["target"] == 0) & (active["entity"] != 0)).nonzero()
        slot_of = self._storage.slot_of
        slots = [slot_of.get(entity, 0) for entity in active["entity"][wrong].tolist()]
        self._table.scripts.ops["slot"][active["op"][wrong]] = slots
        active["target"][wrong] = self._storage.tree.row_of[slots]

    def _begin_tweens(self, active: Array) -> None:
        lanes = self._table.scripts.lanes
        for row, lane, number, entity in active[["row", "lane", "op", "entity"]].tolist():
            try:
                tweening.begin(self._world, self._op(number).step, entity, lanes[lane])
            except Exception as error:
                self._fail(row, error)

    def _fail(self, row: int, error: Exception) -> None:
        entity = self._storage.entities.item(row)
        self._note(error, entity)
        self._for_script(entity, row, Runner.fail)

    def _op(self, number: int) -> Op:
        op = self._table.ops[number]
        assert op is not None
        return op

    def _count(self, active: Array, steps: float, is_skipping: bool) -> None:
        scripts, places = self._table.scripts, self._room.for_python
        count = k.count_lanes(scripts, self._storage.tree.table, active, steps, places)
        if not count:
            return
        picked = active.take(places[:count])  # For records, ten times as quick as indexing.
        self._write_tweens(picked.compress(picked["python"] & (k.WRITES | k.LACKS)))
        may_go_on = picked["python"] & (k.ENDS | k.POLLS) != 0
        if not np.count_nonzero(may_go_on):
            return
        if not is_skipping:
            self._pass_over_those_still_waiting(picked, may_go_on)
        going = picked.compress(may_go_on)
        ops = list(map(self._op, going["op"].tolist()))
        scripts_going, needs = self._with_entities(going["row"]), going["python"].tolist()
        for (row, entity), op, need in zip(scripts_going, ops, needs, strict=True):
            self._for_script(entity, row, self._go_on, op, bool(need & k.POLLS), is_skipping)

    def _go_on(self, runner: Runner, op: Op, is_polled: bool, is_skipping: bool) -> None:
        if not runner.is_counting(op):
            return
        if not is_polled:
            runner.go_on_from(op)
        elif is_skipping:
            runner.skip(op)
        else:
            runner.poll(op, self._news)

    def _pass_over_those_still_waiting(self, picked: Array, may_go_on: Bools) -> None:
        (polled,) = (picked["python"] & k.POLLS).nonzero()
        if not len(polled):
            return
        topics = self._table.scripts.ops["topic"][picked["op"][polled]]
        for number in np.flatnonzero(np.bincount(topics)).tolist():
            alike, topic = polled[topics == number], self._table.topics[number]
            if topic is WalkTo:
                may_go_on[alike] = have_stopped(self._world, picked["target"][alike])
            elif topic is PlayClip:
                lanes = self._table.scripts.lanes[picked["lane"][alike]]
                may_go_on[alike] = ~are_playing(self._world, picked["target"][alike], lanes)
            elif topic is not WaitUntil:
                may_go_on[alike] = self._news.may_concern(topic, picked["entity"][alike])

    def _write_tweens(self, active: Array) -> None:
        world = self._world
        if not len(active):
            return
        columns = [active[name].tolist() for name in ("row", "op", "entity", "share", "python")]
        lanes = self._table.scripts.lanes[active["lane"]].tolist()
        for row, number, entity, share, flags, lane in zip(*columns, lanes, strict=True):
            step = self._op(number).step
            try:
                if flags & k.LACKS:
                    tweening.warn_of_lack(world, step, entity)
                else:
                    tweening.write(world, step, entity, lane, None if flags & k.LAST else share)
            except Exception as error:
                self._fail(row, error)
