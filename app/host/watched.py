"""The session of a run with `--watch`."""

from argparse import Namespace
from time import perf_counter, sleep

from stepframe.engine.world.world import World
from stepframe.host.playable import Playable
from stepframe.host.sessions import HEADLESS_FRAME, Live
from stepframe.overlay import Overlay
from stepframe.systems.render.renderer import Renderer
from stepframe.watching import Watch


class Watched(Live):
    """A live run that takes edits, and stands still at a mistake where another would end."""

    def __init__(self, game: Playable, world: World, headless: bool, flags: Namespace) -> None:
        super().__init__(world, headless, None)
        self._watch = Watch(game, world, flags.sf_project, in_full=flags.traceback)
        self._frame_began = perf_counter()

    def advance(self) -> None:
        watch = self._watch
        if self._headless:  # Flat out, the run would be over before anything could be saved.
            sleep(max(self._frame_began + HEADLESS_FRAME - perf_counter(), 0))
            self._frame_began = perf_counter()
        if watch.take_edits():
            self._forget_the_past()
            self.start_clock()
        watch.run_frame(super().advance, is_inspected=bool(self.overlay and self.overlay.is_open))
        if watch.mistake is not None:
            self.start_clock()

    def draw(self, renderer: Renderer) -> None:
        self._watch.draw(renderer, super().draw)

    def close(self, *, normally: bool) -> None:
        self._watch.close()
        super().close(normally=normally)

    def _forget_the_past(self) -> None:
        """The overlay's snapshots may hold classes and systems that the game no longer has."""
        self.overlay = self.overlay or Overlay(self._world)
