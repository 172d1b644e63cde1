"""The ops of every plan in a world, in one table for the kernels. Nothing here is state."""

import math
from typing import Any

import numpy as np

from stepframe.components.scripts.base import SELF
from stepframe.components.scripts.plan import Op, ScriptPlan
from stepframe.components.scripts.script import Script
from stepframe.components.scripts.steps import Holder, Repeat, Wait, WaitFor, WaitUntil
from stepframe.components.scripts.tween import Tween
from stepframe.components.scripts.tweened import Tweened, limits_of
from stepframe.components.transform import Transform
from stepframe.engine.arrays import Array, grown
from stepframe.engine.kernels import scripts as k
from stepframe.engine.kernels.bundles import Bundle
from stepframe.engine.kernels.eases import EASES
from stepframe.engine.storage.extents import Extents
from stepframe.engine.storage.interned import Watcher
from stepframe.engine.world.owning import owners_of
from stepframe.engine.world.storage import Storage
from stepframe.engine.world.world import World
from stepframe.systems.scripts.waiting import as_entity

_SLACK = 1e-6
"""In steps, as for a timer: 0.1 s at 60 Hz is six, however the quotient rounds."""
_NO_TWEEN = 0, 0, 0, 0, 0, 0, False, (0, 0, 0, 0)
_MEMBERS = {k.FLOATS: "floats", k.ROTATIONS: "floats", k.DOUBLES: "doubles", k.LONGS: "longs"}


class Table:
    """A plan keeps its rows for as long as any script has it, through restores too."""

    def __init__(self, world: World) -> None:
        storage = world.storage
        column = storage.columns(Script)
        self.scripts = k.Scripts(
            stage=column["_stage"],
            freezes=column["freezes"],
            owner=owners_of(world),
            plan=column["_plan"],
            spans=column["_lanes"],
            lanes=storage.pool(Script, "_lanes").array.reshape(-1, k.LANE_WIDTH),
            before_first_op=np.zeros(0, np.int32),
            ops=np.zeros(0, k.OP),
        )
        self.ops: list[Op | None] = []
        """By row of the table."""
        self.topics: list[Any] = []
        """By number: a `Tweened.topic`, or for a polled op a class of events or of steps."""
        self._topic_numbers: dict[Any, int] = {}
        self._columns: dict[tuple[type, str], Bundle] = {}
        self._plans = storage.pool(Script, "_plan")
        self._dt = 0.0
        self._clear()

    def _clear(self) -> None:
        self._watcher: Watcher[ScriptPlan] = Watcher(self._plans)
        self._extents = Extents()
        self._taken: dict[int, tuple[int, int]] = {}
        """By the number of a plan: the start and the length of its rows."""

    def refresh(self, world: World) -> k.Scripts:
        """Call it before a kernel, whenever the game's code may have run."""
        if world.time.dt != self._dt:
            self._dt = world.time.dt
            self._clear()
        changes = self._watcher.changes()
        for number, _ in changes:
            start, length = self._taken.pop(number, (0, 0))
            self._extents.give_back(start, length)
            self.ops[start : start + length] = [None] * length
        if new := [(number, plan) for number, plan in changes if plan is not None]:
            self._add(world.storage, new)
        for (kind, _), column in self._columns.items():
            if column["has"] is not (has := world.storage.tables_with(kind)):
                column["has"] = has
        return self.scripts

    def _add(self, storage: Storage, plans: list[tuple[int, ScriptPlan]]) -> None:
        before_first_op = grown(self.scripts.before_first_op, len(self._plans.values))
        places: list[int] = []
        records: list[tuple[Any, ...]] = []
        for number, plan in plans:
            ops = plan.ops[1:]
            start = self._extents.take(len(ops)) if ops else 0
            self._taken[number] = start, len(ops)
            before_first_op[number] = start - 1
            self.ops += [None] * (self._extents.top - len(self.ops))
            self.ops[start : start + len(ops)] = ops
            places += range(start, start + len(ops))
            records += [self._record(storage, plan, op) for op in ops]
        table = grown(self.scripts.ops, self._extents.top)
        table[places] = np.array(records, k.OP)
        self.scripts = self.scripts._replace(before_first_op=before_first_op, ops=table)

    def _record(self, storage: Storage, plan: ScriptPlan, op: Op) -> tuple[Any, ...]:
        """As `k.OP` has it. An instant op is found by a kernel only if a call took the script off
        its entity, and then ends at once.
        """
        step = op.step
        if isinstance(step, Holder):
            return k.PARENT, 0, 0, 0, 0, 0, *_NO_TWEEN
        if step._is_instant:
            return k.TIMED, 0, 0, 0, 0, 0, *_NO_TWEEN
        entity = _target_of(step)
        target = entity, storage.slot_of.get(entity, 0)
        if not isinstance(step, (Wait, Tween)):
            topic = self._number(step.kind if isinstance(step, WaitFor) else type(step))
            return k.POLLED, 0, 0, *target, topic, *_NO_TWEEN
        timing = _next_for_kernel(plan, op), self._steps_of(step)
        if isinstance(step, Wait):
            return k.TIMED, *timing, 0, 0, 0, *_NO_TWEEN
        topic = self._number(step._tweened.topic)
        return k.TWEEN, *timing, *target, topic, *self._tween(storage, step)

    def _steps_of(self, step: Any) -> int:
        if step.seconds is None:
            return int(step.steps)
        return max(math.ceil(float(step.seconds) / self._dt - _SLACK), 1)

    def _tween(self, storage: Storage, step: Tween) -> tuple[Any, ...]:
        what, to = step._tweened, [0.0] * 4
        address = width = 0
        if what.writes != k.ELSEWHERE and what.field is not None:
            address, width = self._column(storage, what).address, math.prod(what.field.shape)
            first = what.axis or 0
            parts = step.to if isinstance(step.to, tuple) else (step.to,)
            to[first : first + len(parts)] = parts
        path, ease = self._number((what.kind, what.path)), EASES.index(step.ease)
        return path, address, what.writes, width, what.axes, ease, step.relative, to

    def _number(self, topic: Any) -> int:
        if topic not in self._topic_numbers:
            self._topic_numbers[topic] = len(self.topics)
            self.topics.append(topic)
        return self._topic_numbers[topic]

    def _column(self, storage: Storage, what: Tweened) -> Bundle:
        kind: Any = what.kind
        name = what.path[0]
        if (kind, name) not in self._columns:
            assert what.field is not None
            numbers: Array = storage.columns(kind)[name]
            bundle = Bundle(k.TARGET, limits=np.array(limits_of(what.field), np.float64))
            if kind is Transform:
                numbers, bundle["touched"] = getattr(storage.poses, name), storage.poses.touched
            bundle[_MEMBERS[what.writes]] = numbers.reshape(-1)
            self._columns[kind, name] = bundle
        return self._columns[kind, name]


def _target_of(step: Any) -> int:
    """For `WaitFor`, the entity that the event must name, if it must."""
    entity = (dict(step.fields) if isinstance(step, WaitFor) else step._fields).get("entity")
    return k.OWN_ENTITY if entity is SELF else as_entity(entity)


def _next_for_kernel(plan: ScriptPlan, op: Op) -> int:
    """The op after a timed one, if a lane can simply be put at it."""
    if isinstance(op.step, Tween) and op.step._tweened.writes == k.ELSEWHERE:
        return 0  # Python has yet to write its end, from what the lane holds.
    number, holder = op.following, plan.ops[op.parent]
    if not number and isinstance(holder.step, Repeat) and holder.step.times is None:
        number = holder.inside[0][1]
    return number if isinstance(plan.ops[number].step, (Wait, Tween, WaitFor, WaitUntil)) else 0
