"""Instances that are no entity's, such as debug lines, and their place in a transparent block."""

from collections.abc import Sequence
from typing import NamedTuple

from stepframe.engine.arrays import Array
from stepframe.engine.assets.material import Material
from stepframe.engine.assets.mesh import Mesh
from stepframe.engine.render.commands import Batch


class Extra(NamedTuple):
    """One draw call. It is sorted among blended items as one item at `centre` would be.

    The planner neither culls nor sorts its rows, and it casts no shadow.
    """

    mesh: Mesh
    material: Material
    instances: Array
    """Of `frame.INSTANCE`, in world space."""
    styles: Array
    """Of `frame.STYLE`, a row for each instance."""
    layer_mask: int
    centre: Sequence[float] = (0, 0, 0)
    render_layer: int = 0
    render_order: int = 0
    first: int | None = None
    """Its first row among the frame's instances, if it was written there and needs no copy."""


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
