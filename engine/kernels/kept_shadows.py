"""Finding the shadow tiles that would come out as they are already.

A tile's *key* is a 64-bit hash of where it looks from and of all that is drawn into it.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from stepframe.engine.arrays import Array, Bools, Ints, Ints2, Longs, Masks, Masks2
from stepframe.engine.kernels import layout
from stepframe.engine.kernels.affine import index
from stepframe.engine.kernels.jit import helper, kernel

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF_WORD = np.uint64(32)


class Casters(NamedTuple):
    """What decides the shadow of an item. Floats are given as their bits."""

    anchors: Ints
    """By item, as are the next four."""
    kinds: Ints
    skins: Ints
    morphs: Ints
    tints: Ints
    """The row whose `Tint` it takes, or 0. Empty if nothing is tinted."""
    matrices: Masks2
    """By row, as is `alphas`."""
    alphas: Masks
    versions: Longs
    """By kind: a number that changes whenever its mesh or its material casts another shape."""
    shapes: Ints2
    """The spans of `Shapes`."""
    palettes: Annotated[Array, layout.PALETTE]
    weights: Masks2


@helper
def _mixed(key: Any, value: Any) -> Any:
    product = (np.uint64(key) ^ np.uint64(value)) * _ODD
    return product ^ (product >> _HALF_WORD)


@helper
def _key_of(casters: Casters, item: Any, level: Any) -> Any:
    kind, anchor = index(casters.kinds[item]), index(casters.anchors[item])
    key = np.uint64(casters.versions[kind]) * _ODD + np.uint64(level)
    factor = _ODD
    for at in range(12):  # The factors are constants, so no product waits for another.
        factor *= _ODD
        key += np.uint64(casters.matrices[anchor, at]) * factor
    if len(casters.tints):
        key = _mixed(key, casters.alphas[index(casters.tints[item])])
    if casters.skins[item]:
        key = _mixed(key, casters.skins[item])
        key = _mixed(key, casters.palettes[index(casters.skins[item])].written)
    if casters.morphs[item] >= 0:
        for target in range(casters.shapes[kind, layout.TARGETS]):
            key = _mixed(key, casters.weights[casters.morphs[item] + target, 0])
    return _mixed(_mixed(key, 0), 0)


@kernel
def drop_kept_tiles(
    casters: Casters,
    listed: tuple[Ints, Ints, Ints],
    tiles: Masks2,
    salt: int,
    held: Longs,
    keys: Longs,
    is_stale: Bools,
) -> int:
    """Write each tile's key, and whether `held` lacks it. Keep only the casters of stale tiles.

    Returns how many casters are left. `listed` has the item, the tile and the level of each; the
    levels may be empty. `tiles` has the words of each tile's record.
    """
    picked, tile_of, levels = listed
    for tile in range(len(tiles)):
        key = _mixed(_ODD, salt)
        for word in range(tiles.shape[1]):
            key = _mixed(key, tiles[tile, word])
        keys[tile] = np.int64(key)
    for n in range(len(picked)):
        tile = index(tile_of[n])
        own = _key_of(casters, index(picked[n]), levels[n] if len(levels) else np.int32(0))
        keys[tile] = np.int64(np.uint64(keys[tile]) + own)  # A sum, so their order is no matter.
    any_kept = False
    for tile in range(len(tiles)):
        is_stale[tile] = True
        for each in held:
            if each == keys[tile]:
                is_stale[tile] = False
                any_kept = True
    if not any_kept:
        return len(picked)
    count = 0
    for n in range(len(picked)):
        if is_stale[index(tile_of[n])]:
            picked[count], tile_of[count] = picked[n], tile_of[n]
            if len(levels):
                levels[count] = levels[n]
            count += 1
    return count
