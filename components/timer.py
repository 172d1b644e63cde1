"""`Timer`, which counts steps, and the event that it emits."""

from dataclasses import dataclass
from typing import Any

from stepframe.engine import checks
from stepframe.engine.errors import BadTypeError
from stepframe.engine.storage.component import Bool, ColumnComponent, Int
from stepframe.engine.storage.fields import FloatField


@dataclass(frozen=True)
class TimerFired:
    """A timer has run out. If it was to despawn its entity, that is gone already."""

    entity: int


class _Seconds(FloatField):
    dtype = float  # A float32 would be a step out within hours.


class Timer(ColumnComponent):
    """Fires as the step begins that is `steps`, or `seconds` rounded up to steps, after its own.

    It emits a `TimerFired`, and `fired` is true for that step. Then it starts again if it is to
    `repeat`, or ends its entity if it is to `despawn`.
    """

    seconds: Any = _Seconds(0.0, 0)
    steps: Int = 0
    """Added to `seconds`."""
    repeat: Bool = False
    despawn: Bool = False
    counted: Int = 0
    """Steps since it began or last repeated. Set it to 0 to start again."""
    fired: Bool = False

    def __init__(
        self,
        seconds: float | None = None,
        *,
        steps: int | None = None,
        repeat: bool = False,
        despawn: bool = False,
    ) -> None:
        if (seconds is None) == (steps is None):
            raise BadTypeError(
                "A Timer takes seconds or steps, as in Timer(1.5) or Timer(steps=90)."
            )
        super().__init__(
            seconds=0.0 if seconds is None else checks.number(seconds, "Timer.seconds", 0),
            steps=0 if steps is None else checks.integer(steps, "Timer.steps", 1),
            repeat=repeat,
            despawn=despawn,
        )
