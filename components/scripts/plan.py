"""A script's steps, laid out in the lanes and ops of engine/kernels/scripts.py."""

import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any, Self

from stepframe.components.scripts.base import Step, in_turn
from stepframe.components.scripts.steps import Holder


class Op:
    """A step at one place of a plan."""

    __slots__ = ("following", "inside", "lane", "number", "parent", "step")

    def __init__(self, step: Step | None, number: int, lane: int, parent: int) -> None:
        self.step: Any = step
        self.number, self.lane = number, lane
        self.parent = parent
        """The number of the op that holds it, or 0."""
        self.following = 0
        """The number of the next op of its lane, or 0."""
        self.inside: list[tuple[int, int]] = []
        """Each of its own lanes, with the number of that lane's first op or 0."""


class ScriptPlan(Holder):
    """Scripts with equal steps share one. Op 0 has no step, and holds lane 0."""

    steps: tuple[Step, ...]

    def __init__(self, steps: Any) -> None:
        own = in_turn(steps, "Script")
        self._freeze(steps=own)
        self._hold((own,), 1, False)

    @classmethod
    def _from_saved(cls, arguments: dict[str, Any]) -> Self:
        return cls(arguments["steps"])

    @cached_property
    def ops(self) -> list[Op]:
        """By number."""
        ops = [Op(None, 0, -1, 0)]
        _lay_out(ops[0], self._sequences, ops, count())
        return ops

    @cached_property
    def outline(self) -> int:
        """The same for plans that differ only in values, whose lanes fit each other."""
        kinds = [(type(op.step).__name__, op.lane, op.parent) for op in self.ops]
        return zlib.crc32(repr(kinds).encode())


def _lay_out(
    holder: Op, sequences: tuple[tuple[Step, ...], ...], ops: list[Op], lanes: Iterator[int]
) -> None:
    """Lanes are numbered as they are written, which is the order in which they take turns."""
    for sequence in sequences:
        lane, first = next(lanes), len(ops)
        own = [Op(step, number, lane, holder.number) for number, step in enumerate(sequence, first)]
        ops += own
        holder.inside.append((lane, first if own else 0))
        for op in own[:-1]:
            op.following = op.number + 1
        for op in own:
            if isinstance(op.step, Holder):
                _lay_out(op, op.step._sequences, ops, lanes)
