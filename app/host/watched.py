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
        self.overlay = self._overlay = _GuardedOverlay(world, self._watch)
        self._frame_began = perf_counter()

    @property
    def may_capture(self) -> bool:
        return self._watch.mistake is None and super().may_capture

    def advance(self) -> None:
        watch = self._watch
        if self._headless:  # Flat out, the run would be over before anything could be saved.
            sleep(max(self._frame_began + HEADLESS_FRAME - perf_counter(), 0))
            self._frame_began = perf_counter()
        if watch.take_edits():
            self._overlay.forget()  # Its past was played by other rules.
            self.start_clock()
        watch.run_frame(super().advance, is_inspected=self._overlay.is_open)

    def draw(self, renderer: Renderer) -> None:
        self._watch.draw(renderer, super().draw)
        # The message hides the overlay, which must then take no clicks or keys.
        self.overlay = self._overlay if self._watch.mistake is None else None

    def close(self, *, normally: bool) -> None:
        self._watch.close()
        super().close(normally=normally)


class _GuardedOverlay(Overlay):
    """A click comes between frames, and may run a step."""

    def __init__(self, world: World, watch: Watch) -> None:
        super().__init__(world)
        self._guard = watch.stopping_at_mistakes

    def take_click(self, point: tuple[float, float]) -> bool:
        with self._guard():
            return super().take_click(point)
        return True
