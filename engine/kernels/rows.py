"""Finding, moving and clearing a store's rows, in all of its columns at once."""

from typing import Any

import numpy as np

from stepframe.engine.arrays import Ints, Ints2, Longs
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.bundles import Layout
from stepframe.engine.kernels.jit import helper, kernel

COLUMN = Layout()
"""A column's memory, and what a row that is not in use holds, which also gives a row's width."""
_bytes = COLUMN.array("bytes", np.uint8)
_words = COLUMN.array("words", np.uint32)  # The same memory.
_blank = COLUMN.array("blank", np.uint8)


@helper
def _copy(memory: Any, source: Any, target: Any, length: Any) -> None:
    for i in range(length):
        memory[np.uint64(target + i)] = memory[np.uint64(source + i)]


@kernel
def copy_rows(columns: Longs, sources: Ints, targets: Ints) -> None:
    """`columns` has the address of each one's bundle. No row is both a source and a target."""
    first = 0
    while first < len(sources):
        source, target, run = np.int64(sources[first]), np.int64(targets[first]), 1
        while first + run < len(sources):
            if sources[first + run] != source + run or targets[first + run] != target + run:
                break
            run += 1
        for column in columns:
            width = len(_blank(column))
            if width % 4:
                _copy(_bytes(column), source * width, target * width, run * width)
            else:
                width //= 4
                _copy(_words(column), source * width, target * width, run * width)
        first += run


@kernel
def note_moves(
    tree: layout.Tree,
    slots: Ints,
    moves: tuple[Ints, Ints],
    stamps: tuple[Longs, Longs],
    stamp: int,
) -> None:
    """After `copy_rows`. `moves` are its sources and targets. `stamps` are by row and by block."""
    sources, targets = moves
    edited, shuffled = stamps
    for i in range(len(sources)):
        source, target = sources[i], targets[i]
        tree.table[source] = 0
        tree.row_of[slots[target]] = target
        edited[target] = shuffled[source // layout.BLOCK] = shuffled[target // layout.BLOCK] = stamp


@kernel
def clear_rows(columns: Longs, start: int, stop: int) -> None:
    for column in columns:
        memory, blank = _bytes(column), _blank(column)
        width = len(blank)
        for at in range(np.uint64(start * width), np.uint64(stop * width)):
            memory[at] = 0
        for place in range(width):
            if blank[place]:
                for row in range(start, stop):
                    memory[np.uint64(row * width + place)] = blank[place]


@kernel
def find_rows(tree: layout.Tree, guesses: Ints2, entities: Longs, rows: Ints) -> int:
    """Write the row of each entity whose slot is among its guesses, and 0 for any other.

    An entity's guesses are in the row of `guesses` that its low bits give. Returns how many zeros.
    """
    missed = 0
    for i in range(len(entities)):
        entity, found = entities[i], np.int32(0)
        for slot in guesses[entity & (len(guesses) - 1)]:
            row = tree.row_of[slot]
            if tree.entity[row] == entity and tree.table[row]:
                found = row
                break
        rows[i] = found
        missed += found == 0
    return missed
