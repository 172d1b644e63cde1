"""A worker of engine/jit/building.py: `python -m stepframe.engine.compiler SHARE SHARES FILE`.

It compiles its share of the kernels into FILE, and prints a hundred dots as it goes.
"""

import gc
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from llvmlite import ir  # type: ignore[import-untyped]

from stepframe.engine.compiler import emitting, entries, linking, lowering, shares
from stepframe.engine.jit import packs, target
from stepframe.engine.jit.functions import Kernel
from stepframe.engine.jit.packs import Piece

_LOWERED, _JOINED, _OPTIMISED = 0.7, 0.78, 0.93
"""About how much of the time has gone by then."""


def compile_together(kernels: list[Kernel], show: Callable[[float], None]) -> Piece:
    names, wanted = [kernel.name for kernel in kernels], target.usable()[0]
    module, libraries = ir.Module(), []
    for kernel in kernels:
        lowered = lowering.lower(kernel)
        entries.add_entry(module, kernel.name, kernel.signature(), lowered)
        libraries.append(lowered.library)
        show(_LOWERED * len(libraries) / len(kernels))
    machine = emitting.machine_for(wanted)
    whole = emitting.joined([*lowering.sources_of(libraries), str(module)], names, machine)
    show(_JOINED)
    emitting.optimise(whole, machine)
    show(_OPTIMISED)
    code = machine.emit_object(whole)
    if wanted.is_x86:
        return linking.link(code, names)
    called = [each.name for each in whole.functions if each.is_declaration]
    imports = [name for name in called if name.startswith("Py")]  # LLVM finds C's by itself.
    return Piece(code, dict.fromkeys(names, 0), dict.fromkeys(imports, 0))


class _Dots:
    printed = 0

    def show(self, done: float) -> None:
        due = round(100 * done)
        print("." * (due - self.printed), end="", flush=True)
        self.printed = due


def _end_with_the_parent() -> None:
    """It holds the other end of stdin open for as long as it wants the result."""
    os.read(0, 1)
    os._exit(1)


def main(share: str, count: str, path: str) -> None:
    gc.disable()  # Nearly all that numba makes stays in use.
    threading.Thread(target=_end_with_the_parent, daemon=True).start()
    lowering.take_over_numba()
    kernels, dots = shares.kernels_of(int(share), int(count)), _Dots()
    pieces = [compile_together(kernels, dots.show)] if kernels else []
    Path(path).write_bytes(packs.encode("", pieces))
    dots.show(1)
    os._exit(0)  # Freeing it all would take a second.


if __name__ == "__main__":
    main(*sys.argv[1:])
