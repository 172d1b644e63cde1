"""`Script`, which runs steps in turn, and the event that it emits at its end."""

from dataclasses import dataclass
from typing import Any, final

import numpy as np

from stepframe.components.scripts.base import Step, Steps
from stepframe.components.scripts.plan import ScriptPlan
from stepframe.engine.errors import BadValueError
from stepframe.engine.kernels import scripts as k
from stepframe.engine.storage.component import Bool, ColumnComponent, Int
from stepframe.engine.storage.fields import ArrayField, check_writable
from stepframe.engine.storage.pooled import RaggedField, SharedField

_ENDS = {
    k.FINISHED: "finished",
    k.CANCELLING: "cancelled",
    k.CANCELLED: "cancelled",
    k.FAILED: "failed",
}
STATUSES = tuple(_ENDS.get(stage, "running") for stage in range(k.FAILED + 1))
"""By stage."""
# By stage: the stage that `cancel` and `skip` lead to.
_CANCELLED = np.arange(k.FAILED + 1, dtype=np.uint8)
_CANCELLED[: k.FINISHED] = k.CANCELLING
_SKIPPED = np.arange(k.FAILED + 1, dtype=np.uint8)
_SKIPPED[[k.NEW, k.RUNNING]] = k.SKIPPING_NEW, k.SKIPPING


@dataclass(frozen=True)
class ScriptEnded:
    """A script has stopped for good. If it was to despawn its entity, that is gone already."""

    entity: int
    status: str
    """One of "finished", "cancelled" and "failed"."""


@final
class Script(ColumnComponent):
    """Runs steps in turn, from the next step of the world, before the `fixed` systems.

    A list or a tuple of steps stands for those steps. The methods also work on a batch.
    """

    freezes: Bool = True
    """Whether it stands still in a frozen state. It never does in the state that owns it."""
    despawn: Bool = False
    """Whether it ends its entity when it finishes."""
    _plan: Any = SharedField(ScriptPlan, ScriptPlan(()))
    _stage: Any = ArrayField(np.uint8)
    _outline: Int = 0
    """Of the plan that the lanes are for, once it has begun."""
    _lanes: Any = RaggedField(np.float64, np.zeros(k.LANE_WIDTH))

    def __init__(self, *steps: Steps, freezes: bool = True, despawn: bool = False) -> None:
        plan = ScriptPlan(steps)
        lanes = np.zeros(plan._lanes * k.LANE_WIDTH)
        super().__init__(freezes=freezes, despawn=despawn, _plan=plan, _lanes=lanes)

    @property
    def steps(self) -> tuple[Step, ...]:
        """As they were given, in one flat tuple."""
        steps: tuple[Step, ...] = self._plan.steps
        return steps

    @property
    def status(self) -> Any:
        """One of "running", "finished", "cancelled" and "failed". On a batch, an array of them."""
        stage = self._stage
        return np.take(STATUSES, stage) if np.ndim(stage) else STATUSES[stage]

    def cancel(self) -> None:
        """Run no more of it. Tweens stay where they have got to, and a walk stops."""
        check_writable(self)
        self._stage = _CANCELLED[self._stage]

    def skip(self) -> None:
        """In its next step, do all that it has yet to do with no time passing."""
        check_writable(self)
        self._stage = _SKIPPED[self._stage]

    def _check_loaded(self) -> None:
        """Refuse lanes that the kernels could not follow."""
        plan, stage = self._plan, int(self._stage)
        is_new = stage in (k.NEW, k.SKIPPING_NEW)
        if stage <= k.FAILED and (is_new or self._outline != plan.outline):
            # An edit under --watch has put other steps in its place, so it starts again.
            self._lanes = np.zeros(plan._lanes * k.LANE_WIDTH)
            self._stage = {k.RUNNING: k.NEW, k.SKIPPING: k.SKIPPING_NEW}.get(stage, stage)
            return
        numbers = self._lanes
        if stage <= k.FAILED and len(numbers) == plan._lanes * k.LANE_WIDTH:
            lanes = numbers.reshape(-1, k.LANE_WIDTH).tolist()
            if all(_fits(plan, place, lane) for place, lane in enumerate(lanes)):
                return
        raise BadValueError("A Script is at a step that it does not have. Use another copy.")


def _fits(plan: ScriptPlan, place: int, lane: list[float]) -> bool:
    if not all(abs(number) < 1e300 for number in lane):
        return False
    at = int(lane[k.AT])
    is_its_op = at == 0 or (0 < at < len(plan.ops) and plan.ops[at].lane == place)
    return is_its_op and at == lane[k.AT] and lane[k.COUNTED] >= 0 and 0 <= lane[k.AXES] < 16
