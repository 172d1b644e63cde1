"""Making a pack's code callable from Python.

Each kernel's entry is a C function of the kind that CPython calls fastest, and checks its arguments
itself. On x86-64 its code is copied into memory as it is. Elsewhere LLVM links it.
"""

import ctypes
import mmap
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from stepframe.engine.jit.packs import Piece
from stepframe.engine.jit.signatures import Signature

# Where an entry reads Python's objects, in bytes. numpy keeps its layout for all of version 2.
HEAD = object.__basicsize__
TYPE_AT = HEAD - 8
TUPLE_SIZE_AT = HEAD
TUPLE_ITEMS_AT = tuple.__basicsize__
DATA_AT = HEAD
DIMENSIONS_AT = HEAD + 8
SHAPE_AT = HEAD + 16
DTYPE_AT = HEAD + 40
FLAGS_AT = HEAD + 48
CONTIGUOUS, ALIGNED, WRITABLE = 0x1, 0x100, 0x400

# An entry's `self` is a tuple of these, and then of the dtype of each of its arrays.
REFUSE, ARRAY_TYPE, TUPLE_TYPE, FIRST_DTYPE = range(4)

_FASTCALL = 0x80


class CannotLoadError(Exception):
    """This Python, numpy or system is not one in which packs can run."""


class _Method(ctypes.Structure):
    """CPython's PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def check_layouts() -> None:
    """Raise unless arrays and tuples are laid out as entries expect."""
    if sys.implementation.name != "cpython" or sys.maxsize < 2**32:
        raise CannotLoadError("this is not a 64-bit CPython")
    array = np.zeros((3, 5), np.float32)
    pair, at = (None, array), id(array)

    def word(address: int) -> int:
        return ctypes.c_uint64.from_address(address).value

    found_and_wanted = (
        (word(at + TYPE_AT), id(np.ndarray)),
        (word(at + DATA_AT), array.ctypes.data),
        (word(at + DIMENSIONS_AT) & 0xFFFFFFFF, 2),
        (word(at + DTYPE_AT), id(array.dtype)),
        (word(at + FLAGS_AT) & 0xFFFF, array.flags.num & 0xFFFF),
        (word(id(pair) + TUPLE_SIZE_AT), 2),
        (word(id(pair) + TUPLE_ITEMS_AT + 8), at),
    )
    is_as_known = all(found == wanted for found, wanted in found_and_wanted)
    if not is_as_known or word(word(at + SHAPE_AT) + 8) != 5:
        raise CannotLoadError("Python or numpy lays out its objects in a new way")


def addresses_of(pieces: list[Piece], *, is_x86: bool) -> dict[str, int]:
    """Load the pieces, and give the address of each kernel's entry."""
    load = _copy_in if is_x86 else _link_with_llvm
    return {name: address for piece in pieces for name, address in load(piece).items()}


def function_at(
    address: int, name: str, signature: Signature, refuse: Callable[..., Any]
) -> Callable[..., Any]:
    method = _Method(name.rpartition(".")[2].encode(), address, _FASTCALL, None)
    _keep_for_ever(method)
    prototype = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, *[ctypes.py_object] * 2)
    make = prototype(("PyCFunction_NewEx", ctypes.pythonapi))
    constants = refuse, np.ndarray, tuple, *signature.dtypes()
    function: Callable[..., Any] = make(ctypes.addressof(method), constants, "kernels")
    return function


def _keep_for_ever(value: object) -> None:
    """For what C code points into. A global would be freed too early as Python exits."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))


def _copy_in(piece: Piece) -> dict[str, int]:
    code = bytearray(piece.code)
    for name, at in piece.imports.items():
        code[at : at + 8] = _address_of(name).to_bytes(8, "little")
    start = _make_executable(bytes(code))
    return {name: start + at for name, at in piece.entries.items()}


def _make_executable(code: bytes) -> int:
    """The address of a copy that can be run, and never written. It lasts as long as the process."""
    size = ctypes.c_size_t(len(code))
    if sys.platform == "win32":
        system = ctypes.WinDLL("kernel32")
        system.VirtualAlloc.restype = ctypes.c_void_p
        reserve_and_commit, read_and_write, read_and_run = 0x3000, 0x04, 0x20
        start = ctypes.c_void_p(system.VirtualAlloc(None, size, reserve_and_commit, read_and_write))
        if not start:
            raise MemoryError
        ctypes.memmove(start, code, len(code))
        is_done = system.VirtualProtect(start, size, read_and_run, ctypes.byref(ctypes.c_uint32()))
    else:
        memory = mmap.mmap(-1, len(code), flags=mmap.MAP_PRIVATE)
        memory[:] = code
        _keep_for_ever(view := ctypes.c_char.from_buffer(memory))
        start = ctypes.c_void_p(ctypes.addressof(view))
        is_done = ctypes.CDLL(None).mprotect(start, size, mmap.PROT_READ | mmap.PROT_EXEC) == 0
    if not is_done:
        raise CannotLoadError("the system does not let it make memory executable")
    return start.value or 0


def _link_with_llvm(piece: Piece) -> dict[str, int]:
    from llvmlite import binding as llvm  # type: ignore[import-untyped]

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    for name in piece.imports:
        llvm.add_symbol(name, _address_of(name))
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    # llvmlite's own memory manager keeps code and data within reach of ARM's relocations.
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine, use_lmm=True)
    engine.add_object_file(llvm.ObjectFileRef.from_data(piece.code))
    engine.finalize_object()
    _keep_for_ever(engine)
    addresses = {name: engine.get_function_address(name) for name in piece.entries}
    if not all(addresses.values()):
        raise CannotLoadError("LLVM did not link them")
    return addresses


@cache
def _address_of(name: str) -> int:
    """Of a function of Python's or of C's."""
    others = ("ucrtbase", "ntdll") if sys.platform == "win32" else (None,)
    for library in (ctypes.pythonapi, *map(ctypes.CDLL, others)):
        try:
            return ctypes.cast(library[name], ctypes.c_void_p).value or 0
        except AttributeError:
            continue
    raise CannotLoadError(f"no library here has the function {name}")
