"""Taking one script from the steps that have ended to the next ones that take time."""

from stepframe.components.scripts.base import SELF
from stepframe.components.scripts.plan import Op, ScriptPlan
from stepframe.components.scripts.script import STATUSES, Script, ScriptEnded
from stepframe.components.scripts.steps import (
    Call,
    Emit,
    PlayClip,
    Repeat,
    Together,
    WaitFor,
    WaitUntil,
    WalkTo,
)
from stepframe.engine.kernels import scripts as k
from stepframe.engine.kernels.layout import SPAN_START
from stepframe.engine.snapshot.copies import unsealed
from stepframe.engine.world.owning import spawn_for
from stepframe.engine.world.world import World
from stepframe.systems.scripts import waiting


class InterruptedScript(Exception):
    """The game's code has cancelled, replaced or despawned the script that called it."""


class Runner:
    """One script, for a moment. It works on the lanes in place, so that a call sees the truth."""

    def __init__(self, world: World, scripts: k.Scripts, entity: int, row: int) -> None:
        self._world, self._scripts, self.entity, self.row = world, scripts, entity, row
        self._script = world.get(entity, Script)
        self._plan: ScriptPlan = self._script._plan
        self._ops, self._lane_count = self._plan.ops, self._plan._lanes
        self._find_lanes()

    def _find_lanes(self) -> None:
        """Spawning another script can move them."""
        first = self._scripts.spans.item(self.row, SPAN_START) // k.LANE_WIDTH
        self.lanes = self._scripts.lanes[first : first + self._lane_count]

    @property
    def stage(self) -> int:
        return int(self._scripts.stage.item(self.row))

    @property
    def is_attached(self) -> bool:
        world, entity = self._world, self.entity
        return world.has(entity, Script) and world.get(entity, Script) is self._script

    def start(self) -> None:
        self._scripts.stage[self.row] = k.RUNNING if self.stage == k.NEW else k.SKIPPING
        self._script._outline = self._plan.outline
        if self._run(*self._ops[0].inside[0]):
            self.end(k.FINISHED)

    def is_counting(self, op: Op) -> bool:
        """Whether it is still at an op that a kernel found it at, whatever has run since."""
        is_its_own = op.number < len(self._ops) and self._ops[op.number] is op
        if not is_its_own or self.stage not in (k.RUNNING, k.SKIPPING):
            return False
        lanes = self.lanes
        return bool(lanes.item(op.lane, k.AT) == op.number and lanes.item(op.lane, k.COUNTED) > 0)

    def poll(self, op: Op, news: waiting.News) -> None:
        """Go on from an op that waits for something else, if that has happened.

        Walks and clips are looked at in batches, and come here only once they are over.
        """
        step, is_over = op.step, True
        if isinstance(step, WaitUntil):
            is_over = bool(self._call(step))
        elif isinstance(step, WaitFor):
            is_over = news.has(step, self.entity)
        if is_over:
            self.go_on_from(op)

    def skip(self, op: Op) -> None:
        """Go on from such an op without waiting."""
        if isinstance(op.step, WalkTo):
            waiting.skip_walk(self._world, op.step, self.entity, self.lanes[op.lane])
        elif isinstance(op.step, PlayClip):
            waiting.skip_clip(self._world, op.step, self.entity, self.lanes[op.lane])
        self.go_on_from(op)

    def leave_a_loop(self) -> None:
        """For a skip that has nothing left but `Repeat`s for ever, each between two rounds."""
        waiting_ops = [self._ops[int(at)] for at in self.lanes[:, k.AT].tolist() if at]
        if waiting_ops:
            self.go_on_from(waiting_ops[-1])  # The last holds none of the others.
        else:
            self.end(k.FINISHED)

    def go_on_from(self, op: Op) -> None:
        """It has ended, and so may the ops that hold it."""
        if isinstance(op.step, WalkTo):
            waiting.end_walk(self._world, op.step, self.entity, self.lanes[op.lane])
        while self._run(op.lane, op.following):
            op = self._ops[op.parent]
            if not op.number:
                self.end(k.FINISHED)
                return
            if not self._is_holder_over(op):
                return

    def end(self, stage: int) -> None:
        self._stop(self._ops[0])
        self._scripts.stage[self.row] = stage
        self._world.emit(ScriptEnded(self.entity, STATUSES[stage]))
        if stage == k.FINISHED and self._script.despawn:
            self._world.despawn(self.entity)

    def _run(self, lane: int, number: int) -> bool:
        """Begin a lane's ops from this one until one takes time. True if none is left."""
        while number:
            op = self._ops[number]
            self.lanes[lane] = 0
            self.lanes[lane, k.AT] = number
            if not self._begin(op):
                return False
            number = op.following
        self.lanes[lane] = 0
        return True

    def _begin(self, op: Op) -> bool:
        """True if it is over already."""
        step = op.step
        kind = type(step)
        if kind is Together:
            return self._begin_branches(op)
        if kind is Repeat:
            return self._run_rounds(op)
        if kind is Call:
            self._call(step)
        elif kind is Emit:
            self._world.emit(unsealed(step.event, {SELF: self.entity}))
        elif kind is WalkTo:
            waiting.begin_walk(self._world, step, self.entity, self.lanes[op.lane])
        elif kind is PlayClip:
            waiting.begin_clip(self._world, step, self.entity, self.lanes[op.lane])
        return bool(step._is_instant)

    def _begin_branches(self, op: Op) -> bool:
        for lane, first in op.inside:
            if self._run(lane, first) and self._is_holder_over(op):
                return True
        return not op.inside

    def _run_rounds(self, op: Op) -> bool:
        times = op.step.times
        while times is None or self.lanes[op.lane, k.COUNTED] < times:
            if not self._run(*op.inside[0]):
                return False
            self.lanes[op.lane, k.COUNTED] += 1
        return True

    def _is_holder_over(self, op: Op) -> bool:
        """One of its lanes has just run out."""
        if isinstance(op.step, Repeat) and op.step.times is None:
            return self.stage != k.SKIPPING and self._run_rounds(op)
        self.lanes[op.lane, k.COUNTED] += 1
        if isinstance(op.step, Repeat):
            return self._run_rounds(op)
        is_over = op.step.race or self.lanes.item(op.lane, k.COUNTED) >= len(op.inside)
        if is_over:
            self._stop(op)
        return bool(is_over)

    def _stop(self, holder: Op) -> None:
        """Make all the lanes inside it idle."""
        for lane, _ in holder.inside:
            if at := int(self.lanes[lane, k.AT]):
                op = self._ops[at]
                self._stop(op)
                if isinstance(op.step, WalkTo):
                    waiting.end_walk(self._world, op.step, self.entity, self.lanes[lane])
                self.lanes[lane] = 0

    def _call(self, step: Call | WaitUntil) -> object:
        world = self._world
        spawn_for(world, self._scripts.owner.item(self.row))
        arguments = step.arguments and unsealed(step.arguments, {SELF: self.entity})
        keywords = step.keywords and unsealed(step.keywords, {SELF: self.entity})
        result = step.function(world, *arguments, **dict(keywords))
        if not self.is_attached:
            raise InterruptedScript
        self._find_lanes()
        if self.stage == k.CANCELLING:
            self.end(k.CANCELLED)
            raise InterruptedScript
        return result

    def fail(self) -> None:
        """After an exception, which may have come from a call that did anything."""
        if self.is_attached and self.stage < k.FINISHED:
            self._find_lanes()
            self.end(k.FAILED)
