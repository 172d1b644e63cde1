"""A pack: the machine code of many kernels, as one file that is checked before it is run.

The file is a line of JSON that describes the pieces, their code, and the SHA-256 of both.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

_DIGEST_SIZE = 32


class Piece(NamedTuple):
    """Code that was compiled together."""

    code: bytes
    """For x86-64, ready to run at any address once `imports` are filled in. Else an object file."""
    entries: dict[str, int]
    """Where each kernel starts."""
    imports: dict[str, int]
    """Where the address of each C function that it calls must be written."""


def encode(label: str, pieces: Iterable[Piece]) -> bytes:
    """`label` says what the code is for and what it was made from."""
    pieces = list(pieces)
    described = [(len(piece.code), piece.entries, piece.imports) for piece in pieces]
    header = json.dumps({"label": label, "pieces": described}).encode()
    body = b"".join([header, b"\n", *(piece.code for piece in pieces)])
    return body + hashlib.sha256(body).digest()


def decode(label: str, data: bytes) -> list[Piece] | None:
    """None unless it is whole, and has that label."""
    body, digest = data[:-_DIGEST_SIZE], data[-_DIGEST_SIZE:]
    if not body or hashlib.sha256(body).digest() != digest:
        return None
    line, _, code = body.partition(b"\n")
    header = json.loads(line)
    if header["label"] != label:
        return None
    pieces, start = [], 0
    for size, entries, imports in header["pieces"]:
        pieces.append(Piece(code[start : start + size], entries, imports))
        start += size
    return pieces


def read(label: str, path: Path) -> list[Piece] | None:
    try:
        return decode(label, path.read_bytes())
    except OSError:
        return None
