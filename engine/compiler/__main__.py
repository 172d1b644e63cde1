"""One of engine/jit/building.py's workers: `python -m stepframe.engine.compiler N OF FOLDER PACK`.

It compiles its share of the pack into FOLDER/N.kernels. As it goes, it prints each fraction of
the whole work that it has done. If its parent has died, that fails, and so ends it.
"""

import gc
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from llvmlite import ir  # type: ignore[import-untyped]

from stepframe.engine.compiler import emitting, entries, linking, lowering, shares
from stepframe.engine.jit import packs, target
from stepframe.engine.jit.cache import PACKS
from stepframe.engine.jit.functions import Kernel
from stepframe.engine.jit.packs import Piece

_LOWERING, _JOINING, _OPTIMISING, _EMITTING = 0.72, 0.06, 0.16, 0.06
"""About what part of the time each takes."""


def compile_together(kernels: Iterable[Kernel], total: int) -> list[Piece]:
    module, libraries, names = ir.Module(), [], []
    for kernel in kernels:
        lowered = lowering.lower(kernel)
        entries.add_entry(module, kernel.name, kernel.signature(), lowered)
        libraries.append(lowered.library)
        names.append(kernel.name)
        print(_LOWERING / total, flush=True)
    if not names:
        return []
    wanted, part = target.compiled_for(), len(names) / total
    machine = emitting.machine_for(wanted)
    whole = emitting.joined([*lowering.sources_of(libraries), str(module)], names, machine)
    print(_JOINING * part, flush=True)
    emitting.optimise(whole, machine)
    print(_OPTIMISING * part, flush=True)
    code = machine.emit_object(whole)
    print(_EMITTING * part, flush=True)
    if wanted.is_x86:
        return [linking.link(code, names)]
    called = [each.name for each in whole.functions if each.is_declaration]
    imports = [name for name in called if name.startswith("Py")]  # LLVM finds C's by itself.
    return [Piece(code, dict.fromkeys(names, 0), dict.fromkeys(imports, 0))]


def main(worker: int, workers: int, folder: Path, pack: str) -> None:
    gc.disable()  # Nearly all that numba makes stays in use.
    lowering.take_over_numba()
    kernels = shares.all_kernels(PACKS[pack])
    pieces = compile_together(shares.claim(kernels, worker, workers, folder), len(kernels))
    (folder / f"{worker}.kernels").write_bytes(packs.encode("", pieces))
    os._exit(0)  # Freeing it all would take a second.


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
