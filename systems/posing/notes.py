"""`Adjustments`: what the latest step did to joints, for the next one to take back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stepframe.engine.arrays import Floats, Longs
from stepframe.engine.errors import BadValueError
from stepframe.engine.posing.sizes import POSE


@dataclass(eq=False)
class Adjustments:
    """A resource, while any joint is adjusted. A joint has a note for each write, in order."""

    entities: Longs
    poses: Floats
    """(n, 2, 10): the joint's pose before the write and after it."""

    def _check_saved(self, fields: dict[str, Any]) -> None:
        entities, poses = fields["entities"], fields["poses"]
        is_whole = (
            isinstance(entities, np.ndarray)
            and isinstance(poses, np.ndarray)
            and (entities.dtype, entities.ndim) == (np.int64, 1)
            and (poses.dtype, poses.shape) == (np.float32, (len(entities), 2, POSE))
        )
        if not is_whole:
            raise BadValueError("The adjustments of joints are damaged. Use another copy.")
