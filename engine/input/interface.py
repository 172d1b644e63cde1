"""`Interface`: what input shares with the HUD. None of it is simulation state."""

from collections.abc import Collection

from stepframe.engine.input.strokes import Clipboard


class Interface:
    def __init__(self) -> None:
        self.clipboard = Clipboard()
        self.taken: Collection[str] = ()
        """The keys whose press or release the HUD has taken in the running step or frame."""
        self._by_steps: Collection[str] = ()
        """Since the latest frame, which sees the same presses after the widget may have gone."""

    def take(self, keys: Collection[str], in_step: bool) -> None:
        self.taken = {*self.taken, *keys}
        if in_step:
            self._by_steps = {*self._by_steps, *keys}

    def begin_frame(self) -> None:
        self.taken = self._by_steps
        self._by_steps = ()
