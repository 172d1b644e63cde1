"""The kernels that a packaged game carries."""

from itertools import chain
from pathlib import Path

from stepframe.engine.jit import cache, packs, supply
from stepframe.engine.jit.target import Target, usable

X86_TARGETS = Target("x86-64-v2"), Target("x86-64-v3")
"""The first is the least that numpy runs on. Processors with AVX-512 take the second."""


def write_packs(folder: Path) -> list[Path]:
    """Each is compiled unless the cache has it. The builder's own processor need not run them."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for target in X86_TARGETS if usable()[0].is_x86 else usable():
        paths.append(folder / f"{target.name}{cache.SUFFIX}")
        built = (supply.pack_for(target, pack=pack)[1] for pack in cache.PACKS)
        paths[-1].write_bytes(packs.encode(target.name, chain.from_iterable(built)))
    return paths
