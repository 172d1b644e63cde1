"""LLVM to an object file: link the functions, optimise them once, and make machine code."""

import sys
from collections.abc import Collection, Iterable
from typing import Any

from llvmlite import binding as llvm  # type: ignore[import-untyped]

from stepframe.engine.jit.target import Target

_GROUP = 12


def machine_for(target: Target) -> Any:
    if not target.is_x86:
        native = llvm.Target.from_triple(llvm.get_process_triple())
        return native.create_target_machine(opt=3, jit=True)
    # ELF on every system, since that is what linking.py reads. Calls follow the system's rules.
    triple = "x86_64-pc-windows-elf" if sys.platform == "win32" else "x86_64-unknown-linux-gnu"
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu=target.cpu, opt=3, reloc="pic", codemodel="small"
    )


def joined(sources: list[str], entries: Collection[str], machine: Any) -> Any:
    """One module, in which only the `entries` can be seen from outside."""
    # Each link looks through all that is there already, so they are made in two rounds.
    groups = (sources[start : start + _GROUP] for start in range(0, len(sources), _GROUP))
    whole = _linked(_linked(map(llvm.parse_assembly, group)) for group in groups)
    whole.triple, whole.data_layout = machine.triple, str(machine.target_data)
    for value in (*whole.functions, *whole.global_variables):
        if not value.is_declaration and value.name not in entries:
            value.linkage = "internal"
    return whole


def _linked(modules: Iterable[Any]) -> Any:
    first, *rest = modules
    for module in rest:
        first.link_in(module)
    return first


def optimise(module: Any, machine: Any) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    tuning.slp_vectorization = False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
