"""The columns that the engine owns for every row. `Transform` and `Morph` are handles to them."""

import numpy as np

from stepframe.engine.storage.component import ColumnComponent
from stepframe.engine.storage.fields import RotationField, ScaleField, VectorField
from stepframe.engine.storage.pooled import RaggedField


class LocalPose(ColumnComponent):
    """An entity with no handle to these has the identity pose."""

    position = VectorField((0, 0, 0))
    rotation = RotationField((0, 0, 0, 1))
    scale = ScaleField((1, 1, 1))


class MorphWeights(ColumnComponent):
    # Live, previous and current, as in kernels.layout.
    weights = RaggedField(np.float32, copies=3, fixed=True)
