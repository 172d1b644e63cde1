"""Running kernels as machine code, without importing numba.

The first call of any kernel finds the *pack* that it is in, or has `engine/compiler` make that.

    functions    what `@kernel` and its kin give
    signatures   the types that a kernel's annotations stand for
    supply       finds a pack or has it built, once for each process
    target       the kind of CPU and system that a pack is for
    packs        a pack's file, and how it is checked
    cache        the folders that hold packs
    building     runs the compiler, in a process for each core
    progress     the bar on the terminal meanwhile
    loading      makes a pack's code callable
"""
