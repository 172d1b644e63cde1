"""Batches that features add to a view, and their place among the batches of its entities."""

import math
from typing import Any, NamedTuple

from stepframe.engine.arrays import Doubles, Ints
from stepframe.engine.render.commands import Batch


class Extra(NamedTuple):
    """One draw call, whose rows are already among the frame's instances."""

    batch: Batch
    layer_mask: int
    centre: Any = (0, 0, 0)
    """In world space. A blended batch is sorted as one item at this point would be."""
    render_layer: int = 0
    render_order: int = 0
    rows: Ints | None = None
    """If each instance is a unit square that shows an entity: their rows, for outlines."""

    def sort_key(self, view: Doubles) -> tuple[float, ...]:
        """Render layer, 1 if blended, render order, and Z in the camera's space."""
        if self.batch.material._blended:
            return self.render_layer, 1, self.render_order, float(view[2, :3] @ self.centre)
        # Opaque items are not sorted by depth, so this follows all that have its layer and order.
        return self.render_layer, 0, self.render_order, math.inf


def spliced(batches: list[Batch], additions: list[tuple[int, Batch]]) -> list[Batch]:
    """`batches`, with each addition before the instance row that it names. Both are in order."""
    out: list[Batch] = []
    waiting = additions[::-1]
    for batch in batches:
        while waiting and waiting[-1][0] < batch.first + batch.length:
            row, addition = waiting.pop()
            if head := row - batch.first:
                out.append(batch._replace(length=head))
                batch = batch._replace(first=row, length=batch.length - head)
            out.append(addition)
        out.append(batch)
    return out + [addition for _, addition in reversed(waiting)]
