"""`Snapshot`: what each part of a world captured at one moment. It knows nothing of any part."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from stepframe.engine.snapshot.capture import Objects
from stepframe.engine.snapshot.decoding import Decoder
from stepframe.engine.snapshot.encoding import Encoder
from stepframe.engine.snapshot.objects import Sealed
from stepframe.engine.snapshot.pages import Pages

Document = dict[str, Any]
"""Plain data in which nothing depends on rows, slots or addresses. Checksums hash it, saves hold
it, and two of them show where runs differ. docs/save-format.md has its keys."""


class Capture(NamedTuple):
    """What a part is given as a snapshot is taken."""

    world: Any
    objects: Objects
    """A part adds each of the game's own objects that it holds."""
    for_checksum: bool
    """If so the state is only described, so it may leave out what a checksum does."""
    may_borrow: bool
    """If so the state is done with before the world changes, so it need not copy arrays."""


class Part:
    """A share of a world's simulation state, which looks after itself."""

    def capture(self, capture: Capture) -> Any:
        """Its state. That must not change afterwards, nor refer to the part."""
        raise NotImplementedError

    def restore(self, state: Any) -> None:
        """Go back to a state that this same part captured."""
        raise NotImplementedError

    def resume(self, state: Any, world: Any) -> None:
        """Once every part has been restored, and the game's objects too."""

    @staticmethod
    def describe(state: Any, encoder: Encoder) -> Document:
        """Its keys of the document."""
        raise NotImplementedError

    def rebuild(self, document: Document, decoder: Decoder) -> None:
        """Take its keys from a document, which may be damaged. If it raises, all is restored."""
        raise NotImplementedError


class Snapshot(Sealed):
    """What `world.snapshot()` returns. It can be restored any number of times."""

    tick: int
    """The tick at whose end it was taken."""

    def __init__(self, tick: int) -> None:
        self.tick = tick
        self._origin: object = None
        """Tells which world it is of. None until it has been taken."""
        self._systems: Sequence[Any] = ()
        """Those of its game's step, by which another game's world knows to refuse it."""

    def __repr__(self) -> str:
        return f"<Snapshot at tick {self.tick}>"

    def __deepcopy__(self, memo: object) -> "Snapshot":
        return self

    def _take(self, parts: Sequence[Part], capture: Capture) -> None:
        self._objects = capture.objects
        self._states = [part.capture(capture) for part in parts]

    def _put_back(self, parts: Sequence[Part], world: Any, pages: Pages) -> None:
        for part, state in zip(parts, self._states, strict=True):
            part.restore(state)
        self._objects.put_back(pages)
        for part, state in zip(parts, self._states, strict=True):
            part.resume(state, world)

    def _describe(self, parts: Sequence[Part], encoder: Encoder) -> Document:
        """`parts` may be another world's."""
        document: Document = {}
        for part, state in zip(parts, self._states, strict=True):
            document |= part.describe(state, encoder)
        return document | {"objects": encoder.objects()}
