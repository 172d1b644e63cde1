"""A store's columns as the kernels that move and clear rows take them."""

import numpy as np

from stepframe.engine.arrays import Ints
from stepframe.engine.kernels.rows import clear_rows, copy_rows
from stepframe.engine.storage.reserve import Column


class Mover:
    """For some columns. It keeps their memory alive, but not the columns."""

    def __init__(self, columns: list[Column]) -> None:
        self._bundles = [column.bundle for column in dict.fromkeys(columns)]
        self._addresses = np.array([each.address for each in self._bundles], np.int64)

    def copy(self, sources: Ints, targets: Ints) -> None:
        """No row is both a source and a target."""
        copy_rows(self._addresses, sources, targets)

    def clear(self, start: int, stop: int) -> None:
        clear_rows(self._addresses, start, stop)
