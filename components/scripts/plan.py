"""A script's steps, laid out in the lanes and ops of engine/kernels/scripts.py."""

import zlib
from functools import cached_property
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
        ops, lanes = [Op(None, 0, -1, 0)], 0
        for holder in ops:  # It grows meanwhile.
            for sequence in getattr(holder.step or self, "_sequences", ()):
                holder.inside.append((lanes, len(ops) if sequence else 0))
                for place, step in enumerate(sequence, 1):
                    ops.append(op := Op(step, len(ops), lanes, holder.number))
                    op.following = len(ops) if place < len(sequence) else 0
                lanes += 1
        return ops

    @cached_property
    def outline(self) -> int:
        """The same for plans that differ only in values, whose lanes fit each other."""
        kinds = [(type(op.step).__name__, op.lane, op.parent) for op in self.ops]
        return zlib.crc32(repr(kinds).encode())
