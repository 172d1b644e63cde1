"""From the kernels' Python to machine code. It is the only package that imports numba.

__main__    a worker of engine/jit/building.py: it compiles its share of the kernels
shares      which modules make up each worker's share
types       what numba is told about signatures, helpers and instructions
lanes, machine, bundles    the bodies of instructions
lowering    Python to LLVM, by numba
entries     the C function by which Python calls a kernel
emitting    LLVM to an object file
linking     that to code which needs no LLVM to load
fallback    numba in the game's own process, where none of the above can be used
"""
