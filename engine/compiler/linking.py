"""An x86-64 object file to code that runs at any address, so that loading it needs no LLVM.

LLVM's library is 170 MB, which is why packaged games do without it. The code only refers to its
own constants and calls C functions, all by distance, so there is one kind of relocation to do.
"""

from typing import NamedTuple

import numpy as np

from stepframe.engine.jit.packs import Piece

_SECTION = np.dtype(
    [
        *(("name", "<u4"), ("type", "<u4"), ("flags", "<u8"), ("address", "<u8")),
        *(("offset", "<u8"), ("size", "<u8"), ("link", "<u4"), ("info", "<u4")),
        *(("align", "<u8"), ("entry_size", "<u8")),
    ]
)
_SYMBOL = np.dtype(
    [
        *(("name", "<u4"), ("info", "u1"), ("other", "u1"), ("section", "<u2")),
        *(("value", "<u8"), ("size", "<u8")),
    ]
)
_RELOCATION = np.dtype([("offset", "<u8"), ("type", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_SECTIONS_AT, _SECTION_COUNT_AT = 0x28, 0x3C  # In the file's header.
_DATA, _SYMBOLS, _RELOCATIONS = 1, 2, 4  # Types of section.
_WRITTEN, _LOADED = 1, 2  # Their flags.
_BY_DISTANCE = 2, 4  # R_X86_64_PC32 and R_X86_64_PLT32.
_JUMP = bytes([0xFF, 0x25, 0x02, 0, 0, 0, 0xCC, 0xCC])
"""Jumps to the address in the next eight bytes."""


class _Symbol(NamedTuple):
    name: str
    section: int
    """0 if it is another library's."""
    value: int


class _ObjectFile:
    def __init__(self, data: bytes) -> None:
        if not data.startswith(b"\x7fELF\x02\x01"):
            raise ValueError("LLVM did not write a 64-bit ELF file.")
        self._data = data
        start = int.from_bytes(data[_SECTIONS_AT : _SECTIONS_AT + 8], "little")
        count = int.from_bytes(data[_SECTION_COUNT_AT : _SECTION_COUNT_AT + 2], "little")
        self.sections = np.frombuffer(data, _SECTION, count, start)

    def bytes_of(self, index: int) -> bytes:
        start = int(self.sections[index]["offset"])
        return self._data[start : start + int(self.sections[index]["size"])]

    def of_type(self, kind: int) -> list[int]:
        return [index for index, section in enumerate(self.sections) if section["type"] == kind]

    def symbols(self) -> list[_Symbol]:
        (table,) = self.of_type(_SYMBOLS)
        names = self.bytes_of(self.sections[table]["link"])
        rows = np.frombuffer(self.bytes_of(table), _SYMBOL)[["name", "section", "value"]].tolist()
        return [_Symbol(names[at : names.index(0, at)].decode(), *rest) for at, *rest in rows]


def link(object_file: bytes, entries: list[str]) -> Piece:
    elf, code = _ObjectFile(object_file), bytearray()
    starts = {}
    for index in elf.of_type(_DATA):
        if elf.sections[index]["flags"] & (_WRITTEN | _LOADED) == _LOADED:
            starts[index] = _append(code, elf.bytes_of(index), int(elf.sections[index]["align"]))
    symbols = elf.symbols()
    jumps = {
        symbol.name: _append(code, _JUMP + bytes(8), 16)
        for symbol in symbols
        if symbol.name and not symbol.section
    }

    def place_of(symbol: _Symbol) -> int:
        if symbol.section and symbol.section not in starts:
            raise ValueError(f"A kernel uses {symbol.name or 'data'} that must be writable.")
        return starts[symbol.section] + symbol.value if symbol.section else jumps[symbol.name]

    for table in elf.of_type(_RELOCATIONS):
        if (start := starts.get(int(elf.sections[table]["info"]))) is None:
            continue  # They are for the tables of debuggers and C++, which are left out.
        for offset, kind, symbol, addend in np.frombuffer(
            elf.bytes_of(table), _RELOCATION
        ).tolist():
            if kind not in _BY_DISTANCE:
                raise ValueError(f"{symbols[symbol].name} has a relocation of type {kind}.")
            at = start + offset
            distance = place_of(symbols[symbol]) + addend - at
            code[at : at + 4] = distance.to_bytes(4, "little", signed=True)
    places = {symbol.name: place_of(symbol) for symbol in symbols if symbol.name in entries}
    return Piece(bytes(code), places, {name: at + len(_JUMP) for name, at in jumps.items()})


def _append(code: bytearray, data: bytes, align: int) -> int:
    code.extend(bytes(-len(code) % max(align, 1)))
    code.extend(data)
    return len(code) - len(data)
