"""`Watch`: each frame, take any edits, then run and draw the game, and stop it at a mistake."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

from stepframe.components.camera import Camera
from stepframe.components.transform import Transform
from stepframe.engine.assets.reading import Stamp, stamp
from stepframe.engine.errors import AssetError, StepframeWarning
from stepframe.engine.input.keys import keys_of
from stepframe.engine.text.canvas import Canvas
from stepframe.engine.world.world import World
from stepframe.systems.hud.painter import OnTop
from stepframe.systems.render.renderer import Renderer
from stepframe.watching import messages
from stepframe.watching.checkpoints import Checkpoints
from stepframe.watching.polling import Poller
from stepframe.watching.project import Project
from stepframe.watching.reloading import Reloader

_BETWEEN_LOOKS = 0.05
_SHARE_OF_LOOKS = 0.02
"""Of the time. A game with thousands of files is looked at less often."""
_NOTICE_SECONDS = 8


class Watch:
    """Make it while the world is as `setup` left it. `in_full` prints whole tracebacks."""

    def __init__(self, game: Any, world: World, project: Project, *, in_full: bool = False) -> None:
        self.mistake: messages.Mistake | None = None
        """While there is one, the game stands still."""
        self.notices: list[str] = []
        """What the latest edit could not do, or did with a warning."""
        self._world, self._in_full = world, in_full
        self._project = project
        self._reloader, self._poller = Reloader(game, world, project), Poller()
        self._checkpoints = Checkpoints()
        self._next_look = self._notices_end = 0.0
        self._is_changed = self._wants_restart = False
        self._suspects: dict[Path, Stamp] = {}
        """Where else the fix of a mistake may appear."""
        self._blank: World | None = None
        """Drawn behind the message, if the game's own world cannot be."""
        world.watch(self._checkpoints)

    def close(self) -> None:
        self._world.unwatch(self._checkpoints)
        self._project.assets.close()

    def take_edits(self) -> bool:
        """Apply what has been saved. True if the game was changed, or was set going again."""
        began, restart, self._wants_restart = monotonic(), self._wants_restart, False
        # Online, the other machines would go on with the old code.
        if self._world.online is not None or (began < self._next_look and not restart):
            return False
        saved = self._poller.saved(self._suspects | self._project.files())
        self._next_look = began + max(_BETWEEN_LOOKS, (monotonic() - began) / _SHARE_OF_LOOKS)
        if not (saved or restart):
            self._project.program.parse_one()
            return False
        return self._reload(saved, restart)

    def run_frame(self, advance: Callable[[], object], *, is_inspected: bool = False) -> None:
        """`is_inspected` is for when a tool may change the world between frames."""
        world = self._world
        if world.online is not None:
            self._checkpoints.drop()
            advance()
            return
        if self.mistake is None:
            if lack := self._checkpoints.keep(world, now=self._is_changed or is_inspected):
                self._notice(lack)
            self._is_changed = is_inspected
            with self._stopping_at_mistakes():
                advance()
        else:  # As in a pause, no later step gets what is pressed meanwhile.
            self._checkpoints.drop()
            world.input._route(to_steps=False)
            world.input._begin_frame()
        actions = self._reloader.game.actions.values()
        is_ours = self.mistake is not None or not any("f12" in keys_of(each) for each in actions)
        self._wants_restart = is_ours and "f12" in world.input.presses

    def draw(self, renderer: Renderer, draw_game: Callable[[Renderer], object]) -> None:
        if self.notices and monotonic() > self._notices_end:
            self.notices = []
        if self.mistake is None and self._world.online is None:
            with self._stopping_at_mistakes():
                self._draw(renderer, self._world, lambda: draw_game(renderer))
        elif self.mistake is None:
            draw_game(renderer)
        if self.mistake is not None and self._blank is None:
            try:
                self._draw(renderer, self._world, lambda: renderer.draw(self._world))
            except Exception:  # The message tells of this, or of what must be mended first.
                self._blank = World()
                self._blank.spawn(Transform(), Camera())
        if (blank := self._blank) is not None:
            blank.input.window_size = self._world.input.window_size
            self._draw(renderer, blank, lambda: renderer.draw(blank))

    def _reload(self, saved: list[Path], restart: bool) -> bool:
        was_stopped, self.notices = self.mistake is not None, []
        try:
            with self._noting_warnings():
                edited = self._reloader.reload(restart=restart)
        except Exception as error:
            self._stop(error)
            return False
        for path in saved:
            if path not in self._suspects and not path.exists():
                self._notice(f"{path.name} has gone. The game goes on with what it has of it.")
        if edited:
            _say(f"Reloaded {', '.join(path.name for path in edited)}.")
        self.mistake, self._blank, self._suspects = None, None, {}
        self._is_changed = True
        return bool(edited or restart or was_stopped)

    @contextmanager
    def _stopping_at_mistakes(self) -> Iterator[None]:
        mark = self._checkpoints.mark
        try:
            yield
        except Exception as error:
            self._stop(error)
            self._project.assets.take_back_shader(error)
            self._checkpoints.go_back(self._world, mark)

    def _stop(self, error: Exception) -> None:
        mistake = messages.mistake_from(error)
        if mistake != self.mistake:
            if self._in_full:
                traceback.print_exception(error)
            _say(f"paused: {mistake}")
        self.mistake = mistake
        # A module that failed to import is not yet the game's, and a missing file has no stamp.
        files = [Path(each.filename) for each in traceback.extract_tb(error.__traceback__)]
        files += [Path(error.filename)] if isinstance(error, SyntaxError) and error.filename else []
        folders = {path.parent for path in self._project.files()}
        own = [path for path in files if not folders.isdisjoint(path.parents)]
        own += folders if isinstance(error, (ImportError, OSError, AssetError)) else ()
        self._suspects = {path: stamp(path) for path in own}
        self._poller.begin_at(self._suspects.keys() - self._project.files().keys())

    @contextmanager
    def _noting_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", StepframeWarning)
            yield
        for each in caught:
            self._notice(str(each.message))

    def _notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
            self._notices_end = monotonic() + _NOTICE_SECONDS
            _say(f"warning: {text}")

    def _draw(self, renderer: Renderer, world: World, draw: Callable[[], object]) -> None:
        """With our own words over whatever the overlay paints."""
        if self._project.assets.has_new_shaders:
            self._project.assets.has_new_shaders = False
            renderer._backend.forget_materials()
        if self.mistake is None and not self.notices:
            draw()
            return
        on_top = world.cached(OnTop)
        under = on_top.paint

        def paint(world: World, canvas: Canvas, alpha: float) -> None:
            if under is not None and self.mistake is None:
                under(world, canvas, alpha)
            if self.mistake is not None:
                messages.paint_mistake(canvas, self.mistake, self._world.time.tick)
            if self.notices:
                messages.paint_notices(canvas, self.notices)

        on_top.paint = paint
        try:
            draw()
        finally:
            if on_top.paint is paint:  # Or else the overlay has just opened or closed.
                on_top.paint = under


def _say(text: str) -> None:
    print(f"stepframe: {text}", file=sys.stderr, flush=True)
