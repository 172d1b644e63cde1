"""Copies of large arrays in pages, so that what has not changed is held once and hashed once.

Python cannot tell when an array is written, so each page is compared with the earlier copy. That is
several times quicker than copying it to fresh memory, or hashing it.
"""

import hashlib
from itertools import chain, repeat

import numpy as np

from stepframe.engine.arrays import Array

LARGE = 1024
"""Bytes from which an array is worth comparing."""
_PAGE_BYTES = 1 << 15


class Page:
    __slots__ = ("_digest", "content")

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._digest = b""

    def digest(self) -> bytes:
        if not self._digest:
            self._digest = hashlib.sha256(self.content).digest()
        return self._digest


_NO_PAGE = Page(b"")


class Pages:
    """The latest copy of each of some arrays. A key is only a guess at which copy is alike."""

    def __init__(self) -> None:
        self._earlier: dict[int, list[Page]] = {}
        self._latest: dict[int, list[Page]] = {}

    def begin(self) -> None:
        """Start a pass over the arrays, and forget those that the previous pass did not meet."""
        self._earlier = self._latest
        self._latest = {}

    def copy(self, key: int, array: Array) -> list[Page]:
        """The bytes of `array` in C order. It is read once in a pass, however often it is met."""
        if key not in self._latest:
            self._latest[key] = copy_sharing(array, self._earlier.get(key, []))
        return self._latest[key]

    def expect(self, key: int, pages: list[Page]) -> None:
        """Note that an array has been put back to these pages."""
        self._latest[key] = pages


def copy_sharing(array: Array, earlier: list[Page]) -> list[Page]:
    """The pages of `array`, with those of `earlier` where they are the same."""
    whole = np.ascontiguousarray(array)
    if whole.nbytes <= _PAGE_BYTES:
        return [_page_of(whole, earlier[0] if earlier else _NO_PAGE)]
    flat = whole.reshape(-1).view(np.uint8)
    parts = (flat[start : start + _PAGE_BYTES] for start in range(0, len(flat), _PAGE_BYTES))
    return list(map(_page_of, parts, chain(earlier, repeat(_NO_PAGE))))


def _page_of(part: Array, earlier: Page) -> Page:
    # Unlike `==`, `startswith` compares with any buffer in place.
    if len(earlier.content) == part.nbytes and earlier.content.startswith(part):  # type: ignore[arg-type]
        return earlier
    return Page(part.tobytes())
