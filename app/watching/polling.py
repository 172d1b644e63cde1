"""`Poller`: notices that files have been saved, and waits until the editor has done with them."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from stepframe.engine.assets.reading import Stamp, stamp

_QUIET = 0.04
"""Seconds for which a file must stay as it is. A formatter writes it a second time."""
_QUIET_IF_EMPTY = 0.5
"""An editor may empty a file, or rename it away, well before it writes the new one."""


class Poller:
    def __init__(self) -> None:
        self._reported: dict[Path, Stamp] = {}
        self._moving: dict[Path, tuple[Stamp, float]] = {}
        """Files that differ from what was reported, and since when they have been as they are."""

    def begin_at(self, paths: Iterable[Path]) -> None:
        """Forget what was reported of files that have not been looked at for some time."""
        for path in paths:
            self._reported.pop(path, None)

    def saved(self, files: Mapping[Path, Stamp]) -> list[Path]:
        """The files that have changed since the last report, once all of those are at rest.

        A file that is new here is compared with its stamp in `files`.
        """
        now, moving = time.monotonic(), {}
        for path, first in files.items():
            present = stamp(path)
            if present != self._reported.setdefault(path, first):
                earlier = self._moving.get(path)
                moving[path] = earlier if earlier and earlier[0] == present else (present, now)
        self._moving = moving
        if not all(_is_at_rest(path, each, now - since) for path, (each, since) in moving.items()):
            return []
        self._reported.update((path, each) for path, (each, _) in moving.items())
        self._moving = {}
        return list(moving)


def _is_at_rest(path: Path, present: Stamp, seen_for: float) -> bool:
    if present is None or not (present.size or path.is_dir()):
        return seen_for >= _QUIET_IF_EMPTY
    # With slow frames, the file's own time spares a second look. A share's clock may be ahead.
    return seen_for >= _QUIET or time.time() - present.modified / 1e9 >= _QUIET
