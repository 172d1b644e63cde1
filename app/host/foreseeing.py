"""Telling which packs of kernels a game will need, so that none is compiled in the middle of play.

A game may first bake a navigation mesh ten minutes in. What shows that at launch is its code, which
names `NavMesh`. A wrong guess costs only time, since any pack is also compiled when it is needed.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stepframe.defaults import BUILT_IN
from stepframe.engine.features.feature import full_name
from stepframe.engine.introspection import is_engine_module
from stepframe.engine.jit import cache, supply


def packs_foreseen() -> list[str]:
    """The core, and each pack not yet compiled whose feature's types the game's code names."""
    wanted = [cache.CORE]
    others = [pack for pack in cache.PACKS if pack != cache.CORE and supply.needs_compiling(pack)]
    source = b"\n".join(_sources_of_the_game()) if others else b""
    features = {each.name: each for each in BUILT_IN}
    for pack in others:
        feature = features[full_name(pack, features)]
        names = "|".join(kind.__name__ for kind in feature.types)
        if re.search(rf"\b({names})\b".encode(), source):
            wanted.append(pack)
    return wanted


def _sources_of_the_game() -> Iterator[bytes]:
    """Of the modules that have imported Stepframe, or one of its classes."""
    ours = {id(sys.modules["stepframe"])}
    ours |= {id(kind) for feature in BUILT_IN for kind in feature.types}
    for name, module in list(sys.modules.items()):
        if is_engine_module(name) or name.partition(".")[0] in sys.stdlib_module_names:
            continue
        names = getattr(module, "__dict__", {})
        if not ours.isdisjoint(map(id, list(names.values()))) and names.get("__file__"):
            with suppress(OSError):
                yield Path(names["__file__"]).read_bytes()
